"""What every part of the type checker shares: scopes, the target and diagnostics."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from simtlab.base.errors import CompileError
from simtlab.base.spelling import suggest
from simtlab.frontend.limits import MAX_NESTING
from simtlab.frontend.opencl.builtins.overload import Overload
from simtlab.frontend.opencl.features import Feature, needs
from simtlab.frontend.opencl.options import Options
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.typed import Function, Qualifiers, Symbol
from simtlab.frontend.sources import Sources
from simtlab.ir import types
from simtlab.ir.spans import Span
from simtlab.ir.target import Target
from simtlab.ir.types import AddressSpace, CType


class QualifiedType(NamedTuple):
    type: CType
    qualifiers: Qualifiers = Qualifiers()


# A variable, an enumerator, a typedef, or the functions of one name
Meaning = Symbol | typed.Literal | QualifiedType | list[Function]


class Scope:
    def __init__(self) -> None:
        self.names: dict[str, Meaning] = {}
        # An enum's tag stands for its integer type.
        self.tags: dict[str, types.StructType | types.ScalarType] = {}


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    guess = suggest(name, list(candidates))
    return f"; did you mean '{guess}'?" if guess else ""


class Context(ABC):
    """Types, expressions and statements hold one another, and meet in the abstract methods."""

    def __init__(self, target: Target, options: Options, sources: Sources) -> None:
        self.target = target
        self.options = options
        self.sources = sources
        self.size_type = types.integer_type(target.address_bits, signed=False)
        self.offset_type = types.integer_type(target.address_bits, signed=True)
        self.unit = typed.Unit([], [], options)
        self.features = Feature.NONE  # Until the unit's pragmas are known
        self.scopes = [Scope(), Scope()]  # Predefined types, then the program's own names
        self.function: Function | None = None
        self.locals: list[Symbol] = []  # Of the current function, so far
        self.struct_depths: dict[types.StructType, int] = {}
        # For each struct and name: the member, after any anonymous members around it
        self.member_paths: dict[types.StructType, dict[str, tuple[types.Member, ...]]] = {}
        self.resolved_calls: dict[object, Function | Overload] = {}
        self.integers: dict[str, typed.Literal] = {}  # Those read so far, by their spelling
        self.externals: dict[str, Symbol] = {}  # Program variables, in whichever scope declared
        self.constant_bytes = 0
        self.may_alias = False  # That attribute has been seen.
        self.serial_numbers = count()
        self._depth = 0

    @abstractmethod
    def expression(self, node: syntax.Expression) -> typed.Place | typed.Value: ...

    @abstractmethod
    def value(self, node: syntax.Expression) -> typed.Value:
        """The expression with a place read, or an array turned into a pointer."""

    @abstractmethod
    def statement_expression(self, node: syntax.StatementExpression) -> typed.Value: ...

    def error(self, span: Span, message: str) -> CompileError:
        return self.sources.error(span, message)

    def warn(self, span: Span, message: str) -> None:
        self.sources.warn(span, message)

    @property
    def is_version_2(self) -> bool:
        """Whether the language is OpenCL C 2.0 or later."""
        return Feature.VERSION_2 in self.features

    def require_version_2(self, span: Span, what: str) -> None:
        if not self.is_version_2:
            raise self.error(span, needs(what))

    def text_of(self, extent: syntax.Extent) -> str:
        first, last = extent
        return self.sources.text_between(first.span, last.span)

    def declared_pointer_to(self, type: CType, qualifiers: Qualifiers) -> types.PointerType:
        """Since OpenCL C 2.0, a pointer that names no address space is generic."""
        if qualifiers.space is None and self.is_version_2:
            qualifiers = qualifiers._replace(space=AddressSpace.GENERIC)
        return self.pointer_to(type, qualifiers)

    def pointer_to(self, type: CType, qualifiers: Qualifiers) -> types.PointerType:
        return types.PointerType(
            type,
            qualifiers.space or AddressSpace.PRIVATE,
            self.target.address_bits,
            qualifiers.is_const,
            qualifiers.is_volatile,
            qualifiers.alignment,
        )

    def descend(self, span: Span) -> None:
        """Count a level of nesting, until `ascend`."""
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.error(span, f"the code is nested more than {MAX_NESTING} levels deep")
        if function := self.function:
            function.size += 1
            if self._depth > function.depth:
                function.depth = self._depth

    def ascend(self) -> None:
        self._depth -= 1

    def open_scope(self) -> None:
        self.scopes.append(Scope())

    def close_scope(self, end: Span) -> None:
        for meaning in self.scopes.pop().names.values():
            if isinstance(meaning, Symbol):
                meaning.scope_end = end

    @property
    def program_scope(self) -> Scope:
        return self.scopes[1]

    def look_up(self, name: str) -> Meaning | None:
        for scope in reversed(self.scopes):
            if name in scope.names:
                return scope.names[name]
        return None

    def visible_names(self) -> Iterator[str]:
        for scope in reversed(self.scopes):
            yield from scope.names

    def declare(self, name: str, meaning: Meaning, span: Span) -> None:
        names = self.scopes[-1].names
        if name in names:
            raise self.error(span, f"redefinition of '{name}'")
        names[name] = meaning
