"""Data races in local and global memory.

For each kind of access, a *cell* of memory keeps the stamps of two *witnesses*: the latest access,
and one that was concurrent with a later one, from another group if there is any. Whatever races
with some earlier access then races with a witness, in whichever order the work-items ran.

A zone's cells start wide, and are split as soon as an access covers part of one.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.ir.points_to import Target
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.checks.ordering import (
    Moment,
    Ordering,
    is_concurrent,
    is_foreign,
    is_handed_over,
    is_in_epoch,
    keep_order,
    moment_of,
    read_stamp,
)
from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.records import Example, Problem, Records, record
from simtlab.simulator.checks.steps import AccessKind, Plan
from simtlab.simulator.checks.undefined import Lanes
from simtlab.simulator.checks.zones import Zone
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import allocation_of, make_pointer
from simtlab.simulator.engine.registers import round_up
from simtlab.simulator.engine.state import Bytes, Integers, Row, Table, row_type
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    copy_bytes,
    lowest_lane,
    read_i8,
    read_i16,
    read_i32,
    read_i64,
    without_lowest_lane,
    write_i64,
)

WIDEST_CELL_SHIFT = 4
STAMP_BYTES = 8

# The flags of a first witness. The last two say that the cell's writes were not all equal.
HAS_SECOND = 1
VARIED_IN_EPOCH = 2
VARIED_EVER = 4

READ, WRITE, ATOMIC, GUESS = (1 << kind for kind in AccessKind)
# By AccessKind: the other kinds that it races with
RIVALS = np.array([WRITE | ATOMIC, READ | ATOMIC | GUESS, READ | WRITE, WRITE])


class Trait(IntEnum):
    """Bits that describe a race."""

    PAST_BARRIER = 1  # One came between the accesses, but did not fence this address space.
    PAST_WAIT = 2  # So did wait_group_events, which fences only local memory.
    WRITES = 4  # The instruction does not tell this of a transfer.
    OTHER_WRITES = 8


ZONE = row_type(
    "is_global",
    "cell_shift",
    "slot_stride",
    "size",  # Of all slots' copies
    "kinds",  # A bit for each AccessKind that it has seen
    "values",  # The address of what was last written to it
    "second",  # The distance from a cell's first witness to its second
)
# One for each allocation. Zone 0 stands for all the memory where no race is possible.
MEMBER = row_type("zone", "offset")


class Races(NamedTuple):
    order: Ordering
    records: Records
    assumed_flags: int  # With these on every write, even equal values race.
    zones: Table
    members: Table
    witnesses: Integers  # [zone, AccessKind]: the address of the first ones, or 0
    pool: Bytes


class Visit(NamedTuple):
    """Who makes an access, for lane 0."""

    slot: int
    kind: int
    stamp: int
    values: int  # For a write: their address, with each lane's bytes together


def watch_races(
    engine: Engine, plan: Plan, zones: list[Zone], records: Records, options: CheckOptions
) -> Races:
    table = np.zeros(len(zones) + 1, ZONE)
    members = np.zeros(len(engine.regions), MEMBER)
    starts = np.zeros((table.size, len(AccessKind)), np.int64)
    kinds_by_allocation = _possible_kinds(engine, plan)
    is_alone = engine.launch.ndrange.group_size == 1
    end = STAMP_BYTES  # So that no start is 0
    for index, zone in enumerate(zones, start=1):
        kinds = set().union(*(kinds_by_allocation[number] for number in zone.offsets))
        if not kinds & {AccessKind.WRITE, AccessKind.ATOMIC} or (zone.is_local and is_alone):
            continue
        for number, offset in zone.offsets.items():
            members[number] = index, offset
        room = round_up(zone.size, 1 << WIDEST_CELL_SHIFT)
        size = room * engine.state.slots.size if zone.is_local else room
        row = table[index]
        row["is_global"], row["slot_stride"] = not zone.is_local, room * zone.is_local
        row["cell_shift"], row["size"] = WIDEST_CELL_SHIFT, size
        row["values"], row["second"] = end, size * STAMP_BYTES
        end += size
        for kind in kinds:
            starts[index, kind] = end
            end += 2 * size * STAMP_BYTES
    pool = lazy_zeros(end)
    table["values"] += pool.ctypes.data
    witnesses = np.where(starts != 0, starts + pool.ctypes.data, 0)
    flags = VARIED_IN_EPOCH | VARIED_EVER if options.same_value_races else 0
    return Races(keep_order(engine, plan.steps), records, flags, table, members, witnesses, pool)


def shadows_in_use(races: Races) -> Iterator[Bytes]:
    """The parts of the pool that may be other than zero."""
    pool_address = races.pool.ctypes.data
    for zone, witnesses in zip(races.zones, races.witnesses, strict=True):
        stamp_bytes = STAMP_BYTES * (zone["size"] >> zone["cell_shift"])
        parts = [(zone["values"], zone["size"])]
        for kind, firsts in enumerate(witnesses):
            if zone["kinds"] >> kind & 1:
                parts += [(firsts, stamp_bytes), (firsts + zone["second"], stamp_bytes)]
        yield from (races.pool[start - pool_address :][:size] for start, size in parts if size)


def _possible_kinds(engine: Engine, plan: Plan) -> list[set[AccessKind]]:
    numbers: dict[Target, int] = {r.allocation: n for n, r in enumerate(engine.regions)}
    for parameter in engine.launch.kernel.parameters:
        if parameter.register.type == ir.PTR:
            pointer = int(engine.read_operand(0, parameter.register)[0, 0])
            numbers[parameter.register] = allocation_of(pointer, len(engine.regions))
    kinds: list[set[AccessKind]] = [set() for _ in engine.regions]
    for target, kind in plan.uses:
        for each in kinds if target is None else [kinds[numbers.get(target, 0)]]:
            each.add(kind)
    return kinds


@native
def check_races(races: Races, lanes: Lanes, visit: Visit, offset_bits: int) -> None:
    """`offset_bits` has every bit that is set in the offset of any lane."""
    member = races.members[lanes.allocation]
    zone, witnesses = races.zones[member["zone"]], races.witnesses[member["zone"]]
    if witnesses[visit.kind] == 0:
        return
    shift = lowest_lane(offset_bits | member["offset"] | lanes.size)
    if shift < zone["cell_shift"]:
        _split_cells(zone, witnesses, shift)
    clock, is_global = races.order.clocks[visit.slot], zone["is_global"] != 0
    moment = moment_of(races.order.layout, clock, is_global)
    origin = lanes.origin - member["offset"] - visit.slot * zone["slot_stride"]

    rivals = RIVALS[visit.kind] & zone["kinds"] & (-1 if is_global else clock["local_kinds"])
    zone["kinds"] |= 1 << visit.kind
    clock["local_kinds"] |= 0 if is_global else 1 << visit.kind
    while rivals:
        kind = lowest_lane(rivals)
        rivals = without_lowest_lane(rivals)
        _look_for_rivals(races, zone, moment, lanes, visit, origin, kind, witnesses[kind])
    if visit.kind == AccessKind.WRITE:
        _remember_writes(races, zone, moment, lanes, visit, origin, witnesses[visit.kind])
    else:
        _remember(races.order.layout.item_shift, zone, moment, lanes, visit, origin, witnesses)


@native
def _split_cells(zone: Row, witnesses: Integers, shift: int) -> None:
    """In place, from the end. Equal stamps are not rewritten, to leave unused pages untouched."""
    for kind in range(witnesses.size):
        if zone["kinds"] & 1 << kind:
            for stamps in (witnesses[kind], witnesses[kind] + zone["second"]):
                for cell in range((zone["size"] >> shift) - 1, 0, -1):
                    stamp = read_i64(stamps, cell >> zone["cell_shift"] - shift)
                    if stamp != read_i64(stamps, cell):
                        write_i64(stamps, cell, stamp)
    zone["cell_shift"] = shift


@native
def _look_for_rivals(
    races: Races,
    zone: Row,
    moment: Moment,
    lanes: Lanes,
    visit: Visit,
    origin: int,
    kind: int,
    firsts: int,
) -> None:
    shift, seconds, remaining = zone["cell_shift"], firsts + zone["second"], lanes.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        stamp = visit.stamp + (lane << races.order.layout.item_shift)
        start = read_i64(lanes.pointers, lane) - origin >> shift
        for cell in range(start, start + (lanes.size >> shift)):
            first = read_i64(firsts, cell)
            second = read_i64(seconds, cell) if first & HAS_SECOND else 0
            if is_concurrent(moment, first, stamp) or is_concurrent(moment, second, stamp):
                pointer = _pointer_to(lanes, origin, cell << shift)
                if _report(races, moment, visit, stamp, kind, first, second, pointer):
                    break


@native
def _pointer_to(lanes: Lanes, origin: int, position: int) -> int:
    return make_pointer(lanes.allocation, position + origin - lanes.origin)


@native
def _remember(
    item_shift: int,
    zone: Row,
    moment: Moment,
    lanes: Lanes,
    visit: Visit,
    origin: int,
    witnesses: Integers,
) -> None:
    shift, firsts, remaining = zone["cell_shift"], witnesses[visit.kind], lanes.mask
    seconds = firsts + zone["second"]
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        stamp = visit.stamp + (lane << item_shift)
        cell = read_i64(lanes.pointers, lane) - origin >> shift
        _add_witness(moment, firsts, seconds, cell, stamp)
        for further in range(1, lanes.size >> shift):
            _add_witness(moment, firsts, seconds, cell + further, stamp)


@native
def _add_witness(moment: Moment, firsts: int, seconds: int, cell: int, stamp: int) -> None:
    first = read_i64(firsts, cell)
    has_second = first & HAS_SECOND
    if is_concurrent(moment, first, stamp):
        keeps_second = has_second != 0 and is_foreign(moment, read_i64(seconds, cell))
        if is_foreign(moment, first) or not keeps_second:
            write_i64(seconds, cell, first)
        has_second = HAS_SECOND
    write_i64(firsts, cell, stamp | has_second)


@native
def _remember_writes(
    races: Races, zone: Row, moment: Moment, lanes: Lanes, visit: Visit, origin: int, firsts: int
) -> None:
    """Writes race with each other too, unless all of them store one value."""
    shift, seconds, remaining = zone["cell_shift"], firsts + zone["second"], lanes.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        stamp = visit.stamp + (lane << races.order.layout.item_shift)
        start = read_i64(lanes.pointers, lane) - origin >> shift
        is_reported = False
        for cell in range(start, start + (lanes.size >> shift)):
            first = read_i64(firsts, cell)
            value = visit.values + lane * lanes.size + (cell - start << shift)
            flags = first & (VARIED_IN_EPOCH | VARIED_EVER)
            if _replace(zone["values"] + (cell << shift), value, shift) and first != 0:
                flags = VARIED_IN_EPOCH | VARIED_EVER
            if not is_in_epoch(moment, first):
                flags &= VARIED_EVER
            flags |= stamp | races.assumed_flags
            if first & HAS_SECOND == 0 and not is_concurrent(moment, first, stamp):
                write_i64(firsts, cell, flags)
                continue
            if not is_reported:
                second = read_i64(seconds, cell) if first & HAS_SECOND else 0
                rivals = _unless_equal(moment, first, flags), _unless_equal(moment, second, flags)
                if is_concurrent(moment, rivals[0], stamp) or is_concurrent(
                    moment, rivals[1], stamp
                ):
                    pointer, kind = _pointer_to(lanes, origin, cell << shift), visit.kind
                    is_reported = _report(
                        races, moment, visit, stamp, kind, rivals[0], rivals[1], pointer
                    )
            _add_witness(moment, firsts, seconds, cell, flags)


@native
def _unless_equal(moment: Moment, witness: int, flags: int) -> int:
    varied = VARIED_EVER if is_foreign(moment, witness) else VARIED_IN_EPOCH
    return witness if flags & varied else 0


@native
def _replace(target: int, source: int, shift: int) -> bool:
    """Copy one cell's bytes, and give whether they changed. Constant sizes avoid library calls."""
    if shift == 2:
        changed = read_i32(target, 0) != read_i32(source, 0)
        copy_bytes(target, source, 4)
    elif shift == 0:
        changed = read_i8(target, 0) != read_i8(source, 0)
        copy_bytes(target, source, 1)
    elif shift == 1:
        changed = read_i16(target, 0) != read_i16(source, 0)
        copy_bytes(target, source, 2)
    else:
        last = shift - 3
        changed = read_i64(target, 0) != read_i64(source, 0)
        changed |= read_i64(target, last) != read_i64(source, last)
        write_i64(target, 0, read_i64(source, 0))
        write_i64(target, last, read_i64(source, last))
    return changed


@native
def _report(
    races: Races,
    moment: Moment,
    visit: Visit,
    stamp: int,
    kind: int,
    first: int,
    second: int,
    pointer: int,
) -> bool:
    """Record the race with one of two witnesses of a kind, unless fences order them both."""
    order, slot = races.order, visit.slot
    group, _, item, pc = read_stamp(order.layout, stamp)
    for witness in (first, second):
        if is_concurrent(moment, witness, stamp) and not is_handed_over(
            order, slot, item, witness, moment.is_global, kind == AccessKind.ATOMIC
        ):
            other_group, time, other_item, other_pc = read_stamp(order.layout, witness)
            detail = _traits(order.clocks[slot], time, visit.kind, kind)
            problem = Problem.RACE_IN_GROUP if group == other_group else Problem.RACE_BETWEEN_GROUPS
            example = Example(group, item, pointer, detail, other_group, other_item)
            record(races.records, problem.value, pc, other_pc, example)
            return True
    return False


@native
def _traits(clock: Row, earlier_time: int, kind: int, other_kind: int) -> int:
    return (
        Trait.PAST_BARRIER.value * int(earlier_time < clock["last_barrier"])
        | Trait.PAST_WAIT.value * int(earlier_time < clock["last_meeting"])
        | Trait.WRITES.value * int(1 << kind & (WRITE | ATOMIC) != 0)
        | Trait.OTHER_WRITES.value * int(1 << other_kind & (WRITE | ATOMIC) != 0)
    )
