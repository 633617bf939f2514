"""DMA and async copies. The bytes move at once; observers judge and price the time in flight."""

from simtlab.simulator.engine.access import (
    count_fault,
    host_address,
    record_bad_access,
    stray_write_address,
)
from simtlab.simulator.engine.pointers import allocation_of, offset_of
from simtlab.simulator.engine.shapes import (
    Shape,
    Side,
    byte_offset,
    is_empty,
    is_plausible,
    logged_shape,
    run_length,
)
from simtlab.simulator.engine.state import BYTES_PER_WORK, EngineState, Event, FaultKind, Warp
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    copy_bytes,
    fill_bytes,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)


@native
def start_transfers(engine: EngineState, warp: Warp, event: Event) -> int:
    """Put each active lane's copy event in `lane_words`, and give the lanes that started a copy."""
    by_group = engine.instructions[event.pc].by_group
    slot = engine.slots[warp.slot]
    started, remaining = 0, event.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        item = warp.first_item + lane
        engine.transfer_counts[warp.slot, by_group, item] += 1
        count = engine.transfer_counts[warp.slot, by_group, item]
        shape = logged_shape(engine, event, lane)
        # The group's events are even and a work-item's are odd, so the two never clash.
        new_event = 2 * count + 1 - by_group
        engine.lane_words[lane] = shape.shared_event if shape.shared_event else new_event
        if by_group:
            if count <= slot.group_transfers:
                continue  # Another work-item got to this copy first.
            slot.group_transfers = count
        started |= lane_bit(lane)
        if not is_empty(shape):
            _copy(engine, event.pc, warp.slot, item, shape)
    return started


@native
def _copy(engine: EngineState, pc: int, slot: int, item: int, shape: Shape) -> None:
    if not is_plausible(shape):
        fault = engine.faults[pc, FaultKind.OUT_OF_BOUNDS.value]
        if count_fault(engine, fault, engine.slots[slot].group, item):
            fault.pointer = shape.destination.pointer
            fault.size = 0
        return
    is_reported = False
    for plane in range(shape.planes):
        byte = 0
        while byte < shape.size:
            target, source, length = next_run(engine, shape, plane, byte)
            target_address = host_address(engine, slot, item, target, length, True)
            source_address = host_address(engine, slot, item, source, length, False)
            if not (is_reported or (target_address != 0 and source_address != 0)):
                bad_pointer = source if target_address else target
                record_bad_access(engine, pc, slot, item, bad_pointer, length)
                is_reported = True
            if target_address == 0:
                target_address = stray_write_address(engine, slot, item, target, length)
            if target_address and source_address:
                copy_bytes(target_address, source_address, length)
            elif target_address:
                fill_bytes(target_address, 0, length)
            byte += length
            engine.control[0].work += 1 + length // BYTES_PER_WORK


@native
def next_run(engine: EngineState, shape: Shape, plane: int, byte: int) -> tuple[int, int, int]:
    """The target and source of a byte, and how many from there on move together.

    A run is cut at the edge of an allocation, so that its valid part still moves.
    """
    target, source = _pointer(shape.destination, plane, byte), _pointer(shape.source, plane, byte)
    length = run_length(shape, byte)
    return target, source, min(_to_edge(engine, target, length), _to_edge(engine, source, length))


@native
def _pointer(side: Side, plane: int, byte: int) -> int:
    """Null, if it strays so far that it would name another allocation."""
    offset = byte_offset(side, plane, byte)
    pointer = side.pointer + offset
    return pointer if offset_of(pointer) == offset_of(side.pointer) + offset else 0


@native
def _to_edge(engine: EngineState, pointer: int, length: int) -> int:
    """How many of these bytes come before the next start or end of the pointer's allocation."""
    size: int = engine.allocations[allocation_of(pointer, engine.allocations.size)].size
    offset = offset_of(pointer)
    if offset >= size:
        return length
    return min(length, -offset if offset < 0 else size - offset)
