"""A run, as the totals of its launches' records."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from simtlab.base.errors import TraceError
from simtlab.base.files import FilePath
from simtlab.simulator.results import Finding, LineCost, add_up, merge_lines
from simtlab.traces.file import read_trace, write_trace
from simtlab.traces.lines import line_rows
from simtlab.traces.objections import Objection, objections_to
from simtlab.traces.records import Document, Expectation, LaunchRecord, TimingRecord

_SHOWN = ("kernel", "machine", "passed", "findings", "cycles", "counters", "output")
_COMPARED = (*_SHOWN, "warnings", "silenced", "expectations", "lines", "launches")


class Trace:
    """One launch, or the totals of the several in `launches`. `load_trace` makes one.

    Cycles are those of a model of `machine`, never time on hardware.
    """

    def __init__(
        self, records: Sequence[LaunchRecord], expectations: Sequence[Expectation] = ()
    ) -> None:
        self.records = tuple(records)
        self.expectations = list(expectations)
        self.kernel = ", ".join(dict.fromkeys(each.kernel for each in records))
        self.machine = records[0].machine.name
        self.sources = {source.file: source.text for each in records for source in each.sources}
        self.output = "".join(each.output for each in records)
        self.findings: list[Finding] = [found for each in records for found in each.findings]
        self.warnings: list[Finding] = [found for each in records for found in each.warnings]
        self.silenced: list[Finding] = [found for each in records for found in each.silenced]
        # The longest launch's first
        self.timings: list[TimingRecord] = sorted(
            (each.timing for each in records if each.timing), key=lambda timing: -timing.cycles
        )
        self.cycles = sum(timing.cycles for timing in self.timings) if self.timings else None

    def __repr__(self) -> str:
        shown = (*_SHOWN, "is_estimate") if self.is_estimate else _SHOWN
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in shown)
        return f"{type(self).__name__}({fields})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trace) and all(
            getattr(self, name) == getattr(other, name) for name in _COMPARED
        )

    @cached_property
    def launches(self) -> list[Self]:
        return [type(self)([each]) for each in self.records] if len(self.records) > 1 else []

    @property
    def passed(self) -> bool:
        """Whether every expectation was met, and nothing was found that was not expected."""
        expects_findings = any(each.buffer is None for each in self.expectations)
        all_met = all(each.met for each in self.expectations)
        is_warned = any(each.is_strict and each.warnings for each in self.records)
        return all_met and not is_warned and (expects_findings or not self.findings)

    @property
    def is_estimate(self) -> bool:
        """Whether any of the cycles and counts are scaled up from a sample of the groups."""
        return any(timing.timed_groups for timing in self.timings)

    @property
    def objections(self) -> list[Objection]:
        """Why the run's speed is beside the point. A view shows these before any cycles."""
        return objections_to(self.document)

    @cached_property
    def lines(self) -> list[LineCost]:
        return merge_lines(line for each in self.records for line in _line_costs(each))

    @cached_property
    def counters(self) -> dict[str, int]:
        return add_up(map(_counters, self.timings))

    @property
    def bound(self) -> str | None:
        """What most limits the longest launch, such as "banks" or "latency"."""
        return self.timings[0].bound if self.timings else None

    @property
    def occupancy(self) -> dict[str, int | str]:
        """How the longest launch fills the machine. Empty if the run was not timed."""
        if not self.timings:
            return {}
        occupancy = self.timings[0].occupancy
        return {
            "registers": occupancy.registers,
            "spilled_bytes": occupancy.spilled_bytes,
            "groups_per_core": occupancy.groups_per_core,
            "busy_cores": occupancy.cores_used,
            "limit": occupancy.limited_by,
        }

    @property
    def advice(self) -> list[str]:
        """What the counters suggest changing, the longest launch's first."""
        return list(dict.fromkeys(each.message for t in self.timings for each in t.advice))

    @property
    def caveats(self) -> list[str]:
        """What the cycles assume or extrapolate."""
        return list(dict.fromkeys(each for timing in self.timings for each in timing.caveats))

    @property
    def document(self) -> Document:
        """All that a trace file holds."""
        return Document(list(self.records), self.expectations)

    def save(self, path: FilePath) -> None:
        """Write the trace file."""
        try:
            write_trace(path, self.document)
        except TraceError as error:
            error.result = self
            raise

    def _repr_html_(self) -> str:
        """The viewer, in a notebook."""
        from simtlab.traces.page import notebook_frame

        return notebook_frame(self.document)


def load_trace(path: FilePath) -> Trace:
    """Read a file that `trace=` or `--trace` wrote."""
    document = read_trace(path)
    return Trace(document.launches, document.expectations)


def require_timing(trace: Trace, path: str) -> Trace:
    if trace.cycles is None:
        raise TraceError(
            f"{path}: this run was not timed, so it has no cycles; "
            "record it again without --no-timing or --seed"
        )
    return trace


def _counters(timing: TimingRecord) -> dict[str, int]:
    totals = dict(zip(timing.counters, timing.pc_counters.sum(axis=0).tolist(), strict=True))
    return {name: totals[name] for name in timing.result_counters}


def _line_costs(record: LaunchRecord) -> list[LineCost]:
    names = record.timing.result_counters if record.timing else []
    return [
        LineCost(row.file, row.line, row.causes, {name: row.counters[name] for name in names})
        for row in line_rows(record)
    ]
