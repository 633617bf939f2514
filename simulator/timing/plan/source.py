"""The IR as the planner walks it: short pieces in the kernel's order, and the loops among them."""

from functools import cached_property
from typing import NamedTuple

from simtlab import ir
from simtlab.ir import flow
from simtlab.ir.points_to import PointsTo, Target
from simtlab.ir.types import AddressSpace

# So that a machine block can end before it has too many accesses
MOST_ACCESSES_IN_PIECE = 16
# After one of these, the engine may go on with other lanes or another warp.
_PAUSES = (ir.Barrier, ir.Transfer, ir.Wait, ir.Collective, ir.Assert, ir.Print)


class Piece(NamedTuple):
    """Instructions of one block, which a warp's log has one after another, with one mask."""

    pcs: range
    label: int
    starts_block: bool
    successors: tuple[int, ...]  # Indices of pieces


class SourceLoop:
    """The pieces from `first` to `last`, which may go back to `first`."""

    def __init__(self, source: "Source", first: int, last: int, pragma: int | None) -> None:
        self.first, self.last, self.pragma = first, last, pragma
        self._source = source
        self.pcs = range(source.pieces[first].pcs.start, source.pieces[last].pcs.stop)
        self.is_regular = True  # It has one way in, and one way back, at its end.
        self.exits: set[int] = set()  # The pieces from which it can be left

    @cached_property
    def body(self) -> list[ir.Instruction]:
        return self._source.instructions[self.pcs.start : self.pcs.stop]

    @cached_property
    def carried(self) -> list[ir.Register]:
        """The registers that one trip passes to the next."""
        live = self._source.live_in[self._source.pieces[self.first].label]
        return [each for each in dict.fromkeys(n.result for n in self.body) if each in live]

    @cached_property
    def stored_arrays(self) -> set[Target]:
        """The private ones. None stands for any."""
        stores = (n for n in self.body if isinstance(n, ir.Store) and _is_private(n))
        return {target for n in stores for target in self._source.points_to.targets(n.pointer)}

    @cached_property
    def indexes_private_array(self) -> bool:
        """Whether unrolling it might let an array stay in registers."""
        changing: set[ir.Operand | None] = set(self.carried)
        for each in self.body:
            if isinstance(each, ir.Compute) and not changing.isdisjoint(each.operands):
                changing.add(each.result)
            elif isinstance(each, ir.Access) and _is_private(each) and each.pointer in changing:
                return True
        return False


class Source:
    def __init__(self, kernel: ir.Kernel) -> None:
        self.kernel = kernel
        self.instructions = list(kernel.instructions())
        self.graph = flow.FlowGraph(kernel.blocks)
        self.live_in = flow.liveness(kernel.blocks, self.graph).live_in
        self.pieces = _cut(kernel)
        self.loops = self._find_loops()  # By their first piece

    @cached_property
    def points_to(self) -> PointsTo:
        return PointsTo(self.kernel)

    @cached_property
    def varying(self) -> set[ir.Register]:
        return flow.varying_registers(self.kernel.blocks, self.graph)

    @cached_property
    def loop_exits(self) -> set[int]:
        """The pcs of the branches that may leave a loop."""
        return {self.pieces[n].pcs[-1] for loop in self.loops.values() for n in loop.exits}

    def _find_loops(self) -> dict[int, SourceLoop]:
        edges = [(n, target) for n, piece in enumerate(self.pieces) for target in piece.successors]
        lasts = {target: n for n, target in edges if target <= n}
        # A `goto` can make two loops overlap. The first then takes in all of the second.
        inner: list[int] = []
        for first in sorted(lasts, reverse=True):
            while inner and inner[-1] <= lasts[first]:
                lasts[first] = max(lasts[first], lasts[inner.pop()])
            inner.append(first)

        pragmas = {block.label: block.unroll for block in self.kernel.blocks}
        loops = {
            first: SourceLoop(self, first, last, pragmas[self.pieces[first].label])
            for first, last in sorted(lasts.items())
        }
        around: list[list[SourceLoop]] = [[] for _ in self.pieces]
        for loop in loops.values():
            for n in range(loop.first, loop.last + 1):
                around[n].append(loop)
        for n, target in edges:
            for loop in around[n]:
                if not loop.first <= target <= loop.last:
                    loop.exits.add(n)
            for loop in around[target]:
                is_inside = loop.first <= n <= loop.last
                is_usual = n == loop.last or not is_inside if target == loop.first else is_inside
                loop.is_regular &= is_usual
        return loops


def _cut(kernel: ir.Kernel) -> list[Piece]:
    pieces: list[Piece] = []
    firsts, targets, pc = {}, {}, 0
    for block in kernel.blocks:
        firsts[block.label] = len(pieces)
        start, accesses = pc, 0
        for instruction in block.instructions:
            pc += 1
            accesses += isinstance(instruction, ir.Access)
            is_last = isinstance(instruction, ir.Terminator)
            if is_last or pauses(instruction) or accesses == MOST_ACCESSES_IN_PIECE:
                is_first = firsts[block.label] == len(pieces)
                pieces.append(Piece(range(start, pc), block.label, is_first, (len(pieces) + 1,)))
                start, accesses = pc, 0
        targets[len(pieces) - 1] = block.terminator.targets
    for n, labels in targets.items():
        pieces[n] = pieces[n]._replace(successors=tuple(firsts[label] for label in labels))
    return pieces


def pauses(instruction: ir.Instruction) -> bool:
    is_polling = isinstance(instruction, ir.Access) and instruction.polls
    return is_polling or isinstance(instruction, _PAUSES)


def _is_private(access: ir.Access) -> bool:
    return access.space is AddressSpace.PRIVATE
