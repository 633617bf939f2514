"""Splits a text of build options, for the compiler and for whatever records or compares them."""

import re
from collections.abc import Iterator

_WITH_OPERAND = ("-D", "-U", "-I")

# Quoting is the shell's, but for two things that hosts rely on: a backslash in a path stays, and
# so do the quotes of a character constant, as in -D SEPARATOR=','.
_PIECE = re.compile(
    r"""(?P<space>[\s\0\ufeff\u200b]+)
      | (?P<character>(?<=[=(,])'(?:\\.|[^'\\])')
      | "(?P<double_quoted>(?:\\.|[^"\\])*+)"
      | '(?P<single_quoted>[^']*+)'
      | \\(?P<escaped>["' ])
      | (?P<unclosed>["'])
      | (?P<plain>.)""",
    re.VERBOSE | re.DOTALL,
)


class UnclosedQuoteError(ValueError):
    def __init__(self, position: int) -> None:
        super().__init__("this quote is never closed")
        self.position = position


def options_in(text: str) -> Iterator[tuple[str, str, range]]:
    """Each option, its operand whether joined or apart, and where in `text` its last word is."""
    words = _words(text)
    for word, place in words:
        option, operand = (word[:2], word[2:]) if word.startswith(_WITH_OPERAND) else (word, "")
        if word in _WITH_OPERAND:
            operand, place = next(words, ("", place))
        yield option, operand, place


def _words(text: str) -> Iterator[tuple[str, range]]:
    pieces: list[str] = []
    start = 0
    for match in _PIECE.finditer(text + "\n"):
        kind = str(match.lastgroup)
        if kind == "unclosed":
            raise UnclosedQuoteError(match.start())
        if kind == "double_quoted":
            pieces.append(match[kind].replace('\\"', '"'))
        elif kind != "space":
            pieces.append(match[kind])
        else:
            if word := "".join(pieces):
                yield word, range(start, match.start())
            pieces, start = [], match.end()
