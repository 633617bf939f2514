"""Transfers in flight: the bytes that nothing may touch between a copy's start and its wait."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.ordering import Ordering
from simtlab.simulator.checks.pages import lazy_integers, lazy_table
from simtlab.simulator.checks.records import Problem, Records, record
from simtlab.simulator.checks.registers import ShadowWarp, WarpAccess, offset_in
from simtlab.simulator.checks.steps import Action, Step
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.engine.shapes import EVENT, Shape, Side
from simtlab.simulator.native import Integers, Row, Table, as_array, column, native, new_table
from simtlab.simulator.native.primitives import (
    address_of,
    copy_bytes,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)

# A group has room for this many copies in flight, or for one to each byte of its local memory.
FEWEST_COPIES = 1 << 14
WHOLE_GROUP = -1


class PendingSide(Row):
    """The source or the destination of a transfer."""

    pc: int
    event: int  # The kernel's event_t
    owner: int  # A work-item, or WHOLE_GROUP
    call: int  # A group's copy: how many of its calls came before
    time: int
    writes: bool
    is_private: bool
    was_touched: bool
    allocation: int  # 0 if it moves nothing
    pointer: int
    width: int
    stride: int
    plane_stride: int
    size: int
    planes: int
    low: int  # All of its bytes lie between these two pointers.
    high: int


class GroupCopies(Row):
    side_count: int
    call_count: int  # Of the copies and waits that the whole group makes
    first_call: int  # Since the last barrier
    was_touched: bool  # Whether any side has been
    # After one finding, these prevent others that would only follow from it.
    has_forgotten: bool
    has_diverged: bool


class GroupCall(Row):
    pc: int
    item: int  # The first to make it


class Hull(Row):
    """Pointers between which all of a group's pending bytes in one allocation lie, or zeros."""

    low: int
    high: int


class PendingCopies(NamedTuple):
    has_transfers: int  # Or waits. Without them the tables are empty.
    forbids_item_dma: int
    groups: Table[GroupCopies]  # [slot]
    sides: Table[PendingSide]  # [slot, index]
    hulls: Table[Hull]  # [slot, allocation]
    calls: Table[GroupCall]  # [slot, `call_index`]
    arguments: Integers  # [slot, likewise, operand]
    calls_made: Integers  # [slot, item]
    last_waits: Integers  # [slot, item]: the pc of its wait, until it starts another transfer
    run_pointer: Integers  # One element: a run of a transfer is checked as an access by one lane.


def track_copies(engine: Engine, steps: Table[Step]) -> PendingCopies:
    actions = column(steps, Step.action)
    used = int(((actions == Action.TRANSFER.value) | (actions == Action.WAIT.value)).any())
    slots, size = engine.state.slots.size, engine.launch.ndrange.group_size
    local_bytes = sum(each.size for each in engine.regions if each.space is AddressSpace.LOCAL)
    capacity = max(FEWEST_COPIES, local_bytes) * used
    return PendingCopies(
        has_transfers=used,
        forbids_item_dma=int(size > 1 and engine.launch.machine.lanes == 1),
        groups=new_table(GroupCopies, slots),
        sides=lazy_table(PendingSide, slots, 2 * capacity),
        hulls=lazy_table(Hull, slots, len(engine.regions) * used),
        calls=lazy_table(GroupCall, slots, capacity),
        arguments=lazy_integers(slots, capacity, EVENT + 1),
        calls_made=np.zeros((slots, size * used), np.int64),
        last_waits=np.zeros((slots, size * used), np.int64),
        run_pointer=np.zeros(1, np.int64),
    )


def copies_in_use(pending: PendingCopies) -> Iterator[NDArray[Any]]:
    """The parts that mean anything."""
    yield from (
        as_array(pending.groups),
        as_array(pending.hulls),
        pending.calls_made,
        pending.last_waits,
    )
    for slot, group in enumerate(pending.groups if pending.has_transfers else ()):
        calls = group.call_count - group.first_call
        yield as_array(pending.sides[slot, : group.side_count])
        yield from (as_array(pending.calls[slot, :calls]), pending.arguments[slot, :calls])


@native
def call_index(pending: PendingCopies, slot: int, number: int) -> int:
    return (number - pending.groups[slot].first_call) % max(pending.calls.shape[1], 1)


@native
def start_copies(pending: PendingCopies, slot: int) -> None:
    group = pending.groups[slot]
    group.side_count = group.call_count = group.first_call = 0
    group.has_forgotten = group.has_diverged = group.was_touched = False
    for item in range(pending.calls_made.shape[1]):
        pending.calls_made[slot, item] = pending.last_waits[slot, item] = 0


@native
def describe_side(side: PendingSide, shape: Shape, given: Side) -> None:
    width = min(given.width, shape.size)
    side.pointer, side.width, side.stride = given.pointer, width, given.stride
    side.plane_stride = given.plane_stride
    side.size, side.planes = shape.size, shape.planes
    last_line = (shape.size - 1) // width * side.stride
    last_plane = (shape.planes - 1) * side.plane_stride
    side.low = side.pointer + min(last_line, 0) + min(last_plane, 0)
    side.high = side.pointer + max(last_line, 0) + max(last_plane, 0) + width


@native
def remove_side(pending: PendingCopies, slot: int, index: int) -> None:
    """The last one takes its place."""
    group, sides = pending.groups[slot], pending.sides[slot, :]
    group.side_count -= 1
    start, size = address_of(sides), sides.strides[0]
    copy_bytes(start + index * size, start + group.side_count * size, size)


@native
def _steps_between(start: int, stride: int, count: int, low: int, high: int) -> tuple[int, int]:
    """The range of the k below `count` for which low <= start + k * stride < high."""
    if stride == 0:
        return (0 if low <= start < high else count), count
    if stride < 0:
        start, stride, low, high = -start, -stride, 1 - high, 1 - low
    return max(-((start - low) // stride), 0), min(-((start - high) // stride), count)


@native
def first_overlap(side: PendingSide, low: int, high: int) -> int:
    """A pointer from `low` up to `high` that the transfer covers, or 0."""
    width, stride, size = side.width, side.stride, side.size
    lines = -(-size // width)
    reach = (lines - 1) * stride
    first_plane, end_plane = _steps_between(
        side.pointer,
        side.plane_stride,
        side.planes,
        low - width + 1 - max(reach, 0),
        high - min(reach, 0),
    )
    for plane in range(first_plane, end_plane):
        plane_start = side.pointer + plane * side.plane_stride
        first_line, end_line = _steps_between(plane_start, stride, lines, low - width + 1, high)
        for line in range(first_line, end_line):
            start: int = plane_start + line * stride
            if start + min(width, size - line * width) > low:  # The last line may be short.
                return max(start, low)
    return 0


@native
def check_touches(
    pending: PendingCopies,
    order: Ordering,
    records: Records,
    warp: ShadowWarp,
    access: WarpAccess,
    writes: bool,
) -> None:
    slot, hull = warp.slot, pending.hulls[warp.slot, access.allocation]
    near, remaining = 0, access.mask if hull.high else 0
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        low = make_pointer(access.allocation, offset_in(access, lane))
        near |= lane_bit(lane) if hull.low < low + access.size and low < hull.high else 0
    if near == 0:
        return
    for side in pending.sides[slot, : pending.groups[slot].side_count]:
        is_near = side.allocation == access.allocation
        remaining = near if is_near and (writes or side.writes) else 0
        while remaining:
            lane = lowest_lane(remaining)
            remaining = without_lowest_lane(remaining)
            low = make_pointer(access.allocation, offset_in(access, lane))
            if low >= side.high or low + access.size <= side.low:
                continue
            pointer = first_overlap(side, low, low + access.size)
            if pointer:
                item = warp.first_item + lane
                _report_touch(pending, order, records, warp, item, side, access.pc, pointer, writes)


@native
def _report_touch(
    pending: PendingCopies,
    order: Ordering,
    records: Records,
    warp: ShadowWarp,
    item: int,
    side: PendingSide,
    pc: int,
    pointer: int,
    writes: bool,
) -> None:
    slot, group, owner = warp.slot, warp.group, side.owner
    if owner == WHOLE_GROUP and pending.calls_made[slot, item] <= side.call:
        # Another warp has started the copy, but for this work-item it is still to come.
        row = record(records, Problem.RACE_IN_GROUP, pc, side.pc, group, item)
        row.pointer, row.other_group, row.other_item = pointer, group, order.group_size
        row.writes, row.other_writes = writes, side.writes
        row.barrier, row.is_past_wait = -1, False
        return
    # Without a barrier since its start, another work-item's transfer is simply a race.
    is_known = side.time < order.clocks[slot].last_barrier and not side.is_private
    if owner == WHOLE_GROUP or owner == item or is_known:  # noqa: SIM109
        side.was_touched = pending.groups[slot].was_touched = True
        row = record(records, Problem.TOUCHED_COPY, pc, side.pc, group, item)
        row.pointer, row.other_writes = pointer, side.writes
