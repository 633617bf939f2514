"""A kernel as plain data that JSON can hold, and back again.

The data is a list of tables, `[class name, count, a column for each field]`, with an object in each
row. Objects are numbered through all the tables, from the kernel itself, and refer to each other by
number: a register is equal only to itself, so what is shared must stay shared. Whole columns are
converted at once, which is twice as fast as a loop over each value.

Only the IR's own classes can be named, so reading runs no code of the file's choosing.
"""

import dataclasses
from collections import deque
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache
from itertools import chain, islice, repeat
from operator import attrgetter, is_, itemgetter
from typing import Any

from simtlab.ir import instructions, locations, ops, program, spans, types, values

_CLASSES: dict[str, Any] = {"tuple": tuple, "bytes": bytes} | {
    name: each
    for module in (spans, locations, types, instructions, ops, program, values)
    for name, each in vars(module).items()
    if isinstance(each, type) and each.__module__ == module.__name__
}
_SIMPLE = {int, bool, str, type(None)}
_ROWS = 2048  # In a table at most, so that writing a long kernel takes little memory


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))


def to_plain(kernel: program.Kernel) -> Iterator[Any]:
    writer = _Writer()
    writer.column([kernel])
    while writer.unwritten:
        rows = writer.unwritten.popleft()
        kind: type = type(rows[0])
        columns = (list(map(attrgetter(field), rows)) for field in _field_names(kind))
        yield [kind.__name__, len(rows), *map(writer.column, columns)]


class _Writer:
    def __init__(self) -> None:
        self.unwritten: deque[list[Any]] = deque()  # The rows of the tables to come
        self._numbers: dict[int, int] = {}  # By id

    def column(self, values: list[Any]) -> list[Any]:
        """The name of their class or of a pattern, then what it takes to make them again."""
        if len(values) > 1 and all(map(is_, values, repeat(values[0]))):
            return ["repeated", self.column(values[:1]), len(values)]
        kinds = list(dict.fromkeys(map(type, values)))
        if _SIMPLE.issuperset(kinds):
            return ["simple", values]
        if len(kinds) > 1:
            choices = list(map(kinds.index, map(type, values)))
            groups: list[list[Any]] = [[] for _ in kinds]
            for choice, value in zip(choices, values, strict=True):
                groups[choice].append(value)
            return ["mixed", choices, *map(self.column, groups)]
        kind, name = kinds[0], kinds[0].__name__
        if kind is bytes:
            return [name, list(map(bytes.hex, values))]
        if issubclass(kind, Enum):
            return [name, list(map(attrgetter("_name_"), values))]
        if kind is tuple:
            return [name, list(map(len, values)), self.column(list(chain.from_iterable(values)))]
        if issubclass(kind, tuple):
            parts = (list(map(itemgetter(i), values)) for i in range(len(values[0])))
            return [name, *map(self.column, parts)]
        return [name, self._number(values)]

    def _number(self, objects: list[Any]) -> list[int]:
        numbers, new = self._numbers, []
        for each in objects:
            if id(each) not in numbers:
                numbers[id(each)] = len(numbers)
                new.append(each)
        self.unwritten += (new[start : start + _ROWS] for start in range(0, len(new), _ROWS))
        return list(map(numbers.__getitem__, map(id, objects)))


def from_plain(tables: list[Any]) -> program.Kernel:
    # Objects are made empty and filled last, because a struct's members may point to it.
    objects = [object.__new__(_CLASSES[name]) for name, count, *_ in tables for _ in range(count)]
    unfilled = iter(objects)
    for name, count, *columns in tables:
        rows = list(islice(unfilled, count))
        for field, column in zip(_field_names(_CLASSES[name]), columns, strict=True):
            for row, value in zip(rows, _read(column, objects), strict=True):
                object.__setattr__(row, field, value)
    kernel: program.Kernel = objects[0]
    return kernel


def _read(column: list[Any], objects: Sequence[Any]) -> Iterator[Any]:
    """The values that `_Writer.column` was given."""
    name, *parts = column
    first: list[Any] = parts[0]
    if name == "simple":
        return iter(first)
    if name == "repeated":
        return repeat(next(_read(first, objects)), parts[1])
    if name == "mixed":
        groups = [_read(group, objects) for group in parts[1:]]
        return (next(groups[choice]) for choice in first)
    kind = _CLASSES[name]
    if kind is bytes:
        return map(bytes.fromhex, first)
    if issubclass(kind, Enum):
        return map(kind.__members__.__getitem__, first)
    if kind is tuple:
        items = _read(parts[1], objects)
        return (tuple(islice(items, length)) for length in first)
    if issubclass(kind, tuple):
        fields = [_read(part, objects) for part in parts]
        return (tuple.__new__(kind, row) for row in zip(*fields, strict=True))
    return map(objects.__getitem__, first)
