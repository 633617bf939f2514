"""The order that fences and atomics add to that of barriers, as locks and tickets need.

A work-item *releases* its fenced accesses with its next atomic, and another *acquires* them with an
atomic on the same address whose result decides a branch. In place of vector clocks, addresses are
hashed onto the bits of a mask of *channels*. That can miss a race, but never invents one.
"""

from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.epochs import GLOBAL_FENCE, LOCAL_FENCE, Clock, tick
from simtlab.simulator.checks.pages import lazy_table
from simtlab.simulator.checks.registers import ShadowWarp
from simtlab.simulator.checks.steps import Action, Step
from simtlab.simulator.checks.witnesses import Layout, lay_out
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.native import Integers, Row, Table, column, native, new_table, unpack
from simtlab.simulator.native.primitives import has_lane, lane_bit

# The channels above these are for local atomics, which mean nothing to another group.
GLOBAL_CHANNELS = 32


class Team(Row):
    has_fenced: int  # Whether any work-item has
    acquired: int  # The channels that all work-items have, by way of a barrier
    acquired_by_some: int


class Release(Row):
    """For a work-item in one address space, or for a whole group."""

    fenced: int  # The times before which its accesses are fenced,
    shared: int  # are also past a barrier,
    released: int  # and are released
    last_atomic: int
    channels: int


class Ordering(NamedTuple):
    layout: Layout
    group_size: int
    has_fences: int
    has_acquirers: int
    clocks: Table[Clock]  # [slot]
    teams: Table[Team]  # [slot]
    # The rest have rows only for kernels that need them.
    local_releases: Table[Release]  # [slot * group_size + item]
    global_releases: Table[Release]  # [group * group_size + item]
    group_releases: Table[Release]  # [group]
    acquired: Integers  # [slot, item]
    inflows: Integers  # [channel]: what those who released on it had acquired


def keep_order(engine: Engine, steps: Table[Step]) -> Ordering:
    ndrange, slots = engine.launch.ndrange, engine.state.slots.size
    size, actions = ndrange.group_size, column(steps, Step.action)
    layout = lay_out(steps.size, size + 1, ndrange.group_count)  # A group's copy counts as an item.
    groups = min(ndrange.group_count, layout.group.limit)
    has_fences = int(Action.FENCE in actions)
    can_release = has_fences or Action.BARRIER in actions
    has_acquirers = int(column(steps, Step.acquires).any() and can_release)
    return Ordering(
        layout,
        size,
        has_fences,
        has_acquirers,
        clocks=new_table(Clock, slots),
        teams=new_table(Team, slots),
        local_releases=lazy_table(Release, slots * size * has_fences),
        global_releases=lazy_table(Release, groups * size * has_fences),
        group_releases=lazy_table(Release, groups * has_acquirers),
        acquired=np.zeros((slots, size * has_acquirers), np.int64),
        inflows=np.zeros(2 * GLOBAL_CHANNELS, np.int64),
    )


@native
def forget_group(order: Ordering, slot: int) -> None:
    team = order.teams[slot]
    for item in range(order.group_size * team.has_fenced):
        release = order.local_releases[slot * order.group_size + item]
        release.fenced = release.shared = release.released = 0
        release.last_atomic = release.channels = 0
    team.has_fenced = team.acquired = team.acquired_by_some = 0
    for item in range(order.acquired.shape[1]):
        order.acquired[slot, item] = 0


@native
def share_at_barrier(order: Ordering, slot: int) -> None:
    team = order.teams[slot]
    team.acquired = team.acquired_by_some
    for item in range(order.group_size * team.has_fenced):
        for is_global in (False, True):
            release = _release_of(order, slot, order.clocks[slot].group, item, is_global)
            if release.fenced:
                release.shared = release.fenced


@native
def _release_of(order: Ordering, slot: int, group: int, item: int, is_global: bool) -> Release:
    releases = order.global_releases if is_global else order.local_releases
    return releases[(group if is_global else slot) * order.group_size + item]


@native
def pass_fence(order: Ordering, warp: ShadowWarp, lanes: int, flags: int) -> None:
    clock = order.clocks[warp.slot]
    order.teams[warp.slot].has_fenced, now = 1, tick(order.layout, clock)
    for lane in range(warp.lanes):
        for is_global in (False, True):
            if has_lane(lanes, lane) and flags & (GLOBAL_FENCE if is_global else LOCAL_FENCE):
                item = warp.first_item + lane
                _release_of(order, warp.slot, clock.group, item, is_global).fenced = now


@native
def pass_atomic(
    order: Ordering, slot: int, item: int, position: int, is_global: bool, acquires: bool
) -> None:
    clock, team = order.clocks[slot], order.teams[slot]
    number = position // 4 % (GLOBAL_CHANNELS - 1) + (0 if is_global else GLOBAL_CHANNELS)
    channel = lane_bit(number)
    order.inflows[number] |= order.acquired[slot, item] | team.acquired
    if team.has_fenced:
        for in_global_memory in (False, True):
            release = _release_of(order, slot, clock.group, item, in_global_memory)
            if release.fenced:
                _release(release, release.fenced, clock.time, channel)
    if is_global and (team.has_fenced or clock.global_epoch > 1):
        _release(order.group_releases[clock.group], clock.global_epoch, clock.time, channel)
    if acquires:
        order.acquired[slot, item] |= channel | order.inflows[number]
        team.acquired_by_some |= order.acquired[slot, item]


@native
def _release(release: Release, until: int, now: int, channel: int) -> None:
    release.released = until
    release.last_atomic = now
    release.channels |= channel


@native
def is_handed_over(
    order: Ordering, slot: int, item: int, witness: int, is_global: bool, is_atomic: bool
) -> bool:
    """Whether fences put an earlier access, which may itself be an atomic, before `item`'s."""
    clock, layout = order.clocks[slot], order.layout
    group, time = unpack(layout.group, witness), unpack(layout.time, witness)
    acquired = order.teams[slot].acquired
    if order.has_acquirers and item < order.group_size:
        acquired |= order.acquired[slot, item]
    if group != clock.group:
        acquired &= (1 << GLOBAL_CHANNELS) - 1
    is_shared = False
    if order.has_fences:
        other_item = unpack(layout.item, witness) % order.group_size
        own = _release_of(order, slot, group, other_item, is_global)
        if _is_released(own, time, is_atomic, acquired):
            return True
        is_shared = time < own.shared
    if group == clock.group:
        return is_shared
    return acquired != 0 and _is_released(
        order.group_releases[group], time, is_atomic or is_shared, acquired
    )


@native
def _is_released(release: Release, time: int, needs_no_fence: bool, acquired: int) -> bool:
    is_covered = time <= release.last_atomic if needs_no_fence else time < release.released
    return is_covered and release.channels & acquired != 0
