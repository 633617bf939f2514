"""One operation of a warp: its issue, its wait for operands and a unit, and the charge for both.

A warp's operations start in the plan's order. On a machine with an instruction buffer, up to
`look_ahead` of them may have issued and be waiting for their turn. A warp stops at a branch.
"""

from simtlab.simulator.engine.state import WarpStatus
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import count_lanes
from simtlab.simulator.timing.accesses import digest_spill
from simtlab.simulator.timing.dispatch import stop_warp
from simtlab.simulator.timing.dma import time_transfer, time_wait
from simtlab.simulator.timing.memory import time_access
from simtlab.simulator.timing.recorder import record_issue
from simtlab.simulator.timing.records import Cause
from simtlab.simulator.timing.stamps import blame, cause_of, cycle_of, delayed, pc_of, stamp
from simtlab.simulator.timing.state import Context, Hardware, Model, Run, Scheduler
from simtlab.simulator.timing.tables import Action, Operation, Path, is_access
from simtlab.simulator.timing.trees import sample_wait


@native
def run_context(model: Model, number: int, context: Context, horizon: int) -> None:
    """Issue its next operation on scheduler `number`, and more while it need not give way.

    A warp keeps the scheduler through a run of arithmetic, which touches nothing that others
    share. A warp that is alone in its socket keeps it until the cycle `horizon`.
    """
    machine, scheduler = model.machine[0], model.schedulers[number]
    scoreboard, cycle = model.scoreboards[context.number], scheduler.next_cycle
    has_issued = False
    while True:
        if context.operation == context.end_operation:
            if context.head == context.tail:
                return
            _begin_run(model, context)
            continue
        operation = model.code.operations[context.operation]
        first, second = scoreboard[operation.first_source], scoreboard[operation.second_source]
        operands = max(first, second, scoreboard[operation.third_source])
        if operation.instructions == 0 or (
            operation.loop_bit and _row(model, context, operation) < 0
        ):
            if operation.instructions == 0:
                scoreboard[operation.result] = operands
            context.operation += 1
            continue

        operands = max(operands, context.started)
        context.ready = max(context.ready, delayed(operands, -operation.lead))
        if context.operation > model.hierarchy.cores[scheduler.core].fetched_operation:
            _fetch_new_code(model, context, operation, cycle)
        ready = cycle_of(context.ready)
        if has_issued:
            free = scheduler.free_tick >> machine.tick_bits
            cycle = max(free, ready)
            is_greedy = ready <= free and operation.action == Action.COMPUTE
            if cycle >= horizon or not (is_greedy or machine.has_lone_warps):
                return
        elif ready > cycle:
            return
        has_issued = True
        scoreboard[operation.result] = _issue(model, number, context, operation, cycle, operands)


@native
def _begin_run(model: Model, context: Context) -> None:
    run, rows = model.runs[context.head], model.slot_rows[context.number]
    section = model.code.sections[run.section]
    context.head += 1
    context.operation, context.end_operation = section.first, section.end
    for slot in range(section.slots):
        rows[slot] = -1
    for row in range(run.first_access, run.end_access):
        rows[model.queued[row].slot] = row


@native
def _row(model: Model, context: Context, operation: Operation) -> int:
    """Its row of `queued`, or -1 if no lane ran it."""
    return int(model.slot_rows[context.number, operation.slot])


@native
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


@native
def _issue(
    model: Model, number: int, context: Context, operation: Operation, cycle: int, operands: int
) -> int:
    """Gives the stamp of the result."""
    machine, scheduler, run = (
        model.machine[0],
        model.schedulers[number],
        model.runs[context.head - 1],
    )
    pc, action, tally = operation.pc, operation.action, model.ledger.issued[context.operation]
    count = _take_instructions(context, operation, run)
    mask, row, record = run.mask, -1, -1
    if operation.slot >= 0:
        row = _row(model, context, operation)
        mask = model.queued[row].mask if row >= 0 else 0
    elif operation.is_spill:
        row = digest_spill(model, context, operation, mask)
    tally.warps += count
    tally.lanes += count * count_lanes(mask)
    now = _take_issue_slots(model, number, context, cycle, pc, count)

    start = max(operands, stamp(now, blame(pc, Cause.UNIT_BUSY)))
    ready = stamp(now + count * machine.fetch_interval, blame(pc, Cause.FETCH))
    if action == Action.COMPUTE:
        units = model.units[number]
        turn = max(units[operation.unit], stamp(now, 0))
        units[operation.unit] = stamp(cycle_of(turn) + operation.busy, blame(pc, Cause.UNIT_BUSY))
        start = max(start, turn)
        # An operation that mostly waited, for memory or its unit, passes the blame on to that.
        passes_on = (
            cycle_of(start) - now > operation.latency and cause_of(start) != Cause.DEPENDENCY
        )
        reason = start if passes_on else blame(pc, Cause.DEPENDENCY)
        result = stamp(cycle_of(start) + operation.latency, reason)
        ready = max(ready, result) if operation.stalls else ready
    elif not is_access(action):
        result = _time_stop(model, scheduler, context, operation, now, start)
        ready = max(ready, result)
    elif row >= 0:
        record = model.queued[row].record
        start, result = time_access(model, scheduler, operation, model.queued[row], now, start)
        if machine.blocking_loads and action != Action.STORE and operation.path != Path.BANKS:
            ready = max(ready, result)
        if operation.polls:
            scheduler.owes_turn = context.has_polled = 1
    else:
        result = start

    if context.is_watched:
        group, cycles = model.slots[context.slot].group, count >> machine.tick_bits
        record_issue(
            model.recorder, context, group, pc, mask, record, now, cycles, cycle_of(result)
        )
    context.started = delayed(start, count >> machine.tick_bits)
    context.ready = _limit_look_ahead(machine, context, ready, count)
    if action == Action.BARRIER or action == Action.RETURN:
        _reach_barrier_or_end(model, context, operation, run.warp_status)
    return result


@native
def _take_instructions(context: Context, operation: Operation, run: Run) -> int:
    """How many issue now. If they are its last, the context moves on to the next operation."""
    count = operation.instructions
    if context.operation + 1 == context.end_operation:
        count += run.instructions
    if operation.is_repeated:
        context.repeats += 1
        if context.repeats < count:
            return 1
        context.repeats, count = 0, 1
    context.operation += 1
    return count


@native
def _time_stop(
    model: Model, scheduler: Scheduler, context: Context, operation: Operation, now: int, start: int
) -> int:
    """For an operation that stops its warp: the stamp at which that goes on."""
    if operation.action == Action.TRANSFER:
        return time_transfer(model, scheduler, context, operation.pc, now, cycle_of(start))
    if operation.action == Action.WAIT:
        return time_wait(model, context, operation.pc, model.runs[context.head - 1].copy_event)
    cause, turn = Cause.BRANCH, cycle_of(start)
    if operation.action == Action.BARRIER:
        core, cause = model.hierarchy.cores[scheduler.core], Cause.BARRIER
        booked = max(now, core.barrier_free)
        core.barrier_free = booked + model.machine[0].barrier_interval
        turn = max(turn, booked)
    passes_on = turn == cycle_of(start) and turn - now > operation.latency // 2 + 1
    reason = start if passes_on else blame(operation.pc, cause)
    return stamp(turn + operation.latency, reason)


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
    is_launcher = pc == model.machine[0].launch_pc
    cause = Cause.DISPATCH.value if is_launcher else cause_of(reason)
    model.ledger.core_ticks[scheduler.core, cause] += ticks
    model.ledger.pc_ticks[pc, cause] += ticks


@native
def _limit_look_ahead(machine: Hardware, context: Context, ready: int, count: int) -> int:
    """The window slides by halves, which needs two stamps instead of one for each instruction."""
    context.ahead += count
    if machine.look_ahead == 1 or 2 * context.ahead < machine.look_ahead:
        return ready
    oldest = delayed(context.started_earlier, -1)
    context.ahead, context.started_earlier = 0, context.started
    return max(ready, int(oldest))


@native
def _reach_barrier_or_end(
    model: Model, context: Context, operation: Operation, status: int
) -> None:
    if operation.action == Action.BARRIER:
        slot = model.slots[context.slot]
        slot.barrier_pc, slot.counts_barrier = operation.pc, operation.is_counted
    if status != WarpStatus.READY:  # Or else other lanes of the warp go on
        stop_warp(model, context, status == WarpStatus.AT_BARRIER)
