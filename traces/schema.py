"""Records to plain data and back, led by their type annotations.

A field that the reader does not know is ignored, and a missing one takes its default. So a record
can gain a field with a default, and files from before and after that still open everywhere.
"""

import dataclasses
import inspect
import math
import typing
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any

import numpy as np

from simtlab.traces.container import Array, ContentError


def to_data(value: object) -> Any:
    """Dictionaries, lists and scalars. Arrays stay as they are."""
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: to_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_data(kind: Any, data: Any, where: str) -> Any:
    """`data` as a `kind`. Raises ContentError, which names the place from `where` down."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if _is_already(kind, data):
        return data
    if origin in (UnionType, typing.Union):
        if any(_is_already(choice, data) for choice in arguments):
            return data
        return from_data(arguments[0], data, where)
    if origin in (list, tuple) and isinstance(data, list):
        is_fixed = origin is tuple and Ellipsis not in arguments
        if not is_fixed or len(data) == len(arguments):
            items = (from_data(arguments[0], item, f"{where}[{i}]") for i, item in enumerate(data))
            return origin(items)
    if origin is dict and isinstance(data, dict):
        return {key: from_data(arguments[1], item, f"{where}.{key}") for key, item in data.items()}
    if isinstance(data, dict) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")):
        return _record(kind, data, where)
    raise ContentError(f"{where} has the wrong type or is out of range")


def _is_already(kind: Any, data: object) -> bool:
    if isinstance(data, np.ndarray):
        return bool(kind == Array)
    if type(data) is int:
        return kind in (int, float) and abs(data) < 1 << 64
    if type(data) is float:
        return kind is float and math.isfinite(data)
    return type(data) is kind


def _record(kind: Any, data: dict[str, Any], where: str) -> Any:
    values = {}
    for name, field_kind, is_required in _fields(kind):
        if name in data:
            values[name] = from_data(field_kind, data[name], f"{where}.{name}")
        elif is_required:
            raise ContentError(f"{where}.{name} is missing")
    return kind(**values)


@cache
def _fields(kind: Any) -> list[tuple[str, Any, bool]]:
    kinds = typing.get_type_hints(kind)
    parameters = inspect.signature(kind).parameters.values()
    return [(each.name, kinds[each.name], each.default is each.empty) for each in parameters]
