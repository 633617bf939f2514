"""Computes an operation on constants at compile time, bit for bit as the engine would."""

import math
import operator
from collections.abc import Callable, Sequence

from simtlab.ir.ops import INTEGER_DIVISIONS, Form, Op
from simtlab.ir.values import Constant, Scalar, Type, from_bits, to_bits

_SIGNIFICAND_BITS = {Scalar.F16: 11, Scalar.F32: 24, Scalar.F64: 53}


def fold(op: Op, result_type: Type, operands: Sequence[Constant]) -> Constant | None:
    """The result, or None where it has to wait for the run.

    That is so for division by zero, pointers, library functions, `fma` and `rsqrt`.
    """
    if op is Op.MOVE:
        return operands[0]
    source = operands[0].type.scalar
    if source is Scalar.PTR or result_type.scalar is Scalar.PTR:
        return None
    results = []
    for components in zip(*(operand.bits for operand in operands), strict=True):
        bits = _component(op, result_type, source, components)
        if bits is None:
            return None
        results.append(bits % (1 << result_type.scalar.bits))
    return Constant(result_type, tuple(results))


def leaves_range(op: Op, result: Constant, operands: Sequence[Constant]) -> bool:
    """For signed arithmetic or a float's conversion: whether a result is not the true one."""
    if op in (Op.FLOAT_TO_SIGNED, Op.FLOAT_TO_UNSIGNED):
        given = result.values if op is Op.FLOAT_TO_SIGNED else result.bits
        pairs = zip(operands[0].values, given, strict=True)
        return not all(math.isfinite(value) and int(value) == whole for value, whole in pairs)
    exact = {Op.ADD: operator.add, Op.SUB: operator.sub, Op.MUL: operator.mul}.get(op)
    return bool(exact and tuple(map(exact, *(each.values for each in operands))) != result.values)


def _component(op: Op, result: Type, source: Scalar, bits: tuple[int, ...]) -> int | None:
    if op is Op.SELECT:
        condition = bits[0] if result.width == 1 else bits[0] >> (source.bits - 1)
        return bits[1] if condition else bits[2]
    if op in _ON_BITS:
        is_undefined = op in INTEGER_DIVISIONS and bits[1] == 0
        return None if is_undefined else _ON_BITS[op](source.bits, *bits)
    numbers = bits if op in _READ_UNSIGNED else [from_bits(source, each) for each in bits]
    if op in _COMPARISONS:
        true = 1 if result.width == 1 else -1
        return true if _COMPARISONS[op](*numbers) else 0
    if op.form is Form.CONVERT:
        return _convert(op, result.scalar, numbers[0])
    if op in _FLOAT_ARITHMETIC:
        # A double has over twice the digits of a float, so rounding twice does no harm.
        return to_bits(source, _FLOAT_ARITHMETIC[op](*numbers))
    return None


def _convert(op: Op, to: Scalar, number: float) -> int:
    if op in (Op.SIGNED_TO_FLOAT, Op.UNSIGNED_TO_FLOAT):
        # Going through a double would round a 64-bit integer twice.
        excess = abs(int(number)).bit_length() - _SIGNIFICAND_BITS[to]
        return to_bits(to, float(_round_off(int(number), excess)))
    if op in (Op.FLOAT_TO_SIGNED, Op.FLOAT_TO_UNSIGNED):
        saturate = _saturate_signed if op is Op.FLOAT_TO_SIGNED else _saturate_unsigned
        return 0 if math.isnan(number) else saturate(to.bits, number)
    return to_bits(to, number)


def _round_off(number: int, low_bits: int) -> int:
    """The nearest number whose low bits are zero, ties going to the even one."""
    if low_bits <= 0:
        return number
    kept, lost = divmod(number, 1 << low_bits)
    return (kept + (lost + kept % 2 > 1 << low_bits - 1)) << low_bits


def _signed(size: int, bits: int) -> int:
    return bits - (bits >> size - 1 << size)


def _saturate_signed(size: int, number: float) -> int:
    return int(min(max(number, -(1 << size - 1)), (1 << size - 1) - 1))


def _saturate_unsigned(size: int, number: float) -> int:
    return int(min(max(number, 0), (1 << size) - 1))


def _quotient(a: int, b: int) -> int:
    """C rounds toward zero, where Python rounds down."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(rounding(x), x) if math.isfinite(x) else x


def _half_away(x: float) -> int:
    fraction, whole = math.modf(abs(x))
    return int(whole) + (fraction >= 0.5)


# Each takes the size in bits, then the operands' bit patterns. The caller wraps the result.
_ON_BITS: dict[Op, Callable[..., int]] = {
    Op.ADD: lambda n, a, b: a + b,
    Op.SUB: lambda n, a, b: a - b,
    Op.MUL: lambda n, a, b: a * b,
    Op.SDIV: lambda n, a, b: _quotient(_signed(n, a), _signed(n, b)),
    Op.UDIV: lambda n, a, b: a // b,
    Op.SREM: lambda n, a, b: a - b * _quotient(_signed(n, a), _signed(n, b)),
    Op.UREM: lambda n, a, b: a % b,
    Op.AND: lambda n, a, b: a & b,
    Op.OR: lambda n, a, b: a | b,
    Op.XOR: lambda n, a, b: a ^ b,
    Op.SHL: lambda n, a, b: a << b % n,
    Op.LSHR: lambda n, a, b: a >> b % n,
    Op.ASHR: lambda n, a, b: _signed(n, a) >> b % n,
    Op.ROTATE: lambda n, a, b: a << b % n | a >> n - b % n,
    Op.SMIN: lambda n, a, b: min(_signed(n, a), _signed(n, b)),
    Op.UMIN: lambda n, a, b: min(a, b),
    Op.SMAX: lambda n, a, b: max(_signed(n, a), _signed(n, b)),
    Op.UMAX: lambda n, a, b: max(a, b),
    Op.ABS: lambda n, a: abs(_signed(n, a)),
    Op.CLZ: lambda n, a: n - a.bit_length(),
    Op.POPCOUNT: lambda n, a: a.bit_count(),
    Op.SMUL_HI: lambda n, a, b: _signed(n, a) * _signed(n, b) >> n,
    Op.UMUL_HI: lambda n, a, b: a * b >> n,
    Op.SADD_SAT: lambda n, a, b: _saturate_signed(n, _signed(n, a) + _signed(n, b)),
    Op.UADD_SAT: lambda n, a, b: _saturate_unsigned(n, a + b),
    Op.SSUB_SAT: lambda n, a, b: _saturate_signed(n, _signed(n, a) - _signed(n, b)),
    Op.USUB_SAT: lambda n, a, b: _saturate_unsigned(n, a - b),
    # These touch only the sign, even of a NaN.
    Op.FNEG: lambda n, a: a ^ 1 << n - 1,
    Op.FABS: lambda n, a: a % (1 << n - 1),
    Op.COPYSIGN: lambda n, a, b: a % (1 << n - 1) | b & 1 << n - 1,
}

_FLOAT_ARITHMETIC: dict[Op, Callable[..., float]] = {
    Op.FADD: operator.add,
    Op.FSUB: operator.sub,
    Op.FMUL: operator.mul,
    Op.FDIV: _divide,
    Op.FMIN: lambda a, b: b if b < a or math.isnan(a) else a,
    Op.FMAX: lambda a, b: b if b > a or math.isnan(a) else a,
    Op.SQRT: lambda a: math.nan if a < 0 else math.sqrt(a),
    Op.FLOOR: _whole(math.floor),
    Op.CEIL: _whole(math.ceil),
    Op.TRUNC: _whole(math.trunc),
    Op.RINT: _whole(round),
    Op.ROUND: _whole(_half_away),
}

_COMPARISONS: dict[Op, Callable[..., bool]] = {
    **dict.fromkeys((Op.EQ, Op.FEQ), operator.eq),
    **dict.fromkeys((Op.NE, Op.FNE), operator.ne),
    **dict.fromkeys((Op.SLT, Op.ULT, Op.FLT), operator.lt),
    **dict.fromkeys((Op.SLE, Op.ULE, Op.FLE), operator.le),
}

_READ_UNSIGNED = frozenset({Op.ULT, Op.ULE, Op.ZERO_EXTEND, Op.UNSIGNED_TO_FLOAT})
