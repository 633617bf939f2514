"""Runs the plain schedule one instruction at a time, until something of interest happens."""

from enum import IntEnum
from typing import NamedTuple

from simtlab.simulator.engine.access import host_address
from simtlab.simulator.engine.log import logged_integer, operand_address
from simtlab.simulator.engine.shapes import is_plausible, logged_shape
from simtlab.simulator.engine.state import EngineState, Event, Kind, Warp
from simtlab.simulator.engine.transfers import next_run
from simtlab.simulator.native import Bytes, Hook, Integers, Row, Table, call_hook, native
from simtlab.simulator.native.primitives import has_lane, lowest_lane, without_lowest_lane

ANY_GROUP = -1

# The bits of `marks`: stop before this instruction when it is about to be run by
MARK_ANYONE = 1
MARK_FOCUS = 2  # the work-item in focus


class Watch(Row):
    """A range of host addresses, which treats buffers, views, arrays and registers alike."""

    start: int
    end: int
    group: int  # Local and private memory and registers pass from group to group.
    writer: int  # The work-item that the last instruction wrote it for, or -1


class Query(Row):
    focus_group: int
    focus_item: int
    watch_count: int
    warp: int  # The one that is about to run, or that has just run
    has_new_problem: bool


class Halt(IntEnum):
    AT_LIMIT = 0
    AT_MARK = 1
    AFTER_STEP = 2  # It wrote watched bytes, met a new problem, or needs Python.
    AT_END = 3


class ScanState(NamedTuple):
    engine: EngineState
    next_warp: Hook[[]]
    run_groups: Hook[[int]]
    problem_count: Integers  # The checker's
    marks: Bytes  # [pc]
    watches: Table[Watch]
    query: Table[Query]  # One row


@native
def scan_until(scan: ScanState, last_step: int, passes_first_mark: int) -> int:
    engine, query = scan.engine, scan.query[0]
    control = engine.control[0]
    while True:
        number = call_hook(scan.next_warp)
        if number < 0:
            return Halt.AT_END.value
        query.warp = number
        warp = engine.warps[number]
        if control.steps >= last_step:
            return Halt.AT_LIMIT.value
        if not passes_first_mark and _is_marked(scan, warp):
            return Halt.AT_MARK.value
        passes_first_mark = 0

        group, problems = engine.slots[0].group, _problems(scan)
        call_hook(scan.run_groups, 1)
        query.has_new_problem = _problems(scan) != problems
        halts = query.has_new_problem or control.printing_warps != 0
        for index in range(query.watch_count):
            watch = scan.watches[index]
            watch.writer = -1
            if watch.group in (ANY_GROUP, group):
                _note_writer(engine, warp, watch)
            halts |= watch.writer >= 0
        # A transfer can take as long as many instructions, so Python gets to look up.
        if halts or engine.instructions[engine.events[0].pc].kind == Kind.TRANSFER:
            return Halt.AFTER_STEP.value


@native
def _problems(scan: ScanState) -> int:
    control = scan.engine.control[0]
    return int(scan.problem_count[0] + control.distinct_faults + control.stopped_warp)


@native
def _is_marked(scan: ScanState, warp: Warp) -> bool:
    query, mark = scan.query[0], scan.marks[warp.pc]
    if mark & MARK_FOCUS and scan.engine.slots[0].group == query.focus_group:
        lane = query.focus_item - warp.first_item
        if 0 <= lane < scan.engine.geometry.lanes and has_lane(warp.active, lane):
            return True
    return bool(mark & MARK_ANYONE)


@native
def _note_writer(engine: EngineState, warp: Warp, watch: Watch) -> None:
    """Of several lanes that write the watched bytes, the last is the one whose value stays."""
    event = engine.events[0]
    instruction = engine.instructions[event.pc]
    kind = instruction.kind
    if instruction.result >= 0:
        result = engine.operands[instruction.result]
        index = (watch.start - operand_address(engine, warp, result)) // result.element_size
        lanes = engine.geometry.lanes
        if 0 <= index < lanes * result.width and has_lane(event.mask, index % lanes):
            watch.writer = warp.first_item + index % lanes
    if kind != Kind.STORE and kind != Kind.ATOMIC and kind != Kind.TRANSFER:
        return
    remaining = event.effective
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        item = warp.first_item + lane
        if kind == Kind.TRANSFER:
            writes = _transfer_reaches(engine, event, lane, item, watch)
        else:
            pointer = logged_integer(event, engine.operands[instruction.first_operand], lane)
            pointer += instruction.offset
            writes = _reaches(engine, item, pointer, instruction.size, watch)
        if writes:
            watch.writer = item


@native
def _transfer_reaches(
    engine: EngineState, event: Event, lane: int, item: int, watch: Watch
) -> bool:
    shape = logged_shape(engine, event, lane)
    for plane in range(shape.planes if is_plausible(shape) else 0):
        byte = 0
        while byte < shape.size:
            target, _, length = next_run(engine, shape, plane, byte)
            if _reaches(engine, item, target, length, watch):
                return True
            byte += length
    return False


@native
def _reaches(engine: EngineState, item: int, pointer: int, size: int, watch: Watch) -> bool:
    start = host_address(engine, 0, item, pointer, size, False)
    return bool(start != 0 and start < watch.end and watch.start < start + size)
