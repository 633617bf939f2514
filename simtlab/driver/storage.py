"""The bytes of device memory, and whether each was ever written."""

from typing import NamedTuple

import numpy as np

from simtlab.driver.boxes import Box, Bytes, read_host, write_host
from simtlab.driver.hazards import History

DEFINED = 1


class Storage:
    """One allocation, which several buffers and images may share.

    If the host uses it in place, at `host_address`, then `data` is the device's copy.
    """

    def __init__(self, size: int, is_checked: bool, host_address: int = 0) -> None:
        self.data = np.zeros(size, np.uint8)
        self.host_address = host_address
        # As `Buffer.written`. What the host writes in place cannot be followed.
        self.written = np.zeros(size, np.uint8) if is_checked and not host_address else None
        self.name = "a buffer"
        self.history = History()
        self.last_writer = ""  # The last kernel's argument that could write it
        self._in_host = np.zeros(size if host_address else 0, np.uint8)  # When last looked at
        self._changed = range(0)  # It covers all that commands may have changed since then.

    def is_mapped(self, box: Box) -> bool:
        """Whether the host has these bytes for now, in a copy of its own."""
        return False

    def fetch(self, box: Box, will_change: bool) -> None:
        """Take over what the host has written in place."""
        now, before = read_host(box.moved(self.host_address)), box.within(self._in_host)
        np.copyto(box.within(self.data), now, where=now != before)
        before[...] = now
        if will_change:
            known = self._changed or range(box.start, box.end)
            self._changed = range(min(known.start, box.start), max(known.stop, box.end))

    def deliver(self) -> None:
        """Give the host what commands have changed. It may be using the bytes on either side."""
        start, end, self._changed = self._changed.start, self._changed.stop, range(0)
        differs = self.data[start:end] != self._in_host[start:end]
        if differs.any():
            first = start + int(differs.argmax())
            box = Box(first, end - int(differs[::-1].argmax()) - first)
            self.fetch(box, will_change=False)
            write_host(box.moved(self.host_address), box.within(self.data))
            box.within(self._in_host)[...] = box.within(self.data)

    def detach(self) -> None:
        """The host's memory has been freed."""
        self.host_address, self._changed = 0, range(0)

    def write(self, box: Box, content: Bytes, written: Bytes | None = None) -> None:
        """`written` has the content's marks, unless all of it is defined."""
        target = box.within(self.data)
        target[...] = content.reshape(target.shape)
        if self.written is not None:
            marks = DEFINED if written is None else written.reshape(target.shape)
            box.within(self.written)[...] = marks

    def written_in(self, box: Box) -> Bytes | None:
        return None if self.written is None else box.within(self.written)


class Part(NamedTuple):
    storage: Storage
    box: Box
    owner: object = None  # The API's object, which lives as long as a command holds this
