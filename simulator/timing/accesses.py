"""From the pointers of one access in the log to its passes or cache lines, and its counters."""

from simtlab.simulator.engine.log import logged_address
from simtlab.simulator.engine.pointers import OFFSET_BITS, allocation_of
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    count_lanes,
    has_lane,
    lane_bit,
    lowest_lane,
    read_i64,
    without_lowest_lane,
)
from simtlab.simulator.timing.banks import BankRule, count_passes, fewest_passes
from simtlab.simulator.timing.coalescer import (
    count_repeats,
    fewest_segments,
    find_segments,
    list_lines,
)
from simtlab.simulator.timing.division import quotient_up
from simtlab.simulator.timing.recorder import keep_lanes, new_access_row
from simtlab.simulator.timing.records import Access, Counter
from simtlab.simulator.timing.state import (
    Action,
    Context,
    Hardware,
    Lanes,
    Model,
    Path,
    Pattern,
    Price,
    Queued,
)

STACKS_ADDRESS = 1 << 40


@native
def digest_access(
    model: Model, context: Context, event: Event, price: Price, queued: Queued
) -> None:
    pc, mask = event.pc, event.effective
    queued.count, queued.fewest, queued.cycles, queued.first_line = 1, 1, 1, -1
    if mask == 0:  # Every lane was skipped as a fault.
        return
    allocation = _gather_addresses(model, event, mask)
    size, counters = model.engine.instructions[pc].size, model.ledger.counters[pc]
    is_load = price.action == Action.LOAD
    is_new = _count_uses(model, context, price, queued, mask, size)
    if price.path == Path.BANKS:
        counter = Counter.LOCAL_LOAD_PASSES if is_load else Counter.LOCAL_STORE_PASSES
        counters[counter.value] += queued.count
        counters[Counter.BANK_CONFLICTS.value] += queued.count - queued.fewest
    else:
        _find_lines(model, price, queued, mask)
        if price.path == Path.GLOBAL:
            counter = (
                Counter.GLOBAL_LOAD_TRANSACTIONS if is_load else Counter.GLOBAL_STORE_TRANSACTIONS
            )
            counters[counter.value] += queued.count
        counters[Counter.EXTRA_TRANSACTIONS.value] += queued.count - queued.fewest

    if is_new and _is_worse(queued, mask, model.recorder.accesses[price.access]):
        _keep(model, context, price, queued, mask, allocation, price.access)
    if context.is_watched:
        queued.record = new_access_row(model.recorder)
        _keep(model, context, price, queued, mask, allocation, queued.record)


@native
def _gather_addresses(model: Model, event: Event, mask: int) -> int:
    """Into `lanes.addresses`. Gives the allocation of the lowest lane."""
    instruction, addresses = model.engine.instructions[event.pc], model.lanes.addresses
    pointers = logged_address(event, model.engine.operands[instruction.first_operand])
    offset = instruction.offset
    first = read_i64(pointers, lowest_lane(mask)) + offset
    allocation = allocation_of(first, model.origins.size)
    origin, strays = model.origins[allocation], 0
    for lane in range(addresses.size):
        pointer = read_i64(pointers, lane) + offset
        addresses[lane] = pointer + origin
        strays |= lane_bit(lane) if pointer >> OFFSET_BITS != first >> OFFSET_BITS else 0
    strays &= mask
    while strays:
        lane = lowest_lane(strays)
        strays = without_lowest_lane(strays)
        pointer = read_i64(pointers, lane) + offset
        addresses[lane] = pointer + model.origins[allocation_of(pointer, model.origins.size)]
    return allocation


@native
def _count_uses(
    model: Model, context: Context, price: Price, queued: Queued, mask: int, size: int
) -> bool:
    """Find the passes or segments, and give whether the lanes lie in a new pattern.

    Moving all addresses by whole words only turns the banks round, and moving them by whole
    segments only renumbers those. So while the lanes lie as they last did, the count holds.
    """
    machine, lanes, is_banked = model.machine[0], model.lanes, price.path == Path.BANKS
    if price.path == Path.STACK:
        size = min(size, machine.private_interleave_bytes)
        _interleave_stacks(model, context)
    pattern, offsets = model.patterns[price.access], model.pattern_offsets[price.access]
    grain = machine.bank_bytes if is_banked else machine.segment_bytes
    base = lanes.addresses[lowest_lane(mask)] & -grain
    differences = pattern.mask ^ mask
    for lane in range(offsets.size):
        offset = lanes.addresses[lane] - base if has_lane(mask, lane) else 0
        differences |= offsets[lane] ^ offset
        offsets[lane] = offset

    pattern.mask, pattern.first_segment = mask, base >> lowest_lane(grain)
    if differences or context.is_watched:
        if is_banked or machine.cache_shares_banks:
            _count_passes(machine, lanes, price, pattern, size)
            pattern.passes = pattern.count
        if not is_banked:
            pattern.count = find_segments(lanes, mask, size, grain)
            pattern.fewest = fewest_segments(mask, size, grain, pattern.count)
            segments = model.pattern_segments[price.access]
            for index in range(pattern.count):
                segments[index] = lanes.segments[index] - pattern.first_segment
    queued.count, queued.fewest = pattern.count, pattern.fewest
    queued.cycles = pattern.passes
    return bool(differences)


@native
def _count_passes(
    machine: Hardware, lanes: Lanes, price: Price, pattern: Pattern, size: int
) -> None:
    rule = BankRule(
        machine.banks,
        machine.bank_bytes,
        machine.widest_access_bytes,
        machine.broadcasts if price.action != Action.ATOMIC else 0,
        machine.pairs_wide_loads,
    )
    mask = pattern.mask
    pattern.count = count_passes(rule, lanes, mask, size, price.action == Action.LOAD)
    pattern.fewest = fewest_passes(rule, mask, size, pattern.count)


@native
def _find_lines(model: Model, price: Price, queued: Queued, mask: int) -> None:
    machine, lanes, lines = model.machine[0], model.lanes, model.hierarchy.lines
    first = model.patterns[price.access].first_segment
    for index in range(queued.count):
        lanes.segments[index] = first + model.pattern_segments[price.access, index]
    per_line = machine.segments_per_line
    clock = model.clock[0]
    used_before = clock.lines_in_use
    queued.first_line = list_lines(lanes, queued.count, per_line, lines, clock)
    look_ups = quotient_up(clock.lines_in_use - used_before, machine.lines_per_cycle)
    each_piece = max(look_ups, quotient_up(queued.count, machine.segments_per_cycle))
    queued.cycles = max(queued.cycles, each_piece * price.pieces)
    if price.action == Action.ATOMIC:
        count_repeats(lanes, mask, machine.line_bytes, lines, queued.first_line)


@native
def _interleave_stacks(model: Model, context: Context) -> None:
    """From addresses in private memory to where the lanes' stacks lie in global memory."""
    machine, addresses = model.machine[0], model.lanes.addresses
    stripe = machine.private_interleave_bytes
    base = STACKS_ADDRESS + context.number * machine.stack_bytes * addresses.size
    for lane in range(addresses.size):
        row = addresses[lane] // stripe
        addresses[lane] += base + (row * (addresses.size - 1) + lane) * stripe


@native
def _is_worse(queued: Queued, mask: int, kept: Access) -> bool:
    """Among equally wasteful instances, the first with the most lanes shows the most."""
    waste, kept_waste = queued.count - queued.fewest, kept.count - kept.fewest
    if waste == kept_waste:
        return count_lanes(mask) > count_lanes(kept.mask)
    return bool(waste > kept_waste)


@native
def _keep(
    model: Model,
    context: Context,
    price: Price,
    queued: Queued,
    mask: int,
    allocation: int,
    row: int,
) -> None:
    access = model.recorder.accesses[row]
    access.cycle, access.done, access.mask, access.pc = -1, -1, mask, queued.pc
    access.group, access.warp = (
        model.slots[context.slot].group,
        context.warp_in_group,
    )
    access.region, access.is_banked = allocation, price.path == Path.BANKS
    access.count, access.fewest = queued.count, queued.fewest
    keep_lanes(model.recorder, row, model.lanes, mask)
