"""Shadow registers: which bits of each work-item's values are undefined, and why.

Every byte has a *code*, as bytes of memory do, which says where its undefined bits came from.
Undefined values are rare, so a register also has a mask of *marked* lanes, and only their shadows
mean anything. A lane's *shadow* is its *source*, the pointer that the undefined bytes were loaded
from or else 0; then its codes; and then its undefined bits.
"""

from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.records import Record, Records, record
from simtlab.simulator.engine.instance import WIDEST_ACCESS, Engine
from simtlab.simulator.engine.log import constants_end
from simtlab.simulator.engine.registers import round_up
from simtlab.simulator.engine.state import Event, Operand, Warp
from simtlab.simulator.native import Bytes, Index, Integers, Row, Table, column, native, new_table
from simtlab.simulator.native.primitives import (
    copy_bytes,
    fill_bytes,
    has_lane,
    lane_bit,
    read_i8,
    read_i64,
    read_integer,
    write_i64,
)

DEFINED = 0
# What a fault gave, such as a skipped read. That fault is reported, so nothing that follows is.
FROM_FAULT = 1
# What a racing read gave, while watching.py follows it. Each barrier raises the code.
WATCHED, WATCHED_LONG_AGO = 2, 9
# In memory only: a load replaces these two with a code for that load.
NEVER_WRITTEN = 10
OUT_OF_SCOPE = 11
FIRST_ORIGIN = 12
UNKNOWN_ORIGIN = 255  # Once all other codes are taken

POINTER_BYTES = 8


class ShadowWarp(Row):
    slot: Index
    group: int
    first_item: int
    lanes: int
    marked_registers: int  # How many have a marked lane
    marks: int  # These three are addresses.
    codes: int
    branches: int  # For each lane that an undefined value steers, the pc of that branch
    uses: int  # While reads are watched: the address of each lane's use (watching.py)
    strays: int  # The lanes whose next access has a subscript outside its array
    stray_row: int  # The record that waits for the pointer of the first of those


class ShadowOperand(Row):
    """One for each of the engine's operands, and a last for the value that steers a lane."""

    register: int  # An index into the warp's marks. Constants have 0, which is never marked.
    start: int  # Of lane 0, within the warp's codes
    stride: int
    bits_offset: int  # From a byte's code to its undefined bits
    size: int
    element_size: int
    width: int
    constant: int  # The address of its values if they never change, else 0
    log_offset: int


class WarpAccess(NamedTuple):
    """Those lanes of an access that reach one allocation."""

    pc: int
    mask: int
    allocation: int
    pointers: int  # Their address in the log
    origin: int  # What to subtract from a lane's pointer to get the offset of its first byte
    size: int


STEERING = -1


class Registers(NamedTuple):
    warps: Table[ShadowWarp]
    operands: Table[ShadowOperand]
    examples: Integers  # One of the operands of each register
    marks: Integers  # [warp, register]
    codes: Bytes
    branches: Integers  # [warp, lane]
    scratch: Bytes  # Room for the shadows of one result


def shadow_registers(engine: Engine) -> Registers:
    state, lanes = engine.state, engine.lanes
    element_sizes = np.append(column(state.operands, Operand.element_size), 1)
    widths = np.append(column(state.operands, Operand.width), 1)
    places = np.append(column(state.operands, Operand.place), engine.code.warp_bytes)
    sizes = element_sizes * widths
    padded = (sizes + 7) // 8 * 8
    strides = POINTER_BYTES + 2 * padded
    operands = new_table(ShadowOperand, sizes.size)
    for field, values in (
        (ShadowOperand.element_size, element_sizes),
        (ShadowOperand.width, widths),
        (ShadowOperand.size, sizes),
        (ShadowOperand.stride, strides),
        (ShadowOperand.bits_offset, padded),
        (ShadowOperand.log_offset, np.append(column(state.operands, Operand.log_offset), 0)),
        (ShadowOperand.constant, np.where(places < 0, constants_end(state) + places, 0)),
    ):
        column(operands, field)[:] = values

    # Temporaries share places, and those of one size share a shadow too.
    varying = places >= 0
    identities = (places * 2 * WIDEST_ACCESS + sizes)[varying]
    _, examples, numbers = np.unique(identities, return_index=True, return_inverse=True)
    rooms = strides[varying][examples] * lanes
    column(operands, ShadowOperand.register)[varying] = numbers + 1
    column(operands, ShadowOperand.start)[varying] = (np.cumsum(rooms) - rooms)[numbers]

    count = state.warps.size
    warps = new_table(ShadowWarp, count)
    column(warps, ShadowWarp.slot)[:] = column(state.warps, Warp.slot)
    column(warps, ShadowWarp.first_item)[:] = column(state.warps, Warp.first_item)
    column(warps, ShadowWarp.lanes)[:] = lanes
    marks = np.zeros((count, rooms.size + 1), np.int64)
    codes = lazy_zeros(count * round_up(int(rooms.sum()), 64), is_sparse=True)
    branches = np.zeros((count, lanes), np.int64)
    arrays = (ShadowWarp.marks, marks), (ShadowWarp.codes, codes), (ShadowWarp.branches, branches)
    for field, array in arrays:
        column(warps, field)[:] = array.ctypes.data + np.arange(count) * (array.nbytes // count)
    return Registers(
        warps,
        operands,
        np.flatnonzero(varying)[examples],
        marks,
        codes,
        branches,
        np.zeros(lanes * strides.max(), np.uint8),
    )


@native
def record_lane(
    records: Records, problem: int, pc: int, partner: int, warp: ShadowWarp, lane: int
) -> Record:
    return record(records, problem, pc, partner, warp.group, warp.first_item + lane)


@native
def offset_in(access: WarpAccess, lane: int) -> int:
    return read_i64(access.pointers, lane) - access.origin


@native
def marked_lanes(warp: ShadowWarp, operand: ShadowOperand) -> int:
    return read_i64(warp.marks, operand.register)


@native
def set_marks(warp: ShadowWarp, operand: ShadowOperand, lanes: int, marked: int) -> None:
    """Of `lanes`, just those in `marked` are now marked."""
    before = marked_lanes(warp, operand)
    after = before & ~lanes | marked
    if after != before:
        write_i64(warp.marks, operand.register, after)
        warp.marked_registers += int(after != 0) - int(before != 0)


@native
def shadow_of(warp: ShadowWarp, operand: ShadowOperand, lane: int) -> int:
    """Its address."""
    return warp.codes + operand.start + lane * operand.stride


@native
def copy_shadow(warp: ShadowWarp, operand: ShadowOperand, lane: int, shadow: int) -> None:
    copy_bytes(shadow_of(warp, operand, lane), shadow, operand.stride)


@native
def codes_of(warp: ShadowWarp, operand: ShadowOperand, lane: int) -> int:
    return shadow_of(warp, operand, lane) + POINTER_BYTES


@native
def source_of(warp: ShadowWarp, operand: ShadowOperand, lane: int) -> int:
    return read_i64(shadow_of(warp, operand, lane), 0)


@native
def set_source(warp: ShadowWarp, operand: ShadowOperand, lane: int, source: int) -> None:
    write_i64(shadow_of(warp, operand, lane), 0, source)


@native
def set_code(warp: ShadowWarp, operand: ShadowOperand, lane: int, code: int, source: int) -> None:
    """Make all bits of one lane undefined."""
    codes = codes_of(warp, operand, lane)
    fill_bytes(codes, code, operand.size)
    fill_bytes(codes + operand.bits_offset, 0xFF, operand.size)
    set_source(warp, operand, lane, source)
    set_marks(warp, operand, lane_bit(lane), lane_bit(lane))


@native
def write_shadow(codes: int, bits_offset: int, size: int, code: int, bits: int) -> None:
    """For one component. Its bytes that have any of the undefined `bits` get the code."""
    for byte in range(size):
        own = bits >> 8 * byte & 0xFF
        fill_bytes(codes + byte, code if own else DEFINED, 1)
        fill_bytes(codes + bits_offset + byte, own, 1)


@native
def undefined_bits(warp: ShadowWarp, operand: ShadowOperand, lane: int, component: int) -> int:
    """With the highest repeated above it."""
    if not has_lane(marked_lanes(warp, operand), lane):
        return 0
    bits = codes_of(warp, operand, lane) + operand.bits_offset
    return read_integer(bits, component, operand.element_size)


@native
def read_code(address: int, byte: int) -> int:
    return read_i8(address, byte) & 0xFF


@native
def worse(first: int, second: int) -> int:
    """Of two origins the first wins, so the choice does not depend on which was met sooner."""
    return first if first >= FIRST_ORIGIN else max(first, second)


@native
def worst_in_memory(address: int, count: int) -> int:
    code = DEFINED
    for byte in range(count):
        code = worse(code, read_code(address, byte))
        if code >= FIRST_ORIGIN:
            break
    return code


@native
def worst_in_bytes(
    warp: ShadowWarp, operand: ShadowOperand, lane: int, first: int, count: int
) -> int:
    if not has_lane(marked_lanes(warp, operand), lane):
        return DEFINED
    return worst_in_memory(codes_of(warp, operand, lane) + first, count)


@native
def worst_code(warp: ShadowWarp, operand: ShadowOperand, lane: int) -> int:
    return worst_in_bytes(warp, operand, lane, 0, operand.size)


@native
def values_of(event: Event, operand: ShadowOperand) -> int:
    """The address of a logged or constant operand, laid out [component][lane]."""
    return operand.constant or event.payload + operand.log_offset


@native
def value_of(
    warp: ShadowWarp, event: Event, operand: ShadowOperand, lane: int, component: int
) -> int:
    index = component * warp.lanes + lane
    return read_integer(values_of(event, operand), index, operand.element_size)
