"""Which accesses happen before which, judged by barriers, fences and atomics alone.

Each group has a clock, which ticks at its barriers and fences. An access is remembered as one
integer, its *stamp*: from the top down its group, time, work-item, pc + 1 and a few flags. An
*epoch* is the time since the last barrier that fenced the address space.

Atomics order accesses too, as locks and tickets need. A work-item *releases* its fenced accesses
with its next atomic, and another *acquires* them with an atomic on the same address whose result
decides a branch. In place of vector clocks, addresses are hashed onto the bits of a mask of
*channels*. That can miss a race, but never invents one.
"""

from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.steps import Action
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Integers, Row, Table, row_type
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import has_lane, is_below, lane_bit

FLAG_BITS = 3
STAMP_BITS = 62
FEWEST_TIME_BITS = 12

LOCAL_FENCE = int(ir.FenceFlag.LOCAL)
GLOBAL_FENCE = int(ir.FenceFlag.GLOBAL)

# The channels above these are for local atomics, which mean nothing to another group.
GLOBAL_CHANNELS = 32

CLOCK = row_type(
    "group",
    "time",
    "local_epoch",  # The time at which each began
    "global_epoch",
    "last_barrier",  # Whatever its flags
    "last_meeting",  # In wait_group_events
    "local_kinds",  # A bit for each AccessKind that local memory has seen in this epoch
    "flags",  # Those that all arrivals at the coming barrier have passed
    "is_meeting",
    "has_fenced",  # Whether any work-item has
    "acquired",  # The channels that all work-items have, by way of a barrier
    "acquired_by_some",
)

# For a work-item in one address space, or for a whole group. The first three are times before which
# its accesses are fenced, are also past a barrier, and are released.
RELEASE = row_type("fenced", "shared", "released", "last_atomic", "channels")


class Layout(NamedTuple):
    """Where the fields of a stamp begin."""

    item_shift: int
    time_shift: int
    group_shift: int


class Ordering(NamedTuple):
    layout: Layout
    group_size: int
    has_fences: int
    has_acquirers: int
    clocks: Table  # [slot]
    # The rest have rows only for kernels that need them.
    local_releases: Table  # [slot * group_size + item]
    global_releases: Table  # [group * group_size + item]
    group_releases: Table  # [group]
    acquired: Integers  # [slot, item]
    inflows: Integers  # [channel]: what those who released on it had acquired


class Moment(NamedTuple):
    """What a group needs to place a stamp from one address space in time."""

    group_start: int  # The lowest stamps of the group,
    epoch_start: int  # of its epoch,
    group_end: int  # and of the next group
    item_mask: int
    is_global: bool


def keep_order(engine: Engine, steps: Table) -> Ordering:
    ndrange, slots = engine.launch.ndrange, engine.state.slots.size
    size = ndrange.group_size
    item_shift = FLAG_BITS + steps.size.bit_length()
    time_shift = item_shift + size.bit_length()  # One more than the work-items: see transfers.py
    group_shift = STAMP_BITS - (ndrange.group_count - 1).bit_length()
    # A launch with too many groups for this would never end, so their numbers may wrap.
    layout = Layout(item_shift, time_shift, max(group_shift, time_shift + FEWEST_TIME_BITS))
    groups = min(ndrange.group_count, 1 << STAMP_BITS - layout.group_shift)
    has_fences = int((steps["action"] == Action.FENCE).any())
    has_barriers = (steps["action"] == Action.BARRIER).any()
    has_acquirers = int(steps["acquires"].any() and (has_fences or has_barriers))

    def releases(count: int) -> Table:
        return lazy_zeros(count * RELEASE.itemsize, is_sparse=True).view(RELEASE)

    return Ordering(
        layout,
        size,
        has_fences,
        has_acquirers,
        clocks=np.zeros(slots, CLOCK),
        local_releases=releases(slots * size * has_fences),
        global_releases=releases(groups * size * has_fences),
        group_releases=releases(groups * has_acquirers),
        acquired=np.zeros((slots, size * has_acquirers), np.int64),
        inflows=np.zeros(2 * GLOBAL_CHANNELS, np.int64),
    )


@native
def start_clock(order: Ordering, slot: int, group: int) -> None:
    clock = order.clocks[slot]
    clock["group"] = group & (1 << STAMP_BITS - order.layout.group_shift) - 1
    clock["time"] = clock["local_epoch"] = clock["global_epoch"] = 1
    clock["last_barrier"] = clock["last_meeting"] = clock["local_kinds"] = 0
    clock["flags"] = LOCAL_FENCE | GLOBAL_FENCE
    clock["acquired"] = clock["acquired_by_some"] = 0
    for item in range(order.group_size * clock["has_fenced"]):
        release = order.local_releases[slot * order.group_size + item]
        release["fenced"] = release["shared"] = release["released"] = 0
        release["last_atomic"] = release["channels"] = 0
    clock["has_fenced"] = 0
    for item in range(order.acquired.shape[1]):
        order.acquired[slot, item] = 0


@native
def _tick(layout: Layout, clock: Row) -> int:
    """Gives a time after all stamps so far. Should the clock run out, it is after all to come."""
    later: int = clock["time"] + 1
    clock["time"] = min(later, (1 << layout.group_shift - layout.time_shift) - 1)
    return later


@native
def pass_barrier(order: Ordering, slot: int) -> None:
    clock = order.clocks[slot]
    flags, now = clock["flags"], _tick(order.layout, clock)
    clock["flags"] = LOCAL_FENCE | GLOBAL_FENCE
    if clock["is_meeting"]:
        clock["last_meeting"] = now
    else:
        clock["last_barrier"] = now
    if flags & LOCAL_FENCE:
        clock["local_epoch"] = now
        clock["local_kinds"] = 0
    if flags & GLOBAL_FENCE:
        clock["global_epoch"] = now
    clock["acquired"] = clock["acquired_by_some"]
    for item in range(order.group_size * clock["has_fenced"]):
        for is_global in (False, True):
            release = _release_of(order, slot, clock["group"], item, is_global)
            if release["fenced"]:
                release["shared"] = release["fenced"]


@native
def _release_of(order: Ordering, slot: int, group: int, item: int, is_global: bool) -> Row:
    releases = order.global_releases if is_global else order.local_releases
    release: Row = releases[(group if is_global else slot) * order.group_size + item]
    return release


@native
def pass_fence(order: Ordering, warp: Row, lanes: int, flags: int) -> None:
    clock = order.clocks[warp["slot"]]
    clock["has_fenced"], now = 1, _tick(order.layout, clock)
    for lane in range(warp["lanes"]):
        for is_global in (False, True):
            if has_lane(lanes, lane) and flags & (GLOBAL_FENCE if is_global else LOCAL_FENCE):
                item = warp["first_item"] + lane
                _release_of(order, warp["slot"], clock["group"], item, is_global)["fenced"] = now


@native
def pass_atomic(
    order: Ordering, slot: int, item: int, position: int, is_global: bool, acquires: int
) -> None:
    clock = order.clocks[slot]
    number = position // 4 % (GLOBAL_CHANNELS - 1) + (0 if is_global else GLOBAL_CHANNELS)
    channel = lane_bit(number)
    order.inflows[number] |= order.acquired[slot, item] | clock["acquired"]
    if clock["has_fenced"]:
        for in_global_memory in (False, True):
            release = _release_of(order, slot, clock["group"], item, in_global_memory)
            if release["fenced"]:
                _release(release, release["fenced"], clock["time"], channel)
    if is_global and (clock["has_fenced"] or clock["global_epoch"] > 1):
        group = order.group_releases[clock["group"]]
        _release(group, clock["global_epoch"], clock["time"], channel)
    if acquires:
        order.acquired[slot, item] |= channel | order.inflows[number]
        clock["acquired_by_some"] |= order.acquired[slot, item]


@native
def _release(release: Row, until: int, now: int, channel: int) -> None:
    release["released"] = until
    release["last_atomic"] = now
    release["channels"] |= channel


@native
def moment_of(layout: Layout, clock: Row, is_global: bool) -> Moment:
    epoch = clock["global_epoch"] if is_global else clock["local_epoch"]
    start = clock["group"] << layout.group_shift
    return Moment(
        start,
        start + (epoch << layout.time_shift),
        start + (1 << layout.group_shift),
        (1 << layout.time_shift) - (1 << layout.item_shift),
        is_global,
    )


@native
def make_stamp(layout: Layout, group: int, time: int, item: int, pc: int) -> int:
    when = group << layout.group_shift | time << layout.time_shift
    return when | item << layout.item_shift | pc + 1 << FLAG_BITS


@native
def read_stamp(layout: Layout, stamp: int) -> tuple[int, int, int, int]:
    """Its group, time, work-item and pc."""
    return (
        stamp >> layout.group_shift,
        (stamp & (1 << layout.group_shift) - 1) >> layout.time_shift,
        (stamp & (1 << layout.time_shift) - 1) >> layout.item_shift,
        ((stamp & (1 << layout.item_shift) - 1) >> FLAG_BITS) - 1,
    )


@native
def is_in_epoch(moment: Moment, stamp: int) -> bool:
    return is_below(stamp - moment.epoch_start, moment.group_end - moment.epoch_start)


@native
def is_foreign(moment: Moment, stamp: int) -> bool:
    """From another group. In local memory, such a stamp is only left over."""
    is_ours = is_below(stamp - moment.group_start, moment.group_end - moment.group_start)
    return moment.is_global and stamp != 0 and not is_ours


@native
def is_concurrent(moment: Moment, earlier: int, stamp: int) -> bool:
    """Whether no barrier orders two accesses."""
    if is_in_epoch(moment, earlier):
        return (earlier ^ stamp) & moment.item_mask != 0
    return is_foreign(moment, earlier)


@native
def is_handed_over(
    order: Ordering, slot: int, item: int, earlier: int, is_global: bool, is_atomic: bool
) -> bool:
    """Whether fences put an earlier access, which may itself be an atomic, before `item`'s."""
    clock = order.clocks[slot]
    group, time, other_item, _ = read_stamp(order.layout, earlier)
    acquired = clock["acquired"]
    if order.has_acquirers and item < order.group_size:
        acquired |= order.acquired[slot, item]
    if group != clock["group"]:
        acquired &= (1 << GLOBAL_CHANNELS) - 1
    is_shared = False
    if order.has_fences:
        own = _release_of(order, slot, group, other_item % order.group_size, is_global)
        if _is_released(own, time, is_atomic, acquired):
            return True
        is_shared = time < own["shared"]
    if group == clock["group"]:
        return is_shared
    return acquired != 0 and _is_released(
        order.group_releases[group], time, is_atomic or is_shared, acquired
    )


@native
def _is_released(release: Row, time: int, needs_no_fence: bool, acquired: int) -> bool:
    is_covered = time <= release["last_atomic"] if needs_no_fence else time < release["released"]
    return bool(is_covered and release["channels"] & acquired != 0)
