"""Writing files, so that a failure or a slip on the command line loses nothing."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from simtlab.base.errors import OutputError
from simtlab.base.text import printable

FilePath = str | os.PathLike[str]
# A report is whatever can be made again from the others: a page, a table or a picture.
FileKind = Literal["trace", "source file", "launch file", "data file", "journal", "report"]

# What a file holds is told by how it starts, failing that by its name, and last by its text.
_SIGNATURES: dict[FileKind, bytes] = {
    "trace": rb"simtlab trace ",
    "journal": rb'\{"kind": "simtlab sweep journal"',
    "data file": rb"\x93NUMPY",
    "report": rb"(?i)\s*<!doctype html",
    "launch file": rb'(?s)\W*\{.*"source"\s*:\s*"[^"\n]*".*"(args|launches)"\s*:',
}
_SUFFIXES: dict[FileKind, str] = {
    "source file": ".cl .clh .ocl .h .hpp .hxx .inc .c .cc .cpp .cxx .cu .cuh .spv .py .ipynb",
    "launch file": ".toml .sim",
    "data file": ".npy .npz",
    "report": ".html .csv .json",
}
_KERNEL = rb"kernel\s+void\s|__global__\s"


def write_output(path: FilePath, data: bytes, kind: FileKind = "report") -> None:
    """Give `path` all of `data`, or leave it as it was and raise OutputError."""
    with open_output(path, kind) as file:
        file.write(data)


@contextmanager
def open_output(path: FilePath, kind: FileKind = "report") -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an exception."""
    with _as_output_error(path):
        _check_replaceable(Path(path), kind)
        with _open_atomically(Path(path)) as file:
            yield file


def check_output(
    path: FilePath, kind: FileKind = "report", inputs: Iterable[FilePath] = ()
) -> None:
    """Refuse, before any long work, a file that could not be written after it, or that it reads."""
    destination = Path(path)
    for each in inputs:
        with suppress(OSError, ValueError):
            if destination.is_file() and destination.samefile(each):
                raise _error(path, "this file is an input, so it is not replaced; choose another")
    with _as_output_error(path):
        _check_replaceable(destination, kind)
        if not _is_special(destination):
            probe = _draft_for(destination)
            probe.touch(exist_ok=False)
            probe.unlink()


def is_write_protected(path: Path) -> bool:
    """A rename would replace such a file all the same, and root could write to it."""
    return path.is_file() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def make_folder(folder: FilePath) -> None:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _error(folder, f"cannot make this folder: {error.strerror}") from None


def write_atomically(path: FilePath, data: bytes, mode: int | None = None) -> None:
    """For simtlab's own files: there are no checks on what is replaced, and OSError is raised."""
    with _open_atomically(Path(path), mode) as file:
        file.write(data)


@contextmanager
def _open_atomically(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """A symbolic link is followed and, without `mode`, an existing file keeps its permissions."""
    if _is_special(path):
        with path.open("wb") as file:
            yield file
        return
    draft = _draft_for(path)
    try:
        with draft.open("xb") as file:
            with suppress(OSError):
                draft.chmod(mode or stat.S_IMODE(path.stat().st_mode))
            yield file
        draft.replace(os.path.realpath(path))
    except OSError as error:
        # The draft's name would mean nothing to the user.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _is_special(path: Path) -> bool:
    """A device or a pipe is written to, and must not be replaced."""
    return path.exists() and not path.is_file()


def _draft_for(path: Path) -> Path:
    return Path(os.path.realpath(path)).with_name(f".simtlab-{os.urandom(8).hex()}.tmp")


def _check_replaceable(path: Path, kind: FileKind) -> None:
    if "\0" in str(path):
        raise _error(path, "cannot write: this is not a valid file name")
    if path.is_dir():
        raise _error(path, "cannot write: this is a folder; name a file in it")
    if not path.parent.is_dir():
        raise _error(path, f"cannot write: there is no folder '{path.parent}'")
    if not path.is_file():
        return
    if is_write_protected(path):
        raise _error(path, "this file is write-protected, so it is not replaced; choose another")
    if (held := _kind_held(path)) not in (kind, "report"):
        raise _error(path, f"this is a {held}, so a {kind} does not replace it; choose another")


def _kind_held(path: Path) -> FileKind:
    with path.open("rb") as file:
        start = file.read(1 << 13).replace(b"\0", b"")  # UTF-16 then reads as ASCII.
    if not start:
        return "report"
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return kind
    for kind, suffixes in _SUFFIXES.items():
        if path.resolve().suffix.lower() in suffixes.split():
            return kind
    return "source file" if re.search(_KERNEL, start) else "report"


@contextmanager
def _as_output_error(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _error(path, f"cannot write: {error.strerror}") from None


def _error(path: FilePath, cause: str) -> OutputError:
    return OutputError(printable(f"{os.fspath(path)}: {cause}"))
