"""The warp loop's call of fused code, and that code's calls for accesses that it cannot settle."""

from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.access import move_components_inside, offset_limit, resolve
from simtlab.simulator.engine.pointers import allocation_of, make_pointer
from simtlab.simulator.engine.state import EngineState, Instruction, Kind, Warp
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import address_of, call_address, first_lanes, lowest_lane

PRIVATE, LOCAL = int(AddressSpace.PRIVATE), int(AddressSpace.LOCAL)


@native
def count_visits(engine: EngineState, warp: Warp, pc: int, count: int) -> None:
    engine.visits[pc, int(warp.active == first_lanes(engine.geometry.lanes))] += count
    engine.control[0].weighed_work += count * engine.weights[pc]


@native
def fused_run(engine: EngineState, first: Instruction, mask: int, budget: int, room: int) -> int:
    """The address of its code, or 0 unless there is any and it fits the turn and the log."""
    if first.run_length > budget or first.run_bytes > room:
        return 0
    return first.whole_run if mask == first_lanes(engine.geometry.lanes) else first.masked_run


@native
def call_run(
    engine: EngineState, code: int, number: int, pc: int, first_event: int, payload: int
) -> int:
    """Gives the lanes that take the run's branch, if it ends with one."""
    warp = address_of(engine.warps) + number * engine.warps.strides[0]
    event = address_of(engine.events) + first_event * engine.events.strides[0]
    context = address_of(engine.run_context)
    return call_address(code, context, warp, number, pc, event, payload)


@native
def resolve_for_run(engine: EngineState, number: int, pc: int, lanes: int) -> int:
    """For lanes whose pointers, in `scratch_words`, miss the access's window. Gives those at fault.

    Their host addresses go in `lane_words`, and the window moves to the first one's allocation.
    """
    warp, instruction, window = engine.warps[number], engine.instructions[pc], engine.windows[pc]
    pointers = address_of(engine.scratch_words)
    faulty = lanes & ~resolve(engine, warp, pc, lanes, pointers)
    if faulty and instruction.kind == Kind.LOAD:
        move_components_inside(engine, warp, pc, faulty, pointers)

    index = allocation_of(engine.scratch_words[lowest_lane(lanes)], engine.allocations.size)
    allocation = engine.allocations[index]
    # Fused code applies only the strides of the space that the access names.
    is_per_slot = allocation.space == PRIVATE or allocation.space == LOCAL
    if allocation.space == instruction.space or not is_per_slot:
        window.origin = make_pointer(index, 0) - instruction.offset
        window.limit = offset_limit(allocation, instruction.size, instruction.kind != Kind.LOAD)
        window.host = allocation.host
        window.slot_stride, window.item_stride = allocation.slot_stride, allocation.item_stride
    return faulty


@native
def finish_store_for_run(engine: EngineState, number: int, pc: int, faulty: int) -> None:
    """After a vector store for which `resolve_for_run` gave these lanes."""
    pointers = address_of(engine.scratch_words)
    move_components_inside(engine, engine.warps[number], pc, faulty, pointers)
