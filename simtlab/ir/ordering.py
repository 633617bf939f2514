"""Puts blocks in the shape that ir.Kernel asks for, on which reconvergence depends."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

from simtlab import ir
from simtlab.ir.editing import merge_neighbours, retarget
from simtlab.ir.flow import EXIT, FlowGraph, Loop, reachable


def order_blocks(
    blocks: Sequence[ir.Block], *, is_structured: bool = False
) -> tuple[ir.Block, ...]:
    """The order of structured statements is already right, and says where a `break`'s code runs."""
    graph = FlowGraph(blocks)
    reached = [block for block in blocks if block.label in graph.successors]
    if graph.predecessors[graph.entry]:  # The passes need a place for code that runs only once.
        jump = ir.Jump(None, (), reached[0].instructions[0].location, (graph.entry,))
        reached.insert(0, ir.Block(max(graph.successors) + 1, (jump,)))
        graph = FlowGraph(reached)
    if not is_structured:
        reached = _in_flow_order(reached, graph)
    return tuple(merge_neighbours(_give_loops_one_latch(reached)))


def order_fault(blocks: Sequence[ir.Block]) -> str | None:
    """What would keep parted lanes from meeting again, if anything."""
    graph = FlowGraph(blocks)
    positions = {block.label: position for position, block in enumerate(blocks)}
    open_loops = [len(blocks)]  # Where each ends
    for position, (label, *_) in enumerate(blocks):
        if label not in graph.successors:
            return f"nothing leads to b{label}"
        sources = [positions[source] for source in graph.predecessors[label]]
        ways_back = [source for source in sources if source >= position]
        if position and len(ways_back) == len(sources):
            return f"b{label} stands before every block that leads to it"
        while open_loops[-1] < position:
            open_loops.pop()
        if not ways_back:
            continue
        latch = blocks[ways_back[0]].label
        if not (
            graph.dominates(label, latch) or latch in reachable([label], graph.successors, EXIT)
        ):
            return f"b{label} stands before b{latch}, which leads to it"
        if len(ways_back) > 1:
            return f"the loop at b{label} has more than one backward edge"
        if ways_back[0] > open_loops[-1]:
            return f"the loop at b{label} ends after the loop around it"
        open_loops.append(ways_back[0])
    return None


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


def _give_loops_one_latch(blocks: list[ir.Block]) -> list[ir.Block]:
    """Lanes then finish an iteration together, however many ways back the source has."""
    positions = {block.label: position for position, block in enumerate(blocks)}
    new_labels = count(max(positions) + 1)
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
            latches[end].append(ir.Block(next(new_labels), (jump,)))
            for source in sources:
                blocks[source] = retarget(blocks[source], {header: latches[end][-1].label})
    return [each for at, block in enumerate(blocks) for each in (block, *latches[at])]
