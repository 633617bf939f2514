"""From a reader's module to verified IR: lower, inline, promote, fold libraries and optimise."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.frontend.importer import form
from simtlab.frontend.importer.arguments import kernel_parameter, read_in_place
from simtlab.frontend.importer.conditions import skip_known_branches
from simtlab.frontend.importer.finishing import Finishing, without_unused_values
from simtlab.frontend.importer.functions import (
    FunctionLowering,
    Surroundings,
    error_at,
    parameter_variables,
    start_of,
)
from simtlab.frontend.importer.layout import leaves, register_type
from simtlab.frontend.importer.places import Folding, Texts
from simtlab.frontend.importer.promotion import promote
from simtlab.frontend.importer.selections import use_selections
from simtlab.frontend.importer.storage import Storage
from simtlab.frontend.importer.values import resize
from simtlab.frontend.limits import room_to_compile
from simtlab.ir import types
from simtlab.ir.editing import merge_neighbours
from simtlab.ir.inlining import inline_calls
from simtlab.ir.ordering import order_blocks
from simtlab.ir.pipeline import prepare
from simtlab.ir.spans import Span
from simtlab.ir.target import Target

MAX_PARAMETERS = 1024  # Of a kernel


def import_module(
    module: form.Module, target: Target, *, optimise: bool = True, recipe: ir.Recipe | None = None
) -> ir.Module:
    """Each kernel is lowered on first use, so a fault in its code is raised then.

    Only a build that is not optimised has variables for the debugger.
    """
    if module.address_bits != target.address_bits:
        bits = module.address_bits
        message = (
            f"it has {bits}-bit addresses, and this machine does not: --set address_bits={bits}"
        )
        raise CompileError(message, module.file.path, 1, 1)
    kernels = _Kernels(module, target, optimise)
    texts, storage = kernels.around.texts, kernels.around.storage
    sources = {file.path: texts.text(file) for file in module.sources or (module.file,)}
    try:
        with room_to_compile():
            symbols = {
                each.symbol: storage.allocation(each) for each in module.symbols if each.symbol
            }
    except form.MalformedError as cause:
        raise CompileError(f"invalid code: {cause}", module.file.path, 1, 1) from None
    return ir.Module(
        kernels, target, sources, module.warnings, (recipe,) if recipe else (), symbols
    )


class _Kernels(Mapping[str, ir.Kernel]):
    def __init__(self, module: form.Module, target: Target, optimise: bool) -> None:
        texts = Texts()
        storage = Storage(texts, Span(module.file.path, 1, 1))
        self.around = Surroundings(module, target, texts, storage, not optimise, self._callee)
        self._optimise = optimise
        self._functions: dict[form.Function, tuple[form.Body, ir.Function]] = {}
        self._unlowered: list[form.Function] = []
        self._kernels: dict[str, ir.Kernel] = {}

    def __getitem__(self, name: str) -> ir.Kernel:
        if name not in self._kernels:
            kernel = self.around.module.kernels[name]
            with room_to_compile():
                try:
                    self._kernels[name] = self._import(name, kernel)
                except form.MalformedError as cause:
                    span = start_of(kernel.function, self.around)
                    raise error_at(span, f"invalid code: {cause}") from None
                finally:
                    if name not in self._kernels:  # Some functions are only half made.
                        self._functions.clear()
                        self._unlowered.clear()
        return self._kernels[name]

    def __contains__(self, name: object) -> bool:
        return name in self.around.module.kernels

    def __iter__(self) -> Iterator[str]:
        return iter(self.around.module.kernels)

    def __len__(self) -> int:
        return len(self.around.module.kernels)

    def _callee(self, function: form.Function) -> ir.Function:
        if function not in self._functions:
            if function.read is None:
                raise form.MalformedError(f"'{function.name}' is not defined")
            body = function.read()
            taken = [leaf for each in body.parameters for _, leaf in leaves(each.value.type)]
            registers = tuple(ir.Register(register_type(each)) for each in taken)
            self._functions[function] = body, ir.Function(ir.Frame(function.name), registers)
            self._unlowered.append(function)
        return self._functions[function][1]

    def _lower_all(self) -> None:
        """Promoting what it can in each function first leaves the inliner far less to copy."""
        while self._unlowered:
            function = self._unlowered.pop()
            body, shell = self._functions[function]
            FunctionLowering(function, body, shell, self.around).lower()
            blocks = promote(order_blocks(shell.blocks), self.around.target, has_calls=True)
            shell.blocks = tuple(order_blocks(skip_known_branches(use_selections(blocks))))
            used = _allocations_of(shell.blocks)
            shell.allocations = tuple(each for each in shell.allocations if each in used)

    def _import(self, name: str, source: form.Kernel) -> ir.Kernel:
        around, target = self.around, self.around.target
        if source.function.result != types.VOID:
            raise form.MalformedError("a kernel returns a value")
        function = self._callee(source.function)
        self._lower_all()
        start = ir.Location(start_of(source.function, around), function.frame)
        parameters, blocks = self._with_parameters(self._functions[source.function], start)
        kernel = ir.Kernel(name, start.span, parameters, blocks, ())
        inlined = merge_neighbours(inline_calls(kernel, copy_allocations=True).blocks)

        code = promote(inlined, target, has_calls=False)
        if self._optimise:
            structs = {each.register for each in parameters if types.is_aggregate(each.ctype)}
            code = read_in_place(code, structs, ir.Builder(target, start))
            code = without_unused_values(code, structs)
        home = start._replace(span=_home(code, start.span, around.texts))
        finishing = Finishing(Folding(around.texts, home), target, home)
        blocks = finishing.finish(code)
        reached = _allocations_of(blocks)
        variables = [v for each, v in around.storage.variables.items() if each in reached]
        kernel = replace(
            kernel,
            declared=home.span,
            parameters=tuple(each._replace(declared=home.span) for each in parameters),
            blocks=blocks,
            variables=(*variables, *finishing.variables),
            required_group_size=source.required_group_size,
            required_warp_width=source.required_sub_group_size,
            max_group_size=source.max_group_size,
            attributes=source.attributes,
            allows_uneven_groups=around.module.allows_uneven_groups,
            language=around.module.language,
        )
        return prepare(kernel, target, optimise=self._optimise)

    def _with_parameters(
        self, lowered: tuple[form.Body, ir.Function], start: ir.Location
    ) -> tuple[tuple[ir.Parameter, ...], tuple[ir.Block, ...]]:
        """A kernel's `bool` is a byte, where a function's is a truth value."""
        body, function = lowered
        variables, builder = parameter_variables(body), ir.Builder(self.around.target, start)
        if len(body.parameters) > MAX_PARAMETERS:
            raise form.MalformedError(f"it has more parameters than the limit of {MAX_PARAMETERS}")
        parameters: list[ir.Parameter] = []
        for given, register in zip(body.parameters, function.parameters, strict=False):
            parameter = kernel_parameter(given, variables.get(given.value), start.span, parameters)
            if parameter.register.type == register.type:
                object.__setattr__(register, "name", parameter.name)
                parameter = parameter._replace(register=register)
            else:
                builder.move(register, resize(builder, parameter.register, 32, is_signed=False))
            parameters.append(parameter)
        if len(parameters) != len(body.parameters):
            raise form.MalformedError("a kernel's parameter is empty")
        entry, *rest = function.blocks
        entry = entry._replace(instructions=(*builder.instructions, *entry.instructions))
        return tuple(parameters), (entry, *rest)


def _allocations_of(blocks: tuple[ir.Block, ...]) -> set[ir.Allocation]:
    operands = (x for block in blocks for each in block.instructions for x in each.operands)
    return {each.allocation for each in operands if isinstance(each, ir.Address)}


def _home(blocks: list[ir.Block], declared: Span, texts: Texts) -> Span:
    """Where the kernel is in the user's source. A library may have wrapped the user's function."""
    spans = (each.location.span for block in blocks for each in block.instructions)
    return next((each for each in (declared, *spans) if each.file not in texts.libraries), declared)
