"""Initialisers, with designators and omitted braces (C99 6.7.8), and vector literals."""

from collections.abc import Sequence

from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.semantics.attributes import integer_constant
from simtlab.frontend.opencl.semantics.constants import literal, shuffle
from simtlab.frontend.opencl.semantics.context import Context
from simtlab.frontend.opencl.semantics.conversions import assignable
from simtlab.frontend.opencl.semantics.literals import string_bytes, string_items
from simtlab.frontend.opencl.semantics.places import member_path
from simtlab.frontend.opencl.semantics.typed import Item, Value
from simtlab.frontend.opencl.tokens import Token
from simtlab.ir import types
from simtlab.ir.spans import Span
from simtlab.ir.types import ArrayType, CType, StructType, VectorType

_PURPOSE = "in an initialiser"


def vector_from(context: Context, type: VectorType, parts: Sequence[Value], span: Span) -> Value:
    """The vector whose components are those of `parts`, end to end."""
    converted = []
    for part in parts:
        wanted = types.vector_of(type.element, types.width_of(part.type))
        converted.append(assignable(context, part, wanted, "in a vector literal", part.span))
    count = sum(types.width_of(part.type) for part in parts)
    if count != type.width:
        raise context.error(span, f"'{type}' takes {type.width} components, not {count}")
    return shuffle(type, span, range(count), *converted)


def initialise(context: Context, type: CType, node: syntax.Initialiser) -> tuple[CType, list[Item]]:
    """The pieces of the initial value, and the type, which `[]` leaves to the initialiser."""
    filler = _Filler(context)
    length = filler.fill(type, 0, node)
    if isinstance(type, ArrayType) and type.length is None:
        type = ArrayType(type.element, length)
    return type, filler.items


class _Level:
    """A position within an array, struct or union."""

    def __init__(self, type: CType, offset: int) -> None:
        assert isinstance(type, ArrayType | StructType)
        self.type = type
        self.offset = offset
        self.position = 0

    @property
    def is_full(self) -> bool:
        if isinstance(self.type, ArrayType):
            return self.type.length is not None and self.position >= self.type.length
        return self.position >= len(self.type.members or ())

    @property
    def current(self) -> tuple[CType, int]:
        if isinstance(self.type, ArrayType):
            return self.type.element, self.offset + self.position * self.type.element.size
        member = (self.type.members or ())[self.position]
        return member.type, self.offset + member.offset

    def advance(self) -> None:
        self.position += 1
        if isinstance(self.type, StructType) and self.type.is_union:
            self.position = len(self.type.members or ())


class _Filler:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.items: list[Item] = []
        self._end = 0  # Of the furthest item

    def fill(self, type: CType, offset: int, node: syntax.Initialiser) -> int:
        """Initialise one whole object. For an array, the result is how many elements it needs."""
        if types.is_aggregate(type) and offset < self._end:  # A designator has gone back.
            self.items.append(Item(offset, type.size, None))
        if isinstance(type, ArrayType) and (string := _string_for(type, node)):
            return self._fill_string(type, offset, string)
        if not isinstance(node, syntax.Braces):
            if isinstance(type, ArrayType):
                raise self.context.error(node.span, "an array's initialiser needs braces")
            self._add(type, offset, self.context.value(node))
            return 1
        self.context.descend(node.span)
        length = 1
        if types.is_aggregate(type):
            length = self._fill_aggregate(type, offset, node)
        else:
            self._fill_number(type, offset, node)
        self.context.ascend()
        return length

    def _add(self, type: CType, offset: int, value: Value) -> None:
        value = assignable(self.context, value, type, _PURPOSE, value.span)
        self.items.append(Item(offset, type.size, value))
        self._end = max(self._end, offset + type.size)

    def _fill_string(self, type: ArrayType, offset: int, node: syntax.String) -> int:
        data = string_bytes(self.context, node)
        if type.length is not None and len(data) > type.length:
            self.context.warn(node.span, f"the string is too long for '{type}'")
        self.items += string_items(data[: type.length], offset, node.span)
        self._end = max(self._end, offset + len(data))
        return len(data) + 1

    def _fill_number(self, type: CType, offset: int, node: syntax.Braces) -> None:
        """A scalar or vector in braces."""
        entries = [each for each in node.items if not isinstance(each, syntax.Designated)]
        if len(entries) < len(node.items):
            raise self.context.error(node.span, f"'{type}' cannot take a designator")
        if not entries:
            self._add(type, offset, literal(type, 0, node.span))
        elif isinstance(type, VectorType):
            parts = [self._vector_part(type, entry) for entry in entries]
            self._add(type, offset, vector_from(self.context, type, parts, node.span))
        else:
            if len(entries) > 1:
                self.context.warn(entries[1].span, f"excess elements for '{type}' are ignored")
            self.fill(type, offset, entries[0])

    def _vector_part(self, type: VectorType, node: syntax.Initialiser) -> Value:
        if not isinstance(node, syntax.Braces):
            return self.context.value(node)
        _, [item] = initialise(self.context, type.element, node)
        assert item.value
        return item.value

    def _fill_aggregate(self, type: CType, offset: int, node: syntax.Braces) -> int:
        # The object, then the parts within it whose braces were left out
        levels = [_Level(type, offset)]
        length = 0
        for entry in node.items:
            if isinstance(entry, syntax.Designated):
                del levels[1:]
                self._designate(levels, entry.path)
                entry = entry.value
            while len(levels) > 1 and levels[-1].is_full:
                levels.pop()
                levels[-1].advance()
            if levels[-1].is_full:
                self.context.warn(entry.span, f"excess elements for '{type}' are ignored")
                continue
            length = max(length, levels[0].position + 1)
            self._fill_next(levels, entry)
            levels[-1].advance()
        return length

    def _fill_next(self, levels: list[_Level], node: syntax.Initialiser) -> None:
        """Without braces, go down to the first part that can take the expression."""
        value: Value | None = None
        while True:
            type, offset = levels[-1].current
            if isinstance(type, ArrayType) and type.length is None:
                raise self.context.error(node.span, "a flexible array takes no initialiser")
            if isinstance(node, syntax.Braces) or _string_for(type, node):
                self.fill(type, offset, node)
                return
            value = value or self.context.value(node)
            if value.type == type or not types.is_aggregate(type):
                self._add(type, offset, value)
                return
            levels.append(_Level(type, offset))
            if levels[-1].is_full:
                raise self.context.error(node.span, f"the empty '{type}' needs braces of its own")

    def _designate(self, levels: list[_Level], path: Sequence[syntax.Designator]) -> None:
        type: CType = levels[0].type
        offset = levels.pop().offset
        for designator in path:
            for position in positions_of(self.context, type, designator):
                levels.append(_Level(type, offset))
                levels[-1].position = position
                if position < 0 or levels[-1].is_full:
                    raise self.context.error(designator.span, f"{position} is outside '{type}'")
                type, offset = levels[-1].current


def positions_of(context: Context, type: CType, designator: syntax.Designator) -> list[int]:
    """The index that a designator names, or the numbers of the members that lead to its name."""
    if not isinstance(designator, Token):
        if not isinstance(type, ArrayType):
            raise context.error(designator.span, f"'{type}' is not an array")
        return [integer_constant(context, designator, "a designator's index")]
    positions = []
    for member in member_path(context, type, designator):
        assert isinstance(type, StructType) and type.members
        positions.append(type.members.index(member))
        type = member.type
    return positions


def offset_of(context: Context, type: CType, path: Sequence[syntax.Designator]) -> int:
    offset = 0
    for designator in path:
        for position in positions_of(context, type, designator):
            level = _Level(type, offset)
            level.position = position
            type, offset = level.current
    return offset


def _string_for(type: CType, node: syntax.Initialiser | syntax.Designated) -> syntax.String | None:
    """The string, if `node` is one and can fill a `type`."""
    if not (isinstance(type, ArrayType) and type.element in (types.CHAR, types.UCHAR)):
        return None
    if isinstance(node, syntax.Braces) and len(node.items) == 1:
        node = node.items[0]
    while isinstance(node, syntax.Parenthesised):
        node = node.inner
    return node if isinstance(node, syntax.String) else None
