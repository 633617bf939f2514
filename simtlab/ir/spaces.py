"""Gives each generic access a real address space, as a compiler's inference does.

Where a pointer may lead into several spaces, the access is written once for each of them, behind
a test of the pointer. So the simulator knows only real spaces, even if lanes differ.
"""

from collections import defaultdict
from dataclasses import replace

from simtlab import ir
from simtlab.ir.target import Target
from simtlab.ir.types import AddressSpace, PointerType


def resolve_spaces(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    if not any(map(_is_generic, kernel.instructions())):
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
    """The spaces that each register may point into."""

    def __init__(self, kernel: ir.Kernel) -> None:
        # None stands for all pointers that pass through integers, and so through memory. The host
        # can make those only for global memory.
        self._found: dict[ir.Register | None, set[AddressSpace]] = defaultdict(set)
        self._found[None] = {AddressSpace.GLOBAL} | {
            address.allocation.space
            for each in kernel.allocations
            for _, address in each.relocations
        }
        for _, ctype, register, *_ in kernel.parameters:
            if register.type == ir.PTR:
                space = ctype.space if isinstance(ctype, PointerType) else AddressSpace.CONSTANT
                self._found[register] = {min(space, AddressSpace.GLOBAL)}

        takers: dict[ir.Register | None, list[ir.Register | None]] = defaultdict(list)
        for each in kernel.instructions():
            if not isinstance(each, ir.Compute) or each.result is None:
                continue
            if each.op is ir.Op.INTEGER_TO_POINTER:
                takers[None].append(each.result)
            elif each.result.type == ir.PTR or each.op is ir.Op.POINTER_TO_INTEGER:
                taker = each.result if each.result.type == ir.PTR else None
                for operand in each.operands:
                    if isinstance(operand, ir.Address):
                        self._found[taker].add(operand.allocation.space)
                    elif isinstance(operand, ir.Register) and operand.type == ir.PTR:
                        takers[operand].append(taker)
        pending = list(self._found)
        while pending:
            giver = pending.pop()
            for taker in takers[giver]:
                if not self._found[giver] <= self._found[taker]:
                    self._found[taker] |= self._found[giver]
                    pending.append(taker)

    def of(self, pointer: ir.Operand) -> set[AddressSpace]:
        if isinstance(pointer, ir.Register):
            return self._found[pointer]
        return {pointer.allocation.space} if isinstance(pointer, ir.Address) else set()
