"""Operands that are out of range: divisors, indices, and those that the engine has marked."""

from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.checks.registers import (
    Registers,
    ShadowOperand,
    ShadowWarp,
    marked_lanes,
    record_lane,
    value_of,
    values_of,
)
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native, native_apart
from simtlab.simulator.native.primitives import (
    first_lanes,
    is_below,
    lane_bit,
    lowest_lane,
    read_i32,
    read_i64,
    read_integer,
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


@native
def check_subscript(
    records: Records, warp: ShadowWarp, step: Step, event: Event, index: ShadowOperand
) -> None:
    values, outside = values_of(event, index), 0
    if index.element_size == 4:  # With the size known, these loops become vector instructions.
        last = min(step.length, 1 << 31) - 1
        for lane in range(warp.lanes):
            outside |= (read_i32(values, lane) | last - read_i32(values, lane)) & 1 << 31
    elif index.element_size == 8:
        for lane in range(warp.lanes):
            outside |= (read_i64(values, lane) | step.length - 1 - read_i64(values, lane)) >> 63
    else:
        outside = 1
    if outside:
        _report_subscripts(records, warp, step, event, index)


@native_apart
def _report_subscripts(
    records: Records, warp: ShadowWarp, step: Step, event: Event, index: ShadowOperand
) -> None:
    values, remaining = values_of(event, index), event.mask & ~marked_lanes(warp, index)
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        value = read_integer(values, lane, index.element_size)
        if not step.is_signed:
            value &= first_lanes(8 * index.element_size)
        if not is_below(value, step.length):
            row = record_lane(records, Problem.BAD_SUBSCRIPT, step.access_pc, event.pc, warp, lane)
            row.number = value
            warp.stray_row = row.position or warp.stray_row
            warp.strays |= lane_bit(lane)


@native
def report_out_of_range(
    records: Records, registers: Registers, warp: ShadowWarp, step: Step, event: Event
) -> None:
    remaining = event.out_of_range & event.mask
    for position in range(step.operand_count):
        remaining &= ~marked_lanes(warp, registers.operands[step.first_operand + position])
    while remaining:
        record_lane(records, Problem.OUT_OF_RANGE, event.pc, 0, warp, lowest_lane(remaining))
        remaining = without_lowest_lane(remaining)
