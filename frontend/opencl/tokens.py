"""The tokens that the preprocessor hands to the parser."""

from enum import Enum, auto
from typing import NamedTuple

from simtlab.ir.spans import Span


class TokenKind(Enum):
    NAME = auto()  # Keywords too: the preprocessor does not know them.
    NUMBER = auto()
    CHARACTER = auto()
    STRING = auto()
    PUNCTUATOR = auto()
    PRAGMA = auto()  # A whole `#pragma` or `_Pragma`; the text is what follows the word.
    OTHER = auto()  # A character that C has no use for: an error if it reaches the parser.


class Token(NamedTuple):
    """A token from a macro's body has the span of the outermost use of that macro."""

    kind: TokenKind
    text: str
    span: Span
    space_before: bool = False
