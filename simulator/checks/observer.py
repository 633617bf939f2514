"""The checker's entry, which the engine calls with each Notice."""

from simtlab.simulator.checks.accesses import check_access
from simtlab.simulator.checks.arithmetic import check_divisor, check_index
from simtlab.simulator.checks.ordering import (
    GLOBAL_FENCE,
    LOCAL_FENCE,
    pass_barrier,
    pass_fence,
    start_clock,
)
from simtlab.simulator.checks.propagation import end_steering, propagate, steer
from simtlab.simulator.checks.registers import (
    EXCUSED,
    NEVER_WRITTEN,
    STEERING,
    marked_lanes,
    set_code,
    value_of,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import Action
from simtlab.simulator.checks.undefined import Use, report_uses, undefine_array, undefine_register
from simtlab.simulator.engine.pointers import allocation_of
from simtlab.simulator.engine.state import Notice, Row
from simtlab.simulator.native import call_hook, native
from simtlab.simulator.native.primitives import (
    address_of,
    fill_bytes,
    lowest_lane,
    without_lowest_lane,
)


@native
def checker_entry(state: CheckState, notice: int, a: int, b: int) -> int:
    if notice == Notice.WARP_RAN:
        _read_log(state, a, b)
        return 0
    if state.flights.has_transfers:
        call_hook(state.transfer_checks, notice, a, b)
    if notice == Notice.GROUP_STARTED:
        _start_group(state, a)
    elif notice == Notice.BARRIER_RELEASED:
        if b:  # After a divergent barrier, assume the best.
            state.races.order.clocks[a]["flags"] = LOCAL_FENCE | GLOBAL_FENCE
        pass_barrier(state.races.order, a)
    return 0


@native
def _start_group(state: CheckState, slot: int) -> None:
    group, registers, codes = state.slots[slot]["group"], state.registers, state.tracked.slot_codes
    start_clock(state.races.order, slot, group)
    slot_bytes = codes.size // state.slots.size
    fill_bytes(address_of(codes) + slot * slot_bytes, NEVER_WRITTEN, slot_bytes)
    count = registers.warps.size // state.slots.size
    for number in range(slot * count, (slot + 1) * count):
        warp = registers.warps[number]
        warp["group"] = group
        if warp["marked_registers"]:
            fill_bytes(warp["marks"], 0, registers.marks.strides[0])
            warp["marked_registers"] = 0


@native
def _read_log(state: CheckState, number: int, count: int) -> None:
    registers = state.registers
    warp = registers.warps[number]
    for index in range(count):
        event = state.events[index]
        step = state.steps[event["pc"]]
        action = step["action"]
        if warp["marked_registers"] == 0:
            if action <= Action.DECIDE:
                continue
        elif marked_lanes(warp, registers.operands[STEERING]):
            end_steering(registers, warp, event)

        if action == Action.ACCESS:
            check_access(state, warp, step, event)
        elif action == Action.DECIDE:
            _check_decision(state, warp, step, event)
        elif action >= Action.TRANSFER:
            call_hook(state.transfer_checks, Notice.WARP_RAN.value, number, index)
        elif action >= Action.UNDEFINE:
            _note_marker(state, warp, step, event)
        elif action != Action.NOTHING:
            faulty = 0 if action == Action.COMPUTE else _check_operand(state, warp, step, event)
            if warp["marked_registers"]:
                propagate(registers, warp, step, event)
            while faulty:
                set_code(warp, registers.operands[step["result"]], lowest_lane(faulty), EXCUSED, 0)
                faulty = without_lowest_lane(faulty)


@native
def _check_decision(state: CheckState, warp: Row, step: Row, event: Row) -> None:
    for position in range(step["operand_count"]):
        operand = state.registers.operands[step["first_operand"] + position]
        lanes = marked_lanes(warp, operand) & event["mask"]
        if lanes:
            if step["join"]:
                steer(state.registers, warp, step, lanes)
            else:
                report_uses(state.records, warp, event, operand, Use.DECISION.value)


@native
def _check_operand(state: CheckState, warp: Row, step: Row, event: Row) -> int:
    """A divisor or a vector's index. Gives the lanes in which it is at fault."""
    operand = state.registers.operands[step["first_operand"] + 1]
    is_divisor = step["action"] == Action.DIVIDE
    if marked_lanes(warp, operand) and not step["is_internal"]:
        use = Use.DIVISOR if is_divisor else Use.INDEX
        report_uses(state.records, warp, event, operand, use.value)
    if is_divisor:
        return check_divisor(state.records, warp, event, operand)
    width = state.registers.operands[step["first_operand"]]["width"]
    return check_index(state.records, warp, event, operand, width)


@native
def _note_marker(state: CheckState, warp: Row, step: Row, event: Row) -> None:
    """A declaration, a barrier or a fence."""
    operand, order = state.registers.operands[step["first_operand"]], state.races.order
    if step["result"] >= 0:
        undefine_register(state.tracked.origins, warp, event, operand)
        return
    value = value_of(warp, event, operand, lowest_lane(event["mask"]), 0)
    if step["action"] == Action.UNDEFINE:
        number = allocation_of(value, state.allocations.size)
        undefine_array(state.tracked.areas[number], state.allocations[number]["size"], warp, event)
        return
    if marked_lanes(warp, operand) & event["mask"]:
        report_uses(state.records, warp, event, operand, Use.ARGUMENT.value)
        value = LOCAL_FENCE | GLOBAL_FENCE
    if step["action"] == Action.FENCE:
        pass_fence(order, warp, event["mask"], value)
    else:
        order.clocks[warp["slot"]]["flags"] &= value
        order.clocks[warp["slot"]]["is_meeting"] = step["is_meeting"]
