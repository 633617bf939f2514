"""How the race detector stores what it remembers. races.py has the algorithm.

A *witness* is one access, packed into an integer: from the top down its group, time, work-item, pc
and a few flags. So one comparison tells whether it is from a given group or epoch. 0 means none.

A *cell* is the unit of memory that has witnesses of its own: two for each kind of access. A zone's
cells start wide, and are split as soon as an access covers part of one.
"""

from typing import NamedTuple

from simtlab.simulator.native import BitField, Integers, Row, bit_fields, native, pack, unpack
from simtlab.simulator.native.primitives import (
    copy_bytes,
    read_i8,
    read_i16,
    read_i32,
    read_i64,
    write_i64,
)

WITNESS_BYTES = 8
WITNESS_BITS = 62
FEWEST_TIME_BITS, MOST_TIME_BITS = 12, 30
WIDEST_CELL_SHIFT = 4

# The flags of a cell's latest witness. The last two say that its writes were not all equal.
HAS_EARLIER = 1
VARIED_IN_EPOCH = 2
VARIED_EVER = 4
VARIED = VARIED_IN_EPOCH | VARIED_EVER


class Layout(NamedTuple):
    pc: BitField  # Plus one
    item: BitField
    time: BitField
    group: BitField


def lay_out(instructions: int, items: int, groups: int) -> Layout:
    """The time gets the bits that are left."""
    fields = (HAS_EARLIER | VARIED) + 1, instructions + 1, items
    _, _, item = bit_fields(*fields)
    left = WITNESS_BITS - (item.limit << item.shift).bit_length() + 1
    # A launch with too many groups for this would never end, so their numbers may wrap.
    time_bits = min(max(left - (groups - 1).bit_length(), FEWEST_TIME_BITS), MOST_TIME_BITS)
    rest = 1 << time_bits, 1 << left - time_bits
    return Layout(*bit_fields(*fields, *rest, word_bits=WITNESS_BITS)[1:])


@native
def make_witness(layout: Layout, group: int, time: int, item: int, pc: int) -> int:
    when = pack(layout.group, group) | pack(layout.time, time)
    return when | pack(layout.item, item) | pack(layout.pc, pc + 1)


@native
def pc_of(layout: Layout, witness: int) -> int:
    return unpack(layout.pc, witness) - 1


class ZoneShadow(Row):
    is_global: bool
    cell_shift: int  # A cell has 2 ** this bytes.
    slot_stride: int
    size: int  # Of all slots' copies
    kinds: int  # A bit for each AccessKind that it has seen
    values: int  # The address of what was last written to it


class Witnesses(NamedTuple):
    """Those of one zone and kind of access: the addresses of two arrays, indexed by cell."""

    latest: int
    earlier: int


@native
def witnesses_at(zone: ZoneShadow, address: int) -> Witnesses:
    return Witnesses(address, address + zone.size * WITNESS_BYTES)


@native
def latest_in(witnesses: Witnesses, cell: int) -> int:
    return read_i64(witnesses.latest, cell)


@native
def earlier_in(witnesses: Witnesses, cell: int, latest: int) -> int:
    """The flag spares most cells a second read, and their pages any memory."""
    return read_i64(witnesses.earlier, cell) if latest & HAS_EARLIER else 0


@native
def set_latest(witnesses: Witnesses, cell: int, witness: int) -> None:
    write_i64(witnesses.latest, cell, witness)


@native
def set_earlier(witnesses: Witnesses, cell: int, witness: int) -> None:
    write_i64(witnesses.earlier, cell, witness)


@native
def split_cells(zone: ZoneShadow, addresses: Integers, shift: int) -> None:
    """In place, from the end. Equal ones are not rewritten, to leave unused pages untouched."""
    for kind in range(addresses.size):
        if zone.kinds & 1 << kind:
            for array in witnesses_at(zone, addresses[kind]):
                for cell in range((zone.size >> shift) - 1, 0, -1):
                    witness = read_i64(array, cell >> zone.cell_shift - shift)
                    if witness != read_i64(array, cell):
                        write_i64(array, cell, witness)
    zone.cell_shift = shift


@native
def replace_value(values: int, cell: int, shift: int, source: int) -> bool:
    """Copy one cell's bytes, and give whether they changed. Constant sizes avoid library calls."""
    target = values + (cell << shift)
    if shift == 2:
        changed = read_i32(target, 0) != read_i32(source, 0)
        copy_bytes(target, source, 4)
    elif shift == 0:
        changed = read_i8(target, 0) != read_i8(source, 0)
        copy_bytes(target, source, 1)
    elif shift == 1:
        changed = read_i16(target, 0) != read_i16(source, 0)
        copy_bytes(target, source, 2)
    else:
        last = shift - 3
        changed = read_i64(target, 0) != read_i64(source, 0)
        changed |= read_i64(target, last) != read_i64(source, last)
        write_i64(target, 0, read_i64(source, 0))
        write_i64(target, last, read_i64(source, last))
    return changed
