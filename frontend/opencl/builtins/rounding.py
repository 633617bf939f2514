"""Conversions under a chosen rounding mode, built on the IR's, which have fixed ones."""

import math
from enum import StrEnum

from simtlab.frontend.opencl.builtins.call import Call
from simtlab.ir import Domain, Op, Operand
from simtlab.ir.types import ScalarType


class Rounding(StrEnum):
    """The values are the suffixes of function names."""

    DEFAULT = ""
    NEAREST_EVEN = "_rte"
    TOWARD_ZERO = "_rtz"
    UP = "_rtp"
    DOWN = "_rtn"


_TO_WHOLE_NUMBER = {Rounding.NEAREST_EVEN: Op.RINT, Rounding.UP: Op.CEIL, Rounding.DOWN: Op.FLOOR}
_SIGNIFICAND_BITS = {16: 11, 32: 24, 64: 53}


def convert(
    call: Call, value: Operand, to: ScalarType, rounding: Rounding, *, saturates: bool = True
) -> Operand:
    """Convert `value`, whose components are of the call's scalar type."""
    source = call.scalar
    if source.is_float and not to.is_float and rounding in _TO_WHOLE_NUMBER:
        value = call.op(_TO_WHOLE_NUMBER[rounding], value)
    if source.is_float and not to.is_float and not saturates:
        op = Op.FLOAT_TO_SIGNED if to.is_signed else Op.FLOAT_TO_UNSIGNED
        return call.restricted(Domain.FITS_RESULT, op, value, type=call.result_type)
    nearest = call.builder.convert(value, source, to)
    is_directed = rounding not in (Rounding.DEFAULT, Rounding.NEAREST_EVEN)
    if to.is_float and is_directed and not _is_exact(source, to):
        return _correct(call, value, nearest, to, rounding)
    return nearest


def _is_exact(source: ScalarType, to: ScalarType) -> bool:
    return source.bits <= (to.bits if source.is_float else _SIGNIFICAND_BITS[to.bits])


def _correct(
    call: Call, exact: Operand, nearest: Operand, to: ScalarType, rounding: Rounding
) -> Operand:
    """Step to the neighbouring float where rounding to nearest went the wrong way.

    Adding one to a float's bits moves it away from zero, and taking one moves it toward zero.
    """
    is_above, is_below = _directions(call, exact, nearest, to)
    bits = call.bits_of(nearest)
    inward, outward = call.op(Op.SUB, bits, 1), call.op(Op.ADD, bits, 1)
    if rounding is Rounding.UP:
        positive = call.select(is_below, outward, bits)
    else:
        positive = call.select(is_above, inward, bits)
    if rounding is Rounding.DOWN:
        negative = call.select(is_above, outward, bits)
    else:
        negative = call.select(is_below, inward, bits)
    is_negative = call.compare(Op.SLT, bits, 0)
    return call.bitcast(call.select(is_negative, negative, positive), nearest.type)


def _directions(
    call: Call, exact: Operand, nearest: Operand, to: ScalarType
) -> tuple[Operand, Operand]:
    """Whether `nearest` is above `exact`, and whether it is below."""
    source = call.scalar
    back = call.builder.convert(nearest, to, source)
    less = Op.FLT if source.is_float else call.by_sign(Op.SLT, Op.ULT)
    is_above, is_below = call.compare(less, exact, back), call.compare(less, back, exact)
    if source.is_float:
        return is_above, is_below
    # The way back saturates, which hides a result that lies beyond the integer's range.
    true = 1 if call.width == 1 else -1
    past_largest = 2.0 ** (source.bits - source.is_signed)
    return (
        call.select(call.compare(Op.FLE, past_largest, nearest), true, is_above),
        call.select(call.compare(Op.FEQ, nearest, -math.inf), true, is_below),
    )
