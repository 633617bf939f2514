"""Buffers from files: numpy's .npy and .npz, or raw little-endian bytes."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from simtlab.base.errors import LaunchError
from simtlab.launches.document import Node
from simtlab.launches.numbers import Array

_NPY_MAGIC = b"\x93NUMPY"
_SURELY_FITS = 1 << 28
_TOO_LARGE = "it does not fit in this computer's memory"
# Read as raw bytes, these would give a wrong answer without a word.
_NOT_RAW = (".csv", ".tsv", ".txt", ".json", ".png", ".jpg", ".jpeg", ".pt", ".pkl", ".mat")


def fits_in_memory(nbytes: int) -> bool:
    """Buffers may take half of this computer's memory, as checking and comparing need room too."""
    if nbytes <= _SURELY_FITS:
        return True
    import psutil

    return bool(nbytes <= psutil.virtual_memory().total // 2)


def read_data_file(
    node: Node, dtype: np.dtype[Any] | None, raw_dtype: np.dtype[Any] | None
) -> Array:
    """The array that `node` names with `file` and `key`. `raw_dtype` is only a default."""
    path = node["file"].path()
    try:
        if is_raw(path):
            return _read_raw(path, dtype or raw_dtype or np.dtype(np.uint8))
        array = _read_numpy(path, node)
    except OSError as error:
        raise node["file"].error(f"cannot read '{path}': {error.strerror or error}") from None
    except ValueError as error:
        raise node["file"].error(f"cannot use '{path}': {error}") from None
    if dtype is not None and array.dtype != dtype:
        raise node.error(
            f"'{path}' holds {array.dtype}, but the dtype says {dtype}; "
            f"save the array with .astype('{dtype}'), or drop the dtype"
        )
    return array


def is_raw(path: Path) -> bool:
    """Whether the file is plain bytes, which carry no type."""
    with path.open("rb") as file:
        return (
            path.suffix.lower() not in (".npy", ".npz") and file.read(len(_NPY_MAGIC)) != _NPY_MAGIC
        )


def npy_bytes(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _read_raw(path: Path, dtype: np.dtype[Any]) -> Array:
    if path.suffix.lower() in _NOT_RAW:
        raise ValueError("a data file is .npy, .npz or raw bytes; convert it with numpy.save")
    size = path.stat().st_size
    if not fits_in_memory(size):
        raise ValueError(_TOO_LARGE)
    if size % dtype.itemsize:
        raise ValueError(f"its {size:,} bytes are not a whole number of {dtype} values")
    return np.fromfile(path, dtype)


def _read_numpy(path: Path, node: Node) -> Array:
    try:
        with warnings.catch_warnings(action="ignore"):
            # Mapped, so that its size is known before any of it is read
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            if isinstance(array, np.lib.npyio.NpzFile):
                with array as archive:
                    key = _choose_key(node, archive.files)
                    assert archive.zip
                    _require_room(archive.zip.getinfo(f"{key}.npy").file_size)
                    array = archive[key]
        _require_room(array.nbytes)
    except (LaunchError, PermissionError):
        raise
    except MemoryError:
        raise ValueError(_TOO_LARGE) from None
    except Exception as error:  # numpy lets out whatever its parsers make of a damaged file.
        if re.search("Python objects|Object arrays", str(error)):
            raise ValueError("it holds values of type object; save numbers or records") from None
        kind = ".npz" if path.suffix.lower() == ".npz" else ".npy"
        raise ValueError(f"it is cut short, or is not an {kind} file as numpy saves one") from None
    if array.dtype.kind not in "biufcV" or array.dtype.itemsize == 0:
        raise ValueError(f"it holds values of type {array.dtype}; save numbers or records")
    return np.array(array, array.dtype.newbyteorder("<"), order="C", ndmin=1)


def _require_room(nbytes: int) -> None:
    if not fits_in_memory(nbytes):
        raise MemoryError


def _choose_key(node: Node, keys: list[str]) -> str:
    """The array that `key` names, or else the one with the buffer's name, or the only one."""
    if "key" in node:
        return Node(node["key"].template(), node.document, node["key"].key).choice(keys)
    own_name = node.get("name", node.key.rpartition(".")[2]).value
    if own_name in keys:
        return str(own_name)
    if len(keys) == 1:
        return keys[0]
    raise LaunchError(f"{node.place}: say with 'key' which array to take: {', '.join(keys)}")
