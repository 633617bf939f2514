"""Turns the many ways to describe a copy into the IR's one Transfer."""

from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.ir import Op, Operand


class Side(NamedTuple):
    """Where a copy reads or writes: lines of `width` bytes whose starts are `stride` apart."""

    pointer: Operand
    width: Operand
    stride: Operand
    plane_stride: Operand | None = None


def dense(pointer: Operand, size: Operand) -> Side:
    return Side(pointer, size, size)


def in_bytes(call: Call, elements: Operand) -> Operand:
    return call.op(Op.MUL, elements, call.gentype.size)


def transfer(
    call: Call,
    *,
    source: Side,
    destination: Side,
    size: Operand,
    event: Operand,
    by_group: bool,
    planes: Operand | None = None,
) -> Operand:
    """Start a copy of `size` bytes in each plane, and give its event."""
    zero = ir.Constant.of(size.type, 0)
    operands = ir.TransferOperands(
        destination=destination.pointer,
        source=source.pointer,
        size=size,
        planes=planes or ir.Constant.of(size.type, 1),
        destination_width=destination.width,
        destination_stride=destination.stride,
        destination_plane_stride=destination.plane_stride or zero,
        source_width=source.width,
        source_stride=source.stride,
        source_plane_stride=source.plane_stride or zero,
        event=event,
    )
    result = ir.Register(ir.I32)
    call.builder.emit(ir.Transfer(result, operands, call.location, by_group, call.gentype.size))
    return result
