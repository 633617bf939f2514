"""OpenCL C's built-in functions, as overloads for the type checker.

Those that take a few instructions are tables of emitters, one module to a family. The rest are
OpenCL C in the `prelude` folder. Names that start with `__simtlab_` serve the prelude alone.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module

from simtlab.frontend.opencl.builtins import myriad
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.frontend.opencl.builtins.overload import Overload
from simtlab.frontend.opencl.builtins.unsupported import unsupported_reason
from simtlab.frontend.opencl.features import Feature, needs
from simtlab.ir import BuiltinCall, Form, Op
from simtlab.ir.target import Target

__all__ = [
    "VPU_INTRINSICS",
    "Overload",
    "describe_call",
    "names",
    "overloads",
    "unavailable_reason",
]

VPU_INTRINSICS = frozenset({*myriad.DMA, *myriad.SHAVE})
MATH_FUNCTIONS = frozenset({
    *(op.mnemonic for op in Op if op.form is Form.LIBRARY),
    "sqrt", "rsqrt", "recip", "divide", "exp10", "acospi", "asinpi", "atanpi", "atan2pi", "sinpi",
    "cospi", "tanpi", "sincos", "fract", "modf", "ilogb", "frexp", "ldexp", "lgamma_r", "nextafter",
    "pown", "powr", "rootn", "remquo",
})  # fmt: skip

# Searched in this order, so that most kernels load only the first few.
_FAMILY_MODULES = (
    "work_items",
    "common",
    "integer",
    "math",
    "memory",
    "conversions",
    "relational",
    "prelude",
    "images",
    "sub_groups",
    "atomics",
    "work_groups",
    "dot_products",
    "bit_fields",
)
_IN_TWO_FAMILIES = ("dot",)


def _families(target: Target, features: Feature) -> Iterator[Family]:
    if target.has_dma:
        yield myriad.DMA
    if target.has_shave_builtins:
        yield myriad.SHAVE
    for module in _FAMILY_MODULES:
        family = import_module(f"{__name__}.{module}").FAMILY
        if family.feature in features:
            yield family


@cache
def overloads(name: str, target: Target, features: Feature = Feature.ALL) -> Sequence[Overload]:
    """Every form of the built-in `name`, or nothing if the program has no such function."""
    found: list[Overload] = []
    for family in _families(target, features):
        if name in family:
            found += family.overloads(name, target)
            if name not in _IN_TWO_FAMILIES:
                break
    return found


def names(target: Target, features: Feature = Feature.ALL) -> list[str]:
    """The built-ins that a kernel may call."""
    every_name = {name for family in _families(target, features) for name in family}
    return sorted(name for name in every_name if not name.startswith("__simtlab_"))


def unavailable_reason(name: str, target: Target) -> str | None:
    """A whole diagnostic, if an undeclared name is a built-in elsewhere."""
    if name in myriad.DMA and not target.has_dma:
        return _needs(name, "a DMA engine", "has_dma")
    if name in myriad.SHAVE and not target.has_shave_builtins:
        return _needs(name, "the SHAVE built-ins", "has_shave_builtins")
    for family in _families(target, Feature.ALL):
        if name in family:
            return needs(f"'{name}'", family.feature)
    return unsupported_reason(name)


def _needs(name: str, feature: str, setting: str) -> str:
    return (
        f"'{name}' needs a machine with {feature}: "
        f"use --machine myriad, or add the feature to this one with --set {setting}=true"
    )


def describe_call(name: str, text: str = "", shown_as: str | None = None) -> BuiltinCall:
    """What the simulator is told of a call, so that it need not know names."""
    plain = name.removeprefix("native_").removeprefix("half_")
    return BuiltinCall(
        shown_as or name,
        text,
        math=plain if plain in MATH_FUNCTIONS else None,
        is_approximate=plain != name,
        is_transparent=name.startswith("vload"),
    )
