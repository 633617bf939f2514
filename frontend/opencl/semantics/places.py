"""Expressions that name an object or a part of one: `x`, `*p`, `a[i]`, `s.m` and `v.xy`."""

import math

from simtlab import ir
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.constants import integer_value, literal, operation, shuffle
from simtlab.frontend.opencl.semantics.context import Context, did_you_mean
from simtlab.frontend.opencl.semantics.operators import byte_offset
from simtlab.frontend.opencl.semantics.typed import Place, Qualifiers, Symbol, Value
from simtlab.frontend.opencl.tokens import Token
from simtlab.ir import types
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, ArrayType, PointerType, StructType, VectorType


def variable(symbol: Symbol, span: Span) -> Place:
    symbol.is_used = True
    return Place(symbol.type, span, symbol, symbol.qualifiers, symbol.name)


def value_of(context: Context, operand: Place | Value) -> Value:
    if not isinstance(operand, Place):
        return operand
    type, span, source = operand.type, operand.span, operand.source
    if not isinstance(type, types.ScalarType) or type.is_atomic:
        if isinstance(type, ArrayType):
            _mark(operand, is_addressed=True)
            pointer = context.pointer_to(type.element, operand.qualifiers)
            return typed.AddressOf(pointer, span, operand)
        if isinstance(source, typed.Pointee) and type == types.VOID:
            return typed.Sequence(type, span, [source.pointer], None)
        if not types.is_complete(type):
            raise context.error(span, f"cannot read a value of the incomplete type '{type}'")
        if _is_atomic(type):
            raise context.error(
                span, f"cannot read '{operand.text}' directly: it is '{type}'; use atomic_load"
            )
    symbol = source.symbol if isinstance(source, typed.Declare) else source
    if isinstance(symbol, Symbol):
        if symbol.constant:
            return symbol.constant._replace(span=span)
    elif isinstance(source, typed.Components):
        whole = source.whole.source
        if isinstance(whole, Symbol) and whole.constant:
            return _pick(whole.constant, source.picks, span)
    return typed.Read(type, span, operand)


def _is_atomic(type: types.CType) -> bool:
    return isinstance(type, types.ScalarType) and type.is_atomic


def address_of(context: Context, operand: Place | Value, span: Span) -> Value:
    if not isinstance(operand, Place):
        raise context.error(span, f"cannot take the address of a temporary '{operand.type}'")
    if isinstance(operand.source, typed.Components | typed.Subscript):
        raise context.error(span, "cannot take the address of a vector's component")
    if operand.type in (types.SAMPLER, *types.IMAGES):
        raise context.error(span, f"cannot take the address of a value of '{operand.type}'")
    _mark(operand, is_addressed=True)
    return typed.AddressOf(context.pointer_to(operand.type, operand.qualifiers), span, operand)


def writable(context: Context, operand: Place | Value, span: Span) -> Place:
    if not isinstance(operand, Place) or isinstance(_root(operand), typed.Temporary):
        raise context.error(span, "the expression is not assignable")
    if reason := _why_read_only(operand):
        raise context.error(span, f"cannot assign to '{operand.text}': {reason}")
    _mark(operand, is_addressed=False)
    return operand


def _why_read_only(place: Place) -> str | None:
    type = place.type
    if place.space is AddressSpace.CONSTANT:
        return "it is in constant memory"
    if place.qualifiers.is_const:
        return "it is const"
    if _is_atomic(type):
        return f"it is '{type}'; use atomic_store, atomic_init or an atomic_fetch function"
    if isinstance(type, StructType) and any(member.is_const for member in type.members or ()):
        return "it has a const member"
    is_handle = isinstance(type, types.OpaqueType) and (type.is_image or type == types.SAMPLER)
    if is_handle or isinstance(type, ArrayType) or not types.is_complete(type):
        return f"its type is '{type}'"
    while isinstance(place.source, (typed.Components, typed.Subscript)):
        source = place.source
        if isinstance(source, typed.Components) and len(set(source.picks)) < len(source.picks):
            return "it names a component twice"
        place = source.whole
    return None


def _root(place: Place) -> object:
    while isinstance(place.source, (typed.Part, typed.Components, typed.Subscript)):
        place = place.source.whole
    return place.source


def _mark(place: Place, *, is_addressed: bool) -> None:
    """Note that the variable around `place` may change."""
    root = _root(place)
    symbol = root.symbol if isinstance(root, typed.Declare) else root
    if isinstance(symbol, Symbol):
        symbol.is_written = True
        symbol.is_addressed |= is_addressed


def dereference(context: Context, pointer: Value, span: Span, text: str) -> Place:
    type = pointer.type
    if not isinstance(type, PointerType):
        raise context.error(span, f"'{text}' needs a pointer, not '{type}'")
    qualifiers = Qualifiers(
        type.space, type.to_const, type.to_volatile, alignment=type.to_alignment
    )
    return Place(type.pointee, span, typed.Pointee(pointer), qualifiers, text)


def index(
    context: Context, base: Place | Value, subscript: Value, span: Span, text: str
) -> Place | Value:
    if types.is_integer(base.type) and isinstance(subscript.type, PointerType):  # `2[p]`
        base, subscript = subscript, value_of(context, base)
    type = base.type
    if not isinstance(type, (ArrayType, PointerType, VectorType)):
        raise context.error(span, f"only an array, pointer or vector takes an index, not '{type}'")
    if not types.is_integer(subscript.type):
        raise context.error(subscript.span, f"an index must be an integer, not '{subscript.type}'")
    if isinstance(type, VectorType):
        return _component(context, base, type, subscript, span, text)
    if isinstance(type, PointerType):
        offset = byte_offset(context, subscript, type.pointee, span)
        pointer = operation(type, span, ir.Op.POINTER_ADD, value_of(context, base), offset)
        return dereference(context, pointer, span, text)
    assert isinstance(base, Place)
    offset = byte_offset(context, subscript, type.element, span)
    part = typed.Part(base, offset, _bound(base, type, subscript))
    return Place(type.element, span, part, base.qualifiers._replace(alignment=base.alignment), text)


def _bound(array: Place, type: ArrayType, subscript: Value) -> typed.Bound | None:
    """None where the bounds of the allocation say it all, or the subscript is surely right."""
    source, length = array.source, type.length
    if not length or not isinstance(source, typed.Part | typed.Pointee):
        return None
    if length == 1 and isinstance(source, typed.Part) and source.is_last:
        return None  # Before C99, this is how a struct ended in an array of any length.
    if (known := integer_value(subscript)) is not None and 0 <= known < length:
        return None
    dimension = 0
    while isinstance(source, typed.Part) and isinstance(source.whole.type, ArrayType):
        source, dimension = source.whole.source, dimension + 1
    return typed.Bound(subscript, length, dimension + isinstance(source, typed.Pointee))


def _component(
    context: Context, base: Place | Value, type: VectorType, choice: Value, span: Span, text: str
) -> Place | Value:
    known = integer_value(choice)
    if known is not None and 0 <= known < type.width:
        return _components(base, type, (known,), span, text)
    if known is not None:
        context.warn(choice.span, f"index {known} is outside '{type}'")
    choice = byte_offset(context, choice, types.CHAR, span)
    if isinstance(base, Place):
        return Place(type.element, span, typed.Subscript(base, choice), base.qualifiers, text)
    return typed.Extract(type.element, span, (base, choice))


def member(
    context: Context, base: Place | Value, name: Token, span: Span, text: str
) -> Place | Value:
    type = base.type
    if isinstance(type, VectorType):
        return _components(base, type, _swizzle(context, type, name), span, text)
    if not isinstance(base, Place):
        base = Place(type, span, typed.Temporary(base), Qualifiers(), text)
    qualifiers, offset = base.qualifiers, 0
    path = member_path(context, type, name)
    for step in path:
        offset += step.offset
        qualifiers = qualifiers._replace(
            is_const=qualifiers.is_const or step.is_const,
            is_volatile=qualifiers.is_volatile or step.is_volatile,
        )
    found = path[-1].type
    qualifiers = qualifiers._replace(alignment=math.gcd(base.alignment, offset, found.alignment))
    assert isinstance(type, StructType) and type.members
    is_last = type.is_union or path[0] is type.members[-1]
    part = typed.Part(base, literal(context.offset_type, offset, span), is_last=is_last)
    return Place(found, span, part, qualifiers, text)


def member_path(context: Context, type: types.CType, name: Token) -> tuple[types.Member, ...]:
    """The member, after any anonymous structs and unions that lead to it."""
    if not isinstance(type, StructType):
        hint = "; did you mean '->'?" if isinstance(type, PointerType) else ""
        raise context.error(name.span, f"'{type}' is not a struct, union or vector{hint}")
    if type.members is None:
        raise context.error(name.span, f"'{type}' is incomplete, so it has no members")
    paths = context.member_paths[type]
    if name.text not in paths:
        hint = did_you_mean(name.text, paths)
        raise context.error(name.span, f"no member named '{name.text}' in '{type}'{hint}")
    return paths[name.text]


def _swizzle(context: Context, type: VectorType, name: Token) -> tuple[int, ...]:
    text = name.text
    every = range(type.width + type.width % 2)
    half = len(every) // 2
    halves = {"lo": every[:half], "hi": every[half:], "even": every[::2], "odd": every[1::2]}
    if text in halves:
        return tuple(halves[text])
    if text[0] in "sS":
        picks = tuple("0123456789abcdef".find(digit) for digit in text[1:].lower())
    else:
        letters = "rgba" if text[0] in "rgba" else "xyzw"
        picks = tuple(letters.find(letter) for letter in text)
    if not picks or not all(0 <= pick < type.width for pick in picks):
        raise context.error(name.span, f"'{type}' has no component '{text}'")
    if len(picks) not in (1, *types.VECTOR_WIDTHS):
        raise context.error(name.span, f"no vector has {len(picks)} components")
    return picks


def _components(
    base: Place | Value, type: VectorType, picks: tuple[int, ...], span: Span, text: str
) -> Place | Value:
    if not isinstance(base, Place):
        return _pick(base, picks, span)
    if isinstance(base.source, typed.Components):
        base, inner = base.source
        picks = tuple(
            inner[pick] if pick < len(inner) else types.width_of(base.type) for pick in picks
        )
    result = types.vector_of(type.element, len(picks))
    return Place(result, span, typed.Components(base, picks), base.qualifiers, text)


def _pick(vector: Value, picks: tuple[int, ...], span: Span) -> Value:
    type = vector.type
    assert isinstance(type, VectorType)
    result = types.vector_of(type.element, len(picks))
    return shuffle(
        result,
        span,
        [pick if pick < type.width else picks[0] % type.width for pick in picks],
        vector,
    )
