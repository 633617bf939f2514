"""Undefined values on their way between the lanes of a warp."""

from simtlab.simulator.checks.records import Problem
from simtlab.simulator.checks.registers import (
    DEFINED,
    POINTER_BYTES,
    ShadowOperand,
    ShadowWarp,
    copy_shadow,
    marked_lanes,
    set_marks,
    shadow_of,
    value_of,
    worst_code,
    write_shadow,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import Action, Step
from simtlab.simulator.checks.undefined import origin_code, report_uses
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    address_of,
    copy_bytes,
    first_lanes,
    has_lane,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
    write_i64,
)


@native
def follow_collective(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> None:
    operands = state.registers.operands
    value, masks = operands[step.first_operand], operands[step.result - 1]
    report_uses(state.records, warp, event, masks, Problem.UNDEFINED_ARGUMENT)
    if warp.uses:  # Whatever another lane does with a watched value, it may be late.
        report_uses(state.records, warp, event, value, Problem.UNDEFINED_ADDRESS)
    # The result may replace the value, so its lanes are made elsewhere.
    result, marked, remaining = operands[step.result], 0, event.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        draft = address_of(state.registers.scratch) + lane * result.stride
        if step.action == Action.READ_LANE:
            is_marked = _read_lane(state, warp, step, event, lane, draft)
        else:
            partners = event.mask & value_of(warp, event, masks, lane, 0)
            if step.is_scan:
                partners &= first_lanes(lane + step.is_inclusive)
            sources = partners & marked_lanes(warp, value)
            is_marked = sources != 0
            if is_marked:
                bits = sources if step.action == Action.BALLOT else -1
                _fill(draft, result, worst_code(warp, value, lowest_lane(sources)), bits)
        marked |= lane_bit(lane) if is_marked else 0
    for lane in range(warp.lanes):
        if has_lane(marked, lane):
            copy_shadow(
                warp, result, lane, address_of(state.registers.scratch) + lane * result.stride
            )
    set_marks(warp, result, event.mask, marked)


@native
def _read_lane(
    state: CheckState, warp: ShadowWarp, step: Step, event: Event, lane: int, draft: int
) -> bool:
    """Gives whether what it reads is undefined."""
    operands = state.registers.operands
    value, numbers = operands[step.first_operand], operands[step.first_operand + 1]
    code = worst_code(warp, numbers, lane)
    if code == DEFINED and not has_lane(event.effective, lane):
        code = origin_code(state.tracked.origins, event.pc, 0)
    if code:
        _fill(draft, value, code, -1)
        return True
    source = value_of(warp, event, numbers, lane, 0)
    copy_bytes(draft, shadow_of(warp, value, source), value.stride)
    write_i64(draft, 0, 0)  # It is not this lane that loaded it.
    return has_lane(marked_lanes(warp, value), source)


@native
def _fill(draft: int, operand: ShadowOperand, code: int, bits: int) -> None:
    write_i64(draft, 0, 0)
    for component in range(operand.width):
        codes = draft + POINTER_BYTES + component * operand.element_size
        write_shadow(codes, operand.bits_offset, operand.element_size, code, bits)
