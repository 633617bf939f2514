"""Reading, writing, copying and filling images (sections 5.3.3 to 5.3.5)."""

import numpy as np

from simtlab.driver.boxes import Box
from simtlab.driver.channel import host
from simtlab.driver.opencl.buffer import Buffer
from simtlab.driver.opencl.calls import Group, UInt, Words, entry
from simtlab.driver.opencl.errors import Code, require
from simtlab.driver.opencl.event import Command, Ordering
from simtlab.driver.opencl.image import Format, Image
from simtlab.driver.opencl.memory import Region
from simtlab.driver.opencl.queue import Queue
from simtlab.driver.opencl.transfers import (
    at_pointer,
    bytes_of,
    enqueue_copy,
    enqueue_fill,
    enqueue_read,
    enqueue_write,
    pitched,
    read_region,
    read_triple,
)
from simtlab.simulator.images import CHANNEL_TYPES

_COLOUR_SIZE = 16


def pixels_of(image: Image, origin: int, region: int) -> Region:
    return Region(image, image.locate(read_triple(origin, "origin"), read_region(region)))


class HostPixels(Group):
    """origin, region, row_pitch, slice_pitch and ptr."""

    width = 5

    def __init__(self, words: Words) -> None:
        self._origin, self._region = next(words), next(words)
        self._row_pitch, self._slice_pitch, self._ptr = next(words), next(words), next(words)

    def locate(self, image: Image) -> tuple[Region, Box]:
        """The pixels in the image, and in the host."""
        place = pixels_of(image, self._origin, self._region)
        row_pitch, slice_pitch = self._row_pitch, self._slice_pitch
        if image.kind == "image1d_array_t":
            row_pitch, slice_pitch = slice_pitch or row_pitch, 0
        region = place.box.width, place.box.height, place.box.depth
        return place, at_pointer(pitched(0, region, row_pitch, slice_pitch), self._ptr)


def _packed_like(place: Region, buffer: Buffer, offset: int) -> Region:
    return bytes_of(buffer, Box(offset, place.box.size))


def _encode_colour(colour: bytes, format: Format) -> bytes:
    """One pixel, converted as write_image* converts it (section 8.3)."""
    name, dtype = format.channel_type, np.dtype(format.dtype)
    given = "uint32" if name.startswith("UNSIGNED") else "int32" if "SIGNED" in name else "float32"
    rgba = np.frombuffer(colour, given)
    if bits := CHANNEL_TYPES[name].packed_bits:
        pixel = 0
        for count, value in zip(bits, np.nan_to_num(rgba).clip(0, 1), strict=False):
            pixel = pixel << count | round(value * ((1 << count) - 1))
        return pixel.to_bytes(dtype.itemsize, "little")
    values = rgba[["rgba".index(components[0]) for components in format.channels]]
    with np.errstate(over="ignore"):
        if "NORM" in name:
            values = np.rint(np.nan_to_num(values) * np.float32(np.iinfo(dtype).max))
        if dtype.kind != "f":
            values = values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return values.astype(dtype).tobytes()


@entry("clEnqueueReadImage")
def read_image(
    queue: Queue, image: Image, blocking: UInt, pixels: HostPixels, ordering: Ordering
) -> None:
    enqueue_read(queue, Command.READ_IMAGE, ordering, *pixels.locate(image), blocking)


@entry("clEnqueueWriteImage")
def write_image(
    queue: Queue, image: Image, blocking: UInt, pixels: HostPixels, ordering: Ordering
) -> None:
    enqueue_write(queue, Command.WRITE_IMAGE, ordering, *pixels.locate(image), blocking)


@entry("clEnqueueCopyImage")
def copy_image(
    queue: Queue,
    src_image: Image,
    dst_image: Image,
    src_origin: int,
    dst_origin: int,
    region: int,
    ordering: Ordering,
) -> None:
    require(
        src_image.format == dst_image.format,
        Code.IMAGE_FORMAT_MISMATCH,
        f"the source is {' '.join(src_image.format)} and the target {' '.join(dst_image.format)}",
    )
    source = pixels_of(src_image, src_origin, region)
    target = pixels_of(dst_image, dst_origin, region)
    enqueue_copy(queue, Command.COPY_IMAGE, ordering, source, target)


@entry("clEnqueueCopyImageToBuffer")
def copy_image_to_buffer(
    queue: Queue,
    src_image: Image,
    dst_buffer: Buffer,
    src_origin: int,
    region: int,
    dst_offset: int,
    ordering: Ordering,
) -> None:
    source = pixels_of(src_image, src_origin, region)
    target = _packed_like(source, dst_buffer, dst_offset)
    enqueue_copy(queue, Command.COPY_IMAGE_TO_BUFFER, ordering, source, target)


@entry("clEnqueueCopyBufferToImage")
def copy_buffer_to_image(
    queue: Queue,
    src_buffer: Buffer,
    dst_image: Image,
    src_offset: int,
    dst_origin: int,
    region: int,
    ordering: Ordering,
) -> None:
    target = pixels_of(dst_image, dst_origin, region)
    source = _packed_like(target, src_buffer, src_offset)
    enqueue_copy(queue, Command.COPY_BUFFER_TO_IMAGE, ordering, source, target)


@entry("clEnqueueFillImage")
def fill_image(
    queue: Queue, image: Image, fill_color: int, origin: int, region: int, ordering: Ordering
) -> None:
    require(fill_color, Code.INVALID_VALUE, "fill_color is NULL")
    place = pixels_of(image, origin, region)
    pixel = _encode_colour(host().read(fill_color, _COLOUR_SIZE), image.format)
    enqueue_fill(queue, Command.FILL_IMAGE, ordering, place, pixel)
