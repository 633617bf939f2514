"""What the kernel's text alone says about its accesses. The order of instructions is ignored."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from simtlab import ir
from simtlab.ir.flow import (
    EXIT,
    FlowGraph,
    Loop,
    divergent_region,
    registers_read,
    varying_registers,
)
from simtlab.ir.points_to import PointsTo
from simtlab.ir.types import AddressSpace

MOST_ARM_BLOCKS = 256  # So that deeply nested branches are planned in linear time
_EFFECTS = (
    ir.Store,
    ir.Atomic,
    ir.Barrier,
    ir.Fence,
    ir.Transfer,
    ir.Wait,
    ir.Collective,
    ir.Print,
    ir.Assert,
)


def sets_private_variable(instruction: ir.Instruction) -> bool:
    """Whether it is a store to a fixed place within a private allocation."""
    if not (isinstance(instruction, ir.Store) and isinstance(instruction.pointer, ir.Address)):
        return False
    array, start = instruction.pointer.allocation, instruction.pointer.offset + instruction.offset
    return (
        array.space is AddressSpace.PRIVATE
        and 0 <= start <= array.ctype.size - instruction.type.size
    )


def _is_atomic(instruction: ir.Instruction, op: ir.AtomicOp) -> bool:
    return isinstance(instruction, ir.Atomic) and instruction.op is op


class Flows:
    def __init__(self, kernel: ir.Kernel) -> None:
        self._blocks = kernel.blocks
        self._by_label = {block.label: block for block in kernel.blocks}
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
        meetings = self._blocks_with_barriers
        return any(
            meetings & divergent_region(block.label, self.graph)[0]
            for block in self._blocks
            if block.label in self.graph.successors
            and self._varying.intersection(block.terminator.operands)
        )

    def arms_without_effects(self, label: int) -> list[ir.Block] | None:
        """The blocks between a branch and its join, if all that they can do is set variables.

        A branch that may decide whether a loop goes on has no such arms. A built-in's branches are
        not the user's business, so theirs always count.
        """
        is_builtin = self._by_label[label].terminator.location.call is not None
        join = self.graph.immediate_post_dominators.get(label, EXIT)
        arms: dict[int, ir.Block] = {}
        pending = list(self.graph.successors.get(label, ()))
        while pending:
            each = pending.pop()
            if each != join and each not in arms:
                arms[each] = self._by_label[each]
                is_plain = each != label and each not in self._blocks_with_effects
                if not (is_builtin or (is_plain and len(arms) <= MOST_ARM_BLOCKS)):
                    return None
                pending += self.graph.successors[each]
        return list(arms.values())

    @cached_property
    def _blocks_with_effects(self) -> set[int]:
        return {
            block.label
            for block in self._blocks
            if any(
                isinstance(each, _EFFECTS) and not sets_private_variable(each)
                for each in block.instructions
            )
        }

    def loops_that_can_skip_a_barrier(self) -> list[Loop]:
        """Those with a barrier inside, where a trip need not pass one of the loop's own."""
        meetings = self._blocks_with_barriers
        return [
            loop
            for loop in (self.graph.loops if meetings else ())
            if meetings & loop.blocks
            and not any(
                self.graph.innermost_loops[label] is loop
                and self.graph.dominates(label, loop.latch)
                for label in meetings & loop.blocks
            )
        ]

    @cached_property
    def _blocks_with_barriers(self) -> set[int]:
        return {
            block.label
            for block in self._blocks
            if any(isinstance(each, ir.Barrier) for each in block.instructions)
        }

    def guesses(self) -> set[ir.Location]:
        """The plain reads that only guess what a compare-and-swap will find.

        A read that gives the expected value is one if the swap's result is used, or the read's own
        is tested. So is a read that is tested on the way to a swap. One that comes after the swap,
        to judge its success, may see another work-item's.
        """
        found: set[ir.Location] = set()
        for block in self._blocks:
            for swap in block.instructions:
                if isinstance(swap, ir.Atomic) and swap.op is ir.AtomicOp.COMPARE_EXCHANGE:
                    tested = self.steering_accesses
                    reads = set(self._feeders([swap.expected], {AddressSpace.PRIVATE}))
                    if swap not in tested and not self._is_stored(swap):
                        reads &= tested
                    reads |= tested & self._earlier_in_trip(block.label, swap)
                    found.update(
                        read.location
                        for read in reads
                        if isinstance(read, ir.Load) and self.points_to.may_alias(read, swap)
                    )
        return found

    def _is_stored(self, access: ir.Access) -> bool:
        return access in self._feeders([each.value for each in self._stores], set())

    def _earlier_in_trip(self, label: int, last: ir.Instruction) -> set[ir.Instruction]:
        """Of the loop that `last` is in, if no barrier makes it more than a loop of retries."""
        loop = self.graph.innermost_loops.get(label)
        if loop is None or loop.blocks & self._blocks_with_barriers:
            return set()
        body = (
            each
            for block in self._blocks
            if block.label in loop.blocks
            for each in block.instructions
        )
        return set(itertools.takewhile(lambda each: each is not last, body))

    @cached_property
    def _stores(self) -> list[ir.Store | ir.Atomic]:
        writes = (each for each in self._instructions if isinstance(each, ir.Store | ir.Atomic))
        return [each for each in writes if each.result is None]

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
        stores = [each for each in self._stores if each.space in through]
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
                if isinstance(maker, ir.Load) or _is_atomic(maker, ir.AtomicOp.LOAD):
                    pending += [
                        each.value for each in stores if self.points_to.may_alias(maker, each)
                    ]
