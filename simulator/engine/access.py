"""From pointers to host addresses. Nothing that a kernel touches escapes these checks."""

from simtlab.simulator.engine.pointers import allocation_of, make_pointer, offset_of
from simtlab.simulator.engine.state import (
    Allocation,
    EngineState,
    Fault,
    FaultKind,
    Instruction,
    Kind,
    Warp,
)
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    address_of,
    copy_bytes,
    count_lanes,
    fill_bytes,
    is_below,
    lane_bit,
    lowest_lane,
    read_i64,
    without_lowest_lane,
)

# With no more lanes active than this, taking them one by one beats a sweep of the whole warp.
FEW_LANES = 4


@native
def resolve(engine: EngineState, warp: Warp, pc: int, mask: int, pointers: int) -> int:
    """Put each active lane's host address in `lane_words`, and give the lanes that are valid.

    The others get scratch bytes, so that they read zeros and their writes are lost.
    """
    instruction = engine.instructions[pc]
    size, writes = instruction.size, instruction.kind != Kind.LOAD
    remaining = mask
    if count_lanes(mask) > FEW_LANES:
        remaining &= _sweep(engine, warp, instruction, pointers, lowest_lane(mask))
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        pointer = read_i64(pointers, lane) + instruction.offset
        item = warp.first_item + lane
        address = host_address(engine, warp.slot, item, pointer, size, writes)
        if address == 0:
            record_bad_access(engine, pc, warp.slot, item, pointer, size)
            address = stray_write_address(engine, warp.slot, item, pointer, size)
        if address == 0:
            address = address_of(engine.scratch) + lane * engine.scratch.shape[1]
            fill_bytes(address, 0, size)
            mask &= ~lane_bit(lane)
        engine.lane_words[lane] = address
    return mask


@native
def move_components_inside(
    engine: EngineState, warp: Warp, pc: int, faulty: int, pointers: int
) -> None:
    """Between memory and the scratch bytes of lanes whose vectors may lie partly in bounds."""
    instruction = engine.instructions[pc]
    size = instruction.component_size
    while faulty:
        lane = lowest_lane(faulty)
        faulty = without_lowest_lane(faulty)
        pointer, item = read_i64(pointers, lane) + instruction.offset, warp.first_item + lane
        for component in range(instruction.size // size):
            at, scratch = pointer + component * size, engine.lane_words[lane] + component * size
            if instruction.kind == Kind.LOAD:
                source, target = host_address(engine, warp.slot, item, at, size, False), scratch
            else:
                source, target = scratch, stray_write_address(engine, warp.slot, item, at, size)
            if source and target:
                copy_bytes(target, source, size)


@native
def _sweep(
    engine: EngineState, warp: Warp, instruction: Instruction, pointers: int, leader: int
) -> int:
    """Resolve all lanes as if they used the leader's allocation; give those that fall outside it.

    The loop has no branch, so LLVM turns it into a few vector instructions.
    """
    number = allocation_of(read_i64(pointers, leader), engine.allocations.size)
    allocation = engine.allocations[number]
    limit = offset_limit(allocation, instruction.size, instruction.kind != Kind.LOAD)
    origin = make_pointer(number, 0) - instruction.offset
    start = _host_start(allocation, warp.slot, warp.first_item)
    item_stride = allocation.item_stride
    outside = 0
    for lane in range(engine.geometry.lanes):
        offset = read_i64(pointers, lane) - origin
        engine.lane_words[lane] = start + offset
        outside |= 0 if is_below(offset, limit) else lane_bit(lane)
        start += item_stride
    return outside


@native
def offset_limit(allocation: Allocation, size: int, writes: bool) -> int:
    """An access of `size` bytes is valid at the offsets below this."""
    room: int = allocation.writable_size if writes else allocation.size
    return max(room - size + 1, 0)


@native
def _host_start(allocation: Allocation, slot: int, item: int) -> int:
    start: int = allocation.host + slot * allocation.slot_stride
    return start + item * int(allocation.item_stride)


@native
def host_address(
    engine: EngineState, slot: int, item: int, pointer: int, size: int, writes: bool
) -> int:
    """0 if the access is not allowed."""
    allocation = engine.allocations[allocation_of(pointer, engine.allocations.size)]
    offset = offset_of(pointer)
    if is_below(offset, offset_limit(allocation, size, writes)):
        return _host_start(allocation, slot, item) + offset
    return 0


@native
def stray_write_address(engine: EngineState, slot: int, item: int, pointer: int, size: int) -> int:
    """Where a write lands that was reported as a fault, or 0 if it is lost."""
    if engine.allocations[allocation_of(pointer, engine.allocations.size)].takes_writes:
        return host_address(engine, slot, item, pointer, size, False)
    return 0


@native
def record_bad_access(
    engine: EngineState, pc: int, slot: int, item: int, pointer: int, size: int
) -> None:
    could_read = host_address(engine, slot, item, pointer, size, False) != 0
    kind = FaultKind.READONLY_WRITE if could_read else FaultKind.OUT_OF_BOUNDS
    fault = engine.faults[pc, kind.value]
    if count_fault(engine, fault, engine.slots[slot].group, item):
        fault.pointer = pointer
        fault.size = size


@native
def count_fault(engine: EngineState, fault: Fault, group: int, item: int) -> bool:
    """Gives whether this is now its example: the lowest work-item, whatever the schedule."""
    engine.control[0].distinct_faults += fault.count == 0
    fault.count += 1
    if fault.count > 1 and (fault.group, fault.item) <= (group, item):
        return False
    fault.group = group
    fault.item = item
    return True
