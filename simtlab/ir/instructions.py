"""The instructions of the IR. Each docstring starts with the operands, in order."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple

from simtlab.ir.ops import AtomicOp, Op, Quantity
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, CType
from simtlab.ir.values import Operand, Register


@dataclass(frozen=True, eq=False, slots=True)
class Frame:
    """One inlined call of one of the user's functions, or the kernel itself."""

    function: str
    call_site: Location | None = None


class Location(NamedTuple):
    """Always a place in the user's source: the body of a built-in has its caller's span."""

    span: Span
    frame: Frame
    builtin: str | None = None  # The built-in that the user called, for its body


@dataclass(frozen=True, eq=False, slots=True)
class Instruction:
    result: Register | None
    operands: tuple[Operand, ...]
    location: Location


@dataclass(frozen=True, eq=False, slots=True)
class Compute(Instruction):
    """(as many as `op` takes)"""

    op: Op
    # C's signed `+`, `-` or `*`, whose overflow is undefined. It still wraps when it runs, but an
    # address may be computed as if it never did.
    no_signed_wrap: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Shuffle(Instruction):
    """(any number of one scalar type): splats, swizzles and vector literals.

    With the operands' components laid end to end, component i of the result is number `picks[i]`.
    """

    picks: tuple[int, ...]


class Extract(Instruction):
    """(vector, index): `v[i]`. An index out of range gives zero."""

    __slots__ = ()


class Insert(Instruction):
    """(vector, index, scalar): the vector with `v[i]` replaced, or unchanged if out of range."""

    __slots__ = ()


class Bitcast(Instruction):
    """(value): the same bytes as another type of the same size. Neither is a pointer."""

    __slots__ = ()


class SumComponents(Instruction):
    """(half8): the SAU's sum, added from left to right in float and rounded to half once."""

    __slots__ = ()


@dataclass(frozen=True, eq=False, slots=True)
class Query(Instruction):
    """(): a work-item function, for dimension 0, 1 or 2."""

    quantity: Quantity
    dimension: int


@dataclass(frozen=True, eq=False, slots=True)
class Undefine(Instruction):
    """() or (address of a private allocation): a declaration without an initialiser.

    The result, or else the whole allocation, holds nothing defined from here on. A register reads
    as zero. Hardware runs no instruction for this.
    """

    name: str


@dataclass(frozen=True, eq=False, slots=True)
class Access(Instruction):
    """(pointer, ...): a use of memory, `offset` bytes past the pointer.

    Pointers themselves are stored and loaded as integers.
    """

    space: AddressSpace
    alignment: int  # What the source's type demands of the address
    text: str  # As the source spells it, such as `tile[ly][lx]`
    offset: int = 0
    is_volatile: bool = False
    # Part of copying a whole struct or union, whose padding is rightly undefined
    is_copy: bool = False

    @property
    def polls(self) -> bool:
        """Whether a work-item could be waiting for another by means of it."""
        return self.is_volatile or isinstance(self, Atomic)


class Load(Access):
    """(pointer)"""

    __slots__ = ()


class Store(Access):
    """(pointer, value)"""

    __slots__ = ()


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class Atomic(Access):
    """(pointer, value), or (pointer, value, expected) to compare and exchange.

    The values are 32- or 64-bit integers, and the result is what memory held before.
    """

    op: AtomicOp


class FenceFlag(IntFlag):
    """CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE"""

    LOCAL = 1
    GLOBAL = 2


@dataclass(frozen=True, eq=False, slots=True)
class Barrier(Instruction):
    """(i32 fence flags): wait for the whole group."""

    # Not a call of `barrier`: the meeting that opens `wait_group_events`, or that parts a kernel
    # from its DMA companions.
    is_implicit: bool = False


class Fence(Instruction):
    """(i32 fence flags): `mem_fence`."""

    __slots__ = ()


@dataclass(frozen=True, eq=False, slots=True)
class Transfer(Instruction):
    """(see TransferOperands): start a DMA or async copy. The result is its i32 event."""

    by_group: bool  # Every work-item makes the call, and the group gets one copy.
    alignment: int  # What the element type demands of both pointers


class TransferOperands(NamedTuple):
    """Counts are bytes, as integers of the machine's address width.

    Byte k < size of plane p lies, on each side, at
    `pointer + p * plane_stride + k // width * stride + k % width`.
    """

    destination: Operand
    source: Operand
    size: Operand
    planes: Operand
    destination_width: Operand
    destination_stride: Operand
    destination_plane_stride: Operand
    source_width: Operand
    source_stride: Operand
    source_plane_stride: Operand
    event: Operand  # i32: an earlier event to share, or 0 for a new one


@dataclass(frozen=True, eq=False, slots=True)
class Wait(Instruction):
    """(i32 event) or (): wait for that event's transfers, or for all of the group's."""

    by_group: bool


@dataclass(frozen=True, eq=False, slots=True)
class Print(Instruction):
    """(the arguments after the format): `printf`. It has no result."""

    format: str
    argument_types: tuple[CType, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Terminator(Instruction):
    """The last instruction of a block. `targets` are the labels of the blocks that may follow."""

    targets: tuple[int, ...]


class Jump(Terminator):
    """(): go to the one target."""

    __slots__ = ()


class Branch(Terminator):
    """(scalar integer): go to the first target if it is not zero, else to the second."""

    __slots__ = ()


class Return(Terminator):
    """(): end the work-item."""

    __slots__ = ()
