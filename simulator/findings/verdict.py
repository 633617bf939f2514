"""What a run has found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.findings.faults import engine_findings
from simtlab.simulator.findings.making import merge_findings
from simtlab.simulator.results import Finding

if TYPE_CHECKING:
    from simtlab.simulator.checks.checker import Checker


def all_findings(engine: Engine, checker: Checker | None) -> list[Finding]:
    """One for each cause so far."""
    if checker is None or checker.state.records.used[0] == 0:
        return merge_findings(engine_findings(engine))
    from simtlab.simulator.findings.causes import explain

    return merge_findings(explain(engine, checker.state))
