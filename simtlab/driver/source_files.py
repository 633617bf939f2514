"""A path that an editor can open, for source text that a host has passed as strings."""

import dataclasses
import hashlib
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from simtlab.base.cache import cache_directory
from simtlab.base.files import write_atomically
from simtlab.base.text import normalise, read_text
from simtlab.simulator.results import Finding, Related

_UNNAMED = re.compile(r"<program [\d.]+>")
_SUFFIXES = (".cl", ".ocl", ".opencl", ".clh", ".h", ".inc", ".kernel")
_MOST_ENTRIES = 20_000  # That one search looks at
_MOST_BYTES = 16 << 20

Place = TypeVar("Place", Finding, Related)


class _Piece(NamedTuple):
    """A file whose whole text is part of a program's."""

    path: str
    lines: range  # Within the program
    skipped_lines: int  # Blank ones, at the top of the file


class SourceFiles:
    def __init__(self) -> None:
        self.texts: dict[str, str] = {}  # By name or path
        self.binaries: dict[str, bytes] = {}  # SPIR-V modules, by name
        self.hints: dict[Path, None] = {}  # Files, and folders to search, likeliest first
        self._pieces: dict[str, list[_Piece]] = {}

    def add(self, sources: Mapping[str, str]) -> None:
        self.texts.update(sources)

    def read(self, path: str) -> None:
        with suppress(OSError):
            self.texts[path] = read_text(path, _MOST_BYTES)

    def relocate(self, finding: Finding) -> Finding:
        related = tuple(map(self._moved, finding.related))
        moved = self._moved(finding)
        fix = finding.fix and self._renumbered(finding.fix, finding.file, moved.file)
        return dataclasses.replace(moved, related=related, fix=fix)

    def relocate_text(self, message: str) -> str:
        def moved(match: re.Match[str]) -> str:
            return "{}:{}".format(*self.locate(match[1], int(match[2])))

        return re.sub(rf"({_UNNAMED.pattern}):(\d+)", moved, message)

    def locate(self, name: str, line: int) -> tuple[str, int]:
        if not (_UNNAMED.fullmatch(name) and self.texts.get(name)):
            return name, line
        if name not in self._pieces:
            self._pieces[name] = list(self._find_pieces(normalise(self.texts[name])))
        pieces = [piece for piece in self._pieces[name] if line in piece.lines]
        if not pieces:
            return self._saved_copy(name), line
        piece = max(pieces, key=lambda each: len(each.lines))
        return piece.path, line - piece.lines.start + piece.skipped_lines + 1

    def _moved(self, place: Place) -> Place:
        file, line = self.locate(place.file, place.line)
        message = self._renumbered(place.message, place.file, file)
        return dataclasses.replace(place, file=file, line=line, message=message)

    def _renumbered(self, words: str, name: str, shown: str) -> str:
        """Words that speak of other lines of `name`, for a place that is now in `shown`."""

        def moved(match: re.Match[str]) -> str:
            file, line = self.locate(name, int(match[1]))
            return f"line {line}" + f" of {Path(file).name}" * (file != shown)

        return re.sub(r"\bline (\d+)\b(?! of)", moved, self.relocate_text(words))

    def _find_pieces(self, program: str) -> Iterator[_Piece]:
        """Hosts often join several files, or put macros before one."""
        for path in itertools.islice(_files_in(list(self.hints)), _MOST_ENTRIES):
            with suppress(OSError):
                if not (path.suffix in _SUFFIXES or path in self.hints) or not path.is_file():
                    continue
                if path.stat().st_size > 4 * len(program) + 4:  # No encoding takes more.
                    continue
                text = normalise(read_text(path, _MOST_BYTES))
                body = text.lstrip("\n").rstrip()
                if body and (start := f"\n{program}".find(f"\n{body}")) >= 0:
                    first = program.count("\n", 0, start) + 1
                    self.texts[str(path)] = text
                    lines = range(first, first + body.count("\n") + 1)
                    yield _Piece(str(path), lines, len(text) - len(text.lstrip("\n")))

    def _saved_copy(self, name: str) -> str:
        text, cache = self.texts[name], cache_directory()
        if cache is None:
            return name
        content = text.encode(errors="replace")
        path = cache / "programs" / f"{hashlib.sha256(content).hexdigest()[:12]}.cl"
        if str(path) not in self.texts:
            try:
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, content, mode=0o444)  # Editing it would change nothing.
            except OSError:
                return name
            self.texts[str(path)] = text
        return str(path)


def _files_in(places: Sequence[Path]) -> Iterator[Path]:
    """Breadth first, so that a large tree cannot hide what is near."""
    waiting, seen = list(places), set(places)
    for place in waiting:
        yield place
        with suppress(OSError), os.scandir(place) as entries:
            names = [each.name for each in itertools.islice(entries, _MOST_ENTRIES)]
            inner = [place / name for name in sorted(names) if not name.startswith(".")]
            waiting += [path for path in inner if path not in seen]
            seen.update(inner)
