"""Mapping buffers and images into the host's memory (sections 5.2.4, 5.3.5 and 5.4.2).

As on a discrete GPU, a map copies the bytes to the host and the unmap copies them back.
"""

from simtlab.driver import transfers
from simtlab.driver.boxes import Box
from simtlab.driver.channel import host
from simtlab.driver.opencl.buffer import Buffer
from simtlab.driver.opencl.calls import UInt, as_size, entry
from simtlab.driver.opencl.errors import ClError, Code, require
from simtlab.driver.opencl.event import Command, Ordering, enqueue
from simtlab.driver.opencl.image import Image
from simtlab.driver.opencl.image_transfers import pixels_of
from simtlab.driver.opencl.memory import Mapping, Memory, Region
from simtlab.driver.opencl.queue import Queue
from simtlab.driver.opencl.transfers import bytes_of

_READ, _WRITE, _WRITE_INVALIDATE_REGION = 1, 2, 4


def map_region(
    queue: Queue, command: Command, ordering: Ordering, place: Region, flags: int, blocking: int
) -> int:
    memory, box = place
    queue.require_same_context(memory)
    require(
        flags <= _WRITE_INVALIDATE_REGION,
        Code.INVALID_VALUE,
        f"{flags:#x} is not CL_MAP_READ, CL_MAP_WRITE, both, or CL_MAP_WRITE_INVALIDATE_REGION",
    )
    memory.require_host_access(reads=bool(flags & _READ), writes=flags > _READ)
    storage, is_for_writing = memory.storage, flags != _READ
    being_written = storage.write_mappings(box)
    require(
        not (is_for_writing and being_written),
        Code.INVALID_OPERATION,
        "some of these bytes are mapped for writing already; unmap them first",
    )
    in_host = box.moved(storage.map_address())

    def copy_to_host() -> None:
        for other in being_written:  # All maps share one window, whose stores must survive.
            if other in storage.mappings:
                _copy_back(memory, other)
        transfers.map_to_host(place.part, in_host, is_read=bool(flags & _READ))

    enqueue(queue, command, ordering, copy_to_host, blocking)
    storage.mappings.append(Mapping(in_host.start, box, is_for_writing, memory.handle))
    return in_host.start


@entry("clEnqueueMapBuffer")
def map_buffer(
    queue: Queue,
    buffer: Buffer,
    blocking: UInt,
    flags: int,
    offset: int,
    size: int,
    ordering: Ordering,
) -> int:
    place = bytes_of(buffer, Box(offset, size))
    return map_region(queue, Command.MAP_BUFFER, ordering, place, flags, blocking)


@entry("clEnqueueMapImage")
def map_image(
    queue: Queue,
    image: Image,
    blocking: UInt,
    flags: int,
    origin: int,
    region: int,
    image_row_pitch: int,
    image_slice_pitch: int,
    ordering: Ordering,
) -> int:
    place = pixels_of(image, origin, region)
    row_pitch, slice_pitch = image.pitches
    require(image_row_pitch, Code.INVALID_VALUE, "image_row_pitch is NULL")
    require(image_slice_pitch or not slice_pitch, Code.INVALID_VALUE, "image_slice_pitch is NULL")
    host().write(image_row_pitch, as_size(row_pitch))
    host().write_if_asked(image_slice_pitch, as_size(slice_pitch))
    return map_region(queue, Command.MAP_IMAGE, ordering, place, flags, blocking)


@entry("clEnqueueUnmapMemObject")
def unmap(queue: Queue, memobj: Memory, mapped_ptr: int, ordering: Ordering) -> None:
    unmap_region(queue, Command.UNMAP_MEM_OBJECT, ordering, memobj, mapped_ptr)


def unmap_region(
    queue: Queue, command: Command, ordering: Ordering, memobj: Memory, mapped_ptr: int
) -> None:
    queue.require_same_context(memobj)
    # Of two maps at one address, the later is taken to end first.
    mapping = next((each for each in memobj.mappings[::-1] if each.address == mapped_ptr), None)
    if mapping is None:
        raise ClError(Code.INVALID_VALUE, f"this object is not mapped at {mapped_ptr:#x}")
    enqueue(queue, command, ordering, lambda: _copy_back(memobj, mapping))
    memobj.storage.mappings.remove(mapping)


def _copy_back(memory: Memory, mapping: Mapping) -> None:
    if mapping.is_for_writing:
        in_host = mapping.box._replace(start=mapping.address)
        transfers.unmap_from_host(Region(memory, mapping.box).part, in_host)
