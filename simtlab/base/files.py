"""Writing files safely, and the folder for caches. Every package may import this module."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Give `path` all of `data`, or leave it as it was and raise OSError.

    A symbolic link is followed and an existing file keeps its permissions. A device or a pipe,
    which must not be replaced, is simply written to.
    """
    path = Path(path)
    if path.exists() and not path.is_file():
        path.write_bytes(data)
        return
    destination = Path(os.path.realpath(path))
    draft = destination.with_name(f".simtlab-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):
                draft.chmod(stat.S_IMODE(destination.stat().st_mode))
            file.write(data)
        draft.replace(destination)
    except OSError as error:
        # The draft's name would mean nothing to the user.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def cache_directory() -> Path | None:
    """An existing, writable folder for caches, or None when there is none to be had."""
    for folder in _preferred_folders():
        if _make_writable(folder):
            return folder
    return _private_temporary_folder()


def _preferred_folders() -> Iterator[Path]:
    if chosen := os.environ.get("SIMTLAB_CACHE_DIR"):
        yield Path(chosen).absolute()
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if base.is_absolute():  # The XDG specification says to ignore a relative one.
        yield base / "simtlab"
    with suppress(RuntimeError):  # No home folder.
        yield Path.home() / ".cache" / "simtlab"


def _make_writable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK | os.X_OK)


def _private_temporary_folder() -> Path | None:
    """Caches hold machine code, so a folder that someone else could write to is never used."""
    import tempfile

    try:
        folder = Path(tempfile.gettempdir()) / f"simtlab-{os.getuid()}"
        if not _make_writable(folder):
            return None
        status = folder.lstat()
    except OSError:
        return None
    is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    return folder if is_ours and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) else None
