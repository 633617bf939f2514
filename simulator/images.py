"""Image and sampler arguments.

A kernel sees an image as a global buffer: a descriptor, and then the pixels with no gaps. The
image functions in frontend/opencl/builtins/prelude/images.cl read that descriptor.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.base.errors import LaunchError

# The descriptor is padded, so that rows coalesce as they would in a buffer.
PIXELS_OFFSET = 256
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


def pack(image: Image, kind: str) -> NDArray[np.uint8]:
    """The buffer for `image` as a parameter of type `kind`. The pixels are copied."""
    extents, channel_count = _split_shape(image.pixels, kind)
    order, channel_type = _format_of(image, channel_count)
    pixels = np.ascontiguousarray(image.pixels, channel_type.dtype)
    width, height, depth = (*reversed(extents), 1, 1)[:3]
    pixel_bytes = channel_count * pixels.itemsize
    is_signed, unused = pixels.dtype.kind == "i", 0
    first_bits, masks = _locate_components(order, channel_type)
    descriptor = np.array(
        [
            *(width, height, depth, pixel_bytes),
            *(order.code, channel_type.code, is_signed, unused),
            *first_bits,
            *masks,
        ],
        np.uint32,
    )
    buffer = np.zeros(PIXELS_OFFSET + pixels.nbytes, np.uint8)
    buffer[: descriptor.nbytes] = descriptor.view(np.uint8)
    buffer[PIXELS_OFFSET:] = pixels.reshape(-1).view(np.uint8)
    return buffer


def unpack(buffer: NDArray[np.uint8], image: Image) -> None:
    """Copy the pixels of a buffer from `pack` back into the image."""
    native = image.pixels.dtype.newbyteorder("=")
    image.pixels[...] = buffer[PIXELS_OFFSET:].view(native).reshape(image.pixels.shape)


def size_of(buffer: NDArray[np.uint8], kind: str) -> list[int]:
    """The width of a packed image, and then as many more sizes as its kind has."""
    return [int(size) for size in buffer[:PIXELS_OFFSET].view(np.uint32)[: len(KINDS[kind])]]


def pixel_at(buffer: NDArray[np.uint8], kind: str, offset: int) -> tuple[int, ...] | None:
    """The coordinates, x first, of the pixel that holds a byte of a packed image."""
    if not PIXELS_OFFSET <= offset < buffer.size:
        return None
    size = size_of(buffer, kind)
    number = (offset - PIXELS_OFFSET) * math.prod(size) // (buffer.size - PIXELS_OFFSET)
    return tuple(map(int, np.unravel_index(number, size, order="F")))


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


def _format_of(image: Image, channel_count: int) -> tuple[ChannelOrder, ChannelType]:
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
    return order, CHANNEL_TYPES[type_name]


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
