"""Takes the model's orders in turn, and delivers a chunk for each."""

from simtlab.simulator.engine.state import Stop, WarpStatus
from simtlab.simulator.native import call_hook, native, native_apart
from simtlab.simulator.native.primitives import acquire_i64, address_of, prefetch_range, publish_i64
from simtlab.simulator.timing.channel import PAGE_ENTRIES, Order, Outlook, wait_briefly
from simtlab.simulator.timing.digest.following import close_if_left, follow_log
from simtlab.simulator.timing.digest.state import Digester
from simtlab.simulator.timing.digest.writing import begin_chunk, free_chunk

WAITS_BEFORE_RESTING = 1 << 12
NO_CONTEXT = -1


@native
def serve(digester: Digester, context: int, work: int) -> int:
    """For about `work` at most, or until that context has its chunk. Gives 0 if none is left."""
    desk, control = digester.desk[0], digester.engine.control[0]
    work_limit = control.work + work
    while control.work < work_limit:
        delivered = desk.delivered
        if not _serve_next(digester):
            return 0
        if desk.delivered > delivered and desk.context == context:
            break
    return 1


@native
def serve_until_dismissed(digester: Digester) -> int:
    """For a thread of its own. Gives 0 if it has long had nothing to do, and should rest."""
    waits = 0
    while not acquire_i64(address_of(digester.is_dismissed)):
        waits = 0 if _serve_next(digester) else waits + 1
        if waits == WAITS_BEFORE_RESTING:
            return 0
        if waits:
            wait_briefly(digester.is_dismissed)
    return 1


@native_apart
def _serve_next(digester: Digester) -> bool:
    desk, channel = digester.desk[0], digester.channel
    if _must_halt(digester):
        return False
    if desk.is_busy:
        _finish_chunk(digester)
    elif desk.woken:
        desk.woken -= 1
        _make_chunk(digester, digester.parked[digester.woken[desk.woken]])
    else:
        if desk.served == desk.ordered:
            desk.ordered = acquire_i64(address_of(channel.ordered))
        if desk.served == desk.ordered:
            return False
        desk.served += 1
        if desk.served < desk.ordered:
            _prefetch_warp(digester, channel.orders[desk.served & channel.orders.size - 1].warp)
        _take_order(digester, channel.orders[desk.served - 1 & channel.orders.size - 1])
    return not (_must_halt(digester) or desk.is_busy)


@native
def _prefetch_warp(digester: Digester, number: int) -> None:
    """Thousands of warps have had their turns since its last."""
    prefetch_range(digester.engine.warps[number].registers, digester.limits.prefetched_bytes)


@native
def _must_halt(digester: Digester) -> bool:
    control = digester.engine.control[0]
    if control.stop != Stop.NONE or control.printing_warps or digester.desk[0].is_out_of_pages:
        publish_i64(address_of(digester.channel.is_halted), 1)
        return True
    return False


@native
def _take_order(digester: Digester, order: Order) -> None:
    if order.group >= 0:
        digester.groups[order.slot] = order.group
        call_hook(digester.start_group, order.slot, order.group)
    elif digester.engine.warps[order.warp].status == WarpStatus.AT_BARRIER:
        digester.parked[order.warp] = order
        digester.cursors[order.warp].is_parked = True
        digester.parked_counts[order.slot] += 1
    else:
        _make_chunk(digester, order)


@native_apart
def _make_chunk(digester: Digester, order: Order) -> None:
    desk, limits, holding = digester.desk[0], digester.limits, digester.holdings[order.context]
    desk.context, desk.warp, desk.is_watched = order.context, order.warp, order.is_watched
    if order.is_new:
        cursor = digester.cursors[order.warp]
        cursor.stretch, cursor.is_between = 0, True
        cursor.mask = digester.engine.warps[order.warp].active
    free_chunk(digester, holding.older)
    holding.older = holding.newer
    if not order.is_ahead:
        free_chunk(digester, holding.older)
        holding.older = -1
    holding.newer = begin_chunk(digester)

    spare_entries = max(0, limits.shared_pages - desk.pages_in_use) * PAGE_ENTRIES
    budget = limits.chunk
    if spare_entries < budget * limits.entries_per_access:
        budget = 1 + spare_entries // limits.entries_per_access
    follow_log(digester, call_hook(digester.run_warp, order.warp, budget))
    _finish_chunk(digester)


@native
def _finish_chunk(digester: Digester) -> None:
    """Go on to the end of the open block, a stretch at a time."""
    desk, code = digester.desk[0], digester.code
    warp = digester.engine.warps[desk.warp]
    desk.is_busy = True
    while desk.open_section >= 0 and not close_if_left(digester, warp):
        if _must_halt(digester):
            return
        rest = code.stretches[code.stretch_at[warp.pc]].end_pc - warp.pc
        follow_log(digester, call_hook(digester.run_warp, desk.warp, rest))
    if desk.is_out_of_pages or desk.runs == 0:  # Only a warp that has stopped the launch has none.
        return
    desk.is_busy = False
    _deliver(digester)
    if digester.parked_counts[warp.slot] and digester.engine.slots[warp.slot].barrier_pc < 0:
        _wake(digester, warp.slot)


@native
def _deliver(digester: Digester) -> None:
    desk, channel, work = digester.desk[0], digester.channel, digester.engine.control[0].work
    receipt = channel.receipts[desk.delivered & channel.receipts.size - 1]
    receipt.context, receipt.first_entry, receipt.runs = desk.context, desk.first_entry, desk.runs
    receipt.work, desk.work_delivered = work - desk.work_delivered, work
    status = channel.runs[desk.last_run].warp_status
    outlook = Outlook.AT_BARRIER if status == WarpStatus.AT_BARRIER else Outlook.GOES_ON
    if status == WarpStatus.DONE or desk.pages_in_use > digester.limits.shared_pages:
        outlook = Outlook.UNKNOWN
    if desk.has_polled and status == WarpStatus.READY:
        outlook = Outlook.POLLED
    receipt.outlook = outlook.value
    desk.delivered += 1
    publish_i64(address_of(channel.delivered), desk.delivered)


@native
def _wake(digester: Digester, slot: int) -> None:
    """Its barrier has opened."""
    desk, count = digester.desk[0], digester.engine.geometry.warps_per_group
    for warp in range((slot + 1) * count - 1, slot * count - 1, -1):
        if digester.cursors[warp].is_parked:
            digester.cursors[warp].is_parked = False
            digester.woken[desk.woken] = warp
            desk.woken += 1
    digester.parked_counts[slot] = 0
