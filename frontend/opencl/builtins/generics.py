"""The specification's notation for generic signatures, which the tables and the prelude share.

For the instance float4:

    gentype     float4                  sgentype    float
    igentype    int4                    ugentype    uint4
    longn       long4, and so on for each scalar type
    truth       int4: the type of a comparison, which is int for every scalar
    anyspace    the instance's address space
    GEN_MAX     FLT_MAX, and so on for each limit of a floating-point type

These also stand within names, as in `convert_doublen`.
"""

import re
from functools import cache
from typing import NamedTuple

from simtlab.frontend.opencl.features import Feature
from simtlab.frontend.opencl.names import predefined_types
from simtlab.ir import types
from simtlab.ir.types import AddressSpace, CType, ScalarType

NUMBERS = (*types.INTEGERS, *types.FLOATS)
ALL_WIDTHS = (1, *types.VECTOR_WIDTHS)
WRITABLE_SPACES = (
    AddressSpace.GLOBAL,
    AddressSpace.LOCAL,
    AddressSpace.PRIVATE,
    AddressSpace.GENERIC,
)
SCALARS_BY_NAME = {scalar.name: scalar for scalar in NUMBERS}

_KEYWORD_TYPES = {str(ctype): ctype for ctype in (types.VOID, types.BOOL, *NUMBERS)}
_LIMIT_PREFIXES = {16: "HALF_", 32: "FLT_", 64: "DBL_"}
_PLACEHOLDER = re.compile(
    r"(?<![a-z])(?:[siu]?gentype|truth|anyspace|(?:u?(?:char|short|int|long)|half|float|double)n)"
    r"(?![a-z])|\bGEN_"
)


class Instance(NamedTuple):
    """One choice of what the generic names stand for."""

    scalar: ScalarType
    width: int = 1
    space: AddressSpace = AddressSpace.PRIVATE

    def substitute(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._meaning(match[0]), text)

    def _meaning(self, placeholder: str) -> str:
        suffix = width_suffix(self.width)
        match placeholder:
            case "gentype":
                return f"{self.scalar}{suffix}"
            case "sgentype":
                return self.scalar.name
            case "truth" if self.width == 1:
                return "int"
            case "igentype" | "ugentype" | "truth":
                signed = placeholder != "ugentype"
                return f"{types.integer_type(self.scalar.bits, signed=signed)}{suffix}"
            case "anyspace":
                return str(self.space)
            case "GEN_":
                return _LIMIT_PREFIXES[self.scalar.bits]
        return placeholder.removesuffix("n") + suffix


def is_generic(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def width_suffix(width: int) -> str:
    return "" if width == 1 else str(width)


@cache
def resolve(spelling: str, instance: Instance, address_bits: int) -> CType:
    """The type that a spelling such as `const global gentype *` has in one instance."""
    *qualifiers, name = instance.substitute(spelling).replace("*", " ").split()
    ctype = _named_type(name, address_bits)
    if "*" not in spelling:
        return ctype
    (space,) = (space for space in AddressSpace if str(space) in qualifiers)
    return types.PointerType(
        ctype, space, address_bits, "const" in qualifiers, "volatile" in qualifiers
    )


def _named_type(name: str, address_bits: int) -> CType:
    return _KEYWORD_TYPES.get(name) or predefined_types(address_bits, Feature.ALL)[name]
