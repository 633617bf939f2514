"""The engine's entry, and the plain schedule: one group at a time, its warps taking turns.

The timing model replaces this schedule with its own. Where the slices of a run begin and end
changes nothing here, so the debugger can replay any run one instruction at a time.
"""

from simtlab.simulator.engine.core import run_warp
from simtlab.simulator.engine.groups import start_group
from simtlab.simulator.engine.state import Command, EngineState, WarpStatus
from simtlab.simulator.native import native

TURN = 4096
# Past this many steps, a warp gives way only if it may be waiting for another. So one warp of an
# endless loop reaches the step limit alone, rather than all of them together.
STEPS_BEFORE_KEEPING_TURN = 1 << 18
# Work that a slice may do beyond its budget of steps
SPARE_WORK = 1 << 20

# The Park-Miller generator
RANDOM_MULTIPLIER = 48271
RANDOM_MODULUS = (1 << 31) - 1


@native
def engine_entry(engine: EngineState, command: int, a: int, b: int) -> int:
    if command == Command.START_GROUP:
        start_group(engine, a, b)
        return 0
    if command == Command.RUN_WARP:
        return run_warp(engine, a, b)
    if command == Command.NEXT_WARP:
        return next_warp(engine)
    return _run_slot(engine, b, a, command == Command.RUN_GROUPS)


@native
def run_groups(engine: EngineState, budget: int) -> int:
    """Go on with the plain schedule for at most `budget` instructions. Gives 1 at its end."""
    return _run_slot(engine, 0, budget, True)


@native
def finish_group(engine: EngineState, slot: int, budget: int) -> int:
    """Likewise, but only until the group in `slot` ends."""
    return _run_slot(engine, slot, budget, False)


@native
def next_warp(engine: EngineState) -> int:
    """The warp that the plain schedule runs next, or -1 at its end."""
    return _choose_warp(engine, 0) if _fill_slot(engine, 0) else -1


@native
def _run_slot(engine: EngineState, slot: int, budget: int, refills: bool) -> int:
    """Gives 1 when nothing is left to run."""
    control = engine.control[0]
    last_step, last_work = control.steps + budget, control.work + budget + SPARE_WORK
    while control.steps < last_step and control.work < last_work:
        if control.exhausted_warp >= 0 or control.printing_warps:
            break
        if not (_fill_slot(engine, slot) if refills else engine.slots[slot].group >= 0):
            return 1
        number = _choose_warp(engine, slot)
        turn = min(control.turn_left, last_step - control.steps)
        control.turn_left -= run_warp(engine, number, turn)
    return 0


@native
def _fill_slot(engine: EngineState, slot: int) -> bool:
    """Start the next group if the slot is free. Gives whether it now holds one."""
    control = engine.control[0]
    if engine.slots[slot].group < 0:
        if control.groups_started == control.group_count:
            return False
        start_group(engine, slot, control.next_group)
        control.groups_started += 1
        control.next_group += control.group_step
        control.next_group %= engine.geometry.group_count
    return True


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
