"""From CUDA source, or from a program's units, to IR."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from simtlab import ir
from simtlab.base.errors import CompileError, Error
from simtlab.frontend.cuda.barriers import SettledKernels
from simtlab.frontend.cuda.llvm.calls import WarpExchange
from simtlab.frontend.cuda.llvm.listing import UnsupportedError
from simtlab.frontend.cuda.llvm.modules import ModuleReader, Program, last_name
from simtlab.frontend.cuda.options import parse_options
from simtlab.frontend.cuda.templates import Kernels
from simtlab.frontend.cuda.units import Unit, compile_unit
from simtlab.frontend.importer import form
from simtlab.frontend.importer.pipeline import import_module
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span
from simtlab.ir.target import Target

WARP_SIZE = 32

_RETURN = re.compile(rb"return\b|[A-Z][A-Z_]")  # A macro may hide one.


class Exports(NamedTuple):
    """What a unit's host code can name, by its symbols."""

    names: dict[str, str]  # Of kernels and variables, in the module
    managed: list[str]


def compile_source(text: str, file: str, options: str, target: Target) -> ir.Module:
    """Its host code is checked, and then ignored."""

    def compile(text: str) -> ir.Module:
        try:
            parsed = parse_options(options)
            unit = compile_unit(text, file, parsed)
        except CompileError:
            raise
        except Error as error:
            raise CompileError(str(error), file, 1, 1) from None
        module, _ = link_units([unit], target, optimise=parsed.optimises)
        return replace(module, recipes=(ir.Recipe(os.path.normpath(file), options),))

    module = compile(text)
    return replace(module, kernels=Kernels(text, compile, module))


def link_units(
    units: Sequence[Unit], target: Target, optimise: bool = True
) -> tuple[ir.Module, list[Exports]]:
    read, exports = _read(units)
    returning = {name for name, each in read.kernels.items() if _returns_early(each.function)}
    module = import_module(read, target, optimise=optimise)
    return replace(module, kernels=SettledKernels(module.kernels, returning)), exports


def check_unit(unit: Unit) -> None:
    """Raises CompileError if a kernel uses what is not supported. Linked code must wait."""
    if not unit.is_relocatable:
        _read([unit])


def _read(units: Sequence[Unit]) -> tuple[form.Module, list[Exports]]:
    sources = Sources()
    sources.texts = {path: text for unit in units for path, text in unit.sources.items()}
    try:
        with room_to_compile():
            readers = Program(units).modules
            exports = [Exports({}, []) for _ in units]
            symbols = _name_variables(readers, exports)
            kernels = _name_kernels(readers, exports)
            for name, kernel in kernels.items():
                if _survey(kernel.function, sources, units[0].file):
                    kernels[name] = kernel._replace(required_sub_group_size=WARP_SIZE)
    except UnsupportedError as error:
        raise CompileError(f"{error} is not supported", units[0].file, 1, 1) from None
    files = [form.File(path, text=text) for path, text in sources.texts.items()]
    module = form.Module(
        files[0],
        kernels,
        clamps_shifts=True,
        warnings=tuple(unit.warnings for unit in units if unit.warnings),
        language="cuda",
        sources=tuple(files),
        symbols=tuple(symbols),
    )
    return module, exports


def _name_kernels(
    readers: Sequence[ModuleReader], exports: Sequence[Exports]
) -> dict[str, form.Kernel]:
    """Overloads are told apart by their parameters' types."""
    found = [
        (reader, own, *each)
        for reader, own in zip(readers, exports, strict=True)
        for each in reader.kernels()
    ]
    counts = Counter(function.name for function in {each[-1].function for each in found})
    names: dict[form.Function, str] = {}
    kernels: dict[str, form.Kernel] = {}
    for reader, own, symbol, kernel in found:
        if kernel.function not in names:
            name = kernel.function.name
            if counts[name] > 1:
                name += f"({', '.join(reader.parameter_spellings(symbol))})"
            names[kernel.function] = name = _unused(name, kernels)
            kernels[name] = kernel
        own.names[symbol] = names[kernel.function]
    return kernels


def _name_variables(
    readers: Sequence[ModuleReader], exports: Sequence[Exports]
) -> list[form.Global]:
    named: dict[str, form.Global] = {}
    for reader, own in zip(readers, exports, strict=True):
        for symbol, variable, is_managed in reader.symbols():
            if variable.symbol is None:
                variable.symbol = _unused(variable.name, named)
                named[variable.symbol] = variable
            own.names[symbol] = variable.symbol
            own.managed.extend([symbol] * is_managed)
    return list(named.values())


def _unused(name: str, taken: Container[str]) -> str:
    numbered = (f"{name} #{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _survey(kernel: form.Function, sources: Sources, file: str) -> bool:
    """Refuses what cannot run, and says whether the kernel counts on a warp of 32 lanes."""
    uses_warps = False
    for instruction, span in _reachable(kernel, Span(file, 1, 1)):
        uses_warps |= isinstance(instruction, WarpExchange)
        if isinstance(instruction, form.Unsupported):
            raise sources.error(span, f"{instruction.what} is not supported")
        if isinstance(instruction, form.Call) and not instruction.callee.read:
            name = last_name(instruction.callee.name)
            advice = "if it is in another file, build both with -rdc=true"
            raise sources.error(span, f"the device function '{name}' is not defined; {advice}")
    return uses_warps


def _returns_early(kernel: form.Function) -> bool:
    """Whether it, or a function that it calls, jumps from a `return` to its end."""
    lines = cache(lambda file: (file.text or "").encode(errors="replace").split(b"\n"))
    for each, _ in _reachable(kernel, Span("", 1, 1)):
        if isinstance(each, form.Switch) and not each.cases and each.place:
            file, line, column, *_ = each.place
            if any(_RETURN.match(text, column - 1) for text in lines(file)[line - 1 : line]):
                return True
    return False


def _reachable(kernel: form.Function, start: Span) -> Iterator[tuple[form.Instruction, Span]]:
    """Each instruction, with the user's line that leads to it."""
    seen, waiting = {kernel}, [(kernel, start)]
    while waiting:
        function, span = waiting.pop()
        for block in function.read().blocks if function.read else ():
            for each in block.instructions:
                if each.place and not each.place.file.is_library:
                    span = Span(each.place.file.path, each.place.line, each.place.column or 1)
                yield each, span
                if isinstance(each, form.Call) and each.callee not in seen:
                    seen.add(each.callee)
                    waiting.append((each.callee, span))
