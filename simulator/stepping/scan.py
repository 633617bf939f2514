"""Runs the plain schedule one instruction at a time, until something of interest happens."""

from enum import IntEnum
from typing import NamedTuple

from simtlab.simulator.engine.access import host_address
from simtlab.simulator.engine.log import logged_integer, operand_address
from simtlab.simulator.engine.shapes import is_plausible, logged_shape
from simtlab.simulator.engine.state import EngineState, Event, Kind, Operand, Warp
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
    on_write: bool
    on_read: bool
    # The lanes in which the last instruction made such an access
    writers: int
    readers: int


class Query(Row):
    focus_group: int
    focus_item: int
    watch_count: int
    warp: int  # The one that is about to run, or that has just run
    has_new_problem: bool


class Halt(IntEnum):
    AT_LIMIT = 0
    AT_MARK = 1
    AFTER_STEP = 2  # It accessed watched bytes, met a new problem, or needs Python.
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
            is_live = watch.group in (ANY_GROUP, group)
            watch.writers = (
                _accessors(engine, warp, watch, True) if is_live and watch.on_write else 0
            )
            watch.readers = (
                _accessors(engine, warp, watch, False) if is_live and watch.on_read else 0
            )
            halts |= watch.writers != 0 or watch.readers != 0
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
def _accessors(engine: EngineState, warp: Warp, watch: Watch, writes: bool) -> int:
    """The lanes in which the last instruction wrote, or read, the watched bytes."""
    event = engine.events[0]
    instruction = engine.instructions[event.pc]
    first = instruction.result if writes else instruction.first_operand
    count = int(instruction.result >= 0) if writes else instruction.operand_count
    lanes = 0
    for index in range(first, first + count):
        lanes |= event.mask & _lane_in_register(engine, warp, engine.operands[index], watch)
    kind, plain_access = instruction.kind, Kind.STORE if writes else Kind.LOAD
    if kind != plain_access and kind != Kind.ATOMIC and kind != Kind.TRANSFER:
        return lanes
    remaining = event.effective
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        item = warp.first_item + lane
        if kind == Kind.TRANSFER:
            reaches = _transfer_reaches(engine, event, lane, item, watch, writes)
        else:
            pointer = logged_integer(event, engine.operands[instruction.first_operand], lane)
            reaches = _reaches(engine, item, pointer + instruction.offset, instruction.size, watch)
        if reaches:
            lanes |= 1 << lane
    return lanes


@native
def _lane_in_register(engine: EngineState, warp: Warp, operand: Operand, watch: Watch) -> int:
    """The bit of the lane whose part of the operand is watched, or 0."""
    index = (watch.start - operand_address(engine, warp, operand)) // operand.element_size
    lanes = engine.geometry.lanes
    return 1 << index % lanes if 0 <= index < lanes * operand.width else 0


@native
def _transfer_reaches(
    engine: EngineState, event: Event, lane: int, item: int, watch: Watch, writes: bool
) -> bool:
    shape = logged_shape(engine, event, lane)
    for plane in range(shape.planes if is_plausible(shape) else 0):
        byte = 0
        while byte < shape.size:
            target, source, length = next_run(engine, shape, plane, byte)
            if _reaches(engine, item, target if writes else source, length, watch):
                return True
            byte += length
    return False


@native
def _reaches(engine: EngineState, item: int, pointer: int, size: int, watch: Watch) -> bool:
    start = host_address(engine, 0, item, pointer, size, False)
    return bool(start != 0 and start < watch.end and watch.start < start + size)
