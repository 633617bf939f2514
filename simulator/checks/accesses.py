"""Takes a load, store or atomic through the checks that concern memory."""

from simtlab.simulator.checks.aliasing import check_aliases
from simtlab.simulator.checks.epochs import tick
from simtlab.simulator.checks.guards import check_guard
from simtlab.simulator.checks.memory_codes import (
    follow_access,
    undefined_lanes,
)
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
    source_of,
    value_of,
    values_of,
    worse,
    worst_code,
)
from simtlab.simulator.checks.shortcuts import (
    ALL_DEFINED,
    UNKNOWN,
    offset_bits,
    scan_array,
    stays_on,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import EXPECTED, VALUE, AccessKind, Step
from simtlab.simulator.checks.undefined import report_uses
from simtlab.simulator.checks.watching import lanes_that_use, watch_result
from simtlab.simulator.checks.witnesses import make_witness
from simtlab.simulator.engine.pointers import OFFSET_BITS, allocation_of, make_pointer
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import call_hook, native, native_apart, native_inline
from simtlab.simulator.native.primitives import (
    address_of,
    as_index,
    copy_bytes,
    has_lane,
    lane_bit,
    lowest_lane,
    read_i64,
    without_lowest_lane,
)


@native_inline
def needs_no_check(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> bool:
    """For a warp whose registers are all defined."""
    shortcut, mask = state.shortcuts.rows[as_index(event.pc)], event.mask
    if not shortcut.origin or warp.strays or event.effective != mask:
        return False
    pointers = values_of(event, state.registers.operands[step.first_operand])
    if not stays_on(shortcut, step, pointers, mask, warp.lanes):
        return False
    if state.pending.has_transfers and state.pending.groups[warp.slot].side_count:
        return False
    area = state.tracked.areas[shortcut.allocation]
    if shortcut.zone:
        if state.slots[warp.slot].has_diverged:
            return False
        if state.shortcuts.scans[warp.slot, shortcut.zone] == UNKNOWN:
            size = state.allocations[shortcut.allocation].size
            scan_array(state.shortcuts, area, warp, shortcut.zone, size)
        if state.shortcuts.scans[warp.slot, shortcut.zone] == ALL_DEFINED:
            return True
    access = WarpAccess(event.pc, mask, shortcut.allocation, pointers, shortcut.origin, step.size)
    return undefined_lanes(area, warp, access) == 0


@native_apart
def check_access(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> None:
    pointer = state.registers.operands[step.first_operand]
    pointers = values_of(event, pointer)
    remaining = event.effective
    if warp.marked_registers or warp.strays or remaining != event.mask:
        remaining &= ~(marked_lanes(warp, pointer) | warp.strays)
        if warp.strays:
            row = state.records.rows[warp.stray_row]
            row.pointer = (
                read_i64(pointers, max(row.item - warp.first_item, 0) % warp.lanes) + step.offset
            )
            warp.strays = warp.stray_row = 0
        _set_aside(state, warp, step, event, event.mask & ~remaining)
    while remaining:
        leader = read_i64(pointers, lowest_lane(remaining)) + step.offset
        allocation = as_index(allocation_of(leader, state.allocations.size))
        origin = make_pointer(allocation, 0) - step.offset
        mask, bits = _lanes_within(pointers, origin, remaining, warp.lanes)
        remaining &= ~mask
        access = WarpAccess(event.pc, mask, allocation, pointers, origin, step.size)
        if bits & step.misaligned_bits:
            _report_misaligned(state.records, warp, access, step.misaligned_bits)
        if state.pending.groups[warp.slot].side_count:
            check_touches(
                state.pending, state.races.order, state.records, warp, access, step.writes
            )
        if state.guards[allocation].is_active:
            check_guard(state.guards, state.records, warp, access, step.touch)
            if state.aliases.areas[allocation].has_cells:
                check_aliases(state.aliases, state.races, warp, step, access)
        if _may_race(state, warp, step, allocation):
            _check_order(state, warp, step, event, access, bits)
        elif not (state.guards[allocation].is_active or step.is_watched):
            shortcut = state.shortcuts.rows[event.pc]
            shortcut.origin, shortcut.allocation = origin, allocation
            shortcut.zone = state.races.members[allocation].zone
        suspects = undefined_lanes(state.tracked.areas[allocation], warp, access)
        if suspects or warp.marked_registers:
            follow_access(state, warp, step, event, access, suspects)
    if step.is_watched and warp.uses:
        watch_result(state.registers, warp, step, event)


@native
def _may_race(state: CheckState, warp: ShadowWarp, step: Step, allocation: int) -> bool:
    zone = state.races.members[allocation].zone
    if zone and step.is_quiet and not state.races.zones[zone].is_global:
        return state.slots[warp.slot].has_diverged != 0
    return zone != 0


@native_apart
def _set_aside(state: CheckState, warp: ShadowWarp, step: Step, event: Event, lanes: int) -> None:
    """These lanes are at fault, or have an undefined address. Nothing more is checked."""
    pointer = state.registers.operands[step.first_operand]
    is_deferred = step.is_internal and not (step.writes or step.is_atomic)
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
    bits = offset_bits(pointers, origin, candidates, width)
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


@native_apart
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


@native_apart
def _check_order(
    state: CheckState,
    warp: ShadowWarp,
    step: Step,
    event: Event,
    access: WarpAccess,
    bits: int,
) -> None:
    order, slot, kind = state.races.order, warp.slot, step.access_kind
    values = 0
    if kind == AccessKind.WRITE:
        value = state.registers.operands[step.first_operand + VALUE]
        values = values_of(event, value)
        if value.width > 1 and warp.lanes > 1:
            _gather_components(address_of(state.stored_vectors), values, value, warp.lanes)
            values = address_of(state.stored_vectors)
    clock = order.clocks[slot]
    witness = make_witness(order.layout, clock.group, clock.time, warp.first_item, access.pc)
    failed = _failed_swaps(state, warp, step, event) & access.mask if step.is_swap else 0
    counted = access.mask & ~failed
    if step.is_watched and not warp.uses:
        counted &= lanes_that_use(state.races.uses, warp)
    remaining = counted | failed
    while remaining:  # Once, or twice if some swaps have failed and others not
        lanes, kind = (
            (remaining & counted, kind) if remaining & counted else (failed, step.failure_kind)
        )
        remaining &= ~lanes
        part = WarpAccess(
            access.pc, lanes, access.allocation, access.pointers, access.origin, access.size
        )
        check_races(state.races, part, Accessor(slot, kind, witness, values), bits)
    if step.is_atomic and order.spaces:
        _synchronise(state, warp, step, access, failed)


@native
def _failed_swaps(state: CheckState, warp: ShadowWarp, step: Step, event: Event) -> int:
    operands, failed = state.registers.operands, 0
    expected, found = operands[step.first_operand + EXPECTED], operands[step.result]
    for lane in range(warp.lanes):
        if value_of(warp, event, found, lane, 0) != value_of(warp, event, expected, lane, 0):
            failed |= lane_bit(lane)
    return failed


@native_apart
def _synchronise(
    state: CheckState, warp: ShadowWarp, step: Step, access: WarpAccess, failed: int
) -> None:
    order, remaining = state.races.order, access.mask
    is_local = not state.tracked.areas[access.allocation].holds_results
    is_plain = step.is_legacy and not (failed or order.clocks[warp.slot].has_fenced)
    while remaining:
        lane, lanes = lowest_lane(remaining), 0
        offset = offset_in(access, lane)
        # Lanes that share a counter, as in an append, go together.
        while remaining and (
            lanes == 0 or (is_plain and offset_in(access, lowest_lane(remaining)) == offset)
        ):
            lanes |= lane_bit(lowest_lane(remaining))
            remaining = without_lowest_lane(remaining)
        position = state.allocations[access.allocation].position + offset
        writes = step.writes and not has_lane(failed, lane)
        call_hook(
            order.hooks.pass_atomic,
            warp.slot,
            warp.first_item,
            lanes,
            access.pc,
            position,
            is_local,
            writes,
        )
    if step.releases:
        tick(order.layout, order.clocks[warp.slot])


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
