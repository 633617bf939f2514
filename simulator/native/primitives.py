"""What native code needs beyond Python: raw memory, bit counts and calls by address.

These bodies serve uncompiled runs. compiler.py gives each its LLVM equivalent. A mask is a signed
64-bit integer whose bit i stands for lane i.
"""

import ctypes
from typing import Any, Generic, ParamSpec

from numpy.typing import NDArray

from simtlab.simulator.native.marks import native
from simtlab.simulator.native.tables import Table

_ALL_BITS = (1 << 64) - 1
HOST_LINE_BYTES = 64  # Of the CPU's cache

P = ParamSpec("P")


class Hook(int, Generic[P]):
    """How native code calls an Entry, which must be kept alive meanwhile.

    It is the address of two words: those of the entry's code and of its state.
    """


NO_HOOK: Hook[...] = Hook(0)


def lane_bit(lane: int) -> int:
    return ctypes.c_int64(1 << int(lane)).value


def lowest_lane(mask: int) -> int:
    """The mask is not empty."""
    return (int(mask) & -int(mask)).bit_length() - 1


def without_lowest_lane(mask: int) -> int:
    return ctypes.c_int64(int(mask) & int(mask) - 1).value


def rotate_right(mask: int, count: int) -> int:
    """By `count` modulo 64."""
    bits, count = int(mask) & _ALL_BITS, int(count) % 64
    return ctypes.c_int64((bits >> count | bits << 64 - count) & _ALL_BITS).value


def count_lanes(mask: int) -> int:
    return (int(mask) & _ALL_BITS).bit_count()


def is_below(value: int, limit: int) -> bool:
    """`0 <= value < limit` as one unsigned comparison. The limit is not negative."""
    return 0 <= value < limit


def either(condition: bool, if_true: int, if_false: int) -> int:
    """A choice without a branch, for a condition that the CPU cannot predict."""
    return if_true if condition else if_false


def expect_below(value: int, limit: int) -> None:
    """Only uncompiled runs check this."""
    if not 0 <= value < limit:
        raise OverflowError(f"{value} does not fit a field that holds 0 to {limit - 1}")


def address_of(array: NDArray[Any] | Table[Any]) -> int:
    return int(array.ctypes.data)  # type: ignore[union-attr]


def read_i8(address: int, index: int) -> int:
    return ctypes.c_int8.from_address(int(address + index)).value


def read_i16(address: int, index: int) -> int:
    return ctypes.c_int16.from_address(int(address + 2 * index)).value


def read_i32(address: int, index: int) -> int:
    return ctypes.c_int32.from_address(int(address + 4 * index)).value


def read_i64(address: int, index: int) -> int:
    return ctypes.c_int64.from_address(int(address + 8 * index)).value


def write_i8(address: int, index: int, value: int) -> None:
    ctypes.c_int8.from_address(int(address + index)).value = int(value)


def write_i16(address: int, index: int, value: int) -> None:
    ctypes.c_int16.from_address(int(address + 2 * index)).value = int(value)


def write_i32(address: int, index: int, value: int) -> None:
    ctypes.c_int32.from_address(int(address + 4 * index)).value = int(value)


def write_i64(address: int, index: int, value: int) -> None:
    ctypes.c_int64.from_address(int(address + 8 * index)).value = int(value)


def copy_bytes(destination: int, source: int, count: int) -> None:
    """The ranges may overlap."""
    ctypes.memmove(int(destination), int(source), int(count))


def fill_bytes(destination: int, byte: int, count: int) -> None:
    ctypes.memset(int(destination), int(byte), int(count))


def prefetch(address: int) -> None:
    """A hint that these bytes will soon be read."""


def prefetch_to_write(address: int) -> None:
    """Likewise, that they will soon be written."""


def publish_i64(address: int, value: int) -> None:
    """Another thread that reads this value with `acquire_i64` sees all writes before it too."""
    write_i64(address, 0, value)


def acquire_i64(address: int) -> int:
    return read_i64(address, 0)


def call_address(address: int, *arguments: int) -> int:
    """Call machine code that takes and returns 64-bit integers."""
    signature = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(arguments))
    return int(signature(int(address))(*map(int, arguments)))


def call_hook(hook: Hook[P], *arguments: P.args, **_: P.kwargs) -> int:
    return call_address(read_i64(hook, 0), read_i64(hook, 1), *arguments)  # type: ignore[arg-type]


@native
def read_integer(address: int, index: int, size: int) -> int:
    """Element `index` of an array of signed integers of `size` bytes."""
    if size == 4:
        return read_i32(address, index)
    if size == 8:
        return read_i64(address, index)
    return read_i16(address, index) if size == 2 else read_i8(address, index)


@native
def write_integer(address: int, index: int, size: int, value: int) -> None:
    if size == 4:
        write_i32(address, index, value)
    elif size == 8:
        write_i64(address, index, value)
    elif size == 2:
        write_i16(address, index, value)
    else:
        write_i8(address, index, value)


@native
def has_lane(mask: int, lane: int) -> bool:
    return mask & lane_bit(lane) != 0


@native
def first_lanes(count: int) -> int:
    """The mask of lanes 0 to count - 1."""
    return -1 if count >= 64 else ~(-1 << count)


@native
def as_index(number: int) -> int:
    """For one that is not negative. As an index it is then spared numba's test for that."""
    return number & 0xFFFFFFFF


@native
def prefetch_range(address: int, size: int) -> None:
    for line in range(address & -HOST_LINE_BYTES, address + size, HOST_LINE_BYTES):
        prefetch(line)
