"""Turns a kernel's IR into the tables that the warp loop reads."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simtlab import ir
from simtlab.simulator.engine.handlers import handler_address
from simtlab.simulator.engine.handlers.jobs import (
    WHOLE_WARP_JOBS,
    Handler,
    Job,
    job_of,
    range_check,
)
from simtlab.simulator.engine.registers import ALIGNMENT, RegisterFile, round_up
from simtlab.simulator.engine.state import (
    QUANTITIES,
    Instruction,
    ItemValue,
    Kind,
    LogLevel,
    Operand,
)
from simtlab.simulator.native import Integers, Table, column, table_of


class Variant(NamedTuple):
    """What a kernel's encoding depends on."""

    lanes: int
    has_heap: bool = False  # Then pointers change their bits as they become 64-bit integers.
    log_level: LogLevel = LogLevel.OFF  # The highest that it serves


class Code(NamedTuple):
    """A kernel encoded in one variant. Launches share it, and only fusion changes it."""

    variant: Variant
    instructions: list[ir.Instruction]  # By pc
    block_starts: dict[int, int]  # The pc of each label
    instruction_table: Table[Instruction]
    operand_table: Table[Operand]
    handler_arguments: Integers
    handlers: list[Handler | None]  # By pc
    handler_inputs: list[Sequence[ir.Operand]]
    places: dict[ir.Operand, int]
    temporaries: set[ir.Register]
    constants: bytes
    warp_bytes: int
    visits: Integers  # As the engine's, but summed over all launches


_encoded: WeakKeyDictionary[ir.Kernel, dict[Variant, Code]] = WeakKeyDictionary()


def encode(kernel: ir.Kernel, variant: Variant) -> Code:
    variants = _encoded.setdefault(kernel, {})
    if variant not in variants:
        variants[variant] = _Encoder(kernel, variant).code()
    return variants[variant]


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
        case ir.Collective() | ir.Lifetime() | ir.CheckSampler():
            for_checks = instruction.operands
        case ir.Extract() | ir.Insert() | ir.CheckIndex():
            for_checks = [instruction.index]
        case ir.Compute(op=ir.Op.SELECT):
            for_checks = [instruction.condition]
        case ir.Compute(op=op) if op in ir.INTEGER_DIVISIONS:
            for_checks = [instruction.divisor]
        # A mask or a shift can remove the undefined bytes of the other operand.
        case ir.Compute(op=ir.Op.AND | ir.Op.OR, operands=(ir.Register(), ir.Register())):
            for_checks = instruction.operands
        case ir.Compute(
            op=ir.Op.SHL | ir.Op.LSHR | ir.Op.ASHR | ir.Op.ROTATE, operands=(_, ir.Register())
        ):
            for_checks = [instruction.distance]
    return dict.fromkeys(for_checks, LogLevel.CHECKS)


def _result_log_level(instruction: ir.Instruction) -> LogLevel:
    if isinstance(instruction, ir.Atomic):
        return LogLevel.CHECKS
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
    ir.Lifetime: _Plan(Kind.MARKER),
    ir.CheckSampler: _Plan(Kind.MARKER),
    ir.CheckIndex: _Plan(Kind.MARKER),
    ir.WarpBarrier: _Plan(Kind.WARP_BARRIER),
    ir.ReadLane: _Plan(Kind.READ_LANE),
    ir.Reduce: _Plan(Kind.REDUCE),
    ir.Ballot: _Plan(Kind.BALLOT, Job.DELIVER),
    ir.SpaceOf: _Plan(Kind.SPACE_OF, Job.DELIVER),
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


def _plan(instruction: ir.Instruction, variant: Variant) -> _Plan:
    result, operands = instruction.result, instruction.operands
    match instruction:
        case ir.Compute():
            return _plan_compute(instruction, variant)
        case ir.Bitcast() if result and result.type.width == instruction.source.type.width:
            return _Plan(Kind.COMPUTE, Job.COMPUTE, ir.Op.MOVE, operands)
        case ir.Undefine() if result:
            return _Plan(Kind.COMPUTE, Job.COMPUTE, ir.Op.MOVE, [ir.Constant.of(result.type, 0)])
        case ir.Atomic(op=ir.AtomicOp.LOAD):
            return _PLAIN_PLANS[ir.Load]
        case ir.Store() | ir.Atomic(op=ir.AtomicOp.STORE):
            return _Plan(Kind.STORE, Job.STORE, None, [instruction.value])
        case ir.Atomic(op=atomic_op, operands=(_, *values)):
            return _Plan(Kind.ATOMIC, Job.ATOMIC, atomic_op, values)
        case ir.Assert():
            return _Plan(Kind.ASSERT, Job.TEST, None, operands)
        case ir.Branch():
            return _Plan(Kind.BRANCH, Job.TEST, None, operands)
    if job := _COMPUTING_JOBS.get(type(instruction)):
        return _Plan(Kind.COMPUTE, job, None, operands)
    return _PLAIN_PLANS[type(instruction)]


def _plan_compute(instruction: ir.Compute, variant: Variant) -> _Plan:
    op = instruction.op
    assert instruction.result
    if op is ir.Op.POINTER_TO_INTEGER and (variant.has_heap or instruction.result.type == ir.I32):
        return _Plan(Kind.POINTER_TO_ADDRESS, Job.DELIVER)
    if op is ir.Op.INTEGER_TO_POINTER and (variant.has_heap or instruction.source.type == ir.I32):
        return _Plan(Kind.ADDRESS_TO_POINTER, Job.DELIVER)
    return _Plan(Kind.COMPUTE, job_of(op, instruction.result.type), op, instruction.operands)


def _item_value(query: ir.Query) -> ItemValue:
    if query.quantity in (ir.Quantity.GLOBAL_ID, ir.Quantity.LOCAL_ID):
        return (ItemValue.X, ItemValue.Y, ItemValue.Z)[query.dimension]
    of_warps = {ir.Quantity.LANE_ID: ItemValue.LANE, ir.Quantity.WARP_ID: ItemValue.WARP}
    return of_warps.get(query.quantity, ItemValue.NOTHING)


def _mark_returns(table: Table[Instruction]) -> None:
    kinds = column(table, Instruction.kind)
    for pc in np.flatnonzero(np.isin(kinds, (Kind.RETURN, Kind.JUMP, Kind.MARKER)))[::-1].tolist():
        row = table[pc]
        following = row.target if row.kind is Kind.JUMP else pc + 1
        row.only_returns = row.kind is Kind.RETURN or table[following].only_returns


def _mark_waits(table: Table[Instruction]) -> None:
    """For paths.share_the_warp."""
    polls = np.cumsum(column(table, Instruction.polls))
    needs_partners = False
    for pc in reversed(range(len(table))):
        row = table[pc]
        if (
            row.kind in (Kind.BRANCH, Kind.JUMP)
            and (head := min(row.target, row.other_target)) <= pc
        ):
            row.closes_polling_loop = bool(polls[pc] > polls[head] or table[head].polls)
        if row.kind in (Kind.BRANCH, Kind.JUMP, Kind.RETURN, Kind.BARRIER, Kind.WARP_BARRIER):
            needs_partners = False
        needs_partners |= row.kind in (Kind.BALLOT, Kind.READ_LANE, Kind.REDUCE)
        row.needs_partners = needs_partners


class _Encoder:
    def __init__(self, kernel: ir.Kernel, variant: Variant) -> None:
        self.kernel, self.variant, self.lanes = kernel, variant, variant.lanes
        self.instructions = list(kernel.instructions())
        self.registers = RegisterFile(kernel, self.lanes)
        starts = itertools.accumulate((len(b.instructions) for b in kernel.blocks), initial=0)
        self.block_starts = {b.label: pc for b, pc in zip(kernel.blocks, starts, strict=False)}
        self.operand_rows: list[Operand] = []
        self.handler_arguments: list[int] = []
        self.handlers: list[Handler | None] = []
        self.handler_inputs: list[Sequence[ir.Operand]] = []

    def code(self) -> Code:
        table = table_of(Instruction, map(self._row, self.instructions))
        arguments = np.array(self.handler_arguments, dtype=np.int64)
        starts = column(table, Instruction.handler_arguments)
        starts[:] = arguments.ctypes.data + arguments.itemsize * starts
        _mark_returns(table)
        if self.kernel.has_independent_lanes:
            _mark_waits(table)
        return Code(
            self.variant,
            self.instructions,
            self.block_starts,
            table,
            table_of(Operand, self.operand_rows),
            arguments,
            self.handlers,
            self.handler_inputs,
            self.registers.places,
            self.registers.temporaries,
            self.registers.constants(),
            round_up(self.registers.warp_bytes, ALIGNMENT),
            np.zeros((len(table), 2), np.int64),
        )

    def _row(self, instruction: ir.Instruction) -> Instruction:
        plan = _plan(instruction, self.variant)
        row = Instruction(kind=plan.kind)
        self._add_operands(row, instruction)
        handler = self._add_handler(row, instruction, plan, plan.job) if plan.job else None
        self.handlers.append(handler)
        self.handler_inputs.append(plan.inputs)
        match instruction:
            case ir.Access():
                row.offset, row.size = instruction.offset, instruction.type.size
                row.space = instruction.space
                row.polls, row.component_size = instruction.polls, instruction.type.scalar.bits // 8
            case ir.Terminator(targets=targets) if targets:
                row.target = self.block_starts[targets[0]]
                row.other_target = self.block_starts[targets[-1]]
            case ir.Query(quantity=quantity, dimension=dimension):
                row.quantity, row.dimension = QUANTITIES.index(quantity), dimension
                row.item_value = _item_value(instruction)
            case ir.Barrier(attendance=attendance):
                row.excuses_finished = attendance is ir.Attendance.UNFINISHED
            case ir.Collective():
                self._add_collective(row, instruction)
            case ir.Transfer() | ir.Wait():
                row.by_group = instruction.by_group
        return row

    def _add_collective(self, row: Instruction, instruction: ir.Collective) -> None:
        row.member_mask = row.first_operand + instruction.operands.index(instruction.mask)
        row.checks_attendance = instruction.attendance is not ir.Attendance.ANY
        row.excuses_finished = instruction.attendance is ir.Attendance.UNFINISHED
        if isinstance(instruction, ir.Reduce):
            row.is_scan = instruction.scan is not ir.Scan.TOTAL
            row.is_inclusive = instruction.scan is ir.Scan.INCLUSIVE
            type = instruction.value.type
            row.handler = handler_address(
                Handler(Job.COMPUTE, instruction.op, type, (type, type), 1)
            )
            row.handler_arguments = len(self.handler_arguments)
            total, addend = 0, 8  # Their places among the scratch words
            self.handler_arguments += [total, total, addend]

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
    ) -> Handler:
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
        is_checked = self.variant.log_level is LogLevel.CHECKS
        check = range_check(self.kernel, instruction) if is_checked else None
        handler = Handler(job, plan.op, result_type, types, self.lanes, check)
        row.handler, row.handler_arguments = handler_address(handler), first_argument
        row.spare_lanes = -1 if may_overwrite else 0
        return handler
