"""The source's types, from debug records. One that the IR cannot describe is `void`."""

from dataclasses import replace

from simtlab.frontend.limits import MAX_TYPE_DEPTH
from simtlab.frontend.spirv.binary import name_of
from simtlab.frontend.spirv.declarations import SPACES
from simtlab.frontend.spirv.records import Record, Records
from simtlab.ir import types
from simtlab.ir.types import AddressSpace, CType, NumberKind

_KINDS = {
    2: NumberKind.BOOL,
    3: NumberKind.FLOAT,
    4: NumberKind.SIGNED,
    5: NumberKind.SIGNED,
    6: NumberKind.UNSIGNED,
    7: NumberKind.UNSIGNED,
}  # By encoding
_ANONYMOUS = "(anonymous)"
_UNION = 2  # A tag
_CONST, _VOLATILE = 0, 1  # Qualifiers
_STATIC_MEMBER, _REFERENCE = 0x200, 0x800 | 0x1000  # Flags


class SourceTypes:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._known: dict[int, CType] = {}
        self._open: set[object] = set()  # What is being read, to end circles and limit the depth
        # Structs that so far are only pointed to. Their members wait, as they may hold by value a
        # struct that is still being read.
        self._unfilled: dict[types.StructType, Record] = {}

    def read(self, id: int) -> CType:
        type = self._complete(id)
        while self._unfilled:
            self._fill(next(iter(self._unfilled)))
        return type

    def _complete(self, id: int) -> CType:
        type = inner = self._type(id)
        while isinstance(inner, types.ArrayType):
            inner = inner.element
        if isinstance(inner, types.StructType):
            if inner in self._open or len(self._open) > 2 * MAX_TYPE_DEPTH:
                return types.VOID
            self._fill(inner)
        return type

    def _type(self, id: int) -> CType:
        if id not in self._known:
            record = self._records.record(id)
            if not record or id in self._open or len(self._open) > 2 * MAX_TYPE_DEPTH:
                return types.VOID
            self._open.add(id)
            self._known[id] = self._make(record)
            self._open.remove(id)
        return self._known[id]

    def _make(self, record: Record) -> CType:
        records = self._records
        match record.kind, record.operands:
            case "TypeBasic", (name, size, encoding, *_):
                kind, bits = _KINDS.get(records.number(record, encoding)), records.constant(size)
                return _scalar(records.string(name), kind, bits)
            case "TypePointer", (base, storage_class, flags):
                pointer = self._pointer(base, records.number(record, storage_class))
                return replace(
                    pointer, is_reference=bool(records.number(record, flags) & _REFERENCE)
                )
            case "TypeQualifier" | "TypeTemplate", (base, *_):
                return self._type(base)
            case "Typedef", (name, base, *_):
                type = self._type(base)
                if isinstance(type, types.StructType) and type.name == _ANONYMOUS:
                    type.name = records.string(name)
                return type
            case "TypeEnum", (_, base, _, _, _, _, size, *_):
                underlying, bits = self._type(base), records.constant(size)
                is_known = underlying != types.VOID
                return underlying if is_known else _scalar("int", NumberKind.SIGNED, bits)
            case "TypeVector", (base, count):
                element, width = self._type(base), records.number(record, count)
                if isinstance(element, types.ScalarType) and width in types.VECTOR_WIDTHS:
                    return types.VectorType(element, width)
            case "TypeArray", (base, *counts):
                return self._array(self._type(base), counts[:MAX_TYPE_DEPTH])
            case "TypeComposite", (name, tag, _, _, _, _, _, size, *_):
                is_union = records.number(record, tag) == _UNION
                struct = types.StructType(records.string(name) or _ANONYMOUS, is_union)
                if bits := records.constant(size):
                    struct.padded_size, self._unfilled[struct] = bits // 8, record
                return struct
        return types.VOID

    def _pointer(self, base: int, storage_class: int) -> types.PointerType:
        records = self._records
        qualifiers: list[int] = []
        found = records.record(base)
        while found and found.kind == "TypeQualifier" and len(qualifiers) < MAX_TYPE_DEPTH:
            qualifiers.append(records.number(found, found.operands[1]))
            found = records.record(found.operands[0])
        space = SPACES.get(name_of("StorageClass", storage_class), AddressSpace.PRIVATE)
        bits = records.module.address_bits
        return types.PointerType(
            self._type(base), space, bits, _CONST in qualifiers, _VOLATILE in qualifiers
        )

    def _array(self, element: CType, counts: list[int]) -> CType:
        """A count may be wrapped in a subrange. Lower bounds, never constants, may follow."""
        lengths = []
        for id in counts:
            subrange = self._records.record(id)
            is_wrapped = subrange and subrange.kind == "TypeSubrange"
            lengths.append(
                self._records.constant(subrange.operands[2] if subrange and is_wrapped else id)
            )
        for length in reversed([each for each in lengths if each] or [0]):
            element = types.ArrayType(element, length or None)
        return element

    def _fill(self, struct: types.StructType) -> None:
        if (record := self._unfilled.pop(struct, None)) is None:
            return
        self._open.add(struct)
        members = (self._member(id) for id in record.operands[9:])
        struct.members = tuple(
            each for each in members if each and each.offset + each.type.size <= struct.size
        )
        self._open.remove(struct)
        # The debug information has no alignment. A packed struct shows by its offsets and size.
        struct.strictest_alignment = max((m.type.alignment for m in struct.members), default=1)
        offsets = [(struct.size, struct.alignment)]
        offsets += [(each.offset, each.type.alignment) for each in struct.members]
        if any(offset % max(alignment, 1) for offset, alignment in offsets):
            struct.strictest_alignment = 1

    def _member(self, id: int) -> types.Member | None:
        """A base class is a member without a name. Bit-fields and static members are left out."""
        records = self._records
        record = records.record(id)
        if record and record.kind == "TypeMember":
            name_id, base = record.operands[:2]
            offset, size, flags = record.operands[5 + record.has_literals :][:3]
            name, type = records.string(name_id), self._complete(base)
            is_static = records.number(record, flags) & _STATIC_MEMBER
            if is_static or records.constant(size) != 8 * type.size:
                return None
        elif record and record.kind == "TypeInheritance":
            base, offset = record.operands[record.has_literals :][:2]
            name, type = "", self._complete(base)
        else:
            return None
        return (
            None if type == types.VOID else types.Member(name, type, records.constant(offset) // 8)
        )


def _scalar(name: str, kind: NumberKind | None, bits: int) -> CType:
    sizes = [each.bits for each in (types.FLOATS if kind is NumberKind.FLOAT else types.INTEGERS)]
    return types.ScalarType(name, kind, bits) if kind and bits in sizes else types.VOID
