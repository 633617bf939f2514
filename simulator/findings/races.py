"""Data races. Pairs have one cause, and make one finding, if they share an access to one array, or
a barrier that lacks a flag.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence

from simtlab import ir
from simtlab.ir.spans import Span
from simtlab.simulator.checks.flows import Flows
from simtlab.simulator.checks.records import RACES, Problem
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.findings.making import MOST_FURTHER_PLACES, call_path, related_at
from simtlab.simulator.findings.observations import Actor, Observation
from simtlab.simulator.findings.race_fixes import barrier_between, suggest_fix
from simtlab.simulator.naming import describe_access, describe_place, innermost_element, verb_of
from simtlab.simulator.results import Finding, FindingKind

KIND = FindingKind.DATA_RACE


def explain_races(
    observations: Iterable[Observation], state: CheckState, flows: Flows
) -> tuple[list[Finding], list[Finding]]:
    """The findings, and the warnings."""
    pairs = [_writer_first(each) for each in reportable_races(observations)]
    harmful = list(_connected((each for each in pairs if not each.row.is_harmless), state))
    findings = [_finding(cause, state) for cause in _without_followers(harmful, flows)]
    harmless = [
        _finding(cause, state)
        for cause in _connected(pairs, state)
        if all(each.row.is_harmless for each in cause)
    ]
    return findings, harmless


def reportable_races(observations: Iterable[Observation]) -> list[Observation]:
    return [
        each
        for each in observations
        if each.problem in RACES
        and each.is_selected(KIND, each.other_actor.location)
        and not _is_within_companion(each)
    ]


def _without_followers(causes: list[list[Observation]], flows: Flows) -> list[list[Observation]]:
    """In `queue[count++] = x`, work-items meet in the queue only because they race on the count."""
    if len(causes) < 2:
        return causes
    members = [{access for pair in cause for access in _accesses(pair)} for cause in causes]
    address_sources = functools.cache(flows.address_sources)

    def follows(cause: list[Observation], leaders: Iterable[set[ir.Instruction]]) -> bool:
        racing: set[ir.Instruction] = set().union(*leaders)
        return all(any(address_sources(a) & racing for a in _accesses(pair)) for pair in cause)

    roots = [
        own
        for cause, own in zip(causes, members, strict=True)
        if not follows(cause, (other for other in members if other is not own))
    ]
    return [
        c for c, own in zip(causes, members, strict=True) if own in roots or not follows(c, roots)
    ]


def _accesses(race: Observation) -> tuple[ir.Instruction, ir.Instruction]:
    return race.actor.instruction, race.other_actor.instruction


def _is_within_companion(race: Observation) -> bool:
    """A DMA companion acts once for its group, although every work-item runs its code."""
    ours, theirs = _outermost(race.actor.location), _outermost(race.other_actor.location)
    kernel = race.engine.launch.kernel
    is_companion = kernel.has_dma_companions and ours.function != kernel.name
    return race.problem is Problem.RACE_IN_GROUP and ours is theirs and is_companion


def _outermost(location: ir.Location) -> ir.Frame:
    frame = location.frame
    while frame.call_site:
        frame = frame.call_site.frame
    return frame


def _writer_first(race: Observation) -> Observation:
    """Of two writers, the one that is not atomic, and else the later in the source."""

    def guilt(actor: Actor) -> tuple[bool, bool, Span]:
        return actor.writes, not isinstance(actor.instruction, ir.Atomic), actor.location.span

    return race._replace(is_swapped=guilt(race.actor) < guilt(race.other_actor))


def _connected(pairs: Iterable[Observation], state: CheckState) -> Iterator[list[Observation]]:
    causes: list[tuple[set[tuple[int, Span]], list[Observation]]] = []
    for pair in pairs:
        zone = state.races.members[pair.allocation].zone
        places = {(zone, actor.location.span) for actor in (pair.actor, pair.other_actor)}
        if barrier := barrier_between(pair):
            places.add((-1 - pair.region.space, barrier.location.span))
        linked = [cause for cause in causes if cause[0] & places]
        causes = [cause for cause in causes if not cause[0] & places]
        members = [pair, *(member for _, others in linked for member in others)]
        causes.append((places.union(*(others for others, _ in linked)), members))
    return (members for _, members in causes)


def _finding(pairs: Sequence[Observation], state: CheckState) -> Finding:
    # A cell remembers its latest write, so every schedule shows the last one.
    race = max(pairs, key=_prominence)
    writer, other = race.actor, race.other_actor
    element = race.element(min(_size(race, writer), _size(race, other)))
    place = describe_place(other.location.span, writer.location.span)
    opponent, writes = race.name(other), other.writes
    message = (
        f"{race.who} {describe_access(writer.instruction, element, writes=True)} and {opponent} "
        f"{_briefly(other.instruction, writes)} {place}, {_lack_of_order(race)}"
    )
    action = describe_access(other.instruction, element, writes=writes)
    related = [related_at(other.location.span, f"{opponent} {action}", race.access_by(other))]
    related += call_path(other.location)
    if barrier := barrier_between(race):
        related.append(related_at(barrier.location.span, "this barrier stands between them"))
    if race.row.is_harmless:
        before = " or was used up before the barrier" if barrier else ""
        message += f"; in this run it changes nothing, as what is read is never used{before}"
    elif race.row.is_from_rerun:
        message += ", under another schedule"
    arrays = {
        actor.location.span: each.region.name
        for each in pairs
        for actor in (each.actor, each.other_actor)
    }
    further = sorted(arrays.keys() - {writer.location.span, other.location.span})[
        :MOST_FURTHER_PLACES
    ]
    related += [related_at(span, f"this access to {arrays[span]} races too") for span in further]
    total = race._replace(times=sum(each.times for each in pairs))
    return total.finding(KIND, message, suggest_fix(race, state.steps), *related)


def _prominence(race: Observation) -> tuple[object, ...]:
    writer, other = race.actor, race.other_actor
    lowest_items = -writer.group, -writer.item
    return writer.location.span, race.problem, not other.writes, other.location.span, lowest_items


def _size(race: Observation, actor: Actor) -> int:
    if isinstance(actor.instruction, ir.Access):
        return actor.instruction.type.size
    return innermost_element(race.region.ctype).size


def _briefly(instruction: ir.Instruction, writes: bool) -> str:
    if instruction.location.builtin:
        return describe_access(instruction, "it", writes=writes)
    return f"{verb_of(instruction)} it"


def _lack_of_order(race: Observation) -> str:
    actors = race.actor, race.other_actor
    if all(isinstance(each.instruction, ir.Atomic) for each in actors):
        return "and the scope of one leaves out the other"
    if race.problem is Problem.RACE_BETWEEN_GROUPS:
        return f"from another {race.words.group}"
    if barrier_between(race):
        return f"and the barrier between them does not fence {race.words.memory(race.region.space)}"
    if race.row.is_past_wait:
        return "with only wait_group_events between them, which does not fence global memory"
    return "with no barrier between them"
