"""Text as people save, paste and misspell it. Every package may import this module."""

import codecs
import errno
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from simtlab.errors import LaunchError

MAX_DOCUMENT_BYTES = 64 << 20
MAX_DOCUMENT_DEPTH = 100

# The inside of a character class: no-break, typographic and zero-width spaces.
UNICODE_SPACES = r"\xa0\u1680\u2000-\u200d\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
SMART_QUOTES = "\u201c\u201d\u201e\u201f\u2018\u2019\u201a\u201b\xab\xbb"
SMART_QUOTES_CAUSE = "smart quotes, as a word processor writes them; use plain \" or ' instead"
LINE_NUMBERS_CAUSE = "these lines start with a pasted column of line numbers; remove it"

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

    A number before a comma, a sign or `=` belongs to a table, a sum or a key, and is not one.
    """
    numbered = re.compile(r"\s*([0-9]{1,7})(?:[:|\u2502]|[.)]?(?!\S)(?!\s*[-+,=]))")
    starts = (numbered.match(text) for text in lines[max(line - 2, 0) : line + 1])
    numbers = [int(start[1]) if start else None for start in starts]
    own = min(line - 1, 1)
    if not 0 <= own < len(numbers) or (number := numbers[own]) is None:
        return False
    return number - 1 in numbers[:own] or number + 1 in numbers[own + 1 :]


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    import tomllib

    strings = r'''"""(?:\\[\s\S]|[^\\])*?(?:"""|\\?\Z)|\'\'\'[\s\S]*?(?:\'\'\'|\Z)|'[^'\n]*|#.*'''
    strings = strings.replace(r"'[^'\n]*", r"'[^'\n]*'?")
    table: dict[str, Any] = _read_document(path, "TOML", tomllib.loads, f"{strings}|{_STRING}")
    return table


def read_json(path: str | os.PathLike[str]) -> Any:
    import json

    def parse(text: str) -> Any:
        try:
            return json.loads(text, object_pairs_hook=_without_duplicates)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{error.msg} (at line {error.lineno}, column {error.colno})"
            ) from None

    return _read_document(path, "JSON", parse, _STRING)


_STRING = r'"(?:\\.|[^"\\\n])*+"?'


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("duplicate key")
    return table


def _read_document(
    path: str | os.PathLike[str], language: str, parse: Callable[[str], Any], strings: str
) -> Any:
    try:
        return parse(read_text(path, MAX_DOCUMENT_BYTES))
    except (OSError, ValueError, RecursionError) as error:
        raise LaunchError(printable(f"{path}: not valid {language}: {error}")) from None
