"""One warp instruction: its issue, its wait for operands and a unit, and the charge for both.

An instruction may issue before its operands are ready, and executes when they are. That is a
hardware instruction buffer on some machines, and on others a compiler that moves independent
instructions up. The warp stops at a branch, and when it is `look_ahead` instructions ahead.
"""

from simtlab.simulator.engine.state import WarpStatus
from simtlab.simulator.native import native
from simtlab.simulator.timing.dispatch import stop_warp
from simtlab.simulator.timing.dma import time_transfer, time_wait
from simtlab.simulator.timing.memory import time_access
from simtlab.simulator.timing.recorder import record_issue
from simtlab.simulator.timing.records import Cause
from simtlab.simulator.timing.stamps import blame, cause_of, cycle_of, delayed, pc_of, stamp
from simtlab.simulator.timing.state import (
    LAUNCHER_PCS,
    Action,
    Context,
    Hardware,
    Model,
    Path,
    Queued,
    Scheduler,
    is_access,
)
from simtlab.simulator.timing.trees import sample_wait


@native
def run_context(model: Model, number: int, context: Context, horizon: int) -> None:
    """Issue its next instruction on scheduler `number`, and more while it need not give way.

    A warp keeps the scheduler through a run of arithmetic, which touches nothing that others
    share. A warp that is alone in its socket keeps it until the cycle `horizon`.
    """
    machine, scheduler = model.machine[0], model.schedulers[number]
    scoreboard, cycle = model.scoreboards[context.number], scheduler.next_cycle
    has_issued = False
    while context.head < context.tail:
        queued = model.queues[context.head]
        price = model.prices[queued.pc]
        first, second = scoreboard[price.first_source], scoreboard[price.second_source]
        operands = max(first, second, scoreboard[price.third_source])
        if queued.instructions == 0:
            scoreboard[price.result] = operands
            context.head += 1
            continue

        if price.is_in_order:
            operands = max(operands, delayed(context.started, 1))
        context.ready = max(context.ready, delayed(operands, -price.lead))
        ready = cycle_of(context.ready)
        if has_issued:
            free = scheduler.free_tick >> machine.tick_bits
            cycle = max(free, ready)
            is_greedy = ready <= free and price.action == Action.COMPUTE
            if cycle >= horizon or not (is_greedy or machine.has_lone_warps):
                return
        elif ready > cycle:
            return
        has_issued = True
        scoreboard[price.result] = _issue(model, number, context, queued, cycle, operands)


@native
def _issue(
    model: Model, number: int, context: Context, queued: Queued, cycle: int, operands: int
) -> int:
    """Gives the stamp of the result."""
    machine, scheduler = model.machine[0], model.schedulers[number]
    pc, count = queued.pc, queued.instructions
    price = model.prices[pc]
    action = price.action
    if count > 1 and price.is_repeated:
        queued.instructions, count = count - 1, 1
    else:
        context.head += 1
    now = _take_issue_slots(model, number, context, cycle, pc, count)

    start = max(operands, stamp(now, blame(pc, Cause.UNIT_BUSY)))
    ready = stamp(now + count * machine.fetch_interval, blame(pc, Cause.FETCH))
    if action == Action.COMPUTE:
        units = model.units[number]
        turn = max(units[price.unit], stamp(now, 0))
        units[price.unit] = stamp(cycle_of(turn) + price.busy, blame(pc, Cause.UNIT_BUSY))
        start = max(start, turn)
        # An operation that mostly waited, for memory or its unit, passes the blame on to that.
        passes_on = cycle_of(start) - now > price.latency and cause_of(start) != Cause.DEPENDENCY
        reason = start if passes_on else blame(pc, Cause.DEPENDENCY)
        result = stamp(cycle_of(start) + price.latency, reason)
    elif is_access(action):
        start, result = time_access(model, scheduler, queued, now, start)
        if machine.blocking_loads and action != Action.STORE and price.path != Path.BANKS:
            ready = max(ready, result)
        if price.polls:
            scheduler.owes_turn = context.has_polled = 1
    else:
        result = _time_stop(model, scheduler, context, queued, now, start)
        ready = max(ready, result)

    if context.is_watched:
        group, cycles = model.slots[context.slot].group, count >> machine.tick_bits
        record_issue(model.recorder, context, queued, group, now, cycles, cycle_of(result))
    context.started = max(context.started, start)
    context.ready = _limit_look_ahead(machine, context, ready, count)
    if action == Action.BARRIER or action == Action.RETURN:
        _reach_barrier_or_end(model, context, queued, action)
    return result


@native
def _time_stop(
    model: Model, scheduler: Scheduler, context: Context, queued: Queued, now: int, start: int
) -> int:
    """For an instruction that stops its warp: the stamp at which that goes on."""
    price = model.prices[queued.pc]
    if price.action == Action.TRANSFER:
        return time_transfer(model, scheduler, context, queued, now, cycle_of(start))
    if price.action == Action.WAIT:
        return time_wait(model, context, queued)
    cause, turn = Cause.BRANCH, cycle_of(start)
    if price.action == Action.BARRIER:
        core, cause = model.hierarchy.cores[scheduler.core], Cause.BARRIER
        booked = max(now, core.barrier_free)
        core.barrier_free = booked + model.machine[0].barrier_interval
        turn = max(turn, booked)
    passes_on = turn == cycle_of(start) and turn - now > price.latency // 2 + 1
    reason = start if passes_on else blame(queued.pc, cause)
    return stamp(turn + price.latency, reason)


@native
def _take_issue_slots(
    model: Model, number: int, context: Context, cycle: int, pc: int, count: int
) -> int:
    """Charge them, and the scheduler's wait before them. Gives the cycle of the first."""
    machine, scheduler = model.machine[0], model.schedulers[number]
    tick = max(scheduler.free_tick, cycle << machine.tick_bits)
    scheduler.free_tick = tick + count
    if tick > scheduler.charged_tick:
        _charge_until(model, scheduler, tick, sample_wait(model, number, context))
    if machine.cores_per_socket > 1:
        socket = model.hierarchy.sockets[scheduler.socket]
        tick = max(tick, socket.fetch_free)
        socket.fetch_free = tick + count
        _charge_until(model, scheduler, tick, blame(pc, Cause.SHARED_FETCH))
    _charge_until(model, scheduler, tick + count, blame(pc, Cause.ISSUE))
    return tick >> machine.tick_bits


@native
def _charge_until(model: Model, scheduler: Scheduler, tick: int, reason: int) -> None:
    ticks, pc = tick - scheduler.charged_tick, pc_of(reason)
    scheduler.charged_tick = tick
    is_launcher = pc >= model.prices.size - LAUNCHER_PCS
    cause = Cause.DISPATCH.value if is_launcher else cause_of(reason)
    model.ledger.core_ticks[scheduler.core, cause] += ticks
    model.ledger.pc_ticks[pc, cause] += ticks


@native
def _limit_look_ahead(machine: Hardware, context: Context, ready: int, count: int) -> int:
    """The window slides by halves, which needs two stamps instead of one for each instruction."""
    context.ahead += count
    if 2 * context.ahead < machine.look_ahead:
        return ready
    oldest = context.started_earlier if machine.look_ahead > 1 else context.started
    context.ahead, context.started_earlier = 0, context.started
    return max(ready, int(oldest))


@native
def _reach_barrier_or_end(model: Model, context: Context, queued: Queued, action: int) -> None:
    if action == Action.BARRIER:
        model.slots[context.slot].barrier_pc = queued.pc
    if queued.warp_status != WarpStatus.READY:  # Or else other lanes of the warp go on
        stop_warp(model, context, queued.warp_status == WarpStatus.AT_BARRIER)
