"""Memory that plain pointers name: coarse-grained SVM, and Intel's USM and program variables."""

from functools import partial

from simtlab.driver import transfers
from simtlab.driver.allocations import Allocation, Placement
from simtlab.driver.boxes import Box
from simtlab.driver.channel import host
from simtlab.driver.opencl.calls import (
    Plain,
    Query,
    UInt,
    as_handle,
    as_size,
    as_uint,
    entry,
    read_list,
    read_properties,
)
from simtlab.driver.opencl.context import Context
from simtlab.driver.opencl.device import largest_allocation, require_room
from simtlab.driver.opencl.errors import ClError, Code, require
from simtlab.driver.opencl.event import Command, Ordering, enqueue
from simtlab.driver.opencl.handles import Device, handles
from simtlab.driver.opencl.mapping import map_region, unmap_region
from simtlab.driver.opencl.memory import Backing, Flags, Memory, Region, checked_flags
from simtlab.driver.opencl.program import Program
from simtlab.driver.opencl.queue import Queue
from simtlab.driver.opencl.transfers import at_pointer, read_pattern
from simtlab.driver.session import caller
from simtlab.driver.storage import Part

_LARGEST_ALIGNMENT = 4096
_KERNEL_ACCESS = Flags.READ_WRITE | Flags.READ_ONLY | Flags.WRITE_ONLY
_ALLOC_FLAGS, _KNOWN_ALLOC_FLAGS = 0x4195, 7
_USM_TYPES = {Placement.HOST: 0x4197, Placement.DEVICE: 0x4198, Placement.SHARED: 0x4199}
_UNKNOWN_TYPE = 0x4196


def _allocate(
    context: Context,
    placement: Placement,
    size: int,
    alignment: int,
    flags: Flags = Flags.READ_WRITE,
) -> int:
    machine = caller().machine
    require(
        machine.address_bits == 64,
        Code.INVALID_OPERATION,
        f"the addresses of '{machine.name}' have 32 bits, so it cannot share the host's pointers",
    )
    largest = largest_allocation(machine)
    words = f"the size is from 1 to {largest:,} bytes, not {size:,}"
    require(0 < size <= largest, Code.INVALID_BUFFER_SIZE, words)
    require(
        alignment <= _LARGEST_ALIGNMENT and alignment.bit_count() <= 1,
        Code.INVALID_VALUE,
        f"the alignment is a power of two up to {_LARGEST_ALIGNMENT:,}, not {alignment:,}",
    )
    require_room(size)

    def make(address: int) -> Backing:
        is_in_place = placement in (Placement.HOST, Placement.SHARED)
        return Backing(size, address * is_in_place, address * (placement is Placement.MAPPABLE))

    new = handles().allocations.allocate(
        size, placement, f"{placement.value} allocation", make=make
    )
    assert isinstance(new.storage, Backing)
    new.owner = Memory(context, flags, new.storage, Box(0, size), None)
    new.is_readonly, new.is_writeonly = Flags.READ_ONLY in flags, Flags.WRITE_ONLY in flags
    return new.address


def _live_allocation(address: int) -> Allocation | None:
    found = handles().allocations.find(address)
    return found if found and found.storage else None


def _region(address: int, size: int) -> Region:
    """A size of 0 means the rest of the allocation."""
    found = _live_allocation(address)
    if not found:
        raise ClError(Code.INVALID_VALUE, f"{address:#x} is not in a live allocation")
    part = handles().allocations.part_at(Box(address, size or found.address + found.size - address))
    assert part and isinstance(found.owner, Memory)
    return Region(found.owner, part.box)


def _free(address: int) -> None:
    if found := _live_allocation(address):
        handles().in_flight.finish_before_use(Box(found.address, found.size), caller().journal)
    try:
        if address:
            handles().allocations.free(address)
    except LookupError as error:
        raise ClError(Code.INVALID_VALUE, str(error)) from None


def _copy(
    queue: Queue, command: Command, blocking: int, target: Box, source: Box, ordering: Ordering
) -> None:
    if not source.width:
        enqueue(queue, command, ordering, None, blocking)
        return
    require(target.start and source.start, Code.INVALID_VALUE, "a pointer is NULL")
    require(not source.overlaps(target), Code.MEM_COPY_OVERLAP, "the two sides overlap")
    enqueue(queue, command, ordering, lambda: transfers.copy_memory(target, source), blocking)


def _fill(queue: Queue, command: Command, target: Box, pattern: bytes, ordering: Ordering) -> None:
    require(target.start, Code.INVALID_VALUE, "the pointer is NULL")
    action = (lambda: transfers.fill_memory(target, pattern)) if target.width else None
    enqueue(queue, command, ordering, action)


@entry("clSVMAlloc")
def svm_alloc(context: Context, flags: int, size: int, alignment: UInt) -> Plain:
    require(
        not flags & ~int(_KERNEL_ACCESS),
        Code.INVALID_VALUE,
        "this device has only coarse-grained SVM, whose flags say how kernels may access it",
    )
    return Plain(_allocate(context, Placement.MAPPABLE, size, alignment, checked_flags(flags)))


@entry("clSVMFree", "clMemFreeINTEL")
def free(context: Context, pointer: int) -> None:
    _free(pointer)


@entry("clMemBlockingFreeINTEL")
def blocking_free(context: Context, pointer: int) -> None:
    if (found := _live_allocation(pointer)) and found.storage:
        caller().wait_for(found.storage.history.commands())
    _free(pointer)


@entry("clEnqueueSVMFree")
def enqueue_svm_free(
    queue: Queue, count: UInt, pointers: int, function: int, user_data: int, ordering: Ordering
) -> None:
    addresses = read_list(count, pointers, "svm_pointers", Code.INVALID_VALUE)

    def free_all() -> None:
        if not function:
            for address in addresses:
                _free(address)
            return
        listed = host().allocate(len(as_size(0, *addresses)))
        host().write(listed, as_size(*addresses))
        handles().call_later(function, queue.handle, count, listed, user_data)
        handles().callbacks.append(lambda host: host.free(listed))

    enqueue(queue, Command.SVM_FREE, ordering, free_all)


@entry("clEnqueueSVMMemcpy")
def enqueue_svm_memcpy(
    queue: Queue, blocking: UInt, target: int, source: int, size: int, ordering: Ordering
) -> None:
    _copy(queue, Command.SVM_MEMCPY, blocking, Box(target, size), Box(source, size), ordering)


@entry("clEnqueueMemcpyINTEL")
def enqueue_memcpy(
    queue: Queue, blocking: UInt, target: int, source: int, size: int, ordering: Ordering
) -> None:
    _copy(queue, Command.MEMCPY_INTEL, blocking, Box(target, size), Box(source, size), ordering)


@entry("clEnqueueSVMMemFill")
def enqueue_svm_fill(
    queue: Queue, target: int, pattern: int, pattern_size: int, size: int, ordering: Ordering
) -> None:
    content = read_pattern(pattern, pattern_size, target, size)
    _fill(queue, Command.SVM_MEMFILL, Box(target, size), content, ordering)


@entry("clEnqueueMemFillINTEL")
def enqueue_fill(
    queue: Queue, target: int, pattern: int, pattern_size: int, size: int, ordering: Ordering
) -> None:
    content = read_pattern(pattern, pattern_size, 0, size)
    _fill(queue, Command.MEMFILL_INTEL, Box(target, size), content, ordering)


@entry("clEnqueueMemsetINTEL")
def enqueue_memset(queue: Queue, target: int, value: int, size: int, ordering: Ordering) -> None:
    _fill(queue, Command.MEMFILL_INTEL, Box(target, size), bytes([value & 0xFF]), ordering)


@entry("clEnqueueSVMMap")
def enqueue_svm_map(
    queue: Queue, blocking: UInt, flags: int, pointer: int, size: int, ordering: Ordering
) -> None:
    require(size, Code.INVALID_VALUE, "the size is 0")
    map_region(queue, Command.SVM_MAP, ordering, _region(pointer, size), flags, blocking)


@entry("clEnqueueSVMUnmap")
def enqueue_svm_unmap(queue: Queue, pointer: int, ordering: Ordering) -> None:
    unmap_region(queue, Command.SVM_UNMAP, ordering, _region(pointer, 0).memory, pointer)


@entry("clEnqueueSVMMigrateMem")
def enqueue_svm_migrate(
    queue: Queue, count: UInt, pointers: int, sizes: int, flags: int, ordering: Ordering
) -> None:
    addresses = read_list(count, pointers, "svm_pointers", Code.INVALID_VALUE)
    require(addresses, Code.INVALID_VALUE, "the list of pointers is empty")
    lengths = host().read_words(sizes, count) if sizes else [0] * count
    for address, size in zip(addresses, lengths, strict=True):
        _region(address, size)
    enqueue(queue, Command.SVM_MIGRATE_MEM, ordering)


@entry("clEnqueueMigrateMemINTEL")
def enqueue_migrate(queue: Queue, pointer: int, size: int, flags: int, ordering: Ordering) -> None:
    _region(pointer, size)
    enqueue(queue, Command.MIGRATEMEM_INTEL, ordering)


@entry("clEnqueueMemAdviseINTEL")
def enqueue_advise(queue: Queue, pointer: int, size: int, advice: UInt, ordering: Ordering) -> None:
    _region(pointer, size)
    enqueue(queue, Command.MEMADVISE_INTEL, ordering)


def _usm(context: Context, placement: Placement, properties: int, size: int, alignment: int) -> int:
    for name, value in read_properties(properties):
        is_known = name == _ALLOC_FLAGS and not value & ~_KNOWN_ALLOC_FLAGS
        require(is_known, Code.INVALID_PROPERTY, f"{name:#x} = {value:#x} is no property here")
    return _allocate(context, placement, size, alignment)


@entry("clHostMemAllocINTEL")
def host_alloc(context: Context, properties: int, size: int, alignment: UInt) -> int:
    return _usm(context, Placement.HOST, properties, size, alignment)


@entry("clDeviceMemAllocINTEL")
def device_alloc(
    context: Context, device: Device, properties: int, size: int, alignment: UInt
) -> int:
    return _usm(context, Placement.DEVICE, properties, size, alignment)


@entry("clSharedMemAllocINTEL")
def shared_alloc(
    context: Context, device: Device | None, properties: int, size: int, alignment: UInt
) -> int:
    return _usm(context, Placement.SHARED, properties, size, alignment)


@entry("clGetMemAllocInfoINTEL")
def get_allocation_info(context: Context, pointer: int, query: Query) -> None:
    found = _live_allocation(pointer)
    found = found if found and found.placement in _USM_TYPES else None
    has_device = found and found.placement is not Placement.HOST
    query.answer(
        {
            "CL_MEM_ALLOC_TYPE_INTEL": as_uint(
                _USM_TYPES[found.placement] if found else _UNKNOWN_TYPE
            ),
            "CL_MEM_ALLOC_BASE_PTR_INTEL": as_size(found.address if found else 0),
            "CL_MEM_ALLOC_SIZE_INTEL": as_size(found.size if found else 0),
            "CL_MEM_ALLOC_DEVICE_INTEL": as_handle(handles().device if has_device else None),
            "CL_MEM_ALLOC_FLAGS_INTEL": as_size(0),
        }
    )


def _variable(program: Program, name: int, size: int, offset: int) -> Part:
    _, module = program.executable
    symbol = host().read_text(name)
    require(symbol in module.symbols, Code.INVALID_ARG_VALUE, f"there is no variable '{symbol}'")
    program.place_variables()
    found = program.variables[module.symbols[symbol].symbol or symbol]
    words = f"{size:,} bytes from byte {offset:,} are not within the {found.size:,} of '{symbol}'"
    require(0 < size <= found.size - offset, Code.INVALID_VALUE, words)
    assert found.storage
    return Part(found.storage, Box(offset, size))


@entry("clEnqueueReadGlobalVariableINTEL")
def read_variable(
    queue: Queue,
    program: Program,
    name: int,
    blocking: UInt,
    size: int,
    offset: int,
    ptr: int,
    ordering: Ordering,
) -> None:
    part, target = _variable(program, name, size, offset), at_pointer(Box(0, size), ptr)
    action = partial(transfers.download, part, target)
    enqueue(queue, Command.READ_BUFFER, ordering, action, blocking)


@entry("clEnqueueWriteGlobalVariableINTEL")
def write_variable(
    queue: Queue,
    program: Program,
    name: int,
    blocking: UInt,
    size: int,
    offset: int,
    ptr: int,
    ordering: Ordering,
) -> None:
    part, source = _variable(program, name, size, offset), at_pointer(Box(0, size), ptr)
    enqueue(
        queue, Command.WRITE_BUFFER, ordering, partial(transfers.upload, part, source), blocking
    )
