"""What unrolling saves: a counted loop's test, branch and increments, on most trips or on all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.ir import Form, Op, flow
from simtlab.ir.folding import fold
from simtlab.ir.types import AddressSpace
from simtlab.simulator.timing.backend import Backend, op_of

# What `#pragma unroll` without a count is taken for
FULL_UNROLL = 256
REGISTER_BYTES = 4
_STEPS = (Op.ADD, Op.SUB, Op.POINTER_ADD)


class CountedLoop(NamedTuple):
    body: list[ir.Instruction]
    # The test, the branch, and the increments whose steps would become offsets of the accesses
    bookkeeping: list[ir.Instruction]
    unroll: int
    is_straight: bool  # Its trips are constant and all written out, so that no loop is left.

    @property
    def is_rolled(self) -> bool:
        return self.unroll == 1 and not self.is_straight


def counted_loops(backend: Backend) -> list[CountedLoop]:
    return list(_Unroller(backend).loops())


class _Unroller:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.machine = backend, backend.machine
        self.blocks = {block.label: block for block in backend.kernel.blocks}
        self.writers: dict[ir.Operand | None, list[ir.Instruction]] = defaultdict(list)
        for instruction in backend.kernel.instructions():
            self.writers[instruction.result].append(instruction)
        # How often each instruction stands in the code, once the loops around it are straight
        self.copies: dict[ir.Instruction, int] = defaultdict(lambda: 1)

    def loops(self) -> Iterator[CountedLoop]:
        """From the inside out, as a loop with only straight ones in it may unroll in turn."""
        holds_a_loop = set()
        for loop in sorted(self.backend.graph.loops, key=lambda loop: -loop.depth):
            counted = self._count(loop, may_unroll=loop not in holds_a_loop)
            if counted:
                yield counted
            if loop in holds_a_loop or not (counted and counted.is_straight):
                holds_a_loop.add(loop.parent)

    def _count(self, loop: flow.Loop, may_unroll: bool) -> CountedLoop | None:
        pragma = self.blocks[loop.header].unroll
        *others, branch = self.blocks[loop.latch].instructions
        test = others[-1] if others else None
        if (pragma is None and not may_unroll) or not isinstance(test, ir.Compute):
            return None
        if test.op.form is not Form.COMPARE_INTEGER:
            return None
        body = [each for label in sorted(loop.blocks) for each in self.blocks[label].instructions]
        steps, assigned = _steps(body)
        changing = [each for each in test.operands if each in assigned]
        if self.backend.sole_readers.get(test) is not branch or len(changing) != 1:
            return None
        if (step := steps.get(changing[0])) is None:
            return None

        bookkeeping = [*_folded(body, steps, test), test, branch]
        priced = set(body) - self.backend.free - set(bookkeeping)
        size = sum(self.copies[each] for each in priced)
        most = self.machine.unroll_instructions // max(1, size)
        if pragma is not None:
            most = FULL_UNROLL if pragma == ir.UNROLL_FULLY else pragma
        if trips := self._constant_trips(loop, step, test, min(most, FULL_UNROLL)):
            vanishing = [*self._constants(body, steps), *bookkeeping]
            counters = [variable for variable, each in steps.items() if each in vanishing]
            vanishing += [n for each in counters for n in self.writers[each] if op_of(n) is Op.MOVE]
            self.copies.update({each: self.copies[each] * trips for each in body})
            self.copies.update(dict.fromkeys(vanishing, 0))
            return CountedLoop(body, vanishing, trips, True)
        if pragma is None:
            # With a variable step, as in a grid-stride loop, counting the trips takes a division.
            is_countable = isinstance(step.operands[1], ir.Constant)
            most = self._unroll_factor(body, size + len(bookkeeping)) if is_countable else 1
        return CountedLoop(body, bookkeeping, most, False)

    def _unroll_factor(self, body: Sequence[ir.Instruction], size: int) -> int:
        """As many bodies as the warp can look ahead over, and has registers to load into."""
        registers = sum(
            self.copies[each] * -(-each.result.type.size // REGISTER_BYTES)
            for each in body
            if isinstance(each, ir.Load) and each.result and each.space is AddressSpace.GLOBAL
        )
        fits = min(self.machine.look_ahead // size, self.machine.unroll // max(1, registers))
        return 1 << max(1, fits).bit_length() - 1

    def _start(self, step: ir.Instruction) -> ir.Operand | None:
        """What the variable is set to before its loop."""
        others = [each for each in self.writers[step.result] if each is not step]
        return others[0].operands[0] if [*map(op_of, others)] == [Op.MOVE] else None

    def _constant_trips(
        self, loop: flow.Loop, step: ir.Compute, test: ir.Compute, most: int
    ) -> int | None:
        """Found by running the counter, if it is made of constants and ends within `most`."""
        repeats_if = self.blocks[loop.latch].terminator.targets[0] == loop.header
        value = self._start(step)
        for trips in range(1, most + 1):
            value = _evaluate(step, step.result, value)
            outcome = _evaluate(test, step.result, value)
            if outcome is None:
                break
            if any(outcome.bits) != repeats_if:
                return trips
        return None

    def _constants(
        self, body: Sequence[ir.Instruction], steps: dict[ir.Operand, ir.Compute]
    ) -> Iterator[ir.Instruction]:
        """What a straight loop computes from its counters alone, and the offsets that adds."""
        known = {
            variable
            for variable, step in steps.items()
            if isinstance(self._start(step), ir.Constant)
            and isinstance(step.operands[1], ir.Constant)
        }
        for each in body:
            unknown = [n for n in each.operands if n not in known and type(n) is not ir.Constant]
            if op_of(each) is Op.POINTER_ADD and unknown == [each.operands[0]]:
                yield each
            elif op_of(each) and each.result and not unknown:
                yield each
                if len(self.writers[each.result]) == 1:
                    known.add(each.result)


def _evaluate(
    instruction: ir.Compute, variable: ir.Operand | None, value: ir.Operand | None
) -> ir.Constant | None:
    operands = [value if each is variable else each for each in instruction.operands]
    constants = [each for each in operands if isinstance(each, ir.Constant)]
    if instruction.result is None or len(constants) < len(operands):
        return None
    return fold(instruction.op, instruction.result.type, constants)


def _steps(
    body: Sequence[ir.Instruction],
) -> tuple[dict[ir.Operand, ir.Compute], Counter[ir.Operand | None]]:
    """The instruction that steps each induction variable, and how often each register is set."""
    assigned: Counter[ir.Operand | None] = Counter(each.result for each in body)
    steps: dict[ir.Operand, ir.Compute] = {}
    for each in body:
        if isinstance(each, ir.Compute) and each.op in _STEPS and assigned[each.result] == 1:
            variable, step = each.operands
            if variable is each.result and step not in assigned:
                steps[variable] = each
    return steps, assigned


def _folded(
    body: Sequence[ir.Instruction], steps: dict[ir.Operand, ir.Compute], test: ir.Instruction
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


def leaves_loop(graph: flow.FlowGraph, block: ir.Block) -> bool:
    loop = graph.innermost_loops.get(block.label)
    return loop is not None and not loop.blocks.issuperset(block.terminator.targets)
