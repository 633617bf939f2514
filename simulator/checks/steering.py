"""Branches on undefined conditions, whose arms only set variables.

Such a branch is no finding yet. Where its arms meet, all that either of them could have set becomes
undefined, and is reported if it is used.
"""

from simtlab.simulator.checks.registers import (
    FROM_FAULT,
    STEERING,
    Registers,
    ShadowWarp,
    marked_lanes,
    set_code,
    set_marks,
    source_of,
    worst_code,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.checks.undefined import codes_in_memory, fill_codes
from simtlab.simulator.engine.pointers import allocation_of, offset_of
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native, native_apart
from simtlab.simulator.native.primitives import (
    lane_bit,
    lowest_lane,
    read_i64,
    without_lowest_lane,
    write_i64,
)


@native
def steer(registers: Registers, warp: ShadowWarp, step: Step, event: Event, lanes: int) -> None:
    """A branch within the arms of another adds nothing to that."""
    condition, steering = registers.operands[step.first_operand], registers.operands[STEERING]
    lanes &= ~marked_lanes(warp, steering)
    while lanes:
        lane = lowest_lane(lanes)
        lanes = without_lowest_lane(lanes)
        code = worst_code(warp, condition, lane)
        if code > FROM_FAULT:
            set_code(warp, steering, lane, code, source_of(warp, condition, lane))
            write_i64(warp.branches, lane, event.pc)


@native_apart
def end_steering(state: CheckState, warp: ShadowWarp, event: Event) -> None:
    steering = state.registers.operands[STEERING]
    steered = marked_lanes(warp, steering) & event.mask
    while steered:
        lane = lowest_lane(steered)
        steered = without_lowest_lane(steered)
        branch = state.steps[read_i64(warp.branches, lane)]
        if event.pc == branch.join:
            code, source = worst_code(warp, steering, lane), source_of(warp, steering, lane)
            set_marks(warp, steering, lane_bit(lane), 0)
            for block in range(branch.arm_blocks):
                for pc in range(
                    read_i64(branch.arms, 2 * block), read_i64(branch.arms, 2 * block + 1)
                ):
                    _undefine_target(state, warp, state.steps[pc], lane, code, source)


@native
def _undefine_target(
    state: CheckState, warp: ShadowWarp, step: Step, lane: int, code: int, source: int
) -> None:
    if not step.sets_variable:
        return
    if step.result >= 0:
        set_code(warp, state.registers.operands[step.result], lane, code, source)
        return
    pointer = read_i64(state.registers.operands[step.first_operand].constant, 0) + step.offset
    area = state.tracked.areas[allocation_of(pointer, state.allocations.size)]
    codes = codes_in_memory(area, warp.slot, warp.first_item + lane) + offset_of(pointer)
    fill_codes(area, codes, code, step.size)
