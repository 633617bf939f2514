"""What the kernel's text alone says about its accesses. The order of instructions is ignored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from simtlab import ir
from simtlab.ir.flow import FlowGraph, divergent_region, registers_read, varying_registers
from simtlab.ir.points_to import PointsTo
from simtlab.ir.types import AddressSpace


class Flows:
    def __init__(self, kernel: ir.Kernel) -> None:
        self._blocks = kernel.blocks
        self._instructions = list(kernel.instructions())
        self.points_to = PointsTo(kernel)

    @cached_property
    def graph(self) -> FlowGraph:
        return FlowGraph(self._blocks)

    @cached_property
    def steering_accesses(self) -> set[ir.Access]:
        """The loads and atomics whose results can decide a branch."""
        branches = [each for each in self._instructions if isinstance(each, ir.Branch)]
        conditions = [branch.condition for branch in branches]
        return set(self._feeders(conditions, {AddressSpace.PRIVATE, AddressSpace.LOCAL}))

    def address_sources(self, instruction: ir.Instruction) -> set[ir.Access]:
        """The loads and atomics that an access's address is computed from."""
        pointers = [instruction.pointer] if isinstance(instruction, ir.Access) else ()
        return set(self._feeders(pointers, {AddressSpace.PRIVATE, AddressSpace.LOCAL}))

    @cached_property
    def _varying(self) -> set[ir.Register]:
        return varying_registers(self._blocks, self.graph)

    def shared_decisions(self) -> set[ir.Access]:
        """The accesses that can decide a branch, and have one address for a whole group."""
        return {each for each in self.steering_accesses if each.pointer not in self._varying}

    def can_part_at_barrier(self) -> bool:
        """Whether some work-items could miss a barrier even if none of them raced."""
        meetings = {
            block.label
            for block in self._blocks
            if any(isinstance(each, ir.Barrier) for each in block.instructions)
        }
        return any(
            meetings & divergent_region(block.label, self.graph)[0]
            for block in self._blocks
            if block.label in self.graph.successors
            and self._varying.intersection(block.terminator.operands)
        )

    def guesses(self) -> set[ir.Location]:
        """The plain reads that only guess what a compare-and-swap will find."""
        found: set[ir.Location] = set()
        for block in self._blocks:
            for swap in block.instructions:
                if isinstance(swap, ir.Atomic) and swap.op is ir.AtomicOp.COMPARE_EXCHANGE:
                    reads = set(self._feeders([swap.expected], {AddressSpace.PRIVATE}))
                    reads |= self.steering_accesses & self._retry_loop(block.label)
                    found.update(
                        read.location
                        for read in reads
                        if isinstance(read, ir.Load) and self.points_to.may_alias(read, swap)
                    )
        return found

    def _retry_loop(self, label: int) -> set[ir.Instruction]:
        loop = self.graph.innermost_loops.get(label)
        blocks = [block for block in self._blocks if loop and block.label in loop.blocks]
        body = {instruction for block in blocks for instruction in block.instructions}
        return set() if any(isinstance(each, ir.Barrier) for each in body) else body

    @cached_property
    def _assignments(self) -> dict[ir.Operand, list[ir.Instruction]]:
        assignments: dict[ir.Operand, list[ir.Instruction]] = defaultdict(list)
        for instruction in self._instructions:
            if instruction.result:
                assignments[instruction.result].append(instruction)
        return assignments

    def _feeders(
        self, values: Iterable[ir.Operand], through: set[AddressSpace]
    ) -> Iterator[ir.Access]:
        """The accesses that these values are computed from, also by way of some address spaces."""
        stores = [i for i in self._instructions if isinstance(i, ir.Store) and i.space in through]
        pending, seen = list(values), set()
        while pending:
            value = pending.pop()
            if value in seen:
                continue
            seen.add(value)
            for maker in self._assignments[value]:
                if not isinstance(maker, ir.Access):
                    pending += registers_read(maker)
                    continue
                yield maker
                if isinstance(maker, ir.Load):
                    pending += [
                        each.value for each in stores if self.points_to.may_alias(maker, each)
                    ]
