"""Divides by a constant with shifts and a multiplication, since a divider is slow.

`x / 10` is `x * ceil(2**35 / 10) >> 35`: the multiplier is a little too large, but never by enough
to reach the next integer. See Granlund and Montgomery, "Division by Invariant Integers using
Multiplication" (1994).
"""

from simtlab import ir
from simtlab.ir import Op
from simtlab.ir.passes.ssa import Emitter, Node, Value, computed_by, known_integer


def divide_by_constant(node: Node, emit: Emitter) -> Value | None:
    """Rewrite a quotient or a remainder whose divisor is a positive constant."""
    dividend, divisor = node.left, known_integer(node.right)
    if divisor is None or divisor <= 0:
        return None
    is_signed = node.op in (Op.SDIV, Op.SREM) and not _is_non_negative(dividend)
    wants_remainder = node.op in (Op.SREM, Op.UREM)
    if divisor == 1:
        return emit.compute(Op.MUL, dividend, 0) if wants_remainder else dividend
    if divisor.bit_count() == 1 and not is_signed:
        if wants_remainder:
            return emit.compute(Op.AND, dividend, divisor - 1)
        return emit.compute(Op.LSHR, dividend, divisor.bit_length() - 1)

    quotient = (_signed_quotient if is_signed else _unsigned_quotient)(dividend, divisor, emit)
    if wants_remainder:
        return emit.compute(Op.SUB, dividend, emit.compute(Op.MUL, quotient, divisor))
    return quotient


def _is_non_negative(value: Value) -> bool:
    if node := computed_by(value, Op.AND):
        return (known_integer(node.right) or 0) > 0
    match value:
        case Node(op=Op.ZERO_EXTEND) | Node(instruction=ir.Query(quantity=ir.Quantity.LOCAL_ID)):
            return True
    return False


def _multiplier(divisor: int, bits: int, magnitude_bits: int) -> tuple[int, int]:
    """The least m and s with `x // divisor == x * m >> bits + s` for x up to 2**magnitude_bits."""
    shift = 0
    while True:
        multiplier = (1 << bits + shift) // divisor + 1
        excess = multiplier * divisor - (1 << bits + shift)
        if excess << magnitude_bits <= 1 << bits + shift:
            return multiplier, shift
        shift += 1


def _unsigned_quotient(x: Value, divisor: int, emit: Emitter) -> Value:
    bits = x.type.scalar.bits
    multiplier, shift = _multiplier(divisor, bits, bits)
    high = emit.compute(Op.UMUL_HI, x, multiplier)
    if multiplier >> bits:
        # The multiplier lost its top bit, which is worth x. Halving first avoids an overflow.
        half_gap = emit.compute(Op.LSHR, emit.compute(Op.SUB, x, high), 1)
        high, shift = emit.compute(Op.ADD, high, half_gap), shift - 1
    return emit.compute(Op.LSHR, high, shift)


def _signed_quotient(x: Value, divisor: int, emit: Emitter) -> Value:
    """A shift rounds down and C rounds toward zero, so a negative x needs a correction."""
    bits = x.type.scalar.bits
    if divisor.bit_count() == 1:
        correction = emit.compute(Op.AND, emit.compute(Op.ASHR, x, bits - 1), divisor - 1)
        return emit.compute(Op.ASHR, emit.compute(Op.ADD, x, correction), divisor.bit_length() - 1)
    multiplier, shift = _multiplier(divisor, bits, bits - 1)
    high = emit.compute(Op.SMUL_HI, x, multiplier)
    if multiplier >> bits - 1:
        high = emit.compute(Op.ADD, high, x)  # The multiplier was read as negative.
    is_negative = emit.compute(Op.LSHR, x, bits - 1)
    return emit.compute(Op.ADD, emit.compute(Op.ASHR, high, shift), is_negative)
