"""The protocol's messages: JSON, each behind a header that gives its length."""

import codecs
import contextlib
import json
import os
import sys
import threading
from collections.abc import Iterator
from itertools import count
from typing import Any, BinaryIO

import msgspec

from simtlab.base.errors import Error

MAX_MESSAGE_BYTES = 16 << 20
_MAX_HEADER_BYTES = 1024
_DRAIN_SECONDS = 2

Body = dict[str, Any]


class Request(msgspec.Struct):
    seq: int
    type: str
    command: str = ""
    arguments: Body | None = None


class Wire:
    """Any thread may send."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._numbers = count(1)
        self._lock = threading.Lock()

    def requests(self) -> Iterator[Request]:
        while (length := self._read_header()) is not None:
            try:
                message = msgspec.json.decode(self._incoming.read(length), type=Request)
            except (ValueError, RecursionError) as error:
                raise Error(f"a message from the editor is damaged: {error}") from None
            if message.type == "request":
                yield message

    def _read_header(self) -> int | None:
        """The length of the next message, or None at the end of the input."""
        length = None
        while (line := self._incoming.readline(_MAX_HEADER_BYTES)).strip() or length is None:
            if not line:
                return None
            name, colon, value = line.strip().lower().partition(b":")
            if name == b"content-length" and value.strip().isdigit():
                length = int(value)
            if (name and not colon) or (length or 0) > MAX_MESSAGE_BYTES:
                raise Error(
                    f"expected a Content-Length header of up to {MAX_MESSAGE_BYTES >> 20} MiB; "
                    "`simtlab dap` is for editors, and `simtlab debug` for people"
                )
        return length

    def respond(self, request: Request, body: Body | None) -> None:
        self._send(_response(request) | {"success": True} | ({"body": body} if body else {}))

    def refuse(self, request: Request, message: str, *, shows_user: bool = False) -> None:
        # In a format, braces would be taken for variables.
        error = {
            "id": 1,
            "format": "{text}",
            "variables": {"text": message},
            "showUser": shows_user,
        }
        self._send(
            _response(request) | {"success": False, "message": message, "body": {"error": error}}
        )

    def event(self, name: str, **body: object) -> None:
        self._send({"type": "event", "event": name} | ({"body": body} if body else {}))

    def output(self, text: str, category: str = "console") -> None:
        if text:
            self.event("output", category=category, output=text)

    def _send(self, message: Body) -> None:
        with self._lock, contextlib.suppress(OSError):  # The editor has gone, as reading will show.
            data = json.dumps({"seq": next(self._numbers)} | message).encode()
            self._outgoing.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
            self._outgoing.flush()


def _response(request: Request) -> Body:
    return {"type": "response", "request_seq": request.seq, "command": request.command}


def take_standard_streams() -> Wire:
    """From here on, nothing else that this process or a host reads or prints can disturb them."""
    wire = Wire(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return wire


@contextlib.contextmanager
def forwarding(wire: Wire, descriptor: int, category: str) -> Iterator[None]:
    """Send the editor whatever this process or its children write to a standard stream."""
    reading, writing = os.pipe()
    original = os.dup(descriptor)
    os.dup2(writing, descriptor)
    os.close(writing)

    def forward() -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while data := os.read(reading, 1 << 16):
            wire.output(decoder.decode(data), category)
        os.close(reading)

    thread = threading.Thread(target=forward, daemon=True)
    thread.start()
    try:
        yield
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os.dup2(original, descriptor)
        os.close(original)
        thread.join(_DRAIN_SECONDS)  # A child of the host may keep the pipe open.
