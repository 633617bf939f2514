"""Decides which records are causes, and which only follow from another finding."""

from collections.abc import Iterator, Sequence

from simtlab.frontend import ir
from simtlab.frontend.types import AddressSpace
from simtlab.simulator.checks.explain.operands import explain_operands
from simtlab.simulator.checks.explain.races import RACES, explain_races
from simtlab.simulator.checks.explain.sightings import Sighting, read_records
from simtlab.simulator.checks.explain.transfers import OUT_OF_STEP, explain_transfers
from simtlab.simulator.checks.explain.undefined import explain_undefined
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.undefined import Use
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.faults import divergent_barriers, engine_findings
from simtlab.simulator.results import Finding


def explain(engine: Engine, state: CheckState) -> list[Finding]:
    seen = list(read_records(engine, state.records))
    # Once a group's work-items are out of step, its barriers and waits no longer pair up.
    has_diverged = any(divergent_barriers(engine)) or any(s.problem in OUT_OF_STEP for s in seen)
    doubted = set(_doubted_allocations(engine, state, seen, has_diverged))
    sightings = [each for each in seen if not (has_diverged and _needs_order(each))]
    return [
        *engine_findings(engine, _arbitrary_accesses(seen)),
        *explain_operands(sightings),
        *explain_races(sightings, state),
        *explain_undefined(sightings, state.tracked.origins, doubted),
        *explain_transfers(sightings),
    ]


def _needs_order(sighting: Sighting) -> bool:
    if sighting.problem is Problem.TOUCH_IN_FLIGHT:
        transfer = sighting.other_actor.instruction
        return isinstance(transfer, ir.Transfer) and transfer.by_group
    return sighting.problem is Problem.RACE_IN_GROUP


def _doubted_allocations(
    engine: Engine, state: CheckState, seen: Sequence[Sighting], has_diverged: bool
) -> Iterator[int]:
    """Those whose bytes may look unwritten because of another finding, such as a race."""
    yield from (s.allocation for s in seen if s.problem in (*RACES, Problem.TOUCH_IN_FLIGHT))
    for number, region in enumerate(engine.regions[1:], start=1):
        is_local = region.space is AddressSpace.LOCAL
        if state.tracked.areas[number]["is_in_doubt"] or (has_diverged and is_local):
            yield number


def _arbitrary_accesses(seen: Sequence[Sighting]) -> set[int]:
    """The pcs with an undefined address or size, which is the reason if they also fault."""
    uses = (each for each in seen if each.problem is Problem.UNDEFINED_USE)
    return {each.actor.pc for each in uses if each.detail in (Use.ADDRESS, Use.ARGUMENT)}
