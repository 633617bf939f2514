"""What a run gives back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from simtlab.simulator.results import Finding, LineCost, add_up, merge_lines
from simtlab.simulator.run import Outcome
from simtlab.traces.totals import Totals

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from simtlab.simulator.timing.records import Timing
    from simtlab.traces.file import FilePath
    from simtlab.traces.records import LaunchRecord


class Expectation(NamedTuple):
    """Whether a run gave what its launch file expects: of one buffer, or else of the findings."""

    buffer: str | None
    met: bool
    message: str
    mismatches: tuple[str, ...] = ()  # The first few


@dataclass(frozen=True)
class Result(Totals):
    """The outcome of one launch, or the totals of the several in `launches`.

    Cycles are those of a model of `machine`, never time on hardware.
    """

    kernel: str
    machine: str
    findings: list[Finding]
    cycles: int | None
    counters: dict[str, int]
    lines: list[LineCost] = field(repr=False)
    launches: list[Result] = field(repr=False)
    output: str
    _outcomes: tuple[Outcome, ...] = field(repr=False, compare=False)
    # From a launch file: its buffers after the run, and each of its expectations
    buffers: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False, compare=False)
    expectations: list[Expectation] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        """Whether every expectation was met, and nothing was found that was not expected."""
        expects_findings = any(each.buffer is None for each in self.expectations)
        all_met = all(each.met for each in self.expectations)
        return all_met and (expects_findings or not self.findings)

    def _timings(self) -> list[Timing]:
        return [outcome.timing for outcome in self._outcomes if outcome.timing]

    def _launch_records(self) -> list[LaunchRecord]:
        from simtlab.traces.recording import record_launch

        return [record_launch(outcome) for outcome in self._outcomes]


def result_of(outcomes: Sequence[Outcome]) -> Result:
    timings = [outcome.timing for outcome in outcomes if outcome.timing]
    return Result(
        kernel=", ".join(dict.fromkeys(outcome.launch.kernel.name for outcome in outcomes)),
        machine=outcomes[0].launch.machine.name,
        findings=[finding for outcome in outcomes for finding in outcome.findings],
        cycles=sum(timing.cycles for timing in timings) if timings else None,
        counters=add_up(timing.counters for timing in timings),
        lines=merge_lines(line for timing in timings for line in timing.lines),
        launches=[result_of([outcome]) for outcome in outcomes] if len(outcomes) > 1 else [],
        output="".join(outcome.output for outcome in outcomes),
        _outcomes=tuple(outcomes),
    )


def check_trace_path(path: FilePath | None, inputs: Iterable[FilePath]) -> None:
    if path is not None:
        from simtlab.traces.file import check_destination

        check_destination(path, inputs)


def save_trace(result: Result, path: FilePath | None) -> Result:
    if path is not None:
        from simtlab.traces.file import write_trace

        write_trace(path, result._launch_records())
    return result
