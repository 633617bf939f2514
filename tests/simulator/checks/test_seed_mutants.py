"""The seed kernels with one line deleted, and on the inputs that expose their own defects."""

import pytest

import simtlab
from simtlab.simulator.checks.options import CheckOptions
from tests.support import workloads


def without_line(seed, text, occurrence):
    lines = seed.source.read_text().split("\n")
    numbers = [number for number, line in enumerate(lines) if text in line]
    lines[numbers[occurrence]] = ""
    return simtlab.compile("\n".join(lines), seed.options), len(numbers)


def findings_of(seed, program, **switches):
    results = seed.run(program, timing=False, **switches)
    return [finding for result in results for finding in result.findings]


@pytest.mark.parametrize("occurrence", range(12))
def test_integral_needs_each_barrier(occurrence):
    seed = workloads.integral(264, 264)  # More than one chunk, in both directions
    program, count = without_line(seed, "barrier(", occurrence)
    assert count == 12
    assert {finding.kind for finding in findings_of(seed, program)} == {"data-race"}


def test_integral_has_one_pair_of_equal_writes():
    seed = workloads.integral(264, 264)
    (finding,) = findings_of(seed, seed.compile(), check=CheckOptions(same_value_races=True))
    assert finding.kind == "data-race"
    assert "sum[sum_offset + i + lid] = 0;" in seed.source.read_text().split("\n")[finding.line - 1]


@pytest.mark.parametrize("occurrence", range(2))
def test_correlate_needs_each_wait(occurrence):
    seed = workloads.correlate(20, 6, 13, 3, 3, 2, 2, 1)
    program, count = without_line(seed, "WaitWorkItemDmaEvents", occurrence)
    assert count == 2
    assert [finding.kind for finding in findings_of(seed, program)] == ["async-copy"]


def test_correlate_divides_by_zero_when_no_channel_fits():
    seed = workloads.correlate(2, 1, 1400, 1, 20, 20, 1, 2)
    limit, division = findings_of(seed, seed.compile(), max_steps=3_000_000)
    assert (limit.kind, division.kind) == ("step-limit", "division-by-zero")
    assert "/ max_channels" in seed.source.read_text().split("\n")[division.line - 1]


def test_correlate_overruns_its_scratch_when_the_output_row_is_too_wide():
    seed = workloads.correlate(2, 1, 1600, 1, 20, 20, 1, 2)
    (finding,) = findings_of(seed, seed.compile())
    assert finding.kind == "out-of-bounds"
    assert "past the end of cmx" in finding.message
