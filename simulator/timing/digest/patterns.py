"""Remembers what accesses took, since the lanes of most lie in one of a few *patterns*.

Moving all addresses by whole words only turns the banks round, and moving them by whole lines only
renumbers those. So a count holds for any access whose lanes are the same distances apart, and
whose first lies at the same place in a word or line.
"""

from typing import NamedTuple

from simtlab.simulator.engine.pointers import OFFSET_BITS, allocation_of
from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import (
    address_of,
    first_lanes,
    has_lane,
    lowest_lane,
    read_i64,
    without_lowest_lane,
    write_i64,
)
from simtlab.simulator.timing.banks import BankRule, Lanes, count_passes, fewest_passes
from simtlab.simulator.timing.coalescer import (
    count_repeats,
    fewest_segments,
    find_segments,
    list_lines,
)
from simtlab.simulator.timing.digest.state import Digester, Pattern
from simtlab.simulator.timing.division import quotient, quotient_up
from simtlab.simulator.timing.state import GOLDEN_RATIO, Hardware
from simtlab.simulator.timing.tables import Action, Operation, Path

STACKS_ADDRESS = 1 << 40


class Pointers(NamedTuple):
    """Those of one access."""

    logged: int  # Their address
    mask: int
    offset: int  # Added to a pointer
    shift: int  # Added to the address that this gives


@native_inline
def find_pattern(digester: Digester, operation: Operation, pointers: Pointers) -> tuple[int, int]:
    """Gives its number, and that of the lowest lane's cache line."""
    machine, mask, lanes = digester.machine[0], pointers.mask, digester.engine.geometry.lanes
    lowest = lowest_lane(mask)
    first = read_i64(pointers.logged, lowest)
    address = _address_of_lane(digester, operation, pointers, lowest)
    grain = machine.bank_bytes if operation.path == Path.BANKS else machine.line_bytes
    residue = address & max(grain, machine.bank_bytes) - 1
    others = without_lowest_lane(mask)
    stride = read_i64(pointers.logged, lowest_lane(others)) - first if others else 0
    key = (operation.kind << 8 | residue) ^ (mask ^ mask >> 23 ^ mask >> 46 ^ stride << 3) * 0x1235
    number = (key & 0x7FFFFFFF) * GOLDEN_RATIO >> 20 & digester.patterns.size - 2

    pattern = digester.patterns[number]
    offsets = address_of(digester.pattern_offsets) + number * digester.pattern_offsets.strides[0]
    differences = pattern.kind ^ operation.kind | pattern.mask ^ mask | pattern.residue ^ residue
    if mask == first_lanes(lanes):  # Without a branch, these loops become vector instructions.
        for lane in range(lanes):
            differences |= read_i64(pointers.logged, lane) - first ^ read_i64(offsets, lane)
    elif others:
        for lane in range(lanes):
            offset = read_i64(pointers.logged, lane) - first
            differences |= (offset ^ read_i64(offsets, lane)) & -(mask >> lane & 1)
    if differences:
        _learn(digester, operation, pointers, number, residue)
    return number, address >> lowest_lane(machine.line_bytes)


@native_apart
def _learn(
    digester: Digester, operation: Operation, pointers: Pointers, number: int, residue: int
) -> None:
    measure_pattern(digester, operation, pointers, number)
    pattern, mask = digester.patterns[number], pointers.mask
    offsets = address_of(digester.pattern_offsets) + number * digester.pattern_offsets.strides[0]
    first, spread = read_i64(pointers.logged, lowest_lane(mask)), 0
    for lane in range(digester.engine.geometry.lanes):
        pointer = read_i64(pointers.logged, lane)
        write_i64(offsets, lane, pointer - first)
        spread |= (pointer ^ first) & -(mask >> lane & 1)
    # Other allocations, and other rows of a stack, may lie at any distance.
    is_rigid = spread == 0 if operation.path == Path.STACK else spread >> OFFSET_BITS == 0
    pattern.kind, pattern.mask, pattern.residue = operation.kind if is_rigid else -1, mask, residue


@native_inline
def _address_of_lane(
    digester: Digester, operation: Operation, pointers: Pointers, lane: int
) -> int:
    pointer = read_i64(pointers.logged, lane) + pointers.offset
    origin = digester.origins[allocation_of(pointer, digester.origins.size)]
    address = pointer + pointers.shift + (0 if operation.is_spill else origin)
    if operation.path != Path.STACK:
        return int(address)
    # The lanes' stacks are interleaved in global memory.
    machine, lanes = digester.machine[0], digester.engine.geometry.lanes
    base = STACKS_ADDRESS + digester.desk[0].context * machine.stack_bytes * lanes
    stripe = machine.private_interleave_bytes
    return int(address + base + (quotient(address, stripe) * (lanes - 1) + lane) * stripe)


@native_apart
def measure_pattern(
    digester: Digester, operation: Operation, pointers: Pointers, number: int
) -> None:
    """Into the pattern `number`. It leaves the lanes' addresses and turns in `digester.lanes`."""
    machine, lanes, mask = digester.machine[0], digester.lanes, pointers.mask
    pattern, size = digester.patterns[number], operation.size
    _gather_addresses(digester, operation, pointers)
    if operation.path == Path.CONSTANT:
        pattern.count, pattern.fewest = find_segments(lanes, mask, 1, 1), 1
        pattern.cycles = pattern.count * machine.constant_interval
        return
    if operation.path == Path.STACK:
        size = min(size, machine.private_interleave_bytes)
    pattern.cycles = 0
    if operation.path == Path.BANKS or machine.cache_shares_banks:
        _count_passes(machine, lanes, operation, pattern, mask, size)
    if operation.path == Path.BANKS:
        return

    pattern.count = find_segments(lanes, mask, size, machine.segment_bytes)
    pattern.fewest = fewest_segments(mask, size, machine.segment_bytes, pattern.count)
    lines = digester.pattern_lines[number, :]
    pattern.lines = list_lines(lanes, pattern.count, machine.segments_per_line, lines)
    look_ups = quotient_up(pattern.lines, machine.lines_per_cycle)
    each_piece = max(look_ups, quotient_up(pattern.count, machine.segments_per_cycle))
    pattern.cycles = max(pattern.cycles, each_piece * operation.instructions)
    first = lines[0].number
    for index in range(pattern.lines):
        if operation.action == Action.ATOMIC:
            count_repeats(lanes, mask, machine.line_bytes, lines[index])
        lines[index].number -= first


@native
def _gather_addresses(digester: Digester, operation: Operation, pointers: Pointers) -> None:
    addresses, lowest = digester.lanes.addresses, lowest_lane(pointers.mask)
    first, spread = read_i64(pointers.logged, lowest), 0
    distance = _address_of_lane(digester, operation, pointers, lowest) - first
    for lane in range(addresses.size):
        pointer = read_i64(pointers.logged, lane)
        addresses[lane] = pointer + distance
        spread |= (pointer ^ first) & -(pointers.mask >> lane & 1)
    if spread >> OFFSET_BITS or operation.path == Path.STACK:
        for lane in range(addresses.size):
            if has_lane(pointers.mask, lane):
                addresses[lane] = _address_of_lane(digester, operation, pointers, lane)


@native
def _count_passes(
    machine: Hardware, lanes: Lanes, operation: Operation, pattern: Pattern, mask: int, size: int
) -> None:
    rule = BankRule(
        machine.banks,
        machine.bank_bytes,
        machine.widest_access_bytes,
        machine.broadcasts if operation.action != Action.ATOMIC else 0,
        machine.pairs_wide_loads,
    )
    pattern.cycles = pattern.count = count_passes(
        rule, lanes, mask, size, operation.action == Action.LOAD
    )
    pattern.fewest = fewest_passes(rule, mask, size, pattern.count)
