"""Joins translation units by name, and checks that each kernel can be inlined whole."""

from collections.abc import Sequence
from typing import NamedTuple

from simtlab.frontend.limits import MAX_INLINED_SIZE, MAX_NESTING
from simtlab.frontend.opencl import builtins
from simtlab.frontend.opencl.builtins.overload import Overload
from simtlab.frontend.opencl.names import COMPANION_PREFIXES
from simtlab.frontend.opencl.semantics.context import did_you_mean
from simtlab.frontend.opencl.semantics.conversions import are_compatible
from simtlab.frontend.opencl.semantics.typed import Function, Symbol, Unit
from simtlab.frontend.sources import Sources
from simtlab.ir.target import Target

_LEVELS_PER_CALL = 2


class LinkedKernel(NamedTuple):
    function: Function
    preload: Function | None
    postwrite: Function | None
    unit: Unit


class Program(NamedTuple):
    kernels: dict[str, LinkedKernel]
    # What stands for each prototype and `extern` that its own unit does not define
    functions: dict[Function, Function | Overload]
    variables: dict[Symbol, Symbol]


def link(units: Sequence[Unit], target: Target, sources: Sources) -> Program:
    """The units stay as they are, so one can be linked into several programs."""
    program = Program({}, _link_functions(units, target, sources), _link_variables(units, sources))
    defined = {f.name: f for unit in units for f in unit.functions if f.body is not None}
    measurer = _Measurer(program, sources, defined)
    for unit in units:
        for function in unit.functions:
            if function.is_kernel and function.body is not None:
                preload, postwrite = (
                    _companion(function, defined.get(prefix + function.name), sources)
                    for prefix in COMPANION_PREFIXES
                )
                for part in filter(None, (function, preload, postwrite)):
                    measurer.measure(part, [])
                kernel = LinkedKernel(function, preload, postwrite, unit)
                program.kernels[function.name] = kernel
    for name in list(program.kernels):
        for prefix in COMPANION_PREFIXES:
            program.kernels.pop(prefix + name, None)
    return program


def _link_name(function: Function) -> str:
    if function.is_overloadable and not function.is_kernel:
        return f"{function.name}({', '.join(map(str, function.parameter_types))})"
    return function.name


def _link_functions(
    units: Sequence[Unit], target: Target, sources: Sources
) -> dict[Function, Function | Overload]:
    functions = [function for unit in units for function in unit.functions]
    exported: dict[str, Function] = {}
    for function in functions:
        is_exported = function.body is not None and (function.is_kernel or not function.is_private)
        if is_exported and exported.setdefault(_link_name(function), function) is not function:
            raise sources.error(function.span, f"'{function.name}' is defined more than once")
    links: dict[Function, Function | Overload] = {}
    for function in functions:
        if function.body is not None:
            continue
        if definition := exported.get(_link_name(function)):
            if not _have_same_signature(function, definition):
                message = f"'{function.name}' is defined with other types than are declared here"
                raise sources.error(function.span, message)
            links[function] = definition
            continue
        for form in builtins.overloads(function.name, target):  # A built-in's prototype
            if (form.result, form.parameters) == (function.result, function.parameter_types):
                links[function] = form
    return links


def _have_same_signature(a: Function, b: Function) -> bool:
    """Qualifiers aside."""
    first, second = ((each.result, *each.parameter_types) for each in (a, b))
    return len(first) == len(second) and all(map(are_compatible, first, second))


def _link_variables(units: Sequence[Unit], sources: Sources) -> dict[Symbol, Symbol]:
    variables = [variable for unit in units for variable in unit.variables]
    exported: dict[str, Symbol] = {}
    for variable in variables:
        is_exported = variable.contents is not None and not variable.is_static
        if is_exported and exported.setdefault(variable.name, variable) is not variable:
            raise sources.error(variable.span, f"'{variable.name}' is defined more than once")
    links = {}
    for variable in variables:
        if variable.contents is None and variable.is_used:
            definition = exported.get(variable.name)
            if definition is None:
                raise sources.error(variable.span, f"'{variable.name}' is used but never defined")
            if not are_compatible(variable.type, definition.type):
                message = f"'{variable.name}' is defined as '{definition.type}'"
                raise sources.error(variable.span, f"{message}, not '{variable.type}'")
            links[variable] = definition
    return links


def _companion(kernel: Function, companion: Function | None, sources: Sources) -> Function | None:
    if companion and not _have_same_signature(kernel, companion):
        message = f"'{companion.name}' must have the same parameters as '{kernel.name}'"
        raise sources.error(companion.span, message)
    return companion


class _Measurer:
    """Follows the calls from a kernel, to find what would make inlining fail."""

    def __init__(self, program: Program, sources: Sources, defined: dict[str, Function]) -> None:
        self.program = program
        self.sources = sources
        self.defined = defined
        self._measured: dict[Function, tuple[int, int]] = {}

    def measure(self, function: Function, callers: list[Function]) -> tuple[int, int]:
        """The function's size and depth with its calls inlined."""
        if function in self._measured:
            return self._measured[function]
        too_deep = f"with calls inlined, the code is nested more than {MAX_NESTING} levels deep"
        chain = [*callers, function]
        if len(chain) * _LEVELS_PER_CALL > MAX_NESTING:
            raise self.sources.error(function.span, too_deep)
        size, depth = function.size, function.depth
        for call in function.calls:
            assert isinstance(call.callee, Function)
            callee = self.program.functions.get(call.callee, call.callee)
            if not isinstance(callee, Function):
                continue
            if callee.body is None:
                hint = did_you_mean(callee.name, self.defined.keys() - {callee.name})
                message = f"'{callee.name}' is called but never defined{hint}"
                raise self.sources.error(call.span, message)
            if callee in chain:
                cycle = " -> ".join(each.name for each in [*chain[chain.index(callee) :], callee])
                raise self.sources.error(call.span, f"OpenCL C does not allow recursion: {cycle}")
            callee_size, callee_depth = self.measure(callee, chain)
            size += callee_size
            depth = max(depth, function.depth + callee_depth)
            if depth > MAX_NESTING:
                raise self.sources.error(call.span, too_deep)
        if size > MAX_INLINED_SIZE:
            message = f"with calls inlined, '{function.name}' has more than {MAX_INLINED_SIZE:,}"
            raise self.sources.error(function.span, f"{message} expressions and statements")
        self._measured[function] = size, depth
        return size, depth
