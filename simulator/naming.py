"""Names places in memory, and accesses to them, as the source would."""

import functools

from simtlab import ir
from simtlab.ir.spans import Span
from simtlab.ir.types import ArrayType, CType, OpaqueType, StructType, VectorType
from simtlab.simulator import images
from simtlab.simulator.engine.regions import Region
from simtlab.simulator.launch import ImageLayout


def name_element(region: Region, offset: int, size: int) -> str:
    """The smallest part that holds these bytes: `img[-8]`, `tile[3][4]`, `items[2].key`."""
    name, ctype = region.name, region.ctype
    if isinstance(ctype, OpaqueType) and region.buffer and region.buffer.image:
        return _name_pixel(name, ctype.name, region.buffer.image, offset)
    while part := _part_holding(ctype, offset, size):
        suffix, ctype, offset = part
        name += suffix
    return f"byte {offset} of {name}" if offset else name


def _name_pixel(name: str, kind: str, image: ImageLayout, offset: int) -> str:
    if pixel := images.pixel_at(image, kind, offset):
        return f"pixel ({', '.join(map(str, pixel))}) of {name}"
    size = " x ".join(map(str, images.size_of(image, kind)))
    return f"outside the {size} pixels of {name}"


def _part_holding(ctype: CType, offset: int, size: int) -> tuple[str, CType, int] | None:
    match ctype:
        case ArrayType(element=element) if element.size:
            index, rest = divmod(offset, element.size)
            return f"[{index}]", element, rest
        case VectorType(element=element) if size <= element.size and 0 <= offset < ctype.size:
            index, rest = divmod(offset, element.size)
            return f".{'xyzw'[index]}" if ctype.width <= 4 else f".s{index:x}", element, rest
        case StructType(members=members) if members and size < ctype.size:
            for member in members:
                if member.offset <= offset <= member.offset + member.type.size - size:
                    suffix = f".{member.name}" if member.name else ""
                    return suffix, member.type, offset - member.offset
    return None


def innermost_element(ctype: CType) -> CType:
    while isinstance(ctype, ArrayType):
        ctype = ctype.element
    return ctype


def spelling(instruction: ir.Instruction) -> str:
    """An access as the source has it, or else the built-in that makes it."""
    if instruction.location.builtin:
        return instruction.location.builtin
    text = instruction.text if isinstance(instruction, ir.Access) else ""
    return f"`{text}`" if text else "this statement"


def verb_of(instruction: ir.Instruction, writes: bool = False) -> str:
    """`writes` is for a transfer, which has two sides."""
    if isinstance(instruction, ir.Atomic):
        return "updates"
    return "writes" if writes or isinstance(instruction, ir.Store) else "reads"


def describe_access(instruction: ir.Instruction, element: str, *, writes: bool = False) -> str:
    """Such as "reads tile[3] through `tile[l + 1]`", or "updates bins[7] with atomic_inc"."""
    action = f"{verb_of(instruction, writes)} {element}"
    if instruction.location.builtin:
        return f"{action} with {spelling(instruction)}"
    is_telling = isinstance(instruction, ir.Access) and instruction.text not in ("", element)
    return f"{action} through {spelling(instruction)}" if is_telling else action


def describe_place(span: Span, here: Span) -> str:
    if span.file != here.file:
        return f"at {span.file}:{span.line}"
    return "on this line" if span.line == here.line else f"at line {span.line}"


def name_overrun(region: Region, offset: int, size: int, index: int, length: int) -> str | None:
    """Such as `tile[3][8]`, for bytes that a subscript has reached by leaving its inner array."""
    for stride in sorted(_strides(region.ctype, length)):
        name, ctype, rest = region.name, region.ctype, offset - index * stride
        is_found = False
        while part := _part_holding(ctype, rest, size):
            is_it = isinstance(ctype, ArrayType) and (ctype.length, ctype.element.size) == (
                length,
                stride,
            )
            suffix, ctype, rest = part
            if is_it and suffix == "[0]" and name != region.name and not is_found:
                suffix, is_found = f"[{index}]", True
            name += suffix
        if is_found:
            return name
    return None


@functools.lru_cache(maxsize=256)  # A struct may hold the same type many times over, at any depth.
def _strides(ctype: CType, length: int) -> frozenset[int]:
    """The sizes of the elements of the arrays of this length within a type."""
    match ctype:
        case ArrayType(element=element):
            return _strides(element, length) | ({element.size} if ctype.length == length else set())
        case StructType(members=members):
            return frozenset().union(*(_strides(each.type, length) for each in members or ()))
    return frozenset()
