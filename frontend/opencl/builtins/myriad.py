"""The Myriad VPU's DMA functions and SHAVE built-ins. docs/myriad.md is their reference."""

from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family, GenericEmitter, operation
from simtlab.frontend.opencl.builtins.generics import NUMBERS
from simtlab.frontend.opencl.builtins.transfers import Side, dense, in_bytes, transfer
from simtlab.ir import Op, Operand
from simtlab.ir.types import FLOAT, HALF, INTEGERS

DMA = Family()
SHAVE = Family()

_VECTOR_BYTES = 16


def _plain_dma(call: Call, start: Operand, to: Operand, size: Operand, event: Operand) -> Operand:
    source, destination = dense(start, size), dense(to, size)
    return transfer(
        call, source=source, destination=destination, size=size, event=event, by_group=False
    )


def _strided_dma(by_group: bool, call: Call, *arguments: Operand) -> Operand:
    """The source comes first, counts are bytes, and a stride runs from start to start."""
    start, to, source_width, width, source_stride, stride, *in_3d, size, event = arguments
    planes, source_plane_stride, plane_stride = in_3d or (None, None, None)
    return transfer(
        call,
        source=Side(start, source_width, source_stride, source_plane_stride),
        destination=Side(to, width, stride, plane_stride),
        size=size,
        planes=planes,
        event=event,
        by_group=by_group,
    )


def _add_dma(name: str, count_of_sizes: int, emitter: GenericEmitter, *, by_group: bool) -> None:
    near, event = ("local", "event_t") if by_group else ("private", "item_dma_event_t")
    for source, destination in (("global", near), (near, "global")):
        pointers = f"const {source} gentype *, {destination} gentype *"
        signature = f"{event} {name}({pointers}, {'size_t, ' * count_of_sizes}{event})"
        DMA.add(signature, emitter, (*INTEGERS, HALF, FLOAT), (1,))


_add_dma("WorkItemDmaCreateTransaction", 1, _plain_dma, by_group=False)
for _scope, _by_group in (("WorkItem", False), ("WorkGroup", True)):
    _emitter = partial(_strided_dma, _by_group)
    _add_dma(f"{_scope}DmaCreateStrideTransaction", 5, _emitter, by_group=_by_group)
    _add_dma(f"{_scope}DmaCreate3DTransaction", 8, _emitter, by_group=_by_group)

DMA.add(
    "void WaitWorkItemDmaEvents(int, private item_dma_event_t *)",
    """
    void wait(int count, private item_dma_event_t *events) {
        for (int i = 0; i < count; i++)
            __simtlab_wait(events[i]);
    }
    """,
)


def _extended_copy(call: Call, *arguments: Operand) -> Operand:
    """The destination comes first, counts are elements, and a gap runs from end to start."""
    to, start, per_line, lines, source_gap, gap, *in_3d, event = arguments
    planes, source_plane_gap, plane_gap = in_3d or (None, None, None)
    width = in_bytes(call, per_line)

    def side(pointer: Operand, gap: Operand, plane_gap: Operand | None) -> Side:
        stride = call.op(Op.ADD, width, in_bytes(call, gap))
        if plane_gap is None:
            return Side(pointer, width, stride)
        plane_stride = call.op(Op.ADD, call.op(Op.MUL, lines, stride), in_bytes(call, plane_gap))
        return Side(pointer, width, stride, plane_stride)

    return transfer(
        call,
        source=side(start, source_gap, source_plane_gap),
        destination=side(to, gap, plane_gap),
        size=call.op(Op.MUL, lines, width),
        planes=planes,
        event=event,
        by_group=True,
    )


for _shape, _count_of_sizes in (("2D2D", 4), ("3D3D", 7)):
    for _to, _from in (("local", "global"), ("global", "local")):
        _parameters = f"{_to} gentype *, const {_from} gentype *, {'size_t, ' * _count_of_sizes}"
        _signature = f"event_t async_work_group_copy_{_shape}({_parameters}event_t)"
        DMA.add(_signature, _extended_copy, NUMBERS)


@SHAVE.define("half __builtin_shave_sau_sumx_f16_r(half8)")
def _sum_components(call: Call, vector: Operand) -> Operand:
    result = ir.Register(ir.F16)
    call.builder.emit(ir.SumComponents(result, (vector,), call.location))
    return result


@SHAVE.define("short8 __builtin_shave_cmu_alignvec_rri_short8(short8, short8, int)")
def _align_vector(call: Call, low: Operand, high: Operand, offset: Operand) -> Operand:
    """Sixteen bytes of the two vectors laid end to end, from byte `offset`."""
    if not isinstance(offset, ir.Constant) or offset.bits[0] > _VECTOR_BYTES:
        raise call.error(f"the byte offset must be a constant from 0 to {_VECTOR_BYTES}")
    (first,) = offset.bits
    if first % 2 == 0:
        return call.builder.shuffle(tuple(range(first // 2, first // 2 + 8)), low, high)
    halves = (call.bitcast(half, ir.integer(8, _VECTOR_BYTES)) for half in (low, high))
    picked = call.builder.shuffle(tuple(range(first, first + _VECTOR_BYTES)), *halves)
    return call.bitcast(picked, low.type)


SHAVE.add("half __builtin_shave_sau_exp2_f16_l_r(half)", operation(Op.EXP2))
SHAVE.add("int __builtin_shave_cmu_min_i32_rr_int(int, int)", operation(Op.SMIN))
