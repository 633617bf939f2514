"""Checks a kernel against the IR's invariants."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from simtlab import ir
from simtlab.ir import I32, I64, PTR, Form, Op, Type
from simtlab.ir.ordering import order_fault
from simtlab.ir.printer import format_instructions
from simtlab.ir.types import AddressSpace

_type_of = attrgetter("type")


class InvalidIRError(AssertionError):
    """A bug in lowering or in a pass, never in the user's kernel."""


def verify(kernel: ir.Kernel) -> None:
    """Raise InvalidIRError unless all of these hold.

    - There is at least one block, and no two have the same label.
    - A block's last instruction, and no other, is a terminator, and its targets exist.
    - Operands and results have the types that the instruction, or its operation's Form, states.
    - A constant has one bit pattern for each component, within the size of its type.
    - Every register that is read is a parameter or is assigned somewhere.
    - No parameter is assigned.
    - Every allocation that an operand or a relocation names is listed in the kernel.
    - No Call is left, and no access to the generic space.
    - The blocks are in the order that ir.Kernel describes, on which reconvergence depends.
    """
    labels = {block.label for block in kernel.blocks}
    if not labels or len(labels) != len(kernel.blocks):
        raise InvalidIRError(f"{kernel.name}: needs blocks, each with a label of its own")
    allocations = set(kernel.allocations)
    for allocation in allocations:
        if any(target.allocation not in allocations for _, target in allocation.relocations):
            raise InvalidIRError(f"{kernel.name}: {allocation.name} points to unlisted memory")

    parameters = {parameter.register for parameter in kernel.parameters}
    known = parameters | {each.result for each in kernel.instructions() if each.result}
    for block in kernel.blocks:
        if not block.instructions:
            raise InvalidIRError(f"{kernel.name}: block {block.label} is empty")
        for instruction in block.instructions:
            fault = (
                _placement_fault(instruction, block, labels)
                or _operand_fault(instruction, known, allocations)
                or (instruction.result in parameters and "assigns a parameter")
                or (_is_generic(instruction) and "has no real address space")
                or type_fault(instruction)
            )
            if fault:
                text = format_instructions(kernel)[list(kernel.instructions()).index(instruction)]
                span = instruction.location.span
                raise InvalidIRError(f"{span.file}:{span.line}: `{text}` in {kernel.name} {fault}")
    if disorder := order_fault(kernel.blocks):
        raise InvalidIRError(f"{kernel.name}: {disorder}")


def _placement_fault(instruction: ir.Instruction, block: ir.Block, labels: set[int]) -> str | None:
    is_last = instruction is block.instructions[-1]
    if not isinstance(instruction, ir.Terminator):
        return "ends a block but is no terminator" if is_last else None
    if not is_last:
        return "is a terminator in the middle of a block"
    return None if labels.issuperset(instruction.targets) else "goes to a missing block"


def _operand_fault(
    instruction: ir.Instruction, known: set[ir.Register], allocations: set[ir.Allocation]
) -> str | None:
    for operand in instruction.operands:
        if isinstance(operand, ir.Register):
            if operand not in known:
                return "reads a register that nothing assigns"
        elif isinstance(operand, ir.Address):
            if operand.allocation not in allocations:
                return "names unlisted memory"
        elif not _fits(operand):
            return "has a constant that does not fit its type"
    return None


@lru_cache(maxsize=1024)
def _fits(constant: ir.Constant) -> bool:
    (scalar, width), bits = constant
    return len(bits) == width and min(bits) >= 0 and not max(bits) >> scalar.bits


def _is_generic(instruction: ir.Instruction) -> bool:
    return isinstance(instruction, ir.Access) and instruction.space is AddressSpace.GENERIC


def type_fault(instruction: ir.Instruction) -> str | None:
    if _is_well_typed(instruction):
        return None
    if type(instruction) not in (*_WITH_RESULT, *_WITHOUT_RESULT):
        return f"is a {type(instruction).__name__}, for which the verifier has no typing rule"
    operands = ", ".join(str(operand.type) for operand in instruction.operands)
    result = instruction.result.type if instruction.result else "nothing"
    return f"cannot turn ({operands}) into {result}"


def _is_well_typed(instruction: ir.Instruction) -> bool:
    kind = type(instruction)
    operands = list(map(_type_of, instruction.operands))
    if instruction.result is None:
        return kind in _WITHOUT_RESULT and _WITHOUT_RESULT[kind](instruction, operands)
    result = instruction.result.type
    return kind in _WITH_RESULT and _WITH_RESULT[kind](instruction, operands, result)


def _is_index(type: Type) -> bool:
    return type.width == 1 and type.scalar.is_integer


def _is_data(type: Type) -> bool:
    return type.scalar is not ir.Scalar.PTR


@cache  # A long kernel asks the same few questions many times.
def _computes(op: Op, result: Type, *operands: Type) -> bool:
    if len(operands) != op.arity or any(each.width != result.width for each in operands):
        return False
    first = operands[0]
    if op.form is Form.MIXED:
        if op is Op.SELECT:
            return first.scalar.is_integer and operands[1] == operands[2] == result
        if op is Op.POINTER_ADD:
            return first == result == PTR and _is_index(operands[1])
        return first == operands[1] == PTR and _is_index(result)
    if op.form is Form.CONVERT:
        return _converts(op, first.scalar, result.scalar)
    if operands.count(first) != op.arity:
        return False
    if op.form in (Form.COMPARE_INTEGER, Form.COMPARE_FLOAT):
        return result.scalar.is_integer and first.scalar.is_float == (op.form is Form.COMPARE_FLOAT)
    if op.form is Form.INTEGER:
        return first == result and first.scalar.is_integer
    return first == result and (op.form is Form.ANY or first.scalar.is_float)


def _converts(op: Op, source: ir.Scalar, to: ir.Scalar) -> bool:
    match op:
        case Op.TRUNCATE:
            return source.is_integer and to.is_integer and to.bits < source.bits
        case Op.SIGN_EXTEND | Op.ZERO_EXTEND:
            return source.is_integer and to.is_integer and to.bits > source.bits
        case Op.FLOAT_TO_FLOAT:
            return source.is_float and to.is_float and source is not to
        case Op.SIGNED_TO_FLOAT | Op.UNSIGNED_TO_FLOAT:
            return source.is_integer and to.is_float
        case Op.FLOAT_TO_SIGNED | Op.FLOAT_TO_UNSIGNED:
            return source.is_float and to.is_integer
        case Op.POINTER_TO_INTEGER:
            return source is ir.Scalar.PTR and to.is_integer
    return source.is_integer and to is ir.Scalar.PTR


def _shuffle(instruction: ir.Shuffle, operands: Sequence[Type], result: Type) -> bool:
    available = sum(each.width for each in operands)
    return (
        all(each.scalar is result.scalar for each in operands)
        and len(instruction.picks) == result.width
        and all(0 <= pick < available for pick in instruction.picks)
    )


def _atomic(instruction: ir.Atomic, operands: Sequence[Type], result: Type) -> bool:
    values = {ir.AtomicOp.COMPARE_EXCHANGE: 2, ir.AtomicOp.LOAD: 0}.get(instruction.op, 1)
    allowed = (ir.F16, ir.F32, ir.F64) if instruction.op.is_float else (ir.I16, I32, I64)
    gives_result = instruction.op is not ir.AtomicOp.STORE
    return (
        result in allowed
        and operands == [PTR] + [result] * values
        and gives_result == bool(instruction.result)
    )


def _reduce(instruction: ir.Reduce, operands: Sequence[Type], result: Type) -> bool:
    return (
        instruction.op in ir.REDUCTIONS
        and operands == [result, result, I64]
        and result.width == 1
        and result.scalar.is_float == (instruction.op.form is Form.FLOAT)
    )


def _transfer(instruction: ir.Transfer, operands: Sequence[Type], result: Type) -> bool:
    counts = len(ir.TransferOperands._fields) - 3
    return result == I32 and any(
        operands == [PTR, PTR, *[size] * counts, I32] for size in (I32, I64)
    )


def _names_allocation(instruction: ir.Undefine | ir.Lifetime, operands: Sequence[Type]) -> bool:
    return len(operands) == 1 and isinstance(instruction.pointer, ir.Address)


# Each rule takes the instruction `i`, the types of its operands `t` and that of its result `r`.
_WITH_RESULT: dict[type, Callable[[Any, Sequence[Type], Type], bool]] = {
    ir.Compute: lambda i, t, r: _computes(i.op, r, *t),
    ir.Shuffle: _shuffle,
    ir.Extract: lambda i, t, r: len(t) == 2 and r == Type(t[0].scalar) and _is_index(t[1]),
    ir.Insert: lambda i, t, r: len(t) == 3 and t[::2] == [r, Type(r.scalar)] and _is_index(t[1]),
    ir.Bitcast: lambda i, t, r: (
        len(t) == 1 and t[0].size == r.size and _is_data(t[0]) and _is_data(r)
    ),
    ir.SumComponents: lambda i, t, r: t == [Type(ir.Scalar.F16, 8)] and r == ir.F16,
    ir.Query: lambda i, t, r: not t and _is_index(r) and 0 <= i.dimension <= 2,
    ir.Undefine: lambda i, t, r: not t,
    ir.Load: lambda i, t, r: t == [PTR] and _is_data(r),
    ir.Atomic: _atomic,
    ir.Transfer: _transfer,
    ir.SpaceOf: lambda i, t, r: t == [PTR] and r == I32,
    ir.ReadLane: lambda i, t, r: t == [r, I32, I64] and _is_data(r),
    ir.Ballot: lambda i, t, r: t == [I32, I64] and r == I64,
    ir.Reduce: _reduce,
}
_WITHOUT_RESULT: dict[type, Callable[[Any, Sequence[Type]], bool]] = {
    ir.Undefine: _names_allocation,
    ir.Lifetime: _names_allocation,
    ir.CheckSampler: lambda i, t: t == [I32],
    ir.CheckIndex: lambda i, t: len(t) == 1 and _is_index(t[0]),
    ir.Atomic: lambda i, t: len(t) == 2 and _atomic(i, t, t[1]),
    ir.WarpBarrier: lambda i, t: t == [I32, I64],
    ir.Assert: lambda i, t: t == [I32],
    ir.Store: lambda i, t: len(t) == 2 and t[0] == PTR and _is_data(t[1]),
    ir.Barrier: lambda i, t: t == [I32],
    ir.Fence: lambda i, t: t == [I32],
    ir.Wait: lambda i, t: t in ([], [I32]),
    ir.Print: lambda i, t: len(t) == len(i.argument_types),
    ir.Jump: lambda i, t: not t and len(i.targets) == 1,
    ir.Branch: lambda i, t: len(t) == 1 and _is_index(t[0]) and len(i.targets) == 2,
    ir.Return: lambda i, t: not t and not i.targets,
}
