"""Reading and writing trace files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import msgspec

from simtlab.base.errors import TraceError
from simtlab.base.files import FilePath, check_output, write_output
from simtlab.base.text import printable
from simtlab.traces.consistency import check_launch
from simtlab.traces.container import ContentError, pack, unpack
from simtlab.traces.records import Document

VERSION = 1
_SIGNATURE = b"simtlab trace "
_RECORD_AGAIN = "copy it again, or record a new one"


def write_trace(path: FilePath, document: Document) -> None:
    try:
        contents = pack(document)
    except ContentError as error:
        raise _error(path, f"cannot write the trace: {error}; record a smaller window") from None
    write_output(path, b"%s%d\n%s" % (_SIGNATURE, VERSION, contents), "trace")


def check_destination(path: FilePath | None, inputs: Iterable[FilePath]) -> None:
    """Refuse, before the run, a trace that could not be written after it."""
    if path is not None:
        check_output(_checked(path), "trace", inputs)


def read_trace(path: FilePath) -> Document:
    try:
        with _checked(path).open("rb") as file:
            _read_signature(file, path)
            # The arrays come out of `unpack` ready made.
            document = msgspec.convert(unpack(file), Document, dec_hook=lambda _, array: array)
        if not document.launches:
            raise ContentError("it holds no launch")
        for launch in document.launches:
            check_launch(launch)
    except OSError as error:
        raise _error(path, f"cannot read: {error.strerror}") from None
    except EOFError:
        raise _error(path, f"the trace is truncated; {_RECORD_AGAIN}") from None
    except (ContentError, msgspec.ValidationError, UnicodeError) as error:
        raise _error(path, f"the trace is damaged: {error}; {_RECORD_AGAIN}") from None
    except MemoryError:
        raise _error(path, "the trace does not fit in this computer's memory") from None
    return document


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
