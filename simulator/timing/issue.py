"""One operation of a warp: its issue, its wait for operands and a unit, and the charge for both.

A warp's operations start in the plan's order. On a machine with an instruction buffer, up to
`look_ahead` of them may have issued and be waiting for their turn. A warp stops at a branch.
"""

from simtlab.simulator.engine.state import WarpStatus
from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import count_lanes, either, read_i64, write_i64
from simtlab.simulator.timing.chunks import take_chunk, take_entry
from simtlab.simulator.timing.dispatch import order_or_yield, stop_warp
from simtlab.simulator.timing.dma import time_transfer, time_wait
from simtlab.simulator.timing.memory import time_access
from simtlab.simulator.timing.recorder import record_issue
from simtlab.simulator.timing.records import Cause
from simtlab.simulator.timing.stamps import (
    BLAME_MASK,
    blame,
    cause_of,
    cycle_of,
    delayed,
    pc_of,
    stamp,
    with_cause,
)
from simtlab.simulator.timing.state import Context, Hardware, Model, Scheduler
from simtlab.simulator.timing.tables import Action, Operation, Path, is_access
from simtlab.simulator.timing.waiting import sample_wait


@native_inline
def run_context(model: Model, scheduler: Scheduler, context: Context, horizon: int) -> bool:
    """Issue its next operation, and more while it need not give way. Gives False for no chunk.

    A warp keeps the scheduler through a run of arithmetic, which touches nothing that others
    share. A warp that is alone in its socket keeps it until the cycle `horizon`.
    """
    machine, cycle = model.machine[0], scheduler.next_cycle
    is_due = context.is_prepared
    while True:
        if is_due and _issue(model, scheduler, context, cycle):
            return True
        has_issued = is_due or context.has_issued
        context.is_prepared = _prepare(model, scheduler, context)
        context.has_issued = has_issued and not context.is_prepared
        if not context.is_prepared:
            return False
        ready, is_due = cycle_of(context.ready), True
        if has_issued:
            free = scheduler.free_tick >> machine.tick_bits
            cycle = max(free, ready)
            is_greedy = (ready <= free) & (
                model.operations[context.operation].action == Action.COMPUTE
            )
            if not ((cycle < horizon) & (is_greedy | machine.has_lone_warps)):
                return True
        elif ready > cycle:
            return True


@native_inline
def _prepare(model: Model, scheduler: Scheduler, context: Context) -> bool:
    """Find its next operation, and when that is ready. Gives False if there is no chunk yet."""
    while True:
        if context.operation == context.end_operation:
            if context.runs_left:
                _begin_run(model, context)
            elif not context.has_ordered:
                order_or_yield(model, context)
            elif not take_chunk(model, context):
                return False
            continue
        operation, scoreboard = model.operations[context.operation], context.scoreboard
        operands = max(
            read_i64(scoreboard, operation.first_source),
            read_i64(scoreboard, operation.second_source),
            read_i64(scoreboard, operation.third_source),
        )
        if not (operation.may_skip and _skip(model, context, operation, operands)):
            break
    context.operands = max(operands, context.started)
    context.ready = max(context.ready, delayed(context.operands, -operation.lead))
    if context.operation > model.hierarchy.cores[scheduler.core].fetched_operation:
        _fetch_new_code(model, context, operation, scheduler.next_cycle)
    return True


@native_inline
def _begin_run(model: Model, context: Context) -> None:
    context.run = take_entry(model, context)
    run = model.channel.runs[context.run]
    context.runs_left -= 1
    context.operation, context.end_operation = run.first, run.end
    context.mask, context.last_instructions = run.mask, run.instructions


@native_inline
def _skip(model: Model, context: Context, operation: Operation, operands: int) -> bool:
    """Pass over one that has no instructions, or a hoisted load after its loop's first trip."""
    if operation.instructions == 0:
        write_i64(context.scoreboard, operation.result, operands)
    elif model.channel.items[context.entry].mask == 0:
        take_entry(model, context)
    else:
        return False
    context.operation += 1
    return True


@native_apart
def _fetch_new_code(model: Model, context: Context, operation: Operation, cycle: int) -> None:
    """The first warp of a core to reach an instruction may have to wait for it to arrive."""
    machine, core = model.machine[0], model.hierarchy.cores[context.core]
    asked = max(cycle, cycle_of(context.ready)) - machine.code_prefetch_cycles
    core.fetched_operation = context.operation
    core.fetched_at = (
        max(core.fetched_at, asked) + machine.code_miss_cycles * operation.instructions
    )
    if machine.code_miss_cycles:
        arrival = stamp(int(core.fetched_at), blame(operation.pc, Cause.FETCH))
        context.ready = max(context.ready, arrival)


@native_inline
def _issue(model: Model, scheduler: Scheduler, context: Context, cycle: int) -> bool:
    """Gives whether its warp has stopped, at a barrier or at its end."""
    machine, operation = model.machine[0], model.operations[context.operation]
    pc, action, tally = operation.pc, operation.action, model.ledger.issued[context.operation]
    count = _take_instructions(context, operation)
    now = _take_issue_slots(model, scheduler, context, cycle, pc, count)
    mask, record = context.mask, -1

    start = max(context.operands, stamp(now, blame(pc, Cause.UNIT_BUSY)))
    ready = stamp(now + count * machine.fetch_interval, blame(pc, Cause.FETCH))
    if action == Action.COMPUTE:
        if operation.has_item:
            mask = model.channel.items[take_entry(model, context)].mask
        start, result = _time_arithmetic(model, scheduler, operation, now, start)
        ready = max(ready, either(operation.stalls, result, 0))
    elif not is_access(action):
        result = _time_stop(model, scheduler, context, operation, now, start)
        ready = max(ready, result)
    else:
        item = model.channel.items[take_entry(model, context)]
        mask, record, result = item.mask, item.record, start
        if mask:
            start, result = time_access(model, scheduler, context, operation, item, now, start)
            if machine.blocking_loads and action != Action.STORE and operation.path != Path.BANKS:
                ready = max(ready, result)
            scheduler.owes_turn |= operation.polls

    tally.warps += count
    tally.lanes += count * count_lanes(mask)
    write_i64(context.scoreboard, operation.result, result)
    cycles = count >> machine.tick_bits
    if context.is_watched:
        group = model.slots[context.slot].group
        record_issue(
            model.recorder, context, group, pc, mask, record, now, cycles, cycle_of(result)
        )
    context.started = delayed(start, cycles)
    context.ready = _limit_look_ahead(machine, context, ready, count)
    if action == Action.BARRIER or action == Action.RETURN:
        return _reach_barrier_or_end(model, context, operation)
    return False


@native_inline
def _take_instructions(context: Context, operation: Operation) -> int:
    """How many issue now. If they are its last, the context moves on to the next operation."""
    is_last = context.operation + 1 == context.end_operation
    count = operation.instructions + either(is_last, context.last_instructions, 0)
    has_more = operation.is_repeated & (context.repeats + 1 < count)
    context.repeats = either(has_more, context.repeats + 1, 0)
    context.operation += 1 - has_more
    return either(operation.is_repeated, 1, count)


@native_inline
def _time_arithmetic(
    model: Model, scheduler: Scheduler, operation: Operation, now: int, start: int
) -> tuple[int, int]:
    """Gives the stamps at which it starts, and of its result."""
    unit, pc = scheduler.first_unit + operation.unit, operation.pc
    turn = max(model.units[unit], stamp(now, 0))
    model.units[unit] = stamp(cycle_of(turn) + operation.busy, blame(pc, Cause.UNIT_BUSY))
    start = max(start, turn)
    # An operation that mostly waited, for memory or its unit, passes the blame on to that.
    passes_on = (cycle_of(start) - now > operation.latency) & (cause_of(start) != Cause.DEPENDENCY)
    reason = either(passes_on, start, blame(pc, Cause.DEPENDENCY))
    return start, stamp(cycle_of(start) + operation.latency, reason)


@native_inline
def _time_stop(
    model: Model, scheduler: Scheduler, context: Context, operation: Operation, now: int, start: int
) -> int:
    """For an operation that stops its warp: the stamp at which that goes on."""
    if operation.action == Action.TRANSFER:
        return time_transfer(model, scheduler, context, operation.pc, now, cycle_of(start))
    if operation.action == Action.WAIT:
        return time_wait(model, context, operation.pc, model.channel.runs[context.run].copy_event)
    cause, turn = Cause.BRANCH, cycle_of(start)
    if operation.action == Action.BARRIER:
        core, cause = model.hierarchy.cores[scheduler.core], Cause.BARRIER
        booked = max(now, core.barrier_free)
        core.barrier_free = booked + model.machine[0].barrier_interval
        turn = max(turn, booked)
    passes_on = (turn == cycle_of(start)) & (turn - now > (operation.latency >> 1) + 1)
    return stamp(turn + operation.latency, either(passes_on, start, blame(operation.pc, cause)))


@native_inline
def _take_issue_slots(
    model: Model, scheduler: Scheduler, context: Context, cycle: int, pc: int, count: int
) -> int:
    """Charge the scheduler's wait before them. Gives the cycle of the first."""
    machine = model.machine[0]
    tick = max(scheduler.free_tick, cycle << machine.tick_bits)
    scheduler.free_tick = tick + count
    waited = max(0, tick - scheduler.charged_tick)
    if waited:
        _charge_wait(model, scheduler, waited, sample_wait(machine, scheduler, context))
    if machine.cores_per_socket > 1:
        socket, charged = model.hierarchy.sockets[scheduler.socket], scheduler.charged_tick + waited
        tick = max(tick, socket.fetch_free)
        socket.fetch_free = tick + count
        _charge_wait(model, scheduler, tick - charged, blame(pc, Cause.SHARED_FETCH))
    scheduler.charged_tick = tick + count
    if pc == machine.launch_pc:
        model.ledger.core_waits[blame(scheduler.core, Cause.DISPATCH)] += count
    return tick >> machine.tick_bits


@native_inline
def _charge_wait(model: Model, scheduler: Scheduler, ticks: int, reason: int) -> None:
    is_launcher = pc_of(reason) == model.machine[0].launch_pc
    cause = either(is_launcher, Cause.DISPATCH.value, cause_of(reason))
    model.ledger.core_waits[with_cause(scheduler.core, cause) & BLAME_MASK] += ticks
    model.ledger.pc_waits[reason & BLAME_MASK] += ticks


@native_inline
def _limit_look_ahead(machine: Hardware, context: Context, ready: int, count: int) -> int:
    """The window slides by halves, which needs two stamps instead of one for each instruction."""
    if machine.look_ahead == 1:
        return ready
    slides, oldest = 2 * (context.ahead + count) >= machine.look_ahead, context.started_earlier
    context.ahead = either(slides, 0, context.ahead + count)
    context.started_earlier = either(slides, context.started, oldest)
    return max(ready, either(slides, delayed(oldest, -1), 0))


@native
def _reach_barrier_or_end(model: Model, context: Context, operation: Operation) -> bool:
    """Gives whether the warp stops. Or else other lanes of it go on."""
    if operation.action == Action.BARRIER:
        slot = model.slots[context.slot]
        slot.barrier_pc, slot.counts_barrier = operation.pc, operation.is_counted
    status = model.channel.runs[context.run].warp_status
    if status != WarpStatus.READY:
        stop_warp(model, context, status == WarpStatus.AT_BARRIER)
    return status != WarpStatus.READY
