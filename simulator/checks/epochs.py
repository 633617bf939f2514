"""The order that barriers give.

Each group has a clock, which ticks when it synchronises. An *epoch* is the time since the last
barrier that fenced an address space. Two accesses are *concurrent* if they are by different groups,
or by different work-items in one epoch.
"""

from typing import NamedTuple

from simtlab import ir
from simtlab.simulator.checks.witnesses import Layout
from simtlab.simulator.native import Row, native, pack
from simtlab.simulator.native.primitives import is_below

LOCAL_FENCE = int(ir.FenceFlag.LOCAL)
GLOBAL_FENCE = int(ir.FenceFlag.GLOBAL)
BOTH_FENCES = LOCAL_FENCE | GLOBAL_FENCE
# As an index, an address space is the number of its flag's bit.
SPACES, GLOBAL_SPACE = 2, 1


class Clock(Row):
    group: int
    time: int
    local_epoch: int  # The time at which each began
    global_epoch: int
    last_barrier: int  # Whatever its flags
    last_barrier_pc: int
    last_wait: int  # In wait_group_events
    local_kinds: int  # A bit for each AccessKind that local memory has seen in this epoch
    # Whether the group has used these parts of an Ordering
    has_fenced: bool
    has_acquired: bool
    has_released_locally: bool
    awaits_fence: bool
    # Of the barrier at which the group is gathering
    pc: int
    flags: int  # Those that all who have arrived passed
    awaits_copies: bool


class Epoch(NamedTuple):
    """A group's present one in an address space, as bounds on witnesses."""

    group_start: int
    start: int
    group_end: int
    item_mask: int
    is_global: bool


@native
def start_clock(layout: Layout, clock: Clock, group: int) -> None:
    clock.group = group % layout.group.limit
    clock.time = clock.local_epoch = clock.global_epoch = 1
    clock.last_barrier = clock.last_wait = clock.local_kinds = 0
    clock.has_fenced = clock.has_acquired = clock.has_released_locally = clock.awaits_fence = False
    clock.flags = BOTH_FENCES


@native
def tick(layout: Layout, clock: Clock) -> int:
    """Gives a time after all accesses so far. Should the clock run out, it is after all to come."""
    later = clock.time + 1
    clock.time = min(later, layout.time.limit - 1)
    return later


@native
def pass_barrier(layout: Layout, clock: Clock) -> None:
    now = tick(layout, clock)
    if clock.awaits_copies:
        clock.last_wait = now
    else:
        clock.last_barrier, clock.last_barrier_pc = now, clock.pc
    if clock.flags & LOCAL_FENCE:
        clock.local_epoch = now
        clock.local_kinds = 0
    if clock.flags & GLOBAL_FENCE:
        clock.global_epoch = now
    clock.flags = BOTH_FENCES


@native
def epoch_of(layout: Layout, clock: Clock, is_global: bool) -> Epoch:
    group_start = pack(layout.group, clock.group)
    began = clock.global_epoch if is_global else clock.local_epoch
    return Epoch(
        group_start,
        group_start + (began << layout.time.shift),
        group_start + (1 << layout.group.shift),
        pack(layout.item, layout.item.limit - 1),
        is_global,
    )


@native
def is_in_epoch(epoch: Epoch, witness: int) -> bool:
    return is_below(witness - epoch.start, epoch.group_end - epoch.start)


@native
def is_in_group(epoch: Epoch, witness: int) -> bool:
    return is_below(witness - epoch.group_start, epoch.group_end - epoch.group_start)


@native
def is_from_other_group(epoch: Epoch, witness: int) -> bool:
    """In local memory, such a witness is only left over."""
    return epoch.is_global and witness != 0 and not is_in_group(epoch, witness)


@native
def is_concurrent(epoch: Epoch, witness: int, present: int) -> bool:
    if is_in_epoch(epoch, witness):
        return (witness ^ present) & epoch.item_mask != 0
    return is_from_other_group(epoch, witness)
