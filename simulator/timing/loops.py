"""What unrolling saves: most runs of a counted loop's test, branch and increments."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from simtlab.frontend import ir
from simtlab.frontend.ir import Form, Op, flow
from simtlab.simulator.timing.backend import Backend, op_of

# What `#pragma unroll` without a count is taken for. The loop's last branch is always paid.
FULL_UNROLL = 256


class CountedLoop(NamedTuple):
    body: list[ir.Instruction]
    test: ir.Instruction
    branch: ir.Instruction
    # The increments whose constant steps would become offsets of the accesses
    folded_steps: list[ir.Instruction]
    unroll: int


def counted_loops(backend: Backend) -> list[CountedLoop]:
    blocks = {block.label: block for block in backend.kernel.blocks}
    outer_loops = {loop.parent for loop in backend.graph.loops}
    found = []
    for loop in backend.graph.loops:
        pragma = blocks[loop.header].unroll
        if loop in outer_loops and pragma is None:
            continue
        body = [each for label in sorted(loop.blocks) for each in blocks[label].instructions]
        *others, branch = blocks[loop.latch].instructions
        test = others[-1] if others and backend.sole_readers.get(others[-1]) is branch else None
        steps, assigned = _steps(body)
        op = op_of(test)
        if test and op and op.form is Form.COMPARE_INTEGER:
            changing = [each for each in test.operands if each in assigned]
            if len(changing) == 1 and changing[0] in steps:
                unroll = _unroll_factor(backend, body, pragma)
                found.append(CountedLoop(body, test, branch, _folded(body, steps, test), unroll))
    return found


def _steps(
    body: Sequence[ir.Instruction],
) -> tuple[dict[ir.Operand, ir.Instruction], Counter[ir.Operand | None]]:
    """The instruction that steps each induction variable, and how often each register is set."""
    assigned: Counter[ir.Operand | None] = Counter(each.result for each in body)
    steps: dict[ir.Operand, ir.Instruction] = {}
    for each in body:
        if op_of(each) in (Op.ADD, Op.SUB, Op.POINTER_ADD) and assigned[each.result] == 1:
            variable, step = each.operands
            if variable is each.result and step not in assigned:
                steps[variable] = each
    return steps, assigned


def _folded(
    body: Sequence[ir.Instruction], steps: dict[ir.Operand, ir.Instruction], test: ir.Instruction
) -> list[ir.Instruction]:
    readers = defaultdict(list)
    for instruction in body:
        for position, operand in enumerate(instruction.operands):
            if not (isinstance(instruction, ir.Access) and position == 0):
                readers[operand].append(instruction)
    return [
        step
        for variable, step in steps.items()
        if isinstance(step.operands[1], ir.Constant)
        and all(
            each is test or op_of(each) in (Op.ADD, Op.POINTER_ADD) for each in readers[variable]
        )
    ]


def _unroll_factor(backend: Backend, body: Sequence[ir.Instruction], pragma: int | None) -> int:
    if pragma is not None:
        return FULL_UNROLL if pragma == ir.UNROLL_FULLY else pragma
    size = sum(each not in backend.free for each in body)
    fits = max(1, backend.machine.look_ahead // size)
    return min(backend.machine.unroll, 1 << fits.bit_length() - 1)


def leaves_loop(graph: flow.FlowGraph, block: ir.Block) -> bool:
    loop = graph.innermost_loops.get(block.label)
    return loop is not None and not loop.blocks.issuperset(block.terminator.targets)
