"""What a buffer holds at first: listed values, a file, or a fill that is made when needed."""

import math
import zlib
from typing import Any, NamedTuple

import numpy as np

from simtlab.launches.data_files import fits_in_memory, read_data_file
from simtlab.launches.document import Node
from simtlab.launches.numbers import MOST_DIMENSIONS, Array, read_array, read_dtype, read_number

SOURCE_KEYS = ("file", "data", "count", "shape")
KEYS = ("dtype", *SOURCE_KEYS, "key", "fill", "seed", "low", "high")

_CHUNK = 1 << 16  # Elements made at once, which bounds the temporary arrays


class Random(NamedTuple):
    """Uniform numbers from `low` up to `high`. Users store results that depend on these bits."""

    seed: int
    low: float
    high: float

    def at(self, indices: Array, dtype: np.dtype[Any]) -> Array:
        bits = splitmix64(self.seed, indices)
        if dtype.kind == "f":
            fraction: Array = (bits >> np.uint64(11)) * 2.0**-53
            return self.low + (self.high - self.low) * fraction
        if (span := int(self.high - self.low)) < 2**64:
            bits %= np.uint64(span)
        return np.add(bits, np.uint64(int(self.low) % 2**64))  # Wraps, as a negative `low` needs.


def splitmix64(seed: int, indices: Array) -> Array:
    """Outputs of Steele, Lea and Flood's SplitMix64 generator, the first having index 0."""
    bits: Array = np.uint64(seed) + (indices + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> np.uint64(31)))


class Iota(NamedTuple):
    def at(self, indices: Array, dtype: np.dtype[Any]) -> Array:
        return indices


class Contents(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    fill: Array | Random | Iota | float

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def make(self) -> Array:
        """A new array."""
        if isinstance(self.fill, np.ndarray):
            return self.fill.reshape(self.shape).copy()
        if not isinstance(self.fill, Random | Iota):
            return np.full(self.shape, self.fill, self.dtype)
        array = np.empty(self.size, self.dtype)
        for start in range(0, self.size, _CHUNK):
            indices = np.arange(start, min(start + _CHUNK, self.size), dtype=np.uint64)
            with np.errstate(over="ignore"):  # Integers wrap, and halves end in infinity.
                array[start : start + _CHUNK] = self.fill.at(indices, self.dtype)
        return array.reshape(self.shape)


def contents_of(array: Array) -> Contents:
    return Contents(array.dtype, array.shape, array)


def read_contents(node: Node, name: str, like: Contents | None = None) -> Contents:
    """`like` supplies the type and size that an expected buffer need not repeat."""
    given = [key for key in ("file", "data", "fill") if key in node]
    if len(given) > 1:
        raise node.error(f"has both '{given[0]}' and '{given[1]}'; keep one")
    _require(node, ["key"], "file" in node, "an .npz file")
    is_random = node.get("fill", None).value == "random"
    _require(node, ["seed", "low", "high"], is_random, 'fill = "random"')
    shape = _read_shape(node)
    if "file" in node:
        dtype = read_dtype(node["dtype"]) if "dtype" in node else None
        array = read_data_file(node, dtype, like and like.dtype)
        return _shaped(node, array, shape)
    dtype = like.dtype if like and "dtype" not in node else read_dtype(node["dtype"])
    if dtype.kind not in "iuf":
        raise node.error(f"values of {dtype} can only come from a file")
    if "data" in node:
        return _shaped(node, read_array(node["data"], dtype), shape)
    if shape is None and like is None:
        raise node.error("needs a 'count', 'data' or 'file'")
    contents = Contents(dtype, shape or (like.shape if like else ()), _read_fill(node, name, dtype))
    if not fits_in_memory(contents.nbytes):
        raise node.error(
            f"{contents.size:,} values of {dtype} do not fit in this computer's memory"
        )
    return contents


def _require(node: Node, keys: list[str], is_present: bool, companion: str) -> None:
    for key in keys:
        if key in node and not is_present:
            raise node.error(f"'{key}' goes only with {companion}")


def _read_shape(node: Node) -> tuple[int, ...] | None:
    count = node["count"].integer(least=1) if "count" in node else None
    if "shape" not in node:
        return None if count is None else (count,)
    shape = tuple(each.integer(least=1) for each in node["shape"].one_or_more())
    if not 1 <= len(shape) <= MOST_DIMENSIONS:
        raise node["shape"].error(f"must list 1 to {MOST_DIMENSIONS} sizes")
    if count not in (None, math.prod(shape)):
        raise node.error(f"the shape makes {math.prod(shape):,} values, but the count is {count:,}")
    return shape


def _shaped(node: Node, array: Array, shape: tuple[int, ...] | None) -> Contents:
    if array.size == 0:
        raise node.error("has no values; for a null pointer, write null = true")
    if shape and math.prod(shape) != array.size:
        key = "shape" if "shape" in node else "count"
        raise node.error(
            f"has {array.size:,} values of {array.dtype}, but its {key} says {math.prod(shape):,}"
        )
    return contents_of(array.reshape(shape) if shape and "shape" in node else array)


def _read_fill(node: Node, name: str, dtype: np.dtype[Any]) -> Random | Iota | float:
    fill = node.get("fill", "zeros")
    is_word = isinstance(fill.value, str) and fill.value.isalpha()
    if not is_word or fill.value in ("inf", "nan", *node.document.parameters):
        return read_number(fill, dtype)
    match fill.choice(["zeros", "iota", "random"]):
        case "zeros":
            return 0
        case "iota":
            return Iota()
    return _read_random(node, name, dtype)


def _read_random(node: Node, name: str, dtype: np.dtype[Any]) -> Random:
    # Without a seed of their own, two buffers must still differ.
    default_seed = zlib.crc32(name.encode(errors="replace"))
    seed = node.get("seed", default_seed).integer(most=2**64 - 1)
    low = read_number(node.get("low", 0), dtype)
    if dtype.kind == "f":
        high = read_number(node.get("high", 1), dtype)
    else:
        limits = np.iinfo(dtype)
        high = node.get("high", 100).integer(limits.min, limits.max + 1)
    if not 0 < high - low < math.inf:
        raise node.error(f"'low' ({low}) must be less than 'high' ({high}), and both finite")
    return Random(seed, low, high)
