"""Undefined values: where they start, their way through memory, and the uses that matter."""

from typing import NamedTuple

import numpy as np

from simtlab.ir.types import AddressSpace, StructType
from simtlab.simulator.checks.padding import spare_bytes
from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.checks.registers import (
    DEFINED,
    FIRST_ORIGIN,
    FROM_FAULT,
    NEVER_WRITTEN,
    UNKNOWN_ORIGIN,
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
    source_of,
    worst_code,
    worst_in_memory,
)
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.checks.zones import Zone
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import allocation_of, make_pointer, offset_of
from simtlab.simulator.engine.state import Event
from simtlab.simulator.naming import innermost_element
from simtlab.simulator.native import Bytes, Row, Table, native, new_table
from simtlab.simulator.native.primitives import (
    copy_bytes,
    fill_bytes,
    has_lane,
    lane_bit,
    lowest_lane,
    read_i8,
    read_i16,
    read_i32,
    read_i64,
    without_lowest_lane,
)


class Area(Row):
    """One for each allocation."""

    codes: int  # A byte's code lies where the engine's table says, but from here. 0: all defined.
    slot_stride: int
    item_stride: int
    holds_results: bool
    holds_structs: bool
    spare: int  # The address of a flag for each byte of an element: see padding.py
    element_size: int
    is_in_doubt: bool  # A write to it went astray, which explains any byte that is unwritten.


class Origin(Row):
    """One for each code: a declaration, or the access or transfer that met unwritten memory."""

    is_used: bool
    pc: int
    allocation: int


class Definedness(NamedTuple):
    areas: Table[Area]
    origins: Table[Origin]
    slot_codes: Bytes  # Laid out as the engine's `slot_memory`
    buffer_codes: Bytes  # For the buffers that have unwritten bytes
    spare: Bytes


def track_definedness(engine: Engine, zones: list[Zone]) -> Definedness:
    allocations, slot_memory = engine.state.allocations, engine.state.slot_memory
    areas, slot_codes = new_table(Area, allocations.size), lazy_zeros(slot_memory.size)
    elements = [innermost_element(region.ctype) for region in engine.regions]
    flags = [spare_bytes(each) if each.size else np.zeros(1, np.bool_) for each in elements]
    spare = np.concatenate(flags).view(np.uint8)
    next_spare = spare.ctypes.data
    for area, allocation, element, own in zip(areas, allocations, elements, flags, strict=True):
        area.slot_stride, area.item_stride = allocation.slot_stride, allocation.item_stride
        area.holds_results = allocation.space not in (AddressSpace.PRIVATE, AddressSpace.LOCAL)
        if not area.holds_results:
            area.codes = allocation.host - slot_memory.ctypes.data + slot_codes.ctypes.data
        area.holds_structs = isinstance(element, StructType)
        area.spare, area.element_size = next_spare, own.size
        next_spare += own.size
    origins = new_table(Origin, UNKNOWN_ORIGIN + 1)
    return Definedness(areas, origins, slot_codes, _buffer_codes(engine, zones, areas), spare)


def written_flags(engine: Engine, number: int) -> Bytes | None:
    buffer = engine.regions[number].buffer
    return buffer.written if buffer else None


def _buffer_codes(engine: Engine, zones: list[Zone], areas: Table[Area]) -> Bytes:
    def has_unwritten_bytes(number: int) -> bool:
        written = written_flags(engine, number)
        return written is not None and not written.all()

    tracked = [zone for zone in zones if any(map(has_unwritten_bytes, zone.offsets))]
    codes = lazy_zeros(sum(zone.size for zone in tracked))
    start = 0
    for zone in tracked:
        codes[start : start + zone.size] = NEVER_WRITTEN
        for number, offset in zone.offsets.items():
            areas[number].codes = codes.ctypes.data + start + offset
            own = codes[start + offset :][: engine.regions[number].size]
            written = written_flags(engine, number)
            np.copyto(own, DEFINED, where=True if written is None else written.view(np.bool_))
        start += zone.size
    return codes


@native
def origin_code(origins: Table[Origin], pc: int, allocation: int) -> int:
    for code in range(FIRST_ORIGIN, UNKNOWN_ORIGIN):
        origin = origins[code]
        if not origin.is_used:
            origin.is_used, origin.pc, origin.allocation = True, pc, allocation
        if origin.pc == pc and origin.allocation == allocation:
            return code
    return UNKNOWN_ORIGIN


@native
def codes_in_memory(area: Area, slot: int, item: int) -> int:
    return area.codes + slot * area.slot_stride + item * area.item_stride


@native
def report_uses(
    records: Records, warp: ShadowWarp, event: Event, operand: ShadowOperand, use: int
) -> None:
    remaining = marked_lanes(warp, operand) & event.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        code, source = worst_code(warp, operand, lane), source_of(warp, operand, lane)
        _report(records, use, event.pc, warp, lane, code, source)


@native
def _report(
    records: Records, use: int, pc: int, warp: ShadowWarp, lane: int, code: int, pointer: int
) -> None:
    if code > FROM_FAULT:
        record_lane(records, use, pc, code, warp, lane).pointer = pointer


@native
def undefine_register(
    origins: Table[Origin], warp: ShadowWarp, event: Event, result: ShadowOperand
) -> None:
    code = origin_code(origins, event.pc, 0)
    for lane in range(warp.lanes):
        if has_lane(event.mask, lane):
            set_code(warp, result, lane, code, 0)


@native
def undefine_array(area: Area, size: int, warp: ShadowWarp, event: Event) -> None:
    for lane in range(warp.lanes):
        if has_lane(event.mask, lane):
            codes = codes_in_memory(area, warp.slot, warp.first_item + lane)
            fill_bytes(codes, NEVER_WRITTEN, size)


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


@native
def undefined_lanes(area: Area, warp: ShadowWarp, access: WarpAccess) -> int:
    """Those that reach a byte which is not defined."""
    start, stride = codes_in_memory(area, warp.slot, warp.first_item), area.item_stride
    found, remaining = 0, access.mask if area.codes else 0
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        offset = offset_in(access, lane)
        if not _is_defined(start + lane * stride + offset, access.size):
            found |= lane_bit(lane)
    return found


@native
def load_codes(
    tracked: Definedness, warp: ShadowWarp, access: WarpAccess, lane: int, result: ShadowOperand
) -> None:
    """For a lane that reads undefined bytes."""
    offset = offset_in(access, lane)
    area = tracked.areas[access.allocation]
    source = codes_in_memory(area, warp.slot, warp.first_item + lane) + offset
    codes, loaded_from = codes_of(warp, result, lane), 0
    copy_bytes(codes, source, access.size)
    own_code = DEFINED
    for byte in range(access.size):
        if read_code(codes, byte) == NEVER_WRITTEN:
            if own_code == DEFINED:
                own_code = origin_code(tracked.origins, access.pc, access.allocation)
                loaded_from = make_pointer(access.allocation, offset + byte)
            fill_bytes(codes + byte, own_code, 1)
    set_source(
        warp, result, lane, loaded_from if worst_in_memory(codes, access.size) == own_code else 0
    )
    set_marks(warp, result, lane_bit(lane), lane_bit(lane))


@native
def store_codes(
    records: Records,
    area: Area,
    warp: ShadowWarp,
    step: Step,
    access: WarpAccess,
    lane: int,
    value: ShadowOperand,
) -> None:
    """For a lane whose stored value, or the memory that it replaces, is undefined."""
    offset = offset_in(access, lane)
    target = codes_in_memory(area, warp.slot, warp.first_item + lane) + offset
    codes, is_marked = codes_of(warp, value, lane), has_lane(marked_lanes(warp, value), lane)
    if is_marked and not area.holds_results:
        copy_bytes(target, codes, access.size)
        return
    if area.codes:
        fill_bytes(target, DEFINED, access.size)
    if is_marked and not step.is_copy:
        code, source = worst_code(warp, value, lane), source_of(warp, value, lane)
        _report(records, Problem.UNDEFINED_RESULT, access.pc, warp, lane, code, source)
    # Nothing says where the padding is when a struct is copied into a buffer of another type.
    elif is_marked and area.holds_structs:
        for byte in range(access.size):
            code = read_code(codes, byte)
            if code > FROM_FAULT and not _is_spare(area, offset + byte):
                member = make_pointer(access.allocation, offset + byte)
                _report(records, Problem.UNDEFINED_MEMBER, access.pc, warp, lane, code, member)
                return


@native
def _is_spare(area: Area, offset: int) -> bool:
    return read_i8(area.spare, offset % area.element_size) != 0


@native
def update_codes(
    records: Records,
    area: Area,
    warp: ShadowWarp,
    access: WarpAccess,
    lane: int,
    code: int,
    loaded_from: int,
) -> None:
    """An atomic leaves bytes with this code."""
    if area.holds_results:
        _report(records, Problem.UNDEFINED_RESULT, access.pc, warp, lane, code, loaded_from)
        code = DEFINED
    if area.codes:
        offset = offset_in(access, lane)
        fill_bytes(codes_in_memory(area, warp.slot, 0) + offset, code, access.size)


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
    to, origin = (
        tracked.areas[allocation_of(target, tracked.areas.size)],
        tracked.areas[source_number],
    )
    target_codes = codes_in_memory(to, slot, item) + offset_of(target)
    source_codes = codes_in_memory(origin, slot, item) + offset_of(source)
    if to.codes:
        fill_bytes(target_codes, DEFINED if source or to.holds_results else FROM_FAULT, size)
    if origin.codes == 0 or _is_defined(source_codes, size):
        return
    own_code = origin_code(tracked.origins, pc, source_number)
    # A copy of less than a struct takes a member, such as an array, and wants all that it takes.
    has_spare = size >= origin.element_size
    for byte in range(size):
        code, loaded_from = read_code(source_codes, byte), 0
        if code == NEVER_WRITTEN:
            code, loaded_from = own_code, source + byte
        if not to.holds_results:
            fill_bytes(target_codes + byte, code, 1)
        elif code > FROM_FAULT and not (
            _is_spare(to, offset_of(target) + byte)
            or (has_spare and _is_spare(origin, offset_of(source) + byte))
        ):
            _report(records, Problem.UNDEFINED_RESULT, pc, warp, lane, code, loaded_from)
            return
