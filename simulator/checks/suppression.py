"""Comments that silence findings on their line: `// simtlab: ignore data-race, uninitialized`."""

import functools
import re
from collections.abc import Iterable, Mapping

from simtlab.frontend import ir
from simtlab.simulator.findings import call_path
from simtlab.simulator.results import Finding, FindingKind

_COMMENT = re.compile(r"(?://|/\*).*?\bsimtlab:\s*ignore\b(.*)")
_WORD = re.compile(r"[\w-]+")


def unsuppressed(findings: Iterable[Finding], sources: Mapping[str, str]) -> list[Finding]:
    return [each for each in findings if not _ignores(sources, each.file, each.line, each.kind)]


def is_suppressed(location: ir.Location, kind: FindingKind, sources: Mapping[str, str]) -> bool:
    """By a comment on its own line, or on the line of a call that leads to it."""
    places = [(location.span.file, location.span.line)]
    places += [(call.file, call.line) for call in call_path(location)]
    return any(_ignores(sources, file, line, kind) for file, line in places)


def _ignores(sources: Mapping[str, str], file: str, line: int, kind: str) -> bool:
    # A launch that was stopped has no results, which nobody may overlook.
    return kind != FindingKind.STEP_LIMIT and kind in _comments(sources.get(file, "")).get(line, ())


@functools.lru_cache(maxsize=16)
def _comments(source: str) -> dict[int, list[str]]:
    """The words after `ignore`, by line."""
    lines = enumerate(source.split("\n") if "simtlab:" in source else (), start=1)
    return {n: _WORD.findall(found[1]) for n, text in lines if (found := _COMMENT.search(text))}
