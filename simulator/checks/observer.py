"""The functions that the engine calls as it runs."""

from simtlab.simulator.checks.accesses import check_access, needs_no_check
from simtlab.simulator.checks.arithmetic import (
    check_divisor,
    check_index,
    check_subscript,
    report_out_of_range,
)
from simtlab.simulator.checks.collectives import follow_collective
from simtlab.simulator.checks.epochs import BOTH_FENCES, pass_barrier, start_clock
from simtlab.simulator.checks.meetings import (
    arrive,
    compare_flags,
    count_trips,
    end_meeting,
    start_meetings,
)
from simtlab.simulator.checks.pages import clear_part
from simtlab.simulator.checks.pending import start_copies
from simtlab.simulator.checks.propagation import propagate
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.checks.registers import (
    FROM_FAULT,
    NEVER_WRITTEN,
    OUT_OF_SCOPE,
    STEERING,
    ShadowWarp,
    marked_lanes,
    set_code,
    value_of,
)
from simtlab.simulator.checks.samplers import check_sampler
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steering import end_steering, steer
from simtlab.simulator.checks.steps import Action, Duty, Step
from simtlab.simulator.checks.undefined import report_uses, reset_array, undefine_register
from simtlab.simulator.checks.watching import age_watched_values
from simtlab.simulator.engine.pointers import allocation_of
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import call_hook, native, native_apart
from simtlab.simulator.native.primitives import (
    address_of,
    as_index,
    fill_bytes,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)


@native
def group_started(state: CheckState, slot: int) -> None:
    group, registers, codes = state.slots[slot].group, state.registers, state.tracked.slot_codes
    order = state.races.order
    if order.hooks.start_group:
        call_hook(order.hooks.start_group, slot)
    start_clock(order.layout, order.clocks[slot], group)
    start_meetings(state.meetings, slot)
    clear_part(state.shortcuts.scans, slot)
    start_copies(state.pending, slot)
    slot_bytes = state.tracked.slot_bytes
    fill_bytes(address_of(codes) + slot * slot_bytes, NEVER_WRITTEN, slot_bytes)
    count = registers.warps.size // state.slots.size
    for warp in registers.warps[slot * count : (slot + 1) * count]:
        warp.group = group
        if state.learnt_uses.size:
            warp.uses = address_of(state.learnt_uses[group, warp.first_item :])
        if warp.marked_registers:
            fill_bytes(warp.marks, 0, registers.marks.strides[0])
            warp.marked_registers = 0


@native
def barrier_released(state: CheckState, slot: int, is_divergent: int) -> None:
    order = state.races.order
    if state.pending.has_transfers:
        call_hook(state.group_met, slot, is_divergent)
    end_meeting(state.meetings, state.records, slot, state.slots[slot].group, is_divergent != 0)
    clock = order.clocks[slot]
    if is_divergent:  # It is reported, so assume the best of it.
        clock.flags = BOTH_FENCES
    previous = max(clock.last_barrier, clock.last_wait, 1)
    pass_barrier(order.layout, clock)
    clear_part(state.shortcuts.scans, slot)
    if order.hooks.share_at_barrier:
        call_hook(order.hooks.share_at_barrier, slot)
    if state.learnt_uses.size:
        age_watched_values(state, slot, clock.time - previous)


@native
def warp_ran(state: CheckState, number: int, count: int) -> None:
    registers = state.registers
    warp = registers.warps[number]
    for index in range(count):
        event = state.events[index]
        pc, is_defined = as_index(event.pc), warp.marked_registers == 0
        if is_defined and state.duties[pc] + (event.out_of_range != 0) < Duty.ALWAYS.value:
            continue
        step = state.steps[pc]
        if not is_defined and marked_lanes(warp, registers.operands[STEERING]):
            end_steering(state, warp, event)
        if step.action == Action.ACCESS:
            if not (is_defined and needs_no_check(state, warp, step, event)):
                check_access(state, warp, step, event)
        elif step.action == Action.SUBSCRIPT:
            check_subscript(
                state.records, warp, step, event, registers.operands[step.first_operand]
            )
        else:
            _check_other(state, number, index, step, event)


@native_apart
def _check_other(state: CheckState, number: int, index: int, step: Step, event: Event) -> None:
    registers, action = state.registers, step.action
    warp, first = registers.warps[number], registers.operands[step.first_operand]
    if step.checks_range and event.out_of_range:
        report_out_of_range(state.records, registers, warp, step, event)
    if step.edge or step.other_edge:
        taken = event.effective if action == Action.DECIDE else event.mask
        count_trips(state.meetings, warp, step.edge, taken)
        count_trips(state.meetings, warp, step.other_edge, event.mask & ~taken)
    if action == Action.SAMPLE:
        check_sampler(state.records, warp, step, event, first)
    elif action == Action.COMPUTE:
        propagate(registers, warp, step, event)
    elif action == Action.DECIDE:
        _check_decision(state, warp, step, event)
    elif action in (Action.DIVIDE, Action.INDEX):
        _check_operand(state, warp, step, event)
    elif action in (Action.READ_LANE, Action.BALLOT, Action.REDUCE):
        _exchange(state, warp, step, event)
    elif action in (Action.UNDEFINE, Action.END_LIFETIME):
        _undefine(state, warp, step, event)
    elif action in (Action.BARRIER, Action.WARP_BARRIER, Action.FENCE):
        _synchronise(state, number, step, event)
    elif action in (Action.TRANSFER, Action.WAIT):
        call_hook(state.transfer_ran, number, index)


@native
def _exchange(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> None:
    """It orders no memory, but may pass on a ticket that an atomic without an order gave."""
    if warp.marked_registers or (step.action == Action.READ_LANE and event.effective != event.mask):
        follow_collective(state, warp, step, event)
    order = state.races.order
    if order.has_legacy_atomics and order.clocks[warp.slot].has_acquired:
        call_hook(order.hooks.pass_warp_barrier, warp.slot, warp.first_item, event.mask, 0, 0)


@native
def _check_decision(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> None:
    for position in range(step.operand_count):
        operand = state.registers.operands[step.first_operand + position]
        lanes = marked_lanes(warp, operand) & event.mask
        if lanes and step.join:
            steer(state.registers, warp, step, event, lanes)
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
    code = NEVER_WRITTEN if step.action == Action.UNDEFINE else OUT_OF_SCOPE
    reset_array(state.tracked.areas[number], state.allocations[number].size, warp, event, code)


@native
def _synchronise(state: CheckState, number: int, step: Step, event: Event) -> None:
    """A barrier or a fence."""
    order, warp = state.races.order, state.registers.warps[number]
    operand = state.registers.operands[step.first_operand]
    flags = value_of(warp, event, operand, lowest_lane(event.mask), 0)
    is_undefined = marked_lanes(warp, operand) & event.mask != 0
    if is_undefined:
        report_uses(state.records, warp, event, operand, Problem.UNDEFINED_ARGUMENT)
        flags = BOTH_FENCES
    if step.action == Action.BARRIER:
        clock = order.clocks[warp.slot]
        clock.pc, clock.awaits_copies = event.pc, step.awaits_copies
        arrive(state.meetings, warp, step, event, flags)
        if (
            is_undefined
            or operand.constant
            or not compare_flags(state.meetings, state.records, warp, event, operand)
        ):
            clock.flags &= flags
    elif step.action == Action.WARP_BARRIER:
        masks, remaining = state.registers.operands[step.first_operand + 1], event.effective
        while remaining & event.mask:
            leader = lowest_lane(remaining & event.mask)
            members = remaining & value_of(warp, event, masks, leader, 0) | lane_bit(leader)
            remaining &= ~members
            is_whole = members == state.warps[number].lanes
            call_hook(
                order.hooks.pass_warp_barrier, warp.slot, warp.first_item, members, flags, is_whole
            )
    if (step.releases or step.acquires) and order.hooks.pass_fence:
        call_hook(order.hooks.pass_fence, warp.slot, warp.first_item, event.pc, event.mask, flags)
