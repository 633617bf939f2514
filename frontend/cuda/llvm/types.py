"""LLVM's types, as the C types that the importer takes."""

import re

from simtlab.frontend.cuda.llvm.listing import Listing, Tokens, UnsupportedError, symbol_of
from simtlab.frontend.importer.form import struct_of
from simtlab.frontend.limits import MAX_TYPE_BYTES
from simtlab.ir import types
from simtlab.ir.types import AddressSpace, CType

SPACES = {
    0: AddressSpace.GENERIC,
    1: AddressSpace.GLOBAL,
    3: AddressSpace.LOCAL,
    4: AddressSpace.CONSTANT,
}
POINTER = types.PointerType(types.VOID, AddressSpace.GENERIC, 64)

_SCALARS: dict[str, CType] = {
    "void": types.VOID,
    "i1": types.BOOL,
    "i8": types.CHAR,
    "i16": types.SHORT,
    "i32": types.INT,
    "i64": types.LONG,
    "half": types.HALF,
    "float": types.FLOAT,
    "double": types.DOUBLE,
}
_START = re.compile(r"i\d+|void|half|b?float|double|x86_fp80|fp128|ptr|metadata|[\[<{]|<\{|%.*")


class Types:
    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._named: dict[str, CType] = {}
        self._unnamed: dict[tuple[object, ...], CType] = {}

    def read(self, tokens: Tokens) -> CType:
        if tokens.next in _SCALARS:
            return _SCALARS[tokens.take()]
        if tokens.accept("ptr"):
            return types.PointerType(types.VOID, read_space(tokens), POINTER.bits)
        with self._listing.nested():
            type = self._compound(tokens)
        if type.size > MAX_TYPE_BYTES:
            raise UnsupportedError(f"a type of more than {MAX_TYPE_BYTES:,} bytes")
        return type

    def read_after_flags(self, tokens: Tokens) -> tuple[CType, set[str]]:
        flags = set()
        while not _START.fullmatch(tokens.next):
            flags.add(tokens.take())
            tokens.skip_parentheses()
        return self.read(tokens), flags

    def _compound(self, tokens: Tokens) -> CType:
        if tokens.next.startswith("%"):
            return self._by_name(tokens.take())
        if tokens.next in ("{", "<{"):
            is_packed = tokens.next == "<{"
            parts = tokens.items(tokens.next, lambda: self.read(tokens))
            made = struct_of("", parts, is_packed=is_packed)
            return self._unnamed.setdefault((is_packed, *parts), made)
        if tokens.next in ("[", "<"):
            return self._sequence(tokens)
        if re.fullmatch(r"i\d+", tokens.next):
            raise UnsupportedError(f"an integer of {tokens.next[1:]} bits")
        if _START.fullmatch(tokens.next):
            raise UnsupportedError(f"the type {tokens.next}")
        raise tokens.error("a type")

    def _sequence(self, tokens: Tokens) -> CType:
        is_array = tokens.take() == "["
        length = tokens.integer()
        tokens.expect("x")
        element = self.read(tokens)
        tokens.expect("]" if is_array else ">")
        if is_array and 0 <= length <= MAX_TYPE_BYTES:
            return types.ArrayType(element, length)
        if (
            is_array
            or not isinstance(element, types.ScalarType)
            or length not in types.VECTOR_WIDTHS
        ):
            raise UnsupportedError(
                f"{'an array' if is_array else 'a vector'} of {length} {element}"
            )
        return types.VectorType(element, length)

    def _by_name(self, name: str) -> CType:
        if name not in self._named:
            tokens = self._listing.tokens(name)
            tokens.expect("type")
            is_packed = tokens.next == "<{"
            parts = []
            if tokens.next != "opaque":
                parts = tokens.items("<{" if is_packed else "{", lambda: self.read(tokens))
            shown = symbol_of(name).partition(".")[2]  # struct.Name
            self._named[name] = struct_of(shown, parts, is_packed=is_packed)
        return self._named[name]


def read_space(tokens: Tokens) -> AddressSpace:
    if not tokens.accept("addrspace"):
        return AddressSpace.GENERIC
    numbers = tokens.items("(", tokens.integer)
    if len(numbers) != 1 or numbers[0] not in SPACES:
        raise UnsupportedError(f"the address space {numbers}")
    return SPACES[numbers[0]]
