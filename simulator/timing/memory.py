"""A core's load-store unit: when an access gets its turn, and when its result is back."""

from simtlab.simulator.engine.state import Row
from simtlab.simulator.native import native
from simtlab.simulator.timing.caches import read_line, write_line
from simtlab.simulator.timing.coalescer import free_line
from simtlab.simulator.timing.records import Cause, Counter
from simtlab.simulator.timing.resources import book, note_wait, transport
from simtlab.simulator.timing.stamps import blame, cycle_of, delayed, stamp
from simtlab.simulator.timing.state import Action, Hierarchy, Model, Path


@native
def begin_request(model: Model, scheduler: Row, pc: int, now: int) -> Row:
    machine, hierarchy = model.machine[0], model.hierarchy
    request: Row = hierarchy.request[0]
    request["pc"], request["socket"] = pc, scheduler["socket"]
    request["latency"], request["longest_wait"], request["is_wasteful"] = 0, 0, 0
    request["hits"], request["misses"], request["dram_bytes"] = 0, 0, 0
    request["floor"] = now
    request["shared_floor"] = now if hierarchy.sockets.size == 1 else model.clock[0]["epoch"]
    return request


@native
def time_access(
    model: Model, scheduler: Row, entry: Row, now: int, operands: int
) -> tuple[int, int]:
    """Gives two stamps: when the access starts, and when its result is ready."""
    machine, hierarchy = model.machine[0], model.hierarchy
    pc, core = entry["pc"], scheduler["core"]
    price, request = model.prices[pc], begin_request(model, scheduler, pc, now)
    request["is_wasteful"] = entry["count"] >= 2 * entry["fewest"]
    is_load = price["action"] != Action.STORE
    is_banked = price["path"] == Path.BANKS

    # A load that finds all places taken blocks the unit, and so whatever comes after it.
    unit, place = hierarchy.load_store_units[core], hierarchy.cores[core]["next_load"]
    holds_place = is_load and machine["outstanding_loads"] > 0
    floor = now
    if holds_place:
        freed = hierarchy.loads_in_flight[core, place]
        floor = max(now, cycle_of(freed))
        note_wait(request, floor - now, freed)
    cycles = entry["count"] if is_banked else _cache_cycles(model, entry) * price["pieces"]
    waste = Cause.BANK_CONFLICT if is_banked else Cause.UNCOALESCED
    reason = blame(pc, waste if request["is_wasteful"] else Cause.UNIT_BUSY)
    turn = book(unit, floor, floor, float(cycles), reason)
    note_wait(request, turn - floor, unit["culprit"])
    start = max(operands, stamp(turn, request["culprit"] if turn > now else 0))
    note_wait(request, cycles - entry["fewest"], blame(pc, waste))

    if is_banked:
        request["latency"] = machine["local_latency"] + entry["fewest"] - 1
        done = turn + machine["local_latency"] + cycles - 1
    else:
        done = _time_lines(model, price, entry, turn, cycles)
    if not is_load:
        clock = model.clock[0]
        through = turn + cycles if is_banked else done
        clock["drained"] = max(clock["drained"], stamp(through, _blame_for_wait(request)))
        return start, start

    # The unit was booked as if the operands were there already.
    result = delayed(
        stamp(done, _share_blame(machine, hierarchy, done - now)), cycle_of(start) - turn
    )
    if holds_place:
        # The rest of the latency is spent before and after the unit, as for any instruction.
        held = max(0, machine["integer_latency"] - 1)
        hierarchy.loads_in_flight[core, place] = delayed(result, -held)
        hierarchy.cores[core]["next_load"] = (place + 1) % machine["outstanding_loads"]
    return start, result


@native
def _cache_cycles(model: Model, entry: Row) -> int:
    machine, lines, node = model.machine[0], 0, entry["first_line"]
    while node >= 0:
        lines += 1
        node = model.hierarchy.lines[node]["next"]
    cycles: int = max(lines * machine["line_cycles"], entry["count"] * machine["segment_cycles"])
    return max(1, int(cycles + 0.999))


@native
def _time_lines(model: Model, price: Row, entry: Row, turn: int, cycles: int) -> int:
    machine, hierarchy = model.machine[0], model.hierarchy
    request = hierarchy.request[0]
    _raise_floor(machine, hierarchy, turn)
    if machine["cores_per_socket"] > 1:
        port = hierarchy.cache_ports[request["socket"]]
        turn = transport(request, port, request["floor"], turn, float(cycles))
    arrival, done, node = turn, turn, entry["first_line"]
    while node >= 0:
        line = hierarchy.lines[node]
        if price["action"] == Action.LOAD:
            done = max(done, read_line(machine, hierarchy, line, arrival))
        else:
            is_atomic = price["action"] == Action.ATOMIC
            done = max(done, write_line(machine, hierarchy, line, arrival, is_atomic))
        node = free_line(hierarchy.lines, model.clock[0], node)
        arrival = min(arrival + 1, turn + cycles - 1)
    counters = model.ledger.counters[request["pc"]]
    counters[Counter.CACHE_HITS.value] += request["hits"]
    counters[Counter.CACHE_MISSES.value] += request["misses"]
    counters[Counter.DRAM_BYTES.value] += request["dram_bytes"]
    return done + turn + cycles - 1 - arrival


@native
def _raise_floor(machine: Row, hierarchy: Hierarchy, turn: int) -> None:
    """No request can leave a core before its load-store unit is free."""
    request, units = hierarchy.request[0], hierarchy.load_store_units
    first = request["socket"] * machine["cores_per_socket"]
    for core in range(first, min(first + machine["cores_per_socket"], units.size)):
        turn = min(turn, int(units[core]["free"]))
    request["floor"] = max(request["floor"], turn)
    if hierarchy.sockets.size == 1:
        request["shared_floor"] = request["floor"]


@native
def _blame_for_wait(request: Row) -> int:
    culprit: int = request["culprit"]
    return culprit if request["longest_wait"] else blame(request["pc"], Cause.UNIT_BUSY)


@native
def _share_blame(machine: Row, hierarchy: Hierarchy, cycles: int) -> int:
    """A load's time is part latency and part waiting, but a stamp has one blame.

    So the loads of each pc take turns, in the proportion of those parts.
    """
    request = hierarchy.request[0]
    pc = request["pc"]
    if request["longest_wait"] and cycles > request["latency"]:
        hierarchy.shares[pc] += 1 - request["latency"] / cycles
        if hierarchy.shares[pc] >= 0.5:
            hierarchy.shares[pc] -= 1
            return _blame_for_wait(request)
    has_missed = request["misses"] or (machine["l2_bytes"] and request["dram_bytes"])
    return blame(pc, Cause.CACHE_MISS if has_missed else Cause.MEMORY_LATENCY)
