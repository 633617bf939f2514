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

    def within(self, array: Bytes) -> Bytes:
        """A view, by slice, row and byte."""
        shape = self.depth, self.height, self.width
        strides = self.slice_pitch * (self.depth > 1), self.row_pitch * (self.height > 1), 1
        return np.ndarray(shape, np.uint8, array.data, self.start, strides)


def read_host(box: Box) -> Bytes:
    content = np.frombuffer(host().read(box.start, box.span), np.uint8)
    return box._replace(start=0).within(content)


def write_host(box: Box, content: Bytes) -> None:
    """The gaps are left alone."""
    if content.size == box.span:
        host().write(box.start, content.tobytes())
    else:
        for z, y in np.ndindex(box.depth, box.height):
            address = box.start + z * box.slice_pitch + y * box.row_pitch
            host().write(address, content[z, y].tobytes())
    host().confirm_writes(box.start, box.span)
