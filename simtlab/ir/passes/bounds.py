"""Drops the checks of indices that cannot fail, such as a counter in `for (k = 0; k < 16; k++)`."""

from simtlab import ir
from simtlab.ir import Op
from simtlab.ir.passes import ssa
from simtlab.ir.passes.addresses import DEEPEST_INDEX, constant_factor


def remove_safe_checks(function: ssa.Function) -> None:
    def is_safe(node: ssa.Node) -> bool:
        if not isinstance(node.instruction, ir.CheckIndex):
            return False
        highest = _highest(node.source, function, DEEPEST_INDEX)
        return highest is not None and highest < node.instruction.length

    for block in function.blocks.values():
        block.code = [node for node in block.code if node.op or not is_safe(node)]


def _highest(value: ssa.Value, function: ssa.Function, depth: int) -> int | None:
    """A bound on an integer that is known not to be negative."""
    highest = ssa.known_integer(value)
    if isinstance(value, ssa.Phi):
        highest = _last_count(value, function)
    elif isinstance(value, ssa.Node) and value.op and depth:
        left, *others = (_highest(each, function, depth - 1) for each in value.operands)
        right, factor = others[0] if others else None, constant_factor(value)
        if value.op is Op.AND:
            highest = right if right is not None else left
        elif left is None:
            return None
        elif value.op in (Op.SIGN_EXTEND, Op.ZERO_EXTEND, Op.TRUNCATE):
            highest = left
        elif value.op is Op.ADD and right is not None:
            highest = left + right
        elif factor is not None and factor >= 0:
            highest = left * factor
    fits = highest is not None and 0 <= highest < 1 << value.type.scalar.bits - 1
    return highest if fits else None


def _last_count(counter: ssa.Phi, function: ssa.Function) -> int | None:
    """For `i` in `i = start; do { ... i += step; } while (i < end)`, all three being constants."""
    loop = function.graph.innermost_loops.get(counter.block)
    if not loop or loop.header != counter.block or len(counter.sources) != 2:
        return None
    latch = function.blocks[loop.latch]
    if (
        len(latch.targets) != 2
        or latch.targets.index(loop.header)
        or latch.targets[1] == loop.header
    ):
        return None
    stepped = ssa.computed_by(counter.input_from(loop.latch), Op.ADD)
    test = ssa.computed_by(latch.code[-1].source, Op.SLT, Op.ULT)
    if not (stepped and test and stepped.left is counter and test.left is stepped):
        return None
    [first] = (value for value in counter.operands if value is not stepped)
    start, step, end = map(ssa.known_integer, (first, stepped.right, test.right))
    if start is None or step is None or end is None or min(start, step - 1, end) < 0:
        return None
    last = start + max(end - 1 - start, 0) // step * step
    return last if last + step < 1 << counter.type.scalar.bits - 1 else None
