"""Allocating and freeing."""

from simtlab.driver.allocations import MARGIN, Allocation, Placement
from simtlab.driver.channel import host
from simtlab.driver.cuda.calls import Code, CudaError, Int, entry, give, require
from simtlab.driver.cuda.code import Mirror
from simtlab.driver.cuda.device import MEMORY_BYTES
from simtlab.driver.cuda.process import Stream, process
from simtlab.driver.session import caller
from simtlab.driver.storage import Storage

_PITCH_BYTES = 512
_MEMORY_TYPES = {Placement.HOST: 1, Placement.DEVICE: 2, Placement.SHARED: 3}  # cudaMemoryType
_FREED_BY = {
    Placement.DEVICE: "cudaFree",
    Placement.SHARED: "cudaFree",
    Placement.HOST: "cudaFreeHost",
}


def _allocate(pointer: int, size: int, placement: Placement, name: str) -> None:
    allocations = process().allocations
    unused = MEMORY_BYTES - allocations.bytes_in_use
    give(pointer, "Q", 0)
    words = f"{size:,} bytes are more than the {unused:,} that the device has left"
    require(size <= unused, words, Code.MemoryAllocation)
    if size:
        new = allocations.allocate(size, placement, name, caller().journal.is_checking)
        new.owner = _FREED_BY[placement]
        give(pointer, "Q", new.address)


@entry("cudaMalloc", "cudaMallocAsync")
def allocate_on_device(pointer: int, size: int) -> None:
    _allocate(pointer, size, Placement.DEVICE, "cudaMalloc")


@entry("cudaMallocPitch")
def allocate_rows(pointer: int, pitch: int, width: int, height: int) -> None:
    padded = width + -width % _PITCH_BYTES
    _allocate(pointer, padded * height, Placement.DEVICE, "cudaMallocPitch")
    give(pitch, "Q", padded % (1 << 64))


@entry("cudaMallocManaged")
def allocate_managed(pointer: int, size: int) -> None:
    _allocate(pointer, size, Placement.SHARED, "cudaMallocManaged")


@entry("cudaMallocHost", "cudaHostAlloc")
def allocate_pinned(pointer: int, size: int) -> None:
    _allocate(pointer, size, Placement.HOST, "cudaMallocHost")


def _free(address: int, call: str) -> None:
    found = process().allocations.find(address)
    if found and found.storage and found.owner != call:
        advice = f"use {found.owner}" if found.owner else "it cannot be freed"
        raise CudaError(Code.InvalidValue, f"this is {found.name}; {advice}")
    try:
        process().allocations.free(address)
    except LookupError as cause:
        raise CudaError(Code.InvalidValue, str(cause)) from None


@entry("cudaFree")
def free(address: int) -> None:
    if address:
        process().wait_for_device()
        _free(address, "cudaFree")


@entry("cudaFreeHost")
def free_pinned(address: int) -> None:
    if address:
        process().wait_for_device()
        _free(address, "cudaFreeHost")


@entry("cudaFreeAsync")
def free_in_stream(address: int, stream: Stream) -> None:
    if address:
        stream.enqueue("cudaFreeAsync", lambda: _free(address, "cudaFree"))


def _registered(address: int) -> Mirror | None:
    mirrors = (each for each in process().code.mirrors if each.allocation.owner)
    return next((m for m in mirrors if 0 <= address - m.host_address < m.allocation.size), None)


@entry("cudaHostRegister")
def register(address: int, size: int) -> None:
    require(address and size, "the pointer is NULL, or the size is 0")
    is_new = not (_registered(address) or process().allocations.find(address))
    require(is_new, f"{address:#x} is pinned already", Code.HostMemoryAlreadyRegistered)
    host().read(address + size - 1, 1)
    new = process().allocations.allocate(
        size, Placement.DEVICE, "cudaHostRegister", make=lambda _: Storage(size, False, address)
    )
    new.owner = "cudaHostUnregister"
    process().code.mirrors.append(Mirror(address, new))


@entry("cudaHostUnregister")
def unregister(address: int) -> None:
    mirror = _registered(address)
    if not mirror or mirror.host_address != address:
        raise CudaError(Code.HostMemoryNotRegistered, f"{address:#x} was not registered")
    process().wait_for_device()
    process().code.mirrors.remove(mirror)
    _free(mirror.allocation.address, "cudaHostUnregister")


def live_allocation(address: int) -> Allocation | None:
    process().code.load_managed_variables()
    found = process().allocations.find(process().code.on_device(address))
    return found if found and found.storage else None


@entry("cudaHostGetDevicePointer")
def get_device_pointer(on_device: int, address: int) -> None:
    found = live_allocation(address)
    is_pinned = found and found.storage and found.storage.host_address
    require(is_pinned, f"{address:#x} is not from cudaHostAlloc, nor registered")
    give(on_device, "Q", process().code.on_device(address))


@entry("cudaPointerGetAttributes")
def get_pointer_attributes(attributes: int, address: int) -> None:
    code = process().code
    if not (found := live_allocation(address)):
        give(attributes, "iiQQ", 0, -2, 0, address)
        return
    placement = found.placement
    if code.in_host(found.address) != found.address:
        placement = Placement.HOST if found.owner else Placement.SHARED
    in_host = code.in_host(address) * (placement is not Placement.DEVICE)
    give(attributes, "iiQQ", _MEMORY_TYPES[placement], 0, code.on_device(address), in_host)


@entry("explain fault", is_forwarded=False)
def explain_fault(address: int) -> None:
    if not (found := process().allocations.find(address, MARGIN)):
        return
    where = f"byte {address - found.address:,} of {found.name}"
    if not found.storage:
        words = f"the host used {where}, which was freed"
    elif found.placement is Placement.DEVICE:
        words = f"the host used device memory, {where}; fetch it with cudaMemcpy first"
    else:
        words = f"the host used {where}, which has only {found.size:,}"
    caller().journal.warn(words, "error")


@entry("cudaMemGetInfo")
def get_memory_info(unused: int, total: int) -> None:
    give(unused, "Q", max(0, MEMORY_BYTES - process().allocations.bytes_in_use))
    give(total, "Q", MEMORY_BYTES)


@entry("cudaMemPrefetchAsync")
def prefetch(address: int, size: int, device: Int, stream: Stream) -> None:
    """Page migration is not modelled, so this only takes its turn in the stream."""
    require(live_allocation(address), f"{address:#x} is not in managed memory")
    require(device in (0, -1), f"there is no device {device}", Code.InvalidDevice)
    stream.enqueue("cudaMemPrefetchAsync")


@entry("cudaDeviceReset", "cudaThreadExit")
def reset() -> None:
    owner = process()
    owner.forget_assertion()
    owner.wait_for_device()
    owner.handles.clear()
    for allocation in owner.allocations.live():
        owner.allocations.free(allocation.address)
    owner.code.reset()
