"""Lowers `__dma_preload_K` and `__dma_postwrite_K`, which act once for each group.

All work-items run a companion in step, each as if it were the group's first: that is how a group
makes a transfer. Any other effect on the group's memory is left to the first alone.
"""

from collections.abc import Sequence
from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.lowering import memory
from simtlab.frontend.opencl.lowering.expressions import Result
from simtlab.frontend.opencl.lowering.functions import FunctionLowering
from simtlab.frontend.opencl.lowering.storage import Storage
from simtlab.frontend.opencl.semantics.typed import Function
from simtlab.ir import Op, Quantity, types
from simtlab.ir.types import AddressSpace

_BOTH_FENCES = ir.Constant.of(ir.I32, ir.FenceFlag.LOCAL | ir.FenceFlag.GLOBAL)
_OWN_IDS = (Quantity.LOCAL_ID, Quantity.GLOBAL_ID)


def meet(builder: ir.Builder) -> None:
    builder.emit(ir.Barrier(None, (_BOTH_FENCES,), builder.location, is_implicit=True))


def lower_companion(
    builder: ir.Builder, storage: Storage, companion: Function, arguments: Sequence[Result]
) -> tuple[ir.Variable, ...]:
    """Its transfers have ended, for the whole group, before what follows starts."""
    outside = builder.location
    draft = ir.Builder(builder.target, ir.Location(companion.span, ir.Frame(companion.name)))
    lowering = FunctionLowering(draft, storage, companion)
    lowering.lower(arguments, in_place=True)
    inlined = lowering.as_kernel()
    builder.paste(inlined.blocks, partial(_emit_as_first, builder, storage))
    meet(builder)
    builder.emit(ir.Wait(None, (), builder.location, by_group=True))
    builder.location = outside
    return inlined.variables


def _emit_as_first(builder: ir.Builder, storage: Storage, instruction: ir.Instruction) -> None:
    match instruction:
        case ir.Return():
            pass  # It ends the last block, and the kernel goes on from there.
        case ir.Query(result=ir.Register() as own) if instruction.quantity in _OWN_IDS:
            builder.emit(instruction)
            local_id = builder.query(Quantity.LOCAL_ID, instruction.dimension, own.type)
            builder.move(own, builder.compute(Op.SUB, own, local_id))
        case ir.Store(space=AddressSpace.GLOBAL | AddressSpace.LOCAL) | ir.Atomic() | ir.Print():
            _emit_once(builder, storage, instruction)
        case _:
            builder.emit(instruction)


def _emit_once(builder: ir.Builder, storage: Storage, instruction: ir.Instruction) -> None:
    """Barriers keep the others' reads away, and an atomic's result reaches them through memory."""
    result, span = instruction.result, builder.location.span
    alone, join = builder.new_label(), builder.new_label()
    meet(builder)
    x, y, z = (builder.query(Quantity.LOCAL_ID, axis, builder.address_type) for axis in range(3))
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
