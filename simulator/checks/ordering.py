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

from simtlab import ir
from simtlab.simulator.checks.epochs import (
    GLOBAL_FENCE,
    GLOBAL_SPACE,
    SPACES,
    Clock,
    start_clock,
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
from simtlab.simulator.checks.pages import clear_part, lazy_integers, lazy_table
from simtlab.simulator.checks.registers import ShadowWarp
from simtlab.simulator.checks.steps import Action, Step
from simtlab.simulator.checks.warp_barriers import (
    WarpBarriers,
    have_met,
    meet_partly,
    start_warps,
    track_warp_barriers,
)
from simtlab.simulator.checks.witnesses import Layout, lay_out
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.native import Integers, Row, Table, column, native, new_table, unpack
from simtlab.simulator.native.primitives import has_lane, lowest_lane, without_lowest_lane

SUB_GROUP, WORK_GROUP, DEVICE = map(int, (ir.Scope.SUB_GROUP, ir.Scope.WORK_GROUP, ir.Scope.DEVICE))
MOST_CHANNELS = 1 << 17
CHANNEL_PROBES = 8
HASH_MULTIPLIER = 0x2545F4914F6CDD1D
HASH_MASK = (1 << 62) - 1


class Fenced(Row):
    """The times before which a work-item's last release fence covers accesses, or zeros."""

    own: int
    warp: int  # Those of its warp and its group, by way of their barriers
    group: int


class Summary(Row):
    """Of the whole launch."""

    releases: int
    # Whether an atomic was all that kept two accesses from racing. Another schedule may differ.
    relies_on_item_order: bool
    relies_on_group_order: bool


class Ordering(NamedTuple):
    layout: Layout
    group_size: int
    warp_width: int
    has_fences: int
    has_warp_barriers: int
    spaces: int  # A bit for each in which atomics may order accesses
    scopes: int  # A bit for each that the kernel names
    summary: Table[Summary]  # One row
    clocks: Table[Clock]  # [slot]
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


def keep_order(engine: Engine, steps: Table[Step], shared_spaces: int) -> Ordering:
    """`shared_spaces` has a FenceFlag for each address space in which a race is possible."""
    launch, slots = engine.launch, engine.state.slots.size
    size, count, width = launch.ndrange.group_size, launch.ndrange.group_count, launch.machine.lanes
    layout = lay_out(steps.size, size + 1, count)  # A group's copy counts as one more work-item.
    owners = slots + min(count, layout.group.limit)
    actions, releases = column(steps, Step.action), column(steps, Step.releases)
    is_atomic = column(steps, Step.is_atomic)
    has_fences = int((releases & ~is_atomic).any())
    warps = launch.warps_per_group * (Action.WARP_BARRIER in actions)

    spaces = shared_spaces
    if not releases.any():
        is_legacy = Action.BARRIER in actions and column(steps, Step.is_legacy).any()
        spaces &= GLOBAL_FENCE if is_legacy else 0
    acquires = column(steps, Step.acquires)
    if not (acquires.any() and is_atomic.any()):
        spaces = 0
    used = int(spaces != 0)
    items, scopes = size * used, len(ir.Scope)
    channels = min(1 << (1024 + 2 * size * count).bit_length(), MOST_CHANNELS) * used
    unfenced = items * int((acquires & ~is_atomic).any())
    return Ordering(
        layout,
        size,
        width,
        has_fences,
        int(warps != 0),
        spaces,
        sum(
            {
                1 << scope
                for scope in column(steps, Step.scope)[is_atomic | releases | acquires].tolist()
            }
        ),
        summary=new_table(Summary, 1),
        clocks=new_table(Clock, slots),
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
def _owner(order: Ordering, slot: int, group: int, space: int) -> int:
    return order.clocks.size + group if space == GLOBAL_SPACE else slot


@native
def start_ordering(order: Ordering, slot: int, group: int) -> None:
    clock = order.clocks[slot]
    start_warps(order.warp_barriers, slot)
    if clock.has_fenced:
        clear_part(order.fenced, slot)
        clear_part(order.shared, slot)
    if clock.has_released_locally:
        clear_part(order.item_histories, slot)
        clear_part(order.warp_histories, slot)
    if clock.has_acquired:
        clear_part(order.group_knowledge, slot)
        clear_part(order.pooled_knowledge, slot)
        for item in range(order.group_size):
            for space in range(SPACES):
                forget(order.item_knowledge[slot, item, space, :])
    if clock.awaits_fence:
        for item in range(order.group_size):
            for space in range(SPACES):
                for scope in range(SUB_GROUP, DEVICE + 1):
                    forget(order.unfenced_knowledge[slot, item, space, scope, :])
    start_clock(order.layout, clock, group)


@native
def share_at_barrier(order: Ordering, slot: int) -> None:
    """Whatever its flags: a fence, and then any barrier, is as good as one with that flag."""
    clock = order.clocks[slot]
    for space in range(SPACES):
        if clock.has_acquired:
            learn_all(order.group_knowledge[slot, space, :], order.pooled_knowledge[slot, space, :])
        owner = _owner(order, slot, clock.group, space)
        for item in range(order.group_size * clock.has_fenced):
            fenced = order.fenced[slot, item, space, WORK_GROUP].own
            if fenced:
                order.shared[owner, item] = fenced


@native
def pass_warp_barrier(
    order: Ordering, warp: ShadowWarp, members: int, flags: int, is_whole: bool
) -> None:
    slot, number, barriers = warp.slot, warp.first_item // order.warp_width, order.warp_barriers
    clock = order.clocks[slot]
    now = tick(order.layout, clock)
    for space in range(SPACES):
        if flags >> space & 1 and is_whole:
            barriers.clocks[slot, number, space].met = now
        elif flags >> space & 1:
            barriers.clocks[slot, number, space].partly_met = now
            meet_partly(barriers.pairs[slot, number, space], members, now)
        if clock.has_acquired:
            joined = order.item_knowledge[slot, warp.first_item + lowest_lane(members), space, :]
            for is_joined in (False, True):
                for lane in range(warp.lanes):
                    if has_lane(members, lane):
                        own = order.item_knowledge[slot, warp.first_item + lane, space, :]
                        learn_all(own if is_joined else joined, joined if is_joined else own)


@native
def pass_fence(order: Ordering, warp: ShadowWarp, step: Step, lanes: int, flags: int) -> None:
    slot, clock = warp.slot, order.clocks[warp.slot]
    now = tick(order.layout, clock)
    clock.has_fenced |= step.releases
    while lanes:
        item = warp.first_item + lowest_lane(lanes)
        lanes = without_lowest_lane(lanes)
        for space in range(SPACES):
            for scope in range(SUB_GROUP, (step.scope + 1) * (flags >> space & 1)):
                if step.releases:
                    fenced = order.fenced[slot, item, space, scope]
                    fenced.own, fenced.warp = now, _last_warp_barrier(order, slot, item, space)
                    fenced.group = clock.global_epoch
                if step.acquires and clock.awaits_fence:
                    _acquire(
                        order,
                        slot,
                        item,
                        space,
                        order.unfenced_knowledge[slot, item, space, scope, :],
                    )


@native
def _last_warp_barrier(order: Ordering, slot: int, item: int, space: int) -> int:
    if not order.has_warp_barriers:
        return 0
    clock = order.warp_barriers.clocks[slot, item // order.warp_width, space]
    return max(clock.met, clock.partly_met)


@native
def _acquire(order: Ordering, slot: int, item: int, space: int, source: Table[Acquired]) -> None:
    if not is_empty(source):
        order.clocks[slot].has_acquired = True
        learn_all(order.item_knowledge[slot, item, space, :], source)
        learn_all(order.pooled_knowledge[slot, space, :], source)


@native
def pass_atomic(
    order: Ordering, slot: int, item: int, step: Step, position: int, is_local: bool, writes: bool
) -> None:
    """For an object at `position` in local or global memory. Tick the clock after it."""
    clock = order.clocks[slot]
    acquires = step.acquires_on_failure if step.is_swap and not writes else step.acquires
    identity = _mix(position, (clock.group + 1) * is_local)
    for scope in range(SUB_GROUP, step.scope + 1):
        if order.scopes >> scope & 1:
            group = clock.group + 1 if scope < DEVICE else 0
            warp = item // order.warp_width + 1 if scope < WORK_GROUP else 0
            channel = _mix(_mix(identity, group), warp) | 1
            for space in range(SPACES):
                if order.spaces >> space & 1:
                    index = _find_channel(order.channels[space], channel)
                    carried = order.channel_knowledge[space, index, :]
                    if acquires:
                        _acquire(order, slot, item, space, carried)
                    elif step.result >= 0 and order.unfenced_knowledge.size:
                        clock.awaits_fence = True
                        learn_all(order.unfenced_knowledge[slot, item, space, scope, :], carried)
                    if writes and _release(order, slot, item, step, space, scope, channel, carried):
                        order.channels[space, index] = order.channels[space, index] or channel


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
    order: Ordering,
    slot: int,
    item: int,
    step: Step,
    space: int,
    scope: int,
    channel: int,
    carried: Table[Acquired],
) -> bool:
    """Gives whether there was anything to release."""
    clock, known = order.clocks[slot], order.item_knowledge[slot, item, space, :]
    own = of_warp = of_group = 0
    if step.releases:
        own, of_group = clock.time + 1, clock.global_epoch
        of_warp = _last_warp_barrier(order, slot, item, space)
    elif clock.has_fenced:
        fenced = order.fenced[slot, item, space, scope]
        own, of_warp, of_group = fenced.own, fenced.warp, fenced.group
    if step.is_legacy and (clock.has_fenced or clock.global_epoch > 1):
        of_group = clock.global_epoch
    if space != GLOBAL_SPACE or scope < DEVICE:
        of_group = 0  # Within the group, its barriers have done as much.
    if not (own or of_group or (step.is_legacy and clock.has_acquired)):
        return False

    order.summary[0].releases += 1
    number, owner = order.summary[0].releases, _owner(order, slot, clock.group, space)
    learn(carried, channel, number)
    learn_all(carried, known)
    learn_all(carried, order.group_knowledge[slot, space, :])
    if own:
        clock.has_released_locally |= space != GLOBAL_SPACE
        add_release(order.item_histories[owner, item, :], channel, number, own, clock.time)
    if of_warp:
        history = order.warp_histories[owner, item // order.warp_width, :]
        add_release(history, channel, number, of_warp, 0)
    if of_group:
        add_release(order.group_histories[owner, :], channel, number, of_group, clock.time)
    return True


@native
def happens_before(
    order: Ordering, witness: int, is_atomic: bool, slot: int, item: int, is_global: bool
) -> bool:
    """Whether a witness, which is concurrent by the group's barriers, precedes `item` after all."""
    clock, layout, space = order.clocks[slot], order.layout, int(is_global)
    group, time = unpack(layout.group, witness), unpack(layout.time, witness)
    other, owner = unpack(layout.item, witness), _owner(order, slot, group, space)
    is_copy = order.group_size in (item, other)
    other %= order.group_size
    is_shared = order.has_fences != 0 and time < order.shared[owner, other]
    if group == clock.group:
        if is_shared:
            return True
        if (
            order.has_warp_barriers
            and not is_copy
            and have_met(order.warp_barriers, slot, space, item, other, time)
        ):
            return True
    if not clock.has_acquired:
        return False

    own = order.item_knowledge[slot, item % order.group_size, space, :]
    for knowledge in (own, order.group_knowledge[slot, space, :]):
        is_known = has_acquired(
            knowledge, order.item_histories[owner, other, :], time, not is_atomic
        )
        if order.has_warp_barriers and not is_known:
            history = order.warp_histories[owner, other // order.warp_width, :]
            is_known = has_acquired(knowledge, history, time, True)
        if group != clock.group and not is_known:
            history = order.group_histories[owner, :]
            is_known = has_acquired(knowledge, history, time, not (is_atomic or is_shared))
        if is_known:
            order.summary[0].relies_on_group_order |= group != clock.group
            order.summary[0].relies_on_item_order |= group == clock.group and item != other
            return True
    return False


@native
def common_scope(order: Ordering, first: int, second: int) -> int:
    """The narrowest that holds the work-items of two witnesses."""
    group, item = order.layout.group, order.layout.item
    if unpack(group, first) != unpack(group, second):
        return DEVICE
    is_one_warp = (
        unpack(item, first) // order.warp_width == unpack(item, second) // order.warp_width
    )
    return SUB_GROUP if is_one_warp else WORK_GROUP
