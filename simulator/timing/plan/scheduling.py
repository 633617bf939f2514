"""The order of a block's instructions: loads early, as far as aliasing and registers allow.

A compiler first finds an order that needs few registers, and picks the best occupancy that this
permits. It then spends the registers that are left at that occupancy on hiding latency.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.plan.code import Block, Kind, Node
from simtlab.simulator.timing.plan.lifetimes import Lifetimes
from simtlab.simulator.timing.plan.memory import Memory

_MOVABLE = (Kind.COMPUTE, Kind.LOAD, Kind.STORE)
# Registers for hiding latency that a compiler wants at least, and has if there is no limit
LEAST_SPARE, USUAL_SPARE = 2, 16
# A compiler keeps room for this many loads in flight, with their addresses.
LOADS_IN_FLIGHT, REGISTERS_FOR_LOAD = 4, 2
# Up to this many registers, it computes a few values again to reach a higher occupancy.
SQUEEZES_UP_TO, SQUEEZE = 64, 4


def schedule(blocks: Sequence[Block], memory: Memory, fixed: int, most: int) -> int:
    """`fixed` registers are taken in any case. Gives the number that it aims at, or 0 for any."""
    lifetimes = Lifetimes(blocks)
    pressure = lifetimes.pressure()
    regions = list(_regions(blocks, lifetimes, pressure, memory))
    movable = {node for region in regions for node in region.order}
    peak = max((pressure[n.position] for n in lifetimes.nodes if n not in movable), default=0)
    steps = register_steps(memory.machine, most)
    for region in regions if steps else ():
        if fixed + region.peak + LEAST_SPARE > steps[0]:
            region.save_registers()
    needed = fixed + max([peak, *(region.least_budget for region in regions)])
    aim = next((n for n in steps if n + SQUEEZE * (n <= SQUEEZES_UP_TO) >= needed), most)
    budget = aim - fixed if aim else needed + USUAL_SPARE
    for region in regions:
        least = region.peak + LEAST_SPARE if most and needed > most else region.least_budget
        order = region.hide_latency(max(budget, least))
        region.block.nodes[region.first : region.first + len(order)] = order
    return aim


def register_steps(machine: Machine, most: int) -> list[int]:
    """The most registers that a work-item may have at each occupancy, from the highest down."""
    if not machine.registers:
        return [most] if most else []
    counts = range(-(-machine.warps // machine.schedulers), 0, -1)
    return [min(most, registers_for(machine, warps)) for warps in counts]


def registers_for(machine: Machine, warps: int) -> int:
    """The most for each work-item with which a scheduler holds that many warps."""
    each = machine.registers // (machine.schedulers * warps * machine.lanes)
    return each - each % machine.register_step


def _regions(
    blocks: Sequence[Block], lifetimes: Lifetimes, pressure: list[int], memory: Memory
) -> Iterator["_Region"]:
    """The stretches within which instructions may move."""
    for block in blocks:
        first = 0
        for end, node in enumerate([*block.nodes, None]):
            if node and node.kind in _MOVABLE and not _is_pinned(node, memory):
                continue
            if end - first > 1:
                yield _Region(block, first, end, lifetimes, pressure, memory)
            first = end + 1


def _is_pinned(node: Node, memory: Memory) -> bool:
    access = memory.source.instructions[node.pc]
    return node.cost.stalls or bool(node.place and isinstance(access, ir.Access) and access.polls)


class _Urgency(NamedTuple):
    deadline: float  # When it must issue for no later node to wait
    rank: int


class _Region:
    def __init__(
        self,
        block: Block,
        first: int,
        end: int,
        lifetimes: Lifetimes,
        pressure: list[int],
        memory: Memory,
    ) -> None:
        self.block, self.first, self.machine = block, first, memory.machine
        self.order = nodes = block.nodes[first:end]
        start, last = nodes[0].position, nodes[-1].position
        self.before: dict[Node, list[Node]] = {}
        self.after: dict[Node, list[Node]] = {node: [] for node in nodes}
        self.uses: dict[Node, int] = {}  # Of the values that die here
        accesses: list[Node] = []
        for node in nodes:
            self.before[node] = [each for each in node.sources if each in self.after]
            if node.place:
                self.before[node] += (n for n in accesses if _must_follow(node, n, memory))
                accesses.append(node)
            for each in self.before[node]:
                self.after[each].append(node)
            for each in node.sources:
                if lifetimes.ends.get(each, last + 1) <= last:
                    self.uses[each] = self.uses.get(each, 0) + 1
        self.at_start = pressure[start - 1] if start else 0
        self.profile = self._profile(nodes)
        self.peak = max(self.profile)

    @property
    def least_budget(self) -> int:
        loads = sum(node.kind is Kind.LOAD for node in self.order)
        return self.peak + REGISTERS_FOR_LOAD * max(0, min(loads, LOADS_IN_FLIGHT) - 1)

    def _profile(self, order: Sequence[Node]) -> list[int]:
        """The registers in use before the first node, and after each."""
        uses, profile = dict(self.uses), [self.at_start]
        for node in order:
            profile.append(profile[-1] + _take(node, uses))
        return profile

    def save_registers(self) -> None:
        """Use each value as soon as it is there, and let all that were begun advance in turn."""
        uses = dict(self.uses)
        order: dict[Node, int] = {}
        waiting = {node: len(before) for node, before in self.before.items()}
        results = (n for n in self.order if n.kind is Kind.STORE or not self.after[n])
        stalled: deque[Node] = deque()
        urgent: list[Node] = []
        later: list[Node] = []
        while len(order) < len(self.order):
            if stalled and not urgent:
                urgent.append(stalled.popleft())
            stack = urgent or later
            node = stack.pop() if stack else next(results)
            if node in order:
                continue
            if waiting[node]:
                needed = [each for each in self.before[node] if each not in order]
                needed.sort(key=lambda each: (each.kind is not Kind.LOAD, -each.position))
                stack += [node, *needed]
                continue
            order[node] = _take(node, uses)
            for user in reversed(self.after[node]):
                waiting[user] -= 1
                if user.kind is Kind.LOAD or _growth(user, uses) > (node.kind is Kind.LOAD):
                    continue
                if not waiting[user]:
                    urgent.append(user)
                elif all(each in order or each.kind is Kind.LOAD for each in self.before[user]):
                    stalled.append(user)
        profile = self._profile(list(order))
        if max(profile) < self.peak:
            self.order, self.profile, self.peak = list(order), profile, max(profile)

    def hide_latency(self, budget: int) -> list[Node]:
        """List scheduling: of the nodes whose operands are ready, the most urgent goes next."""
        order, profile, machine = self.order, self.profile, self.machine
        pace = max(1, machine.fetch_interval) / machine.issue_width
        latencies = {node: _latency(node, machine) / pace for node in order}
        urgency = self._urgency(latencies)
        uses, live, now, oldest = dict(self.uses), self.at_start, 0.0, 0
        waiting = {node: len(before) for node, before in self.before.items()}
        ready_at = dict.fromkeys(order, 0.0)
        coming = [(0.0, rank) for rank, node in enumerate(order) if not waiting[node]]
        # Ready nodes, by whether they take more registers than they free
        growing: list[_Urgency] = []
        others: list[_Urgency] = []
        loads = sorted(urgency[node] for node in order if node.kind is Kind.LOAD)
        placed: dict[Node, None] = {}
        while len(placed) < len(order):
            while order[oldest] in placed:
                oldest += 1
            while coming and coming[0][0] <= now:
                node = order[heappop(coming)[1]]
                heappush(growing if _growth(node, uses) > 0 else others, urgency[node])
            choices = self._first_unplaced(others, placed)
            for choice in self._first_unplaced(growing, placed):
                # It takes its registers early, and the nodes that it passes must still fit.
                passed = max(profile[oldest : choice.rank + 1]) - profile[oldest]
                fits = live + passed + order[choice.rank].words <= budget
                # A load must leave the registers to a more urgent one whose address is on its way.
                is_next = order[choice.rank].kind is not Kind.LOAD or [
                    choice
                ] == self._first_unplaced(loads, placed)
                choices += [choice] * (fits and is_next)
            if ready_at[order[oldest]] <= now:
                choices.append(urgency[order[oldest]])
            if not choices:
                now = coming[0][0]
                continue
            node = order[min(choices).rank]
            placed[node] = None
            live += _take(node, uses)
            for user in self.after[node]:
                wait = latencies[node] if node in user.sources else 0
                ready_at[user] = max(ready_at[user], now + wait)
                waiting[user] -= 1
                if not waiting[user]:
                    heappush(coming, (ready_at[user], urgency[user].rank))
            now += 1 if node.place else node.cost.instructions
        return list(placed)

    def _urgency(self, latencies: dict[Node, float]) -> dict[Node, _Urgency]:
        urgency: dict[Node, _Urgency] = {}
        for rank, node in reversed([*enumerate(self.order)]):
            needed = min([urgency[each].deadline for each in self.after[node]], default=inf)
            urgency[node] = _Urgency(min(rank, needed - latencies[node]), rank)
        return urgency

    def _first_unplaced(self, heap: list[_Urgency], placed: dict[Node, None]) -> list[_Urgency]:
        while heap and self.order[heap[0].rank] in placed:
            heappop(heap)
        return heap[:1]


def _growth(node: Node, uses: dict[Node, int]) -> int:
    own = 0 if node.is_hoisted else node.words
    return own - sum([each.words for each in node.sources if uses.get(each) == 1])


def _take(node: Node, uses: dict[Node, int]) -> int:
    """Note that the node has read its operands, and give the change in registers."""
    growth = _growth(node, uses)
    for each in node.sources:
        if each in uses:
            uses[each] -= 1
    return growth


def _must_follow(access: Node, earlier: Node, memory: Memory) -> bool:
    if access.kind is earlier.kind is Kind.LOAD or not (access.place and earlier.place):
        return False
    return memory.may_alias(access.place, earlier.place)


def _latency(node: Node, machine: Machine) -> int:
    """As the compiler guesses it."""
    if node.place is None or node.kind is Kind.STORE or node.is_hoisted:
        return node.cost.latency
    if node.place.space is AddressSpace.GLOBAL:
        return machine.l2_latency if machine.l2_bytes else machine.dram_latency
    return machine.local_latency
