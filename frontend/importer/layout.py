"""How values of the form's types lie in registers and in memory."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.ir import types
from simtlab.ir.types import CType

MAX_LEAVES = 4096  # Scalars and vectors in an array or struct that is used as one value
MAX_POINTERS = 65536  # In a constant


def is_truth(type: CType) -> bool:
    return types.element_of(type) == types.BOOL


def register_type(type: CType) -> ir.Type:
    """A truth value is what the IR's comparisons give: an i32 of 1, or all ones in a vector."""
    if types.is_aggregate(type) or type == types.VOID:
        raise MalformedError(f"'{type}' stands where a single value is needed")
    return ir.integer(32, types.width_of(type)) if is_truth(type) else ir.type_of(type)


def parts_of(type: CType) -> Iterator[tuple[int, CType]]:
    """An array's elements or a struct's members, with their offsets."""
    if isinstance(type, types.ArrayType):
        size = type.element.size
        yield from ((index * size, type.element) for index in range(type.length or 0) if size)
    elif isinstance(type, types.StructType):
        yield from (
            (member.offset, member.type) for member in type.members or () if member.type.size
        )


def leaves(type: CType) -> list[tuple[int, CType]]:
    """The parts that registers can hold, in order, with their offsets."""
    if not types.is_aggregate(type):
        return [] if type == types.VOID else [(0, type)]
    found: list[tuple[int, CType]] = []
    for start, part in parts_of(type):
        found += ((start + offset, leaf) for offset, leaf in leaves(part))
        if len(found) > MAX_LEAVES:
            raise MalformedError(f"a value has more parts than the limit of {MAX_LEAVES}")
    return found


def part_at(type: CType, index: int) -> tuple[int, CType]:
    """The offset and the type of a member or an element. Only a member has to exist."""
    if isinstance(type, types.ArrayType | types.VectorType):
        return index * type.element.size, type.element
    if isinstance(type, types.StructType) and 0 <= index < len(type.members or ()):
        member = (type.members or ())[index]
        return member.offset, member.type
    raise MalformedError(f"'{type}' has no part number {index}")


def known_index(value: form.Value | int) -> int | None:
    """An integer constant, read as signed."""
    match value:
        case int():
            return value
        case form.Number(type=types.ScalarType(bits=size, is_float=False), bits=bits):
            return bits - (bits >> size - 1 << size)
        case form.Data(type=types.ScalarType(is_float=False), content=b""):
            return 0
    return None


def constant_offset(pointee: CType, indices: Sequence[form.Value]) -> int | None:
    """How far a form.Element moves its pointer, if all of its indices are constants."""
    total, type = 0, types.ArrayType(pointee, None)
    part: CType = type
    for index in map(known_index, indices):
        if index is None:
            return None
        offset, part = part_at(part, index)
        total += offset
    return total


class Image(NamedTuple):
    """A constant's bytes, and the pointers among them by their offsets."""

    content: bytes
    pointers: dict[int, form.Address]


def image_of(value: form.Value, known: dict[int, Image]) -> Image:
    """`known` has the composites seen so far, which a constant may repeat any number of times."""
    size = value.type.size
    match value:
        case form.Number(bits=bits):
            return Image((bits % (1 << 8 * size)).to_bytes(size, "little"), {})
        case form.Data(content=content):
            return Image(content[:size].ljust(size, b"\0"), {})
        case form.Composite():
            if id(value) not in known:
                known[id(value)] = _composite_image(value, known)
            return known[id(value)]
    return Image(bytes(size), {0: value} if isinstance(value, form.Address) else {})


def _composite_image(value: form.Composite, known: dict[int, Image]) -> Image:
    content, pointers = bytearray(value.type.size), {}
    for index, part in enumerate(value.parts):
        start, wanted = part_at(value.type, index)
        if part.type.size != wanted.size or start + wanted.size > len(content):
            raise MalformedError(f"a constant does not fit its type, '{value.type}'")
        content[start : start + wanted.size], inner = image_of(part, known)
        pointers.update({start + offset: each for offset, each in inner.items()})
        if len(pointers) > MAX_POINTERS:
            raise MalformedError(f"a constant has more pointers than the limit of {MAX_POINTERS}")
    return Image(bytes(content), pointers)
