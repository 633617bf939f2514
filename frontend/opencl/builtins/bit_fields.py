"""`cl_khr_extended_bit_ops`: fields of bits, and their reversal."""

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.frontend.opencl.features import Feature
from simtlab.ir import Op, Operand
from simtlab.ir.types import INTEGERS, UINT

FAMILY = Family(Feature.BIT_OPERATIONS)


def _spread(call: Call, number: Operand) -> Operand:
    return call.builder.splat(call.builder.convert(number, UINT, call.scalar), call.width)


def _low_bits(call: Call, count: Operand) -> Operand:
    """A shift's count wraps, so a field of no bits is a case of its own."""
    count = _spread(call, count)
    ones = call.op(Op.LSHR, -1, call.op(Op.SUB, call.scalar.bits, count))
    return call.select(call.compare(Op.EQ, count, 0), 0, ones)


@FAMILY.define("gentype bitfield_insert(gentype, gentype, uint, uint)", INTEGERS)
def _insert(call: Call, base: Operand, field: Operand, offset: Operand, count: Operand) -> Operand:
    mask, placed = (
        call.op(Op.SHL, x, _spread(call, offset)) for x in (_low_bits(call, count), field)
    )
    kept = call.op(Op.AND, base, call.op(Op.XOR, mask, -1))
    return call.op(Op.OR, kept, call.op(Op.AND, placed, mask))


@FAMILY.define("ugentype bitfield_extract_unsigned(gentype, uint, uint)", INTEGERS)
def _extract(call: Call, base: Operand, offset: Operand, count: Operand) -> Operand:
    return call.op(Op.AND, call.op(Op.LSHR, base, _spread(call, offset)), _low_bits(call, count))


@FAMILY.define("igentype bitfield_extract_signed(gentype, uint, uint)", INTEGERS)
def _extract_signed(call: Call, base: Operand, offset: Operand, count: Operand) -> Operand:
    spare = call.op(Op.SUB, call.scalar.bits, _spread(call, count))
    return call.op(Op.ASHR, call.op(Op.SHL, _extract(call, base, offset, count), spare), spare)


@FAMILY.define("gentype bit_reverse(gentype)", INTEGERS)
def _reverse(call: Call, x: Operand) -> Operand:
    """Swap neighbouring bits, then pairs, then nibbles, and so on."""
    bits = call.scalar.bits
    for step in (1 << power for power in range(bits.bit_length() - 1)):
        lower = ir.Constant.of(x.type, ((1 << bits) - 1) // ((1 << step) + 1))
        raised = call.op(Op.SHL, call.op(Op.AND, x, lower), step)
        x = call.op(Op.OR, raised, call.op(Op.AND, call.op(Op.LSHR, x, step), lower))
    return x
