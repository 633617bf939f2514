"""What buffers and images have in common (section 5.4)."""

from enum import IntFlag
from functools import partial
from typing import NamedTuple

from simtlab.driver import transfers
from simtlab.driver.boxes import Box
from simtlab.driver.channel import host
from simtlab.driver.opencl.calls import (
    Notify,
    Query,
    UInt,
    as_handle,
    as_size,
    as_uint,
    entry,
    read_objects,
    read_properties,
    reference_counted,
)
from simtlab.driver.opencl.context import Announced, Context, InContext
from simtlab.driver.opencl.device import largest_allocation, require_room
from simtlab.driver.opencl.errors import ClError, Code, require
from simtlab.driver.opencl.event import Command, Ordering, enqueue
from simtlab.driver.opencl.handles import handles
from simtlab.driver.opencl.queue import Queue
from simtlab.driver.session import caller
from simtlab.driver.storage import Part, Storage


class Flags(IntFlag):
    READ_WRITE = 1
    WRITE_ONLY = 2
    READ_ONLY = 4
    USE_HOST_PTR = 8
    ALLOC_HOST_PTR = 16
    COPY_HOST_PTR = 32
    HOST_WRITE_ONLY = 128
    HOST_READ_ONLY = 256
    HOST_NO_ACCESS = 512


_KERNEL_ACCESS = Flags.READ_WRITE | Flags.WRITE_ONLY | Flags.READ_ONLY
_HOST_ACCESS = Flags.HOST_WRITE_ONLY | Flags.HOST_READ_ONLY | Flags.HOST_NO_ACCESS
_PLACEMENT = Flags.USE_HOST_PTR | Flags.ALLOC_HOST_PTR | Flags.COPY_HOST_PTR
_EXCLUSIVE = (
    _KERNEL_ACCESS,
    _HOST_ACCESS,
    Flags.USE_HOST_PTR | Flags.ALLOC_HOST_PTR,
    Flags.USE_HOST_PTR | Flags.COPY_HOST_PTR,
)
_MIGRATE_TO_HOST, _MIGRATE_CONTENT_UNDEFINED = 1, 2


class Mapping(NamedTuple):
    address: int
    box: Box
    is_for_writing: bool
    owner: int  # The memory object's handle


class Backing(Storage):
    """What a buffer shares with its sub-buffers, or what an image holds."""

    def __init__(self, size: int, host_address: int = 0, svm_address: int = 0) -> None:
        self._window = 0  # Memory in the host for maps, made when first needed
        self.svm_address = svm_address  # SVM is mapped at its own address instead.
        self._process = handles()
        self._size = size
        self._process.device_bytes += size
        self.mappings: list[Mapping] = []  # Of every object that shares these bytes
        super().__init__(size, caller().journal.is_checking, host_address)

    def __del__(self) -> None:
        self._process.device_bytes -= self._size
        if window := self._window:
            self._process.chores.append(partial(_free_window, Box(window, self._size)))

    def is_mapped(self, box: Box) -> bool:
        return any(
            each.box.start <= box.start and box.end <= each.box.end for each in self.mappings
        )

    def write_mappings(self, box: Box) -> list[Mapping]:
        return [each for each in self.mappings if each.is_for_writing and each.box.overlaps(box)]

    def map_address(self) -> int:
        """Where the host sees the first byte."""
        if fixed := self.host_address or self.svm_address:
            return fixed
        if not self._window:
            self._window = host().allocate(self.data.size)
        return self._window


class Memory(InContext, Announced):
    type_name, invalid = "cl_mem", Code.INVALID_MEM_OBJECT
    object_type: int
    properties = b""

    def __init__(
        self, context: Context, flags: Flags, storage: Backing, box: Box, parent: "Memory | None"
    ) -> None:
        self.storage = storage
        super().__init__(context)
        self.flags = flags
        self.box = box  # All of it, within the storage
        self.parent = parent

    def __del__(self) -> None:
        for mapping in self.mappings:
            self.storage.mappings.remove(mapping)
        if self.destructors or self.storage.host_address:
            self.process.chores.append(partial(_hand_back, self.storage, bool(self.destructors)))
        super().__del__()

    @property
    def mappings(self) -> list[Mapping]:
        return [each for each in self.storage.mappings if each.owner == self.handle]

    @property
    def size(self) -> int:
        return self.box.span

    def require_host_access(self, *, reads: bool, writes: bool) -> None:
        forbidding = Flags.HOST_NO_ACCESS | reads * Flags.HOST_WRITE_ONLY
        if found := self.flags & (forbidding | writes * Flags.HOST_READ_ONLY):
            raise ClError(Code.INVALID_OPERATION, f"the memory object is {name_flags(found)}")


def _free_window(window: Box) -> None:
    """A device keeps mapped memory until the commands that use it have ended."""
    handles().in_flight.finish_before_use(window, caller().journal)
    host().free(window.start)


def _hand_back(storage: Backing, is_announced: bool) -> None:
    """The host may now free its side of a deleted object. A callback says that nothing uses it."""
    if is_announced:
        caller().wait_for(storage.history.commands())
    if storage.host_address:
        in_host = Box(storage.host_address, storage.data.size)
        handles().in_flight.finish_before_use(in_host, caller().journal)


class Region(NamedTuple):
    """Some of a memory object."""

    memory: Memory
    box: Box  # Within its storage

    @property
    def part(self) -> Part:
        return Part(self.memory.storage, self.box, self.memory)

    def use(self, subject: str = "") -> Part:
        """For a command other than a map or an unmap, or for a kernel's argument."""
        storage = self.memory.storage
        if not storage.host_address and storage.write_mappings(self.box):
            subject = subject or f"memory that {handles().call} uses"
            caller().journal.warn(
                f"{subject} is still mapped for writing, so the device and the host do not see "
                "each other's changes; unmap it first"
            )
        return self.part


def name_flags(flags: Flags) -> str:
    return " | ".join(f"CL_MEM_{flag.name}" for flag in flags)


def checked_flags(bits: int) -> Flags:
    known = _KERNEL_ACCESS | _HOST_ACCESS | _PLACEMENT
    require(bits | known == known, Code.INVALID_VALUE, f"{bits:#x} is not a set of memory flags")
    flags = Flags(bits)
    for group in _EXCLUSIVE:
        if len(flags & group) > 1:
            raise ClError(Code.INVALID_VALUE, f"{name_flags(flags & group)} exclude each other")
    return flags


def inherited_flags(flags: Flags, parent: Memory) -> Flags:
    """For an object that shares its parent's bytes, and so may only narrow the access to them."""
    require(
        not flags & _PLACEMENT,
        Code.INVALID_VALUE,
        f"{name_flags(flags & _PLACEMENT)} can only be inherited from the buffer",
    )
    for group, widest, narrowest in (
        (_KERNEL_ACCESS, Flags.READ_WRITE, None),
        (_HOST_ACCESS, None, Flags.HOST_NO_ACCESS),
    ):
        own, parents = flags & group, parent.flags & group
        require(
            not own or not parents or parents in (own, widest) or own == narrowest,
            Code.INVALID_VALUE,
            f"a buffer that is {name_flags(parents)} cannot be used as {name_flags(own)}",
        )
        flags |= own or parents
    return flags | parent.flags & _PLACEMENT


def no_properties(address: int) -> bytes:
    """OpenCL 3.0 defines none for memory objects. Gives the list as queries return it."""
    require(not read_properties(address), Code.INVALID_PROPERTY, "the list must be empty")
    return as_size(0) * bool(address)


def new_storage(flags: Flags, box: Box, host_ptr: int, too_large: Code) -> tuple[Backing, Box]:
    """`box` is the layout at `host_ptr`. Gives the storage, and the same layout in that."""
    largest = largest_allocation(caller().machine)
    require(
        box.span <= largest,
        too_large,
        f"{box.span:,} bytes are more than CL_DEVICE_MAX_MEM_ALLOC_SIZE, which is {largest:,}",
    )
    using = flags & (Flags.USE_HOST_PTR | Flags.COPY_HOST_PTR)
    require(host_ptr or not using, Code.INVALID_HOST_PTR, f"{name_flags(using)} needs a host_ptr")
    require(
        using or not host_ptr,
        Code.INVALID_HOST_PTR,
        "a host_ptr needs CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR",
    )
    shared = handles().allocations.part_at(box.moved(host_ptr))
    if shared and flags & Flags.USE_HOST_PTR:
        assert isinstance(shared.storage, Backing)
        return shared.storage, shared.box
    require_room(box.span)
    storage = Backing(box.span, host_ptr if flags & Flags.USE_HOST_PTR else 0)
    if flags & Flags.COPY_HOST_PTR:
        transfers.upload(Part(storage, box), box.moved(host_ptr))
    return storage, box


reference_counted(Memory, "MemObject")


@entry("clGetMemObjectInfo")
def get_memory_info(memobj: Memory, query: Query) -> None:
    storage = memobj.storage
    base = storage.host_address or storage.svm_address
    is_shared = handles().allocations.find(base) is not None
    query.answer(
        {
            "CL_MEM_TYPE": as_uint(memobj.object_type),
            "CL_MEM_FLAGS": as_size(memobj.flags),
            "CL_MEM_USES_SVM_POINTER": as_uint(is_shared),
            "CL_MEM_PROPERTIES": memobj.properties,
            "CL_MEM_SIZE": as_size(memobj.size),
            "CL_MEM_HOST_PTR": as_size(base and base + memobj.box.start),
            "CL_MEM_MAP_COUNT": as_uint(len(memobj.mappings)),
            "CL_MEM_REFERENCE_COUNT": as_uint(memobj.references),
            "CL_MEM_CONTEXT": as_handle(memobj.context),
            "CL_MEM_ASSOCIATED_MEMOBJECT": as_handle(memobj.parent),
            "CL_MEM_OFFSET": as_size(
                memobj.box.start - memobj.parent.box.start if memobj.parent else 0
            ),
        }
    )


@entry("clSetMemObjectDestructorCallback")
def set_destructor_callback(memobj: Memory, notify: Notify) -> None:
    memobj.add_destructor(notify)


@entry("clEnqueueMigrateMemObjects")
def enqueue_migrate(
    command_queue: Queue, count: UInt, mem_objects: int, flags: int, ordering: Ordering
) -> None:
    objects = read_objects(count, mem_objects, Memory, "mem_objects")
    require(objects, Code.INVALID_VALUE, "the list of memory objects is empty")
    command_queue.require_same_context(*objects)
    require(
        not flags & ~(_MIGRATE_TO_HOST | _MIGRATE_CONTENT_UNDEFINED),
        Code.INVALID_VALUE,
        f"{flags:#x} is not a set of migration flags",
    )
    enqueue(command_queue, Command.MIGRATE_MEM_OBJECTS, ordering)
