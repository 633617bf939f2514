"""Integer division by zero, and a vector's index out of range."""

from simtlab.simulator.checks.records import Problem, Records, record
from simtlab.simulator.checks.registers import example_of, marked_lanes, value_of
from simtlab.simulator.engine.state import Row
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    is_below,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)


@native
def check_divisor(records: Records, warp: Row, event: Row, divisor: Row) -> int:
    """Gives the lanes that divide by zero. An undefined divisor is another check's finding."""
    faulty, remaining = 0, event["mask"] & ~marked_lanes(warp, divisor)
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        for component in range(divisor["width"]):
            if value_of(warp, event, divisor, lane, component) == 0:
                example = example_of(warp, lane, 0, component)
                record(records, Problem.DIVISION_BY_ZERO.value, event["pc"], 0, example)
                faulty |= lane_bit(lane)
                break
    return faulty


@native
def check_index(records: Records, warp: Row, event: Row, index: Row, width: int) -> int:
    """Gives the lanes whose index names no component."""
    faulty, remaining = 0, event["mask"] & ~marked_lanes(warp, index)
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        value = value_of(warp, event, index, lane, 0)
        if not is_below(value, width):
            example = example_of(warp, lane, 0, value)
            record(records, Problem.BAD_COMPONENT.value, event["pc"], 0, example)
            faulty |= lane_bit(lane)
    return faulty
