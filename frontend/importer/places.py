"""Turns debug information's places into the IR's locations, and folds libraries out of them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from simtlab import ir
from simtlab.base.text import read_text
from simtlab.frontend.importer import form, markers
from simtlab.frontend.importer.spelling import expression_at, token_at
from simtlab.ir.editing import rebuild
from simtlab.ir.spans import Span

MAX_SOURCE_BYTES = 16 << 20
MAX_LINE = 1_000_000

# What reports name by the function that the user called
_NAMED = (ir.Atomic, ir.Barrier, ir.Fence, ir.Collective, ir.Transfer, ir.Wait, ir.Assert)


def source_text(path: str) -> str:
    """Empty if the file is gone, as when a program was built on another machine."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            return read_text(path, MAX_SOURCE_BYTES)
    return ""


class Texts:
    """The files that a module names."""

    def __init__(self) -> None:
        self.libraries: set[str] = set()
        self._files: dict[str, form.File] = {}
        self._lines: dict[str, list[str]] = {}

    def text(self, file: form.File) -> str:
        return source_text(file.path) if file.text is None else file.text

    def span(self, place: form.Place, *, is_expression: bool = False) -> Span:
        """The token at the place, or the whole expression that is accessed or called there."""
        file, line, column = place.file, min(max(place.line, 1), MAX_LINE), place.column
        self._files.setdefault(file.path, file)
        if file.is_library:
            self.libraries.add(file.path)
            return Span(file.path, line, max(column, 1))
        text = self._line(file.path, line)
        if not column:
            return Span(file.path, line, len(text) - len(text.lstrip()) + 1, len(text.strip()) or 1)
        # Compilers count columns in bytes.
        start = len(text.encode(errors="replace")[: column - 1].decode(errors="ignore"))
        found = expression_at(text, start) if is_expression else None
        found = found or token_at(text, start)
        return Span(file.path, line, found.start + 1, len(found))

    def spelling(self, span: Span) -> str:
        """The text of a span that is an expression."""
        if span.file in self.libraries or span.file not in self._files:
            return ""
        text = self._line(span.file, span.line)[span.column - 1 :][: span.length]
        return text if any(map(str.isalpha, text)) and not text.startswith(("%", "Op")) else ""

    def _line(self, path: str, number: int) -> str:
        if path not in self._lines:
            self._lines[path] = self.text(self._files[path]).split("\n")
        lines = self._lines[path]
        return lines[number - 1] if number <= len(lines) else ""


class Locations:
    """Those of one function, in which the compiler may have inlined others."""

    def __init__(self, texts: Texts, frame: ir.Frame) -> None:
        self._texts = texts
        self._frame = frame
        self._frames: dict[tuple[int, str], ir.Frame] = {}
        self._known: dict[tuple[form.Place, bool], ir.Location] = {}

    def of(self, place: form.Place, *, is_expression: bool = False) -> ir.Location:
        key = (place, is_expression)
        if key not in self._known:
            span = self._texts.span(place, is_expression=is_expression)
            self._known[key] = ir.Location(span, self.frame(place))
        return self._known[key]

    def frame(self, place: form.Place) -> ir.Frame:
        if place.inlined_at is None:
            return self._frame
        # Equal places may be different calls, as in a macro.
        key = (id(place.inlined_at), place.scope.function if place.scope else "")
        if key not in self._frames:
            self._frames[key] = ir.Frame(key[1], self.of(place.inlined_at, is_expression=True))
        return self._frames[key]


class Folding:
    """Moves each instruction of a library to the user's call, and drops the library's frames."""

    def __init__(self, texts: Texts, home: ir.Location) -> None:
        """`home` takes the code that no call of the user's leads to."""
        self._texts = texts
        self._home = home
        self._frames: dict[ir.Frame, ir.Frame] = {home.frame: home.frame}
        self._entries: dict[ir.Frame, tuple[ir.Location, str]] = {}
        self._calls: dict[tuple[ir.Location, ir.BuiltinCall | None], ir.BuiltinCall] = {}

    def hides(self, span: Span) -> bool:
        return span.file in self._texts.libraries

    def frame(self, frame: ir.Frame) -> ir.Frame:
        if frame not in self._frames:
            site = frame.call_site and self._outside(frame.call_site)[0]
            self._frames[frame] = ir.Frame(frame.function, site)
        return self._frames[frame]

    def instruction(self, original: ir.Instruction) -> ir.Instruction:
        location, function = self._outside(original.location)
        call, changes = original.location.call, {}
        if function or call or (isinstance(original, ir.Access) and not original.text):
            text = self._texts.spelling(location.span)
            if isinstance(original, ir.Access | markers.Copy | markers.Clear):
                changes["text"] = text
            if call or (function and isinstance(original, _NAMED)):
                location = location._replace(call=self._call(location, call, function, text))
        return rebuild(original, original.result, original.operands, location, **changes)

    def _call(
        self, location: ir.Location, inner: ir.BuiltinCall | None, function: str, text: str
    ) -> ir.BuiltinCall:
        if (location, inner) not in self._calls:
            call = inner or ir.BuiltinCall(function, is_transparent=True)
            name = function.partition("<")[0] if function[:8] != "operator" else function
            self._calls[location, inner] = replace(
                call, name=name or call.name, text=text or call.text
            )
        return self._calls[location, inner]

    def _outside(self, location: ir.Location) -> tuple[ir.Location, str]:
        """The nearest place in the user's source, and the library's function called there."""
        span, frame, _ = location
        if not self.hides(span):
            return ir.Location(span, self.frame(frame)), ""
        if frame not in self._entries:
            outside, function = (
                self._outside(frame.call_site) if frame.call_site else (self._home, "")
            )
            self._entries[frame] = outside, function or frame.function * bool(frame.call_site)
        return self._entries[frame]
