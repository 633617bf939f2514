"""The built-in library, for front ends that read other languages."""

from collections.abc import Sequence
from functools import cache

from simtlab import ir
from simtlab.frontend.opencl import builtins
from simtlab.frontend.opencl.lowering.functions import emit_builtin
from simtlab.ir.target import Target
from simtlab.ir.types import VOID, AddressSpace, CType, PointerType


class NoSuchBuiltinError(LookupError):
    """The library has no function of that name for those types."""


def call_builtin(
    builder: ir.Builder,
    name: str,
    operands: Sequence[ir.Operand],
    ctypes: Sequence[CType],
    shown_as: str | None = None,
) -> ir.Operand | None:
    """Emit OpenCL C's function `name`, in the form whose parameters have the types `ctypes`.

    It may start new blocks, or be a Call. Messages name it `shown_as`.
    """
    overload = find_builtin(name, ctypes, builder.target)
    call = builtins.describe_call(name, f"{shown_as or name}()", shown_as)
    return emit_builtin(builder, overload, operands, call)


def find_builtin(name: str, ctypes: Sequence[CType], target: Target) -> builtins.Overload:
    overload = _forms(name, target).get(_unqualified(ctypes))
    if overload is None:  # A generic parameter takes a pointer to any space.
        forms = _forms(name, target).values()
        overload = next((each for each in forms if _takes(each.parameters, ctypes)), None)
    if overload is None:
        raise NoSuchBuiltinError(f"{name}({', '.join(map(str, ctypes))})")
    return overload


@cache
def _forms(name: str, target: Target) -> dict[tuple[object, ...], builtins.Overload]:
    return {_unqualified(each.parameters): each for each in builtins.overloads(name, target)}


def _takes(parameters: Sequence[CType], ctypes: Sequence[CType]) -> bool:
    def fits(parameter: CType, ctype: CType) -> bool:
        if isinstance(parameter, PointerType) and isinstance(ctype, PointerType):
            is_reached = parameter.space in (ctype.space, AddressSpace.GENERIC)
            return is_reached and parameter.pointee in (ctype.pointee, VOID)
        return parameter == ctype

    return len(parameters) == len(ctypes) and all(map(fits, parameters, ctypes))


def _unqualified(ctypes: Sequence[CType]) -> tuple[object, ...]:
    return tuple((t.space, t.pointee) if isinstance(t, PointerType) else t for t in ctypes)
