"""What is wrong with a run. Its speed means nothing until there is none of it."""

from collections.abc import Sequence
from typing import NamedTuple

from simtlab.traces.records import Document
from simtlab.traces.wording import plural

# The kinds of finding that end a launch early, so that its cycles count only part of the work
_LIMITS = {"step-limit": "the step limit", "cycle-limit": "the cycle limit"}
_MOST_LISTED = 3


class Objection(NamedTuple):
    title: str
    detail: str

    def __str__(self) -> str:
        return f"{self.title}: {self.detail}"


def objections_to(run: Document) -> list[Objection]:
    """The gravest first."""
    found = [finding for launch in run.launches for finding in launch.findings]
    objections = [
        Objection("Cut short", f"it ran only until {limit}, and did not finish its work")
        for kind, limit in _LIMITS.items()
        if any(finding.kind == kind for finding in found)
    ]
    unmet = [each for each in run.expectations if not each.met]
    if wrong := [each.message for each in unmet if each.buffer is not None]:
        objections.append(Objection("Wrong results", "; ".join(wrong)))
    if bugs := [f"{each.kind} on line {each.line}" for each in found if each.kind not in _LIMITS]:
        listed = ", ".join(bugs[:_MOST_LISTED]) + ", ..." * (len(bugs) > _MOST_LISTED)
        objections.append(Objection(plural(len(bugs), "finding"), listed))
    if others := [text for each in unmet if each.buffer is None for text in each.mismatches]:
        objections.append(Objection("Not as expected", "; ".join(others)))
    return objections


def describe_doubt(objections: Sequence[Objection]) -> str:
    """A warning to stand beside the cycles of a run that has objections."""
    return f"These say nothing of a correct run's speed. {objections[0]}."
