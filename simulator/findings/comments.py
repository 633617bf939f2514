"""Comments that silence findings on their line: `// simtlab: ignore data-race, uninitialized`."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.base.spelling import suggest
from simtlab.base.text import printable
from simtlab.ir.spans import Span
from simtlab.simulator.findings.making import call_path
from simtlab.simulator.results import FindingKind, WarningKind

_KINDS = frozenset(map(str, [*FindingKind, *WarningKind]))
_LITERAL_OR_COMMENT = re.compile(
    r""" "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+'
       | //(?P<line>[^\n]*+) | /\*(?P<block>.*?)(?:\*/|\Z) """,
    re.VERBOSE | re.DOTALL,
)
_REQUEST = re.compile(r"\bsimtlab[ \t]*:[ \t]*ignore(?![a-z])(.*)", re.IGNORECASE)
_WORD = re.compile(r"(?P<before>\W*+)(?P<word>\w[\w-]*+)(?P<more>(?=[ \t]+\w))?")


class Selection(NamedTuple):
    """Either all that the comments in `sources` silence, or all that they do not."""

    sources: Mapping[str, str]
    is_silenced: bool = False

    def includes(self, kind: FindingKind | WarningKind, *locations: ir.Location) -> bool:
        """A comment works on the line of any of the locations, or of a call that leads to one."""
        lines = [(each.span.file, each.span.line) for each in locations]
        lines += [(call.file, call.line) for each in locations for call in call_path(each)]
        ignored = (_ignored(file, self.sources.get(file, "")).get(line, ()) for file, line in lines)
        return any(kind in kinds for kinds in ignored) == self.is_silenced


def is_silenced(kind: str, place: Span, sources: Mapping[str, str]) -> bool:
    """For a line of a host program. No build checks its comments, so a bad one does nothing."""
    try:
        return kind in _ignored(place.file, sources.get(place.file, "")).get(place.line, ())
    except CompileError:
        return False


def count_comments(sources: Mapping[str, str]) -> int:
    """Raises a CompileError at one that names an unknown kind."""
    return sum(len(_ignored(file, source)) for file, source in sources.items())


@functools.lru_cache(maxsize=256)
def _ignored(file: str, source: str) -> dict[int, frozenset[str]]:
    """The kinds that are silenced on each line."""
    ignored: dict[int, frozenset[str]] = {}
    line, counted = 1, 0
    for request in _requests(source):
        line, counted = line + source.count("\n", counted, request.start()), request.start()
        kinds = frozenset(_kinds_named(request, file, line)) or _KINDS
        ignored[line] = kinds.union(ignored.get(line, ()))
    return ignored


def _requests(source: str) -> Iterator[re.Match[str]]:
    for token in _LITERAL_OR_COMMENT.finditer(source) if _REQUEST.search(source) else ():
        if token.lastgroup:
            yield from _REQUEST.finditer(source, *token.span(token.lastgroup))


def _kinds_named(request: re.Match[str], file: str, line: int) -> Iterator[str]:
    """The list may stand in any punctuation, and ends where a remark begins."""
    source, position = request.string, request.start(1)
    while found := _WORD.match(source, position, request.end()):
        word, is_first = found["word"].lower(), position == request.start(1)
        if not is_first and re.search(r"[^\s,|+&/'\"`]", found["before"]):
            return
        if word not in _KINDS:
            is_listed = "," in found["before"] and found["more"] is None
            if is_first or is_listed or suggest(word, _KINDS):
                raise _unknown_kind(found, file, line)
            if word != "and":
                return
        else:
            yield word
        position = found.end()


def _unknown_kind(found: re.Match[str], file: str, line: int) -> CompileError:
    word, source, start = found["word"][:60], found.string, found.start("word")
    close = suggest(word, _KINDS)
    advice = f"did you mean '{close}'?" if close else f"the kinds are {', '.join(sorted(_KINDS))}"
    message = f"`simtlab: ignore` names '{printable(word)}', which is no kind of finding; {advice}"
    return CompileError(message, file, line, start - source.rfind("\n", 0, start))
