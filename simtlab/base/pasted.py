"""What comes along when text is pasted from a web page, a slide or a word processor."""

import re
from collections.abc import Sequence

# The inside of a character class: no-break, typographic and zero-width spaces.
UNICODE_SPACES = r"\xa0\u1680\u2000-\u200d\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
SMART_QUOTES = "\u201c\u201d\u201e\u201f\u2018\u2019\u201a\u201b\xab\xbb"
SMART_QUOTES_CAUSE = "smart quotes, as a word processor writes them; use plain \" or ' instead"
LINE_NUMBERS_CAUSE = "these lines start with a pasted column of line numbers; remove it"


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
