"""From the pointers of one access in the log to its Item and Lines, and its counters."""

from simtlab.simulator.engine.log import logged_address
from simtlab.simulator.engine.pointers import allocation_of
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import address_of, count_lanes, lowest_lane, read_i64
from simtlab.simulator.timing.channel import Item
from simtlab.simulator.timing.digest.patterns import Pointers, find_pattern, measure_pattern
from simtlab.simulator.timing.digest.state import Digester
from simtlab.simulator.timing.recorder import keep_lanes, new_access_row
from simtlab.simulator.timing.records import Access, Counter
from simtlab.simulator.timing.tables import Action, Operation, Path


@native
def hold(digester: Digester, slot: int, mask: int) -> Item:
    """A new Item of the open block."""
    desk, held, item = digester.desk[0], digester.held[slot], digester.held_items[slot]
    held.serial, held.first_line = desk.serial, desk.held_lines
    item.mask, item.record = mask, -1
    item.count, item.fewest, item.cycles, item.lines = 1, 1, 1, 0
    return item


@native_inline
def digest_access(digester: Digester, event: Event, operation: Operation) -> None:
    item, mask = hold(digester, operation.slot, event.mask), event.effective
    if mask == 0:  # Every lane was skipped as a fault.
        return
    engine = digester.engine
    instruction = engine.instructions[event.pc]
    logged = logged_address(event, engine.operands[instruction.first_operand])
    pointers = Pointers(logged, mask, instruction.offset, operation.shift)
    digester.counters[operation.pc, Counter.ACCESSES.value] += 1
    _measure(digester, operation, item, pointers)
    if operation.path == Path.CONSTANT:
        return
    if _is_worse(item, mask, digester.recorder.accesses[operation.site]):
        _keep(digester, operation, item, pointers, operation.site)
    if digester.desk[0].is_watched:
        item.record = new_access_row(digester.recorder)
        _keep(digester, operation, item, pointers, item.record)


@native_apart
def digest_spill(digester: Digester, operation: Operation) -> int:
    """The log has no such access, as its place is fixed. Gives the slot that holds it."""
    desk, machine, slot = digester.desk[0], digester.machine[0], digester.held.size - 1
    lines_before, places = desk.held_lines, digester.spill_places
    for lane in range(places.size):
        places[lane] = lane * operation.size if operation.path == Path.BANKS else 0
    shift = machine.spill_offset + operation.shift
    pointers = Pointers(address_of(places), desk.open_mask, 0, shift)
    _measure(digester, operation, hold(digester, slot, desk.open_mask), pointers)
    desk.held_lines = lines_before  # It is written out at once.
    return slot


@native_inline
def _measure(digester: Digester, operation: Operation, item: Item, pointers: Pointers) -> None:
    desk, pc, is_load = digester.desk[0], operation.pc, operation.action == Action.LOAD
    number, first_line = find_pattern(digester, operation, pointers)
    pattern, counters = digester.patterns[number], digester.counters
    item.count, item.fewest, item.cycles = pattern.count, pattern.fewest, pattern.cycles
    if operation.path == Path.BANKS:
        counter = Counter.LOCAL_LOAD_PASSES if is_load else Counter.LOCAL_STORE_PASSES
        counters[pc, counter.value] += item.count
        counters[pc, Counter.BANK_CONFLICTS.value] += item.count - item.fewest
        return
    if operation.path == Path.CONSTANT:
        counters[pc, Counter.CONSTANT_PASSES.value] += item.count
        return
    item.lines = pattern.lines
    for index in range(pattern.lines):
        known, line = digester.pattern_lines[number, index], digester.held_lines[desk.held_lines]
        line.number = first_line + known.number
        line.segments, line.repeats = known.segments, known.repeats
        desk.held_lines += 1
    if operation.path == Path.GLOBAL:
        counter = Counter.GLOBAL_LOAD_TRANSACTIONS if is_load else Counter.GLOBAL_STORE_TRANSACTIONS
        counters[pc, counter.value] += item.count
    if not operation.is_spill:
        counters[pc, Counter.EXTRA_TRANSACTIONS.value] += item.count - item.fewest


@native
def _is_worse(item: Item, mask: int, kept: Access) -> bool:
    """Among equally wasteful instances, the first with the most lanes shows the most."""
    waste, kept_waste = item.count - item.fewest, kept.count - kept.fewest
    if waste == kept_waste:
        return count_lanes(mask) > count_lanes(kept.mask)
    return bool(waste > kept_waste)


@native_apart
def _keep(
    digester: Digester, operation: Operation, item: Item, pointers: Pointers, row: int
) -> None:
    """A pattern does not have the lanes' addresses and turns, so these are found again."""
    measure_pattern(digester, operation, pointers, digester.patterns.size - 1)
    engine, number, mask = digester.engine, digester.desk[0].warp, pointers.mask
    access, slot = digester.recorder.accesses[row], engine.warps[number].slot
    access.cycle, access.done, access.mask, access.pc = -1, -1, mask, operation.pc
    access.group, access.warp = digester.groups[slot], number % engine.geometry.warps_per_group
    first = read_i64(pointers.logged, lowest_lane(mask)) + pointers.offset
    access.region = allocation_of(first, digester.origins.size)
    access.is_banked = operation.path == Path.BANKS
    access.count, access.fewest, access.size = item.count, item.fewest, operation.size
    keep_lanes(digester.recorder, row, digester.lanes, mask)
