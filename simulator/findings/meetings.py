"""Barriers at which the whole group meets, but not as it should."""

from collections.abc import Iterable, Iterator

from simtlab import ir
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.results import Finding, FindingKind


def explain_meetings(observations: Iterable[Observation]) -> Iterator[Finding]:
    for seen in observations:
        barrier, words = seen.actor.instruction, seen.words
        if not isinstance(barrier, ir.Barrier) or seen.problem not in (
            Problem.DIFFERENT_TRIPS,
            Problem.DIFFERENT_FLAGS,
        ):
            continue
        kind = FindingKind.ASYNC_COPY if barrier.awaits_copies else FindingKind.BARRIER_DIVERGENCE
        name, other = barrier.location.builtin or "barrier", seen.name(seen.other_actor)
        if seen.problem is Problem.DIFFERENT_TRIPS:
            message = (
                f"{seen.who} reaches this {name} in trip {seen.row.number + 1} of a loop, and "
                f"{other} in trip {seen.row.other_number + 1}"
            )
            fix = (
                f"let every {words.item} reach it in every trip: guard only the work, and do not "
                f"skip the {name}"
            )
        else:
            message = f"{seen.who} and {other} pass different flags to this {name}"
            fix = f"pass the same flags in the whole {words.short_group}"
        if seen.is_selected(kind):
            yield seen.finding(kind, message, fix)
