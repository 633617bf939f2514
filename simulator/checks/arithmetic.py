"""Integer division by zero, and a vector's index out of range."""

from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.checks.registers import (
    ShadowOperand,
    ShadowWarp,
    marked_lanes,
    record_lane,
    value_of,
)
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    is_below,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)


@native
def check_divisor(records: Records, warp: ShadowWarp, event: Event, divisor: ShadowOperand) -> int:
    """Gives the lanes that divide by zero. An undefined divisor is another check's finding."""
    faulty, remaining = 0, event.mask & ~marked_lanes(warp, divisor)
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        for component in range(divisor.width):
            if value_of(warp, event, divisor, lane, component) == 0:
                row = record_lane(records, Problem.DIVISION_BY_ZERO, event.pc, 0, warp, lane)
                row.number = component
                faulty |= lane_bit(lane)
                break
    return faulty


@native
def check_index(
    records: Records, warp: ShadowWarp, event: Event, index: ShadowOperand, width: int
) -> int:
    """Gives the lanes whose index names no component."""
    faulty, remaining = 0, event.mask & ~marked_lanes(warp, index)
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        value = value_of(warp, event, index, lane, 0)
        if not is_below(value, width):
            record_lane(records, Problem.BAD_COMPONENT, event.pc, 0, warp, lane).number = value
            faulty |= lane_bit(lane)
    return faulty
