"""Divergence and reconvergence within a warp.

Lanes that disagree at a branch part, and the warp always runs those with the lowest pc. Blocks are
laid out so that a join follows its arms and an exit follows its loop, so lanes that get ahead wait
there until the rest arrive. A stack of post-dominators would rejoin them later, or never: one
`return` inside an `if` moves its post-dominator to the end of the kernel, past any barrier.

So lanes that spin, waiting for others of their own warp, would spin for ever. In a kernel whose
lanes are independent, they go to sleep instead until the others have had a turn.
"""

from simtlab.simulator.engine.state import EngineState, Instruction, Warp
from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import (
    as_index,
    has_lane,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)

NO_PC = 1 << 62
SPINS_BEFORE_SLEEPING = 16


@native
def set_lane_pcs(engine: EngineState, number: int, mask: int, pc: int) -> None:
    lane_pcs = engine.lane_pcs[number]
    for lane in range(engine.geometry.lanes):
        lane_pcs[lane] = pc if has_lane(mask, lane) else lane_pcs[lane]


@native
def pc_of_lane(engine: EngineState, number: int, lane: int) -> int:
    """For one that is not active."""
    for depth in range(engine.warps[number].paths):
        if has_lane(engine.paths[number, depth].mask, lane):
            return engine.paths[number, depth].pc
    return int(engine.lane_pcs[number, lane])


@native_inline
def branch(engine: EngineState, warp: Warp, instruction: Instruction, taken: int) -> int:
    """Send the active lanes on, and give the pc to run next."""
    earlier, later = instruction.target, instruction.other_target
    leaders, others = taken, warp.active & ~taken
    if leaders == 0 or (others != 0 and later < earlier):
        earlier, later, leaders, others = later, earlier, others, leaders
    if others:
        _park(engine, warp, others, later)
        warp.active = leaders
    return jump(engine, warp, earlier)


@native_inline
def jump(engine: EngineState, warp: Warp, target: int) -> int:
    if target < warp.earliest_parked_pc:
        return target
    _park(engine, warp, warp.active, target)
    return resume_earliest(engine, warp)


@native
def _park(engine: EngineState, warp: Warp, mask: int, pc: int) -> None:
    paths, depth = engine.paths[warp.number, :], as_index(warp.paths)
    while depth > 0 and paths[depth - 1].pc < pc:
        depth -= 1
    if depth > 0 and paths[depth - 1].pc == pc:
        paths[depth - 1].mask |= mask
    else:
        for above in range(as_index(warp.paths), depth, -1):
            paths[above] = paths[above - 1]
        paths[depth].pc, paths[depth].mask = pc, mask
        warp.paths += 1
    warp.parked |= mask
    warp.earliest_parked_pc = min(warp.earliest_parked_pc, pc)


@native
def resume_earliest(engine: EngineState, warp: Warp) -> int:
    """Make the earliest of the parked lanes the active ones, and give their pc."""
    warp.paths -= 1
    path = engine.paths[warp.number, warp.paths]
    warp.active = path.mask
    warp.parked &= ~path.mask
    warp.earliest_parked_pc = engine.paths[warp.number, warp.paths - 1].pc if warp.paths else NO_PC
    return path.pc


@native_apart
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
            return resume_earliest(engine, warp)
    if warp.sleeping and (
        is_tired or pc <= warp.sleeping_pc or engine.instructions[pc].needs_partners
    ):
        wake_lanes(engine, number)
        return jump(engine, warp, pc)
    return pc


@native
def wake_lanes(engine: EngineState, number: int) -> None:
    warp = engine.warps[number]
    _park_each(engine, warp, warp.sleeping, 0)
    warp.sleeping = 0


@native
def release_lanes(engine: EngineState, number: int, waiting: int) -> int:
    """Move each waiting lane past the barrier that it is at, and give the pc to run next."""
    _park_each(engine, engine.warps[number], waiting, 1)
    return resume_earliest(engine, engine.warps[number])


@native_apart
def _park_each(engine: EngineState, warp: Warp, lanes: int, distance: int) -> None:
    """So far beyond where it has stopped."""
    while lanes:
        lane = lowest_lane(lanes)
        lanes = without_lowest_lane(lanes)
        _park(engine, warp, lane_bit(lane), engine.lane_pcs[warp.number, lane] + distance)
