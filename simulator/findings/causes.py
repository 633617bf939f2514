"""Decides which records are causes, and which only follow from another finding."""

from collections.abc import Sequence

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.flows import Flows
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.findings.comments import Selection
from simtlab.simulator.findings.faults import (
    bad_accesses,
    divergent_barriers,
    failed_assertions,
    overrun_allocations,
    step_limit,
)
from simtlab.simulator.findings.observations import Observation, read_records
from simtlab.simulator.findings.operands import explain_operands
from simtlab.simulator.findings.races import RACES, explain_races, reportable_races
from simtlab.simulator.findings.transfers import OUT_OF_STEP, explain_transfers
from simtlab.simulator.findings.undefined import explain_undefined
from simtlab.simulator.results import Finding


def explain(engine: Engine, state: CheckState, selection: Selection) -> list[Finding]:
    seen = list(read_records(engine, state.records, selection))
    flows = Flows(engine.launch.kernel)
    divergences = list(divergent_barriers(engine, selection))
    # Once a group's work-items are out of step, its barriers and waits no longer pair up.
    has_diverged = bool(divergences) or any(s.problem in OUT_OF_STEP for s in seen)
    observations = [each for each in seen if not (has_diverged and _needs_order(each))]
    if divergences and (parting := _parting_races(seen, flows)):
        divergences, observations = [], observations + [s for s in parting if _needs_order(s)]
    arbitrary = [each for each in seen if _is_arbitrary_access(each)]
    disordered = _disordered(engine, seen, has_diverged)
    doubted = disordered | _missed_by_writes(engine, state, [] if disordered else arbitrary)
    return [
        *bad_accesses(engine, selection, {each.actor.pc for each in arbitrary}),
        *divergences,
        *failed_assertions(engine, selection),
        *step_limit(engine, selection),
        *explain_operands(observations),
        *explain_races(observations, state, flows),
        *explain_undefined(observations, state.tracked.origins, doubted),
        *explain_transfers(observations),
    ]


def _needs_order(observation: Observation) -> bool:
    if observation.problem is Problem.TOUCHED_COPY:
        transfer = observation.other_actor.instruction
        return isinstance(transfer, ir.Transfer) and transfer.by_group
    return observation.problem is Problem.RACE_IN_GROUP


def _parting_races(seen: Sequence[Observation], flows: Flows) -> list[Observation]:
    """Races on a flag that all work-items read, where nothing else could part them at a barrier."""
    races = reportable_races(seen)
    if not races or flows.can_part_at_barrier():
        return []
    flags = flows.shared_decisions()
    return [s for s in races if flags & {s.actor.instruction, s.other_actor.instruction}]


def _is_arbitrary_access(observation: Observation) -> bool:
    """An undefined address or size is the reason, if the access also faults."""
    return observation.problem in (Problem.UNDEFINED_ADDRESS, Problem.UNDEFINED_ARGUMENT)


def _missed_by_writes(
    engine: Engine, state: CheckState, arbitrary: Sequence[Observation]
) -> set[int]:
    """The allocations whose bytes may look unwritten because a write went astray."""
    missed = {n for n in range(1, len(engine.regions)) if state.tracked.areas[n].is_in_doubt}
    origins = {state.tracked.origins[each.row.partner].allocation for each in arbitrary}
    if origins <= missed:  # As in `s.items[s.count++] = x`, where the unset count is the cause
        missed -= origins - overrun_allocations(engine, {each.actor.pc for each in arbitrary})
    return missed


def _disordered(engine: Engine, seen: Sequence[Observation], has_diverged: bool) -> set[int]:
    """The allocations whose bytes may look unwritten because they were read too soon."""
    found = {s.allocation for s in seen if s.problem in (*RACES, Problem.TOUCHED_COPY)}
    regions = enumerate(engine.regions[1:], start=1)
    return found | {n for n, each in regions if has_diverged and each.space is AddressSpace.LOCAL}
