"""Where a scheduler's contexts wait, so that the model never looks at an idle warp or cycle.

Any context can wait in the *tree*, a tournament of `ready` stamps. Node 1 is its root, node n has
the children 2n and 2n + 1, and each holds the earlier of theirs.

Most waits are short, and for those a *wheel* is quicker: for each of the next 64 cycles, a mask of
the contexts that are ready then. They go from there to the mask of those that are *due*.
"""

from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import (
    as_index,
    either,
    lane_bit,
    lowest_lane,
    read_i64,
    rotate_right,
    without_lowest_lane,
    write_i64,
)
from simtlab.simulator.timing.stamps import BLAME_MASK, NEVER, cycle_of, stamp
from simtlab.simulator.timing.state import (
    GOLDEN_RATIO,
    WHEEL_CYCLES,
    Context,
    Hardware,
    Model,
    Scheduler,
)


@native
def publish(model: Model, context: Context) -> None:
    """Have a context wait until it is `ready`."""
    publish_to(model.machine[0], model.schedulers[context.scheduler], context)


@native_inline
def publish_to(machine: Hardware, scheduler: Scheduler, context: Context) -> None:
    free = scheduler.free_tick >> machine.tick_bits
    cycle = max(free, cycle_of(context.ready))
    write_i64(scheduler.stamps, context.position, context.ready)
    if cycle - scheduler.turned_to < machine.wheel_cycles:
        spoke = cycle & WHEEL_CYCLES - 1
        waiting = read_i64(scheduler.wheel, spoke) | lane_bit(context.position)
        write_i64(scheduler.wheel, spoke, waiting)
        scheduler.spokes |= lane_bit(spoke)
    else:
        _set_leaf(scheduler.tree, machine.leaves + context.position, context.ready)
    earliest = cycle_of(read_i64(scheduler.tree, 1))
    if scheduler.spokes:
        ahead = lowest_lane(rotate_right(scheduler.spokes, scheduler.turned_to))
        earliest = min(earliest, scheduler.turned_to + ahead)
    scheduler.next_cycle = either(scheduler.due != 0, free, max(free, earliest))


@native_inline
def _set_leaf(tree: int, node: int, earliest: int) -> None:
    write_i64(tree, node, earliest)
    while node > 1:
        sibling = read_i64(tree, node ^ 1)
        earliest = either(sibling < earliest, sibling, earliest)
        node >>= 1
        write_i64(tree, node, earliest)


@native_inline
def choose_context(machine: Hardware, scheduler: Scheduler) -> int:
    """The lowest-numbered that is ready, or the one that has been ready for longest."""
    now, is_by_number = scheduler.next_cycle, machine.prefers_lowest and not scheduler.owes_turn
    scheduler.owes_turn = False
    if machine.wheel_cycles:
        due = _turn_wheel(scheduler, now)
        while cycle_of(read_i64(scheduler.tree, 1)) <= now:
            due |= lane_bit(_take_from_tree(machine, scheduler, stamp(now, BLAME_MASK)))
        position = lowest_lane(due) if is_by_number else _oldest(scheduler, due)
        scheduler.due = due & ~lane_bit(position)
    else:
        latest = stamp(now, BLAME_MASK) if is_by_number else read_i64(scheduler.tree, 1)
        position, scheduler.turned_to = _take_from_tree(machine, scheduler, latest), now
    return as_index(scheduler.first_context + position * machine.schedulers)


@native_inline
def _turn_wheel(scheduler: Scheduler, now: int) -> int:
    """Gives all the contexts that are then due."""
    start, due = scheduler.turned_to, scheduler.due | _empty_spoke(scheduler, now)
    passed = rotate_right(scheduler.spokes, start) & ~(-2 << min(now - start, WHEEL_CYCLES - 1))
    while passed:
        due |= _empty_spoke(scheduler, start + lowest_lane(passed))
        passed = without_lowest_lane(passed)
    scheduler.turned_to = now
    return due


@native_inline
def _empty_spoke(scheduler: Scheduler, cycle: int) -> int:
    spoke = cycle & WHEEL_CYCLES - 1
    contexts = read_i64(scheduler.wheel, spoke)
    write_i64(scheduler.wheel, spoke, 0)
    scheduler.spokes &= ~lane_bit(spoke)
    return contexts


@native_inline
def _take_from_tree(machine: Hardware, scheduler: Scheduler, latest: int) -> int:
    """The lowest position whose stamp is no later than this."""
    node = 1
    while node < machine.leaves:
        node = 2 * node + int(read_i64(scheduler.tree, 2 * node) > latest)
    _set_leaf(scheduler.tree, node, NEVER)
    return node - machine.leaves


@native_apart
def _oldest(scheduler: Scheduler, due: int) -> int:
    chosen, earliest = 0, NEVER
    while due:
        position = lowest_lane(due)
        due = without_lowest_lane(due)
        ready = read_i64(scheduler.stamps, position)
        chosen = either(ready < earliest, position, chosen)
        earliest = min(ready, earliest)
    return chosen


@native_inline
def sample_wait(machine: Hardware, scheduler: Scheduler, waking: Context) -> int:
    """The blame for a stretch in which all of a scheduler's warps waited, until one woke.

    Each has its reason, so they are sampled. One that is at a barrier waits for the others.
    """
    scheduler.sample = scheduler.sample + GOLDEN_RATIO & 0xFFFFFFFF
    position = scheduler.sample * machine.leaves >> 32
    reason = read_i64(scheduler.stamps, position)
    return either((position == waking.position) | (reason == NEVER), waking.ready, reason)
