"""Writing and reading the operands that go with the events of the log."""

from simtlab.simulator.engine.state import EngineState, Event, Operand, Warp
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import address_of, copy_bytes, read_integer


@native
def constants_end(engine: EngineState) -> int:
    return address_of(engine.constants) + engine.constants.size


@native
def operand_address(engine: EngineState, warp: Warp, operand: Operand) -> int:
    """Where the operand is now."""
    place: int = operand.place
    base: int = constants_end(engine) if place < 0 else warp.registers
    return base + place


@native
def log_operand(engine: EngineState, warp: Warp, operand: Operand, payload: int) -> None:
    if operand.log_level <= engine.control[0].log_level:
        size = operand.element_size * operand.width * engine.geometry.lanes
        copy_bytes(payload + operand.log_offset, operand_address(engine, warp, operand), size)


@native
def logged_address(event: Event, operand: Operand) -> int:
    """Where the operand is as the event's instruction saw it, laid out [component][lane]."""
    address: int = event.payload + operand.log_offset
    return address


@native
def logged_integer(event: Event, operand: Operand, lane: int) -> int:
    """One lane of a logged scalar, read as signed."""
    return read_integer(logged_address(event, operand), lane, operand.element_size)
