"""Transfers in flight: the bytes that nothing may touch between a copy's start and its wait."""

from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.ordering import Ordering
from simtlab.simulator.checks.pages import lazy_table
from simtlab.simulator.checks.records import Problem, Records, record
from simtlab.simulator.checks.registers import ShadowWarp, WarpAccess, offset_in
from simtlab.simulator.checks.steps import Action, Step
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.engine.shapes import EVENT, Shape, Side
from simtlab.simulator.native import Integers, Row, Table, column, native, new_table
from simtlab.simulator.native.primitives import (
    address_of,
    copy_bytes,
    lowest_lane,
    without_lowest_lane,
)

# The most sides in flight, and the most calls that a work-item may lag behind, that a group tracks
SIDE_CAPACITY = 512
CALL_CAPACITY = 256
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
    # After one finding, these prevent others that would only follow from it.
    has_forgotten: bool
    has_diverged: bool


class GroupCall(Row):
    pc: int
    item: int  # The first to make it


class PendingCopies(NamedTuple):
    has_transfers: int  # Or waits. Without them the tables are empty.
    forbids_item_dma: int
    groups: Table[GroupCopies]  # [slot]
    sides: Table[PendingSide]  # [slot, index]
    calls: Table[GroupCall]  # [slot, number modulo the capacity]
    arguments: Integers  # [slot, likewise, operand]
    calls_made: Integers  # [slot, item]
    last_waits: Integers  # [slot, item]: the pc of its wait, until it starts another transfer
    run_pointer: Integers  # One element: a run of a transfer is checked as an access by one lane.


def track_copies(engine: Engine, steps: Table[Step]) -> PendingCopies:
    used = int(np.isin(column(steps, Step.action), (Action.TRANSFER, Action.WAIT)).any())
    slots, size = engine.state.slots.size, engine.launch.ndrange.group_size
    return PendingCopies(
        has_transfers=used,
        forbids_item_dma=int(size > 1 and engine.launch.machine.lanes == 1),
        groups=new_table(GroupCopies, slots),
        sides=lazy_table(PendingSide, slots, SIDE_CAPACITY * used),
        calls=lazy_table(GroupCall, slots, CALL_CAPACITY * used),
        arguments=np.zeros((slots, CALL_CAPACITY * used, EVENT + 1), np.int64),
        calls_made=np.zeros((slots, size * used), np.int64),
        last_waits=np.zeros((slots, size * used), np.int64),
        run_pointer=np.zeros(1, np.int64),
    )


@native
def start_copies(pending: PendingCopies, slot: int) -> None:
    group = pending.groups[slot]
    group.side_count = group.call_count = 0
    group.has_forgotten = group.has_diverged = False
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
    slot = warp.slot
    for side in pending.sides[slot, : pending.groups[slot].side_count]:
        is_near = side.allocation == access.allocation
        remaining = access.mask if is_near and (writes or side.writes) else 0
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
        row.is_past_barrier = row.is_past_wait = False
        return
    # Without a barrier since its start, another work-item's transfer is simply a race.
    is_known = side.time < order.clocks[slot].last_barrier and not side.is_private
    if owner == WHOLE_GROUP or owner == item or is_known:  # noqa: SIM109
        side.was_touched = True
        row = record(records, Problem.TOUCHED_COPY, pc, side.pc, group, item)
        row.pointer, row.other_writes = pointer, side.writes
