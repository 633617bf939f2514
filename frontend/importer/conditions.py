"""Lets `a && b` branch straight to where it leads, as OpenCL C's own lowering does.

In a loop's test, clang first joins both outcomes into one value, and then branches on that.
"""

from collections import defaultdict
from collections.abc import Sequence

from simtlab import ir
from simtlab.ir.editing import retarget
from simtlab.ir.folding import fold

_LONGEST = 8  # Instructions in a block that only decides


def skip_known_branches(blocks: Sequence[ir.Block]) -> list[ir.Block]:
    read_in: dict[ir.Operand | None, set[int]] = defaultdict(set)
    for block in blocks:
        for operand in (operand for each in block.instructions for operand in each.operands):
            read_in[operand].add(block.label)
    deciders = {
        label: code
        for label, code, unroll in blocks
        if isinstance(code[-1], ir.Branch)
        and len(code) <= _LONGEST
        and unroll is None
        and all(
            isinstance(each, ir.Compute) and read_in[each.result] <= {label} for each in code[:-1]
        )
    }

    def skip(block: ir.Block) -> ir.Block:
        known: dict[ir.Operand | None, ir.Operand | None] = {}
        for each in block.instructions:
            is_move = isinstance(each, ir.Compute) and each.op is ir.Op.MOVE
            known[each.result] = each.operands[0] if is_move else None
        targets = (target for target in block.terminator.targets if target in deciders)
        outcomes = {target: _outcome(deciders[target], dict(known)) for target in targets}
        return retarget(block, {old: new for old, new in outcomes.items() if new is not None})

    return [skip(block) if deciders else block for block in blocks]


def _outcome(
    code: Sequence[ir.Instruction], known: dict[ir.Operand | None, ir.Operand | None]
) -> int | None:
    """Where the block leads, if all that it computes follows from the constants in `known`."""
    for each in code:
        operands = [known.get(operand, operand) for operand in each.operands]
        constants = [operand for operand in operands if isinstance(operand, ir.Constant)]
        if len(constants) < len(operands):
            break
        if isinstance(each, ir.Branch):
            return each.targets[0 if constants[0].bits[0] else 1]
        assert isinstance(each, ir.Compute) and each.result
        known[each.result] = fold(each.op, each.result.type, constants)
        if known[each.result] is None:
            break
    return None
