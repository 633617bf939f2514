"""The bytes of one call of `printf` (OpenCL 1.2, 6.12.13).

C leaves a format that does not fit its arguments undefined. Here such a conversion is printed as
it is written, so that the mistake shows and no made-up number does.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.ir.types import CType, ScalarType, VectorType


class Pointer(NamedTuple):
    address: int
    read_string: Callable[[], bytes | None]  # None if there is no memory there


Argument = NDArray[Any] | Pointer  # An array has the components of a number or vector.

# The text is worked on as a `str` with one character for each byte.
_BYTES = "latin-1"

_CONVERSION = re.compile(
    r"%(?P<flags>[-+ #0]*)(?P<width>[0-9]{1,4})?(?:\.(?P<precision>[0-9]{0,4}))?"
    r"(?:v(?P<components>2|3|4|8|16))?(?P<length>hh|hl|h|ll|l|z)?(?P<letter>[diouxXfFeEgGaAcsp%])?"
)
_INTEGER_BITS = {"hh": 8, "h": 16, "hl": 32, None: 32}
_DIGITS = {"d": "d", "i": "d", "u": "d", "o": "o", "x": "x", "X": "x"}
_FRACTION_DIGITS = 13  # Hexadecimal digits in a double's fraction


class _Conversion(NamedTuple):
    flags: str
    width: int
    precision: int | None
    components: int
    length: str | None
    letter: str

    @staticmethod
    def read(match: re.Match[str]) -> "_Conversion":
        precision = match["precision"]
        return _Conversion(
            match["flags"],
            int(match["width"] or 0),
            None if precision is None else int(precision or 0),
            int(match["components"] or 1),
            match["length"],
            match["letter"] or "",
        )


def format_call(
    format: bytes, argument_types: Sequence[CType], values: Sequence[Argument]
) -> bytes:
    arguments: Iterator[tuple[CType, Argument]] = zip(argument_types, values, strict=True)

    def replace(match: re.Match[str]) -> str:
        conversion = _Conversion.read(match)
        if conversion.letter == "%":
            return "%"
        argument = next(arguments, None) if conversion.letter else None
        text = None if argument is None else _format_argument(conversion, *argument)
        return match[0] if text is None else text

    return _CONVERSION.sub(replace, format.decode(_BYTES)).encode(_BYTES)


def _format_argument(conversion: _Conversion, ctype: CType, value: Argument) -> str | None:
    """None if the argument does not suit the conversion."""
    if conversion.letter == "s":
        if not isinstance(value, Pointer) or (string := value.read_string()) is None:
            return None
        text = string[: conversion.precision].decode(_BYTES)
        return _pad(conversion, "", text, may_use_zeros=False)
    if conversion.letter == "p":
        if not isinstance(value, Pointer):
            return None
        return _pad(conversion, "0x", f"{value.address:x}", may_use_zeros=False)
    element = ctype.element if isinstance(ctype, VectorType) else ctype
    if not isinstance(value, np.ndarray) or not isinstance(element, ScalarType):
        return None
    is_integer_conversion = conversion.letter in _DIGITS or conversion.letter == "c"
    if value.size != conversion.components or element.is_float == is_integer_conversion:
        return None
    numbers = value.reshape(-1).tolist()
    if element.is_float:
        return ",".join(_format_float(conversion, number) for number in numbers)
    return ",".join(_format_integer(conversion, number, ctype) for number in numbers)


def _format_integer(conversion: _Conversion, number: int, ctype: CType) -> str:
    letter, precision = conversion.letter, conversion.precision
    if letter == "c":
        return _pad(conversion, "", chr(number % 256), may_use_zeros=False)
    number %= 1 << (bits := _integer_bits(conversion, ctype))
    prefix = ""
    if letter in "di":
        is_negative = number >> (bits - 1) == 1
        prefix = _sign(conversion, is_negative)
        number = (1 << bits) - number if is_negative else number
    digits = "" if number == 0 and precision == 0 else f"{number:{_DIGITS[letter]}}"
    digits = digits.zfill(precision or 0)
    if "#" in conversion.flags and letter == "o" and not digits.startswith("0"):
        digits = "0" + digits
    if "#" in conversion.flags and letter in "xX" and number:
        prefix = "0x"
    text = _pad(conversion, prefix, digits, may_use_zeros=precision is None)
    return text.upper() if letter == "X" else text


def _integer_bits(conversion: _Conversion, ctype: CType) -> int:
    """How many of the argument's bits count. A scalar is at least an int, by C's promotions."""
    own = ctype.element.bits if isinstance(ctype, VectorType) else max(32, 8 * ctype.size)
    if conversion.length is None and conversion.components > 1:
        return own
    return _INTEGER_BITS.get(conversion.length, own)


def _format_float(conversion: _Conversion, number: float) -> str:
    letter, precision = conversion.letter.lower(), conversion.precision
    is_alternate = "#" in conversion.flags
    prefix = _sign(conversion, math.copysign(1, number) < 0 and not math.isnan(number))
    if not math.isfinite(number):
        digits = str(abs(number))
    elif letter == "a":
        prefix, digits = prefix + "0x", _hexadecimal(abs(number), precision, is_alternate)
    else:
        style = f"{'#' * is_alternate}.{6 if precision is None else precision}{letter}"
        digits = f"{abs(number):{style}}"
    text = _pad(conversion, prefix, digits, may_use_zeros=math.isfinite(number))
    return text.upper() if conversion.letter.isupper() else text


def _hexadecimal(magnitude: float, precision: int | None, keeps_point: bool) -> str:
    significand, _, exponent = magnitude.hex().removeprefix("0x").partition("p")
    whole, _, fraction = significand.partition(".")
    if precision is None:
        fraction = fraction.rstrip("0")
    elif precision >= _FRACTION_DIGITS or magnitude == 0:
        fraction = fraction.rstrip("0").ljust(precision, "0")
    else:
        # Exact: the numerator has 53 bits and the denominator is a power of two.
        rounded = round(int(whole + fraction, 16) / 16 ** (_FRACTION_DIGITS - precision))
        digits = f"{rounded:x}".zfill(precision + 1)
        whole, fraction = digits[0], digits[1:]
    return f"{whole}{'.' if fraction or keeps_point else ''}{fraction}p{exponent}"


def _sign(conversion: _Conversion, is_negative: bool) -> str:
    if is_negative:
        return "-"
    return next((flag for flag in "+ " if flag in conversion.flags), "")


def _pad(conversion: _Conversion, prefix: str, digits: str, *, may_use_zeros: bool) -> str:
    if "-" in conversion.flags:
        return (prefix + digits).ljust(conversion.width)
    if "0" in conversion.flags and may_use_zeros:
        return prefix + digits.rjust(conversion.width - len(prefix), "0")
    return (prefix + digits).rjust(conversion.width)
