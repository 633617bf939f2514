"""Descriptions of the source's types: names, sizes and layouts, in any language of the C family.

Instructions use the simpler types of values.py. These stay attached to parameters, variables and
allocations, so that arguments can be checked and findings can speak in the source's names. Which
types a language has, and how they convert, is its front end's business.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import TypeGuard


class AddressSpace(IntEnum):
    PRIVATE = 0
    LOCAL = 1
    CONSTANT = 2
    GLOBAL = 3
    GENERIC = 4  # Any of those. No access is left with it when a kernel reaches the simulator.

    def __str__(self) -> str:
        return self.name.lower()


class NumberKind(Enum):
    BOOL = auto()
    SIGNED = auto()
    UNSIGNED = auto()
    FLOAT = auto()

    __hash__ = object.__hash__  # Far faster than Enum's own


class CType:
    """Any type. Qualifiers belong to declarations and pointers, not to types."""

    @property
    def size(self) -> int:
        raise NotImplementedError

    @property
    def alignment(self) -> int:
        return self.size


@dataclass(frozen=True)
class VoidType(CType):
    @property
    def size(self) -> int:
        return 1  # As in GNU C, so that `void *` arithmetic counts bytes.

    def __str__(self) -> str:
        return "void"


@dataclass(frozen=True)
class ScalarType(CType):
    name: str = field(compare=False)  # As its language spells it
    kind: NumberKind
    bits: int
    is_atomic: bool = field(default=False, compare=False)

    def __hash__(self) -> int:
        return self.bits  # Far faster than a dataclass's own

    @cached_property
    def size(self) -> int:
        return self.bits // 8

    @cached_property
    def is_float(self) -> bool:
        return self.kind is NumberKind.FLOAT

    @cached_property
    def is_signed(self) -> bool:
        return self.kind is NumberKind.SIGNED

    @property
    def dtype(self) -> str:
        """The name of the matching numpy type."""
        prefix = "float" if self.is_float else "int" if self.is_signed else "uint"
        return f"{prefix}{self.bits}"

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class VectorType(CType):
    element: ScalarType
    width: int

    @property
    def size(self) -> int:
        # Three components take the room of four. A language that packs them uses a struct.
        return self.element.size * (4 if self.width == 3 else self.width)

    def __str__(self) -> str:
        return f"{self.element}{self.width}"


@dataclass(frozen=True)
class PointerType(CType):
    pointee: CType
    space: AddressSpace
    bits: int
    to_const: bool = False
    to_volatile: bool = False
    # Set where a typedef's `aligned` or a packed struct overrides the pointee's own alignment
    to_alignment: int | None = field(default=None, compare=False)
    is_reference: bool = field(default=False, compare=False)  # C++'s: its name means the pointee.

    @property
    def size(self) -> int:
        return self.bits // 8

    def __str__(self) -> str:
        qualifiers = "const " * self.to_const + "volatile " * self.to_volatile
        return f"{self.space} {qualifiers}{self.pointee} *"


@dataclass(frozen=True)
class ArrayType(CType):
    element: CType
    length: int | None  # None for `[]`

    @property
    def size(self) -> int:
        return self.element.size * (self.length or 0)

    @property
    def alignment(self) -> int:
        return self.element.alignment

    def __str__(self) -> str:
        element, bracket, inner_lengths = str(self.element).partition("[")
        return f"{element}[{'' if self.length is None else self.length}]{bracket}{inner_lengths}"


@dataclass(frozen=True)
class Member:
    name: str  # Empty for an anonymous struct or union
    type: CType
    offset: int
    is_const: bool = False
    is_volatile: bool = False


@dataclass(eq=False)
class StructType(CType):
    """A struct or union. It is completed in place, because members may point to it."""

    name: str
    is_union: bool = False
    members: tuple[Member, ...] | None = field(default=None, repr=False)
    padded_size: int = 0
    strictest_alignment: int = 1

    @property
    def size(self) -> int:
        return self.padded_size

    @property
    def alignment(self) -> int:
        return self.strictest_alignment

    def __str__(self) -> str:
        return f"{'union' if self.is_union else 'struct'} {self.name}"


@dataclass(frozen=True)
class OpaqueType(CType):
    """A device's handle: an event or a sampler, which is an i32 in the IR, or an image, a ptr."""

    name: str
    room: int = field(default=0, compare=False)  # Its size, where another compiler has chosen it

    @property
    def is_image(self) -> bool:
        return self in IMAGES

    @property
    def size(self) -> int:
        return self.room or (8 if self.is_image else 4)

    def __str__(self) -> str:
        return self.name


VOID = VoidType()
BOOL = ScalarType("bool", NumberKind.BOOL, 8)
CHAR = ScalarType("char", NumberKind.SIGNED, 8)
UCHAR = ScalarType("uchar", NumberKind.UNSIGNED, 8)
SHORT = ScalarType("short", NumberKind.SIGNED, 16)
USHORT = ScalarType("ushort", NumberKind.UNSIGNED, 16)
INT = ScalarType("int", NumberKind.SIGNED, 32)
UINT = ScalarType("uint", NumberKind.UNSIGNED, 32)
LONG = ScalarType("long", NumberKind.SIGNED, 64)
ULONG = ScalarType("ulong", NumberKind.UNSIGNED, 64)
HALF = ScalarType("half", NumberKind.FLOAT, 16)
FLOAT = ScalarType("float", NumberKind.FLOAT, 32)
DOUBLE = ScalarType("double", NumberKind.FLOAT, 64)
EVENT = OpaqueType("event_t")
SAMPLER = OpaqueType("sampler_t")

INTEGERS = (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG)
FLOATS = (HALF, FLOAT, DOUBLE)
VECTOR_WIDTHS = (2, 3, 4, 8, 16)
IMAGES = tuple(
    OpaqueType(f"image{shape}_t")
    for shape in ("1d", "1d_array", "1d_buffer", "2d", "2d_array", "3d")
)


def integer_type(bits: int, *, signed: bool) -> ScalarType:
    return next(each for each in INTEGERS if each.bits == bits and each.is_signed == signed)


def vector_of(element: ScalarType, width: int) -> ScalarType | VectorType:
    """Like VectorType, but a width of one gives the scalar."""
    return element if width == 1 else VectorType(element, width)


def is_integer(type: CType) -> TypeGuard[ScalarType]:
    """Whether it is a scalar integer, `bool` included."""
    return isinstance(type, ScalarType) and not type.is_float


def element_of(type: CType) -> ScalarType | None:
    """A vector's element type, a scalar itself, and None for anything that is not arithmetic."""
    if isinstance(type, VectorType):
        return type.element
    return type if isinstance(type, ScalarType) else None


def width_of(type: CType) -> int:
    return type.width if isinstance(type, VectorType) else 1


def is_aggregate(type: CType) -> bool:
    """Whether it lives in memory, as no register can hold it."""
    return isinstance(type, (ArrayType, StructType))


def is_complete(type: CType) -> bool:
    if isinstance(type, StructType):
        return type.members is not None
    if isinstance(type, ArrayType):
        return type.length is not None
    return not isinstance(type, VoidType)
