"""Text as people save, paste and misspell it. Every package may import this module."""

import codecs
import errno
import io
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from simtlab.base.errors import LaunchError

MAX_DOCUMENT_BYTES = 64 << 20
MAX_DOCUMENT_DEPTH = 100

# The inside of a character class: no-break, typographic and zero-width spaces.
UNICODE_SPACES = r"\xa0\u1680\u2000-\u200d\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
SMART_QUOTES = "\u201c\u201d\u201e\u201f\u2018\u2019\u201a\u201b\xab\xbb"
SMART_QUOTES_CAUSE = "smart quotes, as a word processor writes them; use plain \" or ' instead"
LINE_NUMBERS_CAUSE = "these lines start with a pasted column of line numbers; remove it"

_FORMULA_STARTS = ("=", "+", "-", "@")
_TOO_DEEP = f"nested deeper than the limit of {MAX_DOCUMENT_DEPTH} levels"
# An unclosed string matches too, so that no text is searched twice.
_STRING = r'"(?:\\.|[^"\\\n])*+"?'
_TOML_STRING_OR_COMMENT = (
    r'"""(?:\\[\s\S]|[^"\\]|"(?!""))*+"{0,5}|'
    r"'''(?:[^']|'(?!''))*+'{0,5}|"
    rf"{_STRING}|'[^'\n]*+'?|#.*"
)

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Which of every four bytes are zero when ASCII is stored in each wide encoding.
_ZERO_BYTES = {
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or, failing those, Windows-1252, and `normalise` the text."""
    if encoding := _wide_encoding(data):
        return normalise(data.decode(encoding, errors="replace"))
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return normalise(data.decode())
    except UnicodeDecodeError:
        return normalise("".join(map(_decode_line, data.splitlines(keepends=True))))


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    columns = [data[offset:4096:4] for offset in range(4)]
    first, second, third, fourth = (2 * column.count(0) > len(column) for column in columns)
    return _ZERO_BYTES.get((first, second, third, fourth))


def _decode_line(line: bytes) -> str:
    """Lines are decoded apart because files that passed through several editors mix encodings."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


def normalise(text: str) -> str:
    """Drop a byte-order mark and a closing NUL or Ctrl-Z, and end every line with LF."""
    return text.lstrip("\ufeff").rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | os.PathLike[str], max_bytes: int) -> str:
    """The decoded file. Raises OSError, also for a file that is too large or has no end."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except ValueError:
        raise OSError(errno.EINVAL, "Not a valid file name") from None
    if len(data) > max_bytes:
        raise OSError(errno.EFBIG, f"Larger than the limit of {max_bytes >> 20} MiB")
    return decode_text(data)


def printable(text: str) -> str:
    """Spell out control and invisible characters, such as `\\x1b`. Tabs and newlines stay."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character in "\t\n" else ascii(character)[1:-1]
        for character in text
    )


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    import csv

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    # Where `;` is the separator, a cell starts after that too.
    parts = " ".join(printable(value).split()).split(";")
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts
    )


def split_list(text: str) -> list[str]:
    """At each comma that is outside brackets, so that `min(lanes, 8)` is one value."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def suggest(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `name` most likely misspells, if any is close: one slip in three."""
    if len(name) > 100:
        return None
    allowed = (len(name) + 1) // 3 if len(name) > 2 else 0
    lowered = name.lower()
    letters = set(lowered)
    ranked = [
        (_edit_distance(lowered, candidate.lower()), abs(len(candidate) - len(name)), candidate)
        for candidate in candidates
        if candidate != name
        and abs(len(candidate) - len(name)) <= allowed
        and len(letters.difference(candidate.lower())) <= allowed
    ]
    distance, _, best = min(ranked, default=(0, 0, None))
    return best if distance <= allowed else None


def _edit_distance(one: str, other: str) -> int:
    """Insertions, deletions, replacements and swaps of neighbours count one each."""
    older: list[int] = []
    above = list(range(len(other) + 1))
    for i, letter in enumerate(one):
        row = [i + 1]
        for j, other_letter in enumerate(other):
            cost = min(row[j] + 1, above[j + 1] + 1, above[j] + (letter != other_letter))
            if i and j and letter == other[j - 1] and other_letter == one[i - 1]:
                cost = min(cost, older[j - 1] + 1)
            row.append(cost)
        older, above = above, row
    return above[-1]


def has_line_numbers(lines: Sequence[str], line: int) -> bool:
    """Whether `line` (from 1) and its neighbours start with numbers that count up.

    A number before a comma or an operator belongs to a table or a sum, and is not one.
    """
    if line <= 2 and _counts_from_the_top(lines):
        return True
    numbered = re.compile(r"\s*([0-9]{1,7})(?:[:|\u2502]|[.)]?(?!\S)(?!\s*[-+*,=]))")
    starts = (numbered.match(text) for text in lines[max(line - 2, 0) : line + 1])
    numbers = [int(start[1]) if start else None for start in starts]
    own = min(line - 1, 1)
    if not 0 <= own < len(numbers) or (number := numbers[own]) is None:
        return False
    return number - 1 in numbers[:own] or number + 1 in numbers[own + 1 :]


def _counts_from_the_top(lines: Sequence[str]) -> bool:
    """From a web page, the numbers may come joined to their lines, or on lines of their own."""
    starts = [re.match(r"\s*0*([12])(?![0-9.]|\w*\s*[-+*,=])", text) for text in lines[:3]]
    numbers = [start[1] if start else None for start in starts]
    return numbers[:1] == ["1"] and "2" in numbers


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    import tomllib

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
    import json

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
