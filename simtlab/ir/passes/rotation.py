"""Gives loops the shape that the later passes expect.

Rotation moves a loop's test to its end, which saves a jump on every trip:

    while (i < n) { body }      becomes      if (i < n) do { body } while (i < n);

A preheader is a block that runs once, just before the loop. Hoisted code goes there.
"""

from collections.abc import Sequence
from itertools import count

from simtlab import ir
from simtlab.ir.editing import rebuild, retarget
from simtlab.ir.effects import is_pure
from simtlab.ir.flow import FlowGraph, Loop

_LONGEST_COPIED_TEST = 32  # Instructions


def rotate_loops(blocks: Sequence[ir.Block]) -> list[ir.Block]:
    positions = {block.label: position for position, block in enumerate(blocks)}
    fresh_labels = count(max(positions) + 1)
    rewritten = {block.label: [block] for block in blocks}
    for loop in FlowGraph(blocks).loops:
        test, latch = blocks[positions[loop.header]], blocks[positions[loop.latch]]
        if not _can_rotate(loop, test, latch, positions):
            continue
        body = blocks[positions[loop.header] + 1]
        header = _empty_block(next(fresh_labels), test, body.label)._replace(unroll=test.unroll)
        guard = retarget(test, {body.label: header.label})._replace(unroll=None)
        copy = [rebuild(x, x.result, x.operands, x.location) for x in guard.instructions]
        rewritten[test.label] = [guard, header]
        rewritten[latch.label] = [latch._replace(instructions=(*latch.instructions[:-1], *copy))]
    return [block for group in rewritten.values() for block in group]


def _can_rotate(loop: Loop, test: ir.Block, latch: ir.Block, positions: dict[int, int]) -> bool:
    """The test must choose between the next block and leaving, and be safe to write twice."""
    if len(loop.latches) > 1 or not isinstance(latch.terminator, ir.Jump):
        return False
    if not isinstance(test.terminator, ir.Branch) or len(test.instructions) > _LONGEST_COPIED_TEST:
        return False
    body, way_out = sorted(test.terminator.targets, key=positions.__getitem__)
    return (
        positions[test.label] + 1 == positions[body] <= positions[latch.label] < positions[way_out]
        and body in loop.blocks
        and way_out not in loop.blocks
        and all(map(is_pure, test.instructions[:-1]))
    )


def add_preheaders(blocks: Sequence[ir.Block]) -> list[ir.Block]:
    graph = FlowGraph(blocks)
    by_label = {block.label: block for block in blocks}
    preheaders = {}
    for label, loop in enumerate(graph.loops, start=max(by_label) + 1):
        preheaders[loop.header] = [_empty_block(label, by_label[loop.header], loop.header)]
        for source in set(graph.predecessors[loop.header]) - loop.blocks:
            by_label[source] = retarget(by_label[source], {loop.header: label})
    return [
        each for label, block in by_label.items() for each in (*preheaders.get(label, ()), block)
    ]


def _empty_block(label: int, near: ir.Block, target: int) -> ir.Block:
    return ir.Block(label, (ir.Jump(None, (), near.terminator.location, (target,)),))
