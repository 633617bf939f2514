"""References to storage, and the loads and stores that use them.

Only the bytes that the source names are touched: anything more could look like a race.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.ir import Op, types
from simtlab.ir.spans import Span

_CHUNKS = {1: ir.I8, 2: ir.I16, 4: ir.I32, 8: ir.integer(32, 2), 16: ir.integer(32, 4)}
_MOST_CHUNKS_WITHOUT_A_LOOP = 32
_MAX_STATIC_OFFSET = 1 << 30


class Memory(NamedTuple):
    pointer: ir.Operand
    offset: int
    space: types.AddressSpace
    alignment: int
    text: str
    span: Span
    is_volatile: bool = False
    is_typed: bool = False  # As in ir.Access

    def past(self, distance: int, alignment: int) -> Memory:
        """A part `distance` bytes in, which needs `alignment` at most."""
        alignment = math.gcd(self.alignment, distance, alignment)
        return self._replace(offset=self.offset + distance, alignment=alignment)


class Components(NamedTuple):
    whole: Reference
    whole_type: ir.Type
    picks: tuple[int, ...]


class Subscript(NamedTuple):
    """A component, chosen at run time, of a vector that has no address."""

    whole: Reference
    whole_type: ir.Type
    choice: ir.Operand


Reference = ir.Register | Memory | Components | Subscript


def displaced(builder: ir.Builder, memory: Memory, distance: ir.Operand) -> Memory:
    if isinstance(distance, ir.Constant) and memory.offset + distance.bits[0] < _MAX_STATIC_OFFSET:
        return memory._replace(offset=memory.offset + distance.bits[0])
    pointer = builder.compute(Op.POINTER_ADD, memory.pointer, distance, type=ir.PTR)
    return memory._replace(pointer=pointer)


def address(builder: ir.Builder, memory: Memory) -> ir.Operand:
    pointer, offset = memory.pointer, memory.offset
    if isinstance(pointer, ir.Address):
        return pointer._replace(offset=pointer.offset + offset)
    if offset == 0:
        return pointer
    distance = ir.Constant.of(builder.address_type, offset)
    return builder.compute(Op.POINTER_ADD, pointer, distance, type=ir.PTR)


def load(builder: ir.Builder, source: Reference, type: ir.Type) -> ir.Operand:
    match source:
        case ir.Register():
            return source
        case Memory() if type == ir.PTR:
            flat = _load(builder, source, builder.address_type)
            return builder.compute(Op.INTEGER_TO_POINTER, flat, type=ir.PTR)
        case Memory():
            return _load(builder, source, type)
        case Components():
            return _load_components(builder, source)
        case Subscript():
            vector = load(builder, source.whole, source.whole_type)
            result = ir.Register(type)
            builder.emit(ir.Extract(result, (vector, source.choice), builder.location))
            return result


def store(builder: ir.Builder, target: Reference, value: ir.Operand) -> None:
    match target:
        case ir.Register():
            builder.move(target, value)
        case Memory():
            if value.type == ir.PTR:
                value = builder.compute(Op.POINTER_TO_INTEGER, value, type=builder.address_type)
            _access(builder, ir.Store, None, target, value)
        case Components():
            _store_components(builder, target, value)
        case Subscript():
            vector = load(builder, target.whole, target.whole_type)
            changed = ir.Register(target.whole_type)
            builder.emit(ir.Insert(changed, (vector, target.choice, value), builder.location))
            store(builder, target.whole, changed)


def _access(
    builder: ir.Builder,
    kind: type[ir.Access],
    result: ir.Register | None,
    memory: Memory,
    *values: ir.Operand,
    is_copy: bool = False,
) -> None:
    pointer, offset, space, alignment, text, span, is_volatile, is_typed = memory
    builder.at(span)
    operands, location = (pointer, *values), builder.location
    builder.emit(
        kind(
            result,
            operands,
            location,
            space,
            alignment,
            text,
            offset,
            is_volatile,
            is_copy,
            is_typed,
        )
    )


def _load(
    builder: ir.Builder, memory: Memory, type: ir.Type, *, is_copy: bool = False
) -> ir.Register:
    result = ir.Register(type)
    _access(builder, ir.Load, result, memory, is_copy=is_copy)
    return result


def _runs(components: Sequence[int], vector: Memory, size: int) -> Iterator[tuple[range, Memory]]:
    """Group ascending components, of `size` bytes each, into the vectors that they make up."""
    done = 0
    while done < len(components):
        first = components[done]
        width = max(
            width
            for width in (1, *types.VECTOR_WIDTHS)
            if list(components[done : done + width]) == list(range(first, first + width))
        )
        alignment = size * (width + (width == 3))
        yield range(first, first + width), vector.past(first * size, alignment)
        done += width


def _load_components(builder: ir.Builder, source: Components) -> ir.Operand:
    whole, (scalar, width), _ = source
    # The undefined fourth of three components reads as another, which costs no further access.
    spare = min(*source.picks, width - 1)
    picks = tuple(pick if pick < width else spare for pick in source.picks)
    if not isinstance(whole, Memory):
        return builder.shuffle(picks, load(builder, whole, source.whole_type))
    wanted = sorted(set(picks))
    parts = [
        _load(builder, memory, ir.Type(scalar, len(run)))
        for run, memory in _runs(wanted, whole, scalar.bits // 8)
    ]
    if len(parts) == 1 and list(picks) == wanted:
        return parts[0]
    return builder.shuffle(tuple(map(wanted.index, picks)), *parts)


def _store_components(builder: ir.Builder, target: Components, value: ir.Operand) -> None:
    whole, (scalar, width), picks = target
    if not isinstance(whole, Memory):
        merged = tuple(width + picks.index(i) if i in picks else i for i in range(width))
        store(
            builder, whole, builder.shuffle(merged, load(builder, whole, target.whole_type), value)
        )
        return
    for run, memory in _runs(sorted(p for p in picks if p < width), whole, scalar.bits // 8):
        part = (
            value if tuple(run) == picks else builder.shuffle(tuple(map(picks.index, run)), value)
        )
        _access(builder, ir.Store, None, memory, part)


def copy(builder: ir.Builder, target: Memory, source: Memory, size: int) -> None:
    def copy_chunk(type: ir.Type, to: Memory, origin: Memory) -> None:
        _access(
            builder, ir.Store, None, to, _load(builder, origin, type, is_copy=True), is_copy=True
        )

    _in_chunks(builder, size, copy_chunk, target, source)


def fill_with_zeros(builder: ir.Builder, target: Memory, size: int) -> None:
    def clear_chunk(type: ir.Type, to: Memory) -> None:
        _access(builder, ir.Store, None, to, ir.Constant.of(type, 0), is_copy=True)

    _in_chunks(builder, size, clear_chunk, target)


def _in_chunks(builder: ir.Builder, size: int, act: Callable[..., None], *areas: Memory) -> None:
    """Call `act` with a type and a part of each area, in the widest steps that alignment allows."""
    step = min(max(_CHUNKS), *(area.alignment for area in areas))
    done = 0
    if size // step > _MOST_CHUNKS_WITHOUT_A_LOOP:
        done = size - size % step
        position, body, exit = (
            ir.Register(builder.address_type),
            builder.new_label(),
            builder.new_label(),
        )
        builder.move(position, ir.Constant.of(position.type, 0))
        builder.start(body)
        act(_CHUNKS[step], *(displaced(builder, area.past(0, step), position) for area in areas))
        builder.move(
            position, builder.compute(Op.ADD, position, ir.Constant.of(position.type, step))
        )
        more = builder.compute(Op.ULT, position, ir.Constant.of(position.type, done), type=ir.I32)
        builder.branch(more, body, exit)
        builder.start(exit)
    while done < size:
        while step > size - done:
            step //= 2
        act(_CHUNKS[step], *(area.past(done, step) for area in areas))
        done += step
