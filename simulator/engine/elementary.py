"""The commonest math functions on whole vectors, where the C library takes one number at a time.

They work in double and are good to about 1e-13, so a float or half result is all but correctly
rounded. Each gives its values, and the elements for which they hold: the C library does the rest.
"""

import math
from collections.abc import Callable, Sequence

from simtlab.ir import Op
from simtlab.simulator.engine.vectors import I64, Value, VectorBuilder, like, same

_FRACTION_BITS = 52
_ONE_BITS = 1023 << _FRACTION_BITS
# Beside this number a double's last place is 1, so adding it rounds, and leaves the integer in the
# low bits of the sum.
_ROUNDER = 1.5 * 2**_FRACTION_BITS
_LOG2_E = 1 / math.log(2)
# Pi in two parts. The first is short, so that its multiples are exact.
_PI_HIGH = round(math.pi * 2**30) / 2**30
_PI_LOW = math.pi - _PI_HIGH + math.sin(math.pi)
_LARGEST_ANGLE = 2.0**20

# Taylor series, long enough for the reduced arguments
_EXP2_SERIES = [math.log(2) ** n / math.factorial(n) for n in range(12)]
_ATANH_SERIES = [1 / (2 * n + 1) for n in range(9)]  # In the square, and divided by the argument
_SINE_SERIES = [(-1) ** n / math.factorial(2 * n + 1) for n in range(10)]  # Likewise

Partial = tuple[Value, Value]


def _times(b: VectorBuilder, x: Value, factor: float) -> Value:
    return b.fmul(x, same(x, factor))


def _polynomial(b: VectorBuilder, x: Value, coefficients: Sequence[float]) -> Value:
    """Estrin's scheme, whose steps a CPU can overlap."""
    terms = [same(x, each) for each in coefficients]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        unpaired = terms[-1:] if len(terms) % 2 else []
        terms, x = [b.fadd(low, b.fmul(x, high)) for low, high in pairs] + unpaired, b.fmul(x, x)
    return terms[0]


def _nearest_integer(b: VectorBuilder, x: Value) -> tuple[Value, Value]:
    """As a double, and in the low bits of an integer."""
    shifted = b.fadd(x, same(x, _ROUNDER))
    return b.fsub(shifted, same(x, _ROUNDER)), b.bitcast(shifted, like(x, I64))


def _is_within(b: VectorBuilder, x: Value, limit: float) -> Value:
    return b.fcmp_ordered("<", b.intrinsic("fabs", x), same(x, limit))


def _exp2(b: VectorBuilder, x: Value) -> Partial:
    is_number = b.fcmp_ordered("ord", x, x)
    for beyond, limit in ((">", 500.0), ("<", -500.0)):  # Far outside the range of a float
        x = b.select(b.fcmp_ordered(beyond, x, same(x, limit)), same(x, limit), x)
    whole, bits = _nearest_integer(b, x)
    power = b.add(b.shl(bits, same(bits, _FRACTION_BITS)), same(bits, _ONE_BITS))
    return b.fmul(
        _polynomial(b, b.fsub(x, whole), _EXP2_SERIES), b.bitcast(power, x.type)
    ), is_number


def _log2(b: VectorBuilder, x: Value) -> Partial:
    """x is 2**exponent * m, with m within a factor of sqrt(2) from 1."""
    bits = b.bitcast(x, like(x, I64))
    root_bits = b.bitcast(same(x, math.sqrt(0.5)), bits.type)
    biased = b.lshr(
        b.add(b.sub(bits, root_bits), same(bits, _ONE_BITS)), same(bits, _FRACTION_BITS)
    )
    scaled = b.sub(bits, b.shl(biased, same(bits, _FRACTION_BITS)))
    m = b.bitcast(b.add(scaled, same(bits, _ONE_BITS)), x.type)
    shifted = b.add(biased, b.bitcast(same(x, _ROUNDER), bits.type))
    exponent = b.fsub(b.bitcast(shifted, x.type), same(x, _ROUNDER + 1023))
    ratio = b.fdiv(b.fsub(m, same(x, 1.0)), b.fadd(m, same(x, 1.0)))  # ln(m) = 2 atanh(ratio)
    series = _polynomial(b, b.fmul(ratio, ratio), _ATANH_SERIES)
    is_ordinary = b.and_(b.fcmp_ordered(">", x, same(x, 0.0)), _is_within(b, x, math.inf))
    return b.fadd(exponent, b.fmul(_times(b, ratio, 2 * _LOG2_E), series)), is_ordinary


def _log_in_base(base: float) -> Callable[[VectorBuilder, Value], Partial]:
    def logarithm(b: VectorBuilder, x: Value) -> Partial:
        value, is_ordinary = _log2(b, x)
        return _times(b, value, 1 / math.log2(base)), is_ordinary

    return logarithm


def _power(b: VectorBuilder, x: Value, y: Value) -> Partial:
    logarithm, is_ordinary = _log2(b, x)
    value, is_number = _exp2(b, b.fmul(y, logarithm))
    return value, b.and_(is_ordinary, is_number)


def _sine(b: VectorBuilder, x: Value, half_turns: float = 0.0) -> Partial:
    """sin(x + half_turns * pi), from the remainder of that angle by pi."""
    whole, bits = _nearest_integer(b, b.fadd(_times(b, x, 1 / math.pi), same(x, half_turns)))
    multiple = b.fsub(whole, same(x, half_turns))
    rest = b.fsub(b.fsub(x, _times(b, multiple, _PI_HIGH)), _times(b, multiple, _PI_LOW))
    value = b.fmul(rest, _polynomial(b, b.fmul(rest, rest), _SINE_SERIES))
    signed = b.xor(b.bitcast(value, bits.type), b.shl(bits, same(bits, 63)))  # Negated if odd
    is_ordinary = b.and_(_is_within(b, x, _LARGEST_ANGLE), b.fcmp_ordered("!=", rest, same(x, 0.0)))
    return b.bitcast(signed, x.type), is_ordinary


def _tangent(b: VectorBuilder, x: Value) -> Partial:
    (sine, is_ordinary), (cosine, _) = _sine(b, x), _sine(b, x, 0.5)
    return b.fdiv(sine, cosine), is_ordinary


def _hyperbolic_tangent(b: VectorBuilder, x: Value) -> Partial:
    growth, is_number = _exp2(b, _times(b, x, 2 * _LOG2_E))
    value = b.fdiv(b.fsub(growth, same(x, 1.0)), b.fadd(growth, same(x, 1.0)))
    # Near zero that subtraction cancels.
    series = b.fmul(x, _polynomial(b, b.fmul(x, x), [1, -1 / 3, 2 / 15, -17 / 315]))
    return b.select(_is_within(b, x, 2.0**-5), series, value), is_number


ELEMENTARY_FUNCTIONS: dict[Op, Callable[..., Partial]] = {
    Op.EXP2: _exp2,
    Op.EXP: lambda b, x: _exp2(b, _times(b, x, _LOG2_E)),
    Op.LOG2: _log2,
    Op.LOG: _log_in_base(math.e),
    Op.LOG10: _log_in_base(10),
    Op.POW: _power,
    Op.SIN: _sine,
    Op.COS: lambda b, x: _sine(b, x, 0.5),
    Op.TAN: _tangent,
    Op.TANH: _hyperbolic_tangent,
}
