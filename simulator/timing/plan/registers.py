"""Register allocation, by linear scan: how many a kernel needs, and what it spills if too many."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from simtlab.ir.types import AddressSpace
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.plan import costs
from simtlab.simulator.timing.plan.code import FREE, Block, Kind, Node, Place
from simtlab.simulator.timing.plan.lifetimes import Lifetimes, pressure

# A use in a loop counts as this many outside it.
LOOP_WEIGHT = 8
# A spilled value is loaded this many instructions ahead, and then serves uses as far apart.
RELOAD_DISTANCE = 16
RELOAD_REGISTERS = 6


class Web:
    """Values that share a register, because one is moved into the other."""

    def __init__(self, node: Node, lifetimes: Lifetimes) -> None:
        self.nodes, self.words = [node], node.words
        self.start, self.end = lifetimes.starts[node], lifetimes.ends[node]


class Allocation(NamedTuple):
    registers: int  # For each work-item
    spilled_bytes: int
    entries: dict[Node, int]  # Each value's place in a scoreboard, from 0


def allocate(blocks: Sequence[Block], machine: Machine, fixed: int, most: int) -> Allocation:
    """`fixed` registers are taken in any case. `most` is 0 for no limit."""
    lifetimes = Lifetimes(blocks)
    webs = _coalesce(blocks, lifetimes, machine)
    spans = [(web.start, web.end, web.words) for web in _distinct(webs.values())]
    needed = max(pressure(spans, len(lifetimes.nodes))) + fixed
    spilled_bytes = 0
    if most and needed > most:
        room = max(1, most - fixed - RELOAD_REGISTERS)
        places, spilled_bytes = _stack_places(_choose_spills(webs, lifetimes, room), machine)
        for block in blocks:
            _add_spill_code(block, places)
        needed, lifetimes = most, Lifetimes(blocks)
        webs = _coalesce(blocks, lifetimes, machine)
    return Allocation(needed, spilled_bytes, _scoreboard_entries(blocks, webs))


def _distinct(webs: Iterable[Web]) -> list[Web]:
    return sorted(dict.fromkeys(webs), key=lambda web: web.start)


def _coalesce(blocks: Sequence[Block], lifetimes: Lifetimes, machine: Machine) -> dict[Node, Web]:
    """Also prices the moves, and marks as dead those that this makes needless."""
    webs = {node: Web(node, lifetimes) for node in lifetimes.starts}
    moves = [(block, n, n.phi) for block in blocks for n in block.nodes if n.phi]
    for block, move, phi in moves:
        web = webs[phi]
        web.start, web.end = min(web.start, move.position), max(web.end, move.position + 1)
        for value in move.sources:
            if value in webs and _may_share(value, move, phi, block, lifetimes):
                _unite(webs, web, webs[value])
    for _, move, phi in moves:
        move.is_live = not any(webs.get(value) is webs[phi] for value in move.sources)
        # Before a branch, one move mostly serves both ways.
        is_shared = None not in move.copy.successors and not phi.start
        move.cost = FREE if is_shared else costs.move_cost(machine)
    return webs


def _may_share(value: Node, move: Node, phi: Node, block: Block, lifetimes: Lifetimes) -> bool:
    if any(value.position < n.position <= move.position for n in lifetimes.readers[phi]):
        return False  # The phi's old value is still needed.
    is_made_in_loop = phi.position <= value.position
    return is_made_in_loop or not phi.start or lifetimes.ends[value] <= block.nodes[-1].position


def _unite(webs: dict[Node, Web], one: Web, other: Web) -> None:
    if one is not other:
        one, other = (one, other) if len(one.nodes) >= len(other.nodes) else (other, one)
        one.nodes += other.nodes
        one.start, one.end = min(one.start, other.start), max(one.end, other.end)
        one.words = max(one.words, other.words)
        webs.update(dict.fromkeys(other.nodes, one))


def _choose_spills(webs: dict[Node, Web], lifetimes: Lifetimes, room: int) -> list[Web]:
    """Wherever too many are live, those that are used least for the time they take."""
    spilled, gone, live = [], set(), 0
    ending: list[tuple[int, int, Web]] = []
    cheapest: list[tuple[float, int, Web]] = []
    for number, web in enumerate(each for each in _distinct(webs.values()) if each.words):
        while ending and ending[0][0] <= web.start:
            ended = heappop(ending)[2]
            live -= 0 if ended in gone else ended.words
            gone.add(ended)
        uses = (use for node in web.nodes for use in (node, *lifetimes.readers[node]))
        loops = [use.copy.loop for use in uses if use.kind not in (Kind.PHI, Kind.MOVE)]
        weight = sum(LOOP_WEIGHT ** (1 + loop.depth) if loop else 1 for loop in loops)
        heappush(ending, (web.end, number, web))
        heappush(cheapest, (weight / (web.end - web.start), number, web))
        live += web.words
        while live > room:
            victim = heappop(cheapest)[2]
            if victim not in gone:
                gone.add(victim)
                spilled.append(victim)
                live -= victim.words
    return spilled


def _stack_places(spilled: list[Web], machine: Machine) -> tuple[dict[Node, Place], int]:
    """And the bytes that they take together."""
    places, total = {}, 0
    ending: dict[int, list[tuple[int, int]]] = defaultdict(list)  # By size: (end, offset)
    for web in _distinct(spilled):
        size = web.words * costs.word_bytes(machine)
        if ending[size] and ending[size][0][0] <= web.start:
            offset = heappop(ending[size])[1]
        else:
            offset, total = total, total + size
        heappush(ending[size], (web.end, offset))
        places.update(dict.fromkeys(web.nodes, Place(AddressSpace.PRIVATE, None, offset, size)))
    return places, total


def _add_spill_code(block: Block, places: dict[Node, Place]) -> None:
    def access(kind: Kind, near: Node, value: Node) -> Node:
        is_load = kind is Kind.LOAD
        sources = [] if is_load else [value]
        node = Node(kind, near.pc, value.type if is_load else None, sources, near.copy)
        node.place, node.is_spill, node.words = places[value], True, value.words * is_load
        node.is_live = True
        return node

    code: list[tuple[float, Node]] = []
    held: dict[Node, tuple[int, Node]] = {}  # When each spilled value was last in a register
    for index, node in enumerate(block.nodes):
        for number, value in enumerate(node.sources):
            if value in places and node.is_live:
                since, copy = held.get(value, (-RELOAD_DISTANCE - 1, value))
                if index - since > RELOAD_DISTANCE:
                    copy = access(Kind.LOAD, node, value)
                    code.append((index - RELOAD_DISTANCE, copy))
                held[value], node.sources[number] = (index, copy), copy
        code.append((index, node))
        if node in places and node is not node.copy.end:
            held[node] = index, node
            code.append((index, access(Kind.STORE, node, node)))
        elif node.phi in places and node.phi and node.is_live:
            code.append((index, access(Kind.STORE, node, node.phi)))
    block.nodes = [node for _, node in sorted(code, key=lambda each: each[0])]


def _scoreboard_entries(blocks: Sequence[Block], webs: dict[Node, Web]) -> dict[Node, int]:
    for block in blocks:
        block.nodes = [node for node in block.nodes if node.is_live]
        # A loop's remainder runs these in another order, so none may take over another's entry.
        if any(copy.leaves_like for copy in block.copies):
            for node in block.nodes:
                for web in (
                    webs[each]
                    for each in node.sources
                    if each.copy is not node.copy and each in webs
                ):
                    web.end = max(web.end, block.nodes[-1].position)
    entries: dict[Node, int] = {}
    ending: list[tuple[int, int]] = []
    for web in _distinct(webs.values()):
        entry = heappop(ending)[1] if ending and ending[0][0] <= web.start else len(ending)
        heappush(ending, (web.end, entry))
        entries.update(dict.fromkeys(web.nodes, entry))
    return entries
