"""Lowers the instructions that compute on values."""

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError, Relation
from simtlab.frontend.importer.layout import is_truth, known_index, leaves, part_at, register_type
from simtlab.frontend.importer.values import Values, is_nonzero, reinterpret, resize
from simtlab.ir import Form, Op, Operand, types

_SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)
_RESIZES = (Op.TRUNCATE, Op.SIGN_EXTEND, Op.ZERO_EXTEND)
_ON_TRUTH = {Op.AND: Op.AND, Op.OR: Op.OR, Op.XOR: Op.XOR, Op.ADD: Op.XOR, Op.SUB: Op.XOR}
# The operation, and whether its operands are swapped
_FLOAT_RELATIONS = {
    Relation.OEQ: (Op.FEQ, False),
    Relation.UNE: (Op.FNE, False),
    Relation.OLT: (Op.FLT, False),
    Relation.OLE: (Op.FLE, False),
    Relation.OGT: (Op.FLT, True),
    Relation.OGE: (Op.FLE, True),
}
_OPPOSITES = {
    Relation.UGE: Relation.OLT,
    Relation.UGT: Relation.OLE,
    Relation.ULE: Relation.OGT,
    Relation.ULT: Relation.OGE,
    Relation.UEQ: Relation.ONE,
    Relation.UNO: Relation.ORD,
}


class Arithmetic:
    def __init__(self, values: Values, *, clamps_shifts: bool, is_optimised: bool) -> None:
        self._values = values
        self._builder = values.builder
        self._clamps_shifts = clamps_shifts
        self._is_optimised = is_optimised

    def compute(self, instruction: form.Compute, type: types.CType) -> tuple[Operand, ...]:
        op, builder = instruction.op, self._builder
        if len(instruction.operands) != op.arity:
            raise MalformedError(f"{op.mnemonic} takes {op.arity} operands")
        if op is Op.SELECT:
            return self._select(*instruction.operands)
        if op.form is Form.CONVERT:
            return (self._convert(op, instruction.operands[0], type),)
        operands = tuple(map(self._values.operand, instruction.operands))
        if is_truth(type):
            if op not in _ON_TRUTH:
                raise MalformedError(f"{op.mnemonic} of truth values is not supported")
            return (builder.compute(_ON_TRUTH[op], *operands),)
        if op in _SHIFTS:
            return (self._shift(op, *operands),)
        result = ir.Register(register_type(type))
        never_wraps = instruction.no_signed_wrap and op in (Op.ADD, Op.SUB, Op.MUL)
        # An optimiser may compute a value ahead of the test that it is in range.
        fields = (result, operands, builder.location, op, never_wraps)
        builder.emit(ir.Compute(*fields, is_speculative=never_wraps and self._is_optimised))
        return (result,)

    def _select(self, condition: form.Value, *choices: form.Value) -> tuple[Operand, ...]:
        builder, truth = self._builder, self._values.operand(condition)
        if_true, if_false = map(self._values.parts, choices)
        results = []
        for first, second in zip(if_true, if_false, strict=False):
            mask, (scalar, width) = truth, first.type
            one, zero = ir.Constant(first.type, (1,)), ir.Constant(first.type, (0,))
            if scalar.is_integer and (first, second) == (one, zero):  # SPIR-V's way to extend
                results.append(resize(builder, truth, scalar.bits, is_signed=False))
                continue
            if width > 1:
                if truth.type.width == 1:
                    mask = builder.splat(self._as_integer(truth, is_signed=True), width)
                mask = resize(builder, mask, scalar.bits, is_signed=True)
            results.append(builder.compute(Op.SELECT, mask, first, second))
        return tuple(results)

    def _as_integer(self, truth: Operand, *, is_signed: bool) -> Operand:
        """True is -1 if it is signed, and else 1."""
        if is_signed == (truth.type.width > 1):
            return truth
        return self._builder.compute(Op.SUB, ir.Constant.of(truth.type, 0), truth)

    def _convert(self, op: Op, source: form.Value, type: types.CType) -> Operand:
        builder, value, to = self._builder, self._values.operand(source), register_type(type)
        if is_truth(source.type):
            value = self._as_integer(value, is_signed=op in (Op.SIGN_EXTEND, Op.SIGNED_TO_FLOAT))
        if op in _RESIZES and is_truth(type):
            return is_nonzero(
                builder, builder.compute(Op.AND, value, ir.Constant.of(value.type, 1))
            )
        if op in _RESIZES:
            return resize(builder, value, to.scalar.bits, is_signed=op is Op.SIGN_EXTEND)
        if op is Op.POINTER_TO_INTEGER:
            address = builder.compute(op, value, type=builder.address_type)
            return resize(builder, address, to.scalar.bits, is_signed=False)
        if op is Op.INTEGER_TO_POINTER:
            value = resize(builder, value, builder.target.address_bits, is_signed=False)
        is_checked = op in (Op.FLOAT_TO_SIGNED, Op.FLOAT_TO_UNSIGNED) and not self._is_optimised
        result, domain = ir.Register(to), ir.Domain.FITS_RESULT if is_checked else None
        builder.emit(ir.Compute(result, (value,), builder.location, op, domain=domain))
        return result

    def _shift(self, op: Op, value: Operand, count: Operand) -> Operand:
        builder, bits = self._builder, value.type.scalar.bits
        count = resize(builder, count, bits, is_signed=False)
        if not self._clamps_shifts or (isinstance(count, ir.Constant) and max(count.bits) < bits):
            return builder.compute(op, value, count)
        last = ir.Constant.of(count.type, bits - 1)
        if op is Op.ASHR:
            with builder.absorbed("shift"):
                count = builder.compute(Op.UMIN, count, last)
            return builder.compute(op, value, count)
        shifted = builder.compute(op, value, count)
        with builder.absorbed("shift"):
            is_within = builder.compute(Op.ULE, count, last)
            return builder.compute(Op.SELECT, is_within, shifted, ir.Constant.of(value.type, 0))

    def compare(self, instruction: form.Compare) -> Operand:
        left, right = map(self._values.operand, (instruction.left, instruction.right))
        return self._relate(instruction.relation, left, right)

    def _relate(self, relation: Relation, left: Operand, right: Operand) -> Operand:
        builder, truth = self._builder, ir.integer(32, left.type.width)
        is_float = left.type.scalar.is_float
        table = _FLOAT_RELATIONS if is_float else form.INTEGER_RELATIONS
        if relation in table:
            op, is_swapped = table[relation]
            return builder.compute(
                op, *((right, left) if is_swapped else (left, right)), type=truth
            )
        if is_float and relation in _OPPOSITES:
            opposite = self._relate(_OPPOSITES[relation], left, right)
            return builder.compute(Op.EQ, opposite, ir.Constant.of(truth, 0))
        if is_float and relation is Relation.ONE:
            sides = (self._relate(each, left, right) for each in (Relation.OLT, Relation.OGT))
            return builder.compute(Op.OR, *sides)
        if is_float and relation is Relation.ORD:
            return builder.compute(
                Op.AND, *(self._relate(Relation.OEQ, x, x) for x in (left, right))
            )
        raise MalformedError(f"`{relation}` does not compare values of type {left.type}")

    def cast(self, instruction: form.Cast, type: types.CType) -> tuple[Operand, ...]:
        if types.is_aggregate(type):
            return self._values.parts(instruction.value)
        if is_truth(type) != is_truth(instruction.value.type):
            raise MalformedError("a cast of the bits of truth values is not supported")
        value = self._values.operand(instruction.value)
        return (reinterpret(self._builder, value, register_type(type)),)

    def extract(self, instruction: form.Extract) -> tuple[Operand, ...]:
        whole = self._values.parts(instruction.whole)
        found, type, component = _locate(instruction.whole.type, instruction.path)
        if component is None:
            return whole[found]
        builder, [vector] = self._builder, whole[found]
        index = known_index(component)
        if index is not None and 0 <= index < vector.type.width:
            result = builder.shuffle((index,), vector)
        else:
            result = ir.Register(ir.Type(vector.type.scalar))
            builder.emit(ir.Extract(result, (vector, self._index(component)), builder.location))
        return (is_nonzero(builder, result) if is_truth(type) else result,)

    def insert(self, instruction: form.Insert) -> tuple[Operand, ...]:
        builder, whole = self._builder, list(self._values.parts(instruction.whole))
        found, _, component = _locate(instruction.whole.type, instruction.path)
        if component is None:
            whole[found] = self._values.parts(instruction.part)
            return tuple(whole)
        [vector], part = whole[found], self._in_vector(instruction.part)
        index, width = known_index(component), vector.type.width
        if index is not None and 0 <= index < width:
            picks = tuple(width if each == index else each for each in range(width))
            result = builder.shuffle(picks, vector, part)
        else:
            result = ir.Register(vector.type)
            builder.emit(
                ir.Insert(result, (vector, self._index(component), part), builder.location)
            )
        whole[found] = [result]
        return tuple(whole)

    def _index(self, index: int | form.Value) -> Operand:
        return (
            ir.Constant.of(ir.I32, index) if isinstance(index, int) else self._values.operand(index)
        )

    def _in_vector(self, part: form.Value) -> Operand:
        operand = self._values.operand(part)
        return self._as_integer(operand, is_signed=True) if is_truth(part.type) else operand

    def construct(self, instruction: form.Construct, type: types.CType) -> tuple[Operand, ...]:
        if isinstance(type, types.VectorType) and instruction.parts:
            parts = map(self._in_vector, instruction.parts)
            return (self._builder.shuffle(tuple(range(type.width)), *parts),)
        return tuple(leaf for part in instruction.parts for leaf in self._values.parts(part))

    def shuffle(self, instruction: form.Shuffle) -> Operand:
        """An undefined component copies another, so that the checker has nothing to follow."""
        spare = next((pick for pick in instruction.picks if pick is not None), 0)
        picks = tuple(spare if pick is None else pick for pick in instruction.picks)
        vectors = map(self._values.operand, (instruction.first, instruction.second))
        return self._builder.shuffle(picks, *vectors)


def _locate(
    type: types.CType, path: tuple[int | form.Value, ...]
) -> tuple[slice, types.CType, int | form.Value | None]:
    """The leaves that a path leads to, their type, and any last index into a vector."""
    offsets, start, component = [offset for offset, _ in leaves(type)], 0, None
    for depth, step in enumerate(path, 1):
        if isinstance(type, types.VectorType) and depth == len(path):
            component = step
        elif (index := known_index(step)) is not None and types.is_aggregate(type):
            offset, part = part_at(type, index)
            if not 0 <= offset <= type.size - part.size:
                raise MalformedError(f"'{type}' has no part number {index}")
            start, type = start + offset, part
        else:
            raise MalformedError(f"'{type}' has no such part")
    first = sum(offset < start for offset in offsets)
    return slice(first, first + len(leaves(type))), type, component
