"""OpenCL C text to verified IR: preprocess, parse, check, link, lower and optimise."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.opencl.lowering.kernels import lower_kernel
from simtlab.frontend.opencl.options import Options
from simtlab.frontend.opencl.other_languages import recognising_cuda
from simtlab.frontend.opencl.semantics.checker import check_unit
from simtlab.frontend.opencl.semantics.linking import Program, link
from simtlab.frontend.opencl.semantics.typed import Unit
from simtlab.frontend.opencl.units import NO_HEADERS, PreprocessedUnit, preprocess_unit
from simtlab.frontend.sources import Sources
from simtlab.ir.target import Target


class CompiledUnit(NamedTuple):
    """A translation unit that is checked but not yet linked, as from clCompileProgram."""

    unit: Unit
    options: Options
    sources: Sources
    recipe: ir.Recipe


def compile_source(
    text: str, file: str, options: str, target: Target, *, headers: Mapping[str, str] = NO_HEADERS
) -> ir.Module:
    """Any fault in the source is raised here, although each kernel is lowered on first use."""
    return link_units([compile_unit(text, file, options, target, headers=headers)], target)


def compile_unit(
    text: str, file: str, options: str, target: Target, *, headers: Mapping[str, str] = NO_HEADERS
) -> CompiledUnit:
    return check_preprocessed(preprocess_unit(text, file, options, target, headers), target)


def check_preprocessed(unit: PreprocessedUnit, target: Target) -> CompiledUnit:
    file = unit.recipe.file
    with room_to_compile(), recognising_cuda(unit.sources.texts.get(file, ""), file):
        checked = check_unit(unit.tokens, target, unit.options, unit.sources)
    return CompiledUnit(checked, unit.options, unit.sources, unit.recipe)


def link_units(units: Sequence[CompiledUnit], target: Target) -> ir.Module:
    """Join units, whose files need different names, as clLinkProgram does."""
    sources = units[0].sources if len(units) == 1 else Sources()
    for each in units:
        sources.texts.update(each.sources.texts)
    with room_to_compile():
        program = link([each.unit for each in units], target, sources)
    kernels = _Kernels(program, target, optimise=all(each.options.optimise for each in units))
    warnings = tuple(warning for each in units for warning in each.sources.warnings)
    return ir.Module(kernels, target, sources.texts, warnings, tuple(u.recipe for u in units))


class _Kernels(Mapping[str, ir.Kernel]):
    """Lowers a kernel when it is first asked for: a program often has many and runs one."""

    def __init__(self, program: Program, target: Target, *, optimise: bool) -> None:
        self._program = program
        self._target = target
        self._optimise = optimise
        self._lowered: dict[str, ir.Kernel] = {}

    def __getitem__(self, name: str) -> ir.Kernel:
        if name not in self._lowered:
            with room_to_compile():
                self._lowered[name] = lower_kernel(
                    self._program.kernels[name],
                    self._program,
                    self._target,
                    optimise=self._optimise,
                )
        return self._lowered[name]

    def __contains__(self, name: object) -> bool:
        return name in self._program.kernels

    def __iter__(self) -> Iterator[str]:
        return iter(self._program.kernels)

    def __len__(self) -> int:
        return len(self._program.kernels)
