"""The one definition of arithmetic: each operation as LLVM instructions on vectors.

An entry gets a builder and its operands. Halves arrive as floats, and the result is rounded to
half afterwards, which is correct rounding because a float has over twice their precision.
Comparisons give bits, which the generator widens.

Inactive lanes are often computed too, on whatever they hold. So no entry may trap, and every
case that C or LLVM leaves open is spelt out.
"""

from collections.abc import Callable

from llvmlite import ir as llvm

from simtlab.ir import AtomicOp, Form, Op
from simtlab.simulator.engine.elementary import ELEMENTARY_FUNCTIONS
from simtlab.simulator.engine.vectors import (
    DOUBLE,
    I1,
    I32,
    I64,
    Value,
    VectorBuilder,
    like,
    same,
    splat,
)

Operation = Callable[..., Value]


def _intrinsic(name: str) -> Operation:
    return lambda b, *operands: b.intrinsic(name, *operands)


def _shift_count(b: VectorBuilder, count: Value) -> Value:
    return b.and_(count, same(count, count.type.element.width - 1))


def _divide(b: VectorBuilder, x: Value, y: Value, *, signed: bool) -> Value:
    is_zero = b.icmp_signed("==", y, same(y, 0))
    is_minus_one = b.icmp_signed("==", y, same(y, -1))
    safe_y = b.select(b.or_(is_zero, is_minus_one) if signed else is_zero, same(y, 1), y)
    if x.type.element.width <= 32:
        # CPUs have no vector integer division, and a double holds these quotients closely enough.
        widen, narrow = (b.sitofp, b.fptosi) if signed else (b.uitofp, b.fptoui)
        quotient = narrow(b.fdiv(widen(x, like(x, DOUBLE)), widen(safe_y, like(x, DOUBLE))), x.type)
    else:
        quotient = b.sdiv(x, safe_y) if signed else b.udiv(x, safe_y)
    if signed:
        quotient = b.select(is_minus_one, b.sub(same(x, 0), x), quotient)
    return b.select(is_zero, same(x, 0), quotient)


def _remainder(b: VectorBuilder, x: Value, y: Value, *, signed: bool) -> Value:
    rest = b.sub(x, b.mul(_divide(b, x, y, signed=signed), y))
    return b.select(b.icmp_signed("==", y, same(y, 0)), same(x, 0), rest)


def _multiply_high(b: VectorBuilder, x: Value, y: Value, extend: Operation) -> Value:
    bits = x.type.element.width
    wide = like(x, llvm.IntType(2 * bits))
    return b.trunc(b.lshr(b.mul(extend(x, wide), extend(y, wide)), splat(wide, bits)), x.type)


def _integer_range(b: VectorBuilder, *, signed: bool) -> tuple[int, int]:
    """The result's lowest value, and the one past its highest."""
    bits = b.result_type.element.width
    return (-(1 << bits - 1), 1 << bits - 1) if signed else (0, 1 << bits)


def _float_to_integer(b: VectorBuilder, x: Value, *, signed: bool) -> Value:
    lowest, past_highest = _integer_range(b, signed=signed)
    result = (b.fptosi if signed else b.fptoui)(x, b.result_type)
    for condition, value in (
        (b.fcmp_ordered("<=", x, same(x, float(lowest))), lowest),
        (b.fcmp_ordered(">=", x, same(x, float(past_highest))), past_highest - 1),
        (b.is_nan(x), 0),
    ):
        result = b.select(condition, same(result, value), result)
    return result


def _float_extreme(b: VectorBuilder, x: Value, y: Value, better: str) -> Value:
    return b.select(b.or_(b.fcmp_ordered(better, y, x), b.is_nan(x)), y, x)


def _pointer_add(b: VectorBuilder, pointer: Value, offset: Value) -> Value:
    if offset.type.element == I64:
        return b.add(pointer, offset)
    # A 32-bit machine's addresses wrap, so only the low half counts, read as signed.
    before = b.trunc(pointer, offset.type)
    after = b.add(before, offset)
    return b.add(pointer, b.sub(b.resize(after, I64), b.resize(before, I64)))


def _library(name: str) -> Operation:
    """C's function in double, which leaves a float or half result all but correctly rounded."""

    def call(b: VectorBuilder, *operands: Value) -> Value:
        components = zip(*(b.scalars(b.to_double(operand)) for operand in operands), strict=True)
        return b.vector([b.declared(name, DOUBLE, arguments) for arguments in components])

    return call


def _elementary(op: Op) -> Operation:
    def call(b: VectorBuilder, *operands: Value) -> Value:
        if operands[0].type.element == DOUBLE:
            return _library(op.mnemonic)(b, *operands)
        wide = [b.to_double(operand) for operand in operands]
        values, is_ordinary = ELEMENTARY_FUNCTIONS[op](b, *wide)
        return b.replace_elements(
            values,
            b.not_(is_ordinary),
            lambda at: b.declared(op.mnemonic, DOUBLE, [b.extract_element(x, at) for x in wide]),
        )

    return call


def _cube_root(b: VectorBuilder, x: Value) -> Value:
    """glibc's can be 3 ulps out, and OpenCL allows 2. One step of Newton's method mends that."""
    root = _library("cbrt")(b, x)
    excess = b.fsub(root, b.fdiv(b.to_double(x), b.fmul(root, root)))
    refined = b.fsub(root, b.fdiv(excess, same(root, 3.0)))
    return b.select(b.is_nan(refined), root, refined)  # At zero and infinity


def _fused_multiply_add(b: VectorBuilder, *operands: Value) -> Value:
    if b.result_is_half:  # A float would round the sum once too often.
        operands = tuple(map(b.to_double, operands))
    return b.intrinsic("fma", *operands)


OPERATIONS: dict[Op, Operation] = {
    Op.MOVE: lambda b, x: x,
    Op.SELECT: lambda b, condition, x, y: b.select(condition, x, y),
    Op.POINTER_ADD: _pointer_add,
    Op.POINTER_DIFFERENCE: lambda b, x, y: b.trunc(b.sub(x, y), b.result_type),
    Op.ADD: lambda b, x, y: b.add(x, y),
    Op.SUB: lambda b, x, y: b.sub(x, y),
    Op.MUL: lambda b, x, y: b.mul(x, y),
    Op.SDIV: lambda b, x, y: _divide(b, x, y, signed=True),
    Op.UDIV: lambda b, x, y: _divide(b, x, y, signed=False),
    Op.SREM: lambda b, x, y: _remainder(b, x, y, signed=True),
    Op.UREM: lambda b, x, y: _remainder(b, x, y, signed=False),
    Op.AND: lambda b, x, y: b.and_(x, y),
    Op.OR: lambda b, x, y: b.or_(x, y),
    Op.XOR: lambda b, x, y: b.xor(x, y),
    Op.SHL: lambda b, x, y: b.shl(x, _shift_count(b, y)),
    Op.LSHR: lambda b, x, y: b.lshr(x, _shift_count(b, y)),
    Op.ASHR: lambda b, x, y: b.ashr(x, _shift_count(b, y)),
    Op.ROTATE: lambda b, x, y: b.intrinsic("fshl", x, x, y),
    Op.SMIN: _intrinsic("smin"),
    Op.UMIN: _intrinsic("umin"),
    Op.SMAX: _intrinsic("smax"),
    Op.UMAX: _intrinsic("umax"),
    # The flag asks for a defined result at the lowest value, and at zero.
    Op.ABS: lambda b, x: b.intrinsic("abs", x, I1(False)),
    Op.CLZ: lambda b, x: b.intrinsic("ctlz", x, I1(False)),
    Op.POPCOUNT: _intrinsic("ctpop"),
    Op.SMUL_HI: lambda b, x, y: _multiply_high(b, x, y, b.sext),
    Op.UMUL_HI: lambda b, x, y: _multiply_high(b, x, y, b.zext),
    Op.SADD_SAT: _intrinsic("sadd.sat"),
    Op.UADD_SAT: _intrinsic("uadd.sat"),
    Op.SSUB_SAT: _intrinsic("ssub.sat"),
    Op.USUB_SAT: _intrinsic("usub.sat"),
    Op.FADD: lambda b, x, y: b.fadd(x, y),
    Op.FSUB: lambda b, x, y: b.fsub(x, y),
    Op.FMUL: lambda b, x, y: b.fmul(x, y),
    Op.FDIV: lambda b, x, y: b.fdiv(x, y),
    Op.FMA: _fused_multiply_add,
    Op.FNEG: lambda b, x: b.fneg(x),
    Op.FABS: _intrinsic("fabs"),
    Op.FMIN: lambda b, x, y: _float_extreme(b, x, y, "<"),
    Op.FMAX: lambda b, x, y: _float_extreme(b, x, y, ">"),
    Op.COPYSIGN: _intrinsic("copysign"),
    Op.SQRT: _intrinsic("sqrt"),
    Op.RSQRT: lambda b, x: b.fdiv(same(x, 1.0), b.intrinsic("sqrt", x)),
    Op.FLOOR: _intrinsic("floor"),
    Op.CEIL: _intrinsic("ceil"),
    Op.TRUNC: _intrinsic("trunc"),
    Op.RINT: _intrinsic("rint"),
    Op.ROUND: _intrinsic("round"),
    **{op: _library(op.mnemonic) for op in Op if op.form is Form.LIBRARY},
    **{op: _elementary(op) for op in ELEMENTARY_FUNCTIONS},
    Op.CBRT: _cube_root,
    Op.EQ: lambda b, x, y: b.icmp_signed("==", x, y),
    Op.NE: lambda b, x, y: b.icmp_signed("!=", x, y),
    Op.SLT: lambda b, x, y: b.icmp_signed("<", x, y),
    Op.SLE: lambda b, x, y: b.icmp_signed("<=", x, y),
    Op.ULT: lambda b, x, y: b.icmp_unsigned("<", x, y),
    Op.ULE: lambda b, x, y: b.icmp_unsigned("<=", x, y),
    Op.FEQ: lambda b, x, y: b.fcmp_ordered("==", x, y),
    Op.FNE: lambda b, x, y: b.fcmp_unordered("!=", x, y),
    Op.FLT: lambda b, x, y: b.fcmp_ordered("<", x, y),
    Op.FLE: lambda b, x, y: b.fcmp_ordered("<=", x, y),
    Op.TRUNCATE: lambda b, x: b.trunc(x, b.result_type),
    Op.SIGN_EXTEND: lambda b, x: b.sext(x, b.result_type),
    Op.ZERO_EXTEND: lambda b, x: b.zext(x, b.result_type),
    Op.FLOAT_TO_FLOAT: lambda b, x: x,  # The generator rounds every float to the result's type.
    Op.SIGNED_TO_FLOAT: lambda b, x: b.sitofp(x, b.result_type),
    Op.UNSIGNED_TO_FLOAT: lambda b, x: b.uitofp(x, b.result_type),
    Op.FLOAT_TO_SIGNED: lambda b, x: _float_to_integer(b, x, signed=True),
    Op.FLOAT_TO_UNSIGNED: lambda b, x: _float_to_integer(b, x, signed=False),
    # For a pointer that keeps its bits as an integer. addresses.py converts the others.
    Op.POINTER_TO_INTEGER: lambda b, x: x,
    Op.INTEGER_TO_POINTER: lambda b, x: x,
}

# These only pick or move bits, so a NaN keeps its payload, or else they cannot give one. The NaN of
# any other is the canonical one, as on most devices: a CPU's depends on the order of the operands,
# which LLVM chooses.
KEEPING_NANS = frozenset({
    Op.MOVE, Op.SELECT, Op.FNEG, Op.FABS, Op.COPYSIGN, Op.FMIN, Op.FMAX,
    Op.SIGNED_TO_FLOAT, Op.UNSIGNED_TO_FLOAT,
})  # fmt: skip

# (old value, operands) to the new value. An atomic load or store runs as a plain one.
ATOMIC_OPERATIONS: dict[AtomicOp, Operation] = {
    **{op: OPERATIONS[Op[op.name]] for op in AtomicOp if op.name in Op.__members__},
    AtomicOp.EXCHANGE: lambda b, old, value: value,
    AtomicOp.COMPARE_EXCHANGE: lambda b, old, value, expected: b.select(
        b.icmp_unsigned("==", old, expected), value, old
    ),
    AtomicOp.WRAPPING_INCREMENT: lambda b, old, most: b.select(
        b.icmp_unsigned(">=", old, most), same(old, 0), b.add(old, same(old, 1))
    ),
    AtomicOp.WRAPPING_DECREMENT: lambda b, old, most: b.intrinsic(
        "umin", b.sub(old, same(old, 1)), most
    ),
}


def _overflows(b: VectorBuilder, op: Op, x: Value, y: Value) -> Value:
    wrapped = OPERATIONS[op](b, x, y)
    if op is Op.SHL:  # A product with a power of two
        return b.icmp_signed("!=", OPERATIONS[Op.ASHR](b, wrapped, y), x)
    if op is Op.MUL:
        sign = b.ashr(wrapped, same(x, x.type.element.width - 1))
        return b.icmp_signed("!=", OPERATIONS[Op.SMUL_HI](b, x, y), sign)
    saturated = OPERATIONS[Op.SADD_SAT if op is Op.ADD else Op.SSUB_SAT](b, x, y)
    return b.icmp_signed("!=", wrapped, saturated)


def _does_not_fit(b: VectorBuilder, op: Op, x: Value) -> Value:
    lowest, past_highest = _integer_range(b, signed=op is Op.FLOAT_TO_SIGNED)
    is_below = b.fcmp_unordered("<", b.intrinsic("trunc", x), same(x, float(lowest)))
    return b.or_(is_below, b.fcmp_ordered(">=", x, same(x, float(past_highest))))


def _beyond_24_bits(b: VectorBuilder, x: Value, y: Value, bias: int) -> Value:
    both = b.or_(b.add(x, same(x, bias)), b.add(y, same(y, bias)))
    return b.icmp_unsigned(">=", both, same(x, 1 << 24))


# By RangeCheck: (op, operands) to whether each fails. The last is given the result instead.
RANGE_CHECKS: dict[str, Operation] = {
    "signed_overflow": _overflows,
    "fits_result": _does_not_fit,
    "signed_24_bits": lambda b, op, x, y: _beyond_24_bits(b, x, y, 1 << 23),
    "unsigned_24_bits": lambda b, op, x, y: _beyond_24_bits(b, x, y, 0),
    "finite_result": lambda b, op, x: b.is_nan(b.fsub(x, x)),
}


def sum_components(b: VectorBuilder, halves: Value) -> Value:
    total, *rest = b.scalars(b.half_to_float(halves))
    for component in rest:
        total = b.fadd(total, component)
    return b.round_to_half(b.vector([total]))


def _names_component(b: VectorBuilder, vector: Value, index: Value) -> Value:
    """For each component, whether `index` is its number."""
    count = vector.type.count
    numbers = like(vector, I64)([I64(number) for number in range(count)])
    return b.icmp_unsigned("==", b.pick(b.resize(index, I64), [0] * count), numbers)


def extract_component(b: VectorBuilder, vector: Value, index: Value) -> Value:
    number = b.extract_element(b.resize(index, I64), I32(0))
    is_in_range = b.icmp_unsigned("<", number, I64(vector.type.count))
    component = b.extract_element(vector, b.select(is_in_range, number, I64(0)))
    return b.vector([b.select(is_in_range, component, component.type(0))])


def insert_component(b: VectorBuilder, vector: Value, index: Value, scalar: Value) -> Value:
    everywhere = b.pick(scalar, [0] * vector.type.count)
    return b.select(_names_component(b, vector, index), everywhere, vector)
