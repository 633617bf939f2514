"""Turns the simulator's hot loops, written in plain Python, into cached machine code.

A native function is marked `@native` and keeps to what numba can compile without its runtime:
it allocates nothing and raises nothing. Its data is one *state*, a NamedTuple of contiguous numpy
arrays and tables, ints, floats and further such tuples. A `Module` compiles some functions for one
state, and gives an `Entry` to each.

With SIMTLAB_UNCOMPILED=1 the same functions run as Python, where pdb and coverage can see them.
"""

from simtlab.simulator.native.bits import BitField, bit_fields, pack, unpack
from simtlab.simulator.native.entry import Entry, Module
from simtlab.simulator.native.marks import native, native_apart, native_inline
from simtlab.simulator.native.primitives import NO_HOOK, Hook, call_hook
from simtlab.simulator.native.tables import (
    Bytes,
    Index,
    Int32,
    Integers,
    Row,
    Table,
    as_array,
    column,
    field_offset,
    new_integers,
    new_table,
    table_of,
    view_as,
)

__all__ = [
    "NO_HOOK",
    "BitField",
    "Bytes",
    "Entry",
    "Hook",
    "Index",
    "Int32",
    "Integers",
    "Module",
    "Row",
    "Table",
    "as_array",
    "bit_fields",
    "call_hook",
    "column",
    "field_offset",
    "native",
    "native_apart",
    "native_inline",
    "new_integers",
    "new_table",
    "pack",
    "table_of",
    "unpack",
    "view_as",
]
