"""Names a place in memory as the source would."""

from simtlab.frontend.types import ArrayType, CType, StructType, VectorType
from simtlab.simulator.engine.memory import Region


def name_cell(region: Region, offset: int, size: int) -> str:
    """The smallest part that holds these bytes: `img[-8]`, `tile[3][4]`, `items[2].key`."""
    name, ctype = region.name, region.ctype
    while part := _part_holding(ctype, offset, size):
        suffix, ctype, offset = part
        name += suffix
    return f"byte {offset} of {name}" if offset else name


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
