"""The built-in library, for front ends that read other languages."""

from collections.abc import Sequence
from functools import cache

from simtlab import ir
from simtlab.frontend.opencl import builtins
from simtlab.frontend.opencl.lowering.functions import emit_builtin
from simtlab.ir.target import Target
from simtlab.ir.types import CType, PointerType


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
    if overload is None:
        raise NoSuchBuiltinError(f"{name}({', '.join(map(str, ctypes))})")
    return overload


@cache
def _forms(name: str, target: Target) -> dict[tuple[object, ...], builtins.Overload]:
    return {_unqualified(each.parameters): each for each in builtins.overloads(name, target)}


def _unqualified(ctypes: Sequence[CType]) -> tuple[object, ...]:
    return tuple((t.space, t.pointee) if isinstance(t, PointerType) else t for t in ctypes)
