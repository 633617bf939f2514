"""The model's side of the channel: it orders chunks, and takes their entries one by one."""

from simtlab.simulator.native import call_hook, native, native_apart
from simtlab.simulator.native.primitives import acquire_i64, address_of, prefetch, publish_i64
from simtlab.simulator.timing.channel import (
    ENTRY_BYTES,
    Order,
    Outlook,
    entry_after,
    prefetch_page,
    wait_briefly,
)
from simtlab.simulator.timing.state import Context, Model, Progress

# Python looks up after so many waits for a chunk, or after so much work to serve one.
MOST_WAITS = 1 << 10
MOST_WORK = 1 << 17
ENTRIES_AHEAD = 4


@native
def take_entry(model: Model, context: Context) -> int:
    entry = context.entry
    context.entry = entry_after(model.channel, entry)
    prefetch(address_of(model.channel.links) + (entry + ENTRIES_AHEAD) * ENTRY_BYTES)
    return entry


@native
def order_group(model: Model, slot: int, group: int) -> None:
    order = _new_order(model)
    order.slot, order.group = slot, group


@native
def order_chunk(model: Model, context: Context, is_ahead: bool) -> None:
    order = _new_order(model)
    order.group, order.slot, order.context, order.warp = (
        -1,
        context.slot,
        context.number,
        context.warp,
    )
    order.is_new, order.is_ahead, order.is_watched = context.is_new, is_ahead, context.is_watched
    context.is_new, context.has_ordered = False, True
    publish_i64(address_of(model.channel.ordered), model.clock[0].ordered)


@native
def _new_order(model: Model) -> Order:
    clock, orders = model.clock[0], model.channel.orders
    clock.ordered += 1
    return orders[clock.ordered - 1 & orders.size - 1]


@native_apart
def take_chunk(model: Model, context: Context) -> bool:
    """The one that it has ordered. If that cannot be done yet, `Clock.progress` says why."""
    clock = model.clock[0]
    if clock.work >= clock.work_limit:
        clock.progress = Progress.PAUSED
        return False
    if context.next_chunk < 0 and not _await_chunk(model, context):
        return False
    context.entry, context.runs_left = context.next_chunk, context.next_runs
    context.next_chunk, context.has_ordered = -1, False
    clock.work += context.next_work
    outlook = context.next_outlook
    context.has_polled = outlook == Outlook.POLLED
    prefetch_page(model.channel, model.channel.links[context.entry - 1].following)
    if outlook == Outlook.GOES_ON or (
        outlook == Outlook.AT_BARRIER and not model.machine[0].takes_turns
    ):
        order_chunk(model, context, True)
    return True


@native
def _await_chunk(model: Model, context: Context) -> bool:
    clock, channel = model.clock[0], model.channel
    for _ in range(MOST_WAITS if clock.has_helper else 1):
        if not clock.has_helper:
            call_hook(model.serve, context.number, MOST_WORK)
        is_halted = acquire_i64(address_of(channel.is_halted))
        _collect_receipts(model)
        if context.next_chunk >= 0:
            return True
        if is_halted:
            clock.progress = Progress.HALTED
            return False
        if clock.has_helper:
            wait_briefly(channel.ordered)
    clock.progress = Progress.WAITING
    return False


@native
def _collect_receipts(model: Model) -> None:
    clock, channel = model.clock[0], model.channel
    delivered = acquire_i64(address_of(channel.delivered))
    for number in range(clock.collected, delivered):
        receipt = channel.receipts[number & channel.receipts.size - 1]
        context = model.contexts[receipt.context]
        context.next_chunk, context.next_runs = receipt.first_entry, receipt.runs
        context.next_work, context.next_outlook = receipt.work, receipt.outlook
        prefetch_page(channel, receipt.first_entry)
    clock.collected = delivered
