"""Builds basic blocks, and puts them in the shape that ir.Kernel asks for."""

from collections import Counter
from copy import copy
from dataclasses import replace
from itertools import count

from simtlab.frontend import ir
from simtlab.frontend.ir.flow import reachable
from simtlab.frontend.target import Target
from simtlab.frontend.tokens import Span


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

    def finish(self) -> tuple[ir.Block, ...]:
        blocks = [
            ir.Block(label, tuple(instructions), self.unroll_counts.get(label))
            for label, instructions in self.blocks.items()
        ]
        return tuple(_merge_straight_runs(self._give_loops_one_latch(_reachable(blocks))))

    def _give_loops_one_latch(self, blocks: list[ir.Block]) -> list[ir.Block]:
        """Lanes then finish an iteration together, however many ways back the source has."""
        positions = {block.label: position for position, block in enumerate(blocks)}
        ways_back: dict[int, list[int]] = {}
        for position, block in enumerate(blocks):
            for target in block.terminator.targets:
                if positions[target] <= position:
                    ways_back.setdefault(target, []).append(position)
        latches: dict[int, list[ir.Block]] = {}
        # Inner loops first, for when several latches follow one block
        for header in sorted(ways_back, key=positions.__getitem__, reverse=True):
            sources = ways_back[header]
            if len(sources) > 1:
                jump = ir.Jump(None, (), blocks[sources[-1]].terminator.location, (header,))
                latch = ir.Block(self.new_label(), (jump,))
                latches.setdefault(sources[-1], []).append(latch)
                for source in sources:
                    blocks[source] = _retarget(blocks[source], header, latch.label)
        return [each for at, block in enumerate(blocks) for each in (block, *latches.get(at, ()))]


def _retarget(block: ir.Block, old: int, new: int) -> ir.Block:
    targets = tuple(new if target == old else target for target in block.terminator.targets)
    terminator = replace(block.terminator, targets=targets)
    return block._replace(instructions=(*block.instructions[:-1], terminator))


def _reachable(blocks: list[ir.Block]) -> list[ir.Block]:
    successors = {block.label: block.terminator.targets for block in blocks}
    found = reachable([blocks[0].label], successors, stop=-1)
    return [block for block in blocks if block.label in found]


def _merge_straight_runs(blocks: list[ir.Block]) -> list[ir.Block]:
    """Join each block to the one before it, if a jump from there is its only way in."""
    entries = Counter(target for block in blocks for target in block.terminator.targets)
    runs: list[tuple[ir.Block, list[ir.Instruction]]] = []
    for block in blocks:
        last = runs[-1][1][-1] if runs else None
        if (
            isinstance(last, ir.Jump)
            and last.targets[0] == block.label
            and entries[block.label] == 1
        ):
            runs[-1][1][-1:] = block.instructions
        else:
            runs.append((block, list(block.instructions)))
    return [first._replace(instructions=tuple(instructions)) for first, instructions in runs]
