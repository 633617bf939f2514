"""Pointers as plain numbers, which is how a host, and a 32-bit machine, keep them.

Such a number does not name its allocation, so that is looked up. On a 64-bit machine only the
host's allocations have addresses: any other pointer keeps its own bits as an integer.
"""

from simtlab.simulator.engine.pointers import allocation_of, make_pointer, offset_of
from simtlab.simulator.engine.state import AddressRange, EngineState, Operand
from simtlab.simulator.native import Table, native
from simtlab.simulator.native.primitives import read_i32, read_i64

LOW_32_BITS = (1 << 32) - 1


@native
def address_of_pointer(engine: EngineState, pointer: int) -> int:
    address = engine.allocations[allocation_of(pointer, engine.allocations.size)].address
    return address + offset_of(pointer) if address else pointer


@native
def pointer_at(ranges: Table[AddressRange], address: int) -> int:
    """An address near no allocation becomes a wild pointer with that value."""
    return _pointer_within(_last_range_before(ranges, address), address)


@native
def _last_range_before(ranges: Table[AddressRange], address: int) -> AddressRange:
    index, above = 0, ranges.size
    while above - index > 1:
        middle = (index + above) // 2
        if ranges[middle].start <= address:
            index = middle
        else:
            above = middle
    return ranges[index]


@native
def _pointer_within(near: AddressRange, address: int) -> int:
    if near.start <= address < near.end:
        return make_pointer(near.allocation, address - near.address)
    return address


@native
def pointers_to_addresses(engine: EngineState, pointers: int) -> None:
    """For each lane, into `lane_words`."""
    for lane in range(engine.geometry.lanes):
        engine.lane_words[lane] = address_of_pointer(engine, read_i64(pointers, lane))


@native
def addresses_to_pointers(engine: EngineState, operand: Operand, addresses: int) -> None:
    """Likewise."""
    near = engine.address_ranges[0]
    for lane in range(engine.geometry.lanes):
        if operand.element_size == 4:
            address = read_i32(addresses, lane) & LOW_32_BITS
        else:
            address = read_i64(addresses, lane)
        if not near.start <= address < near.end:  # Neighbouring lanes mostly share an allocation.
            near = _last_range_before(engine.address_ranges, address)
        engine.lane_words[lane] = _pointer_within(near, address)
