"""The bytes that a transfer moves, for the engine and for its observers."""

from typing import NamedTuple

from simtlab import ir
from simtlab.simulator.engine.log import logged_address
from simtlab.simulator.engine.state import EngineState, Event
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import read_integer

_POSITIONS = {name: position for position, name in enumerate(ir.TransferOperands._fields)}
DESTINATION = _POSITIONS["destination"]
SOURCE = _POSITIONS["source"]
SIZE = _POSITIONS["size"]
PLANES = _POSITIONS["planes"]
DESTINATION_WIDTH = _POSITIONS["destination_width"]
DESTINATION_STRIDE = _POSITIONS["destination_stride"]
DESTINATION_PLANE_STRIDE = _POSITIONS["destination_plane_stride"]
SOURCE_WIDTH = _POSITIONS["source_width"]
SOURCE_STRIDE = _POSITIONS["source_stride"]
SOURCE_PLANE_STRIDE = _POSITIONS["source_plane_stride"]
EVENT = _POSITIONS["event"]

# Past these a transfer is taken for garbage, and skipped whole rather than walked byte by byte.
MOST_BYTES = 1 << 26
LONGEST_STRIDE = 1 << 36


class Side(NamedTuple):
    pointer: int
    width: int
    stride: int
    plane_stride: int


class Shape(NamedTuple):
    destination: Side
    source: Side
    size: int  # Bytes in each plane
    planes: int
    shared_event: int


@native
def logged_shape(engine: EngineState, event: Event, lane: int) -> Shape:
    """The operands of a TRANSFER event. They are in the log at every level, even OFF."""
    return Shape(
        Side(
            _operand(engine, event, DESTINATION, lane),
            _operand(engine, event, DESTINATION_WIDTH, lane),
            _operand(engine, event, DESTINATION_STRIDE, lane),
            _operand(engine, event, DESTINATION_PLANE_STRIDE, lane),
        ),
        Side(
            _operand(engine, event, SOURCE, lane),
            _operand(engine, event, SOURCE_WIDTH, lane),
            _operand(engine, event, SOURCE_STRIDE, lane),
            _operand(engine, event, SOURCE_PLANE_STRIDE, lane),
        ),
        _operand(engine, event, SIZE, lane),
        _operand(engine, event, PLANES, lane),
        _operand(engine, event, EVENT, lane),
    )


@native
def _operand(engine: EngineState, event: Event, position: int, lane: int) -> int:
    operand = engine.operands[engine.instructions[event.pc].first_operand + position]
    return read_integer(logged_address(event, operand), lane, operand.element_size)


@native
def is_empty(shape: Shape) -> bool:
    return shape.size == 0 or shape.planes == 0


@native
def is_plausible(shape: Shape) -> bool:
    """Whether the transfer is carried out. Only then may its runs be walked."""
    return (
        0 < shape.size <= MOST_BYTES
        and 0 < shape.planes <= MOST_BYTES // shape.size
        and _is_plausible_side(shape.destination)
        and _is_plausible_side(shape.source)
    )


@native
def _is_plausible_side(side: Side) -> bool:
    return (
        side.width > 0
        and -LONGEST_STRIDE < side.stride < LONGEST_STRIDE
        and -LONGEST_STRIDE < side.plane_stride < LONGEST_STRIDE
    )


@native
def byte_offset(side: Side, plane: int, byte: int) -> int:
    """How far past `side.pointer` a byte of a plane lies."""
    return plane * side.plane_stride + byte // side.width * side.stride + byte % side.width


@native
def run_length(shape: Shape, byte: int) -> int:
    """How many bytes, from this one of its plane on, are contiguous on both sides."""
    return min(
        shape.size - byte,
        shape.destination.width - byte % shape.destination.width,
        shape.source.width - byte % shape.source.width,
    )
