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
    Context,
    Hardware,
    Lanes,
    Model,
    Pattern,
    Queued,
)
from simtlab.simulator.timing.tables import Action, Operation, Path

STACKS_ADDRESS = 1 << 40


@native
def digest_access(
    model: Model, context: Context, event: Event, operation: Operation, queued: Queued
) -> None:
    mask = event.effective
    queued.count, queued.fewest, queued.cycles, queued.first_line = 1, 1, 1, -1
    if mask == 0:  # Every lane was skipped as a fault.
        return
    allocation = _gather_addresses(model, event, operation, mask)
    counters = model.ledger.counters[event.pc]
    counters[Counter.ACCESSES.value] += 1
    if operation.path == Path.CONSTANT:
        queued.count = find_segments(model.lanes, mask, 1, 1)
        queued.cycles = queued.count * model.machine[0].constant_interval
        counters[Counter.CONSTANT_PASSES.value] += queued.count
        return
    is_new = _measure(model, context, operation, queued, mask)
    if is_new and _is_worse(queued, mask, model.recorder.accesses[operation.site]):
        _keep(model, context, operation, queued, mask, allocation, operation.site)
    if context.is_watched:
        queued.record = new_access_row(model.recorder)
        _keep(model, context, operation, queued, mask, allocation, queued.record)


@native
def digest_spill(model: Model, context: Context, operation: Operation, mask: int) -> int:
    """The log has no such access, as its place is fixed. Gives its row of `queued`."""
    machine, addresses, row = model.machine[0], model.lanes.addresses, model.queued.size - 1
    apart = operation.size if operation.path == Path.BANKS else 0
    for lane in range(addresses.size):
        addresses[lane] = machine.spill_offset + operation.shift + lane * apart
    model.queued[row].record = -1
    _measure(model, context, operation, model.queued[row], mask)
    return row


@native
def _measure(
    model: Model, context: Context, operation: Operation, queued: Queued, mask: int
) -> bool:
    """For `lanes.addresses`. Gives whether the lanes lie in a new pattern."""
    counters, is_load = model.ledger.counters[operation.pc], operation.action == Action.LOAD
    is_new = _count_uses(model, context, operation, queued, mask, operation.size)
    if operation.path == Path.BANKS:
        counter = Counter.LOCAL_LOAD_PASSES if is_load else Counter.LOCAL_STORE_PASSES
        counters[counter.value] += queued.count
        counters[Counter.BANK_CONFLICTS.value] += queued.count - queued.fewest
        return is_new
    _find_lines(model, operation, queued, mask)
    if operation.path == Path.GLOBAL:
        counter = Counter.GLOBAL_LOAD_TRANSACTIONS if is_load else Counter.GLOBAL_STORE_TRANSACTIONS
        counters[counter.value] += queued.count
    if not operation.is_spill:
        counters[Counter.EXTRA_TRANSACTIONS.value] += queued.count - queued.fewest
    return is_new


@native
def _gather_addresses(model: Model, event: Event, operation: Operation, mask: int) -> int:
    """Into `lanes.addresses`. Gives the allocation of the lowest lane."""
    instruction, addresses = model.engine.instructions[event.pc], model.lanes.addresses
    pointers = logged_address(event, model.engine.operands[instruction.first_operand])
    offset = instruction.offset
    first = read_i64(pointers, lowest_lane(mask)) + offset
    allocation = allocation_of(first, model.origins.size)
    origin, strays = model.origins[allocation] + operation.shift, 0
    for lane in range(addresses.size):
        pointer = read_i64(pointers, lane) + offset
        addresses[lane] = pointer + origin
        strays |= lane_bit(lane) if pointer >> OFFSET_BITS != first >> OFFSET_BITS else 0
    strays &= mask
    while strays:
        lane = lowest_lane(strays)
        strays = without_lowest_lane(strays)
        pointer = read_i64(pointers, lane) + offset
        origin = model.origins[allocation_of(pointer, model.origins.size)]
        addresses[lane] = pointer + origin + operation.shift
    return allocation


@native
def _count_uses(
    model: Model, context: Context, operation: Operation, queued: Queued, mask: int, size: int
) -> bool:
    """Find the passes or segments, and give whether the lanes lie in a new pattern.

    Moving all addresses by whole words only turns the banks round, and moving them by whole
    segments only renumbers those. So while the lanes lie as they last did, the count holds.
    """
    machine, lanes, is_banked = model.machine[0], model.lanes, operation.path == Path.BANKS
    if operation.path == Path.STACK:
        size = min(size, machine.private_interleave_bytes)
        _interleave_stacks(model, context)
    pattern, offsets = model.patterns[operation.pattern], model.pattern_offsets[operation.pattern]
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
            _count_passes(machine, lanes, operation, pattern, size)
            pattern.passes = pattern.count
        if not is_banked:
            pattern.count = find_segments(lanes, mask, size, grain)
            pattern.fewest = fewest_segments(mask, size, grain, pattern.count)
            segments = model.pattern_segments[operation.pattern]
            for index in range(pattern.count):
                segments[index] = lanes.segments[index] - pattern.first_segment
    queued.count, queued.fewest = pattern.count, pattern.fewest
    queued.cycles = pattern.passes
    return bool(differences)


@native
def _count_passes(
    machine: Hardware, lanes: Lanes, operation: Operation, pattern: Pattern, size: int
) -> None:
    rule = BankRule(
        machine.banks,
        machine.bank_bytes,
        machine.widest_access_bytes,
        machine.broadcasts if operation.action != Action.ATOMIC else 0,
        machine.pairs_wide_loads,
    )
    mask = pattern.mask
    pattern.count = count_passes(rule, lanes, mask, size, operation.action == Action.LOAD)
    pattern.fewest = fewest_passes(rule, mask, size, pattern.count)


@native
def _find_lines(model: Model, operation: Operation, queued: Queued, mask: int) -> None:
    machine, lanes, lines = model.machine[0], model.lanes, model.hierarchy.lines
    first = model.patterns[operation.pattern].first_segment
    for index in range(queued.count):
        lanes.segments[index] = first + model.pattern_segments[operation.pattern, index]
    per_line = machine.segments_per_line
    clock = model.clock[0]
    used_before = clock.lines_in_use
    queued.first_line = list_lines(lanes, queued.count, per_line, lines, clock)
    look_ups = quotient_up(clock.lines_in_use - used_before, machine.lines_per_cycle)
    each_piece = max(look_ups, quotient_up(queued.count, machine.segments_per_cycle))
    queued.cycles = max(queued.cycles, each_piece * operation.instructions)
    if operation.action == Action.ATOMIC:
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
    operation: Operation,
    queued: Queued,
    mask: int,
    allocation: int,
    row: int,
) -> None:
    access = model.recorder.accesses[row]
    access.cycle, access.done, access.mask, access.pc = -1, -1, mask, operation.pc
    access.group, access.warp = (
        model.slots[context.slot].group,
        context.warp_in_group,
    )
    access.region, access.is_banked = allocation, operation.path == Path.BANKS
    access.count, access.fewest, access.size = queued.count, queued.fewest, operation.size
    keep_lanes(model.recorder, row, model.lanes, mask)
