"""Passes on what kernels print, as they print it."""

import codecs
import sys

from simtlab.base.text import printable
from simtlab.terminal.progress import ProgressLine


class KernelOutput:
    """A file or a pipe gets the exact bytes. A terminal gets text, whose controls are spelt out."""

    def __init__(self, progress: ProgressLine) -> None:
        self._progress = progress
        self._is_terminal = sys.stdout.isatty()
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._last_byte = b""

    def write(self, data: bytes) -> None:
        self._last_byte = data[-1:] or self._last_byte
        if self._is_terminal:
            self._progress.clear()
            self._progress.is_held = self._last_byte != b"\n"
            print(printable(self._decoder.decode(data)), end="", flush=True)
        else:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

    def end(self) -> None:
        """Leave an empty line before the report."""
        if self._last_byte:
            print(
                self._decoder.decode(b"", final=True), end="\n" * (1 + (self._last_byte != b"\n"))
            )
