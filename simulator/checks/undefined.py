"""Undefined values: where they start, their way through memory, and the uses that matter."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from simtlab.ir.types import AddressSpace, StructType
from simtlab.simulator.checks.padding import spare_bytes
from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.records import Example, Problem, Records, record
from simtlab.simulator.checks.registers import (
    DEFINED,
    EXCUSED,
    FIRST_ORIGIN,
    NEVER_WRITTEN,
    UNKNOWN_ORIGIN,
    cell_of,
    codes_of,
    example_of,
    marked_lanes,
    read_code,
    set_cell,
    set_code,
    set_marks,
    worst_code,
    worst_in_memory,
)
from simtlab.simulator.checks.zones import Zone
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import allocation_of, make_pointer, offset_of
from simtlab.simulator.engine.state import Bytes, Row, Table, row_type
from simtlab.simulator.naming import innermost_element
from simtlab.simulator.native import native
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


class Use(IntEnum):
    DECISION = 0  # Of a branch or a printf
    ADDRESS = 1
    RESULT = 2  # It is stored in global memory.
    MEMBER = 3  # Likewise, within a struct. The example's pointer is to that member.
    DIVISOR = 4
    INDEX = 5
    ARGUMENT = 6  # Of a transfer, barrier or fence


# One for each allocation
AREA = row_type(
    "codes",  # A byte's code lies where the engine's table says, but from here. 0: all are defined.
    "slot_stride",
    "item_stride",
    "holds_results",
    "holds_structs",
    "spare",  # The address of a flag for each byte of an element: see padding.py
    "element_size",
    "is_in_doubt",  # A write to it went astray, which explains any byte that is unwritten.
)

# One for each code: the load, atomic or transfer that met unwritten memory, or a declaration
ORIGIN = row_type("is_used", "pc", "allocation")


class Definedness(NamedTuple):
    areas: Table
    origins: Table
    slot_codes: Bytes  # Laid out as the engine's `slot_memory`
    buffer_codes: Bytes  # For the buffers that have unwritten bytes
    spare: Bytes


class Lanes(NamedTuple):
    """Those lanes of an access that reach one allocation."""

    pc: int
    mask: int
    allocation: int
    pointers: int  # Their address in the log
    origin: int  # What to subtract from a lane's pointer to get the offset of its first byte
    size: int


def track_definedness(engine: Engine, zones: list[Zone]) -> Definedness:
    allocations, slot_memory = engine.state.allocations, engine.state.slot_memory
    areas = np.zeros(allocations.size, AREA)
    areas["slot_stride"] = allocations["slot_stride"]
    areas["item_stride"] = allocations["item_stride"]
    slot_codes = lazy_zeros(slot_memory.size)
    in_slots = allocations["space"] <= AddressSpace.LOCAL
    shifted = allocations["host"] - slot_memory.ctypes.data + slot_codes.ctypes.data
    areas["codes"] = np.where(in_slots, shifted, 0)
    areas["holds_results"] = ~in_slots

    elements = [innermost_element(region.ctype) for region in engine.regions]
    flags = [spare_bytes(each) if each.size else np.zeros(1, np.bool_) for each in elements]
    spare = np.concatenate(flags).view(np.uint8)
    areas["holds_structs"] = [isinstance(element, StructType) for element in elements]
    areas["element_size"] = sizes = np.array([each.size for each in flags])
    areas["spare"] = spare.ctypes.data + np.cumsum(sizes) - sizes
    origins = np.zeros(UNKNOWN_ORIGIN + 1, ORIGIN)
    return Definedness(areas, origins, slot_codes, _buffer_codes(engine, zones, areas), spare)


def written_flags(engine: Engine, number: int) -> Bytes | None:
    buffer = engine.regions[number].buffer
    return buffer.written if buffer else None


def _buffer_codes(engine: Engine, zones: list[Zone], areas: Table) -> Bytes:
    def has_unwritten_bytes(number: int) -> bool:
        written = written_flags(engine, number)
        return written is not None and not written.all()

    tracked = [zone for zone in zones if any(map(has_unwritten_bytes, zone.offsets))]
    codes = lazy_zeros(sum(zone.size for zone in tracked))
    start = 0
    for zone in tracked:
        codes[start : start + zone.size] = NEVER_WRITTEN
        for number, offset in zone.offsets.items():
            areas[number]["codes"] = codes.ctypes.data + start + offset
            own = codes[start + offset :][: engine.regions[number].size]
            written = written_flags(engine, number)
            np.copyto(own, DEFINED, where=True if written is None else written.view(np.bool_))
        start += zone.size
    return codes


@native
def origin_code(origins: Table, pc: int, allocation: int) -> int:
    for code in range(FIRST_ORIGIN, UNKNOWN_ORIGIN):
        origin = origins[code]
        if not origin["is_used"]:
            origin["is_used"], origin["pc"], origin["allocation"] = 1, pc, allocation
        if origin["pc"] == pc and origin["allocation"] == allocation:
            return code
    return UNKNOWN_ORIGIN


@native
def codes_in_memory(area: Row, slot: int, item: int) -> int:
    address: int = area["codes"] + slot * area["slot_stride"] + item * area["item_stride"]
    return address


@native
def report_uses(records: Records, warp: Row, event: Row, operand: Row, use: int) -> None:
    remaining = marked_lanes(warp, operand) & event["mask"]
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        example = example_of(warp, lane, cell_of(warp, operand, lane), use)
        _report(records, event["pc"], worst_code(warp, operand, lane), example)


@native
def _report(records: Records, pc: int, code: int, example: Example) -> None:
    if code > EXCUSED:
        record(records, Problem.UNDEFINED_USE.value, pc, code, example)


@native
def undefine_register(origins: Table, warp: Row, event: Row, result: Row) -> None:
    code = origin_code(origins, event["pc"], 0)
    for lane in range(warp["lanes"]):
        if has_lane(event["mask"], lane):
            set_code(warp, result, lane, code, 0)


@native
def undefine_array(area: Row, size: int, warp: Row, event: Row) -> None:
    for lane in range(warp["lanes"]):
        if has_lane(event["mask"], lane):
            codes = codes_in_memory(area, warp["slot"], warp["first_item"] + lane)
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
def undefined_lanes(area: Row, warp: Row, lanes: Lanes) -> int:
    """Those that reach a byte which is not defined."""
    start, stride = codes_in_memory(area, warp["slot"], warp["first_item"]), area["item_stride"]
    found, remaining = 0, lanes.mask if area["codes"] else 0
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        offset = read_i64(lanes.pointers, lane) - lanes.origin
        if not _is_defined(start + lane * stride + offset, lanes.size):
            found |= lane_bit(lane)
    return found


@native
def load_codes(tracked: Definedness, warp: Row, lanes: Lanes, lane: int, result: Row) -> None:
    """For a lane that reads undefined bytes."""
    offset = read_i64(lanes.pointers, lane) - lanes.origin
    area = tracked.areas[lanes.allocation]
    source = codes_in_memory(area, warp["slot"], warp["first_item"] + lane) + offset
    codes, cell = codes_of(warp, result, lane), 0
    copy_bytes(codes, source, lanes.size)
    own_code = DEFINED
    for byte in range(lanes.size):
        if read_code(codes, byte) == NEVER_WRITTEN:
            if own_code == DEFINED:
                own_code = origin_code(tracked.origins, lanes.pc, lanes.allocation)
                cell = make_pointer(lanes.allocation, offset + byte)
            fill_bytes(codes + byte, own_code, 1)
    set_cell(warp, result, lane, cell if worst_in_memory(codes, lanes.size) == own_code else 0)
    set_marks(warp, result, lane_bit(lane), lane_bit(lane))


@native
def store_codes(
    records: Records, area: Row, warp: Row, step: Row, lanes: Lanes, lane: int, value: Row
) -> None:
    """For a lane whose stored value, or the memory that it replaces, is undefined."""
    offset = read_i64(lanes.pointers, lane) - lanes.origin
    target = codes_in_memory(area, warp["slot"], warp["first_item"] + lane) + offset
    codes, is_marked = codes_of(warp, value, lane), has_lane(marked_lanes(warp, value), lane)
    if is_marked and not area["holds_results"]:
        copy_bytes(target, codes, lanes.size)
        return
    if area["codes"]:
        fill_bytes(target, DEFINED, lanes.size)
    if is_marked and not step["is_copy"]:
        example = example_of(warp, lane, cell_of(warp, value, lane), Use.RESULT.value)
        _report(records, lanes.pc, worst_code(warp, value, lane), example)
    # Nothing says where the padding is when a struct is copied into a buffer of another type.
    elif is_marked and area["holds_structs"]:
        for byte in range(lanes.size):
            if read_code(codes, byte) > EXCUSED and not _is_spare(area, offset + byte):
                member = make_pointer(lanes.allocation, offset + byte)
                example = example_of(warp, lane, member, Use.MEMBER.value)
                _report(records, lanes.pc, read_code(codes, byte), example)
                return


@native
def _is_spare(area: Row, offset: int) -> bool:
    return read_i8(area["spare"], offset % area["element_size"]) != 0


@native
def update_codes(
    records: Records, area: Row, warp: Row, lanes: Lanes, lane: int, code: int, cell: int
) -> None:
    """An atomic leaves bytes with this code."""
    if area["holds_results"]:
        _report(records, lanes.pc, code, example_of(warp, lane, cell, Use.RESULT.value))
        code = DEFINED
    if area["codes"]:
        offset = read_i64(lanes.pointers, lane) - lanes.origin
        fill_bytes(codes_in_memory(area, warp["slot"], 0) + offset, code, lanes.size)


@native
def copy_codes(
    tracked: Definedness,
    records: Records,
    warp: Row,
    lane: int,
    pc: int,
    target: int,
    source: int,
    size: int,
) -> None:
    """For one run of a transfer. `source` is 0 if it was skipped, and gave zeros."""
    slot, item = warp["slot"], warp["first_item"] + lane
    source_number = allocation_of(source, tracked.areas.size)
    to, origin = (
        tracked.areas[allocation_of(target, tracked.areas.size)],
        tracked.areas[source_number],
    )
    target_codes = codes_in_memory(to, slot, item) + offset_of(target)
    source_codes = codes_in_memory(origin, slot, item) + offset_of(source)
    if to["codes"]:
        fill_bytes(target_codes, DEFINED if source or to["holds_results"] else EXCUSED, size)
    if origin["codes"] == 0 or _is_defined(source_codes, size):
        return
    own_code = origin_code(tracked.origins, pc, source_number)
    # A copy of less than a struct takes a member, such as an array, and wants all that it takes.
    has_spare = size >= origin["element_size"]
    for byte in range(size):
        code, cell = read_code(source_codes, byte), 0
        if code == NEVER_WRITTEN:
            code, cell = own_code, source + byte
        if not to["holds_results"]:
            fill_bytes(target_codes + byte, code, 1)
        elif code > EXCUSED and not (
            _is_spare(to, offset_of(target) + byte)
            or (has_spare and _is_spare(origin, offset_of(source) + byte))
        ):
            _report(records, pc, code, example_of(warp, lane, cell, Use.RESULT.value))
            return
