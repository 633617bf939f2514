"""Shadow registers: which bytes of each work-item's values are undefined, and why.

Every byte has a *code*, as bytes of memory do. Undefined values are rare, so a register also has a
mask of *marked* lanes, and only their codes mean anything. Before its codes, a lane keeps the
pointer to the cell that the undefined bytes were loaded from, or 0.
"""

from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.records import Example
from simtlab.simulator.engine.instance import WIDEST_ACCESS, Engine
from simtlab.simulator.engine.registers import round_up
from simtlab.simulator.engine.state import Bytes, Integers, Row, Table, row_type
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import (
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
EXCUSED = 1
NEVER_WRITTEN = 2  # In memory only: a load replaces it with a code for that load.
FIRST_ORIGIN = 3
UNKNOWN_ORIGIN = 255  # Once all other codes are taken

POINTER_BYTES = 8

SHADOW_WARP = row_type(
    "slot",
    "group",
    "first_item",
    "lanes",
    "marked_registers",  # How many have a marked lane
    "marks",  # These three are addresses.
    "codes",
    "joins",  # For each lane that an undefined value steers, the pc at which that ends
)

# One for each of the engine's operands, and a last one for the undefined value that steers a lane
SHADOW_OPERAND = row_type(
    "register",  # An index into the warp's marks. Constants have 0, which is never marked.
    "start",  # Of lane 0, within the warp's codes
    "stride",
    "size",
    "element_size",
    "width",
    "constant",  # The address of its values if they never change, else 0
    "log_offset",
)
STEERING = -1


class Registers(NamedTuple):
    warps: Table
    operands: Table
    marks: Integers  # [warp, register]
    codes: Bytes
    joins: Integers  # [warp, lane]
    scratch: Bytes  # The codes of one result, which may replace one of its own operands


def shadow_registers(engine: Engine) -> Registers:
    state, lanes = engine.state, engine.lanes
    operands = np.zeros(state.operands.size + 1, SHADOW_OPERAND)
    real = operands[:STEERING]
    for field in ("element_size", "width", "log_offset"):
        real[field] = state.operands[field]
    operands[STEERING]["element_size"] = operands[STEERING]["width"] = 1
    operands["size"] = operands["element_size"] * operands["width"]
    operands["stride"] = POINTER_BYTES + (operands["size"] + 7) // 8 * 8
    places = np.append(state.operands["place"], engine.code.warp_bytes)
    constants_end = state.constants.ctypes.data + state.constants.size
    operands["constant"] = np.where(places < 0, constants_end + places, 0)

    # Temporaries share places, and those of one size share a shadow too.
    varying = places >= 0
    identities = (places * 2 * WIDEST_ACCESS + operands["size"])[varying]
    _, examples, numbers = np.unique(identities, return_index=True, return_inverse=True)
    rooms = operands["stride"][varying][examples] * lanes
    operands["register"][varying] = numbers + 1
    operands["start"][varying] = (np.cumsum(rooms) - rooms)[numbers]

    warps = np.zeros(state.warps.size, SHADOW_WARP)
    warps["slot"], warps["first_item"] = state.warps["slot"], state.warps["first_item"]
    warps["lanes"] = lanes
    warp_bytes = round_up(int(rooms.sum()), 64)
    marks = np.zeros((warps.size, rooms.size + 1), np.int64)
    codes = lazy_zeros(warps.size * warp_bytes, is_sparse=True)
    joins = np.zeros((warps.size, lanes), np.int64)
    for field, array in (("marks", marks), ("codes", codes), ("joins", joins)):
        warps[field] = array.ctypes.data + np.arange(warps.size) * (array.nbytes // warps.size)
    return Registers(warps, operands, marks, codes, joins, np.zeros(WIDEST_ACCESS, np.uint8))


@native
def example_of(warp: Row, lane: int, pointer: int, detail: int) -> Example:
    return Example(warp["group"], warp["first_item"] + lane, pointer, detail, 0, 0)


@native
def marked_lanes(warp: Row, operand: Row) -> int:
    return read_i64(warp["marks"], operand["register"])


@native
def set_marks(warp: Row, operand: Row, lanes: int, marked: int) -> None:
    """Of `lanes`, just those in `marked` are now marked."""
    before = marked_lanes(warp, operand)
    after = before & ~lanes | marked
    if after != before:
        write_i64(warp["marks"], operand["register"], after)
        warp["marked_registers"] += int(after != 0) - int(before != 0)


@native
def codes_of(warp: Row, operand: Row, lane: int) -> int:
    """The address of a lane's codes."""
    address: int = warp["codes"] + operand["start"] + lane * operand["stride"] + POINTER_BYTES
    return address


@native
def cell_of(warp: Row, operand: Row, lane: int) -> int:
    return read_i64(codes_of(warp, operand, lane) - POINTER_BYTES, 0)


@native
def set_cell(warp: Row, operand: Row, lane: int, cell: int) -> None:
    write_i64(codes_of(warp, operand, lane) - POINTER_BYTES, 0, cell)


@native
def set_code(warp: Row, operand: Row, lane: int, code: int, cell: int) -> None:
    """Give all bytes of one lane a code other than DEFINED."""
    fill_bytes(codes_of(warp, operand, lane), code, operand["size"])
    set_cell(warp, operand, lane, cell)
    set_marks(warp, operand, lane_bit(lane), lane_bit(lane))


@native
def read_code(address: int, byte: int) -> int:
    return read_i8(address, byte) & 0xFF


@native
def worse(first: int, second: int) -> int:
    """Of two origins the first wins, so the choice does not depend on which was met sooner."""
    return first if first > EXCUSED else max(first, second)


@native
def worst_in_memory(address: int, count: int) -> int:
    code = DEFINED
    for byte in range(count):
        code = worse(code, read_code(address, byte))
        if code > EXCUSED:
            break
    return code


@native
def worst_in_bytes(warp: Row, operand: Row, lane: int, first: int, count: int) -> int:
    if not has_lane(marked_lanes(warp, operand), lane):
        return DEFINED
    return worst_in_memory(codes_of(warp, operand, lane) + first, count)


@native
def worst_code(warp: Row, operand: Row, lane: int) -> int:
    return worst_in_bytes(warp, operand, lane, 0, operand["size"])


@native
def values_of(event: Row, operand: Row) -> int:
    """The address of a logged or constant operand, laid out [component][lane]."""
    address: int = operand["constant"] or event["payload"] + operand["log_offset"]
    return address


@native
def value_of(warp: Row, event: Row, operand: Row, lane: int, component: int) -> int:
    index = component * warp["lanes"] + lane
    return read_integer(values_of(event, operand), index, operand["element_size"])
