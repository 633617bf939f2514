"""Lays out a launch's buffers and declared arrays, and fills in the allocation table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.ir.spans import Span
from simtlab.ir.types import VOID, AddressSpace, ArrayType, CType, PointerType
from simtlab.simulator.engine.pointers import ADDRESS_GUARD, MOST_ALLOCATIONS, make_pointer
from simtlab.simulator.engine.registers import ALIGNMENT, round_up
from simtlab.simulator.engine.state import Allocation
from simtlab.simulator.launch import Buffer, Launch, LocalBuffer
from simtlab.simulator.native import Bytes, column, new_table

BUFFER_ALIGNMENT = 256
# The most memory that one table of a launch may take on the host
MOST_HOST_BYTES = 8 << 30


class Region(NamedTuple):
    """What an allocation number stands for. A buffer's type is an array of its pointer's target."""

    name: str
    ctype: CType
    space: AddressSpace
    size: int
    alignment: int = 1
    declared: Span | None = None
    buffer: Buffer | None = None
    allocation: ir.Allocation | None = None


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


def list_regions(launch: Launch) -> tuple[list[Region], list[ir.Constant]]:
    """The regions by allocation number, and the value of each parameter."""
    regions = [Region("NULL", VOID, AddressSpace.GLOBAL, 0)]
    regions += [
        Region(a.name, a.ctype, a.space, a.ctype.size, a.alignment, a.declared, allocation=a)
        for a in launch.kernel.allocations
    ]
    values = []
    numbers: dict[object, int] = {}  # One array passed twice is one allocation.
    for parameter, argument in zip(launch.kernel.parameters, launch.arguments, strict=True):
        if isinstance(argument, ir.Constant):
            values.append(argument)
            continue
        identity: object = parameter
        if isinstance(argument, Buffer):
            identity = argument.data.ctypes.data, argument.data.size, argument.is_readonly
        if identity not in numbers:
            numbers[identity] = len(regions)
            regions.append(_argument_region(parameter, argument))
        values.append(ir.Constant.of(ir.PTR, make_pointer(numbers[identity], 0)))
    if len(regions) > MOST_ALLOCATIONS:
        raise LaunchError(
            f"kernel '{launch.kernel.name}' has {len(regions):,} buffers and arrays; "
            f"the limit is {MOST_ALLOCATIONS:,}"
        )
    return regions, values


def _argument_region(parameter: ir.Parameter, argument: Buffer | LocalBuffer) -> Region:
    buffer = argument if isinstance(argument, Buffer) else None
    size = argument.data.size if isinstance(argument, Buffer) else argument.size
    ctype, space, alignment = parameter.ctype, AddressSpace.CONSTANT, 1
    if isinstance(ctype, PointerType):
        space, alignment = ctype.space, ctype.pointee.alignment
        ctype = ArrayType(ctype.pointee, size // max(ctype.pointee.size, 1))
    elif buffer and parameter.image_access:
        space = AddressSpace.GLOBAL
    return Region(parameter.name, ctype, space, size, alignment, parameter.declared, buffer)


def _pack(regions: Sequence[Region], space: AddressSpace) -> tuple[dict[int, int], int]:
    """The position of each region of an address space, and the bytes that they take together."""
    positions = {}
    end = 0
    for number, region in enumerate(regions):
        if region.space is space:
            positions[number] = round_up(end, region.alignment)
            end = positions[number] + region.size
    return positions, end


def footprint(launch: Launch) -> Footprint:
    regions, _ = list_regions(launch)
    _, local_bytes = _pack(regions, AddressSpace.LOCAL)
    _, private_bytes = _pack(regions, AddressSpace.PRIVATE)
    # Companions fill one copy of the local buffers while the kernel works on the other.
    return Footprint(local_bytes * (2 if launch.kernel.has_dma_companions else 1), private_bytes)


class Memory:
    """Owns the host memory behind the allocation table, apart from the caller's buffers."""

    def __init__(self, launch: Launch, regions: Sequence[Region], slots: int) -> None:
        self.regions = regions
        self.table = new_table(Allocation, len(regions))
        column(self.table, Allocation.size)[:] = [region.size for region in regions]
        column(self.table, Allocation.space)[:] = [region.space for region in regions]
        self._assign_addresses(launch)
        self._lay_out_slots(launch.ndrange.group_size, slots)
        self._constants = list(self._lay_out_shared(launch))

    def _assign_addresses(self, launch: Launch) -> None:
        end = ADDRESS_GUARD
        for row, region in zip(self.table[1:], self.regions[1:], strict=True):
            row.address = round_up(end + ADDRESS_GUARD, max(BUFFER_ALIGNMENT, region.alignment))
            end = row.address + region.size + ADDRESS_GUARD
        # Offsets are signed, so they reach half of the addresses.
        if end > (reach := 1 << launch.machine.address_bits - 1):
            raise LaunchError(
                f"the buffers need {end:,} bytes, and '{launch.machine.name}' can address "
                f"{reach:,}; use smaller buffers or a 64-bit machine"
            )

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
                row.writable_size = row.size

    def _lay_out_shared(self, launch: Launch) -> Iterator[Bytes]:
        """Yields the contents of the declared constants, which must be kept alive."""
        shared = []
        for number, region in enumerate(self.regions):
            row = self.table[number]
            if region.buffer:
                row.host = region.buffer.data.ctypes.data
                row.writable_size = 0 if region.buffer.is_readonly else region.size
                shared.append(row)
            elif region.allocation and region.space is AddressSpace.CONSTANT:
                content = self._initial_content(region.allocation, launch)
                row.host = content.ctypes.data
                shared.append(row)
                yield content
        _assign_positions(shared)

    def _initial_content(self, allocation: ir.Allocation, launch: Launch) -> Bytes:
        content = bytearray((allocation.initial or b"").ljust(allocation.ctype.size, b"\0"))
        size = launch.machine.address_bits // 8
        for offset, target in allocation.relocations:
            number = launch.kernel.allocations.index(target.allocation) + 1
            start = make_pointer(number, 0) if size == 8 else self.table[number].address
            value = (start + target.offset) % (1 << 8 * size)
            content[offset : offset + size] = value.to_bytes(size, "little")
        return np.frombuffer(content, np.uint8)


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
