"""Turns what is left of the importer's markers into plain IR, once all is inlined and promoted."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from simtlab import ir
from simtlab.frontend.importer import markers
from simtlab.frontend.importer.functions import error_at
from simtlab.frontend.importer.places import Folding
from simtlab.frontend.importer.values import reinterpret
from simtlab.frontend.opencl.lowering import memory
from simtlab.ir import Operand
from simtlab.ir.editing import rebuild
from simtlab.ir.effects import is_pure
from simtlab.ir.target import Target


def without_unused_values(
    blocks: Sequence[ir.Block], structs: Collection[Operand]
) -> list[ir.Block]:
    """A lambda has all of its captures copied from the arguments in `structs`, used or not."""
    assignments: dict[Operand, list[ir.Instruction]] = defaultdict(list)
    pending = []
    for each in (each for block in blocks for each in block.instructions):
        is_argument = isinstance(each, ir.Load) and each.is_copy and each.pointer in structs
        is_idle = is_argument or isinstance(each, ir.Undefine) or is_pure(each, each.operands)
        if each.result and is_idle:
            assignments[each.result].append(each)
        else:
            pending.append(each)
    needed = set(pending)
    while pending:
        for operand in pending.pop().operands:
            if found := assignments.pop(operand, None):
                needed.update(found)
                pending += found
    return [
        block._replace(instructions=tuple(each for each in block.instructions if each in needed))
        for block in blocks
    ]


class Finishing:
    def __init__(self, folding: Folding, target: Target, start: ir.Location) -> None:
        self._folding = folding
        self._builder = ir.Builder(target, start)
        self._allocations: dict[ir.Allocation, ir.Allocation] = {}
        self.variables: list[ir.Variable] = []

    def finish(self, blocks: Sequence[ir.Block]) -> tuple[ir.Block, ...]:
        folded = [
            block._replace(instructions=tuple(map(self._folding.instruction, block.instructions)))
            for block in blocks
        ]
        self._builder.paste(folded, self._emit)
        return self._builder.finish()

    def _emit(self, instruction: ir.Instruction) -> None:
        builder = self._builder
        if any(isinstance(each, ir.Address) for each in instruction.operands):
            operands = tuple(map(self._final, instruction.operands))
            instruction = rebuild(instruction, instruction.result, operands, instruction.location)
        match instruction:
            case ir.Terminator():
                builder.end(instruction)
            case ir.Load(result=ir.Register(type=ir.PTR) as result):
                number = ir.Register(builder.address_type)
                builder.emit(replace(instruction, result=number))
                builder.move(result, reinterpret(builder, number, ir.PTR))
            case ir.Store() if instruction.value.type == ir.PTR:
                value = reinterpret(builder, instruction.value, builder.address_type)
                builder.emit(replace(instruction, operands=(instruction.pointer, value)))
            case markers.Copy():
                target = self._area(instruction.target, instruction.to, instruction.text)
                source = self._area(instruction.source, instruction.origin, instruction.text)
                memory.copy(builder, target, source, instruction.size)
            case markers.Clear():
                target = self._area(instruction.target, instruction.to, instruction.text)
                memory.fill_with_zeros(builder, target, instruction.size)
            case markers.Show():
                self._show(instruction)
            case markers.Unsupported():
                raise error_at(instruction.location.span, instruction.message)
            case markers.Print():
                self._print(instruction)
            case _:
                builder.emit(instruction)

    def _final(self, operand: Operand) -> Operand:
        if not isinstance(operand, ir.Address):
            return operand
        # No function is recursive, so its inlined copies never need their variables at once.
        own = operand.allocation
        shared = own.shared if isinstance(own, markers.Temporary) else own
        if shared not in self._allocations:
            is_moved = shared.initial is None and self._folding.hides(shared.declared)
            here = self._builder.location.span
            self._allocations[shared] = replace(shared, declared=here) if is_moved else shared
        return ir.Address(self._allocations[shared], operand.offset)

    def _area(self, pointer: Operand, side: markers.Side, text: str) -> memory.Memory:
        return memory.Memory(pointer, 0, *side, text, self._builder.location.span)

    def _show(self, show: markers.Show) -> None:
        """A variable that is only a part of some memory is left out."""
        storage, variable = show.storage, show.variable._replace(frame=show.location.frame)
        if show.is_promoted and isinstance(storage, ir.Register):
            self.variables.append(variable._replace(storage=storage))
        elif isinstance(storage, ir.Address):
            whole, offset = storage
            if not offset and 0 < variable.ctype.size <= whole.ctype.size:
                self.variables.append(variable._replace(storage=whole))

    def _print(self, call: markers.Print) -> None:
        format = call.operands[0]
        spelled, is_indirect = "", True
        if isinstance(format, ir.Address) and format.allocation.initial is not None:
            text = format.allocation.initial[format.offset :].partition(b"\0")[0]
            spelled, is_indirect = text.decode(errors="surrogateescape"), False
        skipped = 0 if is_indirect else 1
        operands, given = call.operands[skipped:], call.argument_types[skipped:]
        self._builder.emit(ir.Print(None, operands, call.location, spelled, given, is_indirect))
