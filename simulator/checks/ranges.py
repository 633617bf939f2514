"""The race detector's quick way, for lanes that cover one range of cells and meet nobody there.

These loops have no branches, and so become vector instructions.
"""

from typing import NamedTuple

from simtlab.simulator.checks.epochs import Epoch, is_in_epoch, is_in_group
from simtlab.simulator.checks.registers import WarpAccess
from simtlab.simulator.checks.witnesses import HAS_EARLIER, VARIED, VARIED_EVER, Witnesses
from simtlab.simulator.native import native, native_apart
from simtlab.simulator.native.primitives import (
    copy_bytes,
    count_lanes,
    lowest_lane,
    read_i32,
    read_i64,
    write_i64,
)

FEWEST_LANES = 8


class Range(NamedTuple):
    first: int  # A cell
    length: int  # It is 0 if they are not one range.
    witness: int  # That of the first
    lane_shift: int  # A lane has 2 ** this cells.
    lane_step: int


@native
def count_consecutive(access: WarpAccess) -> int:
    """The number of lanes, if they and their bytes follow each other without a gap. Else 0."""
    lowest, count = lowest_lane(access.mask), count_lanes(access.mask)
    if count < FEWEST_LANES or count_lanes(access.mask ^ access.mask << 1) > 2:
        return 0
    pointers, differences = access.pointers + 8 * lowest, 0
    expected = read_i64(pointers, 0)
    for index in range(count):
        differences |= read_i64(pointers, index) ^ expected
        expected += access.size
    return 0 if differences else count


@native
def _witness_of(cells: Range, index: int) -> int:
    return cells.witness + (index >> cells.lane_shift << lowest_lane(cells.lane_step))


@native_apart
def is_uncontested(epoch: Epoch, cells: Range, witnesses: Witnesses) -> bool:
    """Whether no cell has a concurrent witness, or an earlier one that might be."""
    contested = 0
    for index in range(cells.length):
        latest = read_i64(witnesses.latest, cells.first + index)
        is_ours = is_in_group(epoch, latest)
        items = (latest ^ _witness_of(cells, index)) & epoch.item_mask
        contested |= items if is_in_epoch(epoch, latest) else 0
        contested |= latest & HAS_EARLIER if is_ours else latest if epoch.is_global else 0
    return contested == 0


@native_apart
def remember_range(cells: Range, witnesses: Witnesses) -> None:
    """For one that is uncontested."""
    for index in range(cells.length):
        write_i64(witnesses.latest, cells.first + index, _witness_of(cells, index))


@native_apart
def remember_written_range(
    epoch: Epoch, cells: Range, witnesses: Witnesses, kept: int, stored: int, word_shift: int
) -> None:
    """Likewise. `kept` and `stored` are its old and new bytes, 4 << `word_shift` to a cell."""
    for index in range(cells.length):
        latest, changes = read_i64(witnesses.latest, cells.first + index), 0
        if word_shift == 0:
            changes = read_i32(kept, index) ^ read_i32(stored, index)
        else:
            first, last = index << word_shift - 1, (index + 1 << word_shift - 1) - 1
            changes = read_i64(kept, first) ^ read_i64(stored, first)
            changes |= read_i64(kept, last) ^ read_i64(stored, last)
        varied = VARIED if (changes != 0) & (latest != 0) else latest & VARIED
        varied &= VARIED if is_in_epoch(epoch, latest) else VARIED_EVER
        write_i64(witnesses.latest, cells.first + index, _witness_of(cells, index) | varied)
    copy_bytes(kept, stored, cells.length << 2 + word_shift)
