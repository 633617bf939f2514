"""Changes to instructions and blocks that several passes make."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cache

from simtlab import ir
from simtlab.ir.flow import FlowGraph


def rebuild(
    instruction: ir.Instruction,
    result: ir.Register | None,
    operands: tuple[ir.Operand, ...],
    location: ir.Location,
    **changes: object,
) -> ir.Instruction:
    """Like `dataclasses.replace`, but fast enough to do to every instruction of a kernel."""
    kind: type = type(instruction)
    for name in own_fields(kind):
        if name not in changes:
            changes[name] = getattr(instruction, name)
    return type(instruction)(result, operands, location, **changes)


@cache
def own_fields(kind: type) -> tuple[str, ...]:
    """The names of what a class of instruction has beyond its result, operands and location."""
    return tuple(field.name for field in fields(kind)[len(fields(ir.Instruction)) :])


def retarget(block: ir.Block, replacements: Mapping[int, int]) -> ir.Block:
    last = block.terminator
    if replacements.keys().isdisjoint(last.targets):
        return block
    targets = tuple(map(replacements.get, last.targets, last.targets))
    last = type(last)(last.result, last.operands, last.location, targets)
    return ir.Block(block.label, (*block.instructions[:-1], last), block.unroll)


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
    return [ir.Block(first.label, tuple(code), first.unroll) for first, code in runs]
