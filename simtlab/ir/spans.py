"""Places in the source."""

from typing import NamedTuple


class Span(NamedTuple):
    """`length` characters of a source line. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    length: int = 1
