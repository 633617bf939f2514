"""What is wrong with a run. Its speed means nothing until there is none of it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from simtlab.traces.records import Document
from simtlab.traces.wording import plural

# The kinds of finding that end a launch early, so that its cycles count only part of the work
_LIMITS = {"step-limit": "the step limit", "cycle-limit": "the cycle limit"}


class Objection(NamedTuple):
    title: str
    detail: str

    def __str__(self) -> str:
        return f"{self.title}: {self.detail}"


def objections_to(run: Document) -> list[Objection]:
    """The gravest first."""
    kinds = Counter(str(finding.kind) for launch in run.launches for finding in launch.findings)
    objections = [
        Objection("Cut short", f"it ran only until {limit}, and did not finish its work")
        for kind, limit in _LIMITS.items()
        if kinds.pop(kind, 0)
    ]
    unmet = [each for each in run.expectations if not each.met]
    if wrong := [each.message for each in unmet if each.buffer is not None]:
        objections.append(Objection("Wrong results", "; ".join(wrong)))
    if kinds:
        listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        objections.append(Objection(plural(kinds.total(), "finding"), listed))
    if others := [text for each in unmet if each.buffer is None for text in each.mismatches]:
        objections.append(Objection("Not as expected", "; ".join(others)))
    return objections


def describe_doubt(objections: Sequence[Objection]) -> str:
    """A warning to stand beside the cycles of a run that has objections."""
    return f"These say nothing of a correct run's speed. {objections[0]}."
