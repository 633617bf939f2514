"""What the type checker is told about one form of a built-in function."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.types import CType

Emitter = Callable[[ir.Builder, Sequence[ir.Operand]], ir.Operand | None]


class Overload(NamedTuple):
    """Arguments are converted to `parameters`, scalars widening to vectors, before `body` runs.

    `body` either emits straight-line IR, or is OpenCL C text that defines one function with these
    parameters and result, under any name. That text is compiled apart from the user's macros and
    declarations, may call other built-ins, and is inlined at its caller's location.
    """

    name: str
    result: CType
    parameters: tuple[CType, ...]
    body: Emitter | str
