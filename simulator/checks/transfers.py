"""Async copies and DMA: their calls, their events and the memory that they move.

This is an entry of its own, so that it is compiled only for kernels that have transfers.
"""

from typing import NamedTuple

from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.flights import (
    CALL_CAPACITY,
    FLIGHT_CAPACITY,
    WHOLE_GROUP,
    EventFault,
    Flights,
    check_touches,
    describe_side,
    remove_flight,
)
from simtlab.simulator.checks.ordering import make_stamp
from simtlab.simulator.checks.races import VARIED_IN_EPOCH, Visit, check_races
from simtlab.simulator.checks.records import Example, Problem, record
from simtlab.simulator.checks.registers import (
    EXCUSED,
    example_of,
    marked_lanes,
    set_marks,
    value_of,
    worst_code,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import AccessKind, Action
from simtlab.simulator.checks.undefined import Lanes, Use, copy_codes, report_uses
from simtlab.simulator.engine.access import host_address
from simtlab.simulator.engine.pointers import allocation_of, make_pointer, offset_of
from simtlab.simulator.engine.shapes import (
    EVENT,
    SOURCE,
    Shape,
    is_empty,
    is_plausible,
    logged_shape,
)
from simtlab.simulator.engine.state import EngineState, Notice, Row
from simtlab.simulator.engine.transfers import next_run
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import address_of, has_lane, lane_bit

POINTER_SIZE = 8


class TransferState(NamedTuple):
    checks: CheckState
    engine: EngineState


@native
def transfers_entry(both: TransferState, notice: int, a: int, b: int) -> int:
    """As the checker's own entry, but WARP_RAN comes with the index of one transfer or wait."""
    state, flights = both.checks, both.checks.flights
    if notice == Notice.WARP_RAN:
        _read_event(both, state.registers.warps[a], state.events[b])
        return 0
    group = flights.groups[a]
    if notice == Notice.GROUP_STARTED:
        group["flight_count"] = group["call_count"] = 0
        group["has_forgotten_flights"] = group["has_diverged"] = 0
        for item in range(flights.calls_made.shape[1]):
            flights.calls_made[a, item] = flights.last_waits[a, item] = 0
    elif b:
        _give_up(flights, a)
    else:
        _check_all_called(state, a)
    if notice == Notice.GROUP_FINISHED:
        for flight in flights.sides[a, : group["flight_count"]]:
            if flight["writes"]:
                example = Example(state.slots[a]["group"], max(flight["owner"], 0), 0, 0, 0, 0)
                record(state.records, Problem.NEVER_WAITED.value, flight["pc"], 0, example)
    return 0


@native
def _forget_flights(flights: Flights, slot: int) -> None:
    flights.groups[slot]["flight_count"] = 0
    flights.groups[slot]["has_forgotten_flights"] = 1


@native
def _give_up(flights: Flights, slot: int) -> None:
    """The group's work-items are out of step, so its events no longer mean anything."""
    _forget_flights(flights, slot)
    flights.groups[slot]["has_diverged"] = 1


@native
def _check_all_called(state: CheckState, slot: int) -> None:
    flights, made = state.flights, state.flights.calls_made[slot]
    laggard = 0
    for item in range(made.size):
        if made[item] < made[laggard]:
            laggard = item
    if made[laggard] == flights.groups[slot]["call_count"] or flights.groups[slot]["has_diverged"]:
        return
    callers = 0
    for count in made:
        callers += count > made[laggard]
    pc = flights.calls[slot, made[laggard] % CALL_CAPACITY]["pc"]
    example = Example(state.slots[slot]["group"], laggard, 0, callers, 0, 0)
    record(state.records, Problem.MISSED_CALL.value, pc, 0, example)
    _give_up(flights, slot)


@native
def _read_event(both: TransferState, warp: Row, event: Row) -> None:
    state, slot = both.checks, warp["slot"]
    step, operands = state.steps[event["pc"]], state.registers.operands
    is_transfer = step["action"] == Action.TRANSFER
    for position in range(EVENT if is_transfer else 0):
        use = Use.ADDRESS if position <= SOURCE else Use.ARGUMENT
        report_uses(
            state.records, warp, event, operands[step["first_operand"] + position], use.value
        )
    for lane in range(warp["lanes"]):
        if not has_lane(event["mask"], lane):
            continue
        is_first = not step["by_group"] or _join_call(state, warp, step, event, lane)
        if step["operand_count"]:
            _check_event_is_set(state, warp, step, event, lane)
        if is_transfer and has_lane(event["detail"], lane):
            _start(both, warp, step, event, lane)
        elif is_first and not is_transfer:
            _wait(state, warp, step, event, lane)
        state.flights.last_waits[slot, warp["first_item"] + lane] = (
            0 if is_transfer else event["pc"]
        )
    if is_transfer:
        set_marks(warp, operands[step["result"]], event["mask"], 0)


@native
def _join_call(state: CheckState, warp: Row, step: Row, event: Row, lane: int) -> bool:
    """Gives whether this work-item is the first to make the call, and else compares the two."""
    flights, slot, item = state.flights, warp["slot"], warp["first_item"] + lane
    group, number = flights.groups[slot], flights.calls_made[slot, item]
    flights.calls_made[slot, item] += 1
    call = flights.calls[slot, number % CALL_CAPACITY]
    arguments = flights.arguments[slot, number % CALL_CAPACITY]
    is_first: bool = number == group["call_count"]
    if is_first:
        group["call_count"] += 1
        call["pc"], call["item"] = event["pc"], item
    if group["has_diverged"] or group["call_count"] - number > CALL_CAPACITY:
        return is_first
    difference = 0 if call["pc"] != event["pc"] else -1
    for position in range(step["operand_count"]):
        operand = state.registers.operands[step["first_operand"] + position]
        value = value_of(warp, event, operand, lane, 0)
        if is_first:
            arguments[position] = value
        elif value != arguments[position] and difference < 0:
            difference = position
    if difference >= 0:
        example = Example(warp["group"], item, 0, difference, warp["group"], call["item"])
        record(state.records, Problem.DIFFERENT_CALLS.value, event["pc"], call["pc"], example)
        _give_up(flights, slot)
    return is_first


@native
def _check_event_is_set(state: CheckState, warp: Row, step: Row, event: Row, lane: int) -> None:
    operand = state.registers.operands[step["first_operand"] + step["operand_count"] - 1]
    if has_lane(marked_lanes(warp, operand), lane):
        has_diverged = state.flights.groups[warp["slot"]]["has_diverged"]
        if worst_code(warp, operand, lane) > EXCUSED and not has_diverged:
            example = example_of(warp, lane, 0, EventFault.UNSET.value)
            record(state.records, Problem.BAD_EVENT.value, event["pc"], 0, example)
        _forget_flights(state.flights, warp["slot"])


@native
def _wait(state: CheckState, warp: Row, step: Row, event: Row, lane: int) -> None:
    flights, slot, item = state.flights, warp["slot"], warp["first_item"] + lane
    group = flights.groups[slot]
    if step["operand_count"] == 0:
        group["flight_count"] = 0
        return
    awaited = value_of(warp, event, state.registers.operands[step["first_operand"]], lane, 0)
    owner, count = WHOLE_GROUP if step["by_group"] else item, group["flight_count"]
    for index in range(count - 1, -1, -1):
        flight = flights.sides[slot, index]
        if flight["event"] == awaited and flight["owner"] == owner:
            remove_flight(flights, slot, index)
    # A list may name a shared event more than once.
    is_repeat = awaited != 0 and flights.last_waits[slot, item] == event["pc"]
    if count == group["flight_count"] and not (is_repeat or group["has_forgotten_flights"]):
        fault = EventFault.SPENT if awaited else EventFault.ZERO
        example = example_of(warp, lane, 0, fault.value)
        record(state.records, Problem.BAD_EVENT.value, event["pc"], 0, example)
        _forget_flights(flights, slot)


@native
def _start(both: TransferState, warp: Row, step: Row, event: Row, lane: int) -> None:
    state, engine, slot = both.checks, both.engine, warp["slot"]
    flights, item, pc = state.flights, warp["first_item"] + lane, event["pc"]
    if flights.forbids_item_dma and not step["by_group"]:
        example = example_of(warp, lane, 0, 0)
        record(state.records, Problem.ITEM_DMA_IN_GROUP.value, pc, 0, example)
    shape = logged_shape(engine, event, lane)
    moves = is_plausible(shape)
    if not (moves or is_empty(shape)):
        _doubt(state, shape.destination.pointer)
    for pointer in (shape.source.pointer, shape.destination.pointer):
        if moves and offset_of(pointer) & step["misaligned_bits"]:
            example = example_of(warp, lane, pointer, 0)
            record(state.records, Problem.MISALIGNED.value, pc, 0, example)
    for plane in range(shape.planes if moves else 0):
        byte = 0
        while byte < shape.size:
            target, source, size = next_run(engine, shape, plane, byte)
            byte += size
            written = host_address(engine, slot, item, target, size, True)
            if not host_address(engine, slot, item, source, size, False):
                source = 0
            for pointer, values in ((source, 0), (target if written else 0, written)):
                if pointer:
                    _check_run(state, warp, step, lane, pc, pointer, size, values)
            if written:
                copy_codes(state.tracked, state.records, warp, lane, pc, target, source, size)
            else:
                _doubt(state, target)
    if not flights.groups[slot]["has_diverged"]:
        _make_room(flights, slot, pc)
        _take_off(state, warp, step, event, lane, shape)


@native
def _doubt(state: CheckState, target: int) -> None:
    """A write to here went astray."""
    state.tracked.areas[allocation_of(target, state.allocations.size)]["is_in_doubt"] = 1


@native
def _check_run(
    state: CheckState,
    warp: Row,
    step: Row,
    lane: int,
    pc: int,
    pointer: int,
    size: int,
    values: int,
) -> None:
    """Contiguous bytes, which are read, or else written with `values`."""
    flights, order, slot = state.flights, state.races.order, warp["slot"]
    number, clock = allocation_of(pointer, state.allocations.size), order.clocks[slot]
    flights.run_pointer[0] = pointer
    pointers = address_of(flights.run_pointer) - lane * POINTER_SIZE
    lanes = Lanes(pc, lane_bit(lane), number, pointers, make_pointer(number, 0), size)
    check_touches(flights, order, state.records, warp, lanes, values != 0)

    item, time, flags = warp["first_item"] + lane, clock["time"], 0
    if step["by_group"] and order.group_size > 1:
        # Any work-item may do the copy, so it counts as one more, and races with them all. Its time
        # is zero: within the group, whatever comes after it is judged by the flights.
        item, time, flags = order.group_size, 0, VARIED_IN_EPOCH
    stamp = make_stamp(order.layout, clock["group"], time, item, pc) | flags
    stamp -= lane << order.layout.item_shift
    kind = AccessKind.WRITE if values else AccessKind.READ
    visit = Visit(slot, kind.value, stamp, values - lane * size)
    check_races(state.races, lanes, visit, offset_of(pointer))


@native
def _make_room(flights: Flights, slot: int, pc: int) -> None:
    """Once a copy has been touched in flight, the next from its line takes over its reports."""
    group, sides = flights.groups[slot], flights.sides[slot]
    was_touched = False
    for flight in sides[: group["flight_count"]]:
        was_touched |= flight["pc"] == pc and flight["was_touched"] != 0
    for index in range(group["flight_count"] - 1, -1, -1):
        is_full = index < 2 and group["flight_count"] > FLIGHT_CAPACITY - 2
        if is_full or (was_touched and sides[index]["pc"] == pc):
            remove_flight(flights, slot, index)
            group["has_forgotten_flights"] = 1


@native
def _take_off(state: CheckState, warp: Row, step: Row, event: Row, lane: int, shape: Shape) -> None:
    flights, slot, item = state.flights, warp["slot"], warp["first_item"] + lane
    group = flights.groups[slot]
    for writes, side in ((0, shape.source), (1, shape.destination)):
        flight = flights.sides[slot, group["flight_count"]]
        group["flight_count"] += 1
        flight["pc"], flight["writes"], flight["was_touched"] = event["pc"], writes, 0
        flight["event"] = value_of(warp, event, state.registers.operands[step["result"]], lane, 0)
        flight["owner"] = WHOLE_GROUP if step["by_group"] else item
        flight["call"] = flights.calls_made[slot, item] - 1
        flight["time"] = state.races.order.clocks[slot]["time"]
        number = allocation_of(side.pointer, state.allocations.size) if is_plausible(shape) else 0
        flight["allocation"] = number
        flight["is_private"] = state.allocations[number]["space"] == AddressSpace.PRIVATE.value
        if number:
            describe_side(flight, shape, side)
