"""Work-item functions, barriers and fences (OpenCL 1.2, 6.12.1, 6.12.8 and 6.12.9)."""

from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.ir import Op, Operand, Quantity
from simtlab.ir.types import AddressSpace

FAMILY = Family()

_DIMENSIONS = range(3)
# What each function gives for a dimension that no launch has
_OUT_OF_RANGE = {
    Quantity.GLOBAL_ID: 0,
    Quantity.LOCAL_ID: 0,
    Quantity.GROUP_ID: 0,
    Quantity.GLOBAL_OFFSET: 0,
    Quantity.GLOBAL_SIZE: 1,
    Quantity.LOCAL_SIZE: 1,
    Quantity.NUM_GROUPS: 1,
    Quantity.ENQUEUED_LOCAL_SIZE: 1,
}


def query_dimension(quantity: Quantity, call: Call, dimension: Operand) -> Operand:
    result: Operand = ir.Constant.of(call.result_type, _OUT_OF_RANGE[quantity])
    if isinstance(dimension, ir.Constant):
        (known,) = dimension.bits
        return call.builder.query(quantity, known, result.type) if known in _DIMENSIONS else result
    for each in _DIMENSIONS:
        is_chosen = call.compare(Op.EQ, dimension, each)
        result = call.select(is_chosen, call.builder.query(quantity, each, result.type), result)
    return result


for _quantity in _OUT_OF_RANGE.keys() - {Quantity.ENQUEUED_LOCAL_SIZE}:
    FAMILY.add(f"size_t get_{_quantity}(uint)", partial(query_dimension, _quantity))
FAMILY.add("uint get_work_dim()", lambda call: call.builder.query(Quantity.WORK_DIM))


@FAMILY.define("void barrier(uint)")
def _barrier(call: Call, flags: Operand) -> None:
    call.builder.emit(ir.Barrier(None, (call.fence_flags(flags),), call.location))


@FAMILY.define("void mem_fence(uint)")
@FAMILY.define("void read_mem_fence(uint)")
@FAMILY.define("void write_mem_fence(uint)")
def _fence(call: Call, flags: Operand) -> None:
    call.builder.emit(ir.Fence(None, (call.fence_flags(flags),), call.location))


@FAMILY.define("void __simtlab_meet()")
def _meet(call: Call) -> None:
    flags = ir.Constant.of(ir.I32, ir.FenceFlag.LOCAL)
    call.builder.emit(
        ir.Barrier(None, (flags,), call.location, is_implicit=True, awaits_copies=True)
    )


@FAMILY.define("void __simtlab_wait(event_t)")
def _wait_as_group(call: Call, event: Operand) -> None:
    call.builder.emit(ir.Wait(None, (event,), call.location, by_group=True))


@FAMILY.define("void __simtlab_wait(item_dma_event_t)")
def _wait_alone(call: Call, event: Operand) -> None:
    call.builder.emit(ir.Wait(None, (event,), call.location, by_group=False))


FAMILY.add(
    "void wait_group_events(int, anyspace event_t *)",
    """
    void wait(int count, anyspace event_t *events) {
        __simtlab_meet();
        for (int i = 0; i < count; i++)
            __simtlab_wait(events[i]);
    }
    """,
    spaces=(AddressSpace.PRIVATE, AddressSpace.GENERIC),
)
