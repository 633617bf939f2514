"""Constants, and specialisation constants with the values that the host has given them."""

from collections.abc import Mapping
from typing import Protocol

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.importer.layout import constant_offset, register_type
from simtlab.frontend.spirv.binary import Instruction, UnsupportedError, name_of
from simtlab.frontend.spirv.operations import BINARY, CONVERSIONS, RELATIONS
from simtlab.ir import types
from simtlab.ir.folding import fold

POINTER_CASTS = ("Bitcast", "PtrCastToGeneric", "GenericCastToPtr", "CopyObject")
ACCESS_CHAINS = ("AccessChain", "InBoundsAccessChain", "PtrAccessChain", "InBoundsPtrAccessChain")

_LINEAR_FILTER, _NEAREST_FILTER = 0x20, 0x10  # As in OpenCL C's samplers


class Known(Protocol):
    """What has been declared so far."""

    specialisations: Mapping[int, bytes]

    def type(self, id: int) -> types.CType: ...
    def constant(self, id: int) -> form.Value: ...
    def decoration(self, id: int, name: str) -> int | None: ...


def read_constant(known: Known, instruction: Instruction) -> form.Value:
    type, operands = known.type(instruction.type), instruction.operands
    match instruction.name.removeprefix("Spec"):
        case "Undef":
            return form.Undefined(type)
        case "ConstantNull":
            return form.Number(type, 0) if isinstance(type, types.ScalarType) else form.Data(type)
        case "ConstantTrue" | "ConstantFalse" | "Constant":
            return _number(known, instruction, type)
        case "ConstantComposite":
            return form.Composite(type, tuple(map(known.constant, operands)))
        case "ConstantSampler":
            addressing, is_normalised, is_linear = operands
            filter = _LINEAR_FILTER if is_linear else _NEAREST_FILTER
            return form.Number(types.SAMPLER, addressing % 8 << 1 | bool(is_normalised) | filter)
        case "ConstantOp":
            name = name_of("Instruction", operands[0]).split()[0]
            return _operation(known, name, type, operands[1:])
    raise UnsupportedError(f"Op{instruction.name}")


def _number(known: Known, instruction: Instruction, type: types.CType) -> form.Number:
    if not isinstance(type, types.ScalarType):
        raise MalformedError(f"'{type}' is not a scalar")
    bits = int(instruction.name.endswith("True"))
    bits += sum(word << 32 * place for place, word in enumerate(instruction.operands[:2]))
    if (key := known.decoration(instruction.result, "SpecId")) in known.specialisations:
        bits = int.from_bytes(known.specialisations[key or 0], "little")
    return form.Number(type, int(bits != 0) if type == types.BOOL else bits % (1 << type.bits))


def constant_address(
    name: str, type: types.CType, base: form.Value, indices: list[form.Value]
) -> form.Address | None:
    """The result of a cast or an access chain, if it is a known place in a global variable."""
    if not isinstance(base, form.Address) or not isinstance(type, types.PointerType):
        return None
    if name in POINTER_CASTS:
        return base._replace(type=type)
    offset = constant_offset(base.type.pointee, chain_indices(name, indices))
    return None if offset is None else form.Address(type, base.variable, base.offset + offset)


def chain_indices(name: str, indices: list[form.Value]) -> tuple[form.Value, ...]:
    """As form.Element has them. Only the `Ptr` chains start by stepping over whole pointees."""
    return tuple(indices) if "Ptr" in name else (form.Number(types.INT, 0), *indices)


def _operation(known: Known, name: str, type: types.CType, ids: tuple[int, ...]) -> form.Value:
    first = known.constant(ids[0])
    if name == "CompositeExtract" and isinstance(first, form.Composite) and len(ids) == 2:
        return first.parts[ids[1]]
    operands = [known.constant(id) for id in ids]
    if name in POINTER_CASTS + ACCESS_CHAINS and (
        address := constant_address(name, type, first, operands[1:])
    ):
        return address
    if isinstance(type, types.PointerType) and name in (*POINTER_CASTS, "ConvertUToPtr"):
        if isinstance(first, form.Number | form.Data):
            return form.Number(type, first.bits if isinstance(first, form.Number) else 0)
    elif name == "Select" and isinstance(first, form.Number):
        return operands[1 if first.bits else 2]
    elif result := _arithmetic(name, type, operands):
        return result
    raise UnsupportedError(f"a constant expression with Op{name}")


def _arithmetic(name: str, type: types.CType, operands: list[form.Value]) -> form.Number | None:
    numbers = [
        ir.Constant(register_type(each.type), (each.bits,))
        for each in operands
        if isinstance(each, form.Number) and isinstance(each.type, types.ScalarType)
    ]
    op = BINARY.get(name) or CONVERSIONS.get(name)
    if name in RELATIONS and not numbers[0].type.scalar.is_float:
        op, is_swapped = form.INTEGER_RELATIONS[RELATIONS[name]]
        numbers = numbers[::-1] if is_swapped else numbers
    if not op or op.arity != len(numbers) or not isinstance(type, types.ScalarType):
        return None
    result = fold(op, register_type(type), numbers)
    return form.Number(type, result.bits[0]) if result else None
