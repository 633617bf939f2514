"""Places, variables and the source's types, from the metadata."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from simtlab.frontend.cuda.llvm.listing import Listing, string_bytes
from simtlab.frontend.cuda.llvm.types import POINTER
from simtlab.frontend.importer import form
from simtlab.ir import UNROLL_FULLY, types
from simtlab.ir.types import CType, NumberKind

_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,()]*)')
_ITEM = re.compile(r'!?"[^"]*"|[^,{}\s][^,{}]*')
_KINDS = {"DW_ATE_boolean": NumberKind.BOOL, "DW_ATE_float": NumberKind.FLOAT}
_SIGNED = ("DW_ATE_signed", "DW_ATE_signed_char")
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_VECTOR = re.compile(r"(u?(char|short|int|long|longlong)|float|double)[24]")
_NUMBER_SUFFIX = re.compile(r"\b(\d+)U?L{0,2}\b")


@dataclass(frozen=True)
class Node:
    kind: str  # Such as DILocation. A plain list has none.
    fields: Mapping[str, str]
    items: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def text(self, name: str) -> str:
        return string_bytes(self[name]).decode(errors="replace")

    def number(self, name: str) -> int:
        return int(self[name]) if re.fullmatch(r"[0-9]{1,18}", self[name]) else 0


_NOTHING = Node("", {})


class DebugInfo:
    """Its methods take references such as `!12`. An absent one is `null`, or empty."""

    def __init__(self, listing: Listing, sources: Mapping[str, str]) -> None:
        self._listing = listing
        self._sources = sources
        self._nodes: dict[str, Node] = {}
        self._files: dict[str, form.File] = {}
        self._scopes: dict[str, form.Scope] = {}
        self._places: dict[str, form.Place | None] = {}
        self._types: dict[str, CType] = {}

    def node(self, reference: str) -> Node:
        if reference not in self._nodes:
            text = self._listing.definitions.get(reference, "").removeprefix("distinct ")
            kind, _, fields = text.partition("(")
            if text.startswith("!{"):
                self._nodes[reference] = Node("", {}, tuple(_ITEM.findall(text[1:])))
            elif text:
                self._nodes[reference] = Node(kind[1:], dict(_FIELD.findall(fields)))
            elif re.fullmatch(r"!\d+", reference):
                raise self._listing.error(f"{reference} is not defined")
        return self._nodes.get(reference, _NOTHING)

    # Places

    def file(self, path: str) -> form.File:
        path = os.path.normpath(path)
        if path not in self._files:
            text = self._sources.get(path)
            self._files[path] = form.File(path, is_library=text is None, text=text or "")
        return self._files[path]

    def place(self, reference: str) -> form.Place | None:
        """Of a location, or of a declaration."""
        if reference not in self._places:
            node = self.node(reference)
            scope = reference if node.kind == "DISubprogram" else node["scope"]
            file = self.file(self.node(node["file"] or self.node(scope)["file"]).text("filename"))
            line, column = node.number("line"), node.number("column")
            place = form.Place(file, line, column, self._scope(scope))
            self._places[reference] = place if line else None
        return self._places[reference]

    def _scope(self, reference: str) -> form.Scope | None:
        node = self.node(reference)
        if reference not in self._scopes:
            if node.kind == "DISubprogram":
                self._scopes[reference] = form.Scope(self.name(reference))
            elif node.kind.startswith("DILexicalBlock"):
                with self._listing.nested():
                    parent = self._scope(node["scope"])
                if parent:
                    self._scopes[reference] = form.Scope(parent.function, parent)
        return self._scopes.get(reference)

    def name(self, reference: str) -> str:
        """With its namespaces and classes, and its template's arguments as a user writes them."""
        node = self.node(reference)
        name, outer = _NUMBER_SUFFIX.sub(r"\1", node.text("name")), self.node(node["scope"])
        if outer["tag"] in _RECORDS and not outer["name"] and name.startswith("operator()"):
            return "lambda"
        if outer.kind == "DINamespace" or outer["tag"] in _RECORDS:
            with self._listing.nested():
                return "::".join(filter(None, (self.name(node["scope"]), name)))
        return name

    def unroll_count(self, loop: str) -> int | None:
        for hint in (self.node(item).items for item in self.node(loop).items):
            match hint:
                case ['!"llvm.loop.unroll.enable"' | '!"llvm.loop.unroll.full"']:
                    return UNROLL_FULLY
                case ['!"llvm.loop.unroll.disable"']:
                    return 1
                case ['!"llvm.loop.unroll.count"', count] if re.fullmatch(r"i32 [0-9]{1,9}", count):
                    return int(count.split()[1])
        return None

    # Variables and their types

    def variable(self, reference: str, place: form.Place | None) -> form.SourceVariable | None:
        node = self.node(reference)
        # `this` has no line of its own.
        place = (
            place or self.place(reference) or (self.place(node["scope"]) if node["arg"] else None)
        )
        if not (place and node["name"]):
            return None
        name = self.name(reference)
        return form.SourceVariable(name, self.type(node["type"]), place, bool(node["arg"]))

    def parameter_types(self, function: str) -> tuple[str, ...]:
        return self._signature(function)[1:]

    def result_type(self, function: str) -> CType | None:
        return next(map(self.type, self._signature(function)), None)

    def _signature(self, function: str) -> tuple[str, ...]:
        return self.node(self.node(self.node(function)["type"])["types"]).items

    def type(self, reference: str) -> CType:
        if reference not in self._types:
            with self._listing.nested():
                self._types[reference] = self._read_type(reference)
        return self._types[reference]

    def _read_type(self, reference: str) -> CType:
        node = self.node(reference)
        tag, bits = node["tag"], node.number("size")
        if node.kind == "DIBasicType":
            signed = NumberKind.SIGNED if node["encoding"] in _SIGNED else NumberKind.UNSIGNED
            kind = _KINDS.get(node["encoding"], signed)
            if bits in (8, 16, 32, 64) and (kind is not NumberKind.FLOAT or bits > 8):
                return types.ScalarType(node.text("name"), kind, bits)
            return types.ArrayType(types.UCHAR, bits // 8) if bits else POINTER
        if tag in _POINTERS:
            qualifiers = self._qualifiers(node["baseType"])
            return replace(
                POINTER,
                pointee=self.type(node["baseType"]),
                to_const="DW_TAG_const_type" in qualifiers,
                to_volatile="DW_TAG_volatile_type" in qualifiers,
                is_reference=tag != "DW_TAG_pointer_type",
            )
        if tag == "DW_TAG_array_type":
            type = self.type(node["baseType"])
            for subrange in reversed(self.node(node["elements"]).items):
                type = types.ArrayType(type, self.node(subrange).number("count") or None)
            return type
        if tag in _RECORDS:
            return self._record(reference)
        if tag == "DW_TAG_enumeration_type" and not node["baseType"]:
            return types.INT
        # Typedefs, qualifiers and enumerations are the type beneath them.
        return self.type(node["baseType"]) if node["baseType"] else types.VOID

    def _qualifiers(self, reference: str) -> set[str]:
        node = self.node(reference)
        if node.kind != "DIDerivedType" or node["tag"] in _POINTERS:
            return set()
        with self._listing.nested():
            return {node["tag"]} | self._qualifiers(node["baseType"])

    def _record(self, reference: str) -> CType:
        node = self.node(reference)
        name, size = node.text("name"), node.number("size") // 8
        record = types.StructType(name or "(unnamed)", node["tag"] == "DW_TAG_union_type")
        record.padded_size = size
        self._types[reference] = record  # Its members may point to it.
        if "DIFlagFwdDecl" in node["flags"]:
            return record
        members = [self.node(each) for each in self.node(node["elements"]).items]
        record.members = tuple(
            types.Member(each.text("name"), type, each.number("offset") // 8)
            for each in members
            if each["tag"] in ("DW_TAG_member", "DW_TAG_inheritance")
            and not re.search("Static|BitField|Virtual", each["flags"])
            and each.number("offset") // 8 + (type := self.type(each["baseType"])).size <= size
        )
        natural = max((member.type.alignment for member in record.members), default=1)
        record.strictest_alignment = node.number("align") // 8 or (1 if size % natural else natural)
        is_ours = self.file(self.node(node["file"]).text("filename")).is_library
        element = record.members[0].type if is_ours and record.members else None
        return (element and _as_number(record, element)) or record

    def spelling(self, reference: str) -> str:
        """A type as it was written, without qualifiers."""
        node = self.node(reference)
        with self._listing.nested():
            if node["tag"] in _POINTERS:
                return f"{self.spelling(node['baseType'])}*"
            if node["name"] or node.kind != "DIDerivedType":
                return self.name(reference) or str(self.type(reference))
            return self.spelling(node["baseType"])


def _as_number(record: types.StructType, first: CType) -> CType | None:
    """The scalar or vector that one of our headers' structs is, if it is laid out like one."""
    if record.name in ("__half", "__half2"):
        return types.vector_of(types.HALF, 2 if record.name == "__half2" else 1)
    if not (_VECTOR.fullmatch(record.name) and isinstance(first, types.ScalarType)):
        return None
    element = first if first.is_float else types.integer_type(first.bits, signed=first.is_signed)
    vector = types.VectorType(element, int(record.name[-1]))
    return vector if record.size == record.alignment == vector.size else None
