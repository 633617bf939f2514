"""Image and sampler arguments.

An image is a buffer over its pixels' own memory. Its parameter points to a *descriptor*, in which
the image functions of frontend/opencl/builtins/prelude/images.cl find the pixels and their format.
"""

import struct
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.base.errors import LaunchError
from simtlab.simulator.launch import Buffer, ImageLayout

DESCRIPTOR_BYTES = 64
_LARGEST_SIZE = 2**31 - 1

# The axes of each kind's pixel array, the channels aside
KINDS = {
    "image1d_t": ("width",),
    "image1d_buffer_t": ("width",),
    "image1d_array_t": ("layers", "width"),
    "image2d_t": ("height", "width"),
    "image2d_array_t": ("layers", "height", "width"),
    "image3d_t": ("depth", "height", "width"),
}


class ChannelOrder(NamedTuple):
    code: int  # As in the host API
    # For each channel in memory, the components that it is read into. RGB is one packed channel.
    channels: tuple[str, ...]


class ChannelType(NamedTuple):
    code: int
    dtype: str
    packed_bits: tuple[int, int, int] | None = None  # Of red, green and blue, from high to low


CHANNEL_ORDERS = {
    "R": ChannelOrder(0x10B0, ("r",)),
    "A": ChannelOrder(0x10B1, ("a",)),
    "RG": ChannelOrder(0x10B2, ("r", "g")),
    "RA": ChannelOrder(0x10B3, ("r", "a")),
    "RGB": ChannelOrder(0x10B4, ("rgb",)),
    "RGBA": ChannelOrder(0x10B5, ("r", "g", "b", "a")),
    "BGRA": ChannelOrder(0x10B6, ("b", "g", "r", "a")),
    "ARGB": ChannelOrder(0x10B7, ("a", "r", "g", "b")),
    "INTENSITY": ChannelOrder(0x10B8, ("rgba",)),
    "LUMINANCE": ChannelOrder(0x10B9, ("rgb",)),
}
# The first for each dtype is its default.
CHANNEL_TYPES = {
    "SIGNED_INT8": ChannelType(0x10D7, "int8"),
    "SIGNED_INT16": ChannelType(0x10D8, "int16"),
    "SIGNED_INT32": ChannelType(0x10D9, "int32"),
    "UNSIGNED_INT8": ChannelType(0x10DA, "uint8"),
    "UNSIGNED_INT16": ChannelType(0x10DB, "uint16"),
    "UNSIGNED_INT32": ChannelType(0x10DC, "uint32"),
    "HALF_FLOAT": ChannelType(0x10DD, "float16"),
    "FLOAT": ChannelType(0x10DE, "float32"),
    "SNORM_INT8": ChannelType(0x10D0, "int8"),
    "SNORM_INT16": ChannelType(0x10D1, "int16"),
    "UNORM_INT8": ChannelType(0x10D2, "uint8"),
    "UNORM_INT16": ChannelType(0x10D3, "uint16"),
    "UNORM_SHORT_565": ChannelType(0x10D4, "uint16", (5, 6, 5)),
    "UNORM_SHORT_555": ChannelType(0x10D5, "uint16", (5, 5, 5)),
    "UNORM_INT_101010": ChannelType(0x10D6, "uint32", (10, 10, 10)),
}
_ORDERS_BY_CHANNEL_COUNT = {1: "R", 2: "RG", 4: "RGBA"}

# Valued as the CLK_ macros are
_ADDRESSING_BITS = {"none": 0, "clamp_to_edge": 2, "clamp": 4, "repeat": 6, "mirrored_repeat": 8}
_FILTER_BITS = {"nearest": 0x10, "linear": 0x20}


@dataclass(frozen=True, eq=False)
class Image:
    """An image argument, whose `pixels` a kernel's writes update in place.

    The kernel's parameter says what kind of image it is. For an `image2d_t`, `pixels` has the
    shape (height, width, channels), or (height, width) with one channel. `order` and
    `channel_type` are OpenCL's names, such as "BGRA" and "UNORM_INT8". They default to R, RG or
    RGBA, and to the dtype's own type.
    """

    pixels: NDArray[Any]
    order: str | None = None
    channel_type: str | None = None


@dataclass(frozen=True)
class Sampler:
    """A `sampler_t` argument.

    `addressing` is "none", "clamp_to_edge", "clamp", "repeat" or "mirrored_repeat", and `filter`
    is "nearest" or "linear".
    """

    normalized: bool = False
    addressing: str = "clamp_to_edge"
    filter: str = "nearest"

    def __post_init__(self) -> None:
        _require_known(self.addressing, _ADDRESSING_BITS, "addressing mode")
        _require_known(self.filter, _FILTER_BITS, "filter")
        if self.addressing.endswith("repeat") and not self.normalized:
            raise LaunchError(f"the addressing mode '{self.addressing}' needs normalized=True")

    @property
    def bits(self) -> int:
        """The value that the kernel receives."""
        return bool(self.normalized) | _ADDRESSING_BITS[self.addressing] | _FILTER_BITS[self.filter]

    @staticmethod
    def from_bits(bits: int) -> "Sampler":
        modes = {code: name for name, code in _ADDRESSING_BITS.items()}
        is_linear = bits & _FILTER_BITS["linear"]
        return Sampler(bool(bits & 1), modes[bits & 0xE], "linear" if is_linear else "nearest")


def is_valid_format(order: str, channel_type: str) -> bool:
    """RGB goes with the packed types, and they with nothing else."""
    return (order == "RGB") == (CHANNEL_TYPES[channel_type].packed_bits is not None)


def is_addressable(image: Image, kind: str) -> bool:
    """Whether a kernel can use the pixels where they lie. Rows and slices may have gaps between."""
    return _layout(image, kind) is not None


def as_buffer(image: Image, kind: str) -> Buffer:
    """The addressable `image` as a parameter of type `kind`."""
    layout = _layout(image, kind)
    assert layout
    first_byte = np.asarray(image.pixels)[(slice(1),) * image.pixels.ndim].reshape(1).view(np.uint8)
    start, end = np.lib.array_utils.byte_bounds(image.pixels)
    return Buffer(np.lib.stride_tricks.as_strided(first_byte, (end - start,), (1,)), image=layout)


def _layout(image: Image, kind: str) -> ImageLayout | None:
    pixels = image.pixels
    extents, channel_count = _split_shape(pixels, kind)
    order, channel_type = _format_of(image, channel_count)
    (depth, height, width), pixel_bytes = (1, 1, *extents)[-3:], channel_count * pixels.itemsize
    shape = depth, height, width, channel_count
    slice_pitch, row_pitch, _, _ = (grid := np.asarray(pixels).reshape(shape)).strides
    row_pitch = row_pitch if height > 1 else width * pixel_bytes
    slice_pitch = slice_pitch if depth > 1 else height * row_pitch
    if not (grid[0, 0].flags.c_contiguous and pixels.dtype == pixels.dtype.newbyteorder("<")):
        return None
    if row_pitch % pixel_bytes or not width <= row_pitch // pixel_bytes <= _LARGEST_SIZE:
        return None
    if slice_pitch % row_pitch or not height <= slice_pitch // row_pitch <= _LARGEST_SIZE:
        return None
    pitches = row_pitch // pixel_bytes, slice_pitch // row_pitch
    return ImageLayout((width, height, depth), pixel_bytes, *pitches, order, channel_type)


def descriptor(layout: ImageLayout, address: int) -> NDArray[np.uint8]:
    """For pixels at `address`, which is a pointer as the kernel would keep it in an integer."""
    order, channel_type = CHANNEL_ORDERS[layout.order], CHANNEL_TYPES[layout.channel_type]
    first_bits, masks = _locate_components(order, channel_type)
    is_signed = np.dtype(channel_type.dtype).kind == "i"
    content = struct.pack(
        "<4i q 2i 4B 3i 4I",
        *(*layout.size, layout.pixel_bytes),
        *(address, layout.pixels_per_row, layout.rows_per_slice),
        *(*first_bits, order.code, channel_type.code, is_signed),
        *masks,
    )
    return np.frombuffer(content, np.uint8)


def size_of(layout: ImageLayout, kind: str) -> tuple[int, ...]:
    """The width, and then as many more sizes as its kind has."""
    return layout.size[: len(KINDS[kind])]


def pixel_at(layout: ImageLayout, kind: str, offset: int) -> tuple[int, ...] | None:
    """The coordinates, x first, of the pixel that holds a byte of an image's buffer."""
    row, x = divmod(offset // layout.pixel_bytes, layout.pixels_per_row)
    z, y = divmod(row, layout.rows_per_slice)
    is_inside = all(0 <= at < size for at, size in zip((x, y, z), layout.size, strict=True))
    return (x, y, z)[: len(KINDS[kind])] if is_inside else None


def _split_shape(pixels: object, kind: str) -> tuple[tuple[int, ...], int]:
    """The extents, outermost first, and the number of channels."""
    if not isinstance(pixels, np.ndarray):
        raise LaunchError(f"an image's pixels must be a numpy array, not {type(pixels).__name__}")
    axes = KINDS[kind]
    if pixels.ndim not in (len(axes), len(axes) + 1):
        raise LaunchError(
            f"the pixels of an {kind} have the shape ({', '.join(axes)}[, channels]), "
            f"not {pixels.shape}"
        )
    extents = pixels.shape[: len(axes)]
    if not all(0 < extent <= _LARGEST_SIZE for extent in extents):
        raise LaunchError(f"each size of an image is from 1 to {_LARGEST_SIZE}, unlike {extents}")
    return extents, pixels.shape[-1] if pixels.ndim > len(axes) else 1


def _format_of(image: Image, channel_count: int) -> tuple[str, str]:
    dtype = image.pixels.dtype.name
    suitable = [name for name, each in CHANNEL_TYPES.items() if each.dtype == dtype]
    if not suitable:
        raise LaunchError(f"no image has {dtype} channels: convert the pixels, to float32 say")
    if channel_count not in _ORDERS_BY_CHANNEL_COUNT:
        raise LaunchError(
            f"an image has 1, 2 or 4 channels, not {channel_count}: pad RGB pixels to RGBA"
        )
    order_name = image.order or _ORDERS_BY_CHANNEL_COUNT[channel_count]
    type_name = image.channel_type or suitable[0]
    _require_known(order_name, CHANNEL_ORDERS, "channel order")
    _require_known(type_name, suitable, f"channel type of {dtype} pixels")
    if not is_valid_format(order_name, type_name):
        packed = ", ".join(name for name, each in CHANNEL_TYPES.items() if each.packed_bits)
        raise LaunchError(f"the channel order RGB and the types {packed} go only with each other")
    order = CHANNEL_ORDERS[order_name]
    if len(order.channels) != channel_count:
        raise LaunchError(
            f"the channel order {order_name} needs a last axis of {len(order.channels)}, "
            f"but the pixels' shape is {image.pixels.shape}"
        )
    return order_name, type_name


def _locate_components(
    order: ChannelOrder, channel_type: ChannelType
) -> tuple[list[int], list[int]]:
    """For red, green, blue and alpha: the first bit within a pixel, and a mask from there."""
    if channel_type.packed_bits:
        red, green, blue = channel_type.packed_bits
        fields = {"r": (green + blue, red), "g": (blue, green), "b": (0, blue)}
    else:
        bits = 8 * np.dtype(channel_type.dtype).itemsize
        fields = {
            component: (index * bits, bits)
            for index, components in enumerate(order.channels)
            for component in components
        }
    places = [fields.get(component, (0, 0)) for component in "rgba"]
    return [first for first, _ in places], [(1 << count) - 1 for _, count in places]


def _require_known(name: object, known: Collection[str], what: str) -> None:
    if not isinstance(name, str) or name not in known:
        raise LaunchError(f"{name!r} is no {what}: choose from {', '.join(known)}")
