"""Functions and variables by name, and their links among units."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from simtlab.frontend.cuda.llvm.bodies import BodyReader, attachments, read_argument
from simtlab.frontend.cuda.llvm.constants import Constants
from simtlab.frontend.cuda.llvm.debug import DebugInfo
from simtlab.frontend.cuda.llvm.listing import Listing, Tokens, UnsupportedError, symbol_of
from simtlab.frontend.cuda.llvm.types import Types, read_space
from simtlab.frontend.cuda.units import Unit
from simtlab.frontend.importer import form
from simtlab.ir import types
from simtlab.ir.types import AddressSpace, CType

_PRIVATE = re.compile(r"(define )?(internal|private) ")
_USE = re.compile(r'(@(?:"[^"]*"|[-\w$.]+))(?![-\w$.(])')
_LASTING = re.compile(
    r"(?!appending)[\w ]*(addrspace\(4\) externally_initialized|addrspace\(1\)|\bglobal) "
)
_FIRST_FUNCTION_ADDRESS = 0x1000  # No memory is there.


class Program:
    """Units that are linked together."""

    def __init__(self, units: Sequence[Unit]) -> None:
        self.modules = [ModuleReader(unit, self) for unit in units]
        self.function_addresses: dict[form.Function, int] = {}

    def definer(self, name: str, asker: ModuleReader) -> ModuleReader:
        """The module whose definition the asker gets. Without any, that is the asker."""
        if asker.defines(name) and not asker.exports(name):
            return asker
        return next((each for each in self.modules if each.exports(name)), asker)

    def address_of(self, function: form.Function) -> int:
        fresh = _FIRST_FUNCTION_ADDRESS + 16 * len(self.function_addresses)
        return self.function_addresses.setdefault(function, fresh)


class ModuleReader(Constants):
    def __init__(self, unit: Unit, program: Program) -> None:
        self.listing = Listing(unit.code, unit.file)
        self.debug = DebugInfo(self.listing, unit.sources)
        super().__init__(Types(self.listing))
        self._program = program
        self._functions: dict[str, form.Function] = {}
        self._variables: dict[str, form.Global] = {}

    def defines(self, name: str) -> bool:
        if name in self.listing.functions:
            return self.listing.functions[name].body is not None
        return not self.listing.definitions.get(name, "external ").startswith("external ")

    def exports(self, name: str) -> bool:
        text = self.listing.functions.get(name)
        line = text.heading if text else self.listing.definitions.get(name, "")
        return self.defines(name) and not _PRIVATE.match(line)

    def named(self, name: str, type: CType) -> form.Value:
        if not isinstance(type, types.PointerType) or not name.startswith("@"):
            raise self.listing.error(f"{name} is used as a constant of {type}")
        if name in self.listing.functions:
            return form.Number(type, self._program.address_of(self.function(name)))
        return form.Address(type, self.variable(name))

    # Functions

    def kernels(self) -> Iterator[tuple[str, form.Kernel]]:
        """Each by its symbol."""
        for name, (heading, body) in self.listing.functions.items():
            if body is not None and " ptx_kernel " in heading:
                groups = re.findall(r" (#\d+)", heading)
                attributes = " ".join(self.listing.definitions.get(each, "") for each in groups)
                bound = re.search(r'"nvvm.maxntid"="(\d{1,9}(,\d{1,9})*)"', attributes)
                largest = bound and math.prod(map(int, bound[1].split(",")))
                yield (
                    symbol_of(name),
                    form.Kernel(self.function(name), max_group_size=largest or None),
                )

    def parameter_spellings(self, symbol: str) -> list[str]:
        text = self.listing.functions.get(f"@{symbol}")
        subprogram = attachments(text.heading).get("dbg", "") if text else ""
        return [self.debug.spelling(each) for each in self.debug.parameter_types(subprogram)]

    def function(self, name: str) -> form.Function:
        if (definer := self._program.definer(name, self)) is not self:
            return definer.function(name)
        if name not in self._functions:
            if name not in self.listing.functions:
                raise self.listing.error(f"{name} is not a function")
            text = self.listing.functions[name]
            subprogram = attachments(text.heading).get("dbg", "")
            result, flags = self.types.read_after_flags(Tokens(text.heading, self.listing))
            self._functions[name] = form.Function(
                self.debug.name(subprogram) or symbol_of(name),
                result,
                cache(BodyReader(self, text, "ptx_kernel" in flags).read) if text.body else None,
                self.debug.place(subprogram),
                source_result=self.debug.result_type(subprogram),
            )
        return self._functions[name]

    def addressed_functions(self, signature: Sequence[CType]) -> list[tuple[int, form.Function]]:
        """Those that a pointer could be to, given the types of a call's result and arguments."""
        found = {
            module.function(name): None
            for module in self._program.modules
            for name, layout in module.addressed.items()
            if layout == _layout(signature)
        }
        return [(self._program.address_of(each), each) for each in found if each.read]

    @cached_property
    def addressed(self) -> dict[str, list[object]]:
        used = dict.fromkeys(_USE.findall(self.listing.text))
        return {name: self._signature(name) for name in used if name in self.listing.functions}

    def _signature(self, name: str) -> list[object]:
        tokens = Tokens(self.listing.functions[name].heading, self.listing)
        result, flags = self.types.read_after_flags(tokens)
        tokens.take()

        def read() -> CType:
            type = read_argument(tokens, self.types).type
            if tokens.next.startswith("%"):
                tokens.take()
            return type

        return [] if "ptx_kernel" in flags else _layout([result, *tokens.items("(", read)])

    # Variables

    def symbols(self) -> Iterator[tuple[str, form.Global, bool]]:
        """The variables that last between launches, and whether each is managed."""
        for name, line in self.listing.definitions.items():
            if name.startswith("@") and _LASTING.match(line) and self.defines(name):
                yield symbol_of(name), self.variable(name), 'section "managed"' in line

    def variable(self, name: str) -> form.Global:
        if (definer := self._program.definer(name, self)) is not self:
            return definer.variable(name)
        if name not in self._variables:
            with self.listing.nested():
                self._read_variable(name)
        return self._variables[name]

    def _read_variable(self, name: str) -> None:
        tokens, space = self.listing.tokens(name), AddressSpace.GENERIC
        while tokens.next not in ("global", "constant"):
            if tokens.next == "addrspace":
                space = read_space(tokens)
            else:
                tokens.take()
        if space is AddressSpace.GENERIC:  # The compiler's own, such as a string
            space = AddressSpace.CONSTANT if tokens.next == "constant" else AddressSpace.GLOBAL
        tokens.take()
        type, line = self.types.read(tokens), self.listing.definitions[name]
        described = self.debug.node(attachments(line[line.rfind('"') + 1 :]).get("dbg", ""))
        source = self.debug.variable(described["var"], None)
        shown = source.name if source else last_name(symbol_of(name))
        variable = form.Global(shown, type, space, type.alignment, source=source)
        variable.is_sized_at_launch = space is AddressSpace.LOCAL and not self.defines(name)
        if not self.defines(name) and not variable.is_sized_at_launch:
            raise UnsupportedError(f"using '{shown}' from another file, without -rdc=true,")
        self._variables[name] = variable  # Its initialiser may name it.
        if self.defines(name):
            initial = self.value(tokens, type)
            if space is not AddressSpace.LOCAL:
                variable.initial = (
                    form.Data(type) if isinstance(initial, form.Undefined) else initial
                )
        variable.alignment = tokens.alignment() or type.alignment


def _layout(signature: Sequence[CType]) -> list[object]:
    """What is compared of two signatures. Each unit has its own structs."""
    return [each.size if types.is_aggregate(each) else each for each in signature]


def last_name(symbol: str) -> str:
    """The innermost name in a mangled one."""
    if not symbol.startswith("_Z"):
        return "a string" if symbol.startswith(".str") else symbol.rpartition(".")[2]
    name = rest = symbol
    while match := re.search(r"\d{1,4}", rest):
        end = match.end() + int(match[0])
        name, rest = rest[match.end() : end] or name, rest[end:]
    return name
