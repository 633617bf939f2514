"""Transfers that the host has not yet waited for.

A device may finish one at any time until then. So results reach the host's memory as late as
they may, and a source is looked at again as late as it may be.
"""

import zlib
from typing import NamedTuple

from simtlab.driver.boxes import Box, Bytes, read_host, write_host
from simtlab.driver.channel import HostMemoryError
from simtlab.driver.journal import Journal
from simtlab.driver.order import Command
from simtlab.driver.storage import Storage

# Beyond these the oldest are finished early, as a device might.
_MOST_TRANSFERS = 1024
_MOST_BYTES = 1 << 30
_WAIT = "wait for the command, or make it blocking"


class Download(NamedTuple):
    command: Command
    box: Box  # In the host
    content: Bytes

    def finish(self, journal: Journal) -> None:
        try:
            write_host(self.box, self.content)
        except HostMemoryError as error:
            words = f"{self.command.name} cannot deliver its result: {error}"
            journal.found_in_host(self.command, words, f"before freeing the memory, {_WAIT}")


class Upload(NamedTuple):
    command: Command
    box: Box
    checksum: int

    def finish(self, journal: Journal) -> None:
        try:
            is_intact = zlib.crc32(read_host(self.box).data) == self.checksum
        except HostMemoryError:
            is_intact = False
        if not is_intact:
            words = (
                f"the host changed or freed the source of {self.command.name} before it knew the "
                "command to be complete, so a device may copy the later bytes"
            )
            journal.found_in_host(self.command, words, f"before reusing the memory, {_WAIT}")


class Results(NamedTuple):
    """What commands have changed in a storage that the host uses in place."""

    command: Command
    box: Box
    storage: Storage

    def finish(self, journal: Journal) -> None:
        try:
            self.storage.deliver()
        except HostMemoryError as error:
            journal.warn(f"the results of {self.command.name} cannot reach the host: {error}")


Transfer = Download | Upload | Results


class InFlight:
    def __init__(self) -> None:
        self._transfers: list[Transfer] = []  # Oldest first
        self._held_bytes = 0

    def __deepcopy__(self, memo: object) -> "InFlight":
        return InFlight()

    def add(self, new: Transfer, journal: Journal) -> None:
        if isinstance(new, Results) and any(
            isinstance(old, Results) and old.storage is new.storage
            for old in self._transfers
            if old.command.chain is new.command.chain
        ):
            return  # That one will deliver these results too.
        self._transfers.append(new)
        self._held_bytes += new.box.size * isinstance(new, Download)
        while len(self._transfers) > _MOST_TRANSFERS or self._held_bytes > _MOST_BYTES:
            self._finish_one(self._transfers.pop(0), journal)

    def finish_synchronised(self, journal: Journal) -> None:
        self._finish([each for each in self._transfers if each.command.is_synchronised], journal)

    def finish_before_use(
        self, box: Box, journal: Journal, *, is_read: bool = False, keeping: Storage | None = None
    ) -> None:
        """Another command is about to use these bytes of the host's."""
        start, end = box.start, box.end
        due = [
            each
            for each in self._transfers
            if not (is_read and type(each) is Upload)
            if each.box.start < end and start < each.box.end
            if not (isinstance(each, Results) and each.storage is keeping)
        ]
        self._finish(due, journal)

    def abandon(self, journal: Journal) -> None:
        """The process has ended."""
        for each in self._transfers:
            if isinstance(each, Download):
                words = (
                    f"the host never waits for {each.command.name}, so its {each.box.size:,} bytes "
                    "did not arrive, and on a device they may not"
                )
                journal.found_in_host(each.command, words, f"before using the result, {_WAIT}")
        self._transfers.clear()

    def _finish(self, due: list[Transfer], journal: Journal) -> None:
        if due:
            chosen = set(map(id, due))
            self._transfers = [each for each in self._transfers if id(each) not in chosen]
        for each in due:
            self._finish_one(each, journal)

    def _finish_one(self, transfer: Transfer, journal: Journal) -> None:
        self._held_bytes -= transfer.box.size * isinstance(transfer, Download)
        transfer.finish(journal)
