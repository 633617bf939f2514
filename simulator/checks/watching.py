"""Follows the values of racing reads, as if they were undefined, to learn when they are used.

A work-item's *use* is 0 if it has used none. Otherwise it is one more than the most ticks of the
group's clock that barriers have put between such a read and a use of its value.
"""

from simtlab.simulator.checks.registers import (
    WATCHED,
    WATCHED_LONG_AGO,
    Registers,
    ShadowWarp,
    codes_of,
    marked_lanes,
    read_code,
    set_code,
    worst_code,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import Bytes, native
from simtlab.simulator.native.primitives import (
    address_of,
    fill_bytes,
    has_lane,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)


@native
def watch_result(registers: Registers, warp: ShadowWarp, step: Step, event: Event) -> None:
    result = registers.operands[step.result]
    for lane in range(warp.lanes):
        if has_lane(event.mask, lane) and worst_code(warp, result, lane) < WATCHED:
            set_code(warp, result, lane, WATCHED, 0)


@native
def age_watched_values(state: CheckState, slot: int, ticks: int) -> None:
    """A group passes a barrier, this long after the one before."""
    registers, count = state.registers, state.registers.warps.size // state.slots.size
    for warp in registers.warps[slot * count : (slot + 1) * count]:
        for number in range(registers.examples.size * (warp.marked_registers != 0)):
            operand = registers.operands[registers.examples[number]]
            remaining = marked_lanes(warp, operand)
            while remaining:
                _age(codes_of(warp, operand, lowest_lane(remaining)), operand.size, ticks)
                remaining = without_lowest_lane(remaining)
    slot_bytes = state.tracked.slot_bytes
    _age(address_of(state.tracked.slot_codes) + slot * slot_bytes, slot_bytes, ticks)


@native
def _age(codes: int, size: int, ticks: int) -> None:
    for byte in range(size):
        code = read_code(codes, byte)
        if WATCHED <= code < WATCHED_LONG_AGO:
            fill_bytes(codes + byte, min(code + ticks, WATCHED_LONG_AGO), 1)


@native
def lanes_that_use(uses: Bytes, warp: ShadowWarp) -> int:
    lanes = 0
    for lane in range(warp.lanes):
        lanes |= lane_bit(lane) if uses[warp.group, warp.first_item + lane] else 0
    return lanes
