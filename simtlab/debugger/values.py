"""Values as gdb would print them, and as Python objects."""

import itertools
from collections.abc import Iterator
from typing import Any

from simtlab.debugger.view import View
from simtlab.ir.types import ArrayType, PointerType, ScalarType, StructType, VectorType
from simtlab.simulator.engine.addresses import pointer_at
from simtlab.simulator.engine.pointers import allocation_of, offset_of
from simtlab.simulator.naming import name_element
from simtlab.simulator.stepping.probe import Value

UNDEFINED = "<undefined>"
MOST_ELEMENTS = 256
LEAST_REPEATS = 10


def to_python(value: Value) -> Any:
    """Numbers, lists and dicts, with None for what is undefined."""
    if isinstance(value.ctype, StructType):
        return {name: to_python(part) for name, part in _parts(value)}
    if isinstance(value.ctype, ArrayType | VectorType):
        return [to_python(part) for _, part in _parts(value)]
    return _number(value).item() if value.defined.all() else None


def _number(value: Value) -> Any:
    ctype = value.ctype
    dtype = ctype.dtype if isinstance(ctype, ScalarType) else f"u{value.content.size}"
    return value.content.view(dtype)[0]


def _parts(value: Value) -> Iterator[tuple[str, Value]]:
    ctype, content, defined = value
    if isinstance(ctype, StructType):
        layout = iter([(each.name, each.type, each.offset) for each in ctype.members or ()])
    else:
        assert isinstance(ctype, ArrayType | VectorType)
        count = ctype.width if isinstance(ctype, VectorType) else ctype.length or 0
        layout = (("", ctype.element, index * ctype.element.size) for index in range(count))
    for name, part_type, start in layout:
        extent = slice(start, start + part_type.size)
        yield name, Value(part_type, content[extent], defined[extent])


class Formatter:
    """Use one for each value, as it counts the elements shown."""

    def __init__(self, view: View, *, is_hex: bool = False, room: int = MOST_ELEMENTS) -> None:
        self.view = view
        self.is_hex = is_hex
        self.room = room

    def format(self, value: Value) -> str:
        ctype = value.ctype
        if not isinstance(ctype, StructType | ArrayType | VectorType):
            self.room -= 1
            return self._scalar(value) if value.defined.all() else UNDEFINED
        text = ", ".join(self._members(value))
        return f"({text})" if isinstance(ctype, VectorType) else f"{{{text}}}"

    def _members(self, value: Value) -> Iterator[str]:
        is_array = isinstance(value.ctype, ArrayType)
        for _, equals in itertools.groupby(
            _parts(value), _appearance if is_array else lambda _: object()
        ):
            run = list(equals)
            for name, part in run[:1] if len(run) >= LEAST_REPEATS else run:
                if self.room <= 0:
                    yield "..."
                    return
                repeats = f" <repeats {len(run):,} times>" if len(run) >= LEAST_REPEATS else ""
                yield f"{name} = " * bool(name) + self.format(part) + repeats

    def _scalar(self, value: Value) -> str:
        if self.is_hex:
            return hex(int.from_bytes(value.content.tobytes(), "little"))
        if isinstance(value.ctype, PointerType):
            return self._pointer(value, value.ctype)
        return str(_number(value))

    def _pointer(self, value: Value, ctype: PointerType) -> str:
        engine, word = self.view.engine, int(_number(value))
        pointer = pointer_at(engine.state.address_ranges, word)  # In memory, it may be an address.
        number, offset = allocation_of(pointer, len(engine.regions)), offset_of(pointer)
        if number:
            return f"&{name_element(engine.regions[number], offset, ctype.pointee.size)}"
        return hex(word) if word else "NULL"


def _appearance(named: tuple[str, Value]) -> object:
    _, (_, content, defined) = named
    return (content * defined).tobytes(), defined.tobytes()
