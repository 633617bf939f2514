"""A module as a reader hands it to the importer: typed, in SSA form, and much like LLVM's IR.

Types are those of `simtlab.ir.types`. The sign of an integer type means nothing here, since each
operation says how it reads its operands. BOOL is the one-bit truth value, and a pointer's pointee
may be VOID. What the *source* calls a thing, with signs and members' names, is its `source_type`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.types import AddressSpace, CType, Member, PointerType, StructType


def struct_of(name: str, parts: Sequence[CType], *, is_packed: bool = False) -> StructType:
    """A struct laid out by C's rules, whose members are named by their numbers."""
    members, end, strictest = [], 0, 1
    for number, part in enumerate(parts):
        alignment = 1 if is_packed else part.alignment
        offset = end + -end % alignment
        members.append(Member(f"_{number}", part, offset))
        end, strictest = offset + part.size, max(strictest, alignment)
    return StructType(name, False, tuple(members), end + -end % strictest, strictest)


# Debug information


@dataclass(frozen=True, eq=False)
class File:
    path: str
    # A header of the language's own. Its code is shown at the user's call, as a built-in's is.
    is_library: bool = False
    text: str | None = field(default=None, repr=False)  # None: read it from `path`


@dataclass(frozen=True, eq=False)
class Scope:
    """A function's body, or a block within its `parent`."""

    function: str  # As the source names it
    parent: Scope | None = None


class Place(NamedTuple):
    file: File
    line: int
    column: int  # 0 if unknown
    scope: Scope | None = None
    inlined_at: Place | None = None  # The call, if the compiler has already inlined it


@dataclass(frozen=True, eq=False)
class SourceVariable:
    name: str
    source_type: CType
    place: Place  # With the scope that it belongs to
    is_parameter: bool = False


# Values


@dataclass(frozen=True, eq=False, slots=True)
class Local:
    """A function's parameter, or the result of one instruction. It is equal only to itself."""

    type: CType


class Number(NamedTuple):
    """A scalar, a pointer made from a number, or a sampler, as its unsigned bit pattern."""

    type: CType
    bits: int


class Composite(NamedTuple):
    """A constant vector, array or struct."""

    type: CType
    parts: tuple[Value, ...]


class Data(NamedTuple):
    """A constant of any type, as its bytes. Those missing at the end are zero."""

    type: CType
    content: bytes = b""


class Undefined(NamedTuple):
    type: CType


@dataclass(eq=False)
class Global:
    """A variable outside any function. `initial` is set later, as globals may name each other."""

    name: str
    type: CType
    space: AddressSpace
    alignment: int
    initial: Value | None = None
    source: SourceVariable | None = None
    is_sized_at_launch: bool = False  # Local memory. All such variables start at one address.
    is_defined: bool = True  # Or else using it is an error
    symbol: str | None = None  # As in ir.Allocation. A variable in global memory must have one.


class Address(NamedTuple):
    """A constant pointer into a global. `type` may have another space than the global: generic."""

    type: PointerType
    variable: Global
    offset: int = 0


Value = Local | Number | Composite | Data | Undefined | Address


# Instructions


@dataclass(eq=False, slots=True)
class Instruction:
    result: Local | None
    place: Place | None


@dataclass(eq=False, slots=True)
class Compute(Instruction):
    """Arithmetic, a selection or a conversion. Truth values count as one-bit integers.

    An extension to a narrower type truncates.
    """

    op: ir.Op
    operands: tuple[Value, ...]
    no_signed_wrap: bool = False


class Relation(StrEnum):
    """As LLVM names them. An ordered relation of floats is false of a NaN, an unordered true."""

    EQ = auto()
    NE = auto()
    SLT = auto()
    SLE = auto()
    SGT = auto()
    SGE = auto()
    ULT = auto()
    ULE = auto()
    UGT = auto()
    UGE = auto()
    OEQ = auto()
    ONE = auto()
    OLT = auto()
    OLE = auto()
    OGT = auto()
    OGE = auto()
    ORD = auto()
    UEQ = auto()
    UNE = auto()
    UNO = auto()


# The IR writes greater-than by swapping the operands, which the flag says.
INTEGER_RELATIONS = {
    Relation.EQ: (ir.Op.EQ, False),
    Relation.NE: (ir.Op.NE, False),
    Relation.SLT: (ir.Op.SLT, False),
    Relation.SLE: (ir.Op.SLE, False),
    Relation.SGT: (ir.Op.SLT, True),
    Relation.SGE: (ir.Op.SLE, True),
    Relation.ULT: (ir.Op.ULT, False),
    Relation.ULE: (ir.Op.ULE, False),
    Relation.UGT: (ir.Op.ULT, True),
    Relation.UGE: (ir.Op.ULE, True),
}


@dataclass(eq=False, slots=True)
class Compare(Instruction):
    """The `U` relations mean unsigned for integers and pointers, and unordered for floats."""

    relation: Relation
    left: Value
    right: Value


@dataclass(eq=False, slots=True)
class Cast(Instruction):
    """The same bits as the result's type: a copy, a bitcast, or a change of address space."""

    value: Value


@dataclass(eq=False, slots=True)
class Extract(Instruction):
    """A part of a struct, array or vector value. Only a vector's index may vary."""

    whole: Value
    path: tuple[int | Value, ...]


@dataclass(eq=False, slots=True)
class Insert(Instruction):
    """`whole`, with the part that Extract would take replaced."""

    whole: Value
    path: tuple[int | Value, ...]
    part: Value


@dataclass(eq=False, slots=True)
class Construct(Instruction):
    """A struct or array from its parts, or a vector from scalars and shorter vectors."""

    parts: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Shuffle(Instruction):
    """Components of two vectors laid end to end. A pick of None is undefined."""

    first: Value
    second: Value
    picks: tuple[int | None, ...]


@dataclass(eq=False, slots=True)
class Phi(Instruction):
    inputs: tuple[tuple[Block, Value], ...]


@dataclass(eq=False, slots=True)
class Allocate(Instruction):
    """Private memory, which lasts until the function returns. The result may be generic."""

    type: CType
    alignment: int
    name: str = ""  # For when there is no Declare


@dataclass(eq=False, slots=True)
class Declare(Instruction):
    """From here on, the source's `variable` is at `pointer`."""

    pointer: Value
    variable: SourceVariable


@dataclass(eq=False, slots=True)
class Forget(Instruction):
    """The lifetime of an Allocate's memory starts or ends, so it holds nothing defined."""

    pointer: Value


@dataclass(eq=False, slots=True)
class Element(Instruction):
    """LLVM's getelementptr. The first index counts whole `pointee`s, and the others go into one."""

    pointer: Value
    pointee: CType
    indices: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Load(Instruction):
    pointer: Value
    alignment: int
    is_volatile: bool = False


@dataclass(eq=False, slots=True)
class Store(Instruction):
    pointer: Value
    value: Value
    alignment: int
    is_volatile: bool = False


@dataclass(eq=False, slots=True)
class Copy(Instruction):
    """memcpy, or memmove with `may_overlap`."""

    target: Value
    source: Value
    size: Value
    target_alignment: int
    source_alignment: int
    may_overlap: bool = False


@dataclass(eq=False, slots=True)
class Fill(Instruction):
    """memset"""

    target: Value
    byte: Value
    size: Value
    alignment: int


@dataclass(eq=False, slots=True)
class Call(Instruction):
    callee: Function
    arguments: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Builtin(Instruction):
    """A function of the built-in library, by its name in OpenCL C.

    `types` are those of the arguments in C, where signs matter, and choose the overload.
    """

    name: str
    arguments: tuple[Value, ...]
    types: tuple[CType, ...]


@dataclass(eq=False, slots=True)
class Direct(Instruction):
    """What the IR has an instruction for: a query, barrier, atomic or collective.

    `emit` gets the arguments as IR operands, a truth value being an i32 of 0 or 1, and returns the
    result. An access may have a generic space and an empty text, which the importer fills in.
    """

    emit: Callable[[ir.Builder, Sequence[ir.Operand]], ir.Operand | None]
    arguments: tuple[Value, ...] = ()


@dataclass(eq=False, slots=True)
class Print(Instruction):
    """`printf`, whose `format` is a pointer to its text."""

    format: Value
    arguments: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Unsupported(Instruction):
    """An error at this place, if a kernel can reach it: "`what` is not supported"."""

    what: str


@dataclass(eq=False, slots=True)
class Switch(Instruction):
    """Ends a block. Without cases it is a jump; a branch has the one case 0, for false."""

    default: Block
    value: Value | None = None
    cases: tuple[tuple[int, Block], ...] = ()  # By unsigned bit pattern


@dataclass(eq=False, slots=True)
class Return(Instruction):
    value: Value | None = None


@dataclass(eq=False, slots=True)
class Unreachable(Instruction):
    """Ends a block that the compiler takes never to be reached."""


# Functions and modules


@dataclass(eq=False)
class Block:
    instructions: list[Instruction] = field(default_factory=list, repr=False)  # Phis come first.
    unroll: int | None = None  # On a loop's header, as in ir.Block


class Parameter(NamedTuple):
    value: Local
    name: str = ""  # This and `source_type` are for when no Declare says.
    source_type: CType | None = None
    by_value: CType | None = None  # A pointer to the callee's own copy of a value of this type
    is_restrict: bool = False
    image_access: str | None = None  # As in ir.Parameter
    type_name: str = ""  # As in ir.Parameter
    alignment: int = 1  # Of the value, if it is passed by value and its type does not show all


class Body(NamedTuple):
    parameters: Sequence[Parameter]
    blocks: Sequence[Block]  # The entry is first.


@dataclass(eq=False)
class Function:
    name: str  # As the source names it
    result: CType
    # Called at most once, and only if a kernel reaches the function: most of a module is headers.
    # None if the function is only declared.
    read: Callable[[], Body] | None = None
    place: Place | None = None
    # An optimiser moves and merges code, so subscripts and declarations are no longer the source's.
    is_optimised: bool = False
    source_result: CType | None = None  # For the debugger


class Kernel(NamedTuple):
    function: Function
    required_group_size: tuple[int, int, int] | None = None
    required_sub_group_size: int | None = None
    attributes: tuple[str, ...] = ()  # As in ir.Kernel
    max_group_size: int | None = None


class Module(NamedTuple):
    file: File  # Where code without debug information is said to be
    kernels: Mapping[str, Kernel]
    address_bits: int = 64
    # Whether a shift by the operand's width or more shifts everything out, as on NVIDIA's GPUs
    clamps_shifts: bool = False
    warnings: tuple[str, ...] = ()
    language: str = "opencl"  # As in ir.Kernel
    sources: tuple[File, ...] = ()  # The user's files that hold code, the main one first
    symbols: tuple[Global, ...] = ()  # All that have a symbol
    allows_uneven_groups: bool = False


class MalformedError(Exception):
    """The code breaks its rules, as in a damaged file. Whoever catches this adds the place."""
