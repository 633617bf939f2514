"""A table of generic built-ins, which become overloads only when a kernel names them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple, TypeVar

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.generics import ALL_WIDTHS, Instance, resolve
from simtlab.frontend.opencl.builtins.overload import Emitter, Overload
from simtlab.frontend.opencl.features import Feature
from simtlab.ir.target import Target
from simtlab.ir.types import INT, AddressSpace, CType, ScalarType

# Takes a Call and then one operand for each parameter.
GenericEmitter = Callable[..., ir.Operand | None]
_Emitter = TypeVar("_Emitter", bound=GenericEmitter)


class _Declaration(NamedTuple):
    result: str
    parameters: tuple[str, ...]
    body: GenericEmitter | str
    scalars: Sequence[ScalarType]
    widths: Sequence[int]
    spaces: Sequence[AddressSpace]


class Family:
    def __init__(self, feature: Feature = Feature.NONE) -> None:
        self.feature = feature  # What a program must ask for, to have these
        self._declarations: dict[str, list[_Declaration]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._declarations

    def __iter__(self) -> Iterator[str]:
        return iter(self._declarations)

    def add(
        self,
        signature: str,
        body: GenericEmitter | str,
        scalars: Sequence[ScalarType] = (),
        widths: Sequence[int] = ALL_WIDTHS,
        spaces: Sequence[AddressSpace] = (AddressSpace.PRIVATE,),
    ) -> None:
        """Declare `gentype min(gentype, sgentype)` for each mix of scalar, width and space.

        Without `scalars`, the signature is not generic in type or width.
        """
        head, _, tail = signature.removesuffix(")").partition("(")
        result, name = head.rsplit(" ", 1)
        parameters = tuple(tail.split(", ")) if tail else ()
        if not scalars:
            scalars, widths = (INT,), (1,)
        declaration = _Declaration(result, parameters, body, scalars, widths, spaces)
        self._declarations.setdefault(name, []).append(declaration)

    def define(
        self,
        signature: str,
        scalars: Sequence[ScalarType] = (),
        widths: Sequence[int] = ALL_WIDTHS,
    ) -> Callable[[_Emitter], _Emitter]:
        """`add`, as a decorator of the emitter."""

        def register(emitter: _Emitter) -> _Emitter:
            self.add(signature, emitter, scalars, widths)
            return emitter

        return register

    def overloads(self, name: str, target: Target) -> tuple[Overload, ...]:
        # Keyed by parameters, because `gentype` and `sgentype` forms coincide for scalars.
        found: dict[tuple[CType, ...], Overload] = {}
        for declaration in self._declarations[name]:
            for choice in product(declaration.scalars, declaration.widths, declaration.spaces):
                overload = _instantiate(name, declaration, Instance(*choice), target)
                found.setdefault(overload.parameters, overload)
        return tuple(found.values())


def _instantiate(name: str, declared: _Declaration, instance: Instance, target: Target) -> Overload:
    result, *parameters = (
        resolve(spelling, instance, target.address_bits)
        for spelling in (declared.result, *declared.parameters)
    )
    body: Emitter | str
    if isinstance(declared.body, str):
        body = instance.substitute(declared.body)
    else:
        body = partial(_emit, declared.body, declared.parameters, instance, result)
    return Overload(name, result, tuple(parameters), body)


def _emit(
    emitter: GenericEmitter,
    parameters: Sequence[str],
    instance: Instance,
    result: CType,
    builder: ir.Builder,
    arguments: Sequence[ir.Operand],
) -> ir.Operand | None:
    """An `sgentype` argument reaches the emitter as a vector, so one emitter serves both forms."""
    operands = [
        builder.splat(argument, instance.width) if spelling == "sgentype" else argument
        for spelling, argument in zip(parameters, arguments, strict=True)
    ]
    return emitter(Call(builder, instance, result), *operands)


def operation(op: ir.Op) -> GenericEmitter:
    """The emitter of a built-in that is one instruction."""
    return lambda call, *operands: call.op(op, *operands)
