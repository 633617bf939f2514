"""CUDA's queries, barriers, atomics and warp exchanges, as instructions of the IR."""

from collections.abc import Callable, Sequence
from functools import partial

from simtlab import ir
from simtlab.ir import I32, I64, Attendance, Builder, Constant, Op, Operand, Register
from simtlab.ir.types import AddressSpace

Operands = Sequence[Operand]
Emitter = Callable[[Builder, Operands], Operand | None]

_ALL_MEMORY = Constant.of(I32, ir.FenceFlag.LOCAL | ir.FenceFlag.GLOBAL)
_SCOPES = {str(scope): scope for scope in ir.Scope}
_REDUCTIONS = {op.mnemonic: op for op in ir.REDUCTIONS}
# A thread that has returned holds nobody up.
_ATTENDANCE = Attendance.UNFINISHED


def find(words: Sequence[str], count: int) -> Emitter | None:
    """By the words of a label in the headers, and the number of arguments."""
    match words, count:
        case ["query", quantity, "x" | "y" | "z" as axis], 0 if quantity in list(ir.Quantity):
            return lambda builder, _: builder.query(ir.Quantity(quantity), "xyz".index(axis))
        case ["atomic", op, scope], 2 | 3 if op in list(ir.AtomicOp) and scope in _SCOPES:
            return partial(_atomic, ir.AtomicOp(op), _SCOPES[scope])
        case ["fence", scope], 0 if scope in _SCOPES:
            return partial(_fence, _SCOPES[scope])
        case ["shuffle", "index" | "up" | "down" | "xor" as mode], 4:
            return partial(_shuffle, mode)
        case ["reduce", op], 2 if op in _REDUCTIONS:
            return partial(_reduce, _REDUCTIONS[op])
        case ["ballot"], 2:
            return _ballot
        case ["active_mask"], 0:
            return _active_mask
        case ["warp_barrier"], 1:
            return _warp_barrier
        case ["trap"], 0:
            return trap("__trap()")
    return None


def trap(message: str) -> Emitter:
    never = Constant.of(I32, 0)
    return lambda builder, _: builder.emit(ir.Assert(None, (never,), builder.location, message))


def barrier(builder: Builder, _: Operands) -> None:
    builder.emit(ir.Barrier(None, (_ALL_MEMORY,), builder.location))


def _fence(scope: ir.Scope, builder: Builder, _: Operands) -> None:
    builder.emit(ir.Fence(None, (_ALL_MEMORY,), builder.location, scope=scope))


def _atomic(op: ir.AtomicOp, scope: ir.Scope, builder: Builder, operands: Operands) -> Operand:
    pointer, *values = operands
    type = values[0].type
    is_reinterpreted = type.scalar.is_float and not op.is_float
    if is_reinterpreted:
        values = [_bitcast(builder, each, ir.integer(type.scalar.bits)) for each in values]
    old, place = Register(values[0].type), (builder.location, AddressSpace.GENERIC, type.size, "")
    # atomicCAS has the expected value first, and the IR has it last.
    operands = pointer, *reversed(values)
    builder.emit(ir.Atomic(old, operands, *place, op=op, scope=scope, is_legacy=True))
    return _bitcast(builder, old, type) if is_reinterpreted else old


def _bitcast(builder: Builder, value: Operand, type: ir.Type) -> Register:
    builder.emit(ir.Bitcast(result := Register(type), (value,), builder.location))
    return result


def _lanes(builder: Builder, mask: Operand) -> Operand:
    """The IR's masks have 64 bits."""
    if isinstance(mask, Constant):
        return Constant.of(I64, mask.bits[0])
    return builder.compute(Op.ZERO_EXTEND, mask, type=I64)


def _warp_barrier(builder: Builder, operands: Operands) -> None:
    operands = _ALL_MEMORY, _lanes(builder, operands[0])
    builder.emit(ir.WarpBarrier(None, operands, builder.location, _ATTENDANCE))


def _ballot(builder: Builder, operands: Operands, attendance: Attendance = _ATTENDANCE) -> Operand:
    mask, condition = operands
    votes = Register(I64)
    builder.emit(ir.Ballot(votes, (condition, _lanes(builder, mask)), builder.location, attendance))
    return builder.compute(Op.TRUNCATE, votes, type=I32)


def _active_mask(builder: Builder, _: Operands) -> Operand:
    return _ballot(builder, [Constant.of(I32, -1), Constant.of(I32, 1)], Attendance.ANY)


def _reduce(op: Op, builder: Builder, operands: Operands) -> Operand:
    mask, value = operands
    total = Register(value.type)
    operands = value, Constant.of(value.type, 0), _lanes(builder, mask)
    builder.emit(ir.Reduce(total, operands, builder.location, _ATTENDANCE, op))
    return total


def _shuffle(mode: str, builder: Builder, operands: Operands) -> Operand:
    mask, value, operand, width = operands
    lane = builder.query(ir.Quantity.LANE_ID)
    with builder.absorbed("shuffle"):
        source = _source_lane(mode, builder, lane, operand, width)
    result = Register(value.type)
    operands = value, source, _lanes(builder, mask)
    builder.emit(ir.ReadLane(result, operands, builder.location, _ATTENDANCE))
    return result


def _source_lane(
    mode: str, builder: Builder, lane: Operand, operand: Operand, width: Operand
) -> Operand:
    """The warp is cut into runs of `width` lanes. A lane whose source is outside gets its own."""
    compute = builder.compute
    low_bits = compute(Op.SUB, width, Constant.of(I32, 1))
    last = compute(Op.OR, lane, low_bits)
    first = compute(Op.XOR, last, low_bits)
    if mode == "index":
        return compute(Op.OR, first, compute(Op.AND, operand, low_bits))
    operand = compute(Op.AND, operand, Constant.of(I32, 31))
    wanted = compute({"up": Op.SUB, "down": Op.ADD, "xor": Op.XOR}[mode], lane, operand)
    bounds = (first, wanted) if mode == "up" else (wanted, last)
    return compute(Op.SELECT, compute(Op.SLE, *bounds), wanted, lane)


def is_in_classes(classes: int, builder: Builder, operands: Operands) -> Operand:
    """LLVM's `is.fpclass`. In order of size, each class of float is a range of bit patterns."""
    bits = operands[0].type.scalar.bits
    integer, sign = ir.integer(bits), 1 << (bits - 1)
    infinity = ir.to_bits(operands[0].type.scalar, float("inf"))
    normal = infinity & -infinity
    positive = [(0, 0), (1, normal - 1), (normal, infinity - 1), (infinity, infinity)]
    negative = [(sign + low, sign + high) for low, high in reversed(positive)]
    chosen = [each for bit, each in enumerate(negative + positive, 2) if classes >> bit & 1]
    if classes & 3:  # NaNs, quiet or signalling
        chosen += [(infinity + 1, sign - 1), (sign + infinity + 1, 2 * sign - 1)]
    pattern = _bitcast(builder, operands[0], integer)
    result: Operand = Constant.of(I32, 0)
    for low, high in chosen:
        above = builder.compute(Op.SUB, pattern, Constant.of(integer, low))
        within = builder.compute(Op.ULE, above, Constant.of(integer, high - low), type=I32)
        result = builder.compute(Op.OR, result, within)
    return result
