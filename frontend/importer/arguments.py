"""A kernel's parameters, and the structs that it takes by value."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from simtlab import ir
from simtlab.frontend.importer import form, markers
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.importer.layout import is_truth
from simtlab.frontend.importer.memory import displace
from simtlab.ir import Op, types
from simtlab.ir.editing import rebuild
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, CType


def kernel_parameter(
    parameter: form.Parameter,
    variable: form.SourceVariable | None,
    span: Span,
    earlier: Sequence[ir.Parameter],
) -> ir.Parameter:
    """Names are made unique: a SYCL accessor is four parameters of one name."""
    source_type = parameter.source_type or (variable.source_type if variable else None)
    ctype = _parameter_type(parameter, source_type)
    name = (variable.name if variable else parameter.name) or f"argument{len(earlier)}"
    while any(each.name == name for each in earlier):
        name += f"_{len(earlier)}"
    register = ir.Register(ir.PTR if parameter.by_value else ir.type_of(ctype), name)
    plain = f"{ctype.pointee}*" if isinstance(ctype, types.PointerType) else str(ctype)
    type_name, access = parameter.type_name or plain, parameter.image_access
    return ir.Parameter(name, ctype, register, span, type_name, parameter.is_restrict, access)


def _parameter_type(parameter: form.Parameter, source: CType | None) -> CType:
    """The source's type, as far as it agrees with what the code takes."""
    actual = parameter.value.type
    if isinstance(actual, types.OpaqueType):
        return types.OpaqueType(actual.name)
    if parameter.by_value:
        fits = source and types.is_aggregate(source) and source.size == parameter.by_value.size
        whole = source if source and fits else parameter.by_value
        return whole if isinstance(whole, types.StructType) else form.struct_of("", [whole])
    if isinstance(actual, types.PointerType):
        shown = source if isinstance(source, types.PointerType) else actual
        space = AddressSpace.GLOBAL if actual.space is AddressSpace.GENERIC else actual.space
        if space is AddressSpace.PRIVATE:
            raise MalformedError("a kernel's parameter points to private memory")
        pointee = shown.pointee if shown.pointee.size else types.VOID
        return replace(shown, pointee=pointee, space=space, bits=actual.bits)
    if (
        types.is_aggregate(actual)
        or actual == types.VOID
        or (is_truth(actual) and actual != types.BOOL)
    ):
        raise MalformedError(f"a kernel's parameter is a '{actual}'")
    is_number = source and types.element_of(source) and types.element_of(actual)
    return source if source and is_number and ir.type_of(source) == ir.type_of(actual) else actual


def read_in_place(
    blocks: Sequence[ir.Block], structs: Collection[ir.Operand], builder: ir.Builder
) -> list[ir.Block]:
    """A struct that is only read needs no copy for each work-item. `structs` point to them."""
    users: dict[object, list[ir.Instruction]] = defaultdict(list)
    assignments: dict[object, int] = defaultdict(int)
    copies = []
    for each in (each for block in blocks for each in block.instructions):
        assignments[each.result] += 1
        if isinstance(each, markers.Copy) and each.source in structs:
            copies.append(each)
            continue
        for operand in each.operands:
            users[operand.allocation if isinstance(operand, ir.Address) else operand].append(each)

    homes: dict[ir.Allocation, ir.Operand] = {}
    readers: set[ir.Instruction] = set()
    for copy in copies:
        if isinstance(copy.target, ir.Address):
            found = _readers(copy.target.allocation, users, assignments)
            if found is not None:
                homes[copy.target.allocation] = copy.source
                readers.update(found, [copy])

    def redirect(each: ir.Instruction) -> Iterator[ir.Instruction]:
        if each not in readers:
            yield each
        elif each not in copies:
            builder.location, builder.instructions = each.location, []
            operands = tuple(
                displace(builder, homes[x.allocation], x.offset)
                if isinstance(x, ir.Address) and x.allocation in homes
                else x
                for x in each.operands
            )
            yield from builder.instructions
            yield _from_constant_memory(rebuild(each, each.result, operands, each.location))

    return [
        block._replace(
            instructions=tuple(new for old in block.instructions for new in redirect(old))
        )
        for block in blocks
    ]


def _readers(
    allocation: ir.Allocation,
    users: dict[object, list[ir.Instruction]],
    assignments: dict[object, int],
) -> list[ir.Instruction] | None:
    """All that use the allocation or pointers into it, if they only read."""
    found: list[ir.Instruction] = []
    pending: list[object] = [allocation]
    while pending:
        pointer = pending.pop()
        for user in users[pointer]:
            first = user.operands[0]
            is_first = pointer is (first.allocation if isinstance(first, ir.Address) else first)
            if isinstance(user, ir.Compute) and user.op in (Op.MOVE, Op.POINTER_ADD):
                if assignments[user.result] > 1:
                    return None
                pending.append(user.result)
            elif not isinstance(user, ir.Load) and (is_first or not isinstance(user, markers.Copy)):
                return None
            found.append(user)
    return found


def _from_constant_memory(reader: ir.Instruction) -> ir.Instruction:
    if isinstance(reader, ir.Load):
        return replace(reader, space=AddressSpace.CONSTANT)
    if isinstance(reader, markers.Copy):
        return replace(reader, origin=reader.origin._replace(space=AddressSpace.CONSTANT))
    return reader
