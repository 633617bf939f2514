"""Removes the blocks and jumps that do nothing.

Lanes that have parted wait for each other at the earliest block that any of them has reached. So
blocks never change places here, and an empty block stays if lanes meet in it before looping back.
"""

from collections.abc import Sequence

from simtlab import ir
from simtlab.ir.editing import merge_neighbours, retarget


def tidy_branches(blocks: Sequence[ir.Block]) -> list[ir.Block]:
    shortcuts = _shortcuts(blocks)
    return merge_neighbours([retarget(block, shortcuts) for block in blocks])


def _shortcuts(blocks: Sequence[ir.Block]) -> dict[int, int]:
    """For each block that only jumps forward, where that leads in the end."""
    shortcuts: dict[int, int] = {}
    later: set[int] = set()
    loop_headers: set[int] = set()
    for block in reversed(blocks):
        targets = block.terminator.targets
        if not later.issuperset(targets):
            loop_headers.update(set(targets) - later)
        is_empty = isinstance(block.instructions[0], ir.Jump)
        if is_empty and targets[0] in later and block.label not in loop_headers:
            shortcuts[block.label] = shortcuts.get(targets[0], targets[0])
        later.add(block.label)
    return shortcuts
