"""Numbers all the memory that a launch can reach, and says what each number stands for.

After the null allocation come the kernel's declared arrays, its arguments, and the host's heap.
"""

from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.ir.spans import Span
from simtlab.ir.types import UCHAR, VOID, AddressSpace, ArrayType, CType, PointerType
from simtlab.simulator.engine.pointers import MOST_ALLOCATIONS
from simtlab.simulator.images import DESCRIPTOR_BYTES
from simtlab.simulator.launch import Buffer, HostAllocation, Launch, LocalBuffer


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
    on_host: HostAllocation | None = None  # Set if pointers to it are also plain numbers
    pixels: int = 0  # For an image's descriptor: the number of the region that it describes

    @property
    def is_freed(self) -> bool:
        return self.on_host is not None and self.on_host.is_freed


def allocation_numbers(kernel: ir.Kernel) -> dict[ir.Allocation, int]:
    """The arrays whose size the launch gives are all one."""
    numbers = {each: number for number, each in enumerate(kernel.allocations, start=1)}
    dynamic = [each for each in kernel.allocations if each.is_dynamic]
    return numbers | dict.fromkeys(dynamic, numbers[dynamic[0]]) if dynamic else numbers


def list_regions(launch: Launch) -> tuple[list[Region], dict[ir.Parameter, int]]:
    """The regions by allocation number, and the number for each parameter that is given memory."""
    regions = [Region("NULL", VOID, AddressSpace.GLOBAL, 0)]
    heap = {
        _identity(each.variable) if each.variable else each.address: each for each in launch.heap
    }
    for allocation, number in allocation_numbers(launch.kernel).items():
        dynamic_bytes = launch.dynamic_local_bytes if number == len(regions) else 0
        on_host = heap.pop(_identity(allocation), None)
        regions.append(_declared_region(allocation, on_host, dynamic_bytes))
    numbers = _add_arguments(regions, launch)
    regions += [_heap_region(each, launch) for each in heap.values()]
    if len(regions) > MOST_ALLOCATIONS:
        raise LaunchError(
            f"kernel '{launch.kernel.name}' has {len(regions):,} buffers and arrays; "
            f"the limit is {MOST_ALLOCATIONS:,}"
        )
    return regions, numbers


def _identity(variable: ir.Allocation) -> object:
    """Two builds of one program have the same symbols."""
    return variable.symbol or variable


def _array_of(element: CType, size: int) -> ArrayType:
    return ArrayType(element, size // max(element.size, 1))


def _declared_region(
    variable: ir.Allocation, on_host: HostAllocation | None, dynamic_bytes: int = 0
) -> Region:
    ctype, size, buffer = variable.ctype, variable.ctype.size, None
    if variable.is_dynamic:
        size = dynamic_bytes
        ctype = _array_of(ctype.element if isinstance(ctype, ArrayType) else ctype, size)
    elif on_host:
        buffer = on_host.buffer
    elif variable.space is AddressSpace.GLOBAL:
        buffer = Buffer(np.zeros(size, np.uint8))
    name, space, alignment = variable.name, variable.space, variable.alignment
    return Region(name, ctype, space, size, alignment, variable.declared, buffer, variable, on_host)


def _add_arguments(regions: list[Region], launch: Launch) -> dict[ir.Parameter, int]:
    numbers = {}
    known: dict[object, int] = {}  # One array passed twice is one allocation.
    for parameter, argument in zip(launch.kernel.parameters, launch.arguments, strict=True):
        if isinstance(argument, ir.Constant):
            continue
        identity: object = parameter
        if isinstance(argument, Buffer) and not argument.image:
            data = argument.data
            identity = data.ctypes.data, data.size, argument.is_readonly, argument.is_writeonly
        if identity not in known:
            regions.append(_argument_region(parameter, argument))
            if isinstance(argument, Buffer) and argument.image:
                regions.append(_descriptor_region(parameter.name, len(regions) - 1))
            known[identity] = len(regions) - 1
        numbers[parameter] = known[identity]
    return numbers


def _argument_region(parameter: ir.Parameter, argument: Buffer | LocalBuffer) -> Region:
    buffer = argument if isinstance(argument, Buffer) else None
    size = argument.data.size if isinstance(argument, Buffer) else argument.size
    ctype, space, alignment = parameter.ctype, AddressSpace.CONSTANT, 1
    if isinstance(ctype, PointerType):
        space = AddressSpace.GLOBAL if ctype.space is AddressSpace.GENERIC else ctype.space
        alignment, ctype = ctype.pointee.alignment, _array_of(ctype.pointee, size)
    elif buffer and buffer.image:
        space = AddressSpace.GLOBAL
    return Region(parameter.name, ctype, space, size, alignment, parameter.declared, buffer)


def _descriptor_region(name: str, pixels: int) -> Region:
    buffer = Buffer(np.zeros(DESCRIPTOR_BYTES, np.uint8), is_readonly=True)
    ctype, space = _array_of(UCHAR, DESCRIPTOR_BYTES), AddressSpace.GLOBAL
    return Region(f"{name}'s descriptor", ctype, space, ctype.size, buffer=buffer, pixels=pixels)


def _heap_region(on_host: HostAllocation, launch: Launch) -> Region:
    """It takes the type of a parameter that points into it, and the name of one at its start."""
    if on_host.variable:
        return _declared_region(on_host.variable, on_host)
    size = on_host.buffer.data.size
    region = Region(on_host.name, _array_of(UCHAR, size), AddressSpace.GLOBAL, size)
    for parameter, argument in zip(launch.kernel.parameters, launch.arguments, strict=True):
        if isinstance(argument, ir.Constant) and isinstance(parameter.ctype, PointerType):
            offset, element = argument.bits[0] - on_host.address, parameter.ctype.pointee
            if 0 <= offset < size and element.size and offset % element.size == 0:
                region = region._replace(ctype=_array_of(element, size))
            if offset == 0:
                region = region._replace(name=parameter.name, declared=parameter.declared)
                break
    if on_host.is_freed:
        return region._replace(size=0, on_host=on_host)
    return region._replace(buffer=on_host.buffer, on_host=on_host)
