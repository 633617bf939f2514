"""Each scheduler keeps its contexts' `ready` stamps in a tournament tree.

Node 1 is the root, node n has the children 2n and 2n + 1, and each holds the earlier of theirs. So
the model never looks at a warp that is waiting, or at a cycle in which nothing happens.
"""

from simtlab.simulator.native import native
from simtlab.simulator.timing.stamps import BLAME_MASK, NEVER, cycle_of, stamp
from simtlab.simulator.timing.state import GOLDEN_RATIO, Context, Model


@native
def publish(model: Model, context: Context) -> None:
    """Tell its scheduler that the context's `ready` has changed."""
    tree, node, earliest = model.trees[context.scheduler], context.leaf, context.ready
    tree[node] = earliest
    while node > 1:
        earliest = min(earliest, tree[node ^ 1])
        node >>= 1
        tree[node] = earliest
    scheduler = model.schedulers[context.scheduler]
    free = scheduler.free_tick >> model.machine[0].tick_bits
    scheduler.next_cycle = max(free, cycle_of(earliest))


@native
def choose_context(model: Model, number: int) -> Context:
    """The lowest-numbered that is ready, or the one that has been ready for longest."""
    machine, scheduler, tree = model.machine[0], model.schedulers[number], model.trees[number]
    latest = tree[1]
    if machine.prefers_lowest and not scheduler.owes_turn:
        latest = stamp(scheduler.next_cycle, BLAME_MASK)
    scheduler.owes_turn = 0
    node, leaves = 1, tree.size >> 1
    while node < leaves:
        node = 2 * node + (1 if tree[2 * node] > latest else 0)
    index = scheduler.first_context + (node - leaves) * machine.schedulers
    context: Context = model.contexts[index]
    return context


@native
def sample_wait(model: Model, number: int, waking: Context) -> int:
    """The blame for a stretch in which all of a scheduler's warps waited, until one woke.

    Each has its reason, so they are sampled. One that is at a barrier waits for the others.
    """
    scheduler, tree = model.schedulers[number], model.trees[number]
    scheduler.sample = scheduler.sample + GOLDEN_RATIO & 0xFFFFFFFF
    leaves = tree.size >> 1
    leaf = leaves + (scheduler.sample * leaves >> 32)
    reason: int = waking.ready if leaf == waking.leaf or tree[leaf] == NEVER else tree[leaf]
    return reason
