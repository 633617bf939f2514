"""What the importer adds to the IR for its own use. finishing.py removes all of it.

Until then, loads and stores may also move pointers.
"""

from dataclasses import dataclass
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.instructions import OperandAt
from simtlab.ir.types import AddressSpace, CType

UNNAMED = "temporary"  # What findings call memory that the source has no name for


@dataclass(frozen=True, eq=False, kw_only=True)
class Temporary(ir.Allocation):
    """Private memory that may yet become registers. Each inlined call has its own."""

    layout: CType  # As the compiler made it, where `ctype` is the source's
    shared: ir.Allocation  # What all of those calls use if it stays in memory


class Side(NamedTuple):
    space: AddressSpace
    alignment: int


@ir.immutable
class Copy(ir.Instruction):
    """Of a known number of bytes, which do not overlap."""

    size: int
    to: Side
    origin: Side
    text: str

    target, source = OperandAt(0), OperandAt(1)


@ir.immutable
class Clear(ir.Instruction):
    """Sets a known number of bytes to zero."""

    size: int
    to: Side
    text: str

    target = OperandAt(0)


@ir.immutable
class Show(ir.Instruction):
    """A variable for the debugger. `storage` is its address or, once promoted, its register."""

    variable: ir.Variable  # Its storage and frame are still to be filled in.
    is_promoted: bool = False

    storage = OperandAt(0)


@ir.immutable
class Print(ir.Instruction):
    """`printf`, with a pointer to its format as the first operand."""

    argument_types: tuple[CType, ...]


@ir.immutable
class Unsupported(ir.Instruction):
    """An error that waits until it can be shown at the user's own call."""

    message: str


MARKERS = (Copy, Clear, Show, Print, Unsupported)
