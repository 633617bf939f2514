"""Comments that silence findings on their line: `// simtlab: ignore data-race, uninitialized`."""

import functools
import itertools
import re
from collections.abc import Mapping

from simtlab import ir
from simtlab.simulator.findings.making import call_path
from simtlab.simulator.results import FindingKind

_COMMENT = re.compile(r"(?://|/\*).*?\bsimtlab:\s*ignore\b([\w\s,-]*)")
_KINDS = frozenset(FindingKind)


def is_suppressed(location: ir.Location, kind: FindingKind, sources: Mapping[str, str]) -> bool:
    """By a comment on its own line, or on the line of a call that leads to it."""
    places = [(location.span.file, location.span.line)]
    places += [(call.file, call.line) for call in call_path(location)]
    return any(kind in _ignored_kinds(sources.get(file, "")).get(line, ()) for file, line in places)


@functools.lru_cache(maxsize=16)
def _ignored_kinds(source: str) -> dict[int, set[str]]:
    """By line. The list ends at the first word that is no kind, and an empty one means all."""
    ignored = {}
    for number, line in enumerate(source.split("\n"), start=1):
        if "simtlab:" in line and (comment := _COMMENT.search(line)):
            words = comment[1].replace(",", " ").split() or _KINDS
            ignored[number] = set(itertools.takewhile(_KINDS.__contains__, words))
    return ignored
