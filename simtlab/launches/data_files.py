"""Buffers from files: numpy's .npy and .npz, or raw little-endian bytes."""

import io
import math
import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np

from simtlab.base.errors import LaunchError
from simtlab.launches.document import Node
from simtlab.launches.numbers import Array

_NPY_MAGIC = b"\x93NUMPY"
# Read as raw bytes, these would give a wrong answer without a word.
_NOT_RAW = (".csv", ".tsv", ".txt", ".json", ".png", ".jpg", ".jpeg", ".pt", ".pkl", ".mat")


def read_data_file(
    node: Node, dtype: np.dtype[Any] | None, raw_dtype: np.dtype[Any] | None, most_bytes: int
) -> Array:
    """The array that `node` names with `file` and `key`. `raw_dtype` is only a default."""
    path = node["file"].path()
    try:
        with path.open("rb") as file:
            is_npy = file.read(len(_NPY_MAGIC)) == _NPY_MAGIC
            file.seek(0)
            if is_npy or path.suffix.lower() == ".npy":
                array = _read_npy(file, most_bytes)
            elif path.suffix.lower() == ".npz":
                array = _read_npz(file, node, most_bytes)
            else:
                return _read_raw(path, dtype or raw_dtype or np.dtype(np.uint8), most_bytes)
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


def npy_bytes(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _read_raw(path: Path, dtype: np.dtype[Any], most_bytes: int) -> Array:
    if path.suffix.lower() in _NOT_RAW:
        raise ValueError("a data file is .npy, .npz or raw bytes; convert it with numpy.save")
    size = path.stat().st_size
    if size > most_bytes:
        raise ValueError("it does not fit in this computer's memory")
    if size % dtype.itemsize:
        raise ValueError(f"its {size:,} bytes are not a whole number of {dtype} values")
    return np.fromfile(path, dtype)


def _read_npy(file: IO[bytes], most_bytes: int) -> Array:
    """The header is judged first, as numpy would allocate whatever it claims."""
    formats = np.lib.format
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first_version = formats.read_magic(file) == (1, 0)
            read_header = (
                formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
            )
            shape, is_column_major, dtype = read_header(file)
    except Exception:  # numpy lets out whatever Python's parser makes of a damaged header.
        raise ValueError("it is not an .npy file as numpy.save writes one") from None
    if dtype.hasobject or dtype.kind not in "biufcV" or dtype.itemsize == 0:
        raise ValueError(f"it holds values of type {dtype}; save an array of numbers or records")
    size = math.prod(shape) * dtype.itemsize
    if not 0 <= size <= most_bytes:
        raise ValueError(f"an array of shape {shape} does not fit in this computer's memory")
    data = file.read(size)
    if len(data) < size:
        raise ValueError(f"it is cut short, with {len(data):,} of its {size:,} bytes of data")
    array = np.frombuffer(data, dtype).reshape(shape or 1, order="F" if is_column_major else "C")
    return array.astype(dtype.newbyteorder("<"), order="C", copy=False)


def _read_npz(file: IO[bytes], node: Node, most_bytes: int) -> Array:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(file) as archive:
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            with archive.open(members[_choose_key(node, list(members))]) as member:
                return _read_npy(member, most_bytes)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise ValueError("it is not an .npz file as numpy.savez writes one") from None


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
