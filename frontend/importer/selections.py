"""Computes cheap operands of `&&`, `||` and `?:` without a branch, as OpenCL C's lowering does.

Unoptimised code branches around every one. An `if` is left alone: it assigns a named variable, or
is on a line of its own.
"""

from collections import Counter
from collections.abc import Sequence

from simtlab import ir
from simtlab.ir import Op
from simtlab.ir.editing import merge_neighbours, rebuild
from simtlab.ir.effects import is_pure
from simtlab.ir.flow import FlowGraph

_MOST_SPECULATED = 64  # Instructions in one operand
_MOST_ROUNDS = 16  # Each takes one operator of a chain.

Values = dict[ir.Operand, ir.Operand]


def use_selections(blocks: Sequence[ir.Block]) -> Sequence[ir.Block]:
    for _ in range(_MOST_ROUNDS):
        blocks = merge_neighbours(blocks)
        converter = _Converter(blocks)
        converted = [converter.convert(block) for block in blocks]
        if all(new is old for new, old in zip(converted, blocks, strict=True)):
            break
        blocks = converted
    return merge_neighbours(blocks)


class _Converter:
    def __init__(self, blocks: Sequence[ir.Block]) -> None:
        predecessors = FlowGraph(blocks).predecessors
        # Blocks that can run early
        self._cheap = {
            block.label: block
            for block in blocks
            if len(predecessors[block.label]) == 1
            and len(block.instructions) <= _MOST_SPECULATED
            and all(map(_can_speculate, block.instructions[:-1]))
        }
        self._taken: set[int] = set()
        self._assignments = Counter(each.result for b in blocks for each in b.instructions)

    def convert(self, block: ir.Block) -> ir.Block:
        branch = block.terminator
        if not isinstance(branch, ir.Branch) or block.label in self._taken:
            return block
        ending = self._as_value(branch) or self._as_condition(branch)
        if not ending:
            return block
        self._cheap.pop(block.label, None)
        block = block._replace(instructions=(*block.instructions[:-1], *ending))
        self._taken.update(set(branch.targets) - set(block.terminator.targets))
        return block

    def _as_condition(self, first: ir.Branch) -> list[ir.Instruction] | None:
        """Where one arm only tests again, and may then go where the other does."""
        for side, label in enumerate(first.targets):
            arm, settled = self._cheap.get(label), first.targets[1 - side]
            second = arm and arm.terminator
            if not (arm and isinstance(second, ir.Branch) and second.targets[1 - side] == settled):
                continue
            code, changed = self._speculate(arm)
            if changed or second.condition.type != ir.I32 or not _is_operator(first, arm):
                continue
            known = ir.Constant.of(ir.I32, side)
            choices = (known, second.condition) if side else (second.condition, known)
            both = ir.Register(ir.I32)
            code.append(ir.Compute(both, (first.condition, *choices), first.location, Op.SELECT))
            return [*code, ir.Branch(None, (both,), second.location, second.targets)]
        return None

    def _as_value(self, branch: ir.Branch) -> list[ir.Instruction] | None:
        """Where the arms only compute values, and then meet."""
        arms = [self._cheap.get(label) for label in branch.targets]
        arms = [arm if arm and isinstance(arm.terminator, ir.Jump) else None for arm in arms]
        joins = {
            arm.terminator.targets[0] if arm else label
            for arm, label in zip(arms, branch.targets, strict=True)
        }
        if len(joins) > 1:
            return None
        (code, if_true), (more, if_false) = (self._speculate(a) if a else ([], {}) for a in arms)
        results = [each for each in if_true | if_false if isinstance(each, ir.Register)]
        if len(results) != 1 or results[0].type.width > 1 or results[0] is branch.condition:
            return None
        (result,) = results
        operands = branch.condition, if_true.get(result, result), if_false.get(result, result)
        selection = ir.Compute(result, operands, branch.location, Op.SELECT)
        return [*code, *more, selection, ir.Jump(None, (), branch.location, tuple(joins))]

    def _speculate(self, arm: ir.Block) -> tuple[list[ir.Instruction], Values]:
        """Its code, and the new registers that stand for those that other code assigns too."""
        code: list[ir.Instruction] = []
        renamed: Values = {}
        for each in arm.instructions[:-1]:
            operands, result = tuple(renamed.get(x, x) for x in each.operands), each.result
            if result and self._assignments[result] > 1:
                fresh = renamed[result] = ir.Register(result.type)
                result = fresh
            flags = {"is_speculative": True} if isinstance(each, ir.Compute) else {}
            code.append(rebuild(each, result, operands, each.location, **flags))
        return code, renamed


def _can_speculate(instruction: ir.Instruction) -> bool:
    is_division = isinstance(instruction, ir.Compute) and instruction.op in (
        *ir.INTEGER_DIVISIONS,
        Op.FDIV,
    )
    is_variable = instruction.result and instruction.result.name
    is_call = instruction.location.call and not instruction.location.call.is_absorbed
    return is_pure(instruction) and not (is_division or is_variable or is_call)


def _is_operator(first: ir.Branch, arm: ir.Block) -> bool:
    """Unlike an inner `if`, a second operand starts on its operator's line, or its `if` before."""
    line = first.location.span.line
    return (
        arm.terminator.location.span.line <= line or arm.instructions[0].location.span.line == line
    )
