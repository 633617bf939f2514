"""Rules that replace one instruction with something cheaper: `x * 8` with `x << 3`.

A rule returns the value to use instead, or None if it does not apply. Every rule is exact, so
float arithmetic is never regrouped, and none drops an operand that may be undefined.
"""

import math
from collections.abc import Callable

from simtlab import ir
from simtlab.ir import Op
from simtlab.ir.folding import fold, leaves_range
from simtlab.ir.passes import vectors
from simtlab.ir.passes.division import divide_by_constant
from simtlab.ir.passes.ssa import (
    Emitter,
    Node,
    Value,
    comparison,
    computed_by,
    known_integer,
    may_be_undefined,
    wrap,
)

Rule = Callable[[Node, Emitter], Value | None]

COMMUTATIVE = frozenset({Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.EQ, Op.NE})

_MOVE = Op.MOVE  # Python is slow to find a member of an enum.
_EXTENSIONS = (Op.SIGN_EXTEND, Op.ZERO_EXTEND)
_SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR, Op.ROTATE)
# The right operand that leaves the left one as it is, and the one that decides the result alone
_NEUTRAL = dict.fromkeys((Op.ADD, Op.SUB, Op.OR, Op.XOR, Op.POINTER_ADD, *_SHIFTS), 0) | {
    Op.MUL: 1,
    Op.AND: -1,
}
_ABSORBING = {Op.MUL: 0, Op.AND: 0, Op.OR: -1}
# `!(a < b)` is `b <= a`. That is not so for floats, which may be NaN.
_OPPOSITE_SWAPPED = {Op.SLT: Op.SLE, Op.SLE: Op.SLT, Op.ULT: Op.ULE, Op.ULE: Op.ULT}
_OPPOSITE = {Op.EQ: Op.NE, Op.NE: Op.EQ, Op.FEQ: Op.FNE, Op.FNE: Op.FEQ}


def rewrite(node: Node, emit: Emitter) -> Value | None:
    op, operands = node.op, node.operands
    if op is None:
        return vectors.rewrite(node, emit)
    if op is _MOVE:
        return operands[0]
    if isinstance(operands[0], ir.Constant):
        if (constant := _fold(op, node)) is not None:
            return constant
        if op in COMMUTATIVE:
            operands.reverse()  # The rules look for a constant on the right only.
    for rule in _RULES.get(op, ()):
        if (value := rule(node, emit)) is not None:
            return value
    return None


def bare_condition(condition: Value) -> tuple[Value, bool]:
    """A scalar condition without its `!= 0`, `== 0` and extensions, and whether that inverts it."""
    is_inverted = False
    while node := computed_by(condition, Op.EQ, Op.NE, *_EXTENSIONS):
        if node.op not in _EXTENSIONS and known_integer(node.right) != 0:
            break
        is_inverted ^= node.op is Op.EQ
        condition = node.left
    return condition, is_inverted


def _fold(op: Op, node: Node) -> ir.Constant | None:
    constants = [operand for operand in node.operands if isinstance(operand, ir.Constant)]
    result = fold(op, node.type, constants) if len(constants) == op.arity else None
    if result and node.type.scalar.is_float and any(map(math.isnan, result.values)):
        return None  # The processor chooses a NaN's bits.
    has_domain = isinstance(node.instruction, ir.Compute) and node.instruction.domain
    if result and (node.no_signed_wrap or has_domain) and leaves_range(op, result, constants):
        return None  # It stays for the checker to warn of.
    return result


def _identity(node: Node, emit: Emitter) -> Value | None:
    left, right = node.operands
    op, number = node.op, known_integer(right)
    assert op
    if number == _NEUTRAL[op]:
        return left
    if node.may_be_undefined:
        return None
    if op in _ABSORBING and number == _ABSORBING[op]:
        return right
    if left is right and op in (Op.SUB, Op.XOR):
        return ir.Constant.of(node.type, 0)
    return None


def _subtract_constant(node: Node, emit: Emitter) -> Value | None:
    number = known_integer(node.right)
    if number is None:
        return None
    is_exact = node.no_signed_wrap and _fits(-number, node.type)
    return emit.compute(Op.ADD, node.left, -number, no_signed_wrap=is_exact)


def _add_constants(node: Node, emit: Emitter) -> Value | None:
    """`(x + 1) + 2` is `x + 3`."""
    inner, right = node.operands
    if not isinstance(inner, Node) or inner.op is not node.op:
        return None
    first, second = known_integer(inner.right), known_integer(right)
    if first is None or second is None:
        return None
    is_exact = node.no_signed_wrap and inner.no_signed_wrap and _fits(first + second, node.type)
    return emit.compute(Op.ADD, inner.left, first + second, no_signed_wrap=is_exact)


def _fits(number: int, type: ir.Type) -> bool:
    return wrap(number, type.scalar.bits) == number


def _multiply_by_shifting(node: Node, emit: Emitter) -> Value | None:
    factor = known_integer(node.right)
    if factor is None or factor < 0 or factor.bit_count() != 1:
        return None
    count = factor.bit_length() - 1
    return emit.compute(Op.SHL, node.left, count, no_signed_wrap=node.no_signed_wrap)


def _multiply_by_reciprocal(node: Node, emit: Emitter) -> Value | None:
    """`x / 4.0f` is `x * 0.25f`. Only a power of two has an exact reciprocal."""
    dividend, divisor = node.operands
    if not isinstance(divisor, ir.Constant):
        return None
    reciprocal = fold(Op.FDIV, node.type, [ir.Constant.of(node.type, 1), divisor])
    if reciprocal and all(abs(math.frexp(x)[0]) == 0.5 for x in divisor.values + reciprocal.values):
        return emit.compute(Op.FMUL, dividend, reciprocal)
    return None


def _compare_comparison(node: Node, emit: Emitter) -> Value | None:
    """`(a < b) != 0` is `a < b`, and `(a < b) == 0` is `b <= a`."""
    inner = comparison(node.left)
    if not inner or not inner.op or known_integer(node.right) != 0:
        return None
    left, right = inner.operands
    if node.op is Op.NE:
        return emit.compute(inner.op, left, right, type=node.type)
    if inner.op in _OPPOSITE:
        return emit.compute(_OPPOSITE[inner.op], left, right, type=node.type)
    if inner.op in _OPPOSITE_SWAPPED and not (may_be_undefined(left) and may_be_undefined(right)):
        return emit.compute(_OPPOSITE_SWAPPED[inner.op], right, left, type=node.type)
    return None


def _select(node: Node, emit: Emitter) -> Value | None:
    condition, if_true, if_false = node.operands
    if node.type.width > 1:
        return None
    if isinstance(condition, ir.Constant):
        return if_true if condition.bits[0] else if_false
    bare, is_inverted = bare_condition(condition)
    if bare is condition:
        return None
    arms = (if_false, if_true) if is_inverted else (if_true, if_false)
    return emit.compute(Op.SELECT, bare, *arms, type=node.type)


def _resize_at_source(node: Node, emit: Emitter) -> Value | None:
    """Comparisons, queries and extensions can give their result in the wanted size at once."""
    source = node.source
    if not isinstance(source, Node):
        return None
    # In a vector true is all ones, which a zero extension would not keep.
    keeps_truth = node.type.width == 1 or node.op is not Op.ZERO_EXTEND
    if source.op and comparison(source) and keeps_truth:
        return emit.compute(source.op, *source.operands, type=node.type)
    if isinstance(source.instruction, ir.Query) and node.type in (ir.I32, ir.I64):
        is_small = source.instruction.quantity in (ir.Quantity.LOCAL_ID, ir.Quantity.LOCAL_SIZE)
        if node.op is Op.TRUNCATE or is_small:
            query = ir.Query(
                None, (), emit.location, source.instruction.quantity, source.instruction.dimension
            )
            return emit.place(Node(query, node.type, [], emit.block))
    is_lossless = (node.op, source.op) != (Op.ZERO_EXTEND, Op.SIGN_EXTEND)
    if source.op and source.op in _EXTENSIONS and is_lossless:
        return emit.resize(source.left, node.type, source.op)
    return None


def _narrow_arithmetic(node: Node, emit: Emitter) -> Value | None:
    """`int x = get_group_id(0) * n` needs no 64-bit multiplication."""
    wide = computed_by(node.source, Op.ADD, Op.SUB, Op.MUL, Op.SHL)
    if not wide or not wide.op or node.type != ir.I32:
        return None
    if wide.op is Op.SHL and known_integer(wide.right) not in range(32):
        return None
    if not all(map(_narrows_freely, wide.operands)):
        return None
    return emit.compute(wide.op, *(emit.resize(operand, node.type) for operand in wide.operands))


def _narrows_freely(value: Value) -> bool:
    if not isinstance(value, Node):
        return True
    return value.op in _EXTENSIONS or isinstance(value.instruction, ir.Query)


def _pointer_round_trip(node: Node, emit: Emitter) -> Value | None:
    """A 32-bit address is left alone, since it may forget its allocation."""
    number = computed_by(node.source, Op.POINTER_TO_INTEGER)
    return number.source if number and number.type == ir.I64 else None


def _rules_by_operation(*table: tuple[Rule, tuple[Op, ...]]) -> dict[Op, list[Rule]]:
    rules: dict[Op, list[Rule]] = {}
    for rule, ops in table:
        for op in ops:
            rules.setdefault(op, []).append(rule)
    return rules


_RULES = _rules_by_operation(
    (_identity, tuple(_NEUTRAL)),
    (_subtract_constant, (Op.SUB,)),
    (_add_constants, (Op.ADD,)),
    (_multiply_by_shifting, (Op.MUL,)),
    (divide_by_constant, tuple(ir.INTEGER_DIVISIONS)),
    (_multiply_by_reciprocal, (Op.FDIV,)),
    (_compare_comparison, (Op.EQ, Op.NE)),
    (_pointer_round_trip, (Op.INTEGER_TO_POINTER,)),
    (_select, (Op.SELECT,)),
    (_resize_at_source, (Op.TRUNCATE, *_EXTENSIONS)),
    (_narrow_arithmetic, (Op.TRUNCATE,)),
)
