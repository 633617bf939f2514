"""Undefined values: where they start, where memory's codes lie, and the uses that matter."""

from typing import NamedTuple

import numpy as np

from simtlab.ir.types import AddressSpace, StructType
from simtlab.simulator.carried import FIRST_CARRIED
from simtlab.simulator.checks.padding import spare_bytes
from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.checks.registers import (
    DEFINED,
    FIRST_ORIGIN,
    FROM_FAULT,
    NEVER_WRITTEN,
    UNKNOWN_ORIGIN,
    WATCHED,
    WATCHED_LONG_AGO,
    ShadowOperand,
    ShadowWarp,
    marked_lanes,
    record_lane,
    set_code,
    source_of,
    worst_code,
)
from simtlab.simulator.checks.zones import Zone
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Event
from simtlab.simulator.naming import innermost_element
from simtlab.simulator.native import Bytes, Row, Table, native, new_table
from simtlab.simulator.native.primitives import (
    fill_bytes,
    has_lane,
    lowest_lane,
    read_i8,
    without_lowest_lane,
)

USED_AT_ANY_TIME = 127  # See watching.py.
CARRIED = -1  # An earlier launch left the value in a buffer.


class Area(Row):
    """One for each allocation."""

    codes: int  # A byte's code lies where the engine's table says, but from here. 0: all defined.
    dormant_codes: int  # What `codes` becomes once an undefined value is kept in any buffer
    known_bits: int  # From the code of a value's byte to those of its bits that are defined
    slot_stride: int
    item_stride: int
    is_private: bool
    keeps_undefined: bool  # A buffer whose `written` flags can tell a later launch
    holds_results: bool
    holds_structs: bool
    spare: int  # The address of a flag for each byte of an element: see padding.py
    element_size: int
    is_in_doubt: bool  # A write to it went astray, which explains any byte that is unwritten.


class Origin(Row):
    """One for each code: a declaration, or the access or transfer that met unwritten memory."""

    is_used: bool
    pc: int  # Or CARRIED
    allocation: int  # For a carried value, its flag


class Definedness(NamedTuple):
    areas: Table[Area]
    origins: Table[Origin]
    slot_codes: Bytes  # Laid out as the engine's `slot_memory`, and then again for the known bits
    buffer_codes: Bytes  # Likewise, for the buffers that have or may get undefined bytes
    spare: Bytes
    slot_bytes: int


def track_definedness(engine: Engine, zones: list[Zone], has_origins: bool) -> Definedness:
    """Without origins, every undefined value counts as FROM_FAULT, and so is never reported."""
    allocations, slot_memory = engine.state.allocations, engine.state.slot_memory
    areas, slot_codes = new_table(Area, allocations.size), lazy_zeros(2 * slot_memory.size)
    elements = [innermost_element(region.ctype) for region in engine.regions]
    flags = [spare_bytes(each) if each.size else np.zeros(1, np.bool_) for each in elements]
    spare = np.concatenate(flags).view(np.uint8)
    next_spare = spare.ctypes.data
    for area, allocation, element, own in zip(areas, allocations, elements, flags, strict=True):
        area.slot_stride, area.item_stride = allocation.slot_stride, allocation.item_stride
        area.holds_results = allocation.space not in (AddressSpace.PRIVATE, AddressSpace.LOCAL)
        if not area.holds_results:
            area.codes = allocation.host - slot_memory.ctypes.data + slot_codes.ctypes.data
            area.known_bits = slot_memory.size
        area.is_private = allocation.space == AddressSpace.PRIVATE
        area.holds_structs = isinstance(element, StructType)
        area.spare, area.element_size = next_spare, own.size
        next_spare += own.size
    origins = new_table(Origin, (UNKNOWN_ORIGIN + 1) * has_origins)
    return Definedness(
        areas,
        origins,
        slot_codes,
        _buffer_codes(engine, zones, areas, origins),
        spare,
        engine.state.geometry.slot_bytes,
    )


def written_flags(engine: Engine, number: int) -> Bytes | None:
    buffer = engine.regions[number].buffer
    return buffer.written if buffer else None


def _buffer_codes(
    engine: Engine, zones: list[Zone], areas: Table[Area], origins: Table[Origin]
) -> Bytes:
    carried = engine.launch.carried
    flags = [written_flags(engine, number) for number in range(len(engine.regions))]
    has_gaps = [
        each is not None and each.size > 0 and not each.min() == 1 == each.max() for each in flags
    ]
    may_keep = [carried is not None and not carried.is_full and each is not None for each in flags]
    tracked = [zone for zone in zones if any(has_gaps[n] or may_keep[n] for n in zone.offsets)]
    total = sum(zone.size for zone in tracked)
    codes, start = lazy_zeros(2 * total), 0
    for zone in tracked:
        is_awake = any(has_gaps[number] for number in zone.offsets)
        for number, offset in zone.offsets.items():
            area, written = areas[number], flags[number]
            area.dormant_codes, area.known_bits = codes.ctypes.data + start + offset, total
            area.codes, area.keeps_undefined = area.dormant_codes * is_awake, written is not None
        # Where buffers overlap, a byte is defined if any of them says so.
        for is_first_pass in (True, False) if len(zone.offsets) > 1 else (True,):
            for number, offset in zone.offsets.items() if is_awake else ():
                own, written = codes[start + offset :][: engine.regions[number].size], flags[number]
                if not is_first_pass:
                    np.copyto(own, DEFINED, where=True if written is None else written == 1)
                elif written is not None and has_gaps[number]:
                    _set_initial_codes(own, written, origins)
        start += zone.size
    return codes


def _set_initial_codes(codes: Bytes, written: Bytes, origins: Table[Origin]) -> None:
    np.multiply(written == 0, np.uint8(NEVER_WRITTEN), out=codes)
    if written.max() >= FIRST_CARRIED:
        for flag in np.unique(written[written >= FIRST_CARRIED]).tolist():
            codes[written == flag] = origin_code(origins, CARRIED, flag)


def buffer_codes(
    engine: Engine, tracked: Definedness, number: int, *, of_known_bits: bool = False
) -> Bytes | None:
    """None if all of the buffer's bytes are defined."""
    area = tracked.areas[number]
    if not (area.holds_results and area.codes):
        return None
    start = area.codes - tracked.buffer_codes.ctypes.data + area.known_bits * of_known_bits
    return tracked.buffer_codes[start:][: engine.regions[number].size]


@native
def wake_areas(areas: Table[Area]) -> None:
    for area in areas:
        area.codes = area.codes or area.dormant_codes


@native
def fill_codes(area: Area, codes: int, code: int, size: int) -> None:
    """Make all bits of these bytes undefined."""
    fill_bytes(codes, code, size)
    fill_bytes(codes + area.known_bits, 0, size)


@native
def origin_code(origins: Table[Origin], pc: int, allocation: int) -> int:
    if origins.size == 0:
        return FROM_FAULT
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
        report_use(records, use, event.pc, warp, lane, code, source)


@native
def report_use(
    records: Records, use: int, pc: int, warp: ShadowWarp, lane: int, code: int, pointer: int
) -> None:
    if code > FROM_FAULT and warp.uses:
        # What is loaded from a watched address is not followed, so its use may be late.
        is_dated = code < WATCHED_LONG_AGO and use != Problem.UNDEFINED_ADDRESS
        latest = 1 + code - WATCHED if is_dated else USED_AT_ANY_TIME
        fill_bytes(warp.uses + lane, max(read_i8(warp.uses, lane), latest), 1)
    elif code > FROM_FAULT:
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
def reset_array(area: Area, size: int, warp: ShadowWarp, event: Event, code: int) -> None:
    """To NEVER_WRITTEN or OUT_OF_SCOPE."""
    for lane in range(warp.lanes):
        if has_lane(event.mask, lane):
            fill_bytes(codes_in_memory(area, warp.slot, warp.first_item + lane), code, size)


@native
def is_used_up(use: int, ticks: int) -> bool:
    """Whether a barrier this long after a read came after the last use of its value."""
    return use <= min(ticks, USED_AT_ANY_TIME - 1)
