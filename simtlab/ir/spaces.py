"""Gives each generic access a real address space, as a compiler's inference does.

Where a pointer may lead into several spaces, the access is written once for each of them, behind
a test of the pointer. So the simulator knows only real spaces, even if lanes differ.
"""

from dataclasses import replace

from simtlab import ir
from simtlab.ir.points_to import PointsTo
from simtlab.ir.target import Target
from simtlab.ir.types import AddressSpace, PointerType, is_aggregate


def resolve_spaces(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    accesses = (each for each in kernel.instructions() if isinstance(each, ir.Access))
    if AddressSpace.GENERIC not in (access.space for access in accesses):
        return kernel
    spaces = _Spaces(kernel)
    builder = ir.Builder(target, kernel.blocks[0].terminator.location)

    def emit(instruction: ir.Instruction) -> None:
        if isinstance(instruction, ir.Terminator):
            builder.end(instruction)
        elif isinstance(instruction, ir.Access) and _is_generic(instruction):
            _emit_access(builder, instruction, spaces.of(instruction.pointer))
        else:
            builder.emit(instruction)

    builder.paste(kernel.blocks, emit)
    return replace(kernel, blocks=builder.finish())


def _is_generic(instruction: ir.Instruction) -> bool:
    return isinstance(instruction, ir.Access) and instruction.space is AddressSpace.GENERIC


def _emit_access(builder: ir.Builder, access: ir.Access, spaces: set[AddressSpace]) -> None:
    if len(spaces) <= 1:
        builder.emit(replace(access, space=max(spaces, default=AddressSpace.GLOBAL)))
        return
    found = ir.Register(ir.I32)
    builder.emit(ir.SpaceOf(found, (access.pointer,), access.location))
    for space in builder.cases(found, sorted(spaces)):
        builder.emit(replace(access, space=AddressSpace(space)))


class _Spaces:
    def __init__(self, kernel: ir.Kernel) -> None:
        self._points_to = PointsTo(kernel)
        self._parameters = {each.register: _space_of(each) for each in kernel.parameters}
        # A pointer made from an integer, as one from memory is, may lead wherever an address that
        # became an integer did. The host can give only global ones.
        self._escaped = {AddressSpace.GLOBAL}
        for allocation in kernel.allocations:
            self._escaped.update(address.allocation.space for _, address in allocation.relocations)
        for each in kernel.instructions():
            if isinstance(each, ir.Compute) and each.op is ir.Op.POINTER_TO_INTEGER:
                self._escaped |= self.of(each.source)

    def of(self, pointer: ir.Operand) -> set[AddressSpace]:
        spaces = set()
        for target in self._points_to.targets(pointer):
            if target is None:
                spaces |= self._escaped
            else:
                spaces.add(
                    target.space if isinstance(target, ir.Allocation) else self._parameters[target]
                )
        return spaces


def _space_of(parameter: ir.Parameter) -> AddressSpace:
    ctype = parameter.ctype
    if isinstance(ctype, PointerType) and ctype.space is not AddressSpace.GENERIC:
        return ctype.space
    return AddressSpace.CONSTANT if is_aggregate(ctype) else AddressSpace.GLOBAL
