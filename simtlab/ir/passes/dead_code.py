"""Removes arithmetic whose result nothing uses."""

from simtlab import ir
from simtlab.ir.effects import is_pure
from simtlab.ir.passes import ssa


def remove_dead_code(function: ssa.Function) -> None:
    """Start from what has to run and follow operands, so that an unused loop counter goes too."""
    pending = [node for block in function.blocks.values() for node in block.code if _must_run(node)]
    needed = set(pending)
    while pending:
        for operand in pending.pop().operands:
            if isinstance(operand, ssa.Node) and operand not in needed:
                needed.add(operand)
                pending.append(operand)
    for block in function.blocks.values():
        block.keep_phis(needed.__contains__)
        block.code = [node for node in block.code if node in needed]


def _must_run(node: ssa.Node) -> bool:
    if isinstance(node.instruction, ir.Undefine):
        return bool(node.operands)  # It acts on memory.
    return not is_pure(node.instruction, node.operands)
