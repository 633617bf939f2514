"""The line of the host's own source that made a call, if the host was built with `-g`."""

import bisect
import functools
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from simtlab.driver.channel import host
from simtlab.ir.spans import Span

# Code in such places is a library's, and the user wants the line that called it.
_NOT_THE_USERS = re.compile(r"^/(usr/(?!src/)|lib)|/(site-packages|include)/|/(lib)?python[^/]*$")
_OWN_FOLDER = Path(__file__).resolve().parent
_FIXED_EXECUTABLE = 2  # ELF's e_type for a file whose addresses are not relative to its base


class Frame(NamedTuple):
    binary: str
    base: int
    return_address: int


CallStack = tuple[Frame, ...]


class MemoryMap:
    """A process's, which is kept because a finding may come after the process has gone."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._regions: list[tuple[int, str, int]] = []  # Each one's end, file and file's base

    def call_stack(self) -> CallStack:
        """Of the present call, innermost first."""
        addresses = host().return_addresses()
        frames = [self._frame(address) for address in addresses]
        if not all(frames):
            self._read()
            frames = [self._frame(address) for address in addresses]
        return tuple(frame for frame in frames if frame and frame.binary)

    def _frame(self, address: int) -> Frame | None:
        if index := bisect.bisect(self._starts, address):
            end, binary, base = self._regions[index - 1]
            if address < end:
                return Frame(binary, base, address)
        return None

    def _read(self) -> None:
        try:
            text = (host().process_folder() / "maps").read_text(errors="surrogateescape")
        except OSError:
            text = ""
        bases: dict[str, int] = {}
        self._starts, self._regions = [], []
        for first, end, access, name in re.findall(
            r"(?m)^(\w+)-(\w+) (\S+)(?: \S+){3} *(.*)", text
        ):
            base = bases.setdefault(name, int(first, 16))
            if "x" in access:
                is_wanted = name.startswith("/") and not _NOT_THE_USERS.search(name)
                self._starts.append(int(first, 16))
                self._regions.append((int(end, 16), name * is_wanted, base))


def users_line(stack: CallStack) -> Span | None:
    return next(filter(None, map(_line_of, stack)), None)


@functools.lru_cache(maxsize=4096)
def _line_of(frame: Frame) -> Span | None:
    try:
        with Path(frame.binary).open("rb") as file:
            is_fixed = int.from_bytes(file.read(18)[16:], "little") == _FIXED_EXECUTABLE
        within_call = frame.return_address - (0 if is_fixed else frame.base) - 1
        command = ["addr2line", "--inlines", "-e", frame.binary, hex(within_call)]
        said = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
        for name, number in re.findall(r"(?m)^(/.*):([1-9]\d*)", said):
            path = Path(name).resolve()
            is_library = _NOT_THE_USERS.search(name) or path.is_relative_to(_OWN_FOLDER)
            if not is_library and path.is_file():
                text = b"".join(path.read_bytes().splitlines()[int(number) - 1 :][:1])
                return Span(str(path), int(number), len(text) - len(text.lstrip()) + 1, 0)
    except OSError:  # Without binutils, findings only lack this line.
        pass
    return None
