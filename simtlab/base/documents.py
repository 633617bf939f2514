"""Reading TOML and JSON files, with errors that name the line and the likely cause."""

import json
import os
import re
import tomllib
from typing import Any

from simtlab.base.errors import LaunchError
from simtlab.base.pasted import (
    LINE_NUMBERS_CAUSE,
    SMART_QUOTES,
    SMART_QUOTES_CAUSE,
    UNICODE_SPACES,
    has_line_numbers,
)
from simtlab.base.text import printable, read_text

MAX_DOCUMENT_BYTES = 64 << 20
MAX_DOCUMENT_DEPTH = 100

_TOO_DEEP = f"nested deeper than the limit of {MAX_DOCUMENT_DEPTH} levels"
# An unclosed string matches too, so that no text is searched twice.
_STRING = r'"(?:\\.|[^"\\\n])*+"?'
_TOML_STRING_OR_COMMENT = (
    r'"""(?:\\[\s\S]|[^"\\]|"(?!""))*+"{0,5}|'
    r"'''(?:[^']|'(?!''))*+'{0,5}|"
    rf"{_STRING}|'[^'\n]*+'?|#.*"
)


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    document = _Document(path, "TOML", _TOML_STRING_OR_COMMENT)
    document.refuse(rf"(?:\.[^.=,\n]*+){{{MAX_DOCUMENT_DEPTH}}}", _TOO_DEEP)
    try:
        return tomllib.loads(document.text)
    except tomllib.TOMLDecodeError as error:
        # Only from Python 3.14 does the exception hold the place apart from its message.
        cause, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        last_line = document.line_at(len(document.text.rstrip()))
        raise document.syntax_error(int(line[1]) if line else last_line, cause) from None
    except ValueError:
        raise document.number_error() from None


def read_json(path: str | os.PathLike[str]) -> Any:
    document = _Document(path, "JSON", _STRING)
    try:
        value = json.loads(document.text)
    except json.JSONDecodeError as error:
        raise document.syntax_error(error.lineno, error.msg.removesuffix(" at")) from None
    except ValueError:
        raise document.number_error() from None
    # The json module lets the last of two equal keys win, and its hooks are told no places.
    open_objects: list[set[str]] = []
    for match in re.finditer(rf"[{{}}]|({_STRING})(\s*:)?", document.text):
        if match[0] == "{":
            open_objects.append(set())
        elif match[0] == "}":
            open_objects.pop()
        elif match[2]:
            key = json.loads(match[1])
            if key in open_objects[-1]:
                raise document.error(document.line_at(match.start()), f"duplicate key {match[1]}")
            open_objects[-1].add(key)
    return value


class _Document:
    """The text of a TOML or JSON file, made fit for its parser, and errors located in it."""

    def __init__(self, path: str | os.PathLike[str], language: str, strings: str) -> None:
        self._path = os.fspath(path)
        self._language = language
        try:
            text = read_text(path, MAX_DOCUMENT_BYTES)
        except OSError as error:
            raise LaunchError(printable(f"{self._path}: cannot read: {error.strerror}")) from None
        self.text = re.sub(f"({strings})|[{UNICODE_SPACES}]", lambda match: match[1] or " ", text)
        # The same text, position for position, with what its strings hold blotted out.
        self._outline = re.sub(strings, lambda match: "_" * len(match[0]), self.text)
        depth = 0
        for bracket in re.finditer(r"[][{}]", self._outline):
            depth += 1 if bracket[0] in "[{" else -1
            if depth > MAX_DOCUMENT_DEPTH:
                raise self.error(self.line_at(bracket.start()), _TOO_DEEP)

    def line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def error(self, line: int, cause: str) -> LaunchError:
        return LaunchError(printable(f"{self._path}:{line}: {cause}"))

    def refuse(self, pattern: str, cause: str) -> None:
        if match := re.search(pattern, self._outline):
            raise self.error(self.line_at(match.start()), cause)

    def syntax_error(self, line: int, cause: str) -> LaunchError:
        lines = self.text.split("\n")
        if has_line_numbers(lines, line):
            return self.error(line, LINE_NUMBERS_CAUSE)
        text = lines[line - 1]
        if text.lstrip().startswith("```"):
            return self.error(line, "this is a Markdown fence, pasted with the text; remove it")
        if self._language == "JSON" and text.lstrip().startswith(("//", "/*", "#")):
            return self.error(line, "JSON has no comments; remove this one, or write TOML")
        start = sum(map(len, lines[: line - 1])) + line - 1
        # A smart quote may be meant inside a string, unless that string is left open.
        suspect = text if text.count('"') % 2 else self._outline[start : start + len(text)]
        if any(quote in suspect for quote in SMART_QUOTES):
            return self.error(line, SMART_QUOTES_CAUSE)
        return self.error(line, f"not valid {self._language}: {cause[:1].lower()}{cause[1:]}")

    def number_error(self) -> LaunchError:
        """Both parsers let out Python's refusal to convert an integer of thousands of digits."""
        numbers = re.finditer("[0-9][0-9_]*", self._outline)
        longest = max(numbers, key=lambda number: len(number[0]))
        return self.error(self.line_at(longest.start()), "this number has too many digits")
