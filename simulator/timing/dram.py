"""DRAM: one bus for all cores, behind banks that each keep a row open."""

from simtlab.simulator.native import native
from simtlab.simulator.timing.division import quotient, remainder
from simtlab.simulator.timing.records import Cause
from simtlab.simulator.timing.resources import book, note_wait, transport
from simtlab.simulator.timing.stamps import blame
from simtlab.simulator.timing.state import Hardware, Hierarchy, Shared


@native
def access_dram(
    machine: Hardware, hierarchy: Hierarchy, arrival: int, address: int, size: int
) -> int:
    """Read or write `size` bytes for the current request. Gives the cycle at which they start."""
    request = hierarchy.request[0]
    floor, penalty = request.shared_floor, machine.dram_row_miss_cycles
    if penalty:
        row = quotient(address, machine.dram_row_bytes)
        bank = remainder(row, machine.dram_banks)
        opening = 0 if hierarchy.open_rows[bank] == row else penalty
        hierarchy.open_rows[bank] = row
        arrival = transport(request, hierarchy.dram_banks[bank], floor, arrival, float(opening))
        note_wait(request, opening, blame(request.pc, Cause.CACHE_MISS))
        arrival += opening
    request.dram_bytes += size
    cycles = size / machine.dram_bytes_per_cycle
    return transport(request, hierarchy.shared[Shared.DRAM.value], floor, arrival, cycles)


@native
def occupy_dram(machine: Hardware, hierarchy: Hierarchy, arrival: int, size: int) -> None:
    """Move `size` bytes in the background, which only holds up later requests."""
    request, bus = hierarchy.request[0], hierarchy.shared[Shared.DRAM.value]
    request.dram_bytes += size
    cycles = size / machine.dram_bytes_per_cycle
    book(bus, request.shared_floor, arrival, cycles, blame(request.pc, Cause.BANDWIDTH))
