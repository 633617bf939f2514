"""Calls of the user's functions, of built-ins, and of the compiler's own few."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.frontend.opencl import builtins
from simtlab.frontend.opencl.builtins.overload import Emitter, Overload
from simtlab.frontend.opencl.features import needs
from simtlab.frontend.opencl.names import unavailable_name
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.parser.terminals import BASIC_TYPE_WORDS
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.constants import is_null, literal, register_type
from simtlab.frontend.opencl.semantics.context import Context, did_you_mean
from simtlab.frontend.opencl.semantics.conversions import assignable, is_unsuffixed_float, to_scalar
from simtlab.frontend.opencl.semantics.overloading import best_forms
from simtlab.frontend.opencl.semantics.printf import check_printf
from simtlab.frontend.opencl.semantics.typed import Function, Value
from simtlab.ir import types
from simtlab.ir.spans import Span
from simtlab.ir.types import CType, PointerType, ScalarType

_SPECIAL_FLOATS = {
    "__builtin_inf": (types.DOUBLE, math.inf),
    "__builtin_inff": (types.FLOAT, math.inf),
    "__builtin_huge_val": (types.DOUBLE, math.inf),
    "__builtin_huge_valf": (types.FLOAT, math.inf),
    "__builtin_nan": (types.DOUBLE, math.nan),
    "__builtin_nanf": (types.FLOAT, math.nan),
}
_BUILTIN_BODY_CHARACTERS_PER_NODE = 8
_FORMS_SHOWN = 4


def check_call(context: Context, node: syntax.Call) -> Value:
    callee = node.callee
    while isinstance(callee, syntax.Parenthesised):
        callee = callee.inner
    declared = context.look_up(callee.text) if isinstance(callee, syntax.Name) else None
    if not isinstance(callee, syntax.Name) or not (declared is None or isinstance(declared, list)):
        type = context.expression(callee).type
        raise context.error(node.span, f"a value of '{type}' cannot be called")
    name, span = callee
    if name in _SPECIAL_FLOATS:
        return literal(*_SPECIAL_FLOATS[name], span)
    arguments = [context.value(argument) for argument in node.arguments]
    if name == "printf" and not declared:
        return check_printf(context, arguments, span)
    if name == "__builtin_expect" and len(arguments) == 2:
        return assignable(context, arguments[0], types.LONG, "in a call", span)

    chosen = _resolve(context, name, declared or [], arguments, span)
    converted = [
        assignable(
            context, argument, parameter, f"for argument {number} of '{name}'", argument.span
        )
        for number, (argument, parameter) in enumerate(
            zip(arguments, _parameters(chosen), strict=True), 1
        )
    ]
    _check_image_access(context, chosen, converted)
    if isinstance(chosen, Overload):
        _check_atomic_object(context, chosen, arguments)
    call = typed.Call(
        _result_type(chosen, arguments), span, chosen, converted, context.text_of(node.extent)
    )
    if function := context.function:
        if isinstance(chosen, Function):
            function.calls.append(call)
        elif isinstance(chosen.body, str):
            function.size += len(chosen.body) // _BUILTIN_BODY_CHARACTERS_PER_NODE
        else:
            _rehearse(context, chosen.body, call)
    return call


def _rehearse(context: Context, emit: Emitter, call: typed.Call) -> None:
    """An emitter may refuse its arguments, and that must not wait until the kernel is lowered."""
    operands = [
        each.constant if isinstance(each, typed.Literal) else ir.Register(register_type(each.type))
        for each in call.arguments
    ]
    try:
        emit(ir.Builder(context.target, ir.Location(call.span, ir.Frame(""))), operands)
    except CompileError as error:
        raise context.error(call.span, error.message) from None


def _is_generic(type: CType) -> bool:
    return isinstance(type, PointerType) and type.space is types.AddressSpace.GENERIC


def _result_type(callee: Function | Overload, arguments: list[Value]) -> CType:
    """`to_global` and its kin change only the space of their argument's type."""
    if isinstance(callee, Overload) and callee.name.startswith("to_"):
        given, result = arguments[0].type, callee.result
        if isinstance(given, PointerType) and isinstance(result, PointerType):
            return replace(given, space=result.space)
    return callee.result


def _check_atomic_object(context: Context, callee: Overload, arguments: list[Value]) -> None:
    """`atomic_int` equals `int` everywhere else, so overloading does not tell them apart."""
    match callee.parameters[:1], [argument.type for argument in arguments[:1]]:
        case [PointerType(ScalarType(is_atomic=True) as wanted)], [
            PointerType(ScalarType(is_atomic=False)) as given
        ]:
            message = f"'{callee.name}' needs a pointer to '{wanted}', not '{given}'"
            context.warn(arguments[0].span, message)


def _parameters(form: Function | Overload) -> tuple[CType, ...]:
    return form.parameter_types if isinstance(form, Function) else form.parameters


def _resolve(
    context: Context, name: str, declared: list[Function], arguments: list[Value], span: Span
) -> Function | Overload:
    # Besides its type, only being null affects how an argument fits.
    key = name, len(declared), *((each.type, is_null(each)) for each in arguments)
    if key in context.resolved_calls:
        return context.resolved_calls[key]
    taken = [function.parameter_types for function in declared]
    if (given := tuple(argument.type for argument in arguments)) in taken:
        return declared[taken.index(given)]  # Nothing beats it, so no built-in need be loaded.
    forms: list[Function | Overload] = [*declared]
    built_in = builtins.overloads(name, context.target, context.features)
    if not context.is_version_2:
        built_in = [form for form in built_in if not any(map(_is_generic, form.parameters))]
    forms += [form for form in built_in if form.parameters not in taken]
    if not forms:
        raise undeclared(context, name, span, "function")
    counts = {len(_parameters(form)) for form in forms}
    if len(arguments) not in counts:
        wanted = " or ".join(map(str, sorted(counts)))
        message = f"'{name}' takes {wanted} argument{'s' * (wanted != '1')}, not {len(arguments)}"
        raise context.error(span, message)
    signatures = [_parameters(form) for form in forms]
    best = best_forms(signatures, arguments) if len(forms) > 1 else [0]
    if len(best) == 1:
        context.resolved_calls[key] = forms[best[0]]
        return forms[best[0]]
    narrowed = [to_scalar(a, types.FLOAT) if is_unsuffixed_float(a) else a for a in arguments]
    if len(retried := best_forms(signatures, narrowed)) == 1:
        context.warn(span, f"the call of '{name}' needs its double constants to be read as float")
        return forms[retried[0]]
    later = [form.parameters for form in builtins.overloads(name, context.target)]
    if not best and not context.is_version_2 and tuple(each.type for each in arguments) in later:
        raise context.error(span, needs(f"this form of '{name}'"))
    raise _unresolved(context, name, arguments, [signatures[each] for each in best], span)


def _unresolved(
    context: Context,
    name: str,
    arguments: Sequence[Value],
    candidates: Sequence[Sequence[CType]],
    span: Span,
) -> CompileError:
    def spell(parameters: Sequence[CType]) -> str:
        return f"{name}({', '.join(map(str, parameters))})"

    call = spell([argument.type for argument in arguments])
    if not candidates:
        return context.error(span, f"no matching function for the call '{call}'")
    shown = ", ".join(map(spell, candidates[:_FORMS_SHOWN])) + ", ..." * (
        len(candidates) > _FORMS_SHOWN
    )
    return context.error(span, f"the call '{call}' is ambiguous; cast to choose among {shown}")


def _check_image_access(context: Context, callee: Function | Overload, given: list[Value]) -> None:
    for position, argument in enumerate(given):
        if not (isinstance(argument, typed.Read) and argument.type in types.IMAGES):
            continue
        if isinstance(callee, Function):
            needed = callee.parameters[position].qualifiers.image_access
        else:
            verb = re.search(r"(?:^|block_)(read|write)", callee.name)
            needed = f"{verb[1]}_only" if verb else None
        image = argument.place
        if image.qualifiers.image_access == "read_write" and isinstance(callee, Overload):
            if types.SAMPLER in callee.parameters:
                raise context.error(
                    argument.span, "a read_write image cannot be read through a sampler"
                )
        elif needed and image.qualifiers.image_access != needed:
            message = f"'{callee.name}' needs a {needed} image, but '{image.text}' is"
            raise context.error(argument.span, f"{message} {image.qualifiers.image_access}")


def undeclared(context: Context, name: str, span: Span, kind: str) -> CompileError:
    if reason := unavailable_name(name) or builtins.unavailable_reason(name, context.target):
        return context.error(span, reason)
    known = [*context.visible_names(), *BASIC_TYPE_WORDS]
    if kind == "function":
        known += ["printf", *builtins.names(context.target, context.features)]
    return context.error(span, f"use of undeclared {kind} '{name}'{did_you_mean(name, known)}")
