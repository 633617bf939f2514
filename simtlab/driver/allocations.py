"""Memory that the host names by plain pointers: SVM, USM and CUDA's."""

import bisect
from collections.abc import Callable, Iterable
from enum import Enum

import numpy as np

from simtlab import ir
from simtlab.driver.boxes import Box
from simtlab.driver.call_sites import CallStack, MemoryMap
from simtlab.driver.channel import WORD_SIZE, HostMemoryError, host
from simtlab.driver.storage import Part, Storage

# Unused addresses on either side of each allocation, so that a stray pointer is near only one
MARGIN = 1 << 16
_MOST_FREED = 4096  # Remembered, so that a use of one can be named


class Placement(Enum):
    DEVICE = "device"  # The host's own loads and stores of it fault.
    MAPPABLE = "coarse-grained"  # Maps copy it to the same address in the host.
    HOST = "host"
    SHARED = "shared"


class Allocation:
    def __init__(self, name: str, address: int, storage: Storage, placement: Placement) -> None:
        self.name = storage.name = name
        self.address = address
        self.size = storage.data.size
        self.storage: Storage | None = storage  # None once it is freed
        self.placement = placement
        self.is_readonly = self.is_writeonly = False  # To kernels
        self.variable: ir.Allocation | None = None  # If it is one of a program's
        self.milestones: dict[str, CallStack] = {}  # Where it was "allocated" and "freed"
        self.owner: object = None  # For the API to use


class Allocations:
    """A process's. No address is used twice."""

    def __init__(self) -> None:
        self.bytes_in_use = 0
        self._count = 0
        self._memory_map = MemoryMap()
        self._addresses: list[int] = []
        self._by_address: dict[int, Allocation] = {}
        self._freed: dict[int, None] = {}

    def allocate(
        self,
        size: int,
        placement: Placement,
        name: str,
        is_checked: bool = True,
        make: Callable[[int], Storage] | None = None,
    ) -> Allocation:
        """`name` is the call's. `make` gives the storage for an address. Raises MemoryError."""
        is_open = placement is not Placement.DEVICE
        address = host().reserve(size, MARGIN, is_open)
        in_place = address * (placement in (Placement.HOST, Placement.SHARED))
        storage = make(address) if make else Storage(size, is_checked, in_place)
        self._count += 1
        self.bytes_in_use += size
        new = Allocation(f"{name} #{self._count}", address, storage, placement)
        new.milestones["allocated"] = self._memory_map.call_stack()
        bisect.insort(self._addresses, address)
        self._by_address[address] = new
        return new

    def free(self, address: int) -> None:
        """Raises LookupError, with the cause, unless a live allocation starts there."""
        found = self.find(address)
        if not found:
            raise LookupError(f"{address:#x} is not in any allocation")
        if found.address != address:
            raise LookupError(
                f"{address:#x} is {address - found.address:,} bytes into {found.name}"
            )
        if not found.storage:
            raise LookupError(f"{found.name} has been freed already")
        found.milestones["freed"] = self._memory_map.call_stack()
        found.storage.detach()
        found.storage = found.owner = None
        self.bytes_in_use -= found.size
        host().retire(address, found.size)
        self._freed[address] = None
        if len(self._freed) > _MOST_FREED:
            oldest = next(iter(self._freed))
            del self._freed[oldest], self._by_address[oldest]
            del self._addresses[bisect.bisect_left(self._addresses, oldest)]

    def live(self) -> list[Allocation]:
        return [each for each in self._by_address.values() if each.storage]

    def find(self, address: int, slack: int = 0) -> Allocation | None:
        """The one, live or freed, that holds an address or is within `slack` bytes of it."""
        if index := bisect.bisect(self._addresses, address + slack):
            found = self._by_address[self._addresses[index - 1]]
            if address < found.address + found.size + slack:
                return found
        return None

    def part_at(self, box: Box) -> Part | None:
        """None if these addresses are the host's ordinary memory."""
        found = self.find(box.start, MARGIN)
        if not found:
            return None
        inner = box.moved(-found.address)
        if not found.storage:
            raise HostMemoryError(box.start, box.span, f"are in {found.name}, which was freed")
        if inner.start < 0 or inner.end > found.size:
            cause = f"are bytes {inner.start:,} to {inner.end - 1:,} of the {found.size:,} in"
            raise HostMemoryError(box.start, box.span, f"{cause} {found.name}")
        return Part(found.storage, inner)

    def pointed_at(self, contents: Iterable[bytes | memoryview]) -> list[Allocation]:
        """All that any aligned word of the contents could point to."""
        if not self._addresses:
            return []
        low, high = self._addresses[0] - MARGIN, self._addresses[-1]
        high += self._by_address[high].size + MARGIN
        found: dict[Allocation | None, None] = {}
        for content in contents:
            words = np.frombuffer(content, "<u8", len(content) // WORD_SIZE)
            # A margin is a whole number of pages, so one address serves for its page.
            pages = np.unique(words[(words >= low) & (words < high)] & ~np.uint64(4095))
            found |= {self.find(int(page), MARGIN): None for page in pages}
        return [each for each in found if each]
