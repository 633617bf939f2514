"""Reading and writing trace files."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from simtlab.base.errors import TraceError
from simtlab.base.files import write_atomically
from simtlab.base.text import printable
from simtlab.traces.consistency import check_launch
from simtlab.traces.container import ContentError, pack, unpack
from simtlab.traces.records import Document, LaunchRecord
from simtlab.traces.schema import from_data, to_data

FilePath = str | os.PathLike[str]

VERSION = 1
_SIGNATURE = b"simtlab trace "
_RECORD_AGAIN = "copy it again, or record a new one"


def write_trace(path: FilePath, launches: Sequence[LaunchRecord]) -> None:
    try:
        contents = pack(to_data(Document(list(launches))))
    except ContentError as error:
        raise _error(path, f"cannot write the trace: {error}; record a smaller window") from None
    write_output(path, b"%s%d\n%s" % (_SIGNATURE, VERSION, contents))


def write_output(path: FilePath, data: bytes) -> None:
    try:
        write_atomically(path, data)
    except OSError as error:
        raise _error(path, f"cannot write: {error.strerror}") from None


def check_destination(path: FilePath, inputs: Iterable[FilePath]) -> None:
    """Fail before the work is done, and never replace a file that the work reads."""
    destination = _checked(path)
    try:
        if destination.is_dir():
            raise _error(path, "cannot write: this is a folder; name a file in it")
        if not destination.parent.is_dir():
            raise _error(path, f"cannot write: there is no folder '{destination.parent}'")
    except OSError as error:
        raise _error(path, f"cannot write: {error.strerror}") from None
    for each in inputs:
        with suppress(OSError, ValueError):
            if destination.samefile(each):
                raise _error(path, "this file is an input, so it is not replaced; choose another")


def read_trace(path: FilePath) -> list[LaunchRecord]:
    try:
        with _checked(path).open("rb") as file:
            _read_signature(file, path)
            launches: list[LaunchRecord] = from_data(Document, unpack(file), "trace").launches
        if not launches:
            raise ContentError("it holds no launch")
        for launch in launches:
            check_launch(launch)
    except OSError as error:
        raise _error(path, f"cannot read: {error.strerror}") from None
    except EOFError:
        raise _error(path, f"the trace is truncated; {_RECORD_AGAIN}") from None
    except ContentError as error:
        raise _error(path, f"the trace is damaged: {error}; {_RECORD_AGAIN}") from None
    except MemoryError:
        raise _error(path, "the trace does not fit in this computer's memory") from None
    return launches


def _read_signature(file: IO[bytes], path: FilePath) -> None:
    line = file.readline(len(_SIGNATURE) + 10)
    if not line:
        raise _error(path, f"the file is empty; {_RECORD_AGAIN}")
    match = re.fullmatch(_SIGNATURE + rb"([1-9][0-9]{0,6})?(\r?\n)?", line)
    if _SIGNATURE.startswith(line) or (match and not match[2]):
        raise EOFError
    if not (match and match[1]):
        raise _error(path, "not a simtlab trace; record one with `simtlab run TARGET --trace FILE`")
    if int(match[1]) > VERSION:
        raise _error(
            path,
            f"the trace has the newer format {int(match[1])}, and this simtlab reads up to "
            f"format {VERSION}; upgrade simtlab",
        )


def _checked(path: object) -> Path:
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise TraceError(f"expected the name of a file, not {path!r}")
    return Path(text)


def _error(path: FilePath, cause: str) -> TraceError:
    return TraceError(printable(f"{os.fspath(path)}: {cause}"))
