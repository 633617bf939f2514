"""A program slice: the registers and memory on which it depends whether a kernel ever ends."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.ir.flow import FlowGraph
from simtlab.ir.points_to import PointsTo
from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.regions import allocation_numbers, list_regions


class ControlSlice(NamedTuple):
    registers: set[ir.Register]
    regions: set[int]  # Only those that can still change
    polls_global_memory: bool  # Other groups may have a say.


def control_slice(engine: Engine, pc: int) -> ControlSlice:
    """For warps that are at `pc` or beyond."""
    instructions = engine.code.instructions
    targets = {
        at: [engine.code.block_starts[label] for label in each.targets]
        for at, each in enumerate(instructions)
        if isinstance(each, ir.Terminator)
    }
    for at in reversed(targets):  # Loops lead back to earlier code.
        pc = min([pc, *targets[at]]) if at >= pc else pc
    memory = MemoryUse(engine)
    writers: dict[object, list[int]] = defaultdict(list)  # By register, and by region
    guards: dict[int, list[int]] = defaultdict(list)  # The plain `if`s around each pc
    pending = []
    for at, instruction in enumerate(instructions[pc:], pc):
        for written in (instruction.result, *memory.written_by(instruction)):
            writers[written].append(at)
        if isinstance(instruction, ir.Branch) and (body := _plain_if(instructions, targets, at)):
            for guarded in body:
                guards[guarded].append(at)
        elif isinstance(instruction, ir.Branch | ir.Assert):
            pending.append(at)

    relevant, registers, regions = set(pending), set[ir.Register](), set[int]()
    while pending:
        instruction = instructions[at := pending.pop()]
        new_registers = {x for x in instruction.operands if isinstance(x, ir.Register)} - registers
        new_regions = (memory.read_by(instruction) & writers.keys()) - regions
        registers |= new_registers
        regions |= new_regions
        causes = {cause for each in (*new_registers, *new_regions) for cause in writers[each]}
        causes.update(guards[at])
        pending += causes - relevant
        relevant |= causes
    polls = any(polls_global_memory(instructions[at]) for at in relevant)
    return ControlSlice(registers, regions, polls)


def polls_global_memory(instruction: ir.Instruction) -> bool:
    """Whether a group could be waiting for another by means of it."""
    if isinstance(instruction, ir.Access):
        return instruction.polls and instruction.space is AddressSpace.GLOBAL
    return False


def _plain_if(
    instructions: list[ir.Instruction], targets: dict[int, list[int]], branch: int
) -> range | None:
    """The pcs between a branch and its join, unless a warp could loop, stop or wait there."""
    at = join = branch
    while at < join or at == branch:
        if isinstance(instructions[at], ir.Return | ir.Assert | ir.Barrier | ir.WarpBarrier):
            return None
        if min(targets.get(at, [at + 1])) <= at:
            return None
        join = max([join, *targets.get(at, [])])
        at += 1
    return range(branch + 1, join)


class MemoryUse:
    """The numbers of the regions that each instruction may touch."""

    def __init__(self, engine: Engine) -> None:
        kernel, self._regions = engine.launch.kernel, engine.regions
        self._points_to = PointsTo(kernel)
        _, arguments = list_regions(engine.launch)
        self._numbers: dict[object, int] = {each.register: n for each, n in arguments.items()}
        self._numbers.update(allocation_numbers(kernel).items())

    def read_by(self, instruction: ir.Instruction) -> set[int]:
        if isinstance(instruction, ir.Load | ir.Atomic):
            return set(self._reach(instruction.pointer))
        return set(self._reach(instruction.source) if isinstance(instruction, ir.Transfer) else ())

    def written_by(self, instruction: ir.Instruction) -> set[int]:
        if isinstance(instruction, ir.Transfer):
            return set(self._reach(instruction.destination))
        if isinstance(instruction, ir.Store | ir.Atomic):
            return set(self._reach(instruction.pointer))
        return set()

    def _reach(self, pointer: ir.Operand) -> Iterator[int]:
        for target in self._points_to.targets(pointer):
            if target not in self._numbers:  # It was a plain number.
                yield from range(1, len(self._regions))
                return
            yield self._numbers[target]
            if buffer := self._regions[self._numbers[target]].buffer:
                for number, other in enumerate(self._regions):
                    if other.buffer and np.may_share_memory(buffer.data, other.buffer.data):
                        yield number


def may_wait_for_other_groups(kernel: ir.Kernel) -> bool:
    if not any(map(polls_global_memory, kernel.instructions())):
        return False
    in_loops = FlowGraph(kernel.blocks).innermost_loops
    looping = (block for block in kernel.blocks if block.label in in_loops)
    return any(polls_global_memory(each) for block in looping for each in block.instructions)
