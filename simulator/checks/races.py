"""Data races in local and global memory.

For each kind of access, a cell keeps two witnesses: the latest access, and an earlier one that was
concurrent with a later, from as far away as there is any. Whatever is concurrent with some past
access is then concurrent with a witness, in whichever order the work-items ran. So an access

1. is compared with the witnesses of each kind that conflicts with its own,
2. races with one that is concurrent (epochs.py), unless it was handed over (handovers.py), and
3. becomes a witness itself.
"""

from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.epochs import (
    Epoch,
    epoch_of,
    is_concurrent,
    is_from_other_group,
    is_in_epoch,
)
from simtlab.simulator.checks.ordering import (
    SUB_GROUP,
    Ordering,
    common_scope,
    is_handed_over,
)
from simtlab.simulator.checks.race_shadows import Races
from simtlab.simulator.checks.ranges import (
    Range,
    count_consecutive,
    is_uncontested,
    remember_range,
    remember_written_range,
)
from simtlab.simulator.checks.records import Problem, record
from simtlab.simulator.checks.registers import WarpAccess, offset_in
from simtlab.simulator.checks.steps import ATOMIC, SCOPED, WRITE, WRITING, AccessKind
from simtlab.simulator.checks.undefined import is_used_up
from simtlab.simulator.checks.witnesses import (
    HAS_EARLIER,
    VARIED,
    VARIED_EVER,
    VARIED_IN_EPOCH,
    Witnesses,
    earlier_in,
    latest_in,
    pc_of,
    replace_value,
    set_earlier,
    set_latest,
    split_cells,
    witnesses_at,
)
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.native import native, native_apart, unpack
from simtlab.simulator.native.primitives import count_lanes, lowest_lane, without_lowest_lane


def _conflicts(first: int, second: int) -> bool:
    """Two plain writes are left to a loop of their own."""
    both = first | second
    return bool(both & WRITING) and both != WRITE and bool(both & ~ATOMIC or both & SCOPED)


# By AccessKind: a bit for each kind that conflicts with it
CONFLICTS = np.array(
    [
        sum(1 << other for other in AccessKind if _conflicts(1 << kind, 1 << other))
        for kind in AccessKind
    ]
)


class Accessor(NamedTuple):
    """Who makes an access, and how."""

    slot: int
    kind: int
    witness: int  # That of lane 0
    values: int  # For a write: their address, with each lane's bytes together


class _Cells(NamedTuple):
    """Those that a warp's access covers."""

    access: WarpAccess
    start: int  # Of its allocation, in bytes from the zone's start
    shift: int
    per_lane: int
    lane_step: int  # From each lane's witness to the next's
    tells_warps_apart: bool  # Something orders the lanes of a warp, but not the whole group.


@native
def check_races(races: Races, access: WarpAccess, accessor: Accessor, offset_bits: int) -> None:
    """`offset_bits` has every bit that is set in the offset of any lane."""
    member, layout = races.members[access.allocation], races.order.layout
    zone, addresses = races.zones[member.zone], races.witnesses[member.zone]
    if addresses[accessor.kind] == 0:
        return
    shift = min(lowest_lane(offset_bits | member.offset | access.size), zone.cell_shift)
    if shift < zone.cell_shift:
        split_cells(zone, addresses, shift)
    start = member.offset + accessor.slot * zone.slot_stride
    by_warps = races.order.has_warp_barriers != 0 or races.order.scopes >> SUB_GROUP & 1 != 0
    cells = _Cells(access, start, shift, access.size >> shift, 1 << layout.item.shift, by_warps)
    clock = races.order.clocks[accessor.slot]
    epoch = epoch_of(layout, clock, zone.is_global)

    conflicts = CONFLICTS[accessor.kind] & zone.kinds
    zone.kinds |= 1 << accessor.kind
    if not zone.is_global:
        conflicts &= clock.local_kinds
        clock.local_kinds |= 1 << accessor.kind
    whole = _range_of(cells, accessor)
    while conflicts:
        kind = lowest_lane(conflicts)
        conflicts = without_lowest_lane(conflicts)
        others = witnesses_at(zone, addresses[kind])
        if not (whole.length and is_uncontested(epoch, whole, others)):
            _compare(races, epoch, cells, accessor, kind, others)
    own = witnesses_at(zone, addresses[accessor.kind])
    is_quick = whole.length != 0 and not by_warps and is_uncontested(epoch, whole, own)
    if accessor.kind != AccessKind.WRITE and is_quick:
        remember_range(whole, own)
    elif accessor.kind != AccessKind.WRITE:
        _remember(races.order, epoch, cells, accessor, own)
    elif is_quick and shift >= 2 and not races.assumed_flags:
        stored = accessor.values + lowest_lane(access.mask) * access.size
        kept = zone.values + (whole.first << shift)
        remember_written_range(epoch, whole, own, kept, stored, shift - 2)
    else:
        _compare_and_remember_writes(races, epoch, cells, accessor, own, zone.values)


@native
def _range_of(cells: _Cells, accessor: Accessor) -> Range:
    lowest = lowest_lane(cells.access.mask)
    lanes = count_consecutive(cells.access) if count_lanes(cells.per_lane) == 1 else 0
    witness = accessor.witness + lowest * cells.lane_step
    first, lane_shift = _first_cell(cells, lowest), lowest_lane(cells.per_lane)
    return Range(first, lanes * cells.per_lane, witness, lane_shift, cells.lane_step)


@native
def _first_cell(cells: _Cells, lane: int) -> int:
    return cells.start + offset_in(cells.access, lane) >> cells.shift


@native_apart
def _compare(
    races: Races, epoch: Epoch, cells: _Cells, accessor: Accessor, kind: int, witnesses: Witnesses
) -> None:
    remaining = cells.access.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        present, first = accessor.witness + lane * cells.lane_step, _first_cell(cells, lane)
        for cell in range(first, first + cells.per_lane):
            latest = latest_in(witnesses, cell)
            pair = latest, earlier_in(witnesses, cell, latest)
            if _has_concurrent(epoch, pair, present) and _report(
                races, epoch, accessor, present, kind, pair, _pointer_to(cells, cell)
            ):
                break


@native
def _has_concurrent(epoch: Epoch, pair: tuple[int, int], present: int) -> bool:
    return is_concurrent(epoch, pair[0], present) or is_concurrent(epoch, pair[1], present)


@native
def _pointer_to(cells: _Cells, cell: int) -> int:
    return make_pointer(cells.access.allocation, (cell << cells.shift) - cells.start)


@native_apart
def _remember(
    order: Ordering, epoch: Epoch, cells: _Cells, accessor: Accessor, witnesses: Witnesses
) -> None:
    remaining = cells.access.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        present, first = accessor.witness + lane * cells.lane_step, _first_cell(cells, lane)
        if cells.tells_warps_apart:
            for cell in range(first, first + cells.per_lane):
                _add_witness_by_warps(order, epoch, witnesses, cell, present)
            continue
        _add_witness(epoch, witnesses, first, present)  # Mostly there is just the one cell.
        for further in range(1, cells.per_lane):
            _add_witness(epoch, witnesses, first + further, present)


@native
def _add_witness(epoch: Epoch, witnesses: Witnesses, cell: int, present: int) -> None:
    latest = latest_in(witnesses, cell)
    has_earlier = latest & HAS_EARLIER
    if is_concurrent(epoch, latest, present):
        is_kept = epoch.is_global and is_from_other_group(
            epoch, earlier_in(witnesses, cell, latest)
        )
        if not is_kept or is_from_other_group(epoch, latest):
            set_earlier(witnesses, cell, latest)
        has_earlier = HAS_EARLIER
    set_latest(witnesses, cell, present | has_earlier)


@native
def _add_witness_by_warps(
    order: Ordering, epoch: Epoch, witnesses: Witnesses, cell: int, present: int
) -> None:
    """An earlier one from another warp is not given up for one from this warp."""
    latest = latest_in(witnesses, cell)
    earlier = earlier_in(witnesses, cell, latest)
    if (
        is_in_epoch(epoch, earlier)
        and common_scope(order, latest, present) == SUB_GROUP
        and common_scope(order, earlier, present) != SUB_GROUP
    ):
        set_latest(witnesses, cell, present | HAS_EARLIER)
    else:
        _add_witness(epoch, witnesses, cell, present)


@native_apart
def _compare_and_remember_writes(
    races: Races, epoch: Epoch, cells: _Cells, accessor: Accessor, witnesses: Witnesses, values: int
) -> None:
    """Writes conflict with each other too, unless all of them store one value."""
    remaining = cells.access.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        writer, first = accessor.witness + lane * cells.lane_step, _first_cell(cells, lane)
        is_reported = False
        for cell in range(first, first + cells.per_lane):
            latest = latest_in(witnesses, cell)
            value = accessor.values + lane * cells.access.size + (cell - first << cells.shift)
            varied = latest & VARIED
            if replace_value(values, cell, cells.shift, value) and latest != 0:
                varied = VARIED
            if not is_in_epoch(epoch, latest):
                varied &= VARIED_EVER
            present = writer | varied | races.assumed_flags
            is_alone = latest & HAS_EARLIER == 0 and not is_concurrent(epoch, latest, present)
            if is_alone and not (cells.tells_warps_apart and varied & VARIED_IN_EPOCH):
                set_latest(witnesses, cell, present)
            else:
                is_reported = _write_shared_cell(
                    races, epoch, cells, accessor, witnesses, cell, present, is_reported
                )


@native_apart
def _write_shared_cell(
    races: Races,
    epoch: Epoch,
    cells: _Cells,
    accessor: Accessor,
    witnesses: Witnesses,
    cell: int,
    present: int,
    is_reported: bool,
) -> bool:
    """Gives whether this lane's race has been reported by now."""
    order, latest = races.order, latest_in(witnesses, cell)
    earlier = earlier_in(witnesses, cell, latest)
    pair = _unless_equal(epoch, latest, present), _unless_equal(epoch, earlier, present)
    if not is_reported and _has_concurrent(epoch, pair, present):
        pointer = _pointer_to(cells, cell)
        is_reported = _report(races, epoch, accessor, present, accessor.kind, pair, pointer)
    if not is_reported and pair[0] and (epoch.is_global or is_in_epoch(epoch, latest)):
        item = unpack(order.layout.item, present)
        if is_handed_over(order, latest, False, accessor.slot, item, epoch.is_global):
            # The other values are behind it, as after a barrier.
            past = VARIED if is_from_other_group(epoch, latest) else VARIED_IN_EPOCH
            present = present & ~past | races.assumed_flags
    if cells.tells_warps_apart:
        _add_witness_by_warps(order, epoch, witnesses, cell, present)
    else:
        _add_witness(epoch, witnesses, cell, present)
    return is_reported


@native
def _unless_equal(epoch: Epoch, witness: int, present: int) -> int:
    varied = VARIED_EVER if is_from_other_group(epoch, witness) else VARIED_IN_EPOCH
    return witness if present & varied else 0


@native_apart
def _report(
    races: Races,
    epoch: Epoch,
    accessor: Accessor,
    present: int,
    kind: int,
    pair: tuple[int, int],
    pointer: int,
) -> bool:
    """Record the race with one of two witnesses of a kind, unless both are ordered after all."""
    order, layout, clock = races.order, races.order.layout, races.order.clocks[accessor.slot]
    item = unpack(layout.item, present)
    pc, is_atomic = pc_of(layout, present), 1 << kind & ATOMIC != 0
    for witness in pair:
        if not is_concurrent(epoch, witness, present):
            continue
        other_pc = pc_of(layout, witness)
        if is_atomic and 1 << accessor.kind & ATOMIC:
            scope = min(races.steps[pc].scope, races.steps[other_pc].scope)
            if scope >= common_scope(order, witness, present):
                continue
        if is_handed_over(order, witness, is_atomic, accessor.slot, item, epoch.is_global):
            continue
        group, time = unpack(layout.group, witness), unpack(layout.time, witness)
        is_in_group, other_item = group == clock.group, unpack(layout.item, witness)
        is_past_barrier = is_in_group and time < clock.last_barrier
        is_known = races.uses.size != 0 and races.steps[other_pc].is_watched
        if (
            is_past_barrier
            and is_known
            and is_used_up(races.uses[group, other_item], clock.last_barrier - time)
        ):
            continue
        problem = Problem.RACE_IN_GROUP if is_in_group else Problem.RACE_BETWEEN_GROUPS
        row = record(races.records, problem, pc, other_pc, clock.group, item)
        row.pointer, row.other_group, row.other_item = pointer, group, other_item
        row.writes, row.other_writes = 1 << accessor.kind & WRITING != 0, 1 << kind & WRITING != 0
        row.barrier = clock.last_barrier_pc if is_past_barrier else -1
        row.number = clock.last_barrier - time
        row.is_past_wait = is_in_group and time < clock.last_wait
        return True
    return False
