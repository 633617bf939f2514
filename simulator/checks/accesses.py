"""Takes a load, store or atomic through the checks that concern memory."""

from simtlab.simulator.checks.ordering import pass_atomic
from simtlab.simulator.checks.pending import check_touches
from simtlab.simulator.checks.races import Accessor, check_races
from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.checks.registers import (
    DEFINED,
    FROM_FAULT,
    ShadowOperand,
    ShadowWarp,
    WarpAccess,
    marked_lanes,
    offset_in,
    record_lane,
    set_code,
    set_marks,
    source_of,
    values_of,
    worse,
    worst_code,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import AccessKind, Step
from simtlab.simulator.checks.undefined import (
    load_codes,
    report_uses,
    store_codes,
    undefined_lanes,
    update_codes,
)
from simtlab.simulator.checks.witnesses import make_witness
from simtlab.simulator.engine.pointers import OFFSET_BITS, allocation_of, make_pointer
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
    address_of,
    copy_bytes,
    has_lane,
    lane_bit,
    lowest_lane,
    read_i64,
    without_lowest_lane,
)


@native
def check_access(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> None:
    pointer = state.registers.operands[step.first_operand]
    pointers = values_of(event, pointer)
    remaining = event.effective
    if warp.marked_registers or remaining != event.mask:
        remaining &= ~marked_lanes(warp, pointer)
        _set_aside(state, warp, step, event, event.mask & ~remaining)
    while remaining:
        leader = read_i64(pointers, lowest_lane(remaining)) + step.offset
        allocation = allocation_of(leader, state.allocations.size)
        origin = make_pointer(allocation, 0) - step.offset
        mask, offset_bits = _lanes_within(pointers, origin, remaining, warp.lanes)
        remaining &= ~mask
        access = WarpAccess(event.pc, mask, allocation, pointers, origin, step.size)
        if offset_bits & step.misaligned_bits:
            _report_misaligned(state.records, warp, access, step.misaligned_bits)
        if state.pending.groups[warp.slot].side_count:
            writes = step.result < 0 or step.access_kind == AccessKind.ATOMIC
            check_touches(state.pending, state.races.order, state.records, warp, access, writes)
        if state.races.members[allocation].zone:
            _check_order(state, warp, step, event, access, offset_bits)
        suspects = undefined_lanes(state.tracked.areas[allocation], warp, access)
        if suspects or warp.marked_registers:
            _follow_undefined(state, warp, step, access, suspects)


@native
def _set_aside(state: CheckState, warp: ShadowWarp, step: Step, event: Event, lanes: int) -> None:
    """These lanes were skipped as faults, or have an undefined address. Nothing more is checked."""
    pointer = state.registers.operands[step.first_operand]
    is_deferred = step.is_internal and step.access_kind == AccessKind.READ
    if not is_deferred:
        report_uses(state.records, warp, event, pointer, Problem.UNDEFINED_ADDRESS)
    while lanes:
        lane = lowest_lane(lanes)
        lanes = without_lowest_lane(lanes)
        if step.result < 0:  # The element that the store was meant for stays unwritten.
            target = read_i64(values_of(event, pointer), lane)
            state.tracked.areas[allocation_of(target, state.allocations.size)].is_in_doubt = True
            continue
        code = worse(worst_code(warp, pointer, lane) if is_deferred else DEFINED, FROM_FAULT)
        source = source_of(warp, pointer, lane) if code != FROM_FAULT else 0
        set_code(warp, state.registers.operands[step.result], lane, code, source)


@native
def _lanes_within(pointers: int, origin: int, candidates: int, width: int) -> tuple[int, int]:
    """Those whose pointer is into the origin's allocation, and all the bits of their offsets."""
    bits = 0
    if without_lowest_lane(candidates) == 0:
        return candidates, read_i64(pointers, lowest_lane(candidates)) - origin
    for lane in range(width):  # Without a branch, this becomes a few vector instructions.
        bits |= read_i64(pointers, lane) - origin & -(candidates >> lane & 1)
    if bits >> OFFSET_BITS - 1 == 0:
        return candidates, bits
    mask = bits = 0
    while candidates:
        lane = lowest_lane(candidates)
        candidates = without_lowest_lane(candidates)
        offset = read_i64(pointers, lane) - origin
        if offset >> OFFSET_BITS - 1 == 0:
            mask |= lane_bit(lane)
            bits |= offset
    return mask, bits


@native
def _report_misaligned(
    records: Records, warp: ShadowWarp, access: WarpAccess, misaligned_bits: int
) -> None:
    """Judged from the start of the allocation, so that the verdict owes nothing to the layout."""
    remaining = access.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        offset = offset_in(access, lane)
        if offset & misaligned_bits:
            row = record_lane(records, Problem.MISALIGNED, access.pc, 0, warp, lane)
            row.pointer = make_pointer(access.allocation, offset)


@native
def _check_order(
    state: CheckState,
    warp: ShadowWarp,
    step: Step,
    event: Event,
    access: WarpAccess,
    offset_bits: int,
) -> None:
    order, slot, kind = state.races.order, warp.slot, step.access_kind
    values = 0
    if kind == AccessKind.WRITE:
        value = state.registers.operands[step.first_operand + 1]
        values = values_of(event, value)
        if value.width > 1 and warp.lanes > 1:
            _gather_components(address_of(state.stored_vectors), values, value, warp.lanes)
            values = address_of(state.stored_vectors)
    clock = order.clocks[slot]
    witness = make_witness(order.layout, clock.group, clock.time, warp.first_item, access.pc)
    check_races(state.races, access, Accessor(slot, kind, witness, values), offset_bits)

    remaining = access.mask if kind == AccessKind.ATOMIC and order.has_acquirers else 0
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        offset = offset_in(access, lane)
        position = state.allocations[access.allocation].position + offset
        is_global = state.tracked.areas[access.allocation].holds_results
        pass_atomic(order, slot, warp.first_item + lane, position, is_global, step.acquires)


@native
def _gather_components(target: int, source: int, vector: ShadowOperand, lanes: int) -> None:
    """From the log's [component][lane] to memory's [lane][component]."""
    size = vector.element_size
    for component in range(vector.width):
        for lane in range(lanes):
            to = target + lane * vector.size + component * size
            if size == 4:  # A constant size spares a library call.
                copy_bytes(to, source, 4)
            elif size == 1:
                copy_bytes(to, source, 1)
            else:
                copy_bytes(to, source, size)
            source += size


@native
def _follow_undefined(
    state: CheckState, warp: ShadowWarp, step: Step, access: WarpAccess, suspects: int
) -> None:
    """`suspects` are the lanes for which memory holds undefined bytes."""
    operands, area = state.registers.operands, state.tracked.areas[access.allocation]
    remaining = suspects
    for position in range(1, step.operand_count):
        remaining |= marked_lanes(warp, operands[step.first_operand + position]) & access.mask
    if step.result >= 0:
        set_marks(warp, operands[step.result], access.mask & ~remaining, 0)
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        if step.access_kind == AccessKind.WRITE:
            value = operands[step.first_operand + 1]
            store_codes(state.records, area, warp, step, access, lane, value)
            continue
        result = operands[step.result]
        code, source = DEFINED, 0
        for position in range(1, step.operand_count):  # An atomic's, before its result is set
            operand = operands[step.first_operand + position]
            if worst_code(warp, operand, lane) > code:
                code, source = worst_code(warp, operand, lane), source_of(warp, operand, lane)
        if has_lane(suspects, lane):
            load_codes(state.tracked, warp, access, lane, result)
        else:
            set_marks(warp, result, lane_bit(lane), 0)
        if step.access_kind == AccessKind.ATOMIC:
            if not step.overwrites and code <= FROM_FAULT and has_lane(suspects, lane):
                code, source = worst_code(warp, result, lane), source_of(warp, result, lane)
            update_codes(state.records, area, warp, access, lane, code, source)
