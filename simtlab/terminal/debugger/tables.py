"""Values and types that take more than a line: tiles, runs of memory, and structs."""

import itertools

from simtlab.debugger.values import UNDEFINED, Formatter, parts_of
from simtlab.debugger.view import View
from simtlab.ir import types
from simtlab.simulator.stepping.probe import Value
from simtlab.terminal.screen import Piece, Screen, heading

MOST_ROWS = MOST_COLUMNS = 128
_GAP = 2
_UNDEFINED_CELL = "--"


def is_grid(ctype: types.CType) -> bool:
    match ctype:
        case types.ArrayType(types.ArrayType(types.ScalarType() | types.VectorType())):
            return ctype.size > 0
    return False


def show_grid(screen: Screen, view: View, value: Value, style: str) -> None:
    """In as many bands of columns as the screen's width needs."""
    rows = [row for _, row in itertools.islice(parts_of(value), MOST_ROWS)]
    texts = [_cells(view, row, style, MOST_COLUMNS) for row in rows]
    columns = range(len(texts[0]))
    widest = max(len(text) for row in (*texts, [f"[{columns[-1]}]"]) for text in row)
    band = max(1, (screen.width - len(f"  [{len(rows) - 1}]")) // (widest + _GAP))
    for first in columns[::band]:
        shown = columns[first : first + band]
        table = [heading("", *(f"[{column}]" for column in shown))]
        table += [
            [(f"[{index}]", "dim"), *(_styled(row[column]) for column in shown)]
            for index, row in enumerate(texts)
        ]
        screen.table(table, ">" * (len(shown) + 1), indent=2)
    if any(_UNDEFINED_CELL in text for row in texts for text in row):
        screen.line((f"  {_UNDEFINED_CELL} is undefined", "dim"))
    if (len(rows), len(columns)) != (_length(value), _length(rows[0])):
        screen.line((f"  These are its first {len(rows)} x {len(columns)} elements.", "dim"))


def show_memory(screen: Screen, view: View, pointer: int, value: Value, style: str) -> None:
    """`value` is the array of units at `pointer`. Each row starts with the name of its place."""
    texts = _cells(view, value, style, _length(value))
    size = value.ctype.size // len(texts)
    per_row = 8 if size < 4 else 16 // size
    table: list[list[Piece]] = []
    for first in range(0, len(texts), per_row):
        row = texts[first : first + per_row]
        name = f"{view.name_at(pointer + first * size, size)}:", "cyan"
        table.append([name, *map(_styled, row), *[""] * (per_row - len(row))])
    screen.table(table, "<" + ">" * per_row)


def show_type(screen: Screen, ctype: types.CType) -> None:
    inner = ctype
    while isinstance(inner, types.ArrayType | types.PointerType):
        inner = inner.element if isinstance(inner, types.ArrayType) else inner.pointee
    screen.line(f"type = {ctype}")
    if isinstance(inner, types.StructType) and inner.members:
        rows = [heading("offset", "size", f"member of {inner}, which has {inner.size:,} bytes")]
        for member in inner.members:
            element, bracket, lengths = str(member.type).partition("[")
            rows.append(
                [
                    str(member.offset),
                    str(member.type.size),
                    f"{element} {member.name}{bracket}{lengths}",
                ]
            )
        screen.table(rows, ">><", indent=2)


def _length(array: Value) -> int:
    assert isinstance(array.ctype, types.ArrayType)
    return array.ctype.length or 0


def _cells(view: View, array: Value, style: str, most: int) -> list[str]:
    parts = itertools.islice(parts_of(array), most)
    return [
        Formatter(view, style=style).format(part).replace(UNDEFINED, _UNDEFINED_CELL)
        for _, part in parts
    ]


def _styled(text: str) -> Piece:
    return text, "red" if _UNDEFINED_CELL in text else ""
