"""Typed rows, packed fields and entries, compiled and not."""

from enum import IntEnum
from typing import NamedTuple

import pytest

from simtlab.simulator.native import (
    Hook,
    Index,
    Module,
    Row,
    Table,
    bit_fields,
    call_hook,
    column,
    native,
    new_table,
    pack,
    table_of,
    unpack,
)


class Colour(IntEnum):
    RED = 0
    GREEN = 1
    BLUE = 2


class Box(Row):
    size: int  # numpy's own rows have attributes of these two names.
    item: Index
    colour: Colour
    weight: float = 0.5
    is_open: bool = False
    on_paint: Hook[[int]] = Hook(0)


class Shelf(NamedTuple):
    boxes: Table[Box]


COLOUR, ITEM = bit_fields(Colour, 1000)


@native
def paint(shelf, number, item):
    box = shelf.boxes[number]
    box.colour, box.item, box.is_open = Colour.BLUE, item, True
    box.weight *= 3
    return pack(COLOUR, box.colour) | pack(ITEM, box.item) if call_hook(box.on_paint, 7) == 0 else 0


@native
def grow(shelf, word):
    shelf.boxes[0].size += unpack(ITEM, word) + unpack(COLOUR, word)


@pytest.mark.parametrize("uncompiled", ["0", "1"])
def test_native_code_and_python_see_the_same_fields(monkeypatch, uncompiled):
    monkeypatch.setenv("SIMTLAB_UNCOMPILED", uncompiled)
    boxes = table_of(Box, [Box(size=10), Box(size=20)])
    module = Module("a test", Shelf(boxes), paint, grow)
    grow_entry = module.entry(grow)
    boxes[1].on_paint = grow_entry.hook
    assert module.entry(paint)(1, 999) == 999 * 4 + 2
    assert column(boxes, Box.size).tolist() == [10 + 1 + 3, 20]
    painted = boxes[1]
    assert (painted.item, painted.weight, painted.is_open) == (999, 1.5, True)
    assert painted.colour is Colour.BLUE


def test_new_rows_have_their_defaults():
    assert column(new_table(Box, 2, 1), Box.weight).tolist() == [[0.5], [0.5]]
    assert len(table_of(Box, [])) == 0


def test_an_unknown_field_is_an_error():
    with pytest.raises(TypeError, match="Box has no field 'sise'"):
        Box(sise=1)


def test_packed_fields_check_their_widths():
    with pytest.raises(OverflowError, match="9 bits"):
        bit_fields(Colour, 65, word_bits=8)
    with pytest.raises(OverflowError):
        pack(ITEM, 1024)
