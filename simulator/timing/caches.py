"""The caches, and the way of one line of an access through them.

A line is made of segments, which are present or dirty one by one. The first level writes through
and does not allocate on a write; the second writes back. Both evict the least recently used line.
"""

from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import as_index, count_lanes, first_lanes, lowest_lane
from simtlab.simulator.timing.channel import Line
from simtlab.simulator.timing.division import remainder
from simtlab.simulator.timing.dram import access_dram, occupy_dram
from simtlab.simulator.timing.records import Cause
from simtlab.simulator.timing.resources import book, note_wait, transport
from simtlab.simulator.timing.stamps import blame, cycle_of, stamp
from simtlab.simulator.timing.state import (
    GOLDEN_RATIO,
    Cache,
    Hardware,
    Hierarchy,
    Request,
    Shared,
    Way,
)

# Lines this close together share an atomic unit.
ATOMIC_UNIT_BYTES = 512
MIXER = 0x2C1B3C6D  # Any odd number with its bits well spread
MOST_STEPS = 6


@native
def find_way(cache: Cache, number: int, line: int) -> Way:
    """The line's way in cache `number`, now the most recent.

    If the line is not there, this is the way to evict, whose tag is still the old line's.
    """
    sets = cache.ways.shape[1]
    if cache.hashes:
        index = (line * GOLDEN_RATIO & 0xFFFFFFFF) * sets >> 32
    else:
        index = remainder(line, sets)
    ways = cache.ways[as_index(number), as_index(index), :]
    position, tag = 0, ways[0].tag
    while tag != line + 1 and tag != 0 and position + 1 < ways.size:
        position += 1
        tag = ways[position].tag
    found, front = ways[position], ways[0]
    present, dirty, filled = found.present, found.dirty, found.filled
    while position > 0:
        ways[position] = ways[position - 1]
        position -= 1
    front.tag, front.present, front.dirty, front.filled = tag, present, dirty, filled
    return front


@native
def _claim(way: Way, line: int) -> None:
    if way.tag != line + 1:  # An empty way's tag is 0.
        way.tag, way.present, way.dirty, way.filled = line + 1, 0, 0, 0


@native
def widen(segments: int, group: int) -> int:
    """Round a mask of segments up to whole aligned groups."""
    if group == 1:
        return segments
    whole, widened, first = first_lanes(group), 0, 0
    while first < 64 and segments >> first:
        widened |= whole << first if segments >> first & whole else 0
        first += group
    return widened


@native
def read_line(machine: Hardware, hierarchy: Hierarchy, line: Line, arrival: int) -> int:
    """Gives the cycle at which the load's result could be used."""
    request = hierarchy.request[0]
    if not machine.cache_bytes:
        return _read_below(machine, hierarchy, line.number, line.segments, arrival)
    way = find_way(hierarchy.first_level, request.socket, line.number)
    _claim(way, line.number)
    missing = widen(line.segments, machine.segments_per_fill) & ~way.present
    done = arrival + machine.cache_latency
    request.latency = max(request.latency, machine.cache_latency)
    if not missing and way.filled <= done:
        request.hits += 1
        return done

    # Each segment needs a miss register, even if its line is already on its way.
    request.misses += 1
    socket = hierarchy.sockets[request.socket]
    registers = hierarchy.misses_in_flight[request.socket]
    if registers.size:
        freed = registers[socket.next_miss]
        note_wait(request, cycle_of(freed) - arrival, freed)
        arrival = max(arrival, cycle_of(freed))
    if missing:
        way.present |= missing
        filled = _read_below(machine, hierarchy, line.number, missing, arrival)
        way.filled = max(way.filled, filled)
    else:
        _join_fill(machine, request, way, arrival)
    done = max(arrival + machine.cache_latency, way.filled)
    for _ in range(min(registers.size, count_lanes(line.segments))):
        cause = Cause.UNCOALESCED if request.is_wasteful else Cause.CACHE_MISS
        freed = stamp(done - machine.pipeline_cycles, blame(request.pc, cause))
        registers[socket.next_miss] = freed
        socket.next_miss = socket.next_miss + 1 if socket.next_miss + 1 < registers.size else 0
    return int(done)


@native
def _join_fill(machine: Hardware, request: Request, way: Way, arrival: int) -> None:
    """Wait for data that an earlier request asked for. Beyond DRAM's latency, that one queued."""
    cycles, latency = way.filled - arrival, _vary(machine, machine.dram_latency, way.tag - 1)
    request.latency = max(request.latency, min(cycles, latency))
    note_wait(request, cycles - latency, blame(request.pc, Cause.BANDWIDTH))


@native
def _read_below(
    machine: Hardware, hierarchy: Hierarchy, line: int, segments: int, arrival: int
) -> int:
    if not machine.l2_bytes:
        return _read_dram(machine, hierarchy, line, segments, arrival)
    size = count_lanes(segments) * machine.segment_bytes
    arrival = _cross_to_l2(machine, hierarchy, arrival, float(size))
    return _read_l2(
        machine, hierarchy, _l2_way(machine, hierarchy, line, arrival), segments, arrival
    )


@native
def _read_l2(machine: Hardware, hierarchy: Hierarchy, way: Way, segments: int, arrival: int) -> int:
    request = hierarchy.request[0]
    latency = _vary(machine, machine.l2_latency, way.tag - 1)
    request.latency = max(request.latency, latency)
    missing = segments & ~way.present
    if missing:
        request.l2_misses += 1
        way.present |= widen(missing, machine.segments_per_burst)
        filled = _read_dram(machine, hierarchy, way.tag - 1, missing, arrival)
        way.filled = max(way.filled, filled)
    else:
        # The core that asked for the line may be ahead in time, and then this one came first.
        dram_free = max(arrival, int(hierarchy.shared[Shared.DRAM.value].free))
        way.filled = min(way.filled, dram_free + _vary(machine, machine.dram_latency, way.tag - 1))
        _join_fill(machine, request, way, arrival)
    return max(arrival + latency, way.filled)


@native
def _read_dram(
    machine: Hardware, hierarchy: Hierarchy, line: int, segments: int, arrival: int
) -> int:
    request = hierarchy.request[0]
    latency = _vary(machine, machine.dram_latency, line)
    request.latency = max(request.latency, latency)
    return _move_bursts(machine, hierarchy, line, segments, arrival) + latency


@native
def _vary(machine: Hardware, mean: int, line: int) -> int:
    """A line's own latency. Half of all have the least, a quarter one step more, and so on."""
    mixed = line * GOLDEN_RATIO & 0xFFFFFFFF
    steps = lowest_lane((mixed ^ mixed >> 15) * MIXER >> 24 | 1 << MOST_STEPS)
    return mean + int(mean * machine.latency_spread * (steps - 1))


@native
def _move_bursts(
    machine: Hardware, hierarchy: Hierarchy, line: int, segments: int, arrival: int
) -> int:
    size = count_lanes(widen(segments, machine.segments_per_burst)) * machine.segment_bytes
    return access_dram(machine, hierarchy, arrival, line * machine.line_bytes, size)


@native
def _cross_to_l2(machine: Hardware, hierarchy: Hierarchy, arrival: int, size: float) -> int:
    request = hierarchy.request[0]
    link, port = hierarchy.links[request.socket], hierarchy.shared[Shared.L2.value]
    link_cycles = size / machine.l2_link_bytes_per_cycle
    arrival = transport(request, link, request.floor, arrival, link_cycles)
    port_cycles = size / machine.l2_bytes_per_cycle
    return transport(request, port, request.shared_floor, arrival, port_cycles)


@native
def _l2_way(machine: Hardware, hierarchy: Hierarchy, line: int, arrival: int) -> Way:
    way = find_way(hierarchy.second_level, 0, line)
    if way.dirty and way.tag != line + 1 and not machine.l2_writes_early:
        _move_bursts(machine, hierarchy, way.tag - 1, way.dirty, arrival)
    _claim(way, line)
    return way


@native
def write_line(
    machine: Hardware, hierarchy: Hierarchy, line: Line, arrival: int, is_atomic: bool
) -> int:
    """Gives the cycle at which a store is through, or an atomic's result could be used."""
    request, segments = hierarchy.request[0], line.segments
    address = line.number * machine.line_bytes
    if is_atomic:
        units = hierarchy.atomic_units
        unit = units[address // ATOMIC_UNIT_BYTES % units.size]
        cycles = (count_lanes(segments) + line.repeats) * machine.atomic_cycles
        reason = blame(request.pc, Cause.BANK_CONFLICT)
        turn = book(unit, request.shared_floor, arrival, cycles, reason) + int(cycles)
        note_wait(request, turn - arrival, reason)
        arrival = turn

    if machine.l2_bytes:
        size = count_lanes(segments) * machine.segment_bytes + machine.l2_write_header_bytes
        arrival = _cross_to_l2(machine, hierarchy, arrival, size * machine.l2_write_cost)
        way = _l2_way(machine, hierarchy, line.number, arrival)
        done = _read_l2(machine, hierarchy, way, segments, arrival) if is_atomic else arrival
        if machine.l2_writes_early and segments & ~way.dirty:  # Nobody waits for this.
            size = count_lanes(segments & ~way.dirty) * machine.segment_bytes
            occupy_dram(machine, hierarchy, arrival, size)
        way.present |= segments
        way.dirty |= segments
        return done

    # Nothing merges the writes, so each segment takes a whole burst.
    size = count_lanes(segments) * machine.segments_per_burst * machine.segment_bytes
    done = access_dram(machine, hierarchy, arrival, address, size)
    return read_line(machine, hierarchy, line, arrival) if is_atomic else done
