"""Lowers a kernel, along with its DMA companions."""

from simtlab import ir
from simtlab.frontend.opencl.lowering.companions import lower_companion, meet
from simtlab.frontend.opencl.lowering.functions import FunctionLowering
from simtlab.frontend.opencl.lowering.memory import Memory
from simtlab.frontend.opencl.lowering.storage import Storage
from simtlab.frontend.opencl.semantics.linking import LinkedKernel, Program
from simtlab.frontend.opencl.semantics.typed import Symbol
from simtlab.ir import types
from simtlab.ir.pipeline import prepare
from simtlab.ir.target import Target
from simtlab.ir.types import AddressSpace


def lower_kernel(
    kernel: LinkedKernel, program: Program, target: Target, *, optimise: bool
) -> ir.Kernel:
    function, options = kernel.function, kernel.unit.options
    builder = ir.Builder(target, ir.Location(function.span, ir.Frame(function.name)))
    storage = Storage(program)
    parameters = tuple(map(_parameter, function.parameters))
    arguments = list(map(_argument, parameters))
    variables: list[ir.Variable] = []
    if kernel.preload:
        variables += lower_companion(builder, storage, kernel.preload, arguments)
    lowering = FunctionLowering(builder, storage, function)
    lowering.lower(arguments, in_place=True)
    variables += lowering.variables
    builder.at(function.end)
    if kernel.postwrite:
        meet(builder)
        variables += lower_companion(builder, storage, kernel.postwrite, arguments)
    builder.end(ir.Return(None, (), builder.location, ()))

    allocations = storage.finish()
    constants = [
        ir.Variable(symbol.name, symbol.type, allocation, None, symbol.span, symbol.span)
        for symbol in kernel.unit.variables
        if (allocation := storage.allocations.get(symbol))
    ]
    lowered = ir.Kernel(
        function.name,
        function.span,
        parameters,
        builder.finish(),
        allocations,
        (*constants, *variables),
        function.required_group_size,
        has_dma_companions=bool(kernel.preload or kernel.postwrite),
        attributes=tuple(f"{name}({text})" for name, text in function.attributes.items()),
        required_warp_width=function.required_warp_width,
        allows_uneven_groups=options.version >= 200 and not options.uniform_groups,
        assumes_finite_math=options.finite_math,
    )
    return prepare(lowered, target, optimise=optimise, is_structured=not storage.has_gotos)


def _parameter(symbol: Symbol) -> ir.Parameter:
    type = ir.PTR if types.is_aggregate(symbol.type) else ir.type_of(symbol.type)
    return ir.Parameter(
        symbol.name,
        symbol.type,
        ir.Register(type, symbol.name),
        symbol.span,
        symbol.type_name,
        symbol.qualifiers.is_restrict,
        symbol.qualifiers.image_access,
    )


def _argument(parameter: ir.Parameter) -> ir.Register | Memory:
    name, type, register, span, *_ = parameter
    if types.is_aggregate(type):
        return Memory(register, 0, AddressSpace.CONSTANT, type.alignment, name, span)
    return register
