"""Reads variables, addresses, loads, stores and copies."""

from collections.abc import Sequence

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import Value
from simtlab.frontend.spirv import work_items
from simtlab.frontend.spirv.binary import Instruction
from simtlab.frontend.spirv.constants import (
    ACCESS_CHAINS,
    POINTER_CASTS,
    chain_indices,
    constant_address,
)
from simtlab.frontend.spirv.context import Context, Handler
from simtlab.frontend.spirv.declarations import checked_alignment
from simtlab.ir import Op, types
from simtlab.ir.types import AddressSpace

_VOLATILE, _ALIGNED = 1, 2  # Bits of the memory operand
_SPACE_SEMANTICS = {AddressSpace.LOCAL: 0x100, AddressSpace.GLOBAL: 0x200}


def _manner(operands: Sequence[int], natural: int) -> tuple[int, bool]:
    """The alignment that memory operands state, and whether the access is volatile."""
    mask = operands[0] if operands else 0
    return checked_alignment(operands[1]) if mask & _ALIGNED else natural, bool(mask & _VOLATILE)


def _variable(context: Context, instruction: Instruction) -> Value:
    id, pointer = instruction.result, context.type(instruction)
    type = context.pointee(form.Local(pointer))
    alignment = context.module.alignment(id, type)
    name = context.module.names.get(id, "")
    result = context.make(form.Allocate, pointer, type, alignment, name)
    for initial in context.all_values(instruction.operands[1:]):
        context.add(form.Store(None, context.place, result, initial, alignment))
    return result


def _address(context: Context, instruction: Instruction) -> Value | None:
    """An access chain or a cast. The cast may be of any value."""
    name, type, (base_id, *rest) = instruction.name, context.type(instruction), instruction.operands
    indices = list(context.all_values(rest))
    if builtin := work_items.pointer_at(context, base_id):
        path = chain_indices(name, indices) if name in ACCESS_CHAINS else ()
        pointee = context.pointee(form.Local(type))
        context.builtin_pointers[instruction.result] = work_items.moved(builtin, pointee, path)
        return None
    base = context.value(base_id)
    # The source's own subscripts are kept apart, so that each is checked against its array.
    is_first = all(isinstance(each, form.Number) and each.bits == 0 for each in indices)
    if is_first and (address := constant_address(name, type, base, indices)):
        return address
    if name in ACCESS_CHAINS:
        path = chain_indices(name, indices)
        return context.make(form.Element, type, base, context.pointee(base), path)
    return context.make(form.Cast, type, base)


def _load(context: Context, instruction: Instruction) -> Value:
    type, (pointer, *manner) = context.type(instruction), instruction.operands
    if builtin := work_items.pointer_at(context, pointer):
        if type == builtin.type:
            context.builtin_vectors[instruction.result] = builtin
        return work_items.load(context, builtin, type)
    return context.make(form.Load, type, context.value(pointer), *_manner(manner, type.alignment))


def _store(context: Context, instruction: Instruction) -> None:
    pointer, value = context.all_values(instruction.operands[:2])
    manner = _manner(instruction.operands[2:], value.type.alignment)
    context.add(form.Store(None, context.place, pointer, value, *manner))


def _copy(context: Context, instruction: Instruction) -> None:
    target, source = context.all_values(instruction.operands[:2])
    manner = instruction.operands[2:]
    if instruction.name == "CopyMemorySized":
        size, natural, manner = context.value(manner[0]), 1, manner[1:]
    else:
        type = context.pointee(target)
        size, natural = form.Number(context.size_type, type.size), type.alignment
    alignments = [_manner(manner, natural)[0]] * 2
    if (
        len(manner) == 4 and manner[0] <= _VOLATILE | _ALIGNED
    ):  # The source has operands of its own.
        alignments[1] = _manner(manner[2:], natural)[0]
    if _is_all_zeros(source, size):  # How a translator writes memset
        zero = form.Number(types.CHAR, 0)
        context.add(form.Fill(None, context.place, target, zero, size, alignments[0]))
    else:
        context.add(
            form.Copy(None, context.place, target, source, size, alignments[0], alignments[1])
        )


def _is_all_zeros(source: Value, size: Value) -> bool:
    if not isinstance(source, form.Address) or not isinstance(size, form.Number):
        return False
    variable = source.variable
    is_within = 0 <= source.offset <= variable.type.size - size.bits
    is_constant = variable.space is AddressSpace.CONSTANT
    return is_within and is_constant and variable.initial == form.Data(variable.type)


def _space_is(builder: ir.Builder, pointer: ir.Operand, space: AddressSpace) -> ir.Operand:
    found = ir.Register(ir.I32)
    builder.emit(ir.SpaceOf(found, (pointer,), builder.location))
    return builder.compute(Op.EQ, found, ir.Constant.of(ir.I32, space))


def _is_in(context: Context, pointer: Value, space: AddressSpace) -> Value:
    def emit(builder: ir.Builder, operands: Sequence[ir.Operand]) -> ir.Operand:
        return _space_is(builder, operands[0], space)

    return context.make(form.Direct, types.BOOL, emit, (pointer,))


def _checked_cast(context: Context, instruction: Instruction) -> Value:
    """Null unless the generic pointer is into the result's space."""
    type, pointer = context.type(instruction), context.value(instruction.operands[0])
    context.pointee(form.Local(type))
    assert isinstance(type, types.PointerType)
    fits = _is_in(context, pointer, type.space)
    chosen = context.compute(Op.SELECT, fits, pointer, form.Data(pointer.type))
    return context.make(form.Cast, type, chosen)


def _semantics_of(context: Context, instruction: Instruction) -> Value:
    pointer = context.value(instruction.operands[0])
    result: Value = form.Number(types.INT, 0)
    for space, bit in _SPACE_SEMANTICS.items():
        fits = _is_in(context, pointer, space)
        result = context.compute(Op.SELECT, fits, form.Number(types.INT, bit), result)
    return result


def _difference(context: Context, instruction: Instruction) -> Value:
    type, (left, right) = context.type(instruction), context.all_values(instruction.operands)
    distance = context.compute(Op.POINTER_DIFFERENCE, left, right, type=type)
    return context.compute(Op.SDIV, distance, form.Number(type, context.pointee(left).size))


def _forget(context: Context, instruction: Instruction) -> None:
    context.add(form.Forget(None, context.place, context.value(instruction.operands[0])))


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys([*ACCESS_CHAINS, *POINTER_CASTS, "CopyLogical"], _address),
    "Variable": _variable,
    "Load": _load,
    "Store": _store,
    "CopyMemory": _copy,
    "CopyMemorySized": _copy,
    "GenericCastToPtrExplicit": _checked_cast,
    "GenericPtrMemSemantics": _semantics_of,
    "PtrDiff": _difference,
    "LifetimeStart": _forget,
    "LifetimeStop": _forget,
}
