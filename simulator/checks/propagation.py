"""Carries undefined bytes from an instruction's operands to its result."""

from simtlab.simulator.checks.registers import (
    DEFINED,
    STEERING,
    Registers,
    ShadowOperand,
    ShadowWarp,
    codes_of,
    marked_lanes,
    set_code,
    set_marks,
    set_source,
    source_of,
    value_of,
    worse,
    worst_code,
    worst_in_bytes,
)
from simtlab.simulator.checks.steps import Rule, Step
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import Table, native
from simtlab.simulator.native.primitives import (
    address_of,
    copy_bytes,
    has_lane,
    is_below,
    lane_bit,
    lowest_lane,
    read_i64,
    without_lowest_lane,
    write_i64,
)


@native
def propagate(registers: Registers, warp: ShadowWarp, step: Step, event: Event) -> None:
    suspects = marked_lanes(warp, registers.operands[STEERING])
    for position in range(step.operand_count):
        suspects |= marked_lanes(warp, registers.operands[step.first_operand + position])
    suspects &= event.mask
    marked = 0
    while suspects:
        lane = lowest_lane(suspects)
        suspects = without_lowest_lane(suspects)
        if _propagate_lane(registers, warp, step, event, lane):
            marked |= lane_bit(lane)
    set_marks(warp, registers.operands[step.result], event.mask, marked)


@native
def _propagate_lane(
    registers: Registers, warp: ShadowWarp, step: Step, event: Event, lane: int
) -> bool:
    """Gives whether any byte of the result is undefined."""
    result, steering = registers.operands[step.result], registers.operands[STEERING]
    operands = registers.operands[step.first_operand : step.result]
    steered = worst_code(warp, steering, lane)
    code = worst = DEFINED
    for component in range(result.width):
        for byte in range(result.element_size):
            if byte == 0 or step.rule not in (Rule.COMPONENT, Rule.EVERYTHING):
                position = component * result.element_size + byte
                code = _code(warp, step, event, operands, lane, component, byte, position)
                code = worse(code, steered)
                worst = worse(worst, code)
            registers.scratch[component * result.element_size + byte] = code
    if worst == DEFINED:
        return False
    source = steering
    for operand in operands[::-1]:
        if worst_code(warp, operand, lane) == worst:
            source = operand
    has_source = worst_code(warp, source, lane) == worst
    set_source(warp, result, lane, source_of(warp, source, lane) if has_source else 0)
    copy_bytes(codes_of(warp, result, lane), address_of(registers.scratch), result.size)
    return True


@native
def _code(
    warp: ShadowWarp,
    step: Step,
    event: Event,
    operands: Table[ShadowOperand],
    lane: int,
    component: int,
    byte: int,
    position: int,
) -> int:
    """For one byte of one component of the result, which is byte `position` of the whole."""
    rule = step.rule
    if rule in (Rule.COMPONENT, Rule.EVERYTHING, Rule.BYTE, Rule.AND, Rule.OR):
        code = DEFINED
        for operand in operands:
            if rule == Rule.COMPONENT:
                code = worse(code, _component_code(warp, operand, lane, component))
            elif rule == Rule.EVERYTHING:
                code = worse(code, worst_code(warp, operand, lane))
            else:
                code = worse(code, worst_in_bytes(warp, operand, lane, position, 1))
        if code != DEFINED and rule in (Rule.AND, Rule.OR):
            for operand in operands:
                if worst_in_bytes(warp, operand, lane, position, 1) == DEFINED:
                    value = value_of(warp, event, operand, lane, component) >> 8 * byte & 0xFF
                    code = DEFINED if value == (0 if rule == Rule.AND else 0xFF) else code
        return code
    if rule in (Rule.SELECT, Rule.SHUFFLE, Rule.EXTRACT, Rule.INSERT):
        return _chosen_code(warp, step, event, operands, lane, component, byte)
    return _shifted_code(warp, rule, event, operands, lane, component, byte)


@native
def _component_code(warp: ShadowWarp, operand: ShadowOperand, lane: int, component: int) -> int:
    size = operand.element_size
    return worst_in_bytes(warp, operand, lane, min(component, operand.width - 1) * size, size)


@native
def _shifted_code(
    warp: ShadowWarp,
    rule: int,
    event: Event,
    operands: Table[ShadowOperand],
    lane: int,
    component: int,
    byte: int,
) -> int:
    """A change of size is a shift by nothing."""
    size, bits = operands[0].element_size, 0
    if rule not in (Rule.RESIZE, Rule.SIGN_EXTEND):
        count_code = _component_code(warp, operands[1], lane, component)
        if count_code:
            return count_code
        bits = value_of(warp, event, operands[1], lane, component) & 8 * size - 1
    lowest_bit = 8 * byte + (-bits if rule == Rule.SHIFT_LEFT else bits)
    first, last = max(lowest_bit >> 3, 0), min(lowest_bit + 7 >> 3, size - 1)
    if rule == Rule.SIGN_EXTEND or rule == Rule.SHIFT_RIGHT_SIGNED:
        first = min(first, last)
    return worst_in_bytes(warp, operands[0], lane, component * size + first, last + 1 - first)


@native
def _chosen_code(
    warp: ShadowWarp,
    step: Step,
    event: Event,
    operands: Table[ShadowOperand],
    lane: int,
    component: int,
    byte: int,
) -> int:
    """For the instructions that copy a whole component from one of their operands."""
    rule, chosen = step.rule, 0
    if rule == Rule.SHUFFLE:
        chosen = read_i64(step.picks, 2 * component)
        component = read_i64(step.picks, 2 * component + 1)
    else:
        selector = operands[0 if rule == Rule.SELECT else 1]
        selector_code = _component_code(warp, selector, lane, component)
        if selector_code:
            return selector_code
        value = value_of(warp, event, selector, lane, min(component, selector.width - 1))
        if rule == Rule.SELECT:
            chosen = 1 if (value < 0 if selector.width > 1 else value != 0) else 2
        elif rule == Rule.EXTRACT:
            if not is_below(value, operands[0].width):
                return DEFINED
            component = value
        elif value == component:
            chosen, component = 2, 0
    source = operands[chosen]
    return worst_in_bytes(warp, source, lane, component * source.element_size + byte, 1)


@native
def steer(registers: Registers, warp: ShadowWarp, step: Step, lanes: int) -> None:
    """These lanes take a built-in's branch on an undefined condition.

    All that they compute is undefined too, until the two arms meet.
    """
    condition, steering = registers.operands[step.first_operand], registers.operands[STEERING]
    lanes &= ~marked_lanes(warp, steering)
    for lane in range(warp.lanes):
        if has_lane(lanes, lane):
            code = worst_code(warp, condition, lane)
            set_code(warp, steering, lane, code, source_of(warp, condition, lane))
            write_i64(warp.joins, lane, step.join)


@native
def end_steering(registers: Registers, warp: ShadowWarp, event: Event) -> None:
    steering = registers.operands[STEERING]
    steered = marked_lanes(warp, steering) & event.mask
    while steered:
        lane = lowest_lane(steered)
        steered = without_lowest_lane(steered)
        if event.pc == read_i64(warp.joins, lane):
            set_marks(warp, steering, lane_bit(lane), 0)
