"""Removes the blocks and jumps that do nothing.

Lanes that have parted wait for each other at the earliest block that any of them has reached. So
blocks never change places here, and an empty block stays if lanes meet in it before looping back.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from simtlab.frontend import ir
from simtlab.frontend.ir.flow import FlowGraph


def tidy_branches(blocks: Sequence[ir.Block]) -> list[ir.Block]:
    shortcuts = _shortcuts(blocks)
    return _merge_neighbours([retarget(block, shortcuts) for block in blocks])


def retarget(block: ir.Block, replacements: Mapping[int, int]) -> ir.Block:
    terminator = block.terminator
    targets = tuple(replacements.get(target, target) for target in terminator.targets)
    if targets == terminator.targets:
        return block
    return block._replace(
        instructions=(*block.instructions[:-1], replace(terminator, targets=targets))
    )


def _shortcuts(blocks: Sequence[ir.Block]) -> dict[int, int]:
    """For each block that only jumps forward, where that leads in the end."""
    shortcuts: dict[int, int] = {}
    later: set[int] = set()
    loop_headers: set[int] = set()
    for block in reversed(blocks):
        targets = block.terminator.targets
        loop_headers.update(set(targets) - later)
        is_empty = isinstance(block.instructions[0], ir.Jump)
        if is_empty and targets[0] in later and block.label not in loop_headers:
            shortcuts[block.label] = shortcuts.get(targets[0], targets[0])
        later.add(block.label)
    return shortcuts


def _merge_neighbours(blocks: Sequence[ir.Block]) -> list[ir.Block]:
    """Drop the unreachable blocks, and join each to the one before if that is its only way in."""
    predecessors = FlowGraph(blocks).predecessors
    runs: list[tuple[ir.Block, list[ir.Instruction]]] = []
    previous = None
    for block in blocks:
        if block.label not in predecessors:
            continue
        if (
            previous
            and isinstance(previous.terminator, ir.Jump)
            and predecessors[block.label] == [previous.label]
        ):
            runs[-1][1][-1:] = block.instructions
        else:
            runs.append((block, list(block.instructions)))
        previous = block
    return [first._replace(instructions=tuple(instructions)) for first, instructions in runs]
