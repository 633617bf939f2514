"""The one disk cache, for whatever is slow to make: machine code, programs and parser tables.

An entry is a file that holds its data and then a digest, so that a damaged one is made again.
Without a usable folder, or with a full disk, everything still works and is only slower.
"""

import functools
import hashlib
import itertools
import os
import stat
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import platformdirs

from simtlab.base.files import write_atomically

MAX_BYTES = 1 << 30
MAX_ENTRIES = 4000

_VARIABLES = ("SIMTLAB_CACHE_DIR", "XDG_CACHE_HOME", "HOME")
_DIGEST_SIZE = hashlib.sha256().digest_size
_STORES_BETWEEN_PRUNINGS = 32
_stores = itertools.count()


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """The entry `name`, made and stored if need be. Simultaneous processes make it only once.

    `name` is a file name that changes with everything on which the data depends.
    """
    if (data := load(name)) is not None:
        return data
    with ExitStack() as stack:
        if path := _path(f"{name}.lock"):
            from filelock import FileLock  # It is slow to import, and a warm start needs no lock.

            with suppress(OSError, NotImplementedError):  # Some file systems have no locks.
                stack.enter_context(FileLock(path))
        if (data := load(name)) is None:
            store(name, data := make())
        return data


def cached_file(name: str, make: Callable[[], bytes]) -> Path | None:
    """The entry's own file, for a library or program. Loaders ignore the digest at its end."""
    cached(name, make)
    return _path(name) if load(name) is not None else None


def load(name: str) -> bytes | None:
    """None if the entry is missing or damaged, or if another user could have written it."""
    if (path := _path(name)) is None:
        return None
    try:
        if not _is_private(path):
            return None
        content = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)  # Pruning goes by the time of last use.
    data = content[:-_DIGEST_SIZE]
    return data if content[-_DIGEST_SIZE:] == _digest(name, data) else None


def store(name: str, data: bytes) -> None:
    if path := _path(name):
        with suppress(OSError):
            write_atomically(path, data + _digest(name, data), mode=0o700)
            if next(_stores) % _STORES_BETWEEN_PRUNINGS == 0 or len(data) > MAX_BYTES >> 8:
                _prune(path.parent)


def _digest(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()


def _path(name: str) -> Path | None:
    folder = _entries_folder(*map(os.environ.get, _VARIABLES))
    return folder / name if folder else None


@functools.lru_cache(maxsize=1)
def _entries_folder(*settings: str | None) -> Path | None:
    """Judged once for each choice of `settings`. Pruning can remove nothing but entries from it."""
    root = cache_directory()
    return root / "entries" if root and _make_private(root / "entries") else None


def _prune(folder: Path) -> None:
    """Keep the most recently used entries that fit the limits."""
    with os.scandir(folder) as listing:
        entries = sorted(
            (-each.stat().st_mtime_ns, each.stat().st_size, each.path) for each in listing
        )
    sizes = itertools.accumulate(size for _, size, _ in entries)
    for count, ((_, _, path), total) in enumerate(zip(entries, sizes, strict=True), 1):
        if count > MAX_ENTRIES or total > MAX_BYTES:
            Path(path).unlink(missing_ok=True)


def cache_directory() -> Path | None:
    """The first usable folder for caches. It holds machine code, so only we may write to it."""
    if chosen := os.environ.get("SIMTLAB_CACHE_DIR"):
        folder = Path(os.path.realpath(chosen))
        if _make_private(folder):
            return folder
        if folder.is_dir() and os.access(folder, os.W_OK):
            cause = "other users can write to it or to a folder above it"
            warnings.warn(f"SIMTLAB_CACHE_DIR={chosen} is not used: {cause}", stacklevel=1)
    return next(filter(_make_private, _usual_folders()), None)


def _usual_folders() -> Iterator[Path]:
    with suppress(RuntimeError):  # There is no home folder.
        for folder in (
            platformdirs.user_cache_path("simtlab", False),
            Path.home() / ".cache/simtlab",
        ):
            if folder.is_absolute():
                yield Path(os.path.realpath(folder))
    if sys.platform != "win32":
        with suppress(OSError):
            yield Path(os.path.realpath(tempfile.gettempdir()), f"simtlab-{os.getuid()}")


def _make_private(folder: Path) -> bool:
    try:
        for each in (*reversed(folder.parents), folder):
            if not each.is_dir():
                each.mkdir(mode=0o700, exist_ok=True)
        return (
            os.access(folder, os.W_OK | os.X_OK)
            and _is_private(folder)
            and all(_is_private(parent, is_parent=True) for parent in folder.parents)
        )
    except OSError:
        return False


def _is_private(path: Path, is_parent: bool = False) -> bool:
    """Whether no other user, but the administrator, can change `path` or swap what it holds."""
    if sys.platform == "win32":  # File modes say nothing there, but a user's profile is private.
        return is_parent or path.is_relative_to(Path.home().resolve())
    status = path.lstat()
    owners = (os.getuid(), 0, Path(path.anchor).stat().st_uid)
    # In a sticky folder, such as /tmp, only its owner can rename an entry.
    is_sticky = is_parent and status.st_mode & stat.S_ISVTX
    is_open = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not is_sticky
    return status.st_uid in owners and not is_open and not stat.S_ISLNK(status.st_mode)
