"""Puts blocks in the shape that ir.Kernel asks for, on which reconvergence depends."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable

from simtlab import ir
from simtlab.ir.editing import merge_neighbours, retarget
from simtlab.ir.flow import FlowGraph, Loop


def arrange(
    blocks: list[ir.Block], new_label: Callable[[], int], *, has_gotos: bool
) -> tuple[ir.Block, ...]:
    """Without `goto`, the source's own order is already right."""
    graph = FlowGraph(blocks)
    blocks = [block for block in blocks if block.label in graph.successors]
    if has_gotos:
        blocks = _in_flow_order(blocks, graph)
    return tuple(merge_neighbours(_give_loops_one_latch(blocks, new_label)))


def _in_flow_order(blocks: list[ir.Block], graph: FlowGraph) -> list[ir.Block]:
    """A topological order that keeps each loop together, and otherwise follows the source."""
    positions = {block.label: position for position, block in enumerate(blocks)}
    rank = {label: index for index, label in enumerate(graph.reverse_postorder)}
    onward = {
        label: {target for target in targets if rank[target] > rank[label]}
        for label, targets in graph.successors.items()
    }
    waits = Counter(target for targets in onward.values() for target in targets)
    ready: dict[Loop | None, list[int]] = defaultdict(list, {None: [0]})
    open_loops: list[Loop | None] = [None]
    order = []
    while open_loops:
        if not ready[open_loops[-1]]:
            open_loops.pop()
            continue
        block = blocks[heapq.heappop(ready[open_loops[-1]])]
        order.append(block)
        if (loop := graph.innermost_loops.get(block.label)) and loop.header == block.label:
            open_loops.append(loop)
        for target in onward[block.label]:
            waits[target] -= 1
            if waits[target] == 0:
                loop = graph.innermost_loops.get(target)
                around = loop.parent if loop and loop.header == target else loop
                heapq.heappush(ready[around], positions[target])
    return order


def _give_loops_one_latch(blocks: list[ir.Block], new_label: Callable[[], int]) -> list[ir.Block]:
    """Lanes then finish an iteration together, however many ways back the source has."""
    positions = {block.label: position for position, block in enumerate(blocks)}
    ways_back: dict[int, list[int]] = defaultdict(list)
    for position, block in enumerate(blocks):
        for target in block.terminator.targets:
            if positions[target] <= position:
                ways_back[target].append(position)
    latches: dict[int, list[ir.Block]] = defaultdict(list)
    end_of_loop = list(range(len(blocks)))  # By position; any block but a header is its own end.
    # Inner loops come first, since an outer loop's latch has to follow theirs.
    for header in sorted(ways_back, key=positions.__getitem__, reverse=True):
        sources = ways_back[header]
        start, end = positions[header], sources[-1]
        position = start
        while position <= end:  # Take in the whole of any loop that starts within this one.
            end = max(end, end_of_loop[position])
            position = end_of_loop[position] + 1
        end_of_loop[start] = end
        if sources != [end] or latches[end]:
            jump = ir.Jump(None, (), blocks[sources[-1]].terminator.location, (header,))
            latches[end].append(ir.Block(new_label(), (jump,)))
            for source in sources:
                blocks[source] = retarget(blocks[source], {header: latches[end][-1].label})
    return [each for at, block in enumerate(blocks) for each in (block, *latches[at])]
