"""Numbers, characters and strings."""

import math
import re

from simtlab import ir
from simtlab.frontend.limits import MAX_LITERAL_LENGTH
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.semantics.constants import literal
from simtlab.frontend.opencl.semantics.context import Context
from simtlab.frontend.opencl.semantics.typed import Item, Literal
from simtlab.ir import types
from simtlab.ir.spans import Span

_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]*)(u?l{0,2}|l{1,2}u)")
_DECIMAL_FLOAT = re.compile(r"(?=\.?[0-9])(?=.*[.e])([0-9]*)\.?([0-9]*)(?:e([-+]?[0-9]+))?([fh]?)")
_HEX_FLOAT = re.compile(r"0x(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)p([-+]?[0-9]+)([fh]?)")
_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))", re.DOTALL
)
_SIMPLE_ESCAPES = dict(zip(b"abfnrtve", b"\a\b\f\n\r\t\v\x1b", strict=True))


def constant(context: Context, node: syntax.Literal) -> Literal:
    text, span = node
    if known := context.integers.get(text):
        return Literal(known.type, span, known.constant)
    if text in ("true", "false"):
        return literal(types.BOOL, text == "true", span)
    if text.endswith("'"):
        return _character(context, text, span)
    if len(text) > MAX_LITERAL_LENGTH:
        raise context.error(span, f"the number has more than {MAX_LITERAL_LENGTH} characters")
    if match := _INTEGER.fullmatch(text.lower()):
        context.integers[text] = _integer(context, match[1], match[2], span)
        return context.integers[text]
    if match := _DECIMAL_FLOAT.fullmatch(text.lower()) or _HEX_FLOAT.fullmatch(text.lower()):
        return _float(context, match, span)
    hint = f"; write {text[:-1]}.0{text[-1]}" if re.fullmatch("[0-9]+[fFhH]", text) else ""
    raise context.error(span, f"'{text}' is not a valid number{hint}")


def _integer(context: Context, digits: str, suffix: str, span: Span) -> Literal:
    is_decimal = not digits.startswith("0")
    number = int(digits, 8) if digits.isdigit() and not is_decimal else int(digits, 0)
    # C99 6.4.4.1, but a decimal too large for long is unsigned, as in clang.
    for type in (types.INT, types.UINT, types.LONG, types.ULONG):
        if ("l" in suffix and type.bits < 64) or ("u" in suffix and type.is_signed):
            continue
        if type is types.UINT and is_decimal and "u" not in suffix:
            continue
        if number < 1 << (type.bits - type.is_signed):
            return literal(type, number, span)
    raise context.error(span, "the integer is too large for any integer type")


def _float(context: Context, match: re.Match[str], span: Span) -> Literal:
    whole, fraction, exponent, suffix = match.groups("0")
    unsuffixed = types.FLOAT if context.options.single_precision_constant else types.DOUBLE
    type = {"f": types.FLOAT, "h": types.HALF, "": unsuffixed}[suffix]
    text = match[0].removesuffix(suffix)
    is_hex = match.re is _HEX_FLOAT
    try:
        number = float.fromhex(text) if is_hex else float(text)
    except OverflowError:
        number = math.inf
    if type != types.DOUBLE and 0 < number < math.inf:
        radix, base, power = (16, 2, 4) if is_hex else (10, 10, 1)
        scale = int(exponent) - power * len(fraction)
        numerator = int(whole + fraction, radix) * base ** max(scale, 0)
        number = _round_to_odd(number, numerator, base ** max(-scale, 0))
    result = literal(type, number, span)
    if math.isinf(result.constant.values[0]):
        context.warn(span, f"the constant is too large for '{type}'")
    return result


def _round_to_odd(nearest: float, numerator: int, denominator: int) -> float:
    """Keep an inexact double off any tie, so that rounding it again rounds the fraction rightly."""
    above, below = nearest.as_integer_ratio()
    error = numerator * below - above * denominator
    if error == 0 or ir.to_bits(ir.Scalar.F64, nearest) % 2:
        return nearest
    return math.nextafter(nearest, math.inf if error > 0 else 0)


def _character(context: Context, text: str, span: Span) -> Literal:
    data = _unquote(context, text, span)
    if not data:
        raise context.error(span, "the character constant is empty")
    if len(data) > 1:
        context.warn(span, "the character constant has more than one character")
    return literal(types.INT, int.from_bytes(data, "big", signed=len(data) == 1), span)


def string_bytes(context: Context, node: syntax.String) -> bytes:
    """Without the final zero."""
    return b"".join(_unquote(context, piece.text, piece.span) for piece in node.pieces)


def string_items(data: bytes, offset: int, span: Span) -> list[Item]:
    return [Item(at, 1, literal(types.CHAR, byte, span)) for at, byte in enumerate(data, offset)]


def _unquote(context: Context, text: str, span: Span) -> bytes:
    if text[0] not in "'\"":
        raise context.error(span, "wide characters and strings are not supported")

    def unescape(match: re.Match[bytes]) -> bytes:
        octal, hexadecimal, universal, other = match.groups()
        if other:
            return bytes([_SIMPLE_ESCAPES.get(other[0], other[0])])
        code = int(octal, 8) if octal else int(hexadecimal or universal[1:], 16)
        if code > (0x10FFFF if universal else 0xFF):
            raise context.error(span, "the escape sequence is out of range")
        return chr(code).encode(errors="replace") if universal else bytes([code])

    return _ESCAPE.sub(unescape, text[1:-1].encode(errors="replace"))
