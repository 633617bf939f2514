"""Control flow and data flow: dominators, loops, liveness and divergence.

Blocks are named by their labels throughout. Nothing here recurses, so a graph may be of any depth.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.effects import is_pure
from simtlab.ir.types import AddressSpace

Edges = Mapping[int, Sequence[int]]

EXIT = -1  # The label of an imaginary block that follows every `return`
_OWN_IDS = (ir.Quantity.GLOBAL_ID, ir.Quantity.LOCAL_ID, ir.Quantity.LANE_ID, ir.Quantity.WARP_ID)


class Loop:
    """A natural loop: the blocks that can return to `header`, which dominates them all."""

    def __init__(self, header: int, latches: list[int]) -> None:
        self.header = header
        self.latches = latches  # The blocks that go back to the header, in the kernel's order
        self.blocks: set[int] = set()  # Those of inner loops too
        self.parent: Loop | None = None
        self.depth = 1

    @property
    def latch(self) -> int:
        return self.latches[-1]


class FlowGraph:
    """The blocks that the entry can reach, and what follows from their edges."""

    def __init__(self, blocks: Sequence[ir.Block]) -> None:
        self._start(blocks[0].label, {block.label: block.terminator.targets for block in blocks})

    @classmethod
    def from_edges(cls, entry: int, successors: Edges) -> FlowGraph:
        graph = cls.__new__(cls)
        graph._start(entry, successors)  # noqa: SLF001 (one of its own class)
        return graph

    def _start(self, entry: int, successors: Edges) -> None:
        self.entry = entry
        self.reverse_postorder = _reverse_postorder(entry, successors)
        reached = set(self.reverse_postorder)
        self.successors = {label: to for label, to in successors.items() if label in reached}
        self.predecessors: dict[int, list[int]] = {label: [] for label in self.successors}
        for label, targets in self.successors.items():
            for target in targets:
                sources = self.predecessors[target]
                if not sources or sources[-1] != label:  # Both sides of a branch may go there.
                    sources.append(label)

    @cached_property
    def _rank(self) -> dict[int, int]:
        return {label: index for index, label in enumerate(self.reverse_postorder)}

    @cached_property
    def _cycle_starts(self) -> list[int]:
        """The blocks that an edge leads back to, in reverse postorder."""
        rank, edges = self._rank, self.successors.items()
        starts = {to for label, targets in edges for to in targets if rank[to] <= rank[label]}
        return sorted(starts, key=rank.__getitem__)

    @cached_property
    def immediate_dominators(self) -> dict[int, int]:
        """For each block but the entry, the nearest block that every path to it passes.

        This is the iteration of Cooper, Harvey and Kennedy.
        """
        parents = {self.entry: self.entry}
        is_settled = False
        while not is_settled:
            for label in self.reverse_postorder[1:]:
                sources = self.predecessors[label]
                parents[label] = _common_ancestor(sources, parents, self._rank)
            # Any other block came after all that lead to it, so its answer is up to date.
            is_settled = all(
                parents[label] == _common_ancestor(self.predecessors[label], parents, self._rank)
                for label in self._cycle_starts
                if label != self.entry
            )
        del parents[self.entry]
        return parents

    @cached_property
    def _dominator_intervals(self) -> dict[int, range]:
        """Number the dominator tree from the top down: a block's subtree is then one range."""
        parents = self.immediate_dominators
        sizes = dict.fromkeys(self.reverse_postorder, 1)
        for label in reversed(parents):
            sizes[parents[label]] += sizes[label]
        intervals = {self.entry: range(sizes[self.entry])}
        free = {self.entry: 1}
        for label, parent in parents.items():
            intervals[label] = range(free[parent], free[parent] + sizes[label])
            free[label] = free[parent] + 1
            free[parent] += sizes[label]
        return intervals

    def dominates(self, first: int, second: int) -> bool:
        """Whether every path to `second` passes `first`. A block dominates itself."""
        intervals = self._dominator_intervals
        return intervals[second].start in intervals[first]

    @cached_property
    def immediate_post_dominators(self) -> dict[int, int]:
        """Where the paths from each block first meet, maybe EXIT. Endless loops have no entry."""
        returns = [label for label, targets in self.successors.items() if not targets]
        return FlowGraph.from_edges(EXIT, {EXIT: returns, **self.predecessors}).immediate_dominators

    @cached_property
    def loops(self) -> list[Loop]:
        """Outer loops come before their inner ones. A cycle with two ways in is not a loop."""
        loops = []
        enclosing: dict[int, Loop] = {}
        for header in self._cycle_starts:
            latches = [each for each in self.predecessors[header] if self.dominates(header, each)]
            if latches:
                loop = Loop(header, latches)
                loop.blocks = {header} | reachable(latches, self.predecessors, stop=header)
                loop.parent = enclosing.get(header)
                loop.depth = loop.parent.depth + 1 if loop.parent else 1
                enclosing.update(dict.fromkeys(loop.blocks, loop))
                loops.append(loop)
        return loops

    @cached_property
    def innermost_loops(self) -> dict[int, Loop]:
        """The innermost loop of each block that is in one."""
        return {label: loop for loop in self.loops for label in loop.blocks}


def _common_ancestor(labels: list[int], parents: dict[int, int], rank: dict[int, int]) -> int:
    """Of those `labels` that have a parent so far."""
    if len(labels) == 1:
        return labels[0]
    common, *others = filter(parents.__contains__, labels)
    below = set()  # Known to descend from `common`, so that a long chain is climbed only once
    for other in others:
        while other != common and other not in below:
            if rank[common] > rank[other]:
                common = parents[common]
            else:
                below.add(other)
                other = parents[other]
    return common


def _reverse_postorder(entry: int, successors: Edges) -> list[int]:
    finished = []
    seen = {entry}
    stack = [(entry, reversed(successors[entry]))]
    while stack:
        for target in stack[-1][1]:
            if target not in seen:
                seen.add(target)
                stack.append((target, reversed(successors[target])))
                break
        else:
            finished.append(stack.pop()[0])
    return finished[::-1]


def reachable(starts: Iterable[int], edges: Edges, stop: int) -> set[int]:
    """The blocks that can be reached from `starts` without entering `stop`."""
    found = set()
    pending = list(starts)
    while pending:
        label = pending.pop()
        if label != stop and label not in found:
            found.add(label)
            pending.extend(edges[label])
    return found


class Liveness(NamedTuple):
    """The registers whose values may yet be read, at the start and the end of each block."""

    live_in: dict[int, set[ir.Register]]
    live_out: dict[int, set[ir.Register]]


def liveness(
    blocks: Sequence[ir.Block], graph: FlowGraph, among: Collection[ir.Register] | None = None
) -> Liveness:
    """`among` limits the answer, and so the work, to those registers."""
    bits = LiveBits(blocks, graph, among)
    live_in, live_out = (
        {label: bits.registers_in(live) for label, live in by_label.items()}
        for by_label in (bits.live_in, bits.live_out)
    )
    return Liveness(live_in, live_out)


# A set of registers, by their numbers: for each page of numbers that it has any of, a bit for each
Bits = dict[int, int]
_PAGE = 2048


class LiveBits:
    """Liveness with a bit for each register that lives from one block to another.

    Bits keep thousands of variables in thousands of blocks cheap. Pages keep a block of a long
    kernel from paying for all the short-lived registers of the blocks before it.
    """

    def __init__(
        self,
        blocks: Sequence[ir.Block],
        graph: FlowGraph,
        among: Collection[ir.Register] | None = None,
    ) -> None:
        self.numbers: dict[ir.Register, int] = {}
        self.live_in: dict[int, Bits] = {}
        self.live_out: dict[int, Bits] = {block.label: {} for block in blocks}
        assigned: dict[int, set[ir.Register | None]] = {}
        for block in blocks:
            own, exposed = assigned.setdefault(block.label, set()), []
            for instruction in block.instructions:
                for operand in instruction.operands:
                    if (
                        type(operand) is ir.Register
                        and operand not in own
                        and (among is None or operand in among)
                    ):
                        self.numbers.setdefault(operand, len(self.numbers))
                        exposed.append(operand)
                own.add(instruction.result)
            self.live_in[block.label] = self.bits(exposed)
        self._registers = list(self.numbers)
        self._spread(graph, {label: self.bits(own) for label, own in assigned.items()})

    def _spread(self, graph: FlowGraph, assigned: dict[int, Bits]) -> None:
        # Going backwards, a graph without loops settles in one round.
        unsettled = set(graph.reverse_postorder)
        while unsettled:
            for label in reversed(graph.reverse_postorder):
                if label in unsettled:
                    unsettled.remove(label)
                    before, after = self.live_in[label], self.live_out[label]
                    for target in graph.successors[label]:
                        for page, mask in self.live_in[target].items():
                            after[page] = after[page] | mask if page in after else mask
                    for page, mask in after.items():
                        if page in assigned[label]:
                            mask &= ~assigned[label][page]
                        if page in before:
                            mask |= before[page]
                        if mask != before.get(page, 0):  # An untouched page stays shared.
                            before[page] = mask
                            unsettled.update(graph.predecessors[label])

    def is_live_in(self, register: ir.Register, label: int) -> bool:
        page, bit = divmod(self.numbers[register], _PAGE)
        return bool(self.live_in[label].get(page, 0) >> bit & 1)

    def bits(self, registers: Iterable[ir.Register | None]) -> Bits:
        bits: Bits = {}
        for register in registers:
            if register in self.numbers:
                page, bit = divmod(self.numbers[register], _PAGE)
                bits[page] = bits.get(page, 0) | 1 << bit
        return bits

    def registers_in(self, bits: Bits, among: Bits | None = None) -> set[ir.Register]:
        found = set()
        for page, mask in bits.items():
            if among is not None:
                mask &= among.get(page, 0)
            while mask:
                bit = mask.bit_length() - 1
                found.add(self._registers[page * _PAGE + bit])
                mask ^= 1 << bit
        return found


def only_for_checks(kernel: ir.Kernel) -> set[ir.Instruction]:
    """Each CheckIndex, CheckSampler and Lifetime, and the arithmetic that feeds nothing else.

    Hardware would run none of them.
    """
    markers = (ir.CheckIndex, ir.CheckSampler, ir.Lifetime)
    if not any(isinstance(each, markers) for each in kernel.instructions()):
        return set()
    predecessors = FlowGraph(kernel.blocks).predecessors
    blocks = {block.label: block for block in kernel.blocks}
    needed_after: dict[int, set[ir.Register]] = {label: set() for label in blocks}
    spare = set(kernel.instructions())
    pending = dict.fromkeys(blocks)
    while pending:
        label, _ = pending.popitem()
        needed = needed_after[label].copy()
        for each in reversed(blocks[label].instructions):
            if each.result in needed or not (isinstance(each, markers) or is_pure(each)):
                spare.discard(each)
                needed.discard(each.result)
                needed.update(registers_read(each))
        for source in predecessors[label]:
            if not needed <= needed_after[source]:
                needed_after[source] |= needed
                pending[source] = None
    return spare


def registers_read(instruction: ir.Instruction) -> list[ir.Register]:
    return [operand for operand in instruction.operands if isinstance(operand, ir.Register)]


def varying_registers(blocks: Sequence[ir.Block], graph: FlowGraph) -> set[ir.Register]:
    """The registers that may differ between the work-items of a group that run together.

    A register varies if it is computed from one that does, or if work-items that took different
    sides of a branch meet again with different assignments to it behind them.
    """
    readers: dict[ir.Register, list[tuple[int, ir.Instruction]]] = defaultdict(list)
    assigned: dict[int, set[ir.Register]] = {block.label: set() for block in blocks}
    pending = []
    for block in blocks:
        for instruction in block.instructions:
            for register in registers_read(instruction):
                readers[register].append((block.label, instruction))
            if instruction.result:
                assigned[block.label].add(instruction.result)
                if _varies_of_itself(instruction):
                    pending.append(instruction.result)

    live = LiveBits(blocks, graph)
    varying = set()
    while pending:
        register = pending.pop()
        if register in varying:
            continue
        varying.add(register)
        for label, reader in readers[register]:
            if reader.result:
                pending.append(reader.result)
            elif isinstance(reader, ir.Branch) and label in graph.successors:
                parted, joins = divergent_region(label, graph)
                written = live.bits(set().union(*(assigned[each] for each in parted)))
                for join in joins:
                    pending.extend(live.registers_in(live.live_in[join], among=written))
    return varying


def _varies_of_itself(instruction: ir.Instruction) -> bool:
    match instruction:
        case ir.Query(quantity=quantity):
            return quantity in _OWN_IDS
        case ir.Collective():
            return True  # One warp's answer is not another's.
        case ir.Atomic() | ir.Load(space=AddressSpace.PRIVATE) | ir.Transfer(by_group=False):
            return True
    return False


def divergent_region(branch: int, graph: FlowGraph) -> tuple[set[int], set[int]]:
    """The blocks that run while work-items are parted by a branch, and those where they meet."""
    end = graph.immediate_post_dominators.get(branch, EXIT)
    first, second = (reachable([arm], graph.successors, end) for arm in graph.successors[branch])
    return first | second, (first & second | {end}) - {EXIT}
