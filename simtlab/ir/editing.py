"""Changes to blocks that both lowering and the passes make."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from simtlab import ir
from simtlab.ir.flow import FlowGraph


def retarget(block: ir.Block, replacements: Mapping[int, int]) -> ir.Block:
    terminator = block.terminator
    targets = tuple(replacements.get(target, target) for target in terminator.targets)
    if targets == terminator.targets:
        return block
    return block._replace(
        instructions=(*block.instructions[:-1], replace(terminator, targets=targets))
    )


def merge_neighbours(blocks: Sequence[ir.Block]) -> list[ir.Block]:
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
