"""Finding and reading included files."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from simtlab.base.text import read_text
from simtlab.frontend.opencl.preprocessor.lexer import Line, read_lines
from simtlab.frontend.opencl.preprocessor.limits import MAX_FILE_SIZE
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span


class File(NamedTuple):
    name: str
    lines: list[Line]
    guard: str | None  # While this macro is defined, the file is as good as empty.


class Includes:
    def __init__(
        self, main: str, paths: Sequence[str], headers: Mapping[str, str], sources: Sources
    ) -> None:
        self._paths = [*paths, "."] if main.startswith("<") else list(paths)
        self._headers = headers
        self._sources = sources
        self._files: dict[str, File] = {}

    def find(self, name: str, angled: bool, includer: str) -> str | None:
        """The name under which an in-memory header or a file is known, if there is one."""
        name = name.replace("\\", "/")
        beside = Path(includer).parent
        for header in (os.path.normpath(beside / name), name):
            if header in self._headers:
                return header
        for folder in self._folders(angled, includer):
            path = str(Path(folder, name))
            # Unlike Path's methods, these answer False for a name that the system refuses.
            is_file = os.path.exists(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112
            if is_file or path in self._headers:
                return path
        return None

    def not_found(self, name: str, angled: bool, includer: str) -> str:
        if angled and name.removesuffix(".h") in _C_LIBRARY:
            return f"'{name}' file not found: OpenCL C has no C library, and needs no headers"
        folders = ", ".join(dict.fromkeys(f"'{path}'" for path in self._folders(angled, includer)))
        return f"'{name}' file not found in {folders}; add its folder with -I"

    def identity(self, name: str) -> str:
        """The same for every name of one file."""
        return name if name in self._headers or "\0" in name else os.path.realpath(name)

    def read(self, name: str, directive: Span) -> File:
        identity = self.identity(name)
        if identity not in self._files:
            lines = read_lines(self._text(name, directive), name, self._sources)
            self._files[identity] = File(name, lines, _guard(lines))
        return self._files[identity]

    def _folders(self, angled: bool, includer: str) -> list[str]:
        beside = [] if includer.startswith("<") else [str(Path(includer).parent)]
        return self._paths + beside if angled else beside + self._paths

    def _text(self, name: str, directive: Span) -> str:
        if name in self._headers:
            return self._headers[name]
        if not Path(name).is_file():  # Opening a pipe or a terminal could wait for ever.
            raise self._sources.error(directive, f"cannot include '{name}': Not a regular file")
        try:
            return read_text(name, MAX_FILE_SIZE)
        except OSError as error:
            cause = f"cannot include '{name}': {error.strerror}"
            raise self._sources.error(directive, cause) from None


_C_LIBRARY = ("assert", "float", "limits", "math", "stdbool", "stddef", "stdint", "stdio", "stdlib")


def directive_name(line: Line) -> str | None:
    """The word after the `#` that starts a directive; None for a line of text."""
    if line[0].text != "#":
        return None
    return line[1].text if len(line) > 1 else ""


def _guard(lines: list[Line]) -> str | None:
    """The macro of an `#ifndef` or `#if !defined` that encloses all the lines."""
    match [token.text for token in lines[0][:8]] if lines else []:
        case (
            ["#", "ifndef", macro]
            | ["#", "if", "!", "defined", macro]
            | ["#", "if", "!", "defined", "(", macro, ")"]
        ):
            pass
        case _:
            return None
    depth = 0
    for line in lines[:-1]:
        name = directive_name(line) or ""
        depth += (name in ("if", "ifdef", "ifndef")) - (name == "endif")
        if depth == 0 or (depth == 1 and name.startswith("el")):
            return None
    return macro if directive_name(lines[-1]) == "endif" else None
