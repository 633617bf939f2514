"""The unary, binary and conditional operators (C99 6.5; OpenCL 1.2, 6.3)."""

from dataclasses import replace

from simtlab.base.errors import CompileError
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.constants import integer_value, is_null, literal, operation
from simtlab.frontend.opencl.semantics.context import Context
from simtlab.frontend.opencl.semantics.conversions import (
    assignable,
    cast,
    condition,
    includes,
    is_nonzero,
    is_unsuffixed_float,
    promote,
    promoted,
    rank,
    retype,
    to_arithmetic,
    to_scalar,
)
from simtlab.frontend.opencl.semantics.typed import Literal, Value
from simtlab.ir import Op, types
from simtlab.ir.spans import Span
from simtlab.ir.types import INT, VOID, CType, PointerType, ScalarType, VectorType

Arithmetic = ScalarType | VectorType

# For signed, unsigned and floating operands
_OPERATIONS: dict[str, tuple[Op, Op, Op | None]] = {
    "+": (Op.ADD, Op.ADD, Op.FADD),
    "-": (Op.SUB, Op.SUB, Op.FSUB),
    "*": (Op.MUL, Op.MUL, Op.FMUL),
    "/": (Op.SDIV, Op.UDIV, Op.FDIV),
    "%": (Op.SREM, Op.UREM, None),
    "&": (Op.AND, Op.AND, None),
    "|": (Op.OR, Op.OR, None),
    "^": (Op.XOR, Op.XOR, None),
    "<<": (Op.SHL, Op.SHL, None),
    ">>": (Op.ASHR, Op.LSHR, None),
    "==": (Op.EQ, Op.EQ, Op.FEQ),
    "!=": (Op.NE, Op.NE, Op.FNE),
    "<": (Op.SLT, Op.ULT, Op.FLT),
    ">": (Op.SLT, Op.ULT, Op.FLT),
    "<=": (Op.SLE, Op.ULE, Op.FLE),
    ">=": (Op.SLE, Op.ULE, Op.FLE),
}
_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">="})
_MAY_OVERFLOW = (Op.ADD, Op.SUB, Op.MUL)


def unary(context: Context, operator: str, operand: Value, span: Span) -> Value:
    element = types.element_of(operand.type)
    if operator == "!" and (element or isinstance(operand.type, PointerType)):
        return is_nonzero(operand, _truth_type(operand.type), negate=True)._replace(span=span)
    if element is None or (operator == "~" and element.is_float):
        raise context.error(span, f"invalid operand to unary '{operator}' ('{operand.type}')")
    operand = promote(operand)
    type = operand.type
    if operator == "+":
        return operand
    if operator == "~":
        return operation(type, span, Op.XOR, operand, literal(type, -1, span))
    if element.is_float:
        return operation(type, span, Op.FNEG, operand)
    zero = literal(type, 0, span)
    is_exact = _never_wraps(Op.SUB, type)
    return operation(type, span, Op.SUB, operand, zero, is_swapped=True, no_signed_wrap=is_exact)


def _never_wraps(op: Op, type: CType) -> bool:
    """Signed overflow is undefined in C, so the passes may assume that there is none."""
    return op in _MAY_OVERFLOW and type in (INT, types.LONG)


def binary(context: Context, operator: str, left: Value, right: Value, span: Span) -> Value:
    result: Value | None = None
    if operator in ("&&", "||"):
        result = _logical(context, operator == "&&", left, right, span)
    elif isinstance(left.type, PointerType) or isinstance(right.type, PointerType):
        result = _on_pointers(context, operator, left, right, span)
    elif operator in ("<<", ">>"):
        result = _shift(operator, left, right, span)
    elif type := _common_type(context, left, right, span):
        result = _apply(operator, to_arithmetic(left, type), to_arithmetic(right, type), span)
    if result is None:
        raise _invalid(context, operator, left, right, span)
    return result


def _invalid(
    context: Context, operator: str, left: Value, right: Value, span: Span
) -> CompileError:
    return context.error(
        span, f"invalid operands to '{operator}' ('{left.type}' and '{right.type}')"
    )


def _apply(operator: str, left: Value, right: Value, span: Span) -> Value | None:
    """Both operands have one type by now. Pointers compare as unsigned numbers."""
    element = types.element_of(left.type) or types.ULONG
    signed, unsigned, floating = _OPERATIONS[operator]
    op = floating if element.is_float else signed if element.is_signed else unsigned
    if op is None:
        return None
    type = _truth_type(left.type) if operator in _COMPARISONS else left.type
    is_swapped, is_exact = operator in (">", ">="), _never_wraps(op, type)
    return operation(type, span, op, left, right, is_swapped=is_swapped, no_signed_wrap=is_exact)


def _truth_type(compared: CType) -> Arithmetic:
    if isinstance(compared, VectorType):
        return VectorType(types.integer_type(compared.element.bits, signed=True), compared.width)
    return INT


def _common_type(context: Context, left: Value, right: Value, span: Span) -> Arithmetic | None:
    """The usual arithmetic conversions (6.2.6), or None if an operand is not a number."""
    a, b = left.type, right.type
    if isinstance(a, ScalarType) and isinstance(b, ScalarType):
        return promoted(a if a is b else max(a, b, key=rank))
    if not (isinstance(a, Arithmetic) and isinstance(b, Arithmetic)):
        return None
    vector, other = (a, right) if isinstance(a, VectorType) else (b, left)
    assert isinstance(vector, VectorType)
    if not isinstance(other.type, ScalarType):
        if a != b:
            message = f"vectors of different types ('{a}' and '{b}') do not convert implicitly"
            raise context.error(span, message)
    elif rank(other.type) > rank(vector.element):
        message = f"the scalar operand ('{other.type}') outranks the elements of '{vector}'"
        if not (is_unsuffixed_float(other) and vector.element.is_float):
            raise context.error(span, f"{message}; cast it to '{vector.element}'")
        context.warn(span, f"{message}, so it is read as '{vector.element}'")
    return vector


def _shift(operator: str, left: Value, right: Value, span: Span) -> Value | None:
    left, count_type = promote(left), types.element_of(right.type)
    type, element = left.type, types.element_of(left.type)
    if not (isinstance(type, Arithmetic) and element and count_type) or count_type.is_float:
        return None
    if types.width_of(right.type) not in (1, types.width_of(type)):
        return None
    return _apply(operator, left, to_arithmetic(to_scalar(right, element), type), span)


def _logical(context: Context, is_and: bool, left: Value, right: Value, span: Span) -> Value | None:
    if isinstance(left.type, VectorType) or isinstance(right.type, VectorType):
        type = _common_type(context, left, right, span)
        if type is None:
            return None
        truth = _truth_type(type)
        first, second = (is_nonzero(to_arithmetic(each, type), truth) for each in (left, right))
        decided = literal(truth, 0 if is_and else -1, span)
        choices = (second, decided) if is_and else (decided, second)
        return operation(truth, span, Op.SELECT, first, *choices)
    left, right = condition(context, left), condition(context, right)
    if (known := integer_value(left)) is not None:
        return is_nonzero(right, INT) if bool(known) == is_and else literal(INT, not is_and, span)
    if isinstance(left, typed.Logical) and left.is_and == is_and:
        left.operands.append(right)
        return retype(left, INT)
    return typed.Logical(INT, span, is_and, [left, right])


def _on_pointers(
    context: Context, operator: str, left: Value, right: Value, span: Span
) -> Value | None:
    a, b = left.type, right.type
    if operator in _COMPARISONS:
        type = _common_pointer(context, left, right, span)
        if type is None:
            return None
        left, right = (cast(context, each, type, span) for each in (left, right))
        return _apply(operator, left, right, span)
    if operator in "+-" and isinstance(a, PointerType) and types.is_integer(b):
        offset = byte_offset(context, right, a.pointee, span, negate=operator == "-")
        return operation(a, span, Op.POINTER_ADD, left, offset)
    if operator == "+" and isinstance(b, PointerType) and types.is_integer(a):
        offset = byte_offset(context, left, b.pointee, span)
        return operation(b, span, Op.POINTER_ADD, offset, right, is_swapped=True)
    if operator == "-" and isinstance(a, PointerType) and isinstance(b, PointerType):
        if a.pointee != b.pointee or not _may_meet(a, b):
            return None
        type_ = context.offset_type
        distance = operation(type_, span, Op.POINTER_DIFFERENCE, left, right)
        size = _element_size(context, a.pointee, span)
        if size <= 1:
            return distance
        if size.bit_count() == 1:  # The division is exact, so a shift does it.
            shift = literal(type_, size.bit_length() - 1, span)
            return operation(type_, span, Op.ASHR, distance, shift)
        return operation(type_, span, Op.SDIV, distance, literal(type_, size, span))
    return None


def byte_offset(
    context: Context, index: Value, element: CType, span: Span, *, negate: bool = False
) -> Value:
    type = context.offset_type
    size = _element_size(context, element, span) * (-1 if negate else 1)
    index = to_scalar(index, type)
    return index if size == 1 else operation(type, span, Op.MUL, index, literal(type, size, span))


def _element_size(context: Context, element: CType, span: Span) -> int:
    if not types.is_complete(element) and element != VOID:
        raise context.error(span, f"arithmetic on a pointer to the incomplete type '{element}'")
    return element.size


def _may_meet(a: PointerType, b: PointerType) -> bool:
    return includes(a.space, b.space) or includes(b.space, a.space)


def _common_pointer(context: Context, left: Value, right: Value, span: Span) -> PointerType | None:
    """The type in which a pointer meets another, or an integer, to be compared or chosen."""
    if not isinstance(left.type, PointerType) or (
        is_null(left) and isinstance(right.type, PointerType)
    ):
        left, right = right, left
    a, b = left.type, right.type
    assert isinstance(a, PointerType)
    if is_null(right):
        return a
    if types.is_integer(b):
        context.warn(span, f"a pointer ('{a}') is mixed with an integer ('{b}')")
        return a
    if not isinstance(b, PointerType) or not _may_meet(a, b):
        return None
    if a.pointee != b.pointee and VOID not in (a.pointee, b.pointee):
        context.warn(span, f"the pointer types differ ('{a}' and '{b}')")
    return replace(
        a,
        space=max(a.space, b.space),
        pointee=a.pointee if a.pointee == b.pointee else VOID,
        to_const=a.to_const or b.to_const,
        to_volatile=a.to_volatile or b.to_volatile,
    )


def conditional(context: Context, test: Value, left: Value, right: Value, span: Span) -> Value:
    if isinstance(test.type, VectorType):
        return _select(context, test, left, right, span)
    test = condition(context, test)
    type: CType | None
    if VOID in (left.type, right.type):
        type = VOID
    elif isinstance(left.type, PointerType) or isinstance(right.type, PointerType):
        type = _common_pointer(context, left, right, span)
    else:
        type = _common_type(context, left, right, span)
        type = type or (left.type if left.type == right.type else None)
    if type is None:
        raise _invalid(context, "?:", left, right, span)
    left, right = (
        to_arithmetic(each, type)
        if isinstance(type, Arithmetic)
        else cast(context, each, type, span)
        for each in (left, right)
    )
    if (known := integer_value(test)) is not None:
        return left if known else right
    return typed.Conditional(type, span, (test, left, right))


def _select(context: Context, test: Value, left: Value, right: Value, span: Span) -> Value:
    """With a vector condition both sides are evaluated, and scalars are not promoted (6.3.i)."""
    mask = test.type
    assert isinstance(mask, VectorType)
    type: Arithmetic | None
    if isinstance(left.type, ScalarType) and isinstance(right.type, ScalarType):
        element = max(left.type, right.type, key=rank)
        if is_unsuffixed_float(left) or is_unsuffixed_float(right):
            element = types.FLOAT if mask.element.bits == types.FLOAT.bits else element
        type = VectorType(element, mask.width)
    else:
        type = _common_type(context, left, right, span)
    if not isinstance(type, VectorType):
        raise _invalid(context, "?:", left, right, span)
    if mask.element.is_float or _truth_type(mask) != _truth_type(type):
        message = f"choosing between values of '{type}' takes a condition of '{_truth_type(type)}'"
        raise context.error(span, f"{message}, not '{mask}'")
    choices = to_arithmetic(left, type), to_arithmetic(right, type)
    return operation(type, span, Op.SELECT, test, *choices)


def update(
    context: Context, operator: str, place: typed.Place, operand: Value, span: Span
) -> typed.Update:
    """`place operator= operand`."""
    previous = typed.Input(place.type, span, is_previous=True)
    right = operand if isinstance(operand, Literal) else typed.Input(operand.type, span, False)
    result = binary(context, operator, previous, right, span)
    result = assignable(context, result, place.type, "in an assignment", span)
    return typed.Update(place.type, span, place, operand, result, yields_previous=False)
