"""Checks a call of `printf` against its format (OpenCL 1.2, 6.12.13)."""

import re
from collections.abc import Sequence

from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.constants import constant_image, static_address
from simtlab.frontend.opencl.semantics.context import Context
from simtlab.frontend.opencl.semantics.conversions import promote, to_scalar
from simtlab.frontend.opencl.semantics.typed import Value
from simtlab.ir import types
from simtlab.ir.spans import Span

_CONVERSION = re.compile(
    r"%%|%[-+ #0]*[0-9]*(?:\.[0-9]*)?(?:v(?P<width>16|[2348]))?(?P<length>hh|hl|h|ll|l|z)?"
    r"(?P<letter>.?)"
)
_INTEGER_BITS = {"hh": 8, "h": 16, "hl": 32, "l": 64, "ll": 64}


def check_printf(context: Context, arguments: Sequence[Value], span: Span) -> Value:
    """Each argument gets the type that its conversion names."""
    format = _string_constant(arguments[0]) if arguments else None
    if format is None:
        return _with_unknown_format(context, arguments, span)
    conversions = [match for match in _CONVERSION.finditer(format) if match[0] != "%%"]
    for conversion in conversions:
        if not conversion["letter"] or conversion["letter"] not in "diouxXcfFeEgGaAsp":
            message = f"'{conversion[0]}' is not a conversion of OpenCL's 'printf'"
            raise context.error(arguments[0].span, message)
        if conversion["width"] and not conversion["length"]:
            message = f"'{conversion[0]}' needs a length (hh, h, hl or l) to work on other devices"
            context.warn(arguments[0].span, message)
    given = arguments[1:]
    if len(given) != len(conversions):
        message = f"the format takes {len(conversions)} arguments, but there are {len(given)}"
        if len(given) < len(conversions):
            raise context.error(span, message)
        context.warn(span, message)
    converted = [_convert(context, *pair) for pair in zip(conversions, given, strict=False)]
    call = typed.Print(types.INT, span, format, converted)
    unused = given[len(conversions) :]
    return typed.Sequence(types.INT, span, [*unused], call) if unused else call


def _with_unknown_format(context: Context, arguments: Sequence[Value], span: Span) -> Value:
    """Only the run can tell whether the arguments suit it."""
    match arguments[0].type if arguments else None:
        case types.PointerType(types.CHAR | types.UCHAR, types.AddressSpace.CONSTANT):
            pass
        case _:
            raise context.error(span, "the format of 'printf' must be a string in constant memory")
    for argument in arguments:
        if not (types.element_of(argument.type) or isinstance(argument.type, types.PointerType)):
            raise context.error(
                argument.span, f"'printf' cannot print a value of '{argument.type}'"
            )
    return typed.Print(types.INT, span, None, [promote(each) for each in arguments])


def _string_constant(value: Value) -> str | None:
    address = static_address(value) if isinstance(value.type, types.PointerType) else None
    if not (
        address
        and address.symbol
        and address.symbol.is_fixed
        and address.symbol.contents is not None
    ):
        return None
    image, _ = constant_image(address.symbol)
    return image[address.offset :].partition(b"\0")[0].decode(errors="surrogateescape")


def _convert(context: Context, conversion: re.Match[str], value: Value) -> Value:
    type, letter, length = value.type, conversion["letter"], conversion["length"]
    mismatch = f"'{conversion[0]}' cannot print a value of '{type}'"
    if letter in "sp":
        if not isinstance(type, types.PointerType) or conversion["width"]:
            raise context.error(value.span, mismatch)
        return value
    element = types.element_of(type)
    if (
        element is None
        or element.is_float != (letter in "fFeEgGaA")
        or types.width_of(type) != int(conversion["width"] or 1)
    ):
        raise context.error(value.span, mismatch)
    if element.is_float:
        return value
    unmarked = element.bits if conversion["width"] else types.INT.bits
    bits = context.size_type.bits if length == "z" else _INTEGER_BITS.get(length, unmarked)
    if element.bits > max(bits, types.INT.bits):
        context.warn(value.span, f"'{conversion[0]}' prints only {bits} bits of '{type}'")
    return to_scalar(value, types.integer_type(bits, signed=letter in "dic"))
