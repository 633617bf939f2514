"""Carries undefined bits from an instruction's operands to its result."""

from simtlab.simulator.checks.registers import (
    DEFINED,
    POINTER_BYTES,
    Registers,
    ShadowOperand,
    ShadowWarp,
    codes_of,
    copy_shadow,
    marked_lanes,
    set_marks,
    shadow_of,
    source_of,
    undefined_bits,
    value_of,
    worse,
    worst_code,
    worst_in_bytes,
    worst_in_memory,
    write_shadow,
)
from simtlab.simulator.checks.steps import Rule, Step
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import Table, native
from simtlab.simulator.native.primitives import (
    address_of,
    copy_bytes,
    first_lanes,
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
    suspects = 0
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
    """Gives whether any bit of the result is undefined."""
    result = registers.operands[step.result]
    operands = registers.operands[step.first_operand : step.result]
    if step.rule == Rule.MOVE:
        copy_shadow(warp, result, lane, shadow_of(warp, operands[0], lane))
        return True
    # The result may replace one of its operands, so it is made elsewhere.
    draft, size = address_of(registers.scratch), result.element_size
    codes = draft + POINTER_BYTES
    for component in range(result.width):
        to = codes + component * size
        if step.rule in (Rule.SELECT, Rule.SHUFFLE, Rule.EXTRACT, Rule.INSERT):
            _choose(warp, step, event, operands, lane, component, to, result)
        else:
            code = DEFINED
            for operand in operands:
                code = worse(code, _code(warp, step.rule, operand, lane, component))
            bits = _bits(warp, step.rule, event, operands, lane, component) if code else 0
            write_shadow(to, result.bits_offset, size, code, bits)
    worst = worst_in_memory(codes, result.size)
    if worst == DEFINED:
        return False
    write_i64(draft, 0, 0)
    for operand in operands[::-1]:
        if worst_code(warp, operand, lane) == worst:
            write_i64(draft, 0, source_of(warp, operand, lane))
    copy_shadow(warp, result, lane, draft)
    return True


@native
def _code(warp: ShadowWarp, rule: int, operand: ShadowOperand, lane: int, component: int) -> int:
    if rule == Rule.EVERYTHING:
        return worst_code(warp, operand, lane)
    size = operand.element_size
    return worst_in_bytes(warp, operand, lane, min(component, operand.width - 1) * size, size)


@native
def _bits(
    warp: ShadowWarp,
    rule: int,
    event: Event,
    operands: Table[ShadowOperand],
    lane: int,
    component: int,
) -> int:
    """The undefined ones of a component of the result, given that an operand has some."""
    if rule == Rule.COMPONENT or rule == Rule.EVERYTHING:
        return -1
    if rule == Rule.TRUTH:
        return 1
    left, right = operands[0], operands[operands.size - 1]
    bits, width = undefined_bits(warp, left, lane, component), 8 * left.element_size
    unsigned = bits & first_lanes(width)
    if rule == Rule.RESIZE:
        return unsigned
    if rule == Rule.SIGN_EXTEND:
        return bits
    right_bits = undefined_bits(warp, right, lane, component)
    if rule == Rule.XOR or rule == Rule.CARRY:
        return combine_bits(rule, bits, 0, right_bits, 0)
    if rule == Rule.AND or rule == Rule.OR:
        # Nothing is logged beside a constant, and then only the constant's value counts.
        left_value = value_of(warp, event, left, lane, component) if right_bits else 0
        right_value = value_of(warp, event, right, lane, component) if bits else 0
        return combine_bits(rule, bits, left_value, right_bits, right_value)
    if right_bits:
        return -1
    count = value_of(warp, event, right, lane, component) & width - 1
    if rule == Rule.SHIFT_LEFT:
        return bits << count
    if rule == Rule.SHIFT_RIGHT_SIGNED:
        return bits >> count
    if rule == Rule.SHIFT_RIGHT:
        return bits >> count & first_lanes(width - count)
    return bits << count | (bits >> width - count & first_lanes(count) if count else 0)


@native
def combine_bits(rule: int, left_bits: int, left: int, right_bits: int, right: int) -> int:
    """The undefined bits of an operation on two values, which come with their own."""
    either = left_bits | right_bits
    if rule == Rule.AND:
        return either & (left | left_bits) & (right | right_bits)
    if rule == Rule.OR:
        return either & (~left | left_bits) & (~right | right_bits)
    if rule == Rule.CARRY:
        return either | -either
    return either if rule == Rule.XOR or either == 0 else -1


@native
def _choose(
    warp: ShadowWarp,
    step: Step,
    event: Event,
    operands: Table[ShadowOperand],
    lane: int,
    component: int,
    to: int,
    result: ShadowOperand,
) -> None:
    """For the instructions that copy a whole component from one of their operands."""
    rule, chosen, size = step.rule, 0, result.element_size
    write_shadow(to, result.bits_offset, size, DEFINED, 0)
    if rule == Rule.SHUFFLE:
        chosen = read_i64(step.picks, 2 * component)
        component = read_i64(step.picks, 2 * component + 1)
    else:
        selector = operands[0 if rule == Rule.SELECT else 1]
        code = _code(warp, rule, selector, lane, component)
        if code:
            write_shadow(to, result.bits_offset, size, code, -1)
            return
        value = value_of(warp, event, selector, lane, min(component, selector.width - 1))
        if rule == Rule.SELECT:
            chosen = 1 if (value < 0 if selector.width > 1 else value != 0) else 2
        elif rule == Rule.EXTRACT:
            if not is_below(value, operands[0].width):
                return
            component = value
        elif value == component:
            chosen, component = 2, 0
    source = operands[chosen]
    if has_lane(marked_lanes(warp, source), lane):
        codes = codes_of(warp, source, lane) + component * size
        copy_bytes(to, codes, size)
        copy_bytes(to + result.bits_offset, codes + source.bits_offset, size)
