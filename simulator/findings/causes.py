"""Decides which records are causes, and which only follow from another finding."""

from collections.abc import Sequence

import numpy as np

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.checker import Checker
from simtlab.simulator.checks.flows import Flows
from simtlab.simulator.checks.records import KEPT_USES, RACES, Problem
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Fault, FaultKind
from simtlab.simulator.findings.comments import Selection
from simtlab.simulator.findings.faults import (
    bad_accesses,
    divergent_barriers,
    launch_enders,
    overrun_allocations,
)
from simtlab.simulator.findings.meetings import explain_meetings
from simtlab.simulator.findings.observations import Observation, read_records
from simtlab.simulator.findings.operands import explain_operands
from simtlab.simulator.findings.races import explain_races, reportable_races
from simtlab.simulator.findings.transfers import OUT_OF_STEP, explain_transfers
from simtlab.simulator.findings.undefined import carry, explain_undefined, reportable_uses
from simtlab.simulator.findings.warnings import explain_warnings
from simtlab.simulator.native import column
from simtlab.simulator.results import Finding, FindingKind


def explain(checker: Checker, selection: Selection) -> tuple[list[Finding], list[Finding]]:
    """The findings, the engine's faults among them, and the warnings."""
    engine, state = checker.engine, checker.state
    seen = list(read_records(engine, state.records, selection))
    flows = Flows(engine.launch.kernel)
    divergences = [*divergent_barriers(engine, selection), *explain_meetings(seen)]
    has_diverged = _has_diverged(engine, seen)
    observations = [each for each in seen if not (has_diverged and _needs_order(each))]
    if divergences and has_diverged and (parting := _parting_races(seen, flows)):
        divergences, observations = [], observations + [s for s in parting if _needs_order(s)]
    explained = {each.actor.pc for each in seen if _explains_fault(each)}
    races, harmless_races = explain_races(observations, state, flows)
    uses = _undefined_uses(checker, seen)
    if engine.launch.carried and not engine.launch.carried.is_full:
        uses = [each for each in uses if each.problem not in KEPT_USES]
    findings = [
        *bad_accesses(engine, selection, explained),
        *divergences,
        *launch_enders(engine, selection),
        *explain_operands(observations),
        *races,
        *explain_undefined(uses, state.tracked.origins),
        *explain_transfers(observations),
    ]
    return findings, [*harmless_races, *explain_warnings(seen)]


def carry_values(checker: Checker, selection: Selection) -> dict[int, int]:
    """Tell the launch's CarriedValues of those left in buffers. Gives the flag for each code."""
    engine, origins = checker.engine, checker.state.tracked.origins
    assert engine.launch.carried
    uses = _undefined_uses(checker, list(read_records(engine, checker.state.records, selection)))
    reported = {each.row.partner for each in uses if each.problem not in KEPT_USES}
    stores = {each.row.partner: each for each in sorted(uses, key=lambda each: each.actor.pc)}
    return {
        code: 1 if code in reported else engine.launch.carried.add(carry(store, origins[code]))
        for code, store in stores.items()
    }


def _undefined_uses(checker: Checker, seen: Sequence[Observation]) -> list[Observation]:
    """Without those that another finding explains, and the stores that were overwritten."""
    engine, state = checker.engine, checker.state
    arbitrary = [each for each in seen if _is_arbitrary_access(each)]
    disordered = _disordered(engine, seen, _has_diverged(engine, seen))
    doubted = disordered | _missed_by_writes(engine, state, [] if disordered else arbitrary)
    uses = list(reportable_uses(seen, state.tracked.origins, doubted))
    kept = checker.kept_codes() if any(each.problem in KEPT_USES for each in uses) else set()
    return [each for each in uses if each.problem not in KEPT_USES or each.row.partner in kept]


def _has_diverged(engine: Engine, seen: Sequence[Observation]) -> bool:
    """Once a group's work-items are out of step, its barriers and waits no longer pair up."""
    barriers = column(engine.state.faults[:, FaultKind.BARRIER_DIVERGENCE], Fault.count)
    collectives = column(engine.state.faults[:, FaultKind.COLLECTIVE_DIVERGENCE], Fault.count)
    meetings = [*np.flatnonzero(barriers)]
    meetings += [
        pc
        for pc in np.flatnonzero(collectives)
        if isinstance(engine.code.instructions[pc], ir.WarpBarrier)
    ]
    meetings += [each.actor.pc for each in seen if each.problem is Problem.DIFFERENT_TRIPS]
    unsilenced = Selection(seen[0].selection.sources)
    locations = (engine.code.instructions[pc].location for pc in meetings)
    return any(each.problem in OUT_OF_STEP for each in seen) or any(
        unsilenced.includes(FindingKind.BARRIER_DIVERGENCE, each) for each in locations
    )


def _explains_fault(seen: Observation) -> bool:
    return _is_arbitrary_access(seen) or seen.problem is Problem.BAD_SUBSCRIPT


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
    found = {
        s.allocation
        for s in seen
        if s.problem in (*RACES, Problem.TOUCHED_COPY) and not s.row.is_harmless
    }
    regions = enumerate(engine.regions[1:], start=1)
    return found | {n for n, each in regions if has_diverged and each.space is AddressSpace.LOCAL}
