"""Loop-invariant code motion: what gives the same result on every trip is computed before the loop.

Pure arithmetic cannot fault, so it may leave even a part of the loop that does not always run.
"""

from simtlab.ir.effects import is_pure
from simtlab.ir.flow import FlowGraph, Loop
from simtlab.ir.passes import ssa

_LONGEST_STRAIGHT_RUN = 4  # Blocks


def hoist_invariants(function: ssa.Function) -> None:
    loops = function.graph.innermost_loops
    for block in function.blocks_forward():
        loop = loops.get(block.label)
        if loop is None:
            continue
        staying = []
        for node in block.code:
            outermost = _outermost_to_leave(node, loop)
            if outermost and is_pure(node.instruction, node.operands):
                if node.op and not _always_runs(block.label, outermost, function.graph):
                    node.is_speculative = True
                function.preheader(outermost).append(node)
            else:
                staying.append(node)
        block.code = staying


def _always_runs(label: int, loop: Loop, graph: FlowGraph) -> bool:
    """Whether no way leads from the loop's header past the block, as far as is cheap to tell."""
    for _ in range(_LONGEST_STRAIGHT_RUN):
        if label == loop.header:
            return True
        source, *others = graph.predecessors[label]
        if others or len(graph.successors[source]) > 1:
            break
        label = source
    return False


def is_invariant(value: ssa.Value, loop: Loop) -> bool:
    return not isinstance(value, ssa.Node) or value.block not in loop.blocks


def _outermost_to_leave(node: ssa.Node, loop: Loop | None) -> Loop | None:
    outermost = None
    while loop:
        for operand in node.operands:
            if isinstance(operand, ssa.Node) and operand.block in loop.blocks:
                return outermost
        outermost, loop = loop, loop.parent
    return outermost
