"""Exchanges among the lanes of a warp: shuffles, ballots, reductions and sub-group barriers.

Lanes that have parted join again where their paths meet (see paths.py), so those that are active at
a collective are all that will come to it. Only at a barrier do lanes ever wait for others.
"""

from simtlab.simulator.engine.access import count_fault
from simtlab.simulator.engine.log import operand_address
from simtlab.simulator.engine.paths import (
    pc_of_lane,
    release_lanes,
    resume_earliest,
    set_lane_pcs,
    wake_lanes,
)
from simtlab.simulator.engine.state import EngineState, Event, FaultKind, Instruction, Warp
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    address_of,
    call_address,
    count_lanes,
    first_lanes,
    has_lane,
    is_below,
    lane_bit,
    lowest_lane,
    read_i32,
    read_i64,
    read_integer,
    without_lowest_lane,
    write_integer,
)


@native
def _address(engine: EngineState, warp: Warp, operand: int) -> int:
    return operand_address(engine, warp, engine.operands[operand])


@native
def _partners(engine: EngineState, warp: Warp, instruction: Instruction, lane: int) -> int:
    return read_i64(_address(engine, warp, instruction.member_mask), lane) & warp.active


@native
def ballot(engine: EngineState, warp: Warp, instruction: Instruction) -> None:
    """Into `lane_words`."""
    conditions, votes = _address(engine, warp, instruction.first_operand), 0
    for lane in range(engine.geometry.lanes):
        votes |= lane_bit(lane) if read_i32(conditions, lane) else 0
    for lane in range(engine.geometry.lanes):
        engine.lane_words[lane] = votes & _partners(engine, warp, instruction, lane)


@native
def read_lanes(engine: EngineState, warp: Warp, instruction: Instruction) -> int:
    """Gives the lanes whose source is a partner."""
    lanes, value = engine.geometry.lanes, engine.operands[instruction.first_operand]
    sources, found = _address(engine, warp, instruction.first_operand + 1), 0
    for lane in range(lanes):
        source = read_i32(sources, lane)
        if is_below(source, lanes) and has_lane(_partners(engine, warp, instruction, lane), source):
            found |= lane_bit(lane)
        engine.lane_words[lane] = source
    found &= warp.active
    values, results = (
        operand_address(engine, warp, value),
        _address(engine, warp, instruction.result),
    )
    for component in range(value.width):
        first = component * lanes
        for lane in range(lanes):  # The result may be the register that holds the values.
            engine.scratch_words[lane] = read_integer(values, first + lane, value.element_size)
        for lane in range(lanes):
            if has_lane(warp.active, lane):
                word = engine.scratch_words[engine.lane_words[lane]] if has_lane(found, lane) else 0
                write_integer(results, first + lane, value.element_size, word)
    return found


@native
def reduce(engine: EngineState, warp: Warp, instruction: Instruction) -> None:
    """The instruction's handler is for one lane, and combines two scratch words into the first."""
    size = engine.operands[instruction.result].element_size
    values = _address(engine, warp, instruction.first_operand)
    identities = _address(engine, warp, instruction.first_operand + 1)
    words, combined, remaining = engine.scratch_words, 0, warp.active
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        wanted = _partners(engine, warp, instruction, lane)
        if instruction.is_scan:
            wanted &= first_lanes(lane + instruction.is_inclusive)
        # The previous lane's total usually needs one more value, or none.
        pending = wanted & ~combined
        if combined & ~wanted or (pending and combined & ~first_lanes(lowest_lane(pending))):
            combined, pending = 0, wanted
        while pending:
            other = lowest_lane(pending)
            pending = without_lowest_lane(pending)
            words[1 if combined else 0] = read_integer(values, other, size)
            if combined:
                places = instruction.handler_arguments
                call_address(instruction.handler, address_of(words), 0, places, 1, 0)
            combined |= lane_bit(other)
        engine.lane_words[lane] = words[0] if combined else read_integer(identities, lane, size)
    results = _address(engine, warp, instruction.result)
    for lane in range(engine.geometry.lanes):
        if has_lane(warp.active, lane):
            write_integer(results, lane, size, engine.lane_words[lane])


@native
def check_attendance(engine: EngineState, number: int, pc: int) -> None:
    """Record a fault unless all the lanes that must run this collective are active."""
    warp = engine.warps[number]
    absent = _expected_lanes(engine, number, pc) & ~warp.active
    if absent:
        _record_absence(engine, number, pc, warp.active, absent)


@native
def _expected_lanes(engine: EngineState, number: int, pc: int) -> int:
    """Those in any active lane's mask. A lane that is missing from its own is a fault."""
    warp, instruction = engine.warps[number], engine.instructions[pc]
    masks, expected, unlisted = _address(engine, warp, instruction.member_mask), 0, 0
    for lane in range(engine.geometry.lanes):
        if has_lane(warp.active, lane):
            expected |= read_i64(masks, lane)
            unlisted |= lane_bit(lane) & ~read_i64(masks, lane)
    if unlisted:
        fault = engine.faults[pc, FaultKind.OUTSIDE_OWN_MASK.value]
        group = engine.slots[warp.slot].group
        count_fault(engine, fault, group, warp.first_item + lowest_lane(unlisted))
    expected &= warp.lanes
    if instruction.excuses_finished:
        expected &= ~finished_lanes(engine, number)
    return expected


@native
def finished_lanes(engine: EngineState, number: int) -> int:
    """Those that have returned, or have nothing left to do but that."""
    warp, finished = engine.warps[number], 0
    remaining = warp.lanes & ~warp.active
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        if engine.instructions[pc_of_lane(engine, number, lane)].only_returns:
            finished |= lane_bit(lane)
    return finished


@native
def _record_absence(engine: EngineState, number: int, pc: int, present: int, absent: int) -> None:
    warp, lane = engine.warps[number], lowest_lane(absent)
    fault = engine.faults[pc, FaultKind.COLLECTIVE_DIVERGENCE.value]
    if count_fault(engine, fault, engine.slots[warp.slot].group, warp.first_item + lane):
        fault.arrived_items, fault.expected_items = (
            count_lanes(present),
            count_lanes(present | absent),
        )
        fault.other_pc = pc_of_lane(engine, number, lane)


@native
def meet_at_warp_barrier(engine: EngineState, number: int, event: Event, pc: int) -> int:
    """For CUDA's kind, at which lanes may meet from different calls. Gives the next pc."""
    warp = engine.warps[number]
    wake_lanes(engine, number)
    warp.awaited |= _expected_lanes(engine, number, pc)
    warp.at_warp_barrier |= warp.active
    set_lane_pcs(engine, number, warp.active, pc)
    absent = warp.awaited & ~warp.at_warp_barrier & ~finished_lanes(engine, number)
    event.effective = 0
    if absent & warp.parked:
        return resume_earliest(engine, warp)
    event.effective = warp.at_warp_barrier
    return open_warp_barrier(engine, number, absent)


@native
def open_warp_barrier(engine: EngineState, number: int, absent: int) -> int:
    """Let the waiting lanes go on, although the `absent` never came. Gives the next pc."""
    warp = engine.warps[number]
    waiting = warp.at_warp_barrier
    if absent:
        pc = engine.lane_pcs[number, lowest_lane(waiting)]
        _record_absence(engine, number, pc, waiting, absent)
    warp.at_warp_barrier = warp.awaited = 0
    return release_lanes(engine, number, waiting)
