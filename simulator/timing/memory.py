"""A core's load-store unit: when an access gets its turn, and when its result is back."""

from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import either
from simtlab.simulator.timing.caches import read_line, write_line
from simtlab.simulator.timing.channel import Item
from simtlab.simulator.timing.chunks import take_entry
from simtlab.simulator.timing.records import Cause, Counter
from simtlab.simulator.timing.resources import book, note_wait, transport
from simtlab.simulator.timing.stamps import blame, cycle_of, delayed, stamp
from simtlab.simulator.timing.state import (
    Context,
    Hardware,
    Hierarchy,
    Model,
    Request,
    Resource,
    Scheduler,
)
from simtlab.simulator.timing.tables import Action, Operation, Path


@native
def begin_request(model: Model, scheduler: Scheduler, pc: int, now: int) -> Request:
    hierarchy = model.hierarchy
    request = hierarchy.request[0]
    request.pc, request.socket = pc, scheduler.socket
    request.latency, request.longest_wait, request.is_wasteful = 0, 0, 0
    request.hits, request.misses, request.l2_misses, request.dram_bytes = 0, 0, 0, 0
    request.floor = now
    request.shared_floor = now if hierarchy.sockets.size == 1 else model.clock[0].quantum
    return request


@native_apart
def time_access(
    model: Model,
    scheduler: Scheduler,
    context: Context,
    operation: Operation,
    item: Item,
    now: int,
    operands: int,
) -> tuple[int, int]:
    """Gives two stamps: when the access is on its way, and when its result is ready."""
    machine, hierarchy = model.machine[0], model.hierarchy
    core = hierarchy.cores[scheduler.core]
    request = begin_request(model, scheduler, operation.pc, now)
    is_load = operation.action != Action.STORE

    # A load that finds all places taken blocks the unit, and so whatever comes after it.
    places = hierarchy.loads_in_flight[scheduler.core]
    holds_place = is_load and places.size > 0
    admitted = max(stamp(now, 0), places[core.next_load] if holds_place else 0)
    unit = hierarchy.load_store_units[scheduler.core]
    if operation.path == Path.CONSTANT:
        unit = hierarchy.constant_caches[scheduler.core]
    turn, done = _serve(model, context, operation, item, unit, cycle_of(admitted))
    is_queued = turn - cycle_of(admitted) > cycle_of(admitted) - now
    start = max(operands, stamp(turn, either(is_queued, unit.culprit, admitted)))
    if operation.action != Action.LOAD:
        clock = model.clock[0]
        clock.drained = max(clock.drained, stamp(done, _blame_for_wait(request)))
    # The warp goes on as soon as the unit's queue has room.
    goes_on = max(operands, delayed(start, -machine.memory_queue_cycles))
    if not is_load:
        return goes_on, goes_on

    # The unit was booked as if the operands were there already.
    outside = machine.pipeline_cycles if holds_place else 0
    reason = _share_blame(hierarchy, done - cycle_of(admitted) - outside, request.latency - outside)
    result = stamp(done + cycle_of(start) - turn, reason)
    if holds_place:
        places[core.next_load] = delayed(result, -outside)
        core.next_load = core.next_load + 1 if core.next_load + 1 < places.size else 0
        if cycle_of(admitted) - now > done - cycle_of(admitted):
            result = stamp(cycle_of(result), admitted)
    return goes_on, result


@native
def _serve(
    model: Model, context: Context, operation: Operation, item: Item, unit: Resource, arrival: int
) -> tuple[int, int]:
    """Gives the cycles at which the access gets its turn in the unit, and is done."""
    machine, request = model.machine[0], model.hierarchy.request[0]
    is_banked = operation.path == Path.BANKS or operation.path == Path.CONSTANT
    request.is_wasteful = item.count >= 2 * item.fewest
    cycles = item.cycles
    waste = blame(operation.pc, Cause.BANK_CONFLICT if is_banked else Cause.UNCOALESCED)
    work = blame(operation.pc, Cause.UNIT_BUSY if is_banked else Cause.BANDWIDTH)
    held = float(cycles)
    if item.lines > 1:
        held = max(held, machine.cache_interval)
    turn = book(unit, arrival, arrival, held, waste if request.is_wasteful else work)
    note_wait(request, turn - arrival, unit.culprit)
    if item.count > item.fewest:
        note_wait(request, cycles - item.fewest, waste)
    if not is_banked:
        return turn, _time_lines(model, context, operation, item, turn)
    latency = machine.local_latency if operation.path == Path.BANKS else machine.constant_latency
    request.latency = latency + item.fewest - 1
    latency = 1 if operation.action == Action.STORE else latency
    return turn, turn + latency + cycles - 1


@native_inline
def _time_lines(model: Model, context: Context, operation: Operation, item: Item, turn: int) -> int:
    machine, hierarchy, cycles = model.machine[0], model.hierarchy, item.cycles
    request = hierarchy.request[0]
    _raise_floor(machine, hierarchy, turn)
    if machine.cores_per_socket > 1:
        port = hierarchy.cache_ports[request.socket]
        turn = transport(request, port, request.floor, turn, float(cycles))
    arrival, done = turn, turn
    for _ in range(item.lines):
        line = model.channel.lines[take_entry(model, context)]
        if operation.action == Action.LOAD:
            done = max(done, read_line(machine, hierarchy, line, arrival))
        else:
            is_atomic = operation.action == Action.ATOMIC
            done = max(done, write_line(machine, hierarchy, line, arrival, is_atomic))
        arrival = min(arrival + 1, turn + cycles - 1)
    counters = model.ledger.counters[request.pc]
    counters[Counter.CACHE_HITS.value] += request.hits
    counters[Counter.CACHE_MISSES.value] += request.misses
    counters[Counter.L2_MISSES.value] += request.l2_misses
    counters[Counter.DRAM_BYTES.value] += request.dram_bytes
    return done + turn + cycles - 1 - arrival


@native
def _raise_floor(machine: Hardware, hierarchy: Hierarchy, turn: int) -> None:
    """No request can leave a core before its load-store unit is free."""
    request, units = hierarchy.request[0], hierarchy.load_store_units
    first = request.socket * machine.cores_per_socket
    for core in range(first, min(first + machine.cores_per_socket, units.size)):
        turn = min(turn, int(units[core].free))
    request.floor = max(request.floor, turn)
    if hierarchy.sockets.size == 1:
        request.shared_floor = request.floor


@native
def _blame_for_wait(request: Request) -> int:
    culprit = request.culprit
    return culprit if request.longest_wait else blame(request.pc, Cause.MEMORY_LATENCY)


@native
def _share_blame(hierarchy: Hierarchy, cycles: int, latency: int) -> int:
    """A load's time is part latency and part waiting, but a stamp has one blame.

    So the loads of each pc take turns, in the proportion of those parts.
    """
    request = hierarchy.request[0]
    pc = request.pc
    if request.longest_wait and cycles > latency > 0:
        hierarchy.shares[pc] += 1 - latency / cycles
        if hierarchy.shares[pc] >= 0.5:
            hierarchy.shares[pc] -= 1
            return _blame_for_wait(request)
    return blame(pc, Cause.CACHE_MISS if request.misses else Cause.MEMORY_LATENCY)
