"""A kernel as plain data that JSON can hold, and back again.

The data is a list of nodes, the first being the kernel. A node is a number, text or None, or else
`[class name, ...]`: with an enum member's name, bytes in hex, or the numbers of the nodes that it
holds. Only the IR's own classes can be named, so reading runs no code of the file's choosing.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import cache
from operator import attrgetter
from typing import Any

from simtlab.ir import instructions, locations, ops, program, spans, types, values

_CLASSES: dict[str, Any] = {"tuple": tuple, "bytes": bytes} | {
    name: each
    for module in (spans, locations, types, instructions, ops, program, values)
    for name, each in vars(module).items()
    if isinstance(each, type) and each.__module__ == module.__name__
}
_SIMPLE = (int, bool, str, type(None))


@cache
def _field_names(class_name: str) -> tuple[str, ...] | None:
    """None unless it is a dataclass."""
    each = _CLASSES[class_name]
    return (
        tuple(f.name for f in dataclasses.fields(each)) if dataclasses.is_dataclass(each) else None
    )


@cache
def _parts_getter(kind: type) -> Callable[[Any], Iterable[Any]] | None:
    """What gives the values that one of this class holds, if it holds any."""
    if issubclass(kind, (*_SIMPLE, Enum, bytes)):
        return None
    fields = _field_names(kind.__name__)
    if fields is None:
        return iter
    return attrgetter(*fields) if len(fields) > 1 else lambda x: [getattr(x, f) for f in fields]


def to_plain(kernel: program.Kernel) -> Iterator[Any]:
    # A register is equal only to itself, so what is shared must stay shared.
    found: list[Any] = [kernel]
    numbers = {id(kernel): 0}
    for value in found:  # The list grows as it is walked.
        kind: type = type(value)
        if parts_of := _parts_getter(kind):
            node: Any = [kind.__name__]
            for part in parts_of(value):
                node.append(number := numbers.setdefault(id(part), len(found)))
                if number == len(found):
                    found.append(part)
        elif isinstance(value, Enum):
            node = [kind.__name__, value.name]
        else:
            node = [kind.__name__, value.hex()] if isinstance(value, bytes) else value
        yield node


def from_plain(nodes: list[Any]) -> program.Kernel:
    # Objects are made empty and filled last, because a struct's members may point to it.
    objects = {
        number: object.__new__(_CLASSES[node[0]])
        for number, node in enumerate(nodes)
        if isinstance(node, list) and _field_names(node[0]) is not None
    }
    made: dict[int, Any] = dict(objects)

    def value_of(number: int) -> Any:
        if number not in made:
            made[number] = make(*node) if isinstance(node := nodes[number], list) else node
        return made[number]

    def make(name: str, *parts: Any) -> Any:
        if name == "bytes":
            return bytes.fromhex(*parts)
        if issubclass(_CLASSES[name], Enum):
            return _CLASSES[name][parts[0]]
        return tuple.__new__(_CLASSES[name], map(value_of, parts))

    for number, empty in objects.items():
        name, *parts = nodes[number]
        for field, part in zip(_field_names(name) or (), parts, strict=True):
            object.__setattr__(empty, field, value_of(part))
    kernel: program.Kernel = made[0]
    return kernel
