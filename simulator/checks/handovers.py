"""Happens-before, beyond what a whole group's barriers give, as in OpenCL 3.0's memory model.

Local and global memory are ordered separately. An atomic that writes *releases* what its work-item
did before: everything if its order says so, and else what a release fence has covered. An atomic
that reads *acquires* the releases made so far on its object: at once if its order says so, and else
at the next acquire fence. Both happen once for each scope, on a channel of its own (knowledge.py),
so two sides meet only within a scope that both have named and that holds them both.

Atomics from before C11 name no order, and devices let less suffice. For those a barrier does as a
release fence, and a branch on the result as an acquire fence.
"""

from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.simulator.checks.epochs import (
    GLOBAL_SPACE,
    SPACES,
    tick,
)
from simtlab.simulator.checks.knowledge import (
    HISTORY_ROWS,
    KNOWLEDGE_ROWS,
    Acquired,
    Released,
    add_release,
    forget,
    has_acquired,
    is_empty,
    learn,
    learn_all,
)
from simtlab.simulator.checks.ordering import DEVICE, SUB_GROUP, WORK_GROUP, Ordering
from simtlab.simulator.checks.pages import clear_part, lazy_integers, lazy_table
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.checks.warp_barriers import (
    WarpBarriers,
    have_met,
    meet_partly,
    start_warps,
    track_warp_barriers,
)
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.native import Integers, Row, Table, column, native, unpack
from simtlab.simulator.native.primitives import has_lane, lowest_lane, without_lowest_lane

MOST_CHANNELS = 1 << 17
CHANNEL_PROBES = 8
HASH_MULTIPLIER = 0x2545F4914F6CDD1D
HASH_MASK = (1 << 62) - 1


class Fenced(Row):
    """The times before which a work-item's last release fence covers accesses, or zeros."""

    own: int
    warp: int  # Those of its warp and its group, by way of their barriers
    group: int


class HandOvers(NamedTuple):
    order: Ordering
    steps: Table[Step]
    releases: Integers  # One element: how many there have been
    # The rest have rows only for kernels that need them.
    warp_barriers: WarpBarriers
    fenced: Table[Fenced]  # [slot, item, space, scope]
    shared: Integers  # [owner, item]: the time of a fence that a barrier has followed
    # These are by an `_owner`, because what a group did to global memory outlasts it.
    item_histories: Table[Released]  # [owner, item, row]
    warp_histories: Table[Released]  # [owner, warp, row]
    group_histories: Table[Released]  # [owner, row]
    item_knowledge: Table[Acquired]  # [slot, item, space, row]
    unfenced_knowledge: Table[Acquired]  # [slot, item, space, scope, row]: for an acquire fence
    group_knowledge: Table[Acquired]  # [slot, space, row]: what all have, by way of a barrier
    pooled_knowledge: Table[Acquired]  # [slot, space, row]: what any has
    channels: Integers  # [space, index]: a hash table
    channel_knowledge: Table[Acquired]  # [space, index, row]


def track_hand_overs(engine: Engine, order: Ordering, steps: Table[Step]) -> HandOvers:
    launch, slots, size = engine.launch, order.clocks.size, order.group_size
    count, width, has_fences = launch.ndrange.group_count, order.warp_width, order.has_fences
    owners, warps = (
        slots + min(count, order.layout.group.limit),
        launch.warps_per_group * order.has_warp_barriers,
    )
    used = int(order.spaces != 0)
    items, scopes = size * used, len(ir.Scope)
    channels = min(1 << (1024 + 2 * size * count).bit_length(), MOST_CHANNELS) * used
    unfenced = items * int((column(steps, Step.acquires) & ~column(steps, Step.is_atomic)).any())
    return HandOvers(
        order,
        steps,
        releases=np.zeros(1, np.int64),
        warp_barriers=track_warp_barriers(slots, warps, width),
        fenced=lazy_table(Fenced, slots, size * has_fences, SPACES, scopes),
        shared=lazy_integers(owners, size * has_fences),
        item_histories=lazy_table(Released, owners, items, HISTORY_ROWS),
        warp_histories=lazy_table(Released, owners, warps * used, HISTORY_ROWS),
        group_histories=lazy_table(Released, owners * used, HISTORY_ROWS),
        item_knowledge=lazy_table(Acquired, slots, items, SPACES, KNOWLEDGE_ROWS),
        unfenced_knowledge=lazy_table(Acquired, slots, unfenced, SPACES, scopes, KNOWLEDGE_ROWS),
        group_knowledge=lazy_table(Acquired, slots * used, SPACES, KNOWLEDGE_ROWS),
        pooled_knowledge=lazy_table(Acquired, slots * used, SPACES, KNOWLEDGE_ROWS),
        channels=lazy_integers(SPACES, channels),
        channel_knowledge=lazy_table(Acquired, SPACES, channels, KNOWLEDGE_ROWS),
    )


@native
def _owner(state: HandOvers, slot: int, group: int, space: int) -> int:
    return state.order.clocks.size + group if space == GLOBAL_SPACE else slot


@native
def start_group(state: HandOvers, slot: int) -> None:
    clock = state.order.clocks[slot]
    start_warps(state.warp_barriers, slot)
    if clock.has_fenced:
        clear_part(state.fenced, slot)
        clear_part(state.shared, slot)
    if clock.has_released_locally:
        clear_part(state.item_histories, slot)
        clear_part(state.warp_histories, slot)
    if clock.has_acquired:
        clear_part(state.group_knowledge, slot)
        clear_part(state.pooled_knowledge, slot)
        for item in range(state.order.group_size):
            for space in range(SPACES):
                forget(state.item_knowledge[slot, item, space, :])
    if clock.awaits_fence:
        for item in range(state.order.group_size):
            for space in range(SPACES):
                for scope in range(SUB_GROUP, DEVICE + 1):
                    forget(state.unfenced_knowledge[slot, item, space, scope, :])


@native
def share_at_barrier(state: HandOvers, slot: int) -> None:
    """Whatever its flags: a fence, and then any barrier, is as good as one with that flag."""
    clock = state.order.clocks[slot]
    for space in range(SPACES):
        if clock.has_acquired:
            learn_all(state.group_knowledge[slot, space, :], state.pooled_knowledge[slot, space, :])
        owner = _owner(state, slot, clock.group, space)
        for item in range(state.order.group_size * clock.has_fenced):
            fenced = state.fenced[slot, item, space, WORK_GROUP].own
            if fenced:
                state.shared[owner, item] = fenced


@native
def pass_warp_barrier(
    state: HandOvers, slot: int, first_item: int, members: int, flags: int, is_whole: int
) -> None:
    number, barriers = first_item // state.order.warp_width, state.warp_barriers
    clock = state.order.clocks[slot]
    now = tick(state.order.layout, clock)
    for space in range(SPACES):
        if flags >> space & 1 and is_whole:
            barriers.clocks[slot, number, space].met = now
        elif flags >> space & 1:
            barriers.clocks[slot, number, space].partly_met = now
            meet_partly(barriers.pairs[slot, number, space], members, now)
        if clock.has_acquired:
            joined = state.item_knowledge[slot, first_item + lowest_lane(members), space, :]
            for is_joined in (False, True):
                for lane in range(state.order.warp_width):
                    if has_lane(members, lane):
                        own = state.item_knowledge[slot, first_item + lane, space, :]
                        learn_all(own if is_joined else joined, joined if is_joined else own)


@native
def pass_fence(
    state: HandOvers, slot: int, first_item: int, pc: int, lanes: int, flags: int
) -> None:
    step, clock = state.steps[pc], state.order.clocks[slot]
    now = tick(state.order.layout, clock)
    clock.has_fenced |= step.releases
    while lanes:
        item = first_item + lowest_lane(lanes)
        lanes = without_lowest_lane(lanes)
        for space in range(SPACES):
            for scope in range(SUB_GROUP, (step.scope + 1) * (flags >> space & 1)):
                if step.releases:
                    fenced = state.fenced[slot, item, space, scope]
                    fenced.own, fenced.warp = now, _last_warp_barrier(state, slot, item, space)
                    fenced.group = clock.global_epoch
                if step.acquires and clock.awaits_fence:
                    _acquire(
                        state,
                        slot,
                        item,
                        space,
                        state.unfenced_knowledge[slot, item, space, scope, :],
                    )


@native
def _last_warp_barrier(state: HandOvers, slot: int, item: int, space: int) -> int:
    if not state.order.has_warp_barriers:
        return 0
    clock = state.warp_barriers.clocks[slot, item // state.order.warp_width, space]
    return max(clock.met, clock.partly_met)


@native
def _acquire(state: HandOvers, slot: int, item: int, space: int, source: Table[Acquired]) -> None:
    if not is_empty(source):
        state.order.clocks[slot].has_acquired = True
        learn_all(state.item_knowledge[slot, item, space, :], source)
        learn_all(state.pooled_knowledge[slot, space, :], source)


@native
def pass_atomic(
    state: HandOvers,
    slot: int,
    first_item: int,
    lanes: int,
    pc: int,
    position: int,
    is_local: int,
    writes: int,
) -> None:
    """For an object at `position` in local or global memory. Tick the clock after it.

    There may be several lanes only if none has accesses of its own to release.
    """
    step, clock = state.steps[pc], state.order.clocks[slot]
    acquires = step.acquires_on_failure if step.is_swap and not writes else step.acquires
    identity, leader = _mix(position, (clock.group + 1) * is_local), first_item + lowest_lane(lanes)
    for scope in range(SUB_GROUP, step.scope + 1):
        group = clock.group + 1 if scope < DEVICE else 0
        warp = leader // state.order.warp_width + 1 if scope < WORK_GROUP else 0
        channel = _mix(_mix(identity, group), warp) | 1
        for space in range(SPACES * (state.order.scopes >> scope & 1)):
            if state.order.spaces >> space & 1 == 0:
                continue
            index = _find_channel(state.channels[space], channel)
            carried = state.channel_knowledge[space, index, :]
            has_released, remaining = False, lanes
            while remaining:
                item = first_item + lowest_lane(remaining)
                remaining = without_lowest_lane(remaining)
                if acquires:
                    _acquire(state, slot, item, space, carried)
                elif step.result >= 0 and state.unfenced_knowledge.size:
                    clock.awaits_fence = True
                    learn_all(state.unfenced_knowledge[slot, item, space, scope, :], carried)
                if writes and item == leader:
                    has_released = _release(state, slot, item, step, space, scope, channel, carried)
                if has_released:
                    state.channels[space, index] = state.channels[space, index] or channel
                    learn_all(carried, state.item_knowledge[slot, item, space, :])


@native
def _mix(first: int, second: int) -> int:
    return (int(first) * HASH_MULTIPLIER + int(second) & HASH_MASK) * HASH_MULTIPLIER & HASH_MASK


@native
def _find_channel(channels: Integers, channel: int) -> int:
    """Its place, or a free one. When all that it may take are in use, it shares the last."""
    index = channel >> 40 & channels.size - 1
    for _ in range(CHANNEL_PROBES):
        if channels[index] == channel or channels[index] == 0:
            break
        index = index + 1 & channels.size - 1
    return index


@native
def _release(
    state: HandOvers,
    slot: int,
    item: int,
    step: Step,
    space: int,
    scope: int,
    channel: int,
    carried: Table[Acquired],
) -> bool:
    """Gives whether there was anything to release."""
    clock = state.order.clocks[slot]
    own = of_warp = of_group = 0
    if step.releases:
        own, of_group = clock.time + 1, clock.global_epoch
        of_warp = _last_warp_barrier(state, slot, item, space)
    elif clock.has_fenced:
        fenced = state.fenced[slot, item, space, scope]
        own, of_warp, of_group = fenced.own, fenced.warp, fenced.group
    if step.is_legacy and (clock.has_fenced or clock.global_epoch > 1):
        of_group = clock.global_epoch
    if space != GLOBAL_SPACE or scope < DEVICE:
        of_group = 0  # Within the group, its barriers have done as much.
    if not (own or of_group or (step.is_legacy and clock.has_acquired)):
        return False

    state.releases[0] += 1
    number, owner = state.releases[0], _owner(state, slot, clock.group, space)
    learn(carried, channel, number)
    learn_all(carried, state.group_knowledge[slot, space, :])
    if own:
        clock.has_released_locally |= space != GLOBAL_SPACE
        add_release(state.item_histories[owner, item, :], channel, number, own, 0, clock.time + 1)
    if of_warp:
        history = state.warp_histories[owner, item // state.order.warp_width, :]
        add_release(history, channel, number, of_warp, 0, 0)
    if of_group:
        history, met = state.group_histories[owner, :], max(clock.last_barrier, clock.last_wait)
        add_release(history, channel, number, of_group, met, clock.time + 1)
    return True


@native
def happens_before(
    state: HandOvers, witness: int, is_atomic: int, slot: int, item: int, is_global: int
) -> int:
    """Whether a witness, which is concurrent by the group's barriers, precedes `item` after all."""
    clock, layout, space = state.order.clocks[slot], state.order.layout, is_global
    group, time = unpack(layout.group, witness), unpack(layout.time, witness)
    other, owner = unpack(layout.item, witness), _owner(state, slot, group, space)
    is_copy = state.order.group_size in (item, other)
    other %= state.order.group_size
    is_shared = state.order.has_fences != 0 and time < state.shared[owner, other]
    if group == clock.group:
        if is_shared:
            return True
        if (
            state.order.has_warp_barriers
            and not is_copy
            and have_met(state.warp_barriers, slot, space, item, other, time)
        ):
            return True
    if not clock.has_acquired:
        return False

    of_item, of_group = state.item_histories[owner, other, :], state.group_histories[owner, :]
    own = state.item_knowledge[slot, item % state.order.group_size, space, :]
    for knowledge in (own, state.group_knowledge[slot, space, :]):
        is_known = has_acquired(knowledge, of_item, time, False, is_atomic != 0)
        if state.order.has_warp_barriers and not is_known:
            history = state.warp_histories[owner, other // state.order.warp_width, :]
            is_known = has_acquired(knowledge, history, time, False, False)
        if group != clock.group and not is_known:
            is_known = has_acquired(knowledge, of_group, time, is_shared, is_atomic != 0)
        if is_known:
            state.order.reliance[0].on_group_order |= group != clock.group
            state.order.reliance[0].on_item_order |= group == clock.group and item != other
            return True
    return False
