"""What orders a launch's accesses: its groups' clocks, and for some kernels handovers.py too."""

from typing import NamedTuple

from simtlab import ir
from simtlab.simulator.checks.epochs import GLOBAL_FENCE, Clock
from simtlab.simulator.checks.steps import Action, Step
from simtlab.simulator.checks.witnesses import Layout, lay_out
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.native import (
    NO_HOOK,
    Hook,
    Row,
    Table,
    call_hook,
    column,
    native,
    new_table,
    unpack,
)

SUB_GROUP, WORK_GROUP, DEVICE = map(int, (ir.Scope.SUB_GROUP, ir.Scope.WORK_GROUP, ir.Scope.DEVICE))


class HandOverHooks(NamedTuple):
    """The functions of handovers.py, which is compiled only for the kernels that need it."""

    start_group: Hook[[int]] = NO_HOOK
    share_at_barrier: Hook[[int]] = NO_HOOK
    pass_warp_barrier: Hook[[int, int, int, int, int]] = NO_HOOK
    pass_fence: Hook[[int, int, int, int, int]] = NO_HOOK
    pass_atomic: Hook[[int, int, int, int, int, int, int]] = NO_HOOK
    happens_before: Hook[[int, int, int, int, int]] = NO_HOOK


class Reliance(Row):
    """Whether an atomic was all that kept two accesses from racing. Another schedule may differ."""

    on_item_order: bool
    on_group_order: bool


class Ordering(NamedTuple):
    layout: Layout
    group_size: int
    warp_width: int
    has_fences: int  # That release
    has_warp_barriers: int
    has_legacy_atomics: int
    spaces: int  # A FenceFlag for each in which atomics may order accesses
    scopes: int  # A bit for each that the kernel names
    clocks: Table[Clock]  # [slot]
    reliance: Table[Reliance]  # One row
    hooks: HandOverHooks = HandOverHooks()


def keep_order(engine: Engine, steps: Table[Step], shared_spaces: int) -> Ordering:
    """`shared_spaces` has a FenceFlag for each address space in which a race is possible."""
    ndrange, actions = engine.launch.ndrange, column(steps, Step.action)
    releases, acquires = column(steps, Step.releases), column(steps, Step.acquires)
    is_atomic = column(steps, Step.is_atomic)
    spaces = shared_spaces if acquires.any() and is_atomic.any() else 0
    if not releases.any():
        is_legacy = Action.BARRIER in actions and column(steps, Step.is_legacy).any()
        spaces &= GLOBAL_FENCE if is_legacy else 0
    scopes = column(steps, Step.scope)[is_atomic | releases | acquires]
    return Ordering(
        # A group's copy counts as one more work-item.
        layout=lay_out(steps.size, ndrange.group_size + 1, ndrange.group_count),
        group_size=ndrange.group_size,
        warp_width=engine.launch.machine.lanes,
        has_fences=int((releases & ~is_atomic).any()),
        has_warp_barriers=int(Action.WARP_BARRIER in actions),
        has_legacy_atomics=int(column(steps, Step.is_legacy).any()),
        spaces=spaces,
        scopes=sum({1 << scope for scope in scopes.tolist()}),
        clocks=new_table(Clock, engine.state.slots.size),
        reliance=new_table(Reliance, 1),
    )


@native
def is_handed_over(
    order: Ordering, witness: int, is_atomic: bool, slot: int, item: int, is_global: bool
) -> bool:
    hook = order.hooks.happens_before
    return hook != 0 and call_hook(hook, witness, is_atomic, slot, item, is_global) != 0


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
