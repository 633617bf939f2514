"""Images: their formats, shapes and creation (sections 5.3.1, 5.3.2 and 5.3.6)."""

import struct
from typing import NamedTuple

import numpy as np

from simtlab.driver.boxes import Box, Bytes
from simtlab.driver.channel import host
from simtlab.driver.opencl.buffer import Buffer
from simtlab.driver.opencl.calls import Listing, Query, UInt, as_handle, as_size, as_uint, entry
from simtlab.driver.opencl.context import Context
from simtlab.driver.opencl.device import LARGEST_IMAGE, LARGEST_IMAGE_3D, LARGEST_IMAGE_BUFFER
from simtlab.driver.opencl.errors import ClError, Code, require
from simtlab.driver.opencl.handles import handles
from simtlab.driver.opencl.memory import (
    Backing,
    Flags,
    Memory,
    checked_flags,
    inherited_flags,
    new_storage,
    no_properties,
)
from simtlab.simulator import images

_IMAGE_2D, _IMAGE_3D = 0x10F1, 0x10F2
# For each type of image: its type in a kernel, and the most that each of its extents may be
_SHAPES = {
    _IMAGE_2D: ("image2d_t", {"width": LARGEST_IMAGE, "height": LARGEST_IMAGE}),
    _IMAGE_3D: ("image3d_t", dict.fromkeys(("width", "height", "depth"), LARGEST_IMAGE_3D)),
    0x10F3: (
        "image2d_array_t",
        {"width": LARGEST_IMAGE, "height": LARGEST_IMAGE, "array_size": LARGEST_IMAGE_3D},
    ),
    0x10F4: ("image1d_t", {"width": LARGEST_IMAGE}),
    0x10F5: ("image1d_array_t", {"width": LARGEST_IMAGE, "array_size": LARGEST_IMAGE_3D}),
    0x10F6: ("image1d_buffer_t", {"width": LARGEST_IMAGE_BUFFER}),
}
_KERNEL_READ_AND_WRITE = 1 << 12
_PADDED_ORDERS = range(0x10BA, 0x10BD)  # CL_Rx, CL_RGx and CL_RGBx


class Format(NamedTuple):
    order: str
    channel_type: str

    @property
    def dtype(self) -> str:
        return images.CHANNEL_TYPES[self.channel_type].dtype

    @property
    def channels(self) -> tuple[str, ...]:
        return images.CHANNEL_ORDERS[self.order].channels

    @property
    def pixel_size(self) -> int:
        return len(self.channels) * np.dtype(self.dtype).itemsize

    @property
    def is_legal(self) -> bool:
        """By table 5.6."""
        if self.order in ("BGRA", "ARGB"):
            return self.channel_type.endswith("INT8")
        if self.order in ("INTENSITY", "LUMINANCE") and "SIGNED" in self.channel_type:
            return False
        return images.is_valid_format(*self)

    def encoded(self) -> bytes:
        """As a cl_image_format."""
        order, channel_type = self
        return as_uint(images.CHANNEL_ORDERS[order].code, images.CHANNEL_TYPES[channel_type].code)


_EVERY_PAIR = [Format(o, t) for o in images.CHANNEL_ORDERS for t in images.CHANNEL_TYPES]
_FORMATS = {pair.encoded(): pair for pair in _EVERY_PAIR if pair.is_legal}


class Description(NamedTuple):
    """A cl_image_desc."""

    image_type: int
    width: int
    height: int
    depth: int
    array_size: int
    row_pitch: int
    slice_pitch: int
    mip_levels: int = 0
    samples: int = 0
    buffer: int = 0


_DESCRIPTION = struct.Struct("I6Q2IQ")


class Image(Memory):
    """The rows of its box are the layers of a 1D array, and its slices those of a 2D array."""

    type_name = "cl_mem image"

    def __init__(
        self,
        context: Context,
        flags: Flags,
        storage: Backing,
        box: Box,
        parent: Buffer | None,
        format: Format,
        object_type: int,
    ) -> None:
        super().__init__(context, flags, storage, box, parent)
        self.format = format
        self.object_type = object_type
        self.kind, axes = _SHAPES[object_type]
        self.extents = box.width // format.pixel_size, box.height, box.depth
        self.sizes = dict(zip(axes, self.extents, strict=False))

    @property
    def pitches(self) -> tuple[int, int]:
        """The row pitch and slice pitch, as the host API counts them."""
        if self.kind == "image1d_array_t":
            return self.box.row_pitch, self.box.row_pitch
        return self.box.row_pitch, self.box.slice_pitch if len(self.sizes) == 3 else 0

    def locate(self, origin: tuple[int, ...], region: tuple[int, ...]) -> Box:
        """Where some of this image's pixels lie in its storage."""
        require(
            all(at + n <= most for at, n, most in zip(origin, region, self.extents, strict=True)),
            Code.INVALID_VALUE,
            f"the region {region} at {origin} reaches outside an image of {self.extents} pixels",
        )
        (x, y, z), (width, height, depth) = origin, region
        box, pixel_size = self.box, self.format.pixel_size
        box = box.moved(x * pixel_size + y * box.row_pitch + z * box.slice_pitch)
        return box._replace(width=width * pixel_size, height=height, depth=depth)

    def as_argument(self, content: Bytes) -> images.Image:
        """`content` is a view of the whole box, which a kernel's writes will change."""
        shape = *reversed(self.sizes.values()), len(self.format.channels)
        return images.Image(content.view(self.format.dtype).reshape(shape), *self.format)


def _read_format(address: int) -> Format:
    require(address, Code.INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is NULL")
    encoded = host().read(address, len(as_uint(0, 0)))
    if encoded in _FORMATS:
        return _FORMATS[encoded]
    order, channel_type = struct.unpack("2I", encoded)
    if order in _PADDED_ORDERS:
        raise ClError(Code.IMAGE_FORMAT_NOT_SUPPORTED, "CL_Rx, CL_RGx and CL_RGBx are unsupported")
    raise ClError(
        Code.INVALID_IMAGE_FORMAT_DESCRIPTOR,
        f"the channel order {order:#x} and data type {channel_type:#x} do not make a format",
    )


def _layout(description: Description, pixel_size: int, has_host_ptr: bool) -> Box:
    code = Code.INVALID_IMAGE_DESCRIPTOR
    require(description.image_type in _SHAPES, code, "image_type is not a type of image")
    require(
        not description.mip_levels and not description.samples,
        code,
        "num_mip_levels and num_samples must be 0",
    )
    kind, limits = _SHAPES[description.image_type]
    sizes = [getattr(description, axis) for axis in limits]
    for size, (axis, most) in zip(sizes, limits.items(), strict=True):
        words = f"the {axis} of an {kind} is from 1 to {most:,}, not {size:,}"
        require(0 < size <= most, Code.INVALID_IMAGE_SIZE, words)
    width, height, depth, *_ = *sizes, 1, 1
    row_pitch, slice_pitch = description.row_pitch, description.slice_pitch
    require(has_host_ptr or not (row_pitch or slice_pitch), code, "a pitch needs a host_ptr")
    if kind == "image1d_array_t":
        row_pitch = slice_pitch or row_pitch
    row_pitch = row_pitch or width * pixel_size
    slice_pitch = (len(sizes) == 3 and slice_pitch) or height * row_pitch
    require(
        row_pitch >= width * pixel_size and row_pitch % pixel_size == 0,
        code,
        f"the row pitch {row_pitch:,} must be {width:,} or more pixels of {pixel_size} bytes",
    )
    require(
        slice_pitch >= height * row_pitch and slice_pitch % row_pitch == 0,
        code,
        f"the slice pitch {slice_pitch:,} must be {height:,} or more rows of {row_pitch:,} bytes",
    )
    return Box(0, width * pixel_size, height, depth, row_pitch, slice_pitch)


def _create(
    context: Context, bits: int, image_format: int, description: Description, host_ptr: int
) -> Image:
    flags, format = checked_flags(bits), _read_format(image_format)
    box = _layout(description, format.pixel_size, bool(host_ptr))
    code, parent = Code.INVALID_IMAGE_DESCRIPTOR, None
    if _SHAPES[description.image_type][0] == "image1d_buffer_t":
        parent = handles().find(description.buffer, Buffer, "image_desc's buffer", code)
        require(
            box.span <= parent.size,
            code,
            f"the image takes {box.span:,} bytes, and its buffer has {parent.size:,}",
        )
        flags, storage, box = inherited_flags(flags, parent), parent.storage, parent.locate(box)
    else:
        require(not description.buffer, code, "only a 1D image buffer is made from a buffer")
        storage, box = new_storage(flags, box, host_ptr, Code.MEM_OBJECT_ALLOCATION_FAILURE)
    return Image(context, flags, storage, box, parent, format, description.image_type)


@entry("clCreateImage")
def create_image(
    context: Context, flags: int, image_format: int, image_desc: int, host_ptr: int
) -> Image:
    require(image_desc, Code.INVALID_IMAGE_DESCRIPTOR, "image_desc is NULL")
    description = Description(*_DESCRIPTION.unpack(host().read(image_desc, _DESCRIPTION.size)))
    return _create(context, flags, image_format, description, host_ptr)


@entry("clCreateImageWithProperties")
def create_image_with_properties(
    context: Context, properties: int, flags: int, format: int, image_desc: int, host_ptr: int
) -> Image:
    listed = no_properties(properties)
    image = create_image(context, flags, format, image_desc, host_ptr)
    image.properties = listed
    return image


@entry("clCreateImage2D")
def create_image_2d(
    context: Context, flags: int, format: int, width: int, height: int, pitch: int, host_ptr: int
) -> Image:
    description = Description(_IMAGE_2D, width, height, 0, 0, pitch, 0)
    return _create(context, flags, format, description, host_ptr)


@entry("clCreateImage3D")
def create_image_3d(
    context: Context,
    flags: int,
    format: int,
    width: int,
    height: int,
    depth: int,
    row_pitch: int,
    slice_pitch: int,
    host_ptr: int,
) -> Image:
    description = Description(_IMAGE_3D, width, height, depth, 0, row_pitch, slice_pitch)
    return _create(context, flags, format, description, host_ptr)


@entry("clGetSupportedImageFormats")
def get_supported_formats(context: Context, flags: int, image_type: UInt, listing: Listing) -> None:
    checked_flags(flags & ~_KERNEL_READ_AND_WRITE)
    require(image_type in _SHAPES, Code.INVALID_VALUE, f"{image_type:#x} is not a type of image")
    listing.check().answer(list(_FORMATS))


@entry("clGetImageInfo")
def get_image_info(image: Image, query: Query) -> None:
    row_pitch, slice_pitch = image.pitches
    query.answer(
        {
            "CL_IMAGE_FORMAT": image.format.encoded(),
            "CL_IMAGE_ELEMENT_SIZE": as_size(image.format.pixel_size),
            "CL_IMAGE_ROW_PITCH": as_size(row_pitch),
            "CL_IMAGE_SLICE_PITCH": as_size(slice_pitch),
            "CL_IMAGE_WIDTH": as_size(image.sizes["width"]),
            "CL_IMAGE_HEIGHT": as_size(image.sizes.get("height", 0)),
            "CL_IMAGE_DEPTH": as_size(image.sizes.get("depth", 0)),
            "CL_IMAGE_ARRAY_SIZE": as_size(image.sizes.get("array_size", 0)),
            "CL_IMAGE_BUFFER": as_handle(image.parent),
            "CL_IMAGE_NUM_MIP_LEVELS": as_uint(0),
            "CL_IMAGE_NUM_SAMPLES": as_uint(0),
        }
    )
