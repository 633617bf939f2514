"""Lowers `__dma_preload_K` and `__dma_postwrite_K`, which act once for each group.

All work-items run a companion in step, each as if it were the group's first: that is how a group
makes a transfer. Any other effect on the group's memory is left to the first alone.
"""

from collections.abc import Sequence

from simtlab import ir
from simtlab.frontend.opencl.lowering import memory
from simtlab.frontend.opencl.lowering.blocks import BlockBuilder
from simtlab.frontend.opencl.lowering.expressions import Result
from simtlab.frontend.opencl.lowering.functions import FunctionLowering
from simtlab.frontend.opencl.lowering.storage import Storage
from simtlab.frontend.opencl.semantics.typed import Function
from simtlab.ir import Op, Quantity, types
from simtlab.ir.types import AddressSpace

_BOTH_FENCES = ir.Constant.of(ir.I32, ir.FenceFlag.LOCAL | ir.FenceFlag.GLOBAL)
_OWN_IDS = (Quantity.LOCAL_ID, Quantity.GLOBAL_ID)


def meet(builder: BlockBuilder) -> None:
    builder.emit(ir.Barrier(None, (_BOTH_FENCES,), builder.location, is_implicit=True))


def lower_companion(
    builder: BlockBuilder, storage: Storage, companion: Function, arguments: Sequence[Result]
) -> None:
    """Its transfers have ended, for the whole group, before what follows starts."""
    outside = builder.location
    builder.location = ir.Location(companion.span, ir.Frame(companion.name))
    draft = builder.draft()
    FunctionLowering(draft, storage, companion).lower(arguments, may_alias=True)
    for label, instructions in draft.blocks.items():
        builder.start(label)
        for instruction in instructions:
            builder.location = instruction.location
            _emit_as_first(builder, storage, instruction)
    builder.location = draft.location
    meet(builder)
    builder.emit(ir.Wait(None, (), builder.location, by_group=True))
    builder.location = outside


def _emit_as_first(builder: BlockBuilder, storage: Storage, instruction: ir.Instruction) -> None:
    match instruction:
        case ir.Terminator():
            builder.end(instruction)
        case ir.Query(result=ir.Register() as own) if instruction.quantity in _OWN_IDS:
            builder.emit(instruction)
            builder.move(
                own, builder.compute(Op.SUB, own, _local_id(builder, instruction.dimension))
            )
        case ir.Store(space=AddressSpace.GLOBAL | AddressSpace.LOCAL) | ir.Atomic() | ir.Print():
            _emit_once(builder, storage, instruction)
        case _:
            builder.emit(instruction)


def _emit_once(builder: BlockBuilder, storage: Storage, instruction: ir.Instruction) -> None:
    """Barriers keep the others' reads away, and an atomic's result reaches them through memory."""
    result, span = instruction.result, builder.location.span
    alone, join = builder.new_label(), builder.new_label()
    meet(builder)
    x, y, z = (_local_id(builder, dimension) for dimension in range(3))
    builder.branch(builder.compute(Op.OR, builder.compute(Op.OR, x, y), z), join, alone)
    builder.start(alone)
    builder.emit(instruction)
    if result:
        relay = storage.temporary(builder, "(result)", types.ULONG, span, AddressSpace.LOCAL)
        memory.store(builder, relay, result)
    builder.start(join)
    meet(builder)
    if result:
        builder.move(result, memory.load(builder, relay, result.type))


def _local_id(builder: BlockBuilder, dimension: int) -> ir.Register:
    result = ir.Register(builder.address_type)
    builder.emit(ir.Query(result, (), builder.location, Quantity.LOCAL_ID, dimension))
    return result
