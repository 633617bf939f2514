"""Builds nodes with their constants folded, and works out what is known before the run."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.typed import Literal, Place, Symbol, Value
from simtlab.ir import types
from simtlab.ir.folding import fold, leaves_range
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, CType

register_type = lru_cache(maxsize=512)(ir.type_of)

_UNNAMED_SPACES = (AddressSpace.PRIVATE, AddressSpace.GENERIC)


def literal(type: CType, number: float, span: Span) -> Literal:
    return Literal(type, span, ir.Constant.of(register_type(type), number))


def operation(
    type: CType,
    span: Span,
    op: ir.Op,
    *operands: Value,
    is_swapped: bool = False,
    no_signed_wrap: bool = False,
) -> Value:
    constants = []
    for operand in operands:
        if not isinstance(operand, Literal):
            break
        constants.append(operand.constant)
    else:
        folded = fold(op, register_type(type), constants[::-1] if is_swapped else constants)
        if folded and op.form is ir.Form.CONVERT and leaves_range(op, folded, constants):
            return Literal(type, span, folded, typed.Operation(type, span, op, operands))
        if folded:
            return Literal(type, span, folded)
    return typed.Operation(type, span, op, operands, is_swapped, no_signed_wrap)


def shuffle(type: CType, span: Span, picks: Sequence[int], *operands: Value) -> Value:
    constants = [operand.constant for operand in operands if isinstance(operand, Literal)]
    if len(constants) < len(operands):
        return typed.Shuffle(type, span, tuple(picks), operands)
    bits = [component for constant in constants for component in constant.bits]
    return Literal(type, span, ir.Constant(register_type(type), tuple(bits[i] for i in picks)))


def integer_value(value: Value) -> int | None:
    if not (isinstance(value, Literal) and types.is_integer(value.type)):
        return None
    return int(value.constant.values[0]) if value.type.is_signed else value.constant.bits[0]


def is_null(value: Value) -> bool:
    """Whether it is a null pointer constant: 0, or 0 cast to `void *`."""
    if isinstance(value.type, types.PointerType) and isinstance(value, Literal):
        return value.type.pointee == types.VOID and value.type.space in _UNNAMED_SPACES
    return integer_value(value) == 0


class StaticAddress(NamedTuple):
    symbol: (
        Symbol | None
    )  # In constant or global memory, or None for an offset from the null pointer
    offset: int


def static_address(node: Value | Place) -> StaticAddress | None:
    """Where a pointer points or a place lies, if the compiler can know."""
    offset = 0
    while True:
        step: Value | None = None
        match node:
            case Literal():
                return StaticAddress(None, offset)
            case Place(source=Symbol(space=AddressSpace.CONSTANT | AddressSpace.GLOBAL) as symbol):
                return StaticAddress(symbol, offset)
            case typed.AddressOf(place=inner) | Place(source=typed.Pointee(inner)):
                node = inner
            case Place(source=typed.Part(whole, step)):
                node = whole
            case typed.Operation(op=ir.Op.POINTER_ADD, operands=operands, is_swapped=is_swapped):
                node, step = operands[::-1] if is_swapped else operands
            case _:
                return None
        if step:
            distance = integer_value(step)
            if distance is None:
                return None
            offset += distance


def constant_image(symbol: Symbol) -> tuple[bytes, dict[int, StaticAddress]]:
    """The bytes of a program's variable at its start, and the pointers among them by offset."""
    image = bytearray(symbol.type.size)
    pointers: dict[int, StaticAddress] = {}
    for offset, size, value in symbol.contents or ():
        data = b""
        if value is None:
            pointers = {at: to for at, to in pointers.items() if not 0 <= at - offset < size}
        elif isinstance(value.type, types.PointerType):
            address = static_address(value)
            assert address
            pointers[offset] = address
            data = (address.offset % (1 << 8 * size)).to_bytes(size, "little")
        else:
            assert isinstance(value, Literal)
            component_size = value.constant.type.scalar.bits // 8
            data = b"".join(each.to_bytes(component_size, "little") for each in value.constant.bits)
        image[offset : offset + size] = data.ljust(size, b"\0")
    return bytes(image), pointers
