"""Chooses among the forms of an overloaded function, by clang's rules for OpenCL C."""

from collections.abc import Sequence
from enum import IntEnum, auto

from simtlab.frontend.opencl.semantics.constants import is_null
from simtlab.frontend.opencl.semantics.conversions import (
    EVENTS,
    drops_qualifiers,
    includes,
    promoted,
)
from simtlab.frontend.opencl.semantics.typed import Value
from simtlab.ir import types
from simtlab.ir.types import CType, PointerType, ScalarType, VectorType


class Fit(IntEnum):
    """How well an argument suits a parameter, best first."""

    EXACT = auto()
    ADDS_QUALIFIERS = auto()
    TO_GENERIC = auto()
    PROMOTION = auto()
    CONVERSION = auto()
    SCALAR_TO_VECTOR = auto()
    DROPS_QUALIFIERS = auto()
    OTHER_POINTEE = auto()


def best_forms(forms: Sequence[Sequence[CType]], arguments: Sequence[Value]) -> list[int]:
    """The positions of the forms that no other beats. One wins; several are ambiguous."""
    viable: dict[int, list[Fit]] = {}
    for position, parameters in enumerate(forms):
        if len(parameters) != len(arguments):
            continue
        fits = []
        for argument, parameter in zip(arguments, parameters, strict=True):
            if not (fit := _fit(argument, parameter)):
                break
            fits.append(fit)
        else:
            viable[position] = fits
    # A form that misuses a pointer is a last resort, however well its other parameters fit.
    misuse = {position: max([Fit.SCALAR_TO_VECTOR, *fits]) for position, fits in viable.items()}
    least = min(misuse.values(), default=None)
    viable = {position: fits for position, fits in viable.items() if misuse[position] == least}
    # Whatever beats a form also sorts before it.
    unbeaten: list[int] = []
    for position in sorted(viable, key=viable.__getitem__):
        if not any(_beats(viable[other], viable[position]) for other in unbeaten):
            unbeaten.append(position)
    return [] if least is Fit.OTHER_POINTEE and len(unbeaten) > 1 else unbeaten


def _beats(one: list[Fit], other: list[Fit]) -> bool:
    return one != other and all(a <= b for a, b in zip(one, other, strict=True))


def _fit(argument: Value, to: CType) -> Fit | None:
    source = argument.type
    if source == to:
        return Fit.EXACT
    if isinstance(to, PointerType):
        if is_null(argument):
            return Fit.CONVERSION
        return _pointer_fit(source, to) if isinstance(source, PointerType) else None
    if not isinstance(source, ScalarType):
        return Fit.CONVERSION if isinstance(source, PointerType) and to == types.BOOL else None
    if isinstance(to, VectorType):
        return Fit.SCALAR_TO_VECTOR
    if isinstance(to, ScalarType):
        is_promotion = promoted(source) == to or (source, to) == (types.FLOAT, types.DOUBLE)
        return Fit.PROMOTION if is_promotion else Fit.CONVERSION
    is_handle = is_null(argument) if to in EVENTS else to == types.SAMPLER and not source.is_float
    return Fit.CONVERSION if is_handle else None


def _pointer_fit(source: PointerType, to: PointerType) -> Fit | None:
    if not includes(to.space, source.space):
        return None
    if source.pointee != to.pointee and types.VOID not in (source.pointee, to.pointee):
        return Fit.OTHER_POINTEE
    if drops_qualifiers(source, to):
        return Fit.DROPS_QUALIFIERS
    if source.pointee != to.pointee:
        return Fit.CONVERSION
    return Fit.ADDS_QUALIFIERS if source.space is to.space else Fit.TO_GENERIC
