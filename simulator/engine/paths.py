"""Divergence and reconvergence within a warp.

Lanes that disagree at a branch part, and the warp always runs those with the lowest pc. Blocks are
laid out so that a join follows its arms and an exit follows its loop, so lanes that get ahead wait
there until the rest arrive. A stack of post-dominators would rejoin them later, or never: one
`return` inside an `if` moves its post-dominator to the end of the kernel, past any barrier.

So lanes that spin, waiting for others of their own warp, would spin for ever. In a kernel whose
lanes are independent, they go to sleep instead until the others have had a turn.
"""

from simtlab.simulator.engine.state import EngineState, Instruction
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import has_lane, lane_bit

NO_PC = 1 << 62
SPINS_BEFORE_SLEEPING = 16


@native
def set_lane_pcs(engine: EngineState, number: int, mask: int, pc: int) -> None:
    lane_pcs = engine.lane_pcs[number]
    for lane in range(engine.geometry.lanes):
        lane_pcs[lane] = pc if has_lane(mask, lane) else lane_pcs[lane]


@native
def branch(engine: EngineState, number: int, instruction: Instruction, taken: int) -> int:
    """Send the active lanes on, and give the pc to run next."""
    warp = engine.warps[number]
    earlier, later = instruction.target, instruction.other_target
    leaders, others = taken, warp.active & ~taken
    if leaders == 0 or (others != 0 and later < earlier):
        earlier, later, leaders, others = later, earlier, others, leaders
    if others:
        _park(engine, number, others, later)
        warp.active = leaders
    return jump(engine, number, earlier)


@native
def jump(engine: EngineState, number: int, target: int) -> int:
    warp = engine.warps[number]
    if target < warp.earliest_parked_pc:
        return target
    _park(engine, number, warp.active, target)
    return resume_earliest(engine, number)


@native
def _park(engine: EngineState, number: int, mask: int, pc: int) -> None:
    warp = engine.warps[number]
    set_lane_pcs(engine, number, mask, pc)
    warp.parked |= mask
    warp.earliest_parked_pc = min(warp.earliest_parked_pc, pc)


@native
def resume_earliest(engine: EngineState, number: int) -> int:
    """Make the earliest of the parked lanes the active ones, and give their pc."""
    warp = engine.warps[number]
    lane_pcs = engine.lane_pcs[number]
    pc: int = warp.earliest_parked_pc
    active = 0
    for lane in range(engine.geometry.lanes):
        active |= lane_bit(lane) if lane_pcs[lane] == pc else 0
    warp.active = active & warp.parked
    warp.parked &= ~active
    _find_earliest_parked(engine, number)
    return pc


@native
def share_the_warp(engine: EngineState, number: int, left: int, pc: int) -> int:
    """The warp has gone from the terminator at `left` to `pc`. Gives the pc to run instead."""
    warp = engine.warps[number]
    is_spinning = pc <= left and engine.instructions[left].closes_polling_loop
    if is_spinning:
        warp.spins = warp.spins + 1 if warp.active == warp.spinning else 1
        warp.spinning = warp.active
    is_tired = is_spinning and warp.spins == SPINS_BEFORE_SLEEPING
    if is_tired:
        warp.spins = 0
        if warp.parked and not engine.instructions[warp.earliest_parked_pc].needs_partners:
            set_lane_pcs(engine, number, warp.active, pc)
            warp.sleeping, warp.sleeping_pc = warp.sleeping | warp.active, pc
            return resume_earliest(engine, number)
    if warp.sleeping and (
        is_tired or pc <= warp.sleeping_pc or engine.instructions[pc].needs_partners
    ):
        wake_lanes(engine, number)
        return jump(engine, number, pc)
    return pc


@native
def wake_lanes(engine: EngineState, number: int) -> None:
    warp = engine.warps[number]
    if warp.sleeping:
        warp.parked, warp.sleeping = warp.parked | warp.sleeping, 0
        _find_earliest_parked(engine, number)


@native
def release_lanes(engine: EngineState, number: int, waiting: int) -> int:
    """Move each waiting lane past the barrier that it is at, and give the pc to run next."""
    for lane in range(engine.geometry.lanes):
        if has_lane(waiting, lane):
            engine.lane_pcs[number, lane] += 1
    engine.warps[number].parked |= waiting
    _find_earliest_parked(engine, number)
    return resume_earliest(engine, number)


@native
def _find_earliest_parked(engine: EngineState, number: int) -> None:
    parked = engine.warps[number].parked
    lane_pcs = engine.lane_pcs[number]
    earliest = NO_PC
    if parked:
        for lane in range(engine.geometry.lanes):
            earliest = min(earliest, lane_pcs[lane] if has_lane(parked, lane) else NO_PC)
    engine.warps[number].earliest_parked_pc = earliest
