"""The order that a sub-group's barriers give among its lanes. A sub-group is a warp."""

from typing import NamedTuple

from simtlab.simulator.checks.epochs import SPACES
from simtlab.simulator.checks.pages import lazy_integers
from simtlab.simulator.native import Integers, Row, Table, native, new_table
from simtlab.simulator.native.primitives import address_of, fill_bytes, has_lane, lowest_lane


class WarpClock(Row):
    met: int  # The time of the last barrier of all its lanes
    partly_met: int  # Likewise of only some, or 0 if `pairs` is all zero


class WarpBarriers(NamedTuple):
    clocks: Table[WarpClock]  # [slot, warp, space]
    # [slot, warp, space, lane, other lane]: a vector clock for each lane, for barriers with a mask
    pairs: Integers


def track_warp_barriers(slots: int, warps: int, lanes: int) -> WarpBarriers:
    pairs = lazy_integers(slots, warps, SPACES, lanes, lanes)
    return WarpBarriers(new_table(WarpClock, slots, warps, SPACES), pairs)


@native
def start_warps(barriers: WarpBarriers, slot: int) -> None:
    for warp in range(barriers.clocks.shape[1]):
        for space in range(SPACES):
            clock, pairs = barriers.clocks[slot, warp, space], barriers.pairs[slot, warp, space]
            if clock.partly_met:
                fill_bytes(address_of(pairs), 0, pairs.size * pairs.itemsize)
            clock.met = clock.partly_met = 0


@native
def meet_partly(pairs: Integers, members: int, now: int) -> None:
    """Each member comes after all that any of them came after."""
    lanes, joined = pairs.shape[0], pairs[lowest_lane(members)]
    for lane in range(lanes):
        if has_lane(members, lane):
            for other in range(lanes):
                joined[other] = max(joined[other], pairs[lane, other])
            joined[lane] = now
    for lane in range(lanes):
        if has_lane(members, lane):
            for other in range(lanes):
                pairs[lane, other] = joined[other]


@native
def have_met(
    barriers: WarpBarriers, slot: int, space: int, item: int, other: int, time: int
) -> bool:
    """Whether such a barrier puts what `other` did at `time` before what `item` does now."""
    lanes = barriers.pairs.shape[-1]
    warp = item // lanes
    if other // lanes != warp:
        return False
    clock = barriers.clocks[slot, warp, space]
    if time < clock.met or time >= clock.partly_met:
        return bool(time < clock.met)
    return bool(time < barriers.pairs[slot, warp, space, item % lanes, other % lanes])
