"""One launch, checked against its kernel and machine: what the engine and its observers run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.simulator.carried import CarriedValues
from simtlab.simulator.machine import Machine

Triple = tuple[int, int, int]


class NDRange(NamedTuple):
    dimensions: int
    global_size: Triple
    local_size: Triple
    offset: Triple = (0, 0, 0)

    @property
    def groups(self) -> Triple:
        x, y, z = (-(-a // b) for a, b in zip(self.global_size, self.local_size, strict=True))
        return x, y, z

    @property
    def group_count(self) -> int:
        return math.prod(self.groups)

    @property
    def group_size(self) -> int:
        """Of a whole group."""
        return math.prod(self.local_size)

    def group_id(self, group: int) -> Triple:
        return _unflatten(group, self.groups)

    @property
    def is_uneven(self) -> bool:
        return any(a % b for a, b in zip(self.global_size, self.local_size, strict=True))

    def shape_of(self, group: int) -> Triple:
        """The local size of one group, which is smaller at the far edges of an uneven range."""
        parts = zip(self.global_size, self.group_id(group), self.local_size, strict=True)
        x, y, z = (min(size, whole - at * size) for whole, at, size in parts)
        return x, y, z

    def size_of(self, group: int) -> int:
        return math.prod(self.shape_of(group))

    def local_id(self, group: int, item: int) -> Triple:
        return _unflatten(item, self.shape_of(group))

    def global_id(self, group: int, item: int) -> Triple:
        parts = self.offset, self.group_id(group), self.local_size, self.local_id(group, item)
        x, y, z = (start + at * size + local for start, at, size, local in zip(*parts, strict=True))
        return x, y, z

    def locate(self, global_id: Triple) -> tuple[int, int]:
        """The group and item of a global id."""
        group = item = 0
        for axis in (2, 1, 0):
            first, size = self.offset[axis], self.global_size[axis]
            if not first <= global_id[axis] < first + size:
                raise LaunchError(
                    f"global ids run from {first} to {first + size - 1} in {'xyz'[axis]}"
                )
            group_id, local_id = divmod(global_id[axis] - first, self.local_size[axis])
            group = group * self.groups[axis] + group_id
            extent = min(self.local_size[axis], size - group_id * self.local_size[axis])
            item = item * extent + local_id
        return group, item

    def describe_item(self, group: int, item: int) -> str:
        """`work-item 5`, or `work-item (5, 2)`."""
        coordinates = self.global_id(group, item)[: self.dimensions]
        return f"work-item {coordinates if self.dimensions > 1 else coordinates[0]}"

    def describe_group(self, group: int) -> str:
        coordinates = self.group_id(group)[: self.dimensions]
        return f"work-group {coordinates if self.dimensions > 1 else coordinates[0]}"


def _unflatten(number: int, sizes: Triple) -> Triple:
    rest, x = divmod(int(number), sizes[0])
    z, y = divmod(rest, sizes[1])
    return x, y, z


class ImageLayout(NamedTuple):
    """Where an image's pixels lie in its buffer, and what they hold."""

    size: Triple  # Layers count as the last size that its kind has.
    pixel_bytes: int
    pixels_per_row: int  # These two include any gaps.
    rows_per_slice: int
    order: str
    channel_type: str


class Buffer(NamedTuple):
    """A global or constant argument. Those whose bytes overlap share them."""

    data: NDArray[np.uint8]  # Its bytes, which the engine changes in place
    is_readonly: bool = False  # A write is a finding. It is performed if `data` is writeable.
    # For each byte, 0 if it was never written, else 1 or as in carried.py. None if all are 1. The
    # checker keeps it up to date.
    written: NDArray[np.uint8] | None = None
    is_writeonly: bool = False
    image: ImageLayout | None = None
    # If given, the checker adds to each byte's bits: 1 if it is read, 2 written, 4 used atomically
    touched: NDArray[np.uint8] | None = None


class HostAllocation(NamedTuple):
    """Memory that pointers reach by plain numbers, as a host and other launches know it."""

    name: str
    address: int
    buffer: Buffer
    is_freed: bool = False  # Then only its size matters.
    variable: ir.Allocation | None = None  # The program-scope variable whose bytes it holds


class LocalBuffer(NamedTuple):
    size: int


# A number or vector is a Constant, and so is a pointer that is null or an address in the heap.
Argument = Buffer | LocalBuffer | ir.Constant


@dataclass(frozen=True, eq=False)
class Launch:
    kernel: ir.Kernel
    sources: Mapping[str, str]
    machine: Machine
    ndrange: NDRange
    arguments: tuple[Argument, ...]  # One for each of the kernel's parameters
    max_steps: int | None = None
    recipes: tuple[ir.Recipe, ...] = ()  # How it was built, which a trace records
    heap: tuple[HostAllocation, ...] = ()
    dynamic_local_bytes: int = 0  # The size of the kernel's `is_dynamic` allocations
    # With this, an undefined value may be left in a buffer that has `written` flags.
    carried: CarriedValues | None = None

    @property
    def warps_per_group(self) -> int:
        return -(-self.ndrange.group_size // self.machine.lanes)
