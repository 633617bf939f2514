"""The text of every file in a compilation, and diagnostics that quote it."""

import re
import unicodedata
from bisect import bisect_right, insort
from collections.abc import Sequence

from simtlab.base.errors import CompileError
from simtlab.base.pasted import LINE_NUMBERS_CAUSE, has_line_numbers
from simtlab.base.text import printable
from simtlab.ir.spans import Span

_EXCERPT_WIDTH = 120
_MESSAGE_LENGTH = 2000
_TAB_WIDTH = 4
_MAX_WARNINGS = 200


class Sources:
    """Spans always name real lines of `texts`; `#line` changes only what diagnostics call them.

    The two switches are the build options `-Werror` and `-w`.
    """

    def __init__(self, *, warnings_are_errors: bool = False, no_warnings: bool = False) -> None:
        self.texts: dict[str, str] = {}
        self.warnings: list[str] = []
        self.warnings_are_errors = warnings_are_errors
        self.no_warnings = no_warnings
        self._split_texts: dict[str, tuple[str, list[str]]] = {}
        self._renumberings: dict[str, list[tuple[int, str, int]]] = {}
        self._warned: set[tuple[Span, str]] = set()

    def error(
        self, span: Span, message: str, notes: Sequence[tuple[Span, str]] = ()
    ) -> CompileError:
        if self.has_line_numbers(span):
            message, notes = LINE_NUMBERS_CAUSE, ()
        parts = [self._excerpt(span), *(self._remark(at, "note", note) for at, note in notes)]
        file, line = self.presumed_place(span)
        return CompileError(_tidy(message), file, line, span.column, "\n".join(filter(None, parts)))

    def warn(self, span: Span, message: str) -> None:
        if self.no_warnings or (span, message) in self._warned:
            return
        if self.warnings_are_errors:
            raise self.error(span, f"{message} [-Werror]")
        if len(self.warnings) < _MAX_WARNINGS:
            self._warned.add((span, message))
            self.warnings.append(self._remark(span, "warning", message))
        elif len(self.warnings) == _MAX_WARNINGS:
            self.warnings.append(self._remark(span, "note", "further warnings are not shown"))

    def has_line_numbers(self, span: Span) -> bool:
        """Whether the text around `span` was pasted along with its line numbers."""
        return has_line_numbers(self._lines(span.file), span.line)

    def text_between(self, first: Span, last: Span) -> str:
        """The source from the start of `first` to the end of `last`, with whitespace squeezed."""
        end = (last.line, last.column + last.length)
        if last.file != first.file or end < (first.line, first.column + first.length):
            last = first  # A macro has put its arguments in another order.
        lines = self._lines(first.file)[max(first.line - 1, 0) : last.line]
        if not lines:
            return ""
        lines[-1] = lines[-1][: last.column - 1 + last.length]
        lines[0] = lines[0][first.column - 1 :]
        return " ".join("\n".join(lines).replace("\\\n", "").split())

    def renumber(self, file: str, line: int, presumed_file: str, presumed_line: int) -> None:
        """Record a `#line` directive that takes effect at `line` of `file`."""
        insort(self._renumberings.setdefault(file, []), (line, presumed_file, presumed_line))

    def presumed_place(self, span: Span) -> tuple[str, int]:
        """The file and line of `span` as `#line` directives would have them."""
        renumberings = self._renumberings.get(span.file, [])
        if earlier := bisect_right(renumberings, (span.line + 1,)):
            start, file, line = renumberings[earlier - 1]
            return file, line + span.line - start
        return span.file, span.line

    def _lines(self, file: str) -> list[str]:
        text = self.texts.get(file)
        if text is None:
            return []
        if file not in self._split_texts or self._split_texts[file][0] is not text:
            self._split_texts[file] = (text, text.split("\n"))
        return self._split_texts[file][1]

    def _remark(self, span: Span, severity: str, message: str) -> str:
        file, line = self.presumed_place(span)
        heading = f"{printable(file)}:{line}:{span.column}: {severity}: {_tidy(message)}"
        return f"{heading}\n{self._excerpt(span)}".rstrip("\n")

    def _excerpt(self, span: Span) -> str:
        """The line of `span`, cut to a window if long, above a caret and tildes."""
        lines = self._lines(span.file)
        if not 1 <= span.line <= len(lines):
            return ""
        line = lines[span.line - 1]
        start = max(span.column - 1, 0)
        left = 0 if start < _EXCERPT_WIDTH - 20 else start - _EXCERPT_WIDTH // 2
        right = left + _EXCERPT_WIDTH
        opening = "..." if left else ""
        indent = _width(_display(opening + line[left:start]))
        marked = _width(_display(opening + line[left : min(start + span.length, right)])) - indent
        shown = _display(opening + line[left:right]) + ("..." if len(line) > right else "")
        return f"{shown.rstrip()}\n{' ' * indent}^{'~' * (marked - 1)}"


def _tidy(message: str) -> str:
    """Messages quote the user's tokens, which may be of any length and hold anything."""
    if len(message) > _MESSAGE_LENGTH:
        message = f"{message[: _MESSAGE_LENGTH // 2]} ... {message[-_MESSAGE_LENGTH // 2 :]}"
    return printable(message)


def _display(text: str) -> str:
    return printable(re.sub(r"[^\S\t]", " ", text)).expandtabs(_TAB_WIDTH)


def _width(text: str) -> int:
    """Terminal cells: East Asian characters take two and combining accents none."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
