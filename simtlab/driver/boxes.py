"""Rectangles of bytes, in an array or in the host's memory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.driver.channel import host

Bytes = NDArray[np.uint8]


class Box(NamedTuple):
    """Some bytes of a buffer, an image or the host's memory: slices of rows of `width` bytes."""

    start: int
    width: int
    height: int = 1
    depth: int = 1
    row_pitch: int = 0
    slice_pitch: int = 0

    @property
    def size(self) -> int:
        return self.width * self.height * self.depth

    @property
    def span(self) -> int:
        """From its first byte to its last, with the gaps."""
        return (self.depth - 1) * self.slice_pitch + (self.height - 1) * self.row_pitch + self.width

    @property
    def end(self) -> int:
        return self.start + self.span

    def moved(self, distance: int) -> "Box":
        return self._replace(start=self.start + distance)

    def joined(self) -> "Box":
        """As one row, if it has no gaps."""
        return Box(self.start, self.size) if self.size == self.span else self

    def rows(self) -> list[int]:
        """Where each starts, in rising order."""
        slices = (self.start + z * self.slice_pitch for z in range(self.depth))
        return [start + y * self.row_pitch for start in slices for y in range(self.height)]

    def overlaps(self, other: "Box") -> bool:
        if self.start >= other.end or other.start >= self.end:
            return False
        starts = np.array(other.rows())
        own = np.array(self.rows())
        before_end, ended = np.searchsorted(starts, [own + self.width, own - other.width + 1])
        return bool((before_end > ended).any())

    def within(self, array: Bytes) -> Bytes:
        """A view, by slice, row and byte."""
        shape = self.depth, self.height, self.width
        strides = self.slice_pitch * (self.depth > 1), self.row_pitch * (self.height > 1), 1
        return np.ndarray(shape, np.uint8, array.data, self.start, strides)


def read_host(box: Box) -> Bytes:
    """By slice, row and byte. The gaps need not be the host's to read."""
    rows = box.joined()
    content = np.frombuffer(host().read_rows(rows.rows(), rows.width), np.uint8)
    return content.reshape(box.depth, box.height, box.width)


def write_host(box: Box, content: Bytes) -> None:
    """The gaps are left alone."""
    rows = box.joined().rows()
    for address, row in zip(rows, content.reshape(len(rows), -1), strict=True):
        host().write(address, row.tobytes())
    host().confirm_writes(box.start, box.span)
