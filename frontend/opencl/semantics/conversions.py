"""Implicit conversions and casts (C99 6.3; OpenCL 1.2, 6.2)."""

from simtlab import ir
from simtlab.frontend.opencl.features import needs
from simtlab.frontend.opencl.names import ITEM_DMA_EVENT
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.constants import (
    integer_value,
    is_null,
    literal,
    operation,
    shuffle,
    static_address,
)
from simtlab.frontend.opencl.semantics.context import Context
from simtlab.frontend.opencl.semantics.typed import Literal, Value
from simtlab.ir import types
from simtlab.ir.builder import conversion_op
from simtlab.ir.spans import Span
from simtlab.ir.types import (
    BOOL,
    INT,
    AddressSpace,
    ArrayType,
    CType,
    PointerType,
    ScalarType,
    StructType,
    VectorType,
)

EVENTS = (types.EVENT, ITEM_DMA_EVENT)


def rank(type: ScalarType) -> tuple[bool, bool, int, bool]:
    """The order in which arithmetic types win over each other."""
    return type.is_float, type != BOOL, type.bits, not type.is_signed


def promoted(type: ScalarType) -> ScalarType:
    return type if type.is_float or type.bits >= INT.bits else INT


def promote(value: Value) -> Value:
    return to_scalar(value, promoted(value.type)) if isinstance(value.type, ScalarType) else value


def retype(value: Value, type: CType) -> Value:
    """The same bits under another C type."""
    return value if value.type is type else value._replace(type=type)


def to_scalar(value: Value, to: ScalarType) -> Value:
    """Convert a scalar number, or each component of a vector."""
    if value.type is to:
        return value
    source = types.element_of(value.type)
    assert source
    if source is to:
        return value
    if to == BOOL:
        return is_nonzero(value, BOOL)
    type = types.vector_of(to, types.width_of(value.type))
    if (source.is_float, source.bits) == (to.is_float, to.bits):
        return retype(value, type)
    return operation(type, value.span, conversion_op(source, to), value)


def to_arithmetic(value: Value, to: ScalarType | VectorType) -> Value:
    """Convert a scalar, which a vector gets in every component. A vector must be a `to` already."""
    if isinstance(to, ScalarType):
        return to_scalar(value, to)
    if isinstance(value.type, VectorType):
        return value
    return shuffle(to, value.span, (0,) * to.width, to_scalar(value, to.element))


def is_nonzero(value: Value, result: CType, *, negate: bool = False) -> Value:
    element = types.element_of(value.type)
    if element and element.is_float:
        op = ir.Op.FEQ if negate else ir.Op.FNE
    else:
        op = ir.Op.EQ if negate else ir.Op.NE
    return operation(result, value.span, op, value, literal(value.type, 0, value.span))


def condition(context: Context, value: Value) -> Value:
    """A scalar integer that is zero if `value` is false."""
    if types.is_integer(value.type):
        return value
    if isinstance(value.type, ScalarType | PointerType):
        return is_nonzero(value, INT)
    hint = "; use any() or all()" if isinstance(value.type, VectorType) else ""
    raise context.error(value.span, f"a condition must be a scalar, not '{value.type}'{hint}")


def is_unsuffixed_float(value: Value) -> bool:
    """Whether it is a double constant, which a device without doubles would make a float."""
    return isinstance(value, Literal) and value.type == types.DOUBLE


def assignable(context: Context, value: Value, to: CType, purpose: str, span: Span) -> Value:
    """Convert as if by assignment. `purpose` completes a message: "in an assignment"."""
    source = value.type
    if isinstance(to, PointerType) and isinstance(source, PointerType) and not is_null(value):
        _check_pointers(context, source, to, purpose, span)
        return retype(value, to)
    if source is to or (source == to and to != types.VOID):
        return value
    converted = _convert(context, value, to)
    if converted is None:
        hint = _hint(source, to)
        raise context.error(span, f"cannot convert '{source}' to '{to}' {purpose}{hint}")
    is_harmless = to == BOOL or is_null(value)
    if isinstance(to, PointerType) != isinstance(source, PointerType) and not is_harmless:
        context.warn(span, f"'{source}' becomes '{to}' {purpose} without a cast")
    return converted


def cast(context: Context, value: Value, to: CType, span: Span) -> Value:
    source = value.type
    if to == types.VOID:
        return typed.Sequence(to, span, [value], None)
    if isinstance(to, PointerType) and isinstance(source, PointerType):
        if not (
            includes(to.space, source.space) or includes(source.space, to.space) or is_null(value)
        ):
            message = f"casting '{source}' to '{to}' changes the address space of the pointer"
            raise context.error(span, message)
        return retype(value, to)
    converted = value if source == to else _convert(context, value, to)
    if converted is None:
        raise context.error(span, f"cannot cast '{source}' to '{to}'{_hint(source, to)}")
    return converted


def _convert(context: Context, value: Value, to: CType) -> Value | None:
    source = value.type
    if isinstance(source, ScalarType) and isinstance(to, ScalarType | VectorType):
        if source == BOOL and isinstance(to, VectorType):  # True fills it with -1 (6.2.2).
            zero = literal(INT, 0, value.span)
            value = operation(INT, value.span, ir.Op.SUB, zero, to_scalar(value, INT))
        return to_arithmetic(value, to)
    if (isinstance(to, PointerType) and is_null(value)) or (
        to in EVENTS and integer_value(value) == 0
    ):
        return literal(to, 0, value.span)
    if isinstance(to, PointerType) and types.is_integer(source):
        address = to_scalar(value, context.size_type)
        return operation(to, value.span, ir.Op.INTEGER_TO_POINTER, address)
    if isinstance(source, PointerType) and types.is_integer(to):
        return _pointer_to_integer(context, value, to)
    if to == types.SAMPLER and types.is_integer(source):
        return retype(to_scalar(value, INT), to)
    return None


def _pointer_to_integer(context: Context, pointer: Value, to: ScalarType) -> Value:
    if to == BOOL:
        return is_nonzero(pointer, BOOL)
    address = static_address(pointer)
    if address and address.symbol is None:  # The traditional offsetof: `&((T *)0)->member`
        return literal(to, address.offset, pointer.span)
    flat = operation(context.size_type, pointer.span, ir.Op.POINTER_TO_INTEGER, pointer)
    return to_scalar(flat, to)


def includes(outer: AddressSpace, inner: AddressSpace) -> bool:
    return outer is inner or (outer is AddressSpace.GENERIC and inner is not AddressSpace.CONSTANT)


def _check_pointers(
    context: Context, source: PointerType, to: PointerType, purpose: str, span: Span
) -> None:
    if not includes(to.space, source.space):
        message = f"cannot convert '{source}' to '{to}' {purpose}: the address spaces differ"
        if (
            to.space is AddressSpace.PRIVATE
            and not context.is_version_2
            and includes(AddressSpace.GENERIC, source.space)
        ):
            message += f"; {needs('a pointer that takes any space')}"
        raise context.error(span, message)
    if source.pointee != to.pointee and types.VOID not in (source.pointee, to.pointee):
        context.warn(span, f"incompatible pointer types: '{source}' becomes '{to}' {purpose}")
    elif drops_qualifiers(source, to):
        context.warn(span, f"converting '{source}' to '{to}' {purpose} discards qualifiers")


def drops_qualifiers(source: PointerType, to: PointerType) -> bool:
    loses_const = source.to_const > to.to_const and to.space is not AddressSpace.CONSTANT
    return loses_const or source.to_volatile > to.to_volatile


def are_compatible(a: CType, b: CType) -> bool:
    """Whether two declarations agree, perhaps in different translation units (C99 6.2.7)."""
    if isinstance(a, ArrayType) and isinstance(b, ArrayType):
        lengths = {a.length, b.length} - {None}
        return len(lengths) <= 1 and are_compatible(a.element, b.element)
    if isinstance(a, PointerType) and isinstance(b, PointerType):
        return a.space is b.space and are_compatible(a.pointee, b.pointee)
    if isinstance(a, StructType) and isinstance(b, StructType):
        either_is_opaque = a.members is None or b.members is None
        return str(a) == str(b) and (either_is_opaque or a.size == b.size)
    return a == b


def _hint(source: CType, to: CType) -> str:
    if isinstance(source, VectorType) and isinstance(to, VectorType) and source.width == to.width:
        return f"; use convert_{to}()"
    return ""
