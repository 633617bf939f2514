"""The instructions of the IR.

Passes treat `operands` alike. Whoever means a certain one uses the name that its class gives it.
"""

from __future__ import annotations

from dataclasses import KW_ONLY
from enum import IntFlag
from typing import NamedTuple

from simtlab.ir.locations import Location
from simtlab.ir.ops import AtomicOp, Attendance, Domain, MemoryOrder, Op, Quantity, Scan, Scope
from simtlab.ir.types import AddressSpace, CType
from simtlab.ir.values import Operand, Register, Type, immutable


class OperandAt:
    """Names the operand at a position."""

    def __init__(self, position: int) -> None:
        self.position = position

    def __get__(self, instruction: Instruction | None, owner: type) -> Operand:
        if instruction is None:
            raise AttributeError("only an instruction has operands, not its class")
        return instruction.operands[self.position]


@immutable
class Instruction:
    result: Register | None
    operands: tuple[Operand, ...]
    location: Location


# Arithmetic


@immutable
class Compute(Instruction):
    """An operation of ops.py, on as many operands as it takes."""

    op: Op
    # C's signed `+`, `-` or `*`, whose overflow is undefined. It still wraps when it runs, but an
    # address may be computed as if it never did.
    no_signed_wrap: bool = False
    domain: Domain | None = None  # The operands for which the source's language defines it
    is_speculative: bool = False  # It may run where the source would not, so nothing warns of it.

    source = left = condition = pointer = OperandAt(0)
    right = divisor = if_true = distance = OperandAt(1)
    if_false = addend = OperandAt(2)


@immutable
class Shuffle(Instruction):
    """Splats, swizzles and vector literals, from any number of operands of one scalar type.

    With the operands' components laid end to end, component i of the result is number `picks[i]`.
    """

    picks: tuple[int, ...]


class Extract(Instruction):
    """`vector[index]`. An index out of range gives zero."""

    __slots__ = ()
    vector, index = OperandAt(0), OperandAt(1)


class Insert(Instruction):
    """The vector with `vector[index]` replaced by `value`, or unchanged if that is out of range."""

    __slots__ = ()
    vector, index, value = OperandAt(0), OperandAt(1), OperandAt(2)


class Bitcast(Instruction):
    """The same bytes as another type of the same size. Neither is a pointer."""

    __slots__ = ()
    source = OperandAt(0)


class SumComponents(Instruction):
    """The sum of eight halves, added from left to right in float and rounded to half once."""

    __slots__ = ()
    vector = OperandAt(0)


@immutable
class Query(Instruction):
    """A fact about the work-item or its launch, for dimension 0, 1 or 2, as any integer type."""

    quantity: Quantity
    dimension: int = 0


class SpaceOf(Instruction):
    """The AddressSpace of the allocation that a pointer is into, as an i32. GLOBAL if none."""

    __slots__ = ()
    pointer = OperandAt(0)


# Notes for the checker. Hardware runs no instruction for these.


@immutable
class Undefine(Instruction):
    """A declaration without an initialiser.

    The result, or else the whole private allocation at `pointer`, holds nothing defined from here
    on. A register reads as zero.
    """

    name: str

    pointer = OperandAt(0)


@immutable
class Lifetime(Instruction):
    """The function that owns the private allocation at `pointer` starts, or returns.

    An allocation is alive until told otherwise. Only those whose address may get out are marked.
    """

    is_alive: bool

    pointer = OperandAt(0)


@immutable
class CheckIndex(Instruction):
    """The next access subscripts a row or a member array, and `index` must be below `length`.

    The access's address cannot show this: `tile[y][8]` may be the same place as `tile[y + 1][0]`.
    """

    length: int
    array: str  # As the source spells it, such as `tile[y]`
    dimension: int  # How many subscripts of the same array stand before this one
    is_signed: bool = True  # How to read the index, which is an integer of any size

    index = OperandAt(0)


@immutable
class CheckSampler(Instruction):
    """An image is read through `sampler`, an i32 of OpenCL's bits, which may not suit the read."""

    has_integer_position: bool
    has_integer_result: bool

    sampler = OperandAt(0)


# Memory


@immutable
class Access(Instruction):
    """A use of memory, `offset` bytes past `pointer`. Pointers are kept there as integers."""

    space: AddressSpace
    alignment: int  # What the source's type demands of the address
    text: str  # As the source spells it, such as `tile[ly][lx]`
    offset: int = 0
    is_volatile: bool = False
    # Part of copying a whole struct or union, whose padding is rightly undefined
    is_copy: bool = False
    is_typed: bool = False  # A plain scalar, to which C's rule on aliasing applies

    pointer = OperandAt(0)

    @property
    def type(self) -> Type:
        """What it moves."""
        return (self.result or self.operands[1]).type

    @property
    def polls(self) -> bool:
        """Whether a work-item could be waiting for another by means of it."""
        return self.is_volatile or isinstance(self, Atomic)


class Load(Access):
    __slots__ = ()


class Store(Access):
    __slots__ = ()
    value = OperandAt(1)


@immutable
class Atomic(Access):
    """The result is what memory held before. A LOAD has no `value`, and a STORE no result.

    The values are floats for the float operations, and else integers of 16, 32 or 64 bits.
    """

    _: KW_ONLY
    op: AtomicOp
    order: MemoryOrder = MemoryOrder.RELAXED
    scope: Scope = Scope.DEVICE
    failure_order: MemoryOrder = MemoryOrder.RELAXED  # Of a COMPARE_EXCHANGE that finds otherwise
    is_legacy: bool = False  # The source names no order, as before C11.

    value, expected = OperandAt(1), OperandAt(2)


class FenceFlag(IntFlag):
    """The memory that a barrier or fence orders. Images count as global memory."""

    LOCAL = 1
    GLOBAL = 2


@immutable
class Barrier(Instruction):
    """Wait for the whole group, then release and acquire the memory in `flags` within `scope`."""

    # Not the user's own: a meeting within a built-in, or between a kernel and its DMA companions
    is_implicit: bool = False
    awaits_copies: bool = False  # The group meets here to wait for its transfers.
    scope: Scope = Scope.WORK_GROUP
    attendance: Attendance = Attendance.ALL  # Or UNFINISHED, of the group's work-items

    flags = OperandAt(0)  # An i32 of FenceFlags


@immutable
class Fence(Instruction):
    """Orders the work-item's accesses to the memory in `flags` around its atomics."""

    order: MemoryOrder = MemoryOrder.ACQUIRE_RELEASE
    scope: Scope = Scope.DEVICE

    flags = OperandAt(0)  # An i32 of FenceFlags


@immutable
class Transfer(Instruction):
    """Start a DMA or async copy. The result is its i32 event."""

    by_group: bool  # Every work-item makes the call, and the group gets one copy.
    alignment: int  # What the element type demands of both pointers

    destination, source = OperandAt(0), OperandAt(1)

    @property
    def arguments(self) -> TransferOperands:
        return TransferOperands(*self.operands)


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


@immutable
class Wait(Instruction):
    """Wait for the transfers of an i32 `event` or, without an operand, for all of the group's."""

    by_group: bool

    event = OperandAt(0)


# Sub-groups


@immutable
class Collective(Instruction):
    """An exchange among the lanes of a warp.

    A lane's partners are the lanes that run the instruction with it and whose bits are set in its
    `mask`, an i64. The mask is all ones unless the source gives one.
    """

    attendance: Attendance

    mask = OperandAt(-1)


class ReadLane(Collective):
    """`value`, of any type but a pointer, as the partner with the i32 number `lane` has it.

    If there is no such partner, the result is undefined, and reads as zero.
    """

    __slots__ = ()
    value, lane = OperandAt(0), OperandAt(1)


class Ballot(Collective):
    """An i64 with the bit of each partner whose i32 `condition` is not zero."""

    __slots__ = ()
    condition = OperandAt(0)


@immutable
class Reduce(Collective):
    """The partners' scalar `value`s, combined by `op` from the lowest lane up.

    `identity` is what an exclusive scan gives the first of them.
    """

    op: Op  # One of REDUCTIONS
    scan: Scan = Scan.TOTAL

    value, identity = OperandAt(0), OperandAt(1)


@immutable
class WarpBarrier(Collective):
    """Like a Barrier, but among the partners alone."""

    scope: Scope = Scope.SUB_GROUP

    flags = OperandAt(0)  # An i32 of FenceFlags


# Output


@immutable
class Print(Instruction):
    """`printf` of the operands. It has no result."""

    format: str  # UTF-8, with Python's surrogate escapes for any other bytes
    argument_types: tuple[CType, ...]
    is_indirect: bool = False  # The first operand points to the format, and `format` is empty.

    @property
    def format_bytes(self) -> bytes:
        return self.format.encode(errors="surrogateescape")


@immutable
class Assert(Instruction):
    """A work-item whose i32 `condition` is zero ends the launch with a finding."""

    message: str

    condition = OperandAt(0)


# Control


@immutable
class Terminator(Instruction):
    """The last instruction of a block. `targets` are the labels of the blocks that may follow."""

    targets: tuple[int, ...]


class Jump(Terminator):
    """Go to the one target."""

    __slots__ = ()


class Branch(Terminator):
    """Go to the first target if the scalar integer `condition` is not zero, else to the second."""

    __slots__ = ()
    condition = OperandAt(0)


class Return(Terminator):
    """End the work-item or, in a Function, give the operands to its caller."""

    __slots__ = ()
