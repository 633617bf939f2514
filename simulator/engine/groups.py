"""The life of a work-group: its start, its barriers and its end."""

from simtlab import ir
from simtlab.simulator.engine.access import count_fault
from simtlab.simulator.engine.collectives import open_warp_barrier
from simtlab.simulator.engine.paths import (
    NO_PC,
    release_lanes,
    resume_earliest,
    set_lane_pcs,
    wake_lanes,
)
from simtlab.simulator.engine.state import (
    BYTES_PER_WORK,
    QUANTITIES,
    EngineState,
    FaultKind,
    Instruction,
    Kind,
    Warp,
    WarpStatus,
)
from simtlab.simulator.native import call_hook, native
from simtlab.simulator.native.primitives import (
    address_of,
    count_lanes,
    fill_bytes,
    first_lanes,
)

GLOBAL_ID = QUANTITIES.index(ir.Quantity.GLOBAL_ID)
GROUP_ID = QUANTITIES.index(ir.Quantity.GROUP_ID)
LOCAL_SIZE = QUANTITIES.index(ir.Quantity.LOCAL_SIZE)
ENQUEUED_LOCAL_SIZE = QUANTITIES.index(ir.Quantity.ENQUEUED_LOCAL_SIZE)
GLOBAL_SIZE = QUANTITIES.index(ir.Quantity.GLOBAL_SIZE)
NUM_GROUPS = QUANTITIES.index(ir.Quantity.NUM_GROUPS)
GLOBAL_OFFSET = QUANTITIES.index(ir.Quantity.GLOBAL_OFFSET)


@native
def start_group(engine: EngineState, slot_number: int, group: int) -> None:
    geometry, control, slot = engine.geometry, engine.control[0], engine.slots[slot_number]
    slot.group = group
    slot.barrier_pc = -1
    slot.arrived_items = 0
    slot.group_transfers = 0
    slot.has_diverged = 0
    _set_ids(engine, slot_number, group)
    slot.running_warps = -(-slot.item_count // geometry.lanes)

    # A correct kernel can copy unwritten bytes as padding, so they must not depend on the schedule.
    memory = address_of(engine.slot_memory) + slot_number * geometry.slot_bytes
    fill_bytes(memory, 0, geometry.slot_bytes)
    count_bytes = engine.transfer_counts.strides[0]
    fill_bytes(address_of(engine.transfer_counts) + slot_number * count_bytes, 0, count_bytes)
    control.work += geometry.slot_bytes // BYTES_PER_WORK
    control.current_warp = -1

    for index in range(geometry.warps_per_group):
        warp = engine.warps[slot_number * geometry.warps_per_group + index]
        warp.status = WarpStatus.READY if index < slot.running_warps else WarpStatus.DONE
        warp.item_values = address_of(engine.item_values[slot.shape, 0, warp.first_item :])
        warp.quantities = address_of(engine.quantities[slot_number])
        warp.pc = 0
        warp.lanes = first_lanes(min(geometry.lanes, max(slot.item_count - warp.first_item, 0)))
        warp.active = warp.lanes
        warp.parked = warp.paths = warp.sleeping = warp.spins = 0
        warp.earliest_parked_pc = NO_PC
        warp.at_barrier = warp.at_warp_barrier = warp.awaited = 0
        warp.steps = 0
        warp.has_polled = 0
    if engine.observer[0].group_started:
        call_hook(engine.observer[0].group_started, slot_number)


@native
def _set_ids(engine: EngineState, slot_number: int, group: int) -> None:
    quantities, slot = engine.quantities[slot_number], engine.slots[slot_number]
    slot.item_count, slot.shape = 1, 0
    for dimension in range(3):
        group_id = group % quantities[NUM_GROUPS, dimension]
        group //= quantities[NUM_GROUPS, dimension]
        whole = quantities[ENQUEUED_LOCAL_SIZE, dimension]
        size = min(whole, quantities[GLOBAL_SIZE, dimension] - group_id * whole)
        quantities[GROUP_ID, dimension] = group_id
        quantities[GLOBAL_ID, dimension] = quantities[GLOBAL_OFFSET, dimension] + group_id * whole
        quantities[LOCAL_SIZE, dimension] = size
        slot.item_count *= size
        slot.shape |= int(size < whole) << dimension


@native
def answer_query(engine: EngineState, warp: Warp, instruction: Instruction) -> None:
    """A work-item function for each lane, into `lane_words`."""
    first = engine.quantities[warp.slot, instruction.quantity, instruction.dimension]
    own = engine.item_values[engine.slots[warp.slot].shape, instruction.item_value]
    for lane in range(engine.geometry.lanes):
        engine.lane_words[lane] = first + own[warp.first_item + lane]


@native
def stop_lanes(engine: EngineState, number: int, pc: int, kind: int) -> int:
    """The active lanes have reached a barrier or returned. Gives the pc of any that can go on."""
    warp = engine.warps[number]
    slot = engine.slots[warp.slot]
    set_lane_pcs(engine, number, warp.active, pc)
    if kind == Kind.BARRIER:
        warp.at_barrier |= warp.active
        if slot.barrier_pc < 0:
            slot.barrier_pc = pc
        if slot.barrier_pc == pc:
            slot.arrived_items += count_lanes(warp.active)
    if warp.sleeping and not warp.parked:
        wake_lanes(engine, number)
    if warp.parked:
        return resume_earliest(engine, warp)
    warp.active = 0
    if warp.at_warp_barrier:  # Their partners have gone by.
        return open_warp_barrier(engine, number, warp.awaited & ~warp.at_warp_barrier)
    warp.status = WarpStatus.AT_BARRIER if warp.at_barrier else WarpStatus.DONE
    slot.running_warps -= 1
    return pc


@native
def release_or_finish(engine: EngineState, slot_number: int) -> None:
    """No warp of the group can run. After a divergent barrier, all that wait go on regardless."""
    geometry, control, slot = engine.geometry, engine.control[0], engine.slots[slot_number]
    control.current_warp = -1
    if slot.barrier_pc < 0:
        if engine.observer[0].group_finished:
            call_hook(engine.observer[0].group_finished, slot_number)
        _count_finished(engine, slot_number)
        slot.group = -1
        return

    is_divergent = slot.arrived_items != slot.item_count and _is_anyone_absent(engine, slot_number)
    if is_divergent and not slot.has_diverged:
        slot.has_diverged = 1
        _record_divergence(engine, slot_number)
    if engine.observer[0].barrier_released:
        call_hook(engine.observer[0].barrier_released, slot_number, int(is_divergent))
    for index in range(geometry.warps_per_group):
        number = slot_number * geometry.warps_per_group + index
        warp = engine.warps[number]
        if warp.status != WarpStatus.AT_BARRIER:
            continue
        if is_divergent:
            warp.pc = release_lanes(engine, number, warp.at_barrier)
        else:
            warp.pc = slot.barrier_pc + 1
            warp.active = warp.at_barrier
        warp.at_barrier = 0
        warp.status = WarpStatus.READY
        slot.running_warps += 1
    slot.barrier_pc = -1
    slot.arrived_items = 0


@native
def _count_finished(engine: EngineState, slot_number: int) -> None:
    control, count, steps = engine.control[0], engine.geometry.warps_per_group, 0
    for number in range(slot_number * count, (slot_number + 1) * count):
        steps += engine.warps[number].steps
    control.groups_finished += 1
    control.finished_steps += steps
    if engine.work_at_ends.size:
        engine.work_at_ends[engine.slots[slot_number].group] = control.weighed_work


@native
def _is_anyone_absent(engine: EngineState, slot_number: int) -> bool:
    for item in range(engine.slots[slot_number].item_count):
        if _is_absent(engine, slot_number, item, engine.slots[slot_number].barrier_pc):
            return True
    return False


@native
def _is_absent(engine: EngineState, slot_number: int, item: int, barrier_pc: int) -> bool:
    pc = _item_pc(engine, slot_number, item)
    has_returned = engine.instructions[pc].kind == Kind.RETURN
    return pc != barrier_pc and not (
        has_returned and engine.instructions[barrier_pc].excuses_finished
    )


@native
def _record_divergence(engine: EngineState, slot_number: int) -> None:
    """Blame the earliest barrier at which anyone waits, whoever arrived first."""
    group_size = engine.slots[slot_number].item_count
    barrier_pc = NO_PC
    for item in range(group_size):
        pc = _item_pc(engine, slot_number, item)
        if engine.instructions[pc].kind == Kind.BARRIER:
            barrier_pc = min(barrier_pc, pc)
    arrived, absentee = 0, group_size
    for item in range(group_size):
        if _item_pc(engine, slot_number, item) == barrier_pc:
            arrived += 1
        elif _is_absent(engine, slot_number, item, barrier_pc):
            absentee = min(absentee, item)
    fault = engine.faults[barrier_pc, FaultKind.BARRIER_DIVERGENCE.value]
    if count_fault(engine, fault, engine.slots[slot_number].group, absentee):
        fault.arrived_items, fault.expected_items = arrived, group_size
        fault.other_pc = _item_pc(engine, slot_number, absentee)


@native
def _item_pc(engine: EngineState, slot_number: int, item: int) -> int:
    lanes, first_warp = engine.geometry.lanes, slot_number * engine.geometry.warps_per_group
    pc: int = engine.lane_pcs[first_warp + item // lanes, item % lanes]
    return pc
