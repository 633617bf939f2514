"""Neighbouring accesses of one block become a wide one, where that is known to be aligned."""

from collections.abc import Iterator

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.timing.plan.code import Block, Kind, Node, Place, Value
from simtlab.simulator.timing.plan.costs import word_bytes
from simtlab.simulator.timing.plan.memory import Memory
from simtlab.simulator.timing.plan.values import ARRAY_ZEROS, known_zeros

# A wide load may take in this share of bytes that nobody asked for.
SPARE = 1 / 4

Group = list[tuple[Node, Place]]


def merge_accesses(block: Block, memory: Memory) -> None:
    """Also marks the accesses that would merge if only their alignment were known."""
    for group in _groups(block, memory):
        if len(group) > 1:
            rest = _merge_group(group, memory)
            offsets = {place.offset for _, place in rest}
            for node, place in rest:
                run = range(
                    place.offset, place.offset + memory.machine.widest_access_bytes, place.size
                )
                node.has_neighbours = len(run) > 1 and offsets.issuperset(run)
    for copy in block.copies:
        copy.nodes = [node for node in copy.nodes if node.is_live]


def _groups(block: Block, memory: Memory) -> Iterator[Group]:
    """Accesses from one base, with none between them that might use the same memory."""
    groups: dict[object, Group] = {}
    for copy in block.copies:
        for node in copy.nodes:
            place, access = node.place, memory.source.instructions[node.pc]
            if node.kind is Kind.EFFECT or (
                place and isinstance(access, ir.Access) and access.polls
            ):
                yield from groups.values()
                groups.clear()
            elif place and place.space is not AddressSpace.PRIVATE:
                own = node.kind, place.space, place.base, copy.guard and copy, node.is_hoisted
                for key, group in list(groups.items()):
                    if key != own and _conflicts(node, place, group, memory):
                        yield groups.pop(key)
                groups.setdefault(own, []).append((node, place))
        if copy.leaves_like:  # A store must not wait for a trip that may never come.
            for key in [key for key, group in groups.items() if group[0][0].kind is Kind.STORE]:
                yield groups.pop(key)
    yield from groups.values()


def _conflicts(node: Node, place: Place, group: Group, memory: Memory) -> bool:
    if node.kind is Kind.LOAD and group[0][0].kind is Kind.LOAD:
        return False
    return any(memory.may_alias(place, each) for _, each in group)


def _merge_group(group: Group, memory: Memory) -> Group:
    """Gives those that stay as they are."""
    # The address `base + anchor` is a multiple of `alignment`.
    alignment, anchor = 1 << known_zeros(Value(group[0][1].base)), 0
    for node, place in group:
        access = memory.source.instructions[node.pc]
        if isinstance(access, ir.Access) and access.alignment > alignment:
            alignment, anchor = access.alignment, place.offset
    width = min(alignment, memory.machine.widest_access_bytes, 1 << ARRAY_ZEROS)
    while width > 1 and len(group) > 1:
        windows: dict[int, Group] = {}
        for node, place in group:
            start = place.offset - (place.offset - anchor) % width
            if place.offset + place.size <= start + width:
                windows.setdefault(start, []).append((node, place))
        for start, members in windows.items():
            used = {byte for _, n in members for byte in range(n.offset, n.offset + n.size)}
            spare = SPARE * width if members[0][0].kind is Kind.LOAD else 0
            if len(members) > 1 and width - len(used) <= spare:
                _merge(members, start, width, word_bytes(memory.machine))
                group = [each for each in group if each not in members]
        width //= 2
    return group


def _merge(members: Group, start: int, width: int, word: int) -> None:
    """Loads meet at the first of them, and stores at the last."""
    is_load = members[0][0].kind is Kind.LOAD
    leader, place = members[0 if is_load else -1]
    leader.place, leader.shift = place._replace(offset=start, size=width), start - place.offset
    leader.words = -(-width // word) if is_load else 0
    leader.sources = [*dict.fromkeys(each for node, _ in members for each in node.sources)]
    for node, _ in members:
        if node is not leader:
            node.kind, node.sources, node.is_live = Kind.ALIAS, [leader], False
