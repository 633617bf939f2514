"""Values as gdb would print them, and as Python objects."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from simtlab.debugger.view import View
from simtlab.ir.types import ArrayType, PointerType, ScalarType, StructType, VectorType
from simtlab.simulator.stepping.probe import Value

UNDEFINED = "<undefined>"
MOST_ELEMENTS = 256
LEAST_REPEATS = 10
STYLES = "xduotcf"  # gdb's letters: hexadecimal, signed, unsigned, octal, binary, character, float


def copy_of(value: Value) -> Value:
    """A value in memory would otherwise change as the launch goes on."""
    return Value(value.ctype, value.content.copy(), value.defined.copy())


def component_names(vector: VectorType) -> list[str]:
    return (
        list("xyzw"[: vector.width])
        if vector.width <= 4
        else [f"s{n:x}" for n in range(vector.width)]
    )


def to_python(value: Value) -> Any:
    """Numbers, lists and dicts, with None for what is undefined."""
    if isinstance(value.ctype, StructType):
        return {name: to_python(part) for name, part in parts_of(value)}
    if isinstance(value.ctype, ArrayType | VectorType):
        return [to_python(part) for _, part in parts_of(value)]
    return _number(value).item() if value.defined.all() else None


def _number(value: Value) -> Any:
    ctype = value.ctype
    dtype = ctype.dtype if isinstance(ctype, ScalarType) else f"u{value.content.size}"
    return value.content.view(dtype)[0]


def parts_of(value: Value, start: int = 0) -> Iterator[tuple[str, Value]]:
    """Members with their names, or else elements from `start` on, with none."""
    ctype, content, defined = value
    if isinstance(ctype, StructType):
        layout = iter([(each.name, each.type, each.offset) for each in ctype.members or ()])
    else:
        assert isinstance(ctype, ArrayType | VectorType)
        count = ctype.width if isinstance(ctype, VectorType) else ctype.length or 0
        layout = (("", ctype.element, index * ctype.element.size) for index in range(start, count))
    for name, part_type, offset in layout:
        extent = slice(offset, offset + part_type.size)
        yield name, Value(part_type, content[extent], defined[extent])


class Formatter:
    """Use one for each value, as it counts the elements shown."""

    def __init__(self, view: View, *, style: str = "", room: int = MOST_ELEMENTS) -> None:
        self.view = view
        self.style = style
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
            parts_of(value), _appearance if is_array else lambda _: object()
        ):
            run = list(equals)
            for name, part in run[:1] if len(run) >= LEAST_REPEATS else run:
                if self.room <= 0:
                    yield "..."
                    return
                repeats = f" <repeats {len(run):,} times>" if len(run) >= LEAST_REPEATS else ""
                yield f"{name} = " * bool(name) + self.format(part) + repeats

    def _scalar(self, value: Value) -> str:
        number, style = _number(value), self.style
        if isinstance(value.ctype, PointerType) and not style:
            return self._pointer(int(number), value)
        raw = value.content.tobytes()
        bits, signed = (int.from_bytes(raw, "little", signed=each) for each in (False, True))
        if isinstance(number, np.floating) and style in ("d", "u", "c") and np.isfinite(number):
            bits, signed = int(number) % 256 ** len(raw), int(number)
        styled = {
            "x": hex(bits),
            "d": signed,
            "u": bits,
            "o": f"0{bits:o}" if bits else 0,
            "t": f"{bits:b}",
            "c": f"{signed} {bytes([bits % 256])!r}".replace(" b", " ", 1),
        }
        return str(styled.get(style, number))

    def _pointer(self, word: int, value: Value) -> str:
        assert isinstance(value.ctype, PointerType)
        pointer = self.view.pointer_in(value)
        name = self.view.name_at(pointer, value.ctype.pointee.size)
        return f"&{name}" if name else hex(word) if word else "NULL"


def _appearance(named: tuple[str, Value]) -> object:
    _, (_, content, defined) = named
    return (content * defined).tobytes(), defined.tobytes()
