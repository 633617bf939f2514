"""Integer functions (OpenCL 1.2, 6.12.3)."""

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family, GenericEmitter, operation
from simtlab.ir import Op, Operand, types
from simtlab.ir.types import INT, INTEGERS, UINT

FAMILY = Family()


def _by_sign(signed: Op, unsigned: Op) -> GenericEmitter:
    return lambda call, *operands: call.op(call.by_sign(signed, unsigned), *operands)


FAMILY.add("gentype clz(gentype)", operation(Op.CLZ), INTEGERS)
FAMILY.add("gentype popcount(gentype)", operation(Op.POPCOUNT), INTEGERS)
FAMILY.add("gentype rotate(gentype, gentype)", operation(Op.ROTATE), INTEGERS)
FAMILY.add("gentype add_sat(gentype, gentype)", _by_sign(Op.SADD_SAT, Op.UADD_SAT), INTEGERS)
FAMILY.add("gentype sub_sat(gentype, gentype)", _by_sign(Op.SSUB_SAT, Op.USUB_SAT), INTEGERS)


@FAMILY.define("gentype mul24(gentype, gentype)", (INT, UINT))
def _mul24(call: Call, a: Operand, b: Operand) -> Operand:
    """Operands beyond 24 bits are left to the device. Most devices multiply all 32."""
    domain = ir.Domain.SIGNED_24_BITS if call.scalar.is_signed else ir.Domain.UNSIGNED_24_BITS
    return call.restricted(domain, Op.MUL, a, b, type=a.type)


@FAMILY.define("gentype mad24(gentype, gentype, gentype)", (INT, UINT))
def _mad24(call: Call, a: Operand, b: Operand, c: Operand) -> Operand:
    return call.op(Op.ADD, _mul24(call, a, b), c)


@FAMILY.define("ugentype abs(gentype)", INTEGERS)
def _abs(call: Call, x: Operand) -> Operand:
    return call.op(Op.ABS, x) if call.scalar.is_signed else x


@FAMILY.define("ugentype abs_diff(gentype, gentype)", INTEGERS)
def _abs_diff(call: Call, x: Operand, y: Operand) -> Operand:
    larger = call.op(call.by_sign(Op.SMAX, Op.UMAX), x, y)
    smaller = call.op(call.by_sign(Op.SMIN, Op.UMIN), x, y)
    return call.op(Op.SUB, larger, smaller)


def _half_of_differing_bits(call: Call, x: Operand, y: Operand) -> Operand:
    """x + y is 2(x & y) + (x ^ y), and also 2(x | y) - (x ^ y). Neither half can overflow."""
    return call.op(call.by_sign(Op.ASHR, Op.LSHR), call.op(Op.XOR, x, y), 1)


@FAMILY.define("gentype hadd(gentype, gentype)", INTEGERS)
def _hadd(call: Call, x: Operand, y: Operand) -> Operand:
    return call.op(Op.ADD, call.op(Op.AND, x, y), _half_of_differing_bits(call, x, y))


@FAMILY.define("gentype rhadd(gentype, gentype)", INTEGERS)
def _rhadd(call: Call, x: Operand, y: Operand) -> Operand:
    return call.op(Op.SUB, call.op(Op.OR, x, y), _half_of_differing_bits(call, x, y))


@FAMILY.define("gentype mul_hi(gentype, gentype)", INTEGERS)
def _mul_hi(call: Call, a: Operand, b: Operand) -> Operand:
    return call.op(call.by_sign(Op.SMUL_HI, Op.UMUL_HI), a, b)


@FAMILY.define("gentype mad_hi(gentype, gentype, gentype)", INTEGERS)
def _mad_hi(call: Call, a: Operand, b: Operand, c: Operand) -> Operand:
    return call.op(Op.ADD, _mul_hi(call, a, b), c)


@FAMILY.define("gentype mad_sat(gentype, gentype, gentype)", INTEGERS)
def _mad_sat(call: Call, a: Operand, b: Operand, c: Operand) -> Operand:
    """The exact sum has two words, and fits in one if the high word only extends the low."""
    low, high = call.op(Op.ADD, call.op(Op.MUL, a, b), c), _mul_hi(call, a, b)
    high = call.select(call.compare(Op.ULT, low, c), call.op(Op.ADD, high, 1), high)
    if not call.scalar.is_signed:
        return call.select(call.compare(Op.NE, high, 0), -1, low)
    top = call.scalar.bits - 1
    high = call.op(Op.ADD, high, call.op(Op.ASHR, c, top))
    limit = call.op(Op.XOR, call.op(Op.ASHR, high, top), (1 << top) - 1)
    return call.select(call.compare(Op.NE, high, call.op(Op.ASHR, low, top)), limit, low)


def _upsample(call: Call, *halves: Operand) -> Operand:
    wide = ir.integer(2 * call.scalar.bits, call.width)
    high, low = (call.builder.compute(Op.ZERO_EXTEND, half, type=wide) for half in halves)
    return call.op(Op.OR, call.op(Op.SHL, high, call.scalar.bits), low)


for _narrow in INTEGERS:
    if _narrow.bits < 64:
        _wide = types.integer_type(2 * _narrow.bits, signed=_narrow.is_signed)
        FAMILY.add(f"{_wide}n upsample(gentype, ugentype)", _upsample, (_narrow,))
