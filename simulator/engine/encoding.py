"""Turns a kernel's IR into the tables that the warp loop reads."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simtlab import ir
from simtlab.simulator.engine.handlers import handler_address
from simtlab.simulator.engine.handlers.jobs import WHOLE_WARP_JOBS, Handler, Job
from simtlab.simulator.engine.registers import ALIGNMENT, RegisterFile, round_up
from simtlab.simulator.engine.state import QUANTITIES, Instruction, Kind, LogLevel, Operand
from simtlab.simulator.native import Integers, Table, column, table_of


class Code(NamedTuple):
    """A kernel encoded for one warp width. Launches share it, and none changes it."""

    instructions: list[ir.Instruction]  # By pc
    block_starts: dict[int, int]  # The pc of each label
    instruction_table: Table[Instruction]
    operand_table: Table[Operand]
    handler_arguments: Integers
    places: dict[ir.Operand, int]
    constants: bytes
    warp_bytes: int


_encoded: WeakKeyDictionary[ir.Kernel, dict[int, Code]] = WeakKeyDictionary()


def encode(kernel: ir.Kernel, lanes: int) -> Code:
    by_lanes = _encoded.setdefault(kernel, {})
    if lanes not in by_lanes:
        by_lanes[lanes] = _Encoder(kernel, lanes).code()
    return by_lanes[lanes]


def _logged_operands(instruction: ir.Instruction) -> dict[ir.Operand, LogLevel]:
    """The operands whose values observers need, each with the lowest level that logs it."""
    for_checks: Sequence[ir.Operand] = ()
    match instruction:
        case ir.Transfer():  # The engine reads them from the log too.
            return dict.fromkeys(instruction.operands, LogLevel.OFF)
        case ir.Wait():
            return dict.fromkeys(instruction.operands, LogLevel.TIMING)
        case ir.Access(pointer=pointer):
            return dict.fromkeys(instruction.operands, LogLevel.CHECKS) | {pointer: LogLevel.TIMING}
        case ir.Barrier() | ir.Fence():
            for_checks = [instruction.flags]
        case ir.Extract() | ir.Insert():
            for_checks = [instruction.index]
        case ir.Compute(op=ir.Op.SELECT):
            for_checks = [instruction.condition]
        case ir.Compute(op=op) if op in ir.INTEGER_DIVISIONS:
            for_checks = [instruction.divisor]
        # A mask or a shift can remove the undefined bytes of the other operand.
        case ir.Compute(op=ir.Op.AND | ir.Op.OR, operands=(ir.Register(), ir.Register())):
            for_checks = instruction.operands
        case ir.Compute(op=ir.Op.SHL | ir.Op.LSHR | ir.Op.ASHR, operands=(_, ir.Register())):
            for_checks = [instruction.distance]
    return dict.fromkeys(for_checks, LogLevel.CHECKS)


def _result_log_level(instruction: ir.Instruction) -> LogLevel:
    return LogLevel.TIMING if isinstance(instruction, ir.Transfer) else LogLevel.NEVER


class _Plan(NamedTuple):
    """How the engine does an instruction. `inputs` are the handler's operands."""

    kind: Kind
    job: Job | None = None
    op: ir.Op | ir.AtomicOp | None = None
    inputs: Sequence[ir.Operand] = ()


_PLAIN_PLANS = {
    ir.Jump: _Plan(Kind.JUMP),
    ir.Return: _Plan(Kind.RETURN),
    ir.Barrier: _Plan(Kind.BARRIER),
    ir.Print: _Plan(Kind.PRINT),
    ir.Fence: _Plan(Kind.MARKER),
    ir.Wait: _Plan(Kind.MARKER),
    ir.Undefine: _Plan(Kind.MARKER),
    ir.Load: _Plan(Kind.LOAD, Job.LOAD),
    ir.Query: _Plan(Kind.QUERY, Job.DELIVER),
    ir.Transfer: _Plan(Kind.TRANSFER, Job.DELIVER),
}
_COMPUTING_JOBS = {
    ir.Shuffle: Job.SHUFFLE,
    ir.Extract: Job.EXTRACT,
    ir.Insert: Job.INSERT,
    ir.Bitcast: Job.BITCAST,
    ir.SumComponents: Job.SUM,
}


def _plan(instruction: ir.Instruction) -> _Plan:
    result, operands = instruction.result, instruction.operands
    match instruction:
        case ir.Compute(op=op):
            return _plan_compute(instruction, op)
        case ir.Bitcast() if result and result.type.width == instruction.source.type.width:
            return _Plan(Kind.COMPUTE, Job.COMPUTE, ir.Op.MOVE, operands)
        case ir.Undefine() if result:
            return _Plan(Kind.COMPUTE, Job.COMPUTE, ir.Op.MOVE, [ir.Constant.of(result.type, 0)])
        case ir.Store():
            return _Plan(Kind.STORE, Job.STORE, None, [instruction.value])
        case ir.Atomic(op=atomic_op, operands=(_, *values)):
            return _Plan(Kind.ATOMIC, Job.ATOMIC, atomic_op, values)
        case ir.Branch():
            return _Plan(Kind.BRANCH, Job.TEST, None, operands)
    if job := _COMPUTING_JOBS.get(type(instruction)):
        return _Plan(Kind.COMPUTE, job, None, operands)
    return _PLAIN_PLANS[type(instruction)]


def _plan_compute(instruction: ir.Compute, op: ir.Op) -> _Plan:
    assert instruction.result
    if op is ir.Op.POINTER_TO_INTEGER and instruction.result.type == ir.I32:
        return _Plan(Kind.POINTER_TO_ADDRESS, Job.DELIVER)
    if op is ir.Op.INTEGER_TO_POINTER and instruction.source.type == ir.I32:
        return _Plan(Kind.ADDRESS_TO_POINTER, Job.DELIVER)
    job = Job.LIBRARY if op.form is ir.Form.LIBRARY else Job.COMPUTE
    return _Plan(Kind.COMPUTE, job, op, instruction.operands)


class _Encoder:
    def __init__(self, kernel: ir.Kernel, lanes: int) -> None:
        self.lanes = lanes
        self.instructions = list(kernel.instructions())
        self.registers = RegisterFile(kernel, lanes)
        starts = itertools.accumulate((len(b.instructions) for b in kernel.blocks), initial=0)
        self.block_starts = {b.label: pc for b, pc in zip(kernel.blocks, starts, strict=False)}
        self.operand_rows: list[Operand] = []
        self.handler_arguments: list[int] = []

    def code(self) -> Code:
        table = table_of(Instruction, map(self._row, self.instructions))
        arguments = np.array(self.handler_arguments, dtype=np.int64)
        starts = column(table, Instruction.handler_arguments)
        starts[:] = arguments.ctypes.data + arguments.itemsize * starts
        return Code(
            self.instructions,
            self.block_starts,
            table,
            table_of(Operand, self.operand_rows),
            arguments,
            self.registers.places,
            self.registers.constants(),
            round_up(self.registers.warp_bytes, ALIGNMENT),
        )

    def _row(self, instruction: ir.Instruction) -> Instruction:
        plan = _plan(instruction)
        row = Instruction(kind=plan.kind)
        self._add_operands(row, instruction)
        if plan.job:
            self._add_handler(row, instruction, plan, plan.job)
        match instruction:
            case ir.Access():
                row.offset, row.size = instruction.offset, instruction.type.size
                row.polls = instruction.polls
            case ir.Terminator(targets=targets) if targets:
                row.target = self.block_starts[targets[0]]
                row.other_target = self.block_starts[targets[-1]]
            case ir.Query(quantity=quantity, dimension=dimension):
                row.quantity, row.dimension = QUANTITIES.index(quantity), dimension
            case ir.Transfer() | ir.Wait():
                row.by_group = instruction.by_group
        return row

    def _add_operands(self, row: Instruction, instruction: ir.Instruction) -> None:
        first = len(self.operand_rows)
        count = len(instruction.operands)
        levels = _logged_operands(instruction)
        listed = [(each, levels.get(each, LogLevel.NEVER)) for each in instruction.operands]
        if instruction.result:
            listed.append((instruction.result, _result_log_level(instruction)))
        logged_bytes = 0
        for operand, level in listed:
            self.operand_rows.append(
                Operand(
                    place=self.registers.place(operand),
                    element_size=operand.type.scalar.bits // 8,
                    width=operand.type.width,
                    log_level=level,
                    log_offset=logged_bytes,
                )
            )
            if level is not LogLevel.NEVER:
                logged_bytes += round_up(operand.type.size * self.lanes, 8)
        row.first_operand, row.operand_count, row.logged_bytes = first, count, logged_bytes
        row.result = first + count if instruction.result else -1

    def _add_handler(
        self, row: Instruction, instruction: ir.Instruction, plan: _Plan, job: Job
    ) -> None:
        result = instruction.result
        inputs = [(self.registers.place(each), each.type) for each in plan.inputs]
        if isinstance(instruction, ir.Shuffle):
            components = [
                (place + component * self.lanes * type.scalar.bits // 8, ir.Type(type.scalar))
                for place, type in inputs
                for component in range(type.width)
            ]
            inputs = [components[pick] for pick in instruction.picks]
        first_argument = len(self.handler_arguments)
        if result:
            self.handler_arguments.append(self.registers.place(result))
        self.handler_arguments.extend(place for place, _ in inputs)

        types = tuple(type for _, type in inputs)
        # A move's two types can differ, for a bitcast. Either describes the bytes.
        result_type = types[0] if plan.op is ir.Op.MOVE else result.type if result else None
        may_overwrite = job in WHOLE_WARP_JOBS and result in self.registers.temporaries
        row.handler = handler_address(Handler(job, plan.op, result_type, types, self.lanes))
        row.handler_arguments = first_argument
        row.spare_lanes = -1 if may_overwrite else 0
