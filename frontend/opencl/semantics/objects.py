"""Gives objects their initial values: variables, strings and compound literals."""

from simtlab.frontend.limits import MAX_VARIABLE_BYTES
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.constants import static_address
from simtlab.frontend.opencl.semantics.context import Context
from simtlab.frontend.opencl.semantics.declarators import resolve_type_name
from simtlab.frontend.opencl.semantics.initialisers import initialise
from simtlab.frontend.opencl.semantics.places import variable
from simtlab.frontend.opencl.semantics.typed import Item, Literal, Place, Qualifiers, Symbol
from simtlab.ir import types
from simtlab.ir.types import AddressSpace

_NAME_LENGTH = 24


def define(context: Context, symbol: Symbol, node: syntax.Initialiser | None) -> typed.Declare:
    items = None
    if node and (types.is_complete(symbol.type) or isinstance(symbol.type, types.ArrayType)):
        symbol.type, items = initialise(context, symbol.type, node)
    if not types.is_complete(symbol.type):
        raise context.error(symbol.span, f"'{symbol.name}' has the incomplete type '{symbol.type}'")
    if symbol.space is AddressSpace.GLOBAL:
        # Only the names that other translation units can see are unique.
        is_exported = symbol.name.isidentifier() and not symbol.is_static
        own = f"@{next(iter(context.sources.texts))}#{next(context.serial_numbers)}"
        symbol.host_name = symbol.name + ("" if is_exported else own)
    size = symbol.type.size
    if symbol.is_lasting:
        symbol.contents = [piece for item in items or () for piece in _static(context, item)]
        size = context.constant_bytes = context.constant_bytes + size
    elif items and context.function:
        context.function.size += len(items)
    if size > MAX_VARIABLE_BYTES:
        message = (
            f"'{symbol.name}' brings its memory past the limit of {MAX_VARIABLE_BYTES:,} bytes"
        )
        raise context.error(symbol.span, message)
    if items and symbol.is_fixed and not symbol.qualifiers.is_volatile:
        value = items[0].value
        if isinstance(value, Literal) and not types.is_aggregate(symbol.type):
            symbol.constant = value
    return typed.Declare(symbol, items)


def _static(context: Context, item: Item) -> list[Item]:
    """The item as constants and addresses, which is all that a program's memory can start with."""
    value = item.value
    if value is None or isinstance(value, Literal):
        return [item]
    if isinstance(value.type, types.PointerType) and static_address(value):
        return [item]
    # Like clang, allow a copy of another constant, or of a part of one.
    source = static_address(value.place) if isinstance(value, typed.Read) else None
    if source and source.symbol and source.symbol.is_fixed and source.symbol.contents is not None:
        start, end = source.offset, source.offset + item.size
        pieces = [p for p in source.symbol.contents if p.offset < end and start < p.offset + p.size]
        is_inside = start >= 0 and end <= source.symbol.type.size
        if is_inside and all(start <= piece.offset <= end - piece.size for piece in pieces):
            moved = [piece._replace(offset=piece.offset - start + item.offset) for piece in pieces]
            return [item._replace(value=None), *moved]
    raise context.error(
        value.span, "constant and global memory need an initialiser known at compile time"
    )


def string(context: Context, node: syntax.String) -> Place:
    name = node.pieces[0].text
    name = name if len(name) <= _NAME_LENGTH else f'{name[:_NAME_LENGTH]}..."'
    type = types.ArrayType(types.CHAR, None)
    symbol = Symbol(name, type, Qualifiers(AddressSpace.CONSTANT), node.span)
    define(context, symbol, node)
    return variable(symbol, node.span)


def compound_literal(context: Context, node: syntax.CompoundLiteral) -> Place | typed.Value:
    type, qualifiers = resolve_type_name(context, node.type_name)
    if context.function is None:
        is_global = context.is_version_2 and qualifiers.space is not AddressSpace.CONSTANT
        qualifiers = qualifiers._replace(
            space=AddressSpace.GLOBAL if is_global else AddressSpace.CONSTANT
        )
    elif qualifiers.space in (AddressSpace.GLOBAL, AddressSpace.LOCAL):
        raise context.error(node.span, f"a compound literal cannot be in {qualifiers.space} memory")
    symbol = Symbol(f"({type}){{...}}", type, qualifiers, node.span)
    declaration = define(context, symbol, node.braces)
    if symbol.is_lasting:
        place = variable(symbol, node.span)
    else:
        place = Place(symbol.type, node.span, declaration, qualifiers, symbol.name)
    match declaration.items:
        case [Item(value=Literal() as known)] if not types.is_aggregate(type):
            symbol.constant = known
    return place
