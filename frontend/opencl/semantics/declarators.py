"""Specifiers and declarators to types, with the layout of structs and the values of enums."""

from collections.abc import Sequence
from typing import NamedTuple

from simtlab.frontend.limits import MAX_TYPE_BYTES, MAX_TYPE_DEPTH
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.parser.terminals import BASIC_TYPE_WORDS
from simtlab.frontend.opencl.semantics import attributes
from simtlab.frontend.opencl.semantics.constants import integer_value, literal
from simtlab.frontend.opencl.semantics.context import Context, QualifiedType
from simtlab.frontend.opencl.semantics.typed import Qualifiers
from simtlab.frontend.opencl.tokens import Token
from simtlab.ir import types
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, ArrayType, CType, Member, PointerType, StructType

ANONYMOUS = "(anonymous)"
_SPACES = {
    "__generic" if space is AddressSpace.GENERIC else str(space): space for space in AddressSpace
}
_FLAGS = {"const": "is_const", "volatile": "is_volatile", "restrict": "is_restrict"}
_IMAGE_ACCESS = ("read_only", "write_only", "read_write")
_STORAGE = ("typedef", "extern", "static", "inline", "kernel", "auto", "register")


def _basic_types() -> dict[tuple[str, ...], CType]:
    """Every spelling of the types made of keywords, with the words sorted."""
    spellings: dict[str, CType] = {
        str(type): type for type in (types.VOID, types.BOOL, *types.FLOATS)
    }
    sizes = {8: ["char"], 16: ["short", "short int"], 32: ["int", ""]}
    sizes[64] = ["long", "long int", "long long", "long long int"]
    for type in types.INTEGERS:
        for sign in ("", "signed") if type.is_signed else ("unsigned",):
            spellings |= {f"{sign} {size}": type for size in sizes[type.bits]}
    return {tuple(sorted(spelling.split())): type for spelling, type in spellings.items()}


_BASIC_TYPES = _basic_types()


class Specifiers(NamedTuple):
    base: QualifiedType
    storage: frozenset[str]  # With `typedef`, `inline` and `kernel`
    attributes: list[syntax.Attribute]
    spelling: str  # Of the type alone


def resolve_specifiers(context: Context, nodes: Sequence[syntax.Specifier]) -> Specifiers:
    words = [node for node in nodes if isinstance(node, Token)]
    found: list[syntax.Attribute] = []
    base: QualifiedType | None = None
    spelling = ""
    pending = list(reversed(nodes))
    while pending:
        match node := pending.pop():
            case list():
                attributes.check_known(context, node)
                found += node
            case syntax.Record() | syntax.Enumeration():
                # Attributes straight after the closing brace belong to the type.
                own = list(node.attributes)
                body = node.members if isinstance(node, syntax.Record) else node.enumerators
                while body is not None and pending and isinstance(pending[-1], list):
                    own += pending[-1]
                    pending.pop()
                attributes.check_known(context, own)
                if isinstance(node, syntax.Record):
                    base = QualifiedType(_record(context, node, own))
                else:
                    base = QualifiedType(_enumeration(context, node, own))
                    spelling = f"enum {node.tag.text}" if node.tag else ""
                    spelling = f"enum {node.tag.text}" if node.tag else ""
            case syntax.Typeof():
                base = type_of_operand(context, node.operand)
            case Token() if isinstance(meaning := context.look_up(node.text), QualifiedType):
                base, spelling = meaning, node.text
    base = base or QualifiedType(_basic_type(context, words))
    qualified = QualifiedType(base.type, _qualify(context, base.qualifiers, words))
    storage = frozenset(word.text for word in words if word.text in _STORAGE)
    return Specifiers(qualified, storage, found, spelling or str(base.type))


def _basic_type(context: Context, words: Sequence[Token]) -> CType:
    spelt = [word.text for word in words if word.text in BASIC_TYPE_WORDS]
    type = _BASIC_TYPES.get(tuple(sorted(spelt)))
    if type is None or not spelt:
        spelling = " ".join(spelt or [word.text for word in words])
        raise context.error(words[0].span, f"'{spelling}' is not a type in OpenCL C")
    if spelt.count("long") > 1:
        context.warn(words[0].span, "OpenCL C reserves 'long long'; it is read as 'long'")
    return type


def _qualify(context: Context, qualifiers: Qualifiers, words: Sequence[Token]) -> Qualifiers:
    for word in words:
        if word.text in ("__generic", "read_write"):
            context.require_version_2(word.span, f"'{word.text}'")
        if word.text in _SPACES:
            if qualifiers.space not in (None, _SPACES[word.text]):
                raise context.error(word.span, "a type can have only one address space")
            qualifiers = qualifiers._replace(space=_SPACES[word.text])
        elif word.text in _FLAGS:
            qualifiers = qualifiers._replace(**{_FLAGS[word.text]: True})  # type: ignore[arg-type]
        elif word.text in _IMAGE_ACCESS:
            qualifiers = qualifiers._replace(image_access=word.text)
    return qualifiers


def type_of_operand(context: Context, node: syntax.Expression | syntax.TypeName) -> QualifiedType:
    """For `sizeof` and its kin, whose operand is never evaluated."""
    if isinstance(node, syntax.TypeName):
        return resolve_type_name(context, node)
    calls = context.function.calls if context.function else []
    count = len(calls)
    operand = context.expression(node)
    del calls[count:]
    return QualifiedType(operand.type, getattr(operand, "qualifiers", Qualifiers()))


def resolve_type_name(context: Context, node: syntax.TypeName) -> QualifiedType:
    context.descend(node.span)
    specifiers = resolve_specifiers(context, node.specifiers)
    if specifiers.storage:
        raise context.error(node.span, f"a type cannot be '{min(specifiers.storage)}'")
    result = derive(context, specifiers, node.declarator)
    context.ascend()
    return result


def derive(context: Context, specifiers: Specifiers, node: syntax.Declarator) -> QualifiedType:
    """The type that a declarator makes of the specifiers' type."""
    attributes.check_known(context, node.attributes)
    type, qualifiers = specifiers.base
    if vector := attributes.find(specifiers.attributes + node.attributes, "ext_vector_type"):
        [width] = attributes.integer_arguments(context, vector, 1)
        if not isinstance(type, types.ScalarType) or width not in types.VECTOR_WIDTHS:
            raise context.error(vector.span, f"OpenCL C has no vector of {width} '{type}'")
        type = types.VectorType(type, width)
    for step in reversed(node.derivations):
        if isinstance(step, syntax.FunctionOf):
            raise context.error(step.span, "OpenCL C has no function types or pointers")
        if type in (types.SAMPLER, *types.IMAGES):
            raise context.error(step.span, f"there can be no array of or pointer to '{type}'")
        if isinstance(step, syntax.PointerTo):
            type = context.declared_pointer_to(type, qualifiers)
            qualifiers = _qualify(context, Qualifiers(), step.modifiers)
        else:
            type = _array(context, type, step)
        _check_limits(context, type, step.span)
    return QualifiedType(type, qualifiers)


def _array(context: Context, element: CType, node: syntax.ArrayOf) -> ArrayType:
    if not types.is_complete(element):
        raise context.error(node.span, f"an array cannot hold the incomplete type '{element}'")
    if node.length is None:
        return ArrayType(element, None)
    length = integer_value(context.value(node.length))
    if length is None:
        message = "an array's length must be an integer constant"
        raise context.error(node.length.span, f"{message}; OpenCL C has no variable length arrays")
    if length < 0:
        raise context.error(node.length.span, f"the array's length is negative ({length})")
    return ArrayType(element, length)


def _depth(context: Context, type: CType) -> int:
    depth = 0
    while isinstance(type, ArrayType | PointerType):
        depth += 1
        type = type.element if isinstance(type, ArrayType) else type.pointee
    return depth + (context.struct_depths.get(type, 0) if isinstance(type, StructType) else 0)


def _check_limits(context: Context, type: CType, span: Span) -> None:
    if _depth(context, type) > MAX_TYPE_DEPTH:
        raise context.error(span, f"the type is nested more than {MAX_TYPE_DEPTH} levels deep")
    if type.size > MAX_TYPE_BYTES:
        raise context.error(span, f"'{type}' is larger than the limit of {MAX_TYPE_BYTES:,} bytes")


def _find_tag(context: Context, tag: Token | None, *, here_only: bool) -> CType | None:
    for scope in context.scopes[-1:] if here_only else reversed(context.scopes):
        if tag and tag.text in scope.tags:
            return scope.tags[tag.text]
    return None


def _record(context: Context, node: syntax.Record, own: list[syntax.Attribute]) -> StructType:
    type = _find_tag(context, node.tag, here_only=node.members is not None)
    if type is None:
        type = StructType(node.tag.text if node.tag else ANONYMOUS, node.is_union)
        if node.tag:
            context.scopes[-1].tags[node.tag.text] = type
    if not isinstance(type, StructType) or type.is_union != node.is_union:
        raise context.error(node.span, "the tag was declared as a different kind of type")
    if node.members is not None:
        context.descend(node.span)
        _lay_out(context, type, node, own)
        context.ascend()
    return type


def _lay_out(
    context: Context, type: StructType, node: syntax.Record, own: list[syntax.Attribute]
) -> None:
    members: list[Member] = []
    paths: dict[str, tuple[Member, ...]] = {}
    size, strictest = 0, attributes.requested_alignment(context, own) or 1
    pragma = attributes.find(own, "pragma_pack")
    [cap] = attributes.integer_arguments(context, pragma, 1) if pragma else [0]
    fields = [each for group in node.members or () for each in _fields(context, group)]
    for number, (name, (held, qualifiers), marks, span) in enumerate(fields, 1):
        is_flexible = isinstance(held, ArrayType) and number == len(fields)
        if not (types.is_complete(held) or is_flexible) or held in (types.SAMPLER, *types.IMAGES):
            raise context.error(span, f"a member cannot have the type '{held}'")
        if qualifiers.space is not None:
            raise context.error(span, "a member cannot have an address space")
        is_packed = attributes.find(own + marks, "packed")
        alignment = 1 if is_packed else qualifiers.alignment or held.alignment
        alignment = max(alignment, attributes.requested_alignment(context, marks))
        alignment = min(alignment, cap or alignment)
        offset = 0 if type.is_union else _round_up(size, alignment)
        member = Member(name, held, offset, qualifiers.is_const, qualifiers.is_volatile)
        members.append(member)
        inner = (
            context.member_paths[held] if isinstance(held, StructType) and not name else {name: ()}
        )
        if repeated := inner.keys() & paths.keys():
            raise context.error(span, f"duplicate member '{min(repeated)}'")
        paths |= {each: (member, *path) for each, path in inner.items()}
        size, strictest = max(size, offset + held.size), max(strictest, alignment)
    if type.members is not None:
        raise context.error(node.span, f"redefinition of '{type}'")
    type.members = tuple(members)
    type.padded_size, type.strictest_alignment = _round_up(size, strictest), strictest
    context.member_paths[type] = paths
    context.struct_depths[type] = 1 + max(
        (_depth(context, each.type) for each in members if not isinstance(each.type, PointerType)),
        default=0,
    )
    _check_limits(context, type, node.span)


class _Field(NamedTuple):
    name: str
    type: QualifiedType
    attributes: list[syntax.Attribute]
    span: Span


def _fields(context: Context, node: syntax.Declaration) -> list[_Field]:
    specifiers = resolve_specifiers(context, node.specifiers)
    if specifiers.storage:
        raise context.error(node.span, f"a member cannot be '{min(specifiers.storage)}'")
    if not node.declarators and any(
        isinstance(each, syntax.Record) and not each.tag for each in node.specifiers
    ):
        return [_Field("", specifiers.base, specifiers.attributes, node.span)]
    return [
        _Field(
            declarator.name.text,
            derive(context, specifiers, declarator),
            specifiers.attributes + declarator.attributes,
            declarator.name.span,
        )
        for declarator, _ in node.declarators
        if declarator.name
    ]


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _enumeration(
    context: Context, node: syntax.Enumeration, own: list[syntax.Attribute]
) -> types.ScalarType:
    earlier = _find_tag(context, node.tag, here_only=node.enumerators is not None)
    name = f"enum {node.tag.text}" if node.tag else "enum"
    if node.enumerators is None:
        if not isinstance(earlier, types.ScalarType):
            raise context.error(node.span, f"'{name}' has not been defined")
        return earlier
    if earlier:
        raise context.error(node.span, f"redefinition of '{name}'")
    numbers = [-1]
    for enumerator, given in node.enumerators:
        number = numbers[-1] + 1
        if given:
            number = attributes.integer_constant(context, given, "an enumerator's value")
        numbers.append(number)
        holder = _holder(context, [number], enumerator.span, (types.INT, types.UINT))
        context.declare(enumerator.text, literal(holder, number, enumerator.span), enumerator.span)
    # As in clang, an enum without negative values is unsigned.
    small = (
        (types.UCHAR, types.CHAR, types.USHORT, types.SHORT)
        if attributes.find(own, "packed")
        else ()
    )
    type = _holder(context, numbers[1:], node.span, (*small, types.UINT, types.INT))
    if node.tag:
        context.scopes[-1].tags[node.tag.text] = type
    return type


def _holder(
    context: Context, numbers: list[int], span: Span, preferred: Sequence[types.ScalarType]
) -> types.ScalarType:
    for type in (*preferred, types.ULONG, types.LONG):
        lowest = -(1 << type.bits - 1) * type.is_signed
        if lowest <= min(numbers) and max(numbers) < lowest + (1 << type.bits):
            return type
    raise context.error(span, "no integer type can hold the enum's values")
