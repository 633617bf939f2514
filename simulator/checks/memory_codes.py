"""Undefined bits on their way through memory."""

from simtlab.simulator.checks.propagation import combine_bits
from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.checks.registers import (
    DEFINED,
    FROM_FAULT,
    NEVER_WRITTEN,
    OUT_OF_SCOPE,
    POINTER_BYTES,
    ShadowOperand,
    ShadowWarp,
    WarpAccess,
    codes_of,
    marked_lanes,
    offset_in,
    read_code,
    record_lane,
    set_code,
    set_marks,
    set_source,
    shadow_of,
    source_of,
    undefined_bits,
    value_of,
    worse,
    worst_code,
    worst_in_memory,
    write_shadow,
)
from simtlab.simulator.checks.state import CheckState
from simtlab.simulator.checks.steps import VALUE, Step
from simtlab.simulator.checks.undefined import (
    Area,
    Definedness,
    codes_in_memory,
    fill_codes,
    origin_code,
    report_use,
    wake_areas,
)
from simtlab.simulator.engine.pointers import allocation_of, make_pointer, offset_of
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import (
    address_of,
    fill_bytes,
    first_lanes,
    has_lane,
    lane_bit,
    lowest_lane,
    read_i8,
    read_i16,
    read_i32,
    read_i64,
    without_lowest_lane,
    write_i64,
)


@native
def _is_defined(codes: int, size: int) -> bool:
    if size == 4:
        return read_i32(codes, 0) == 0
    if size <= 2:
        return (read_i16(codes, 0) if size == 2 else read_i8(codes, 0)) == 0
    byte = 0
    while byte + 8 <= size and read_i64(codes + byte, 0) == 0:
        byte += 8
    while byte < size and read_i8(codes, byte) == 0:
        byte += 1
    return byte == size


@native_inline
def undefined_lanes(area: Area, warp: ShadowWarp, access: WarpAccess) -> int:
    """Those that reach a byte which is not defined."""
    if not area.codes:
        return 0
    start = codes_in_memory(area, warp.slot, warp.first_item) - access.origin
    return _search_lanes(start, area.item_stride, access.pointers, access.mask, access.size)


@native_apart
def _search_lanes(start: int, stride: int, pointers: int, remaining: int, size: int) -> int:
    codes, lanes = 0, remaining if size == 4 else 0
    while lanes:  # Mostly there is none, which this shows without a branch.
        lane = lowest_lane(lanes)
        lanes = without_lowest_lane(lanes)
        codes |= read_i32(start + lane * stride + read_i64(pointers, lane), 0)
    if size == 4 and codes == 0:
        return 0
    found = 0
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        if not _is_defined(start + lane * stride + read_i64(pointers, lane), size):
            found |= lane_bit(lane)
    return found


@native_apart
def follow_access(
    state: CheckState, warp: ShadowWarp, step: Step, event: Event, access: WarpAccess, suspects: int
) -> None:
    """`suspects` are the lanes for which memory holds undefined bytes."""
    operands, area = state.registers.operands, state.tracked.areas[access.allocation]
    remaining = suspects
    for position in range(VALUE, step.operand_count):
        remaining |= marked_lanes(warp, operands[step.first_operand + position]) & access.mask
    if step.result >= 0:
        set_marks(warp, operands[step.result], access.mask & ~remaining, 0)
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        is_suspect = has_lane(suspects, lane)
        if is_suspect and read_code(codes_reached(area, warp, access, lane), 0) == OUT_OF_SCOPE:
            row = record_lane(state.records, Problem.USE_AFTER_SCOPE, access.pc, 0, warp, lane)
            row.pointer = make_pointer(access.allocation, offset_in(access, lane))
            if step.result >= 0:
                set_code(warp, operands[step.result], lane, FROM_FAULT, 0)
        elif not step.writes:
            load_codes(state.tracked, warp, access, lane, operands[step.result])
        elif step.result >= 0:
            _follow_update(state, warp, step, event, access, lane)
        else:
            value = operands[step.first_operand + VALUE]
            if has_lane(marked_lanes(warp, value), lane):
                shadow = shadow_of(warp, value, lane)
                store_codes(
                    state.tracked,
                    state.records,
                    warp,
                    step,
                    access,
                    lane,
                    shadow,
                    value.bits_offset,
                )
            else:
                _define(codes_reached(area, warp, access, lane), access.size)


@native
def _define(codes: int, size: int) -> None:
    if size == 4:  # A constant size spares a library call.
        fill_bytes(codes, DEFINED, 4)
    else:
        fill_bytes(codes, DEFINED, size)


@native
def _follow_update(
    state: CheckState, warp: ShadowWarp, step: Step, event: Event, access: WarpAccess, lane: int
) -> None:
    """For an atomic that reads and writes."""
    operands, area = state.registers.operands, state.tracked.areas[access.allocation]
    value, result = operands[step.first_operand + VALUE], operands[step.result]
    code, source, bits = DEFINED, 0, 0
    for operand in operands[
        step.first_operand + VALUE : step.result
    ]:  # The result may replace one.
        bits |= undefined_bits(warp, operand, lane, 0)
        if worst_code(warp, operand, lane) > code:
            code, source = worst_code(warp, operand, lane), source_of(warp, operand, lane)
    set_marks(warp, result, lane_bit(lane), 0)
    stored = codes_reached(area, warp, access, lane)
    if area.codes and worst_in_memory(stored, access.size):
        load_codes(state.tracked, warp, access, lane, result)
        fill_bytes(stored, DEFINED, access.size)
    if not step.overwrites:
        old, given = value_of(warp, event, result, lane, 0), value_of(warp, event, value, lane, 0)
        bits = combine_bits(step.rule, undefined_bits(warp, result, lane, 0), old, bits, given)
        if worst_code(warp, result, lane) > code and code <= FROM_FAULT:
            code, source = worst_code(warp, result, lane), source_of(warp, result, lane)
    if bits & first_lanes(8 * access.size):
        draft = address_of(state.registers.scratch)
        write_i64(draft, 0, source)
        write_shadow(draft + POINTER_BYTES, result.bits_offset, access.size, code, bits)
        store_codes(
            state.tracked, state.records, warp, step, access, lane, draft, result.bits_offset
        )


@native
def codes_reached(area: Area, warp: ShadowWarp, access: WarpAccess, lane: int) -> int:
    return codes_in_memory(area, warp.slot, warp.first_item + lane) + offset_in(access, lane)


@native
def load_codes(
    tracked: Definedness, warp: ShadowWarp, access: WarpAccess, lane: int, result: ShadowOperand
) -> None:
    """For a lane that reads undefined bytes."""
    area = tracked.areas[access.allocation]
    stored, codes = codes_reached(area, warp, access, lane), codes_of(warp, result, lane)
    own_code = worst = DEFINED
    source = 0
    for byte in range(access.size):
        code, bits = read_code(stored, byte), -1
        if code in (NEVER_WRITTEN, OUT_OF_SCOPE):
            if own_code == DEFINED:
                own_code = origin_code(tracked.origins, access.pc, access.allocation)
                source = make_pointer(access.allocation, offset_in(access, lane) + byte)
            code = own_code
        else:
            bits = ~read_i8(stored + area.known_bits, byte) if code else 0
        write_shadow(codes + byte, result.bits_offset, 1, code, bits)
        worst = worse(worst, code)
    set_source(warp, result, lane, source if worst == own_code else 0)
    set_marks(warp, result, lane_bit(lane), lane_bit(lane))


@native
def store_codes(
    tracked: Definedness,
    records: Records,
    warp: ShadowWarp,
    step: Step,
    access: WarpAccess,
    lane: int,
    shadow: int,
    bits_offset: int,
) -> None:
    """A lane stores a value that has undefined bits. `shadow` is as `shadow_of` gives it."""
    area, codes = tracked.areas[access.allocation], shadow + POINTER_BYTES
    is_watched = warp.uses != 0 and not area.is_private
    if area.keeps_undefined and area.codes == 0:
        wake_areas(tracked.areas)
    is_kept = (area.keeps_undefined or not area.holds_results) and not is_watched
    target, offset = codes_reached(area, warp, access, lane), offset_in(access, lane)
    worst, member = DEFINED, 0
    for byte in range(access.size):
        code = read_code(codes, byte)
        if area.holds_results and not is_watched:
            # Nothing says where the padding is when a struct goes into a buffer of another type.
            if code == FROM_FAULT or (
                step.is_copy and (not area.holds_structs or _is_spare(area, offset + byte))
            ):
                code = DEFINED
            if code and member == 0:
                member = make_pointer(access.allocation, offset + byte)
        worst = worse(worst, code)
        if area.codes:
            fill_bytes(target + byte, code if is_kept else DEFINED, 1)
            if is_kept:
                fill_bytes(target + area.known_bits + byte, ~read_i8(codes + bits_offset, byte), 1)
    if area.holds_results and step.is_copy:
        use = Problem.KEPT_MEMBER if is_kept else Problem.UNDEFINED_MEMBER
        report_use(records, use, access.pc, warp, lane, worst, member)
    elif area.holds_results or is_watched:
        use = Problem.KEPT_RESULT if is_kept else Problem.UNDEFINED_RESULT
        report_use(records, use, access.pc, warp, lane, worst, read_i64(shadow, 0))


@native
def _is_spare(area: Area, offset: int) -> bool:
    return read_i8(area.spare, offset % area.element_size) != 0


@native
def copy_codes(
    tracked: Definedness,
    records: Records,
    warp: ShadowWarp,
    lane: int,
    pc: int,
    target: int,
    source: int,
    size: int,
) -> None:
    """For one run of a transfer. `source` is 0 if it was skipped, and gave zeros."""
    slot, item = warp.slot, warp.first_item + lane
    source_number = allocation_of(source, tracked.areas.size)
    to = tracked.areas[allocation_of(target, tracked.areas.size)]
    origin = tracked.areas[source_number]
    source_codes = codes_in_memory(origin, slot, item) + offset_of(source)
    is_defined = origin.codes == 0 or _is_defined(source_codes, size)
    if to.keeps_undefined and to.codes == 0 and not is_defined:
        wake_areas(tracked.areas)
    target_codes = codes_in_memory(to, slot, item) + offset_of(target)
    if to.codes and (source or to.holds_results):
        fill_bytes(target_codes, DEFINED, size)
    elif to.codes:
        fill_codes(to, target_codes, FROM_FAULT, size)
    if is_defined:
        return
    own_code, is_reported = origin_code(tracked.origins, pc, source_number), False
    use = Problem.KEPT_RESULT if to.keeps_undefined else Problem.UNDEFINED_RESULT
    # A copy of less than a struct takes a member, such as an array, and wants all that it takes.
    has_spare = size >= origin.element_size
    for byte in range(size):
        code, loaded_from = read_code(source_codes, byte), 0
        known = read_i8(source_codes + origin.known_bits, byte)
        if code in (NEVER_WRITTEN, OUT_OF_SCOPE):
            code, loaded_from, known = own_code, source + byte, 0
        if to.holds_results:
            is_spare = has_spare and _is_spare(origin, offset_of(source) + byte)
            if code <= FROM_FAULT or is_spare or _is_spare(to, offset_of(target) + byte):
                continue
            if not is_reported:
                report_use(records, use, pc, warp, lane, code, loaded_from)
            is_reported = True
        if to.keeps_undefined or not to.holds_results:
            fill_bytes(target_codes + byte, code, 1)
            fill_bytes(target_codes + to.known_bits + byte, known, 1)
