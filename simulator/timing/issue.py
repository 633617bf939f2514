"""One warp instruction: its issue, its wait for operands and a unit, and the charge for both.

An instruction may issue before its operands are ready, and executes when they are. That is a
hardware instruction buffer on some machines, and on others a compiler that moves independent
instructions up. The warp stops at a branch, and when it is `look_ahead` instructions ahead.
"""

from simtlab.simulator.engine.state import Row, WarpStatus
from simtlab.simulator.native import native
from simtlab.simulator.timing.dispatch import stop_warp
from simtlab.simulator.timing.dma import time_transfer, time_wait
from simtlab.simulator.timing.memory import time_access
from simtlab.simulator.timing.recorder import record_issue
from simtlab.simulator.timing.records import Cause
from simtlab.simulator.timing.stamps import blame, cause_of, cycle_of, delayed, pc_of, stamp
from simtlab.simulator.timing.state import LAUNCHER_PCS, Action, Model, Path


@native
def prepare(model: Model, context: Row) -> None:
    """Pass over what is free, and find when the next instruction in the queue can issue."""
    scoreboard = model.scoreboards[context["number"]]
    while context["head"] < context["tail"]:
        entry = model.queues[context["head"]]
        price = model.prices[entry["pc"]]
        first, second = scoreboard[price["first_source"]], scoreboard[price["second_source"]]
        operands = max(first, second, scoreboard[price["third_source"]])
        if entry["instructions"]:
            if price["is_in_order"]:
                operands = max(operands, delayed(context["started"], 1))
            context["operands"] = operands
            context["ready"] = max(context["ready"], delayed(operands, -price["lead"]))
            return
        scoreboard[price["result"]] = operands
        context["head"] += 1


@native
def issue(model: Model, number: int, context: Row) -> None:
    """Issue the instruction at the head of the context's queue, on scheduler `number`."""
    machine, scheduler = model.machine[0], model.schedulers[number]
    entry = model.queues[context["head"]]
    pc, count = entry["pc"], entry["instructions"]
    price = model.prices[pc]
    action = price["action"]
    if count > 1 and price["is_repeated"]:
        entry["instructions"], count = count - 1, 1
    else:
        context["head"] += 1
    now = _take_issue_slots(model, scheduler, context["ready"], pc, count)
    scheduler["owes_turn"] = price["polls"]
    context["has_polled"] |= price["polls"]

    start = max(context["operands"], stamp(now, 0))
    ready = stamp(now + count * machine["fetch_interval"], blame(pc, Cause.FETCH))
    if action == Action.COMPUTE:
        units = model.units[number]
        turn = max(units[price["unit"]], stamp(now, 0))
        units[price["unit"]] = stamp(cycle_of(turn) + price["busy"], blame(pc, Cause.UNIT_BUSY))
        start = max(start, turn)
        result = _result(start, now, price["latency"], blame(pc, Cause.DEPENDENCY))
    elif action <= Action.ATOMIC:
        start, result = time_access(model, scheduler, entry, now, start)
        if machine["blocking_loads"] and action != Action.STORE and price["path"] != Path.BANKS:
            ready = max(ready, result)
    elif action == Action.TRANSFER:
        result = start
        ready = max(ready, time_transfer(model, scheduler, context, entry, now, cycle_of(start)))
    elif action == Action.WAIT:
        result = start
        ready = max(ready, time_wait(model, context, entry))
    else:
        cause = Cause.BARRIER if action == Action.BARRIER else Cause.BRANCH
        result = stamp(cycle_of(start) + price["latency"], blame(pc, cause))
        if cycle_of(start) - now > price["latency"]:
            result = delayed(start, price["latency"])
        ready = max(ready, result)
    model.scoreboards[context["number"], price["result"]] = result

    if context["is_watched"]:
        group, cycles = model.slots[context["slot"]]["group"], count >> machine["tick_bits"]
        record_issue(model.recorder, context, entry, group, now, cycles, cycle_of(result))
    context["started"] = max(context["started"], start)
    context["ready"] = _limit_look_ahead(machine, context, ready, count)
    if action >= Action.BARRIER:
        _reach_barrier_or_end(model, context, entry, action)


@native
def _take_issue_slots(model: Model, scheduler: Row, ready: int, pc: int, count: int) -> int:
    """Charge them, and the scheduler's wait before them. Gives the cycle of the first."""
    machine = model.machine[0]
    bits = machine["tick_bits"]
    tick = max(scheduler["free_tick"], scheduler["next_cycle"] << bits)
    scheduler["free_tick"] = tick + count
    _charge_until(model, scheduler, tick, ready)
    if machine["cores_per_socket"] > 1:
        socket = model.hierarchy.sockets[scheduler["socket"]]
        tick = max(tick, socket["fetch_free"])
        socket["fetch_free"] = tick + count
        _charge_until(model, scheduler, tick, blame(pc, Cause.SHARED_FETCH))
    _charge_until(model, scheduler, tick + count, blame(pc, Cause.ISSUE))
    cycle: int = tick >> bits
    return cycle


@native
def _charge_until(model: Model, scheduler: Row, tick: int, reason: int) -> None:
    ticks = tick - scheduler["charged_tick"]
    if ticks > 0:
        scheduler["charged_tick"] = tick
        pc = pc_of(reason)
        is_launcher = pc >= model.prices.size - LAUNCHER_PCS
        cause = Cause.DISPATCH.value if is_launcher else cause_of(reason)
        model.ledger.core_ticks[scheduler["core"], cause] += ticks
        model.ledger.pc_ticks[pc, cause] += ticks


@native
def _result(start: int, now: int, latency: int, own: int) -> int:
    """An operation that mostly waited, for memory or a unit, passes the blame on to that."""
    has_waited = cycle_of(start) - now > latency and cause_of(start) != Cause.DEPENDENCY
    return stamp(cycle_of(start) + latency, start if has_waited else own)


@native
def _limit_look_ahead(machine: Row, context: Row, ready: int, count: int) -> int:
    """The window slides by halves, which needs two stamps instead of one for each instruction."""
    context["ahead"] += count
    if 2 * context["ahead"] < machine["look_ahead"]:
        return ready
    oldest = context["started_earlier"] if machine["look_ahead"] > 1 else context["started"]
    context["ahead"], context["started_earlier"] = 0, context["started"]
    return max(ready, int(oldest))


@native
def _reach_barrier_or_end(model: Model, context: Row, entry: Row, action: int) -> None:
    if action == Action.BARRIER:
        model.slots[context["slot"]]["barrier_pc"] = entry["pc"]
    if entry["count"] != WarpStatus.READY:  # Or else other lanes of the warp go on
        stop_warp(model, context, entry["count"] == WarpStatus.AT_BARRIER)
