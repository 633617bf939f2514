"""Transfers in flight: the bytes that nothing may touch between a copy's start and its wait."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.ordering import Ordering
from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.races import Trait
from simtlab.simulator.checks.records import Example, Problem, Records, record
from simtlab.simulator.checks.steps import Action
from simtlab.simulator.checks.undefined import Lanes
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.engine.shapes import EVENT, Shape, Side
from simtlab.simulator.engine.state import Integers, Row, Table, row_type
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    address_of,
    copy_bytes,
    lowest_lane,
    read_i64,
    without_lowest_lane,
)

# The most sides in flight, and the most calls that a work-item may lag behind, that a group tracks
FLIGHT_CAPACITY = 512
CALL_CAPACITY = 256
WHOLE_GROUP = -1

# One side of a transfer. Its lines and planes are listed from the lowest address up.
FLIGHT = row_type(
    "pc",
    "event",
    "owner",  # A work-item, or WHOLE_GROUP
    "call",  # A group's copy: how many of its calls came before
    "time",
    "writes",
    "is_private",
    "was_touched",
    "allocation",  # 0 if it moves nothing
    "pointer",
    "width",
    "stride",
    "plane_stride",
    "size",
    "planes",
    "low",  # All of its bytes lie between these two pointers.
    "high",
)

GROUP = row_type(
    "flight_count",
    "call_count",  # Of the copies and waits that the whole group makes
    # After one finding, these prevent others that would only follow from it.
    "has_forgotten_flights",
    "has_diverged",
)
CALL = row_type("pc", "item")


class EventFault(IntEnum):
    UNSET = 0
    ZERO = 1
    SPENT = 2  # It was waited for before.


class Flights(NamedTuple):
    has_transfers: int  # Or waits. Without them the tables are empty.
    forbids_item_dma: int
    groups: Table  # [slot]
    sides: Table  # [slot, index]
    calls: Table  # [slot, number modulo the capacity]
    arguments: Integers  # [slot, likewise, operand]
    calls_made: Integers  # [slot, item]
    last_waits: Integers  # [slot, item]: the pc of its wait, until it starts another transfer
    run_pointer: Integers  # One element: a run of a transfer is checked as an access by one lane.


def track_flights(engine: Engine, steps: Table) -> Flights:
    used = int((steps["action"] >= Action.TRANSFER).any())
    slots, size = engine.state.slots.size, engine.launch.ndrange.group_size

    def rows(row: np.dtype[np.void], count: int) -> Table:
        pages = lazy_zeros(slots * count * used * row.itemsize, is_sparse=True)
        return pages.view(row).reshape(slots, count * used)

    return Flights(
        has_transfers=used,
        forbids_item_dma=int(size > 1 and engine.launch.machine.lanes == 1),
        groups=np.zeros(slots, GROUP),
        sides=rows(FLIGHT, FLIGHT_CAPACITY),
        calls=rows(CALL, CALL_CAPACITY),
        arguments=np.zeros((slots, CALL_CAPACITY * used, EVENT + 1), np.int64),
        calls_made=np.zeros((slots, size * used), np.int64),
        last_waits=np.zeros((slots, size * used), np.int64),
        run_pointer=np.zeros(1, np.int64),
    )


@native
def describe_side(flight: Row, shape: Shape, side: Side) -> None:
    width = min(side.width, shape.size)
    flight["pointer"], flight["width"], flight["stride"] = side.pointer, width, side.stride
    flight["plane_stride"] = side.plane_stride
    flight["size"], flight["planes"] = shape.size, shape.planes
    last_line = (shape.size - 1) // width * side.stride
    last_plane = (shape.planes - 1) * side.plane_stride
    flight["low"] = side.pointer + min(last_line, 0) + min(last_plane, 0)
    flight["high"] = side.pointer + max(last_line, 0) + max(last_plane, 0) + width


@native
def remove_flight(flights: Flights, slot: int, index: int) -> None:
    """The last one takes its place."""
    group, sides = flights.groups[slot], flights.sides[slot]
    group["flight_count"] -= 1
    last = address_of(sides) + group["flight_count"] * sides.itemsize
    copy_bytes(address_of(sides) + index * sides.itemsize, last, sides.itemsize)


@native
def _steps_between(start: int, stride: int, count: int, low: int, high: int) -> tuple[int, int]:
    """The range of the k below `count` for which low <= start + k * stride < high."""
    if stride == 0:
        return (0 if low <= start < high else count), count
    if stride < 0:
        start, stride, low, high = -start, -stride, 1 - high, 1 - low
    return max(-((start - low) // stride), 0), min(-((start - high) // stride), count)


@native
def first_overlap(flight: Row, low: int, high: int) -> int:
    """A pointer from `low` up to `high` that the transfer covers, or 0."""
    width, stride, size = flight["width"], flight["stride"], flight["size"]
    lines = -(-size // width)
    reach = (lines - 1) * stride
    first_plane, end_plane = _steps_between(
        flight["pointer"],
        flight["plane_stride"],
        flight["planes"],
        low - width + 1 - max(reach, 0),
        high - min(reach, 0),
    )
    for plane in range(first_plane, end_plane):
        plane_start = flight["pointer"] + plane * flight["plane_stride"]
        first_line, end_line = _steps_between(plane_start, stride, lines, low - width + 1, high)
        for line in range(first_line, end_line):
            start: int = plane_start + line * stride
            if start + min(width, size - line * width) > low:  # The last line may be short.
                return max(start, low)
    return 0


@native
def check_touches(
    flights: Flights, order: Ordering, records: Records, warp: Row, lanes: Lanes, writes: bool
) -> None:
    slot = warp["slot"]
    for flight in flights.sides[slot, : flights.groups[slot]["flight_count"]]:
        is_near = flight["allocation"] == lanes.allocation
        remaining = lanes.mask if is_near and (writes or flight["writes"]) else 0
        while remaining:
            lane = lowest_lane(remaining)
            remaining = without_lowest_lane(remaining)
            low = make_pointer(lanes.allocation, read_i64(lanes.pointers, lane) - lanes.origin)
            if low >= flight["high"] or low + lanes.size <= flight["low"]:
                continue
            pointer = first_overlap(flight, low, low + lanes.size)
            if pointer:
                item = warp["first_item"] + lane
                _report_touch(
                    flights, order, records, warp, item, flight, lanes.pc, pointer, writes
                )


@native
def _report_touch(
    flights: Flights,
    order: Ordering,
    records: Records,
    warp: Row,
    item: int,
    flight: Row,
    pc: int,
    pointer: int,
    writes: bool,
) -> None:
    slot, group, owner = warp["slot"], warp["group"], flight["owner"]
    if owner == WHOLE_GROUP and flights.calls_made[slot, item] <= flight["call"]:
        # Another warp has started the copy, but for this work-item it is still to come.
        detail = Trait.WRITES.value * writes | Trait.OTHER_WRITES.value * flight["writes"]
        example = Example(group, item, pointer, detail, group, order.group_size)
        record(records, Problem.RACE_IN_GROUP.value, pc, flight["pc"], example)
        return
    # Without a barrier since its start, another work-item's transfer is simply a race.
    is_known = flight["time"] < order.clocks[slot]["last_barrier"] and not flight["is_private"]
    if owner == WHOLE_GROUP or owner == item or is_known:  # noqa: SIM109
        flight["was_touched"] = 1
        example = Example(group, item, pointer, flight["writes"], 0, 0)
        record(records, Problem.TOUCH_IN_FLIGHT.value, pc, flight["pc"], example)
