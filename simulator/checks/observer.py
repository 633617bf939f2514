"""The functions that the engine calls as it runs."""

from simtlab.simulator.checks.accesses import check_access
from simtlab.simulator.checks.arithmetic import check_divisor, check_index
from simtlab.simulator.checks.epochs import BOTH_FENCES, pass_barrier, start_clock
from simtlab.simulator.checks.ordering import forget_group, pass_fence, share_at_barrier
from simtlab.simulator.checks.pending import start_copies
from simtlab.simulator.checks.propagation import end_steering, propagate, steer
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.checks.registers import (
    FROM_FAULT,
    NEVER_WRITTEN,
    STEERING,
    ShadowWarp,
    marked_lanes,
    set_code,
    value_of,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import Action, Step
from simtlab.simulator.checks.undefined import report_uses, undefine_array, undefine_register
from simtlab.simulator.engine.pointers import allocation_of
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import call_hook, native
from simtlab.simulator.native.primitives import (
    address_of,
    fill_bytes,
    lowest_lane,
    without_lowest_lane,
)


@native
def group_started(state: CheckState, slot: int) -> None:
    group, registers, codes = state.slots[slot].group, state.registers, state.tracked.slot_codes
    order = state.races.order
    start_clock(order.layout, order.clocks[slot], group)
    forget_group(order, slot)
    start_copies(state.pending, slot)
    slot_bytes = codes.size // state.slots.size
    fill_bytes(address_of(codes) + slot * slot_bytes, NEVER_WRITTEN, slot_bytes)
    count = registers.warps.size // state.slots.size
    for warp in registers.warps[slot * count : (slot + 1) * count]:
        warp.group = group
        if warp.marked_registers:
            fill_bytes(warp.marks, 0, registers.marks.strides[0])
            warp.marked_registers = 0


@native
def barrier_released(state: CheckState, slot: int, is_divergent: int) -> None:
    order = state.races.order
    if state.pending.has_transfers:
        call_hook(state.group_met, slot, is_divergent)
    if is_divergent:  # It is reported, so assume the best of it.
        order.clocks[slot].flags = BOTH_FENCES
    pass_barrier(order.layout, order.clocks[slot])
    share_at_barrier(order, slot)


@native
def warp_ran(state: CheckState, number: int, count: int) -> None:
    registers = state.registers
    warp = registers.warps[number]
    for index in range(count):
        event = state.events[index]
        step = state.steps[event.pc]
        if warp.marked_registers == 0:
            if step.only_propagates:
                continue
        elif marked_lanes(warp, registers.operands[STEERING]):
            end_steering(registers, warp, event)

        action = step.action
        if action == Action.ACCESS:
            check_access(state, warp, step, event)
        elif action == Action.COMPUTE:
            propagate(registers, warp, step, event)
        elif action == Action.DECIDE:
            _check_decision(state, warp, step, event)
        elif action == Action.DIVIDE or action == Action.INDEX:
            _check_operand(state, warp, step, event)
        elif action == Action.UNDEFINE:
            _undefine(state, warp, step, event)
        elif action == Action.BARRIER:
            clock = state.races.order.clocks[warp.slot]
            clock.flags &= _fence_flags(state, warp, step, event)
            clock.awaits_copies = step.awaits_copies
        elif action == Action.FENCE:
            pass_fence(state.races.order, warp, event.mask, _fence_flags(state, warp, step, event))
        elif action == Action.TRANSFER or action == Action.WAIT:
            call_hook(state.transfer_ran, number, index)


@native
def _check_decision(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> None:
    for position in range(step.operand_count):
        operand = state.registers.operands[step.first_operand + position]
        lanes = marked_lanes(warp, operand) & event.mask
        if lanes and step.join:
            steer(state.registers, warp, step, lanes)
        elif lanes:
            report_uses(state.records, warp, event, operand, Problem.UNDEFINED_DECISION)


@native
def _check_operand(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> None:
    """A divisor or a vector's index."""
    operands, is_divisor = state.registers.operands, step.action == Action.DIVIDE
    operand = operands[step.first_operand + 1]
    if marked_lanes(warp, operand) and not step.is_internal:
        use = Problem.UNDEFINED_DIVISOR if is_divisor else Problem.UNDEFINED_INDEX
        report_uses(state.records, warp, event, operand, use)
    if is_divisor:
        faulty = check_divisor(state.records, warp, event, operand)
    else:
        faulty = check_index(
            state.records, warp, event, operand, operands[step.first_operand].width
        )
    if warp.marked_registers:
        propagate(state.registers, warp, step, event)
    while faulty:
        set_code(warp, operands[step.result], lowest_lane(faulty), FROM_FAULT, 0)
        faulty = without_lowest_lane(faulty)


@native
def _undefine(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> None:
    operand = state.registers.operands[step.first_operand]
    if step.result >= 0:
        undefine_register(state.tracked.origins, warp, event, operand)
        return
    pointer = value_of(warp, event, operand, lowest_lane(event.mask), 0)
    number = allocation_of(pointer, state.allocations.size)
    undefine_array(state.tracked.areas[number], state.allocations[number].size, warp, event)


@native
def _fence_flags(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> int:
    operand = state.registers.operands[step.first_operand]
    if marked_lanes(warp, operand) & event.mask:
        report_uses(state.records, warp, event, operand, Problem.UNDEFINED_ARGUMENT)
        return BOTH_FENCES
    return value_of(warp, event, operand, lowest_lane(event.mask), 0)
