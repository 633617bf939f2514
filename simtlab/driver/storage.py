"""The bytes of buffers and images, whether each was ever written, and their way to the host."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.driver.process import caller, host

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


class Storage:
    """What a buffer shares with its sub-buffers, or what an image holds.

    With CL_MEM_USE_HOST_PTR, `host_address` holds the contents, and `data` is a working copy.
    """

    def __init__(self, size: int, host_address: int = 0) -> None:
        self._window = 0  # Memory in the host for maps, made when first needed
        self._process = caller().process
        self.data = np.zeros(size, np.uint8)
        self.host_address = host_address
        # For each byte, 1 if it was ever written; None if all were, or if nobody will ask
        self.written: Bytes | None = None
        if caller().journal.is_checking and not host_address:
            self.written = np.zeros(size, np.uint8)

    def __del__(self) -> None:
        if window := self._window:
            self._process.callbacks.append(lambda host: host.free(window))

    def map_address(self) -> int:
        """Where the host sees the first byte."""
        if not self.host_address and not self._window:
            self._window = host().allocate(self.data.size)
        return self.host_address or self._window

    @contextlib.contextmanager
    def opened(self, box: Box) -> Iterator[Bytes]:
        """A view of some bytes, to read or to change."""
        if not self.host_address:
            yield box.within(self.data)
            return
        before = read_host(Box(self.host_address + box.start, box.span)).reshape(-1)
        after = self.data[box.start : box.end]
        after[:] = before
        yield box.within(self.data)
        # The host may be using the bytes on either side, or may not be allowed to write at all.
        changed = before != after
        if changed.any():
            first, end = int(changed.argmax()), changed.size - int(changed[::-1].argmax())
            write_host(Box(self.host_address + box.start + first, end - first), after[first:end])

    def read(self, box: Box) -> Bytes:
        with self.opened(box) as content:
            return content

    def write(self, box: Box, content: Bytes, written: Bytes | None = None) -> None:
        """`written` says which bytes of the content were ever written, if not all were."""
        with self.opened(box) as target:
            target[...] = content.reshape(target.shape)
        self.mark_written(box, written)

    def mark_written(self, box: Box, written: Bytes | None = None) -> None:
        if written is not None and not written.all() and not self.host_address:
            if self.written is None:
                self.written = np.ones(self.data.size, np.uint8)
            marks = box.within(self.written)
            marks[...] = written.reshape(marks.shape)
        elif box.width == self.data.size:
            self.written = None
        elif self.written is not None:
            box.within(self.written)[...] = 1

    def written_in(self, box: Box) -> Bytes | None:
        return None if self.written is None else box.within(self.written)
