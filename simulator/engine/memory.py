"""Lays out a launch's buffers and declared arrays, and fills in the allocation table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.ir.types import AddressSpace
from simtlab.simulator import images
from simtlab.simulator.engine.addresses import pointer_at
from simtlab.simulator.engine.pointers import ADDRESS_GUARD, OFFSET_BIAS, make_pointer
from simtlab.simulator.engine.regions import Region, list_regions
from simtlab.simulator.engine.registers import ALIGNMENT, round_up
from simtlab.simulator.engine.state import AddressRange, Allocation
from simtlab.simulator.launch import Launch
from simtlab.simulator.native import Bytes, Table, column, new_table, table_of
from simtlab.simulator.symbols import initial_content

__all__ = ["Memory", "Region", "aligned_zeros", "footprint", "list_regions"]

BUFFER_ALIGNMENT = 256
# The most memory that one table of a launch may take on the host
MOST_HOST_BYTES = 8 << 30


class Footprint(NamedTuple):
    local_bytes: int  # For each group
    private_bytes: int  # For each work-item


def aligned_zeros(size: int, purpose: str) -> Bytes:
    try:
        if size > MOST_HOST_BYTES:
            raise MemoryError
        spacious = np.zeros(size + ALIGNMENT, np.uint8)
    except MemoryError:
        raise LaunchError(
            f"{purpose} would take {size / (1 << 30):,.1f} GiB on this computer; use smaller "
            "arrays or groups, or turn timing off so that only one group is resident"
        ) from None
    start = -spacious.ctypes.data % ALIGNMENT
    return spacious[start : start + size]


def _pack(regions: Sequence[Region], space: AddressSpace) -> tuple[dict[int, int], int]:
    """The position of each region of an address space, and the bytes that they take together."""
    positions = {}
    end = 0
    for number, region in enumerate(regions):
        if region.space is space:
            positions[number] = round_up(end, region.alignment)
            end = positions[number] + region.size
    return positions, end


_footprints: WeakKeyDictionary[Launch, Footprint] = WeakKeyDictionary()


def footprint(launch: Launch) -> Footprint:
    if launch not in _footprints:
        _footprints[launch] = _measure(launch)
    return _footprints[launch]


def _measure(launch: Launch) -> Footprint:
    regions, _ = list_regions(launch)
    _, local_bytes = _pack(regions, AddressSpace.LOCAL)
    if not any(each.is_dynamic for each in launch.kernel.allocations):
        local_bytes += launch.dynamic_local_bytes  # It is set aside all the same.
    _, private_bytes = _pack(regions, AddressSpace.PRIVATE)
    # Companions fill one copy of the local buffers while the kernel works on the other.
    return Footprint(local_bytes * (2 if launch.kernel.has_dma_companions else 1), private_bytes)


class Memory:
    """Owns the host memory behind the allocation table, apart from the caller's buffers."""

    def __init__(self, launch: Launch, slots: int) -> None:
        self.launch = launch
        self.regions, self._argument_numbers = list_regions(launch)
        self.table = new_table(Allocation, len(self.regions))
        column(self.table, Allocation.size)[:] = [region.size for region in self.regions]
        column(self.table, Allocation.space)[:] = [region.space for region in self.regions]
        self.address_ranges = self._assign_addresses()
        self._lay_out_slots(launch.ndrange.group_size, slots)
        self._constants = list(self._lay_out_shared())

    def argument_values(self) -> Iterator[ir.Constant]:
        """What the register of each parameter holds."""
        launch = self.launch
        for parameter, argument in zip(launch.kernel.parameters, launch.arguments, strict=True):
            if not isinstance(argument, ir.Constant):
                yield ir.Constant.of(ir.PTR, make_pointer(self._argument_numbers[parameter], 0))
            elif argument.type == ir.PTR:
                yield ir.Constant.of(ir.PTR, pointer_at(self.address_ranges, argument.bits[0]))
            else:
                yield argument

    def _assign_addresses(self) -> Table[AddressRange]:
        machine = self.launch.machine
        extents = {  # By allocation number
            number: range(host.address, host.address + host.buffer.data.size)
            for number, region in enumerate(self.regions)
            if (host := region.on_host)
        }
        end = max((extent.stop for extent in extents.values()), default=0)
        for number, region in enumerate(self.regions):
            if machine.address_bits == 32 and number and not region.on_host:
                start = round_up(end + 2 * ADDRESS_GUARD, max(BUFFER_ALIGNMENT, region.alignment))
                extents[number] = range(start, end := start + region.size)
        # Offsets are signed, so they reach half of the addresses.
        if end + ADDRESS_GUARD > (reach := min(1 << machine.address_bits - 1, 2 * OFFSET_BIAS)):
            raise LaunchError(
                f"the buffers need {end:,} bytes, and '{machine.name}' can address "
                f"{reach:,}; use smaller buffers or a 64-bit machine"
            )
        ranges = [AddressRange(start=0, end=0, allocation=0, address=0)]
        previous_end = 0
        for number, extent in sorted(extents.items(), key=lambda each: each[1].start):
            self.table[number].address = extent.start
            # Neighbours divide the gap between them.
            start = max(extent.start - ADDRESS_GUARD, (previous_end + extent.start + 1) // 2)
            ranges[-1].end = min(ranges[-1].end, start)
            previous_end, end = extent.stop, extent.stop + ADDRESS_GUARD
            ranges.append(
                AddressRange(start=start, end=end, allocation=number, address=extent.start)
            )
        return table_of(AddressRange, ranges)

    def _lay_out_slots(self, group_size: int, slots: int) -> None:
        local_positions, local_bytes = _pack(self.regions, AddressSpace.LOCAL)
        private_positions, private_bytes = _pack(self.regions, AddressSpace.PRIVATE)
        private_start = round_up(local_bytes, ALIGNMENT)
        self.slot_bytes = round_up(private_start + private_bytes * group_size, ALIGNMENT)
        self.slot_memory = aligned_zeros(slots * self.slot_bytes, "local and private memory")
        for positions, start, item_stride in (
            (local_positions, 0, 0),
            (private_positions, private_start, private_bytes),
        ):
            for number, position in positions.items():
                row = self.table[number]
                row.host = self.slot_memory.ctypes.data + start + position
                row.slot_stride = self.slot_bytes
                row.item_stride = item_stride
                row.position = position
                row.writable_size, row.takes_writes = row.size, True

    def _lay_out_shared(self) -> Iterator[Bytes]:
        """Yields the contents of the declared constants, which must be kept alive."""
        shared = []
        for row, region in zip(self.table, self.regions, strict=True):
            content = self._initial_content(region)
            if buffer := region.buffer:
                if content is not None:
                    buffer.data[:] = content
                content = buffer.data
                is_constant = region.allocation and region.space is AddressSpace.CONSTANT
                row.takes_writes = content.flags.writeable and not (is_constant or region.pixels)
                row.writable_size = (
                    region.size if row.takes_writes and not buffer.is_readonly else 0
                )
            if content is not None:
                row.host = content.ctypes.data
                shared.append(row)
                yield content
        _assign_positions(shared)

    def _initial_content(self, region: Region) -> Bytes | None:
        """Of shared memory that the caller has not filled."""
        if (pixels := self.regions[region.pixels].buffer) and pixels.image:
            return images.descriptor(pixels.image, self._as_integer(region.pixels))
        is_shared = region.space in (AddressSpace.CONSTANT, AddressSpace.GLOBAL)
        if not (region.allocation and is_shared) or region.on_host:
            return None
        declared = self.launch.kernel.allocations
        return initial_content(
            region.allocation,
            self.launch.machine.address_bits,
            lambda target: self._as_integer(declared.index(target) + 1),
        )

    def _as_integer(self, number: int) -> int:
        """The start of an allocation, as a kernel would keep it in memory."""
        return self.table[number].address or make_pointer(number, 0)


def _assign_positions(rows: Sequence[Allocation]) -> None:
    """One after another in the order given, except that what overlaps on the host stays so."""
    cluster_starts: dict[int, int] = {}  # By host address
    cluster_ends: dict[int, int] = {}
    start = -1
    for row in sorted(rows, key=lambda row: row.host):
        host = row.host
        if host >= cluster_ends.get(start, 0):
            start = host
        cluster_starts[host] = start
        cluster_ends[start] = max(cluster_ends.get(start, 0), host + row.size)
    positions: dict[int, int] = {}
    end = 0
    for row in rows:
        start = cluster_starts[row.host]
        if start not in positions:
            positions[start] = round_up(end, BUFFER_ALIGNMENT)
            end = positions[start] + cluster_ends[start] - start
        row.position = positions[start] + row.host - start
