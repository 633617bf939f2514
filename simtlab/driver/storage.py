"""The bytes of device memory, and whether each was ever written."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simtlab.driver.boxes import Box, Bytes, read_host, write_host


class Storage:
    """One allocation, which several buffers and images may share.

    If the host uses it in place, `host_address` holds the contents, and `data` is a working copy.
    """

    def __init__(self, size: int, is_checked: bool, host_address: int = 0) -> None:
        self.data = np.zeros(size, np.uint8)
        self.host_address = host_address
        # For each byte, 1 if it was ever written; None if all were, or if nobody will ask
        self.written = np.zeros(size, np.uint8) if is_checked and not host_address else None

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


class Part(NamedTuple):
    storage: Storage
    box: Box
    owner: object = None  # The API's object, which lives as long as a command holds this
