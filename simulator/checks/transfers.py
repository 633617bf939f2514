"""Async copies and DMA: their calls, their events and the memory that they move.

This is a native module of its own, so that it is compiled only for kernels that have transfers.
"""

from typing import NamedTuple

from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.guards import check_guard
from simtlab.simulator.checks.memory_codes import copy_codes
from simtlab.simulator.checks.pages import clear_part
from simtlab.simulator.checks.pending import (
    WHOLE_GROUP,
    PendingCopies,
    call_index,
    check_touches,
    describe_side,
    remove_side,
)
from simtlab.simulator.checks.races import Accessor, check_races
from simtlab.simulator.checks.records import Problem, record
from simtlab.simulator.checks.registers import (
    FROM_FAULT,
    ShadowWarp,
    WarpAccess,
    marked_lanes,
    record_lane,
    set_marks,
    value_of,
    worst_code,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import TOUCH_READ, TOUCH_WRITE, AccessKind, Action, Step
from simtlab.simulator.checks.undefined import report_uses
from simtlab.simulator.checks.witnesses import VARIED_IN_EPOCH, make_witness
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
from simtlab.simulator.engine.state import EngineState, Event
from simtlab.simulator.engine.transfers import next_run
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import address_of, has_lane, lane_bit

POINTER_SIZE = 8


class TransferState(NamedTuple):
    checks: CheckState
    engine: EngineState


@native
def group_met(both: TransferState, slot: int, is_divergent: int) -> None:
    if is_divergent:
        _give_up(both.checks.pending, slot)
    else:
        _check_all_called(both.checks, slot)


@native
def group_finished(both: TransferState, slot: int) -> None:
    state, group = both.checks, both.checks.slots[slot].group
    _check_all_called(state, slot)
    for side in state.pending.sides[slot, : state.pending.groups[slot].side_count]:
        if side.writes:
            record(state.records, Problem.NEVER_WAITED, side.pc, 0, group, max(side.owner, 0))


@native
def _forget_pending(pending: PendingCopies, slot: int) -> None:
    pending.groups[slot].side_count = 0
    pending.groups[slot].has_forgotten = True


@native
def _give_up(pending: PendingCopies, slot: int) -> None:
    """The group's work-items are out of step, so its events no longer mean anything."""
    _forget_pending(pending, slot)
    pending.groups[slot].has_diverged = True


@native
def _check_all_called(state: CheckState, slot: int) -> None:
    pending, made = state.pending, state.pending.calls_made[slot]
    made, laggard = made[: state.slots[slot].item_count], 0
    for item in range(made.size):
        if made[item] < made[laggard]:
            laggard = item
    if made[laggard] == pending.groups[slot].call_count or pending.groups[slot].has_diverged:
        pending.groups[slot].first_call = pending.groups[slot].call_count
        return
    callers = 0
    for count in made:
        callers += count > made[laggard]
    pc = pending.calls[slot, call_index(pending, slot, made[laggard])].pc
    row = record(state.records, Problem.MISSED_CALL, pc, 0, state.slots[slot].group, laggard)
    row.number = callers
    _give_up(pending, slot)


@native
def transfer_ran(both: TransferState, number: int, index: int) -> None:
    """For a transfer or a wait, at this index in the log."""
    state = both.checks
    warp, event = state.registers.warps[number], state.events[index]
    slot, step, operands = warp.slot, state.steps[event.pc], state.registers.operands
    is_transfer = step.action == Action.TRANSFER
    for position in range(EVENT if is_transfer else 0):
        use = Problem.UNDEFINED_ADDRESS if position <= SOURCE else Problem.UNDEFINED_ARGUMENT
        report_uses(state.records, warp, event, operands[step.first_operand + position], use)
    for lane in range(warp.lanes):
        if not has_lane(event.mask, lane):
            continue
        is_first = not step.by_group or _join_call(state, warp, step, event, lane)
        if step.operand_count:
            _check_event_is_set(state, warp, step, event, lane)
        if is_transfer and has_lane(event.effective, lane):
            _start(both, warp, step, event, lane)
        elif is_first and not is_transfer:
            _wait(state, warp, step, event, lane)
        state.pending.last_waits[slot, warp.first_item + lane] = 0 if is_transfer else event.pc
    if is_transfer:
        set_marks(warp, operands[step.result], event.mask, 0)


@native
def _join_call(state: CheckState, warp: ShadowWarp, step: Step, event: Event, lane: int) -> bool:
    """Gives whether this work-item is the first to make the call, and else compares the two."""
    pending, slot, item = state.pending, warp.slot, warp.first_item + lane
    group, number = pending.groups[slot], pending.calls_made[slot, item]
    pending.calls_made[slot, item] += 1
    call = pending.calls[slot, call_index(pending, slot, number)]
    arguments = pending.arguments[slot, call_index(pending, slot, number)]
    is_first: bool = number == group.call_count
    if is_first:
        group.call_count += 1
        call.pc, call.item = event.pc, item
    if group.has_diverged or group.call_count - number > pending.calls.shape[1]:
        return is_first
    difference = 0 if call.pc != event.pc else -1
    for position in range(step.operand_count):
        operand = state.registers.operands[step.first_operand + position]
        value = value_of(warp, event, operand, lane, 0)
        if is_first:
            arguments[position] = value
        elif value != arguments[position] and difference < 0:
            difference = position
    if difference >= 0:
        row = record(state.records, Problem.DIFFERENT_CALLS, event.pc, call.pc, warp.group, item)
        row.number, row.other_group, row.other_item = difference, warp.group, call.item
        _give_up(pending, slot)
    return is_first


@native
def _check_event_is_set(
    state: CheckState, warp: ShadowWarp, step: Step, event: Event, lane: int
) -> None:
    operand = state.registers.operands[step.first_operand + step.operand_count - 1]
    if has_lane(marked_lanes(warp, operand), lane):
        has_diverged = state.pending.groups[warp.slot].has_diverged
        if worst_code(warp, operand, lane) > FROM_FAULT and not has_diverged:
            record_lane(state.records, Problem.UNSET_EVENT, event.pc, 0, warp, lane)
        _forget_pending(state.pending, warp.slot)


@native
def _wait(state: CheckState, warp: ShadowWarp, step: Step, event: Event, lane: int) -> None:
    pending, slot, item = state.pending, warp.slot, warp.first_item + lane
    group = pending.groups[slot]
    if step.operand_count == 0:
        group.side_count = 0
        return
    awaited = value_of(warp, event, state.registers.operands[step.first_operand], lane, 0)
    owner, count = WHOLE_GROUP if step.by_group else item, group.side_count
    for index in range(count - 1, -1, -1):
        side = pending.sides[slot, index]
        if side.event == awaited and side.owner == owner:
            remove_side(pending, slot, index)
    # A list may name a shared event more than once.
    is_repeat = awaited != 0 and pending.last_waits[slot, item] == event.pc
    if count == group.side_count and not (is_repeat or group.has_forgotten):
        problem = Problem.SPENT_EVENT if awaited else Problem.ZERO_EVENT
        record_lane(state.records, problem, event.pc, 0, warp, lane)
        _forget_pending(pending, slot)


@native
def _start(both: TransferState, warp: ShadowWarp, step: Step, event: Event, lane: int) -> None:
    state, engine, slot = both.checks, both.engine, warp.slot
    pending, item, pc = state.pending, warp.first_item + lane, event.pc
    if pending.forbids_item_dma and not step.by_group:
        record_lane(state.records, Problem.ITEM_DMA_IN_GROUP, pc, 0, warp, lane)
    shape = logged_shape(engine, event, lane)
    moves = is_plausible(shape)
    if not (moves or is_empty(shape)):
        _doubt(state, shape.destination.pointer)
    for pointer in (shape.source.pointer, shape.destination.pointer):
        if moves and offset_of(pointer) & step.misaligned_bits:
            record_lane(state.records, Problem.MISALIGNED, pc, 0, warp, lane).pointer = pointer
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
    if not pending.groups[slot].has_diverged:
        _make_room(pending, slot, pc)
        _add_pending(state, warp, step, event, lane, shape)


@native
def _doubt(state: CheckState, target: int) -> None:
    """A write to here went astray."""
    state.tracked.areas[allocation_of(target, state.allocations.size)].is_in_doubt = True


@native
def _check_run(
    state: CheckState,
    warp: ShadowWarp,
    step: Step,
    lane: int,
    pc: int,
    pointer: int,
    size: int,
    values: int,
) -> None:
    """Contiguous bytes, which are read, or else written with `values`."""
    pending, order, slot = state.pending, state.races.order, warp.slot
    number, clock = allocation_of(pointer, state.allocations.size), order.clocks[slot]
    pending.run_pointer[0] = pointer
    pointers = address_of(pending.run_pointer) - lane * POINTER_SIZE
    access = WarpAccess(pc, lane_bit(lane), number, pointers, make_pointer(number, 0), size)
    if state.guards[number].is_active:
        touch = TOUCH_WRITE if values else TOUCH_READ
        check_guard(state.guards, state.records, warp, access, touch)
    check_touches(pending, order, state.records, warp, access, values != 0)

    item, time, flags = warp.first_item + lane, clock.time, 0
    if step.by_group and order.group_size > 1:
        # Any work-item may do the copy, so it counts as one more, and races with them all. Its time
        # is zero: within the group, whatever comes after it is judged as a touch.
        item, time, flags = order.group_size, 0, VARIED_IN_EPOCH
    witness = make_witness(order.layout, clock.group, time, item, pc) | flags
    witness -= lane << order.layout.item.shift
    kind = AccessKind.WRITE if values else AccessKind.READ
    accessor = Accessor(slot, kind.value, witness, values - lane * size)
    check_races(state.races, access, accessor, offset_of(pointer))


@native
def _make_room(pending: PendingCopies, slot: int, pc: int) -> None:
    """Once a copy has been touched in flight, the next from its line takes over its reports."""
    group, sides = pending.groups[slot], pending.sides[slot, :]
    if not group.was_touched and group.side_count <= sides.size - 2:
        return
    was_touched = False
    for side in sides[: group.side_count]:
        was_touched |= side.pc == pc and side.was_touched
    for index in range(group.side_count - 1, -1, -1):
        is_full = index < 2 and group.side_count > sides.size - 2
        if is_full or (was_touched and sides[index].pc == pc):
            remove_side(pending, slot, index)
            group.has_forgotten = True


@native
def _add_pending(
    state: CheckState, warp: ShadowWarp, step: Step, event: Event, lane: int, shape: Shape
) -> None:
    pending, slot, item = state.pending, warp.slot, warp.first_item + lane
    group = pending.groups[slot]
    if group.side_count == 0:
        clear_part(pending.hulls, slot)
    for writes, given in ((False, shape.source), (True, shape.destination)):
        side = pending.sides[slot, group.side_count]
        group.side_count += 1
        side.pc, side.writes, side.was_touched = event.pc, writes, False
        side.event = value_of(warp, event, state.registers.operands[step.result], lane, 0)
        side.owner = WHOLE_GROUP if step.by_group else item
        side.call = pending.calls_made[slot, item] - 1
        side.time = state.races.order.clocks[slot].time
        number = allocation_of(given.pointer, state.allocations.size) if is_plausible(shape) else 0
        side.allocation = number
        side.is_private = state.allocations[number].space == AddressSpace.PRIVATE.value
        if number:
            describe_side(side, shape, given)
            hull = pending.hulls[slot, number]
            hull.low = min(hull.low, side.low) if hull.high else side.low
            hull.high = max(hull.high, side.high) if hull.high else side.high
