"""Text for people: labelled paragraphs and tables, in colour on a terminal.

All text passes through `printable`, and none is read as markup. Lines are wrapped only on a
terminal, so that a pipe gets each message whole.
"""

from collections.abc import Sequence
from typing import IO

from rich.console import Console
from rich.text import Text

from simtlab.base.text import printable

# Text, or text and its style
Piece = str | tuple[str, str]
Cell = Piece | list[Piece]

LABEL_WIDTH = 10
_WIDEST = 120  # Longer lines are hard to read.
_GAP = "  "


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with status 1, which means findings here.


def _text(*pieces: Piece) -> Text:
    styled = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
    return Text.assemble(*((printable(text).expandtabs(4), style) for text, style in styled))


class Screen:
    def __init__(self, file: IO[str] | None = None, *, is_listing: bool = False) -> None:
        """A listing is wrapped in a pipe too, which then most likely leads to a pager."""
        # In a notebook, rich would draw into the cell and leave `file` empty.
        self._console = _Console(
            file=file, markup=False, emoji=False, highlight=False, force_jupyter=False
        )
        self.is_terminal = self._console.is_terminal
        self._wraps = is_listing or self.is_terminal
        self.width = min(self._console.width, _WIDEST) if self._wraps else _WIDEST
        self.has_unicode = self._console.encoding.startswith("utf")

    def line(self, *pieces: Piece) -> None:
        """One line, as it is."""
        self._print(_text(*pieces))

    def verbatim(self, text: str) -> None:
        """Any amount of plain text, which rich would be slow to lay out."""
        print(printable(text).removesuffix("\n"), file=self._console.file)

    def measure(self, text: str) -> int:
        """The columns that `text` takes."""
        return _text(text).cell_len

    def paragraph(self, *pieces: Piece, label: Piece = "", indent: int = 0, hang: int = 0) -> None:
        """Wrapped text, with `label` in its first line's margin and later lines `hang` deeper."""
        text = _text(*pieces)
        width = max(self.width - indent - hang, 20)
        margin = _text(label)
        margin.pad_right(indent - margin.cell_len)
        for line in text.wrap(self._console, width) if self._wraps else text.split():
            self._print(margin + line)
            margin = Text(" " * (indent + hang))

    def labelled(self, label: str, *pieces: Piece) -> None:
        self.paragraph(*pieces, label=(label, "bold"), indent=LABEL_WIDTH)

    def table(
        self,
        rows: Sequence[Sequence[Cell]],
        align: str,
        label: str = "",
        indent: int = 0,
        wrap: bool = False,
    ) -> None:
        """`align` has `<` or `>` for each column. The last is cut, or wrapped, to fit."""
        cells = [[_text(*c) if isinstance(c, list) else _text(c) for c in row] for row in rows]
        widths = [max(cell.cell_len for cell in column) for column in zip(*cells, strict=True)]
        for index, (*leading, last) in enumerate(cells):
            line = _text((label if index == 0 else "", "bold"))
            line.pad_right((LABEL_WIDTH if label else indent) - line.cell_len)
            for cell, width, side in zip(leading, widths, align, strict=False):
                (cell.pad_right if side == "<" else cell.pad_left)(width - cell.cell_len)
                line += cell + _GAP
            if align[-1] == ">":
                last.pad_left(widths[-1] - last.cell_len)
            self._finish_row(line, last, wrap)

    def _finish_row(self, line: Text, last: Text, wrap: bool) -> None:
        room = max(self.width - line.cell_len, 16)
        if not wrap:
            last.truncate(room, overflow="ellipsis" if self.has_unicode else "crop")
        for part in last.wrap(self._console, room) if wrap and self._wraps else [last]:
            self._print(line + part)
            line = Text(" " * line.cell_len)

    def bar(self, fraction: float, width: int) -> str:
        if not self.has_unicode:
            return "#" * round(fraction * width)
        whole, eighths = divmod(round(fraction * width * 8), 8)
        return "\u2588" * whole + (chr(0x2590 - eighths) if eighths else "")

    def mark(self, is_good: bool) -> Piece:
        if is_good:
            return ("\u2713 " if self.has_unicode else "ok "), "bold green"
        return ("\u2717 " if self.has_unicode else "FAILED "), "bold red"

    def _print(self, text: Text) -> None:
        text.rstrip()
        self._console.print(text, soft_wrap=True)


def heading(*titles: str) -> list[Piece]:
    return [(title, "dim") for title in titles]
