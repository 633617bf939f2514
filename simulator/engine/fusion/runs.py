"""Cuts a block into runs, each described by all that its machine code depends on."""

from collections.abc import Iterator
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.encoding import Code
from simtlab.simulator.engine.handlers.jobs import Handler, Job
from simtlab.simulator.engine.state import Kind, LogLevel

# A run is only used when all of it fits a warp's turn, and the timing model gives short turns.
LONGEST_RUN = 48
LONGEST_LOGGED_RUN = 24
MOST_LOGGED_BYTES = 1 << 14
MOST_LANES_AT_ONCE = 8  # Floats in a vector register of most CPUs

_FUSED_KINDS = {Kind.COMPUTE, Kind.LOAD, Kind.STORE, Kind.QUERY, Kind.MARKER, Kind.BRANCH}


class Place(NamedTuple):
    """An operand, as in `Operand.place`."""

    offset: int
    type: ir.Type
    bits: tuple[int, ...] | None = None  # Of a constant


class Access(NamedTuple):
    pointer: Place
    space: AddressSpace


class Query(NamedTuple):
    quantity: int
    dimension: int
    item_value: int


class Shuffle(NamedTuple):
    picks: tuple[int, ...]


class Step(NamedTuple):
    """One instruction of a run."""

    handler: Handler | None
    inputs: tuple[Place, ...]
    result: Place | None
    is_needed_later: bool  # Its result outlives the run.
    is_temporary: bool  # Its result's inactive lanes may be overwritten.
    payload: int  # Where its payload starts, within the run's
    logged: tuple[tuple[int, Place], ...]  # Each with its offset in that payload
    detail: Access | Query | Shuffle | None


class Run(NamedTuple):
    lanes: int
    is_whole: bool  # It is for warps whose lanes are all active.
    logs: bool
    steps: tuple[Step, ...]
    logged_bytes: int


def lanes_at_once(lanes: int) -> int:
    return max(count for count in range(1, MOST_LANES_AT_ONCE + 1) if lanes % count == 0)


def runs_of(code: Code, block: range, is_whole: bool) -> Iterator[tuple[int, Run]]:
    """The runs among the pcs of a block, each with its first pc."""
    lanes = code.variant.lanes
    if lanes > 1 and lanes_at_once(lanes) == 1:
        return
    last_uses = {each: pc for pc in block for each in code.instructions[pc].operands}
    first = block.start
    while first < block.stop:
        end = _end_of_run(code, first, block.stop)
        if end - first > 1:  # So stepping by one instruction never meets fused code.
            yield first, _describe(code, range(first, end), is_whole, last_uses)
        first = max(end, first + 1)


def _end_of_run(code: Code, first: int, end: int) -> int:
    """Lanes go through a run a few at a time, which no store to shared memory may make visible."""
    lanes, logs = code.variant.lanes, code.variant.log_level is not LogLevel.OFF
    end = min(end, first + (LONGEST_LOGGED_RUN if logs else LONGEST_RUN))
    has_access = has_store = False
    logged_bytes = 0
    for pc in range(first, end):
        row, handler = code.instruction_table[pc], code.handlers[pc]
        logged_bytes += row.logged_bytes * logs
        if row.kind not in _FUSED_KINDS or row.polls or logged_bytes > MOST_LOGGED_BYTES:
            return pc
        if handler and handler.job is Job.LIBRARY:
            return pc
        if row.size and row.space != AddressSpace.PRIVATE and lanes_at_once(lanes) < lanes:
            if has_store or (has_access and row.kind is Kind.STORE):
                return pc
            has_access, has_store = True, row.kind is Kind.STORE
    return end


def _describe(code: Code, pcs: range, is_whole: bool, last_uses: dict[ir.Operand, int]) -> Run:
    def place(operand: ir.Operand) -> Place:
        if isinstance(operand, ir.Constant):
            return Place(0, operand.type, operand.bits)
        return Place(code.places[operand], operand.type)

    level, steps, payload = code.variant.log_level, [], 0
    for pc in pcs:
        instruction, row = code.instructions[pc], code.instruction_table[pc]
        result, is_temporary = instruction.result, instruction.result in code.temporaries
        operands = code.operand_table[row.first_operand : row.first_operand + row.operand_count]
        detail: Access | Query | Shuffle | None = None
        match instruction:
            case ir.Access():
                detail = Access(place(instruction.pointer), instruction.space)
            case ir.Query():
                detail = Query(row.quantity, row.dimension, row.item_value)
            case ir.Shuffle():
                detail = Shuffle(instruction.picks)
        steps.append(
            Step(
                code.handlers[pc],
                tuple(map(place, code.handler_inputs[pc])),
                place(result) if result else None,
                bool(result and (not is_temporary or last_uses.get(result, pc) >= pcs.stop)),
                is_temporary,
                payload,
                tuple(
                    (entry.log_offset, place(operand))
                    for entry, operand in zip(operands, instruction.operands, strict=True)
                    if entry.log_level <= level
                ),
                detail,
            )
        )
        payload += row.logged_bytes if level is not LogLevel.OFF else 0
    return Run(code.variant.lanes, is_whole, level is not LogLevel.OFF, tuple(steps), payload)
