"""The IR's types and operands."""

from __future__ import annotations

import struct
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple, TypeVar, dataclass_transform

from simtlab.ir import types
from simtlab.ir.spans import Span

_T = TypeVar("_T")


@dataclass_transform(eq_default=False, frozen_default=True)
def immutable(cls: type[_T]) -> type[_T]:
    """A dataclass that is equal only to itself.

    Only the type checker keeps it from changing: a frozen one takes three times as long to make.
    """
    return dataclass(eq=False, slots=True)(cls)


class Scalar(StrEnum):
    """Integers have no sign: each operation says how it reads them."""

    I8 = "i8"
    I16 = "i16"
    I32 = "i32"
    I64 = "i64"
    F16 = "f16"
    F32 = "f32"
    F64 = "f64"
    PTR = "ptr"

    def __init__(self, name: str) -> None:
        # A pointer in a register also names its allocation, so it is wide on every machine.
        self.bits = 64 if name == "ptr" else int(name[1:])
        self.is_float = name[0] == "f"
        self.is_integer = name[0] == "i"


class Type(NamedTuple):
    scalar: Scalar
    width: int = 1

    @property
    def size(self) -> int:
        """Bytes that a load or store moves. Three components are not padded to four."""
        return self.scalar.bits // 8 * self.width

    def __str__(self) -> str:
        return f"{self.scalar}" if self.width == 1 else f"{self.scalar}x{self.width}"


I8, I16, I32, I64, F16, F32, F64, PTR = map(Type, Scalar)


@cache
def integer(bits: int, width: int = 1) -> Type:
    return Type(Scalar(f"i{bits}"), width)


def type_of(ctype: types.CType) -> Type:
    """The type of the register that holds a C value. Arrays and structs live in memory."""
    match ctype:
        case types.ScalarType():
            return Type(Scalar(f"{'f' if ctype.is_float else 'i'}{ctype.bits}"))
        case types.VectorType():
            return Type(type_of(ctype.element).scalar, ctype.width)
        case types.PointerType() | types.OpaqueType(is_image=True):
            return PTR
        case types.OpaqueType():
            return I32
    raise TypeError(f"no register holds a {ctype}")


@immutable
class Register:
    """One value per work-item. It may be assigned many times, and is equal only to itself."""

    type: Type
    name: str = ""  # The variable's, if it is one


_FLOAT_FORMATS = {Scalar.F16: "<e", Scalar.F32: "<f", Scalar.F64: "<d"}


class Constant(NamedTuple):
    """Components are kept as bit patterns, so -0.0 differs from 0.0 and a NaN equals itself."""

    type: Type
    bits: tuple[int, ...]

    @staticmethod
    def of(type: Type, value: float) -> Constant:
        """`value` in every component, wrapped or rounded to the type."""
        return _repeated(type, to_bits(type.scalar, value))

    @property
    def values(self) -> tuple[float, ...]:
        """The components as numbers, integers being read as signed."""
        return tuple(from_bits(self.type.scalar, bits) for bits in self.bits)


@lru_cache(maxsize=1024)  # A few small numbers are most of a kernel's constants.
def _repeated(type: Type, bits: int) -> Constant:
    return Constant(type, (bits,) * type.width)


def to_bits(scalar: Scalar, value: float) -> int:
    if not scalar.is_float:
        return int(value) % (1 << scalar.bits)
    try:
        packed = struct.pack(_FLOAT_FORMATS[scalar], value)
    except OverflowError:
        packed = struct.pack(_FLOAT_FORMATS[scalar], float("inf" if value > 0 else "-inf"))
    return int.from_bytes(packed, "little")


def from_bits(scalar: Scalar, bits: int) -> float:
    packed = bits.to_bytes(scalar.bits // 8, "little")
    if scalar.is_float:
        return float(struct.unpack(_FLOAT_FORMATS[scalar], packed)[0])
    return int.from_bytes(packed, "little", signed=True)


@dataclass(frozen=True, eq=False)
class Allocation:
    """Memory that the source declares: one per work-item, group or program, by address space."""

    name: str
    ctype: types.CType
    space: types.AddressSpace
    alignment: int
    declared: Span
    initial: bytes | None = field(default=None, repr=False)  # Constant and global memory
    # Pointers within `initial`, by byte offset. Their values are known only at launch.
    relocations: tuple[tuple[int, Address], ...] = field(default=(), repr=False)
    # Set if it lasts from launch to launch: the name, unique in its module, under which the host
    # keeps its bytes. All global allocations have one.
    symbol: str | None = None
    is_dynamic: bool = False  # Local memory whose size the launch gives. All such are one.


class Address(NamedTuple):
    """A pointer constant. The null pointer is `Constant.of(PTR, 0)`."""

    allocation: Allocation
    offset: int = 0

    @property
    def type(self) -> Type:
        return PTR


Operand = Register | Constant | Address
