"""The samplers with which an image read is undefined (OpenCL 1.2, 6.12.14.1 and 6.12.14.2)."""

from simtlab import ir
from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.checks.registers import (
    ShadowOperand,
    ShadowWarp,
    marked_lanes,
    record_lane,
    value_of,
)
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import has_lane, is_below, lowest_lane, without_lowest_lane

NORMALIZED, ADDRESSING, LINEAR = 1, 0xE, 0x20
REPEATING = 6, 8
SAMPLERS = 0x30  # All valid ones are below this.


def sampler_fault(read: ir.CheckSampler, bits: int) -> tuple[str, str] | None:
    """What is wrong, and how to fix it."""
    repeats = bits & ADDRESSING in REPEATING
    if read.has_integer_position and (bits & (NORMALIZED | LINEAR) or repeats):
        setting = "normalises" if bits & NORMALIZED else "filters" if bits & LINEAR else "repeats"
        fix = "pass float coordinates, or use CLK_NORMALIZED_COORDS_FALSE and CLK_FILTER_NEAREST"
        return f"integer coordinates and a sampler that {setting}", fix
    if read.has_integer_result and bits & LINEAR:
        return "a linear filter, which needs float pixels", "use CLK_FILTER_NEAREST"
    if repeats and not bits & NORMALIZED:
        fix = "use CLK_NORMALIZED_COORDS_TRUE, and coordinates from 0 to 1"
        return "a sampler that repeats, but does not normalise", fix
    return None


@native
def check_sampler(
    records: Records, warp: ShadowWarp, step: Step, event: Event, sampler: ShadowOperand
) -> None:
    remaining = event.mask & ~marked_lanes(warp, sampler)
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        bits = value_of(warp, event, sampler, lane, 0)
        if is_below(bits, SAMPLERS) and not has_lane(step.valid_samplers, bits):
            record_lane(records, Problem.BAD_SAMPLER, event.pc, 0, warp, lane).number = bits
