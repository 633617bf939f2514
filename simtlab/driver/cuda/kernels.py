"""Registering and launching kernels, and the occupancy queries."""

import math
from collections.abc import Sequence

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.driver.channel import WORD_SIZE, host
from simtlab.driver.cuda import device
from simtlab.driver.cuda.calls import Code, CudaError, Int, UInt, entry, give, require
from simtlab.driver.cuda.code import Registered
from simtlab.driver.cuda.process import Stream, process
from simtlab.driver.launching import run_kernel
from simtlab.driver.session import caller
from simtlab.ir.types import AddressSpace, PointerType
from simtlab.simulator.arguments import Binding
from simtlab.simulator.launch import Launch, NDRange
from simtlab.simulator.sizes import make_ndrange
from simtlab.simulator.timing.occupancy import find_occupancy
from simtlab.simulator.timing.records import Occupancy

_MAX_DYNAMIC_SHARED_MEMORY = 8  # A cudaFuncAttribute
_ARCHITECTURE = 90


@entry("register unit", is_forwarded=False)
def register_unit(address: int) -> None:
    from simtlab.frontend.cuda.units import Unit

    format, size = host().read_words(address, 2)
    process().code.units[address] = Unit.unpack(format, host().read(address + 2 * WORD_SIZE, size))


@entry("register kernel", is_forwarded=False)
def register_kernel(unit: int, stub: int, symbol: int) -> None:
    process().code.kernels[stub] = Registered(unit, host().read_text(symbol))


@entry("register variable", is_forwarded=False)
def register_variable(unit: int, shadow: int, symbol: int) -> None:
    process().code.add_variable(shadow, Registered(unit, host().read_text(symbol)))


@entry("cudaLaunchKernel", is_forwarded=False)
def launch_kernel(
    stub: int,
    grid_x: UInt,
    grid_y: UInt,
    grid_z: UInt,
    block_x: UInt,
    block_y: UInt,
    block_z: UInt,
    arguments: int,
    shared_bytes: int,
    stream: Stream,
) -> None:
    process().code.load_managed_variables()
    loaded, kernel = process().code.kernel(stub)
    ndrange = _ndrange(kernel, (grid_x, grid_y, grid_z), (block_x, block_y, block_z))
    static = _static_bytes(kernel, AddressSpace.LOCAL)
    require(
        static <= device.DEFAULT_SHARED_BYTES,
        f"kernel '{kernel.name}' declares {static:,} bytes of shared memory, and nvcc allows "
        f"{device.DEFAULT_SHARED_BYTES:,}; only `extern __shared__` memory can be larger",
    )
    most = _most_dynamic_bytes(stub, kernel)
    require(
        shared_bytes <= most,
        f"kernel '{kernel.name}' may have {most:,} bytes of dynamic shared memory, not "
        f"{shared_bytes:,}; cudaFuncSetAttribute can raise that to {_room_for_dynamic(kernel):,}",
    )
    addresses = host().read_words(arguments, len(kernel.parameters)) if kernel.parameters else ()
    values = list(map(_argument, kernel.parameters, addresses))

    def run() -> int | None:
        variables = loaded.variables.values()
        try:
            return run_kernel(loaded.module, kernel, ndrange, values, variables, shared_bytes)
        except LaunchError as error:
            raise CudaError(Code.LaunchOutOfResources, str(error)) from None

    stream.enqueue(f"the launch of '{kernel.name}'", run)


def _ndrange(kernel: ir.Kernel, grid: Sequence[int], block: Sequence[int]) -> NDRange:
    machine, shown = caller().machine, [" x ".join(map(str, each)) for each in (grid, block)]
    start = f"kernel '{kernel.name}' cannot have"
    for noun, sizes, text, limits in (
        ("grid", grid, shown[0], device.LARGEST_GRID),
        ("block", block, shown[1], machine.max_group_shape),
    ):
        require(all(sizes), f"{start} an empty {noun}, of {text}")
        fits = all(size <= most for size, most in zip(sizes, limits, strict=True))
        require(fits, f"{start} a {noun} of {text}; the largest is {' x '.join(map(str, limits))}")
    most = _most_threads(kernel)
    bound = "its __launch_bounds__ allow" if most < machine.max_group_size else "the most is"
    words = f"{start} {math.prod(block):,} threads in a block, of {shown[1]}; {bound} {most:,}"
    require(math.prod(block) <= most, words)
    used = max(axis + 1 for axis in range(3) if not axis or grid[axis] * block[axis] > 1)
    whole = [blocks * threads for blocks, threads in zip(grid, block, strict=True)]
    return make_ndrange(kernel, machine, whole[:used], block[:used], None)


def _argument(parameter: ir.Parameter, address: int) -> object:
    content = host().read(address, parameter.ctype.size)
    if isinstance(parameter.ctype, PointerType):
        return ir.Constant.of(ir.PTR, process().code.on_device(int.from_bytes(content, "little")))
    return content


def _most_threads(kernel: ir.Kernel) -> int:
    most = caller().machine.max_group_size
    return min(most, kernel.max_group_size or most)


def _static_bytes(kernel: ir.Kernel, space: AddressSpace) -> int:
    """Without the headers' own variables, which a device does not need."""
    own = (each for each in kernel.allocations if not each.name.startswith("__"))
    return sum(each.ctype.size for each in own if each.space is space)


def _room_for_dynamic(kernel: ir.Kernel) -> int:
    whole = device.shared_bytes_with_opt_in(caller().machine)
    return max(0, whole - _static_bytes(kernel, AddressSpace.LOCAL))


def _most_dynamic_bytes(stub: int, kernel: ir.Kernel) -> int:
    usual = max(0, device.DEFAULT_SHARED_BYTES - _static_bytes(kernel, AddressSpace.LOCAL))
    return process().code.shared_limits.get(stub, min(usual, _room_for_dynamic(kernel)))


@entry("cudaFuncSetAttribute")
def set_attribute(stub: int, attribute: Int, value: Int) -> None:
    _, kernel = process().code.kernel(stub)
    if attribute == _MAX_DYNAMIC_SHARED_MEMORY:
        room = _room_for_dynamic(kernel)
        words = f"kernel '{kernel.name}' has room for {room:,} bytes of dynamic shared memory"
        require(0 <= value <= room, f"{words}, not {value:,}")
        process().code.shared_limits[stub] = value


@entry("cudaFuncGetAttributes")
def get_attributes(attributes: int, stub: int) -> None:
    _, kernel = process().code.kernel(stub)
    occupancy = _occupancy(stub, 1, 0)
    sizes = [_static_bytes(kernel, each) for each in (AddressSpace.LOCAL, AddressSpace.CONSTANT)]
    numbers = _most_threads(kernel), occupancy.registers, _ARCHITECTURE, _ARCHITECTURE
    dynamic = _most_dynamic_bytes(stub, kernel)
    give(attributes, "3Q5i", *sizes, occupancy.spilled_bytes, *numbers, dynamic)


def _occupancy(stub: int, threads: int, shared_bytes: int) -> Occupancy:
    """Of a launch that fills the machine."""
    loaded, kernel = process().code.kernel(stub)
    machine = caller().machine
    groups = machine.cores * machine.max_groups_per_core
    ndrange = make_ndrange(kernel, machine, [groups * threads], [threads], None)
    zeros = {
        each.name: None if isinstance(each.ctype, PointerType) else bytes(each.ctype.size)
        for each in kernel.parameters
    }
    arguments = Binding(kernel, zeros).arguments
    return find_occupancy(
        Launch(
            kernel,
            loaded.module.sources,
            machine,
            ndrange,
            arguments,
            dynamic_local_bytes=shared_bytes,
        )
    )


def _resident_blocks(stub: int, threads: int, shared_bytes: int) -> int:
    _, kernel = process().code.kernel(stub)
    if threads > _most_threads(kernel) or shared_bytes > _most_dynamic_bytes(stub, kernel):
        return 0
    return _occupancy(stub, threads, shared_bytes).groups_per_core


@entry("cudaOccupancyMaxActiveBlocksPerMultiprocessor")
def get_active_blocks(blocks: int, stub: int, threads: Int, shared_bytes: int) -> None:
    require(threads > 0, f"a block cannot have {threads} threads")
    give(blocks, "i", _resident_blocks(stub, threads, shared_bytes))


@entry("cudaOccupancyMaxPotentialBlockSize")
def get_best_block(grid: int, block: int, stub: int, shared_bytes: int, largest: Int) -> None:
    """The largest block that keeps the most threads resident."""
    machine, most = caller().machine, _most_threads(process().code.kernel(stub)[1])
    most = min(most, largest) if largest > 0 else most
    sizes = [most, *range((most - 1) // machine.lanes * machine.lanes, 0, -machine.lanes)]
    blocks = {size: _resident_blocks(stub, size, shared_bytes) for size in sizes}
    best = max(sizes, key=lambda size: size * blocks[size])
    give(grid, "i", blocks[best] * machine.cores)
    give(block, "i", best if blocks[best] else 0)
