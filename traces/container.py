"""JSON with arrays of integers in it, as compressed bytes. docs/traces.md has the layout."""

import gzip
import json
import math
import zlib
from typing import IO, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict
from numpy.typing import NDArray

Array = NDArray[np.int64]

# What a reader will unpack, however small the file
MOST_JSON_BYTES = 1 << 26
MOST_VALUES = 1 << 27

_TYPES = ("i1", "i2", "i4", "i8")
_GZIP = 16 + zlib.MAX_WBITS  # Unlike the gzip module, zlib puts no time in the header.


class ContentError(Exception):
    """Why some content is not a trace. Whoever knows the file's name makes it a TraceError."""


def pack(document: object) -> bytes:
    arrays: list[NDArray[Any]] = []

    def describe(values: object) -> object:
        if not isinstance(values, np.ndarray):
            return values.item() if isinstance(values, np.generic) else fields_of(values)
        stored, is_delta = _shrink(values.ravel())
        arrays.append(stored)
        return {"$array": f"i{stored.itemsize}", "shape": values.shape, "delta": is_delta}

    text = json.dumps(document, default=describe, separators=(",", ":"), allow_nan=False)
    _check_size(len(text), sum(array.size for array in arrays))
    compressor = zlib.compressobj(level=4, wbits=_GZIP)
    parts = [text.encode(), b"\n", *(array.tobytes() for array in arrays)]
    return b"".join([*map(compressor.compress, parts), compressor.flush()])


def fields_of(record: object) -> dict[str, Any]:
    """Those of a Struct or a dataclass, by name."""
    return asdict(record) if isinstance(record, Struct) else dict(vars(record))


def _shrink(values: Array) -> tuple[NDArray[Any], bool]:
    """Times and addresses move in small steps, which take fewer bytes and compress better."""
    steps = np.diff(values, prepend=0)
    is_delta = bool(4 * np.abs(steps).sum(dtype=float) < np.abs(values).sum(dtype=float))
    stored = steps if is_delta else values
    low, high = stored.min(initial=0), stored.max(initial=0)
    narrowest = next(t for t in _TYPES if np.iinfo(t).min <= low and high <= np.iinfo(t).max)
    return stored.astype(f"<{narrowest}"), is_delta


def _check_size(json_bytes: int, values: int) -> None:
    if json_bytes >= MOST_JSON_BYTES:
        raise ContentError(f"its text is over the limit of {MOST_JSON_BYTES >> 20} MiB")
    if values > MOST_VALUES:
        raise ContentError(f"its detail is over the limit of {MOST_VALUES:,} numbers")


def unpack(file: IO[bytes]) -> Any:
    """Raises EOFError if the file ends too soon, and ContentError for any other fault in it."""
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as stream:
            line = stream.readline(MOST_JSON_BYTES)
            _check_size(len(line.removesuffix(b"\n")), 0)
            if not line:
                raise EOFError
            document = json.loads(line, object_hook=_ArrayReader(stream).replace)
            # Reading to the end also makes gzip compare its checksum.
            if stream.read(1):
                raise ContentError("there is data after its end")
    except (gzip.BadGzipFile, zlib.error):
        raise ContentError("its compressed data is corrupt or truncated") from None
    except (ValueError, RecursionError):
        raise ContentError("its contents are not valid JSON") from None
    return document


class _ArrayReader:
    """The arrays follow the JSON in the order in which it describes them."""

    def __init__(self, stream: gzip.GzipFile) -> None:
        self._stream = stream
        self._values = 0

    def replace(self, entry: dict[str, Any]) -> object:
        if "$array" not in entry:
            return entry
        shape = entry.get("shape")
        if not (
            entry["$array"] in _TYPES
            and isinstance(shape, list)
            and len(shape) in (1, 2)
            and all(type(size) is int and 0 <= size < 1 << 31 for size in shape)
        ):
            raise ContentError("an array has an unknown type or shape")
        dtype, count = np.dtype(f"<{entry['$array']}"), math.prod(shape)
        self._values += count
        _check_size(0, self._values)
        data = self._stream.read(count * dtype.itemsize)
        if len(data) < count * dtype.itemsize:
            raise ContentError("an array is shorter than its shape")
        values = np.frombuffer(data, dtype).astype(np.int64)
        if entry.get("delta") is True:
            np.cumsum(values, out=values)
        return values.reshape(shape)
