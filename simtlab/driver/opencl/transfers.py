"""Reading, writing, copying and filling buffers (sections 5.2.2 and 5.2.3)."""

from simtlab.driver import transfers
from simtlab.driver.boxes import Box
from simtlab.driver.channel import host
from simtlab.driver.opencl.buffer import Buffer
from simtlab.driver.opencl.calls import Group, UInt, Words, entry
from simtlab.driver.opencl.errors import Code, require
from simtlab.driver.opencl.event import Command, Ordering, enqueue
from simtlab.driver.opencl.memory import Region
from simtlab.driver.opencl.queue import Queue

_PATTERN_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)


def read_triple(address: int, name: str) -> tuple[int, ...]:
    require(address, Code.INVALID_VALUE, f"{name} is NULL")
    return host().read_words(address, 3)


def read_region(address: int) -> tuple[int, ...]:
    region = read_triple(address, "region")
    require(all(region), Code.INVALID_VALUE, f"the region {region} is empty; unused sizes are 1")
    return region


def pitched(start: int, region: tuple[int, ...], row_pitch: int, slice_pitch: int) -> Box:
    """A pitch of 0 means no gaps."""
    width, height, depth = region
    row_pitch = row_pitch or width
    slice_pitch = slice_pitch or height * row_pitch
    require(
        row_pitch >= width,
        Code.INVALID_VALUE,
        f"the row pitch {row_pitch:,} is less than a row of {width:,} bytes",
    )
    require(
        slice_pitch >= height * row_pitch,
        Code.INVALID_VALUE,
        f"the slice pitch {slice_pitch:,} is less than {height:,} rows of {row_pitch:,} bytes",
    )
    return Box(start, width, height, depth, row_pitch, slice_pitch)


class Rectangles(Group):
    """Two origins, a region, and then two pitches for each origin."""

    width = 7

    def __init__(self, words: Words) -> None:
        origins = [read_triple(next(words), "an origin") for _ in range(2)]
        region = read_region(next(words))
        boxes = []
        for x, y, z in origins:
            box = pitched(x, region, next(words), next(words))
            boxes.append(box.moved(y * box.row_pitch + z * box.slice_pitch))
        self.first, self.second = boxes


def enqueue_read(
    queue: Queue, command: Command, ordering: Ordering, place: Region, target: Box, blocking: int
) -> None:
    queue.require_same_context(place.memory)
    place.memory.require_host_access(reads=True, writes=False)
    enqueue(queue, command, ordering, lambda: transfers.download(place.use(), target), blocking)


def enqueue_write(
    queue: Queue, command: Command, ordering: Ordering, place: Region, source: Box, blocking: int
) -> None:
    queue.require_same_context(place.memory)
    place.memory.require_host_access(reads=False, writes=True)
    enqueue(queue, command, ordering, lambda: transfers.upload(place.use(), source), blocking)


def enqueue_copy(
    queue: Queue, command: Command, ordering: Ordering, source: Region, target: Region
) -> None:
    queue.require_same_context(source.memory, target.memory)
    is_overlap = source.memory.storage is target.memory.storage and source.box.overlaps(target.box)
    require(not is_overlap, Code.MEM_COPY_OVERLAP, "the two sides overlap")
    enqueue(queue, command, ordering, lambda: transfers.copy(source.use(), target.use()))


def enqueue_fill(
    queue: Queue, command: Command, ordering: Ordering, place: Region, pattern: bytes
) -> None:
    queue.require_same_context(place.memory)
    enqueue(queue, command, ordering, lambda: transfers.fill(place.use(), pattern))


def read_pattern(pattern: int, pattern_size: int, offset: int, size: int) -> bytes:
    require(pattern, Code.INVALID_VALUE, "pattern is NULL")
    require(
        pattern_size in _PATTERN_SIZES,
        Code.INVALID_VALUE,
        f"pattern_size must be a power of two up to 128, not {pattern_size}",
    )
    require(
        offset % pattern_size == size % pattern_size == 0,
        Code.INVALID_VALUE,
        f"the offset {offset:,} and size {size:,} must be multiples of pattern_size",
    )
    return host().read(pattern, pattern_size)


def at_pointer(box: Box, ptr: int) -> Box:
    require(ptr, Code.INVALID_VALUE, "ptr is NULL")
    return box.moved(ptr)


def bytes_of(buffer: Buffer, box: Box) -> Region:
    return Region(buffer, buffer.locate(box))


@entry("clEnqueueReadBuffer")
def read_buffer(
    queue: Queue,
    buffer: Buffer,
    blocking: UInt,
    offset: int,
    size: int,
    ptr: int,
    ordering: Ordering,
) -> None:
    place, target = bytes_of(buffer, Box(offset, size)), at_pointer(Box(0, size), ptr)
    enqueue_read(queue, Command.READ_BUFFER, ordering, place, target, blocking)


@entry("clEnqueueWriteBuffer")
def write_buffer(
    queue: Queue,
    buffer: Buffer,
    blocking: UInt,
    offset: int,
    size: int,
    ptr: int,
    ordering: Ordering,
) -> None:
    place, source = bytes_of(buffer, Box(offset, size)), at_pointer(Box(0, size), ptr)
    enqueue_write(queue, Command.WRITE_BUFFER, ordering, place, source, blocking)


@entry("clEnqueueReadBufferRect")
def read_buffer_rect(
    queue: Queue, buffer: Buffer, blocking: UInt, boxes: Rectangles, ptr: int, ordering: Ordering
) -> None:
    place, target = bytes_of(buffer, boxes.first), at_pointer(boxes.second, ptr)
    enqueue_read(queue, Command.READ_BUFFER_RECT, ordering, place, target, blocking)


@entry("clEnqueueWriteBufferRect")
def write_buffer_rect(
    queue: Queue, buffer: Buffer, blocking: UInt, boxes: Rectangles, ptr: int, ordering: Ordering
) -> None:
    place, source = bytes_of(buffer, boxes.first), at_pointer(boxes.second, ptr)
    enqueue_write(queue, Command.WRITE_BUFFER_RECT, ordering, place, source, blocking)


@entry("clEnqueueCopyBuffer")
def copy_buffer(
    queue: Queue,
    src_buffer: Buffer,
    dst_buffer: Buffer,
    src_offset: int,
    dst_offset: int,
    size: int,
    ordering: Ordering,
) -> None:
    source = bytes_of(src_buffer, Box(src_offset, size))
    target = bytes_of(dst_buffer, Box(dst_offset, size))
    enqueue_copy(queue, Command.COPY_BUFFER, ordering, source, target)


@entry("clEnqueueCopyBufferRect")
def copy_buffer_rect(
    queue: Queue, src_buffer: Buffer, dst_buffer: Buffer, boxes: Rectangles, ordering: Ordering
) -> None:
    source, target = bytes_of(src_buffer, boxes.first), bytes_of(dst_buffer, boxes.second)
    require(
        src_buffer is not dst_buffer
        or source.box.row_pitch == target.box.row_pitch
        or source.box.slice_pitch == target.box.slice_pitch,
        Code.INVALID_VALUE,
        "a copy within one buffer must use the same pitches on both sides",
    )
    enqueue_copy(queue, Command.COPY_BUFFER_RECT, ordering, source, target)


@entry("clEnqueueFillBuffer")
def fill_buffer(
    queue: Queue,
    buffer: Buffer,
    pattern: int,
    pattern_size: int,
    offset: int,
    size: int,
    ordering: Ordering,
) -> None:
    content = read_pattern(pattern, pattern_size, offset, size)
    if not size and offset <= buffer.size:  # Unlike an empty read or copy, this is no error.
        enqueue(queue, Command.FILL_BUFFER, ordering)
        return
    place = bytes_of(buffer, Box(offset, size))
    enqueue_fill(queue, Command.FILL_BUFFER, ordering, place, content)
