"""A saved run, with the fields of the `Result` that it was saved from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from simtlab.base.errors import TraceError
from simtlab.simulator.results import Finding, LineCost, add_up, merge_lines
from simtlab.traces.file import FilePath, read_trace
from simtlab.traces.lines import line_rows
from simtlab.traces.records import LaunchRecord, TimingRecord
from simtlab.traces.totals import Totals


@dataclass(frozen=True)
class Trace(Totals):
    """One launch, or the totals of the several in `launches`. `load_trace` makes one.

    Cycles are those of a model of `machine`, never time on hardware.
    """

    kernel: str
    machine: str
    findings: list[Finding]
    cycles: int | None
    counters: dict[str, int]
    lines: list[LineCost] = field(repr=False)
    launches: list[Trace] = field(repr=False)
    output: str
    sources: dict[str, str] = field(repr=False)
    _records: tuple[LaunchRecord, ...] = field(repr=False, compare=False)

    def _timings(self) -> list[TimingRecord]:
        return [record.timing for record in self._records if record.timing]

    def _launch_records(self) -> tuple[LaunchRecord, ...]:
        return self._records


def load_trace(path: FilePath) -> Trace:
    """Read a file that `trace=` or `--trace` wrote."""
    return _trace_of(read_trace(path))


def require_timing(trace: Trace, path: str) -> Trace:
    if trace.cycles is None:
        raise TraceError(
            f"{path}: this run was not timed, so it has no cycles; "
            "record it again without --no-timing or --seed"
        )
    return trace


def _trace_of(records: Sequence[LaunchRecord]) -> Trace:
    timings = [record.timing for record in records if record.timing]
    lines = merge_lines(line for record in records for line in _line_costs(record))
    return Trace(
        kernel=", ".join(dict.fromkeys(record.kernel for record in records)),
        machine=records[0].machine.name,
        findings=[finding for record in records for finding in record.findings],
        cycles=sum(timing.cycles for timing in timings) if timings else None,
        counters=add_up(line.counters for line in lines),
        lines=lines,
        launches=[_trace_of([record]) for record in records] if len(records) > 1 else [],
        output="".join(record.output for record in records),
        sources={file: text for record in records for file, text in record.sources},
        _records=tuple(records),
    )


def _line_costs(record: LaunchRecord) -> list[LineCost]:
    names = record.timing.result_counters if record.timing else []
    return [
        LineCost(row.file, row.line, row.causes, {name: row.counters[name] for name in names})
        for row in line_rows(record)
    ]
