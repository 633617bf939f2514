"""Constant values."""

import re
import struct
from abc import ABC, abstractmethod

from simtlab import ir
from simtlab.frontend.cuda.llvm.listing import Tokens, UnsupportedError, string_bytes
from simtlab.frontend.cuda.llvm.types import Types
from simtlab.frontend.importer import form
from simtlab.ir import types
from simtlab.ir.types import CType

# These are written like instructions, with their operands in parentheses.
EXPRESSIONS = frozenset(
    [
        "getelementptr",
        "addrspacecast",
        "bitcast",
        "inttoptr",
        "ptrtoint",
        "add",
        "sub",
        "xor",
        "trunc",
    ]
)
WORDS = frozenset(["true", "false", "null", "undef", "poison", "zeroinitializer", "splat"])


class Constants(ABC):
    def __init__(self, types: Types) -> None:
        self.types = types

    @abstractmethod
    def named(self, name: str, type: CType) -> form.Value:
        """The value of an @name or %name."""

    def typed_value(self, tokens: Tokens) -> form.Value:
        return self.value(tokens, self.types.read(tokens))

    def value(self, tokens: Tokens, type: CType) -> form.Value:
        token = tokens.next
        if token.startswith(("%", "@")):
            return self.named(tokens.take(), type)
        if token in EXPRESSIONS or token in ("[", "{", "<", "<{", "splat"):
            with tokens.listing.nested():
                read = self.expression if token in EXPRESSIONS else self._composite
                return read(tokens, type)
        tokens.take()
        if token in ("undef", "poison"):
            return form.Undefined(type)
        if isinstance(type, types.ScalarType | types.PointerType):
            if (bits := _bits(token, type)) is not None:
                return form.Number(type, bits)
        elif token == "zeroinitializer":
            return form.Data(type)
        elif token.startswith('c"') and len(content := string_bytes(token)) == type.size:
            return form.Data(type, content)
        raise tokens.error(f"a constant of {type}, not {token[:40]},")

    def _composite(self, tokens: Tokens, type: CType) -> form.Value:
        is_splat = tokens.accept("splat")
        parts = tokens.items("(" if is_splat else tokens.next, lambda: self.typed_value(tokens))
        parts *= types.width_of(type) if is_splat else 1
        match type:
            case types.ArrayType(element, count) | types.VectorType(element, count):
                fits = len(parts) == count and all(part.type == element for part in parts)
            case types.StructType():
                fits = [part.type for part in parts] == [each.type for each in type.members or ()]
            case _:
                fits = False
        if not fits:
            raise tokens.error(f"the parts of a {type}")
        return form.Composite(type, tuple(parts))

    def expression(self, tokens: Tokens, type: CType) -> form.Value:
        """Outside a function, it must come to an address."""
        operation = tokens.take()
        while not tokens.accept("("):
            if tokens.take() == "inrange":
                tokens.skip_parentheses()
        offset = 0
        if operation == "getelementptr":
            pointee = self.types.read(tokens)
            tokens.expect(",")
            start = self.typed_value(tokens)
            offset = self._offset(tokens, types.ArrayType(pointee, None))
        else:
            start = self.typed_value(tokens)
            if not tokens.accept("to"):
                raise UnsupportedError("an initialiser that computes with an address")
            self.types.read(tokens)
        tokens.expect(")")
        if isinstance(type, types.PointerType) and isinstance(start, form.Address):
            return form.Address(type, start.variable, start.offset + offset)
        if isinstance(type, types.PointerType) and isinstance(start, form.Number):
            return form.Number(type, (start.bits + offset) % (1 << type.bits))
        raise UnsupportedError("an initialiser that computes with an address")

    def _offset(self, tokens: Tokens, type: CType) -> int:
        offset = 0
        while tokens.accept(","):
            self.types.read(tokens)
            type, distance = part_of(type, tokens.integer(), tokens)
            offset += distance
        return offset


def part_of(type: CType, index: int, tokens: Tokens) -> tuple[CType, int]:
    """The type and offset of a member or element."""
    if isinstance(type, types.StructType) and type.members and 0 <= index < len(type.members):
        return type.members[index].type, type.members[index].offset
    if isinstance(type, types.ArrayType | types.VectorType):
        return type.element, index * type.element.size
    raise tokens.error(f"an index into a {type}")


def _bits(token: str, type: types.ScalarType | types.PointerType) -> int | None:
    if token in ("zeroinitializer", "null", "false"):
        return 0
    if isinstance(type, types.PointerType):
        return None
    if not type.is_float:
        digits = "1" if token == "true" else token
        modulus = 2 if type == types.BOOL else 1 << type.bits
        return int(digits) % modulus if re.fullmatch(r"-?[0-9]{1,20}", digits) else None
    if re.fullmatch(r"0xH[0-9A-F]{4}", token):
        return int(token[3:], 16)
    if re.fullmatch(r"0x[0-9A-F]{1,16}", token):  # The bits of a double, whatever the type
        (number,) = struct.unpack(">d", bytes.fromhex(token[2:].zfill(16)))
    elif re.fullmatch(r"-?[0-9]+\.[0-9]*(e[-+][0-9]+)?", token):
        number = float(token)
    else:
        return None
    return ir.to_bits(ir.type_of(type).scalar, number)
