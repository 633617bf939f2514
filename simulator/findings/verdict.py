"""What a run has found."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.findings.comments import Selection, count_comments
from simtlab.simulator.findings.faults import engine_findings
from simtlab.simulator.findings.making import merge_findings
from simtlab.simulator.results import Finding

if TYPE_CHECKING:
    from simtlab.simulator.checks.checker import Checker


class Verdict(NamedTuple):
    """As in an Outcome."""

    findings: list[Finding]
    warnings: list[Finding]
    silenced: list[Finding]
    is_strict: bool


def judge(engine: Engine, checker: Checker | None) -> Verdict:
    """Of the run so far."""
    is_strict = checker is not None and checker.options.strict
    sources = {} if is_strict else engine.launch.sources
    findings, warnings = _explain(engine, checker, Selection(sources))
    silenced = []
    if count_comments(sources):
        hidden_findings, hidden_warnings = _explain(engine, checker, Selection(sources, True))
        silenced = merge_findings(hidden_findings + hidden_warnings)
    return Verdict(merge_findings(findings), merge_findings(warnings), silenced, is_strict)


def _explain(
    engine: Engine, checker: Checker | None, selection: Selection
) -> tuple[list[Finding], list[Finding]]:
    if checker is None or checker.state.records.used[0] == 0:
        return engine_findings(engine, selection), []
    from simtlab.simulator.findings.causes import explain

    return explain(checker, selection)


def finish_checks(checker: Checker) -> None:
    """At the end of a launch: pass on which bytes are defined, for the next one."""
    flags: dict[int, int] = {}
    if checker.engine.launch.carried and checker.state.records.used[0]:
        from simtlab.simulator.findings.causes import carry_values

        flags = carry_values(
            checker, Selection({} if checker.options.strict else checker.engine.launch.sources)
        )
    checker.finish(flags)
