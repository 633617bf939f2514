"""The plain schedule: one group at a time, its warps taking turns.

A group that keeps polling may be waiting for another. So it makes way, if there are more slots.

The timing model replaces this schedule with its own. Where the slices of a run begin and end
changes nothing here, so the debugger can replay any run one instruction at a time.
"""

from simtlab.simulator.engine.core import run_warp
from simtlab.simulator.engine.groups import start_group
from simtlab.simulator.engine.state import EngineState, Kind, Stop, WarpStatus
from simtlab.simulator.native import native

TURN = 4096
# Past this many steps, a warp gives way only if it may be waiting for another. So one warp of an
# endless loop reaches the step limit alone, rather than all of them together.
STEPS_BEFORE_KEEPING_TURN = 1 << 18
STEPS_BEFORE_MAKING_WAY = 1 << 18  # Of warps that poll, for a group that is alone
# Work that a slice may do beyond its budget of steps
SPARE_WORK = 1 << 20

# The Park-Miller generator
RANDOM_MULTIPLIER = 48271
RANDOM_MODULUS = (1 << 31) - 1


@native
def run_groups(engine: EngineState, budget: int) -> int:
    """Go on with the plain schedule for at most `budget` instructions. Gives 1 at its end."""
    return _run(engine, -1, budget)


@native
def finish_group(engine: EngineState, slot: int, budget: int) -> int:
    """Likewise for the group in `slot` alone."""
    return _run(engine, slot, budget)


@native
def next_warp(engine: EngineState) -> int:
    """The warp that the plain schedule runs next, or -1 at its end."""
    slot = _choose_slot(engine)
    return _choose_warp(engine, slot) if slot >= 0 else -1


@native
def run_trips(engine: EngineState, slot: int) -> None:
    """Each warp of a group runs until it goes back to the start of a loop, or has to stop."""
    count = engine.geometry.warps_per_group
    for number in range(slot * count, (slot + 1) * count):
        warp, pc = engine.warps[number], -1
        while warp.status == WarpStatus.READY and warp.pc > pc:
            if engine.control[0].stop != Stop.NONE:
                return
            pc = warp.pc
            run_warp(engine, number, 1)
            if engine.instructions[pc].kind == Kind.BARRIER and warp.status == WarpStatus.READY:
                return  # All leave a barrier in step, or else the last to come would drift ahead.


@native
def _run(engine: EngineState, only_slot: int, budget: int) -> int:
    control = engine.control[0]
    last_step, last_work = control.steps + budget, control.work + budget + SPARE_WORK
    while control.steps < last_step and control.work < last_work:
        if control.stop != Stop.NONE or control.printing_warps:
            break
        slot = only_slot if only_slot >= 0 else _choose_slot(engine)
        if slot < 0 or engine.slots[slot].group < 0:
            return 1
        number = _choose_warp(engine, slot)
        steps = run_warp(engine, number, min(control.turn_left, last_step - control.steps))
        control.turn_left -= steps
        control.slot_steps_left -= steps * engine.warps[number].has_polled
    return 0


@native
def _choose_slot(engine: EngineState) -> int:
    """The slot whose turn it is, its group being started if need be, or -1 when all have run."""
    control, count = engine.control[0], engine.slots.size
    is_running = engine.slots[control.current_slot].group >= 0
    if is_running and (control.slot_steps_left > 0 or count == 1):
        return control.current_slot
    slot = _start_next_group(engine)
    if slot < 0:
        for distance in range(1, count + 1):
            if engine.slots[(control.current_slot + distance) % count].group >= 0:
                slot = (control.current_slot + distance) % count
                break
    if slot >= 0:
        is_alone = control.groups_started == control.groups_finished + 1
        control.slot_steps_left = STEPS_BEFORE_MAKING_WAY if is_alone else TURN
        if slot != control.current_slot:
            control.current_slot, control.current_warp = slot, -1
    return slot


@native
def _start_next_group(engine: EngineState) -> int:
    """Gives its slot, or -1 if none can start."""
    control, chosen = engine.control[0], -1
    if control.groups_started == control.group_count:
        return -1
    for number in range(engine.slots.size):
        slot = engine.slots[number]
        if slot.group < 0 and not control.is_static:
            chosen = number
            break
        is_earliest = chosen < 0 or slot.next_group < engine.slots[chosen].next_group
        if slot.group < 0 and slot.next_group < slot.end_group and is_earliest:
            chosen = number
    if chosen < 0:
        return -1
    if control.is_static:
        group = engine.slots[chosen].next_group
        engine.slots[chosen].next_group += control.group_step
    else:
        group = control.next_group
        control.next_group = (group + control.group_step) % engine.geometry.group_count
    start_group(engine, chosen, group)
    control.groups_started += 1
    return chosen


@native
def _choose_warp(engine: EngineState, slot: int) -> int:
    """The warp whose turn it is. A group that is not finished always has one ready."""
    control, count = engine.control[0], engine.geometry.warps_per_group
    first, index = slot * count, control.current_warp
    if index >= 0 and engine.warps[first + index].status == WarpStatus.READY:
        warp = engine.warps[first + index]
        keeps_turn = warp.steps >= STEPS_BEFORE_KEEPING_TURN and not warp.has_polled
        if control.turn_left == 0 and keeps_turn:
            control.turn_left = TURN
        if control.turn_left > 0:
            return first + int(index)

    index += 1
    control.turn_left = TURN
    if control.random:
        index = _random_below(engine, count)
        # Short turns interleave single accesses, and long ones let a warp run far ahead.
        control.turn_left = 1 + _random_below(engine, TURN >> _random_below(engine, 12))
    while engine.warps[first + index % count].status != WarpStatus.READY:
        index += 1
    control.current_warp = index % count
    engine.warps[first + index % count].has_polled = 0
    return first + int(index % count)


@native
def _random_below(engine: EngineState, limit: int) -> int:
    control = engine.control[0]
    control.random = control.random * RANDOM_MULTIPLIER % RANDOM_MODULUS
    return int(control.random % limit)
