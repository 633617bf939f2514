"""The element types of a launch file, and numbers checked against them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtlab.ir import types
from simtlab.launches.document import Node, describe

Array = NDArray[Any]

_SCALARS = (*types.INTEGERS, *types.FLOATS)
# numpy's names and OpenCL's. `float` and `int` mean what they mean in a kernel: 32 bits.
DTYPES = {each.dtype: each.dtype for each in _SCALARS} | {s.name: s.dtype for s in _SCALARS}

MOST_DIMENSIONS = 8


def read_dtype(node: Node) -> np.dtype[Any]:
    return np.dtype(DTYPES[node.choice(DTYPES)])


def read_number(node: Node, dtype: np.dtype[Any]) -> float:
    """A number that `dtype` can hold, if only after rounding to a float."""
    number = node.number()
    is_special = isinstance(number, float) and not math.isfinite(number)
    if dtype.kind == "f":
        if not is_special and not _fits_float(number, dtype):
            raise node.error(f"{describe(number)} is too large for {dtype}")
        return float(number)
    limits = np.iinfo(dtype)
    if is_special or number != int(number) or not limits.min <= number <= limits.max:
        raise node.error(
            f"{dtype} holds whole numbers from {limits.min} to {limits.max}, not {describe(number)}"
        )
    return int(number)


def _fits_float(number: float, dtype: np.dtype[Any]) -> bool:
    try:
        with np.errstate(over="ignore"):
            return bool(np.isfinite(dtype.type(float(number))))
    except OverflowError:
        return False


def read_array(node: Node, dtype: np.dtype[Any]) -> Array:
    """A list of numbers, or lists of such lists."""
    if (plain := _read_plain(node.value, dtype)) is not None:
        return plain
    shape: list[int] = []
    level = [node]
    while not shape or (level and isinstance(level[0].value, list | tuple)):
        rows = [each.items() for each in level]
        for each, row in zip(level, rows, strict=True):
            if len(row) != len(rows[0]):
                raise each.error(f"has {len(row)} values, but the first row has {len(rows[0])}")
        shape.append(len(rows[0]))
        level = [item for row in rows for item in row]
        if len(shape) > MOST_DIMENSIONS:
            raise node.error(f"has more than {MOST_DIMENSIONS} dimensions")
    return np.array([read_number(each, dtype) for each in level], dtype).reshape(shape)


def _read_plain(values: object, dtype: np.dtype[Any]) -> Array | None:
    """The quick way, for a flat list of numbers that all fit. None for anything else."""
    kinds = {int, float} if dtype.kind == "f" else {int}
    if not isinstance(values, list) or not set(map(type, values)) <= kinds:
        return None
    try:
        with np.errstate(over="raise"):
            return np.array(values, dtype)
    except ArithmeticError:
        return None
