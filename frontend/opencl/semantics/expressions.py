"""Checks an expression, by handing each kind of node to its rule."""

from collections.abc import Callable
from typing import Any

from simtlab.frontend.opencl import builtins
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.semantics import literals, objects, operators, places, typed
from simtlab.frontend.opencl.semantics.calls import check_call, undeclared
from simtlab.frontend.opencl.semantics.constants import literal
from simtlab.frontend.opencl.semantics.context import Context
from simtlab.frontend.opencl.semantics.conversions import assignable, cast, to_arithmetic
from simtlab.frontend.opencl.semantics.declarators import resolve_type_name, type_of_operand
from simtlab.frontend.opencl.semantics.initialisers import offset_of, vector_from
from simtlab.frontend.opencl.semantics.typed import Place, Symbol, Value
from simtlab.frontend.opencl.tokens import Token, TokenKind
from simtlab.ir import types
from simtlab.ir.types import ScalarType, VectorType


def check_expression(context: Context, node: syntax.Expression) -> Place | Value:
    context.descend(node.span)
    result = _RULES[type(node)](context, node)
    context.ascend()
    return result


def _name(context: Context, node: syntax.Name) -> Place | Value:
    name, span = node
    meaning = context.look_up(name)
    if isinstance(meaning, Symbol):
        return places.variable(meaning, span)
    if isinstance(meaning, typed.Literal):
        return meaning._replace(span=span)
    if name in ("__func__", "__FUNCTION__") and context.function:
        quoted = Token(TokenKind.STRING, f'"{context.function.name}"', span)
        return objects.string(context, syntax.String([quoted], span))
    if isinstance(meaning, list) or builtins.overloads(name, context.target, context.features):
        raise context.error(span, f"'{name}' is a function, so it can only be called")
    raise undeclared(context, name, span, "identifier")


def _unary(context: Context, node: syntax.Unary) -> Place | Value:
    operator, span = node.operator, node.span
    if operator == "&":
        return places.address_of(context, context.expression(node.operand), span)
    if operator == "*":
        pointer = context.value(node.operand)
        return places.dereference(context, pointer, span, context.text_of(node.extent))
    if operator not in ("++", "--"):
        return operators.unary(context, operator, context.value(node.operand), span)
    place = places.writable(context, context.expression(node.operand), span)
    if isinstance(place.type, VectorType) and place.type.element.is_float:
        raise context.error(span, f"'{operator}' does not apply to '{place.type}'")
    one = literal(types.element_of(place.type) or types.INT, 1, span)
    update = operators.update(context, operator[0], place, one, span)
    return update._replace(yields_previous=node.is_postfix)


def _binary(context: Context, node: syntax.Binary) -> Value:
    """A long chain leans to the left, so that side is walked by a loop."""
    chain = [node]
    while isinstance(chain[-1].left, syntax.Binary):
        chain.append(chain[-1].left)
    result = context.value(chain[-1].left)
    for operator, _, right, span in reversed(chain):
        result = operators.binary(context, operator, result, context.value(right), span)
    return result


def _assignment(context: Context, node: syntax.Assignment) -> Value:
    place = places.writable(context, context.expression(node.target), node.span)
    value = context.value(node.value)
    if node.operator != "=":
        return operators.update(context, node.operator[:-1], place, value, node.span)
    value = assignable(context, value, place.type, "in an assignment", node.span)
    return typed.Assign(place.type, node.span, place, value)


def _conditional(context: Context, node: syntax.Conditional) -> Value:
    test, left, right = [context.value(n) for n in (node.condition, node.if_true, node.if_false)]
    return operators.conditional(context, test, left, right, node.span)


def _comma(context: Context, node: syntax.Comma) -> Value:
    *effects, last = [context.value(operand) for operand in node.operands]
    if all(isinstance(effect, typed.Literal) for effect in effects):
        return last
    return typed.Sequence(last.type, node.span, [*effects], last)


def _cast(context: Context, node: syntax.Cast) -> Place | Value:
    type = resolve_type_name(context, node.type_name).type
    # The grammar puts the `.xy` of `(float4)(a, b, c, d).xy` inside the cast. It belongs outside.
    inner, suffixes = node.operand, []
    while isinstance(inner, syntax.Member | syntax.Index):
        suffixes.append(inner)
        inner = inner.base
    if not (isinstance(type, VectorType) and isinstance(inner, syntax.Parenthesised)):
        return cast(context, context.value(node.operand), type, node.span)
    nodes = inner.inner.operands if isinstance(inner.inner, syntax.Comma) else [inner.inner]
    parts = [context.value(each) for each in nodes]
    result: Place | Value
    if len(parts) > 1:
        result = vector_from(context, type, parts, node.span)
    elif isinstance(parts[0].type, ScalarType):
        result = to_arithmetic(parts[0], type)
    else:
        result = cast(context, parts[0], type, node.span)
    for suffix in reversed(suffixes):
        result = _apply_suffix(context, result, suffix)
    return result


def _suffixed(context: Context, node: syntax.Index | syntax.Member) -> Place | Value:
    return _apply_suffix(context, context.expression(node.base), node)


def _apply_suffix(
    context: Context, base: Place | Value, node: syntax.Index | syntax.Member
) -> Place | Value:
    text = context.text_of(node.extent)
    if isinstance(node, syntax.Index):
        return places.index(context, base, context.value(node.subscript), node.span, text)
    if node.through_pointer:
        base = places.dereference(context, places.value_of(context, base), node.span, text)
    return places.member(context, base, node.name, node.span, text)


def _size_query(context: Context, node: syntax.SizeQuery) -> Value:
    type, qualifiers = type_of_operand(context, node.operand)
    if node.keyword == "vec_step":
        element = types.element_of(type)
        if element is None:
            raise context.error(node.span, f"'vec_step' needs a scalar or vector, not '{type}'")
        return literal(types.INT, type.size // element.size, node.span)
    if type != types.VOID and not types.is_complete(type):
        raise context.error(node.span, f"'{node.keyword}' of the incomplete type '{type}'")
    number = type.size if node.keyword == "sizeof" else qualifiers.alignment or type.alignment
    return literal(context.size_type, number, node.span)


def _offset_of(context: Context, node: syntax.OffsetOf) -> Value:
    type = resolve_type_name(context, node.type_name).type
    return literal(context.size_type, offset_of(context, type, node.path), node.span)


_RULES: dict[type, Callable[[Context, Any], Place | Value]] = {
    syntax.Name: _name,
    syntax.Literal: literals.constant,
    syntax.String: objects.string,
    syntax.Parenthesised: lambda context, node: context.expression(node.inner),
    syntax.Unary: _unary,
    syntax.Binary: _binary,
    syntax.Assignment: _assignment,
    syntax.Conditional: _conditional,
    syntax.Comma: _comma,
    syntax.Cast: _cast,
    syntax.SizeQuery: _size_query,
    syntax.OffsetOf: _offset_of,
    syntax.Index: _suffixed,
    syntax.Member: _suffixed,
    syntax.Call: check_call,
    syntax.CompoundLiteral: objects.compound_literal,
    syntax.StatementExpression: lambda context, node: context.statement_expression(node),
}
