"""Shows quickly that an access needs none of the checks in accesses.py, as most need none.

Each instruction remembers the allocation that it last reached, if nothing watches that. It is then
enough that all lanes reach it again, are aligned, and find only defined bytes.
"""

from typing import NamedTuple

import numpy as np

from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.registers import ShadowWarp
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.checks.undefined import Area
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import OFFSET_BIAS
from simtlab.simulator.native import Bytes, Index, Row, Table, native, native_apart, new_table
from simtlab.simulator.native.primitives import (
    first_lanes,
    lowest_lane,
    read_i8,
    read_i64,
    without_lowest_lane,
)

# What is known of a local array's codes, since the last barrier
UNKNOWN, ALL_DEFINED, MIXED = 0, 1, 2
# Going through a larger array once costs more than going through the accesses to it.
MOST_SCANNED_BYTES_PER_ITEM = 128


class Shortcut(Row):
    origin: int  # As in a WarpAccess, or 0 if there is no shortcut
    allocation: Index
    zone: Index  # That of a local array which it loads quietly, or 0


class Shortcuts(NamedTuple):
    rows: Table[Shortcut]  # [pc]
    scans: Bytes  # [slot, zone]
    most_scanned_bytes: int


def no_shortcuts(engine: Engine) -> Shortcuts:
    arrays = sum(region.space is AddressSpace.LOCAL for region in engine.regions)
    return Shortcuts(
        new_table(Shortcut, len(engine.code.instructions)),
        np.zeros((engine.state.slots.size, 1 + arrays), np.uint8),
        MOST_SCANNED_BYTES_PER_ITEM * engine.launch.ndrange.group_size,
    )


@native
def offset_bits(pointers: int, origin: int, mask: int, lanes: int) -> int:
    """Every bit that is set in the offset of any of these lanes."""
    if without_lowest_lane(mask) == 0:
        return read_i64(pointers, lowest_lane(mask)) - origin
    bits = 0
    if mask == first_lanes(lanes):  # Without a branch, these loops become vector instructions.
        for lane in range(lanes):
            bits |= read_i64(pointers, lane) - origin
    else:
        for lane in range(lanes):
            bits |= read_i64(pointers, lane) - origin & -(mask >> lane & 1)
    return bits


@native
def stays_on(shortcut: Shortcut, step: Step, pointers: int, mask: int, lanes: int) -> bool:
    bits = offset_bits(pointers, shortcut.origin, mask, lanes)
    return bits & (-OFFSET_BIAS | step.misaligned_bits) == 0


@native_apart
def scan_array(shortcuts: Shortcuts, area: Area, warp: ShadowWarp, zone: int, size: int) -> None:
    """For a quiet load. Nothing can write to its array before the next barrier."""
    start, codes = area.codes + warp.slot * area.slot_stride, 0
    if size <= shortcuts.most_scanned_bytes:
        for word in range(size >> 3):
            codes |= read_i64(start, word)
        for byte in range(size & -8, size):
            codes |= read_i8(start, byte)
    is_defined = codes == 0 and size <= shortcuts.most_scanned_bytes
    shortcuts.scans[warp.slot, zone] = ALL_DEFINED if is_defined else MIXED
