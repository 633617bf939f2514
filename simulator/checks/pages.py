"""Memory for shadows, most of which a launch never touches."""

import contextlib
import math
import mmap
import sys
from typing import Any, TypeVar, cast

import numpy as np

from simtlab.base.errors import LaunchError
from simtlab.simulator.native import Bytes, Integers, Row, Table, native
from simtlab.simulator.native.primitives import address_of, fill_bytes

# Without it, Linux refuses a mapping larger than the computer's memory, however little is used.
_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if sys.platform == "linux" else 0)
R = TypeVar("R", bound=Row)
_SMALL = 1 << 16
_WORTH_HUGE_PAGES = 1 << 24


def lazy_zeros(size: int, *, is_sparse: bool = False) -> Bytes:
    """A page takes real memory only once it is written."""
    if size <= _SMALL:
        return np.zeros(size, np.uint8)
    try:
        if sys.platform == "win32":
            pages = mmap.mmap(-1, size)
        else:
            pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | _NO_RESERVE)
    except (OSError, OverflowError):
        raise LaunchError(
            f"the checks need {size / (1 << 30):,.1f} GiB of address space for this launch, which "
            "this computer refuses; use smaller buffers, or turn the checks off"
        ) from None
    if size >= _WORTH_HUGE_PAGES and not is_sparse:
        with contextlib.suppress(AttributeError, OSError):  # They only save time.
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


def lazy_table(row_type: type[R], *shape: int) -> Table[R]:
    """Of zeros, for rows that are mostly never used."""
    pages = lazy_zeros(math.prod(shape) * row_type.DTYPE.itemsize, is_sparse=True)
    return cast(Table[R], pages.view(row_type.DTYPE).reshape(shape))


def lazy_integers(*shape: int) -> Integers:
    return lazy_zeros(8 * math.prod(shape), is_sparse=True).view(np.int64).reshape(shape)


@native
def clear_part(array: Integers | Bytes | Table[Any], index: int) -> None:
    """`array[index] = 0`"""
    if array.size:
        fill_bytes(address_of(array) + index * array.strides[0], 0, array.strides[0])
