"""A builder that also makes blocks, and knows when it is inside a built-in."""

from copy import copy
from dataclasses import replace
from itertools import count

from simtlab import ir
from simtlab.frontend.opencl.lowering.ordering import arrange
from simtlab.ir.spans import Span
from simtlab.ir.target import Target


class BlockBuilder(ir.Builder):
    def __init__(self, target: Target, location: ir.Location) -> None:
        super().__init__(target, location)
        self.address_type = ir.integer(target.address_bits)
        self.call_text: str | None = None  # The user's call, within a built-in
        self.blocks: dict[int, list[ir.Instruction]] = {0: self.instructions}  # In order
        self.unroll_counts: dict[int, int] = {}
        self._labels = count(1)

    def draft(self) -> "BlockBuilder":
        """A builder of blocks that can later be copied into this one, labels and all."""
        draft = copy(self)
        draft.instructions = []
        draft.blocks = {self.new_label(): draft.instructions}
        return draft

    def at(self, span: Span) -> None:
        """Give the next instructions this span, unless they belong to a built-in."""
        location = self.location
        if location.builtin is None and location.span is not span:
            self.location = ir.Location(span, location.frame)

    def emit(self, instruction: ir.Instruction) -> None:
        if self.call_text and isinstance(instruction, ir.Access):
            instruction = replace(instruction, text=self.call_text)
        self.instructions.append(instruction)

    def move(self, register: ir.Register, value: ir.Operand) -> None:
        self.emit(ir.Compute(register, (value,), self.location, ir.Op.MOVE))

    def new_label(self) -> int:
        return next(self._labels)

    def start(self, label: int) -> None:
        """Begin a block, into which the one before falls."""
        self.jump(label)
        self.instructions = self.blocks[label] = []

    def end(self, terminator: ir.Terminator) -> None:
        """Nothing can reach what is emitted between here and the next `start`, so it is lost."""
        self.instructions.append(terminator)
        self.instructions = []

    def jump(self, label: int) -> None:
        self.end(ir.Jump(None, (), self.location, (label,)))

    def branch(self, condition: ir.Operand, if_true: int, if_false: int) -> None:
        if isinstance(condition, ir.Constant):
            self.jump(if_true if condition.bits[0] else if_false)
        else:
            self.end(ir.Branch(None, (condition,), self.location, (if_true, if_false)))

    def finish(self, *, has_gotos: bool) -> tuple[ir.Block, ...]:
        blocks = [
            ir.Block(label, tuple(instructions), self.unroll_counts.get(label))
            for label, instructions in self.blocks.items()
        ]
        return arrange(blocks, self.new_label, has_gotos=has_gotos)
