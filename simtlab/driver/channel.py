"""One host thread's connection: the calls that it makes, and access to its process.

channel.c is the other end.
"""

import select
import socket
import struct
from collections.abc import Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

WORD_SIZE = 8
WORD_MASK = (1 << 64) - 1

_REQUEST = struct.Struct("15Q")
_ORDER = struct.Struct("6Q")
_RETURN, _READ, _WRITE, _CALL, _BACKTRACE = range(5)
_FRAMES = struct.Struct("32Q")
_LONGEST_READ = 1 << 33
_ORDERS_AT_ONCE = 64  # They must fit the socket's buffer while the host's answers go unread.


class HostGoneError(Exception):
    """The process has ended, or has replaced itself with another program."""


class HostMemoryError(Exception):
    """The host has passed an address that it may not use."""

    def __init__(
        self, address: int, size: int, cause: str = "are not all memory that the host may use"
    ) -> None:
        super().__init__(f"the {size:,} bytes at {address:#x} {cause}")


class Greeting(NamedTuple):
    """The first request on a connection."""

    process: int  # 0 if it has no name yet
    is_for_child: int
    api: int
    # Addresses in the host
    api_table: int
    allocate: int
    free: int
    strlen: int
    print: int
    getpid: int
    map_pages: int


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._incoming = connection.makefile("rb")
        self._outgoing = bytearray()  # Orders that need no answer wait for one that does.
        _, words = self.next_call()
        self.greeting = Greeting(*words[: len(Greeting._fields)])

    def close(self) -> None:
        self._incoming.close()

    def next_call(self) -> tuple[int, list[int]]:
        """The function's number, and the arguments followed by meaningless words."""
        slot, *words = _REQUEST.unpack(self._receive(_REQUEST.size))
        return slot, words

    def finish_call(self, result: int) -> None:
        self._order(_RETURN, 0, result)

    def is_closed(self) -> bool:
        poller = select.poll()
        poller.register(self._connection, select.POLLRDHUP)
        return bool(poller.poll(0))

    def read(self, address: int, size: int) -> bytes:
        return self.read_rows([address], size)

    def read_rows(self, addresses: Sequence[int], size: int) -> bytes:
        """`size` bytes from each address, joined."""
        if size > _LONGEST_READ:
            raise HostMemoryError(addresses[0], size)
        rows = []
        for first in range(0, len(addresses), _ORDERS_AT_ONCE):
            batch = addresses[first : first + _ORDERS_AT_ONCE]
            for address in batch:
                self._order(_READ, address, size)
            answers = [(self._receive(size), any(self._receive(WORD_SIZE))) for _ in batch]
            for address, (content, is_valid) in zip(batch, answers, strict=True):
                if not is_valid:
                    raise HostMemoryError(address, size)
                rows.append(content)
        return b"".join(rows)

    def read_words(self, address: int, count: int) -> tuple[int, ...]:
        content = self.read(address, count * WORD_SIZE)
        return struct.unpack(f"{count}Q", content)

    def read_string(self, address: int) -> bytes:
        return self.read(address, self.call(self.greeting.strlen, address))

    def read_text(self, address: int) -> str:
        """A NULL pointer gives the empty text."""
        return self.read_string(address).decode(errors="surrogateescape") if address else ""

    def write(self, address: int, content: bytes) -> None:
        """A bad address kills the host when the call returns, unless `confirm_writes` is used."""
        self._order(_WRITE, address, len(content))
        self._outgoing += content

    def write_if_asked(self, address: int, content: bytes) -> None:
        if address:
            self.write(address, content)

    def confirm_writes(self, address: int, size: int) -> None:
        self._order(_READ, 0, 0)
        if not any(self._receive(WORD_SIZE)):
            raise HostMemoryError(address, size)

    def call(self, function: int, *arguments: int) -> int:
        self._order(_CALL, function, *arguments)
        return int.from_bytes(self._receive(WORD_SIZE), "little")

    def allocate(self, size: int) -> int:
        address = self.call(self.greeting.allocate, size)
        if not address:
            raise MemoryError(f"the host cannot allocate {size:,} bytes")
        return address

    def free(self, address: int) -> None:
        self.call(self.greeting.free, address)

    def reserve(self, size: int, margin: int, is_open: bool) -> int:
        """Addresses with a margin on either side. The host may use them only if they are open."""
        start = self.call(self.greeting.map_pages, 0, size + 2 * margin, False)
        if not start or (
            is_open and not self.call(self.greeting.map_pages, start + margin, size, 1)
        ):
            raise MemoryError(f"the host has no room for {size:,} bytes")
        return start + margin

    def retire(self, address: int, size: int) -> None:
        """Free reserved memory, but keep its addresses from being used again."""
        self.call(self.greeting.map_pages, address, size, False)

    def return_addresses(self) -> list[int]:
        self._order(_BACKTRACE, 0)
        return [address for address in _FRAMES.unpack(self._receive(_FRAMES.size)) if address]

    def call_with_text(self, function: int, text: bytes, *arguments: int) -> None:
        """The function's first argument is a copy of the text."""
        address = self.allocate(len(text) + 1)
        self.write(address, text + b"\0")
        self.call(function, address, *arguments)
        self.free(address)

    def print(self, content: bytes) -> None:
        """Write to the host's own `stdout`, wherever that leads."""
        self.call_with_text(self.greeting.print, content, len(content))

    def process_folder(self) -> Path:
        return Path(f"/proc/{self.call(self.greeting.getpid) & 0xFFFFFFFF}")

    def _order(self, kind: int, address: int, *operands: int) -> None:
        words = (kind, address, *operands, 0, 0, 0, 0)[: _ORDER.size // WORD_SIZE]
        self._outgoing += _ORDER.pack(*(word & WORD_MASK for word in words))

    def _receive(self, size: int) -> bytes:
        try:
            if self._outgoing:
                self._connection.sendall(self._outgoing, socket.MSG_NOSIGNAL)
                self._outgoing.clear()
            content = self._incoming.read(size)
        except OSError:
            raise HostGoneError from None
        if len(content) < size:
            raise HostGoneError
        return content


current_host: ContextVar[Channel] = ContextVar("current_host")


def host() -> Channel:
    """The connection that this thread serves."""
    return current_host.get()
