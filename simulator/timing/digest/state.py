"""The digester's data."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.engine.state import EngineState
from simtlab.simulator.native import Hook, Index, Int32, Integers, Row, Table
from simtlab.simulator.timing.banks import Lanes
from simtlab.simulator.timing.channel import Channel, Item, Line, Order
from simtlab.simulator.timing.state import Hardware, Recorder, Tally
from simtlab.simulator.timing.tables import Tables


class Cursor(Row):
    """How far the model has followed a warp in the engine's log."""

    stretch: Int32  # The one that it is in or, if it `is_between` two, that `mask` goes to next
    is_between: bool
    is_parked: bool  # Its order waits for a barrier to open.
    mask: int
    access: Index  # The stretch's next
    first_trips: int  # The bits of the loops that it has entered, and not yet repeated


class Desk(Row):
    """The order being served. A chunk ends with a block, so only this one has an open block."""

    context: Index
    warp: Index
    is_watched: bool
    is_busy: bool  # It was broken off for a printf.
    ordered: int  # As last read
    served: int  # Orders taken from the ring
    delivered: int
    work_delivered: int
    woken: Index  # How many of `Digester.woken` are in use
    # The open block, or -1, with its first mask
    open_section: int = -1
    open_mask: int
    open_stretches: int
    last_stretch: int
    serial: int = 1  # Of that block. It tells its Held accesses from older ones.
    held_lines: Index
    # The chunk
    first_entry: Index
    entry: Index  # The next to write
    last_run: Index
    last_copy: Index
    runs: Int32
    has_polled: bool
    # The pages
    free_page: int = -1  # The head of the list of free ones, or -1
    pages_made: int
    pages_in_use: int
    is_out_of_pages: bool


class Held(Row):
    """An Item of the open block. The plan issues them in another order than the log's."""

    serial: int
    first_line: Index  # In `Digester.held_lines`


class Holding(Row):
    """The pages of a context: the first of each of its last two chunks, or -1."""

    older: Int32 = -1
    newer: Int32 = -1


class Pattern(Row):
    """How the lanes of an access once lay, and what that took"""

    kind: int = -1  # As in Operation
    mask: int
    residue: int  # Of the lowest lane's address, within a word or a line
    count: Int32
    fewest: Int32
    cycles: Int32
    lines: Int32


class Limits(NamedTuple):
    chunk: int  # The instructions after which a chunk ends with its block
    shared_pages: int  # With more in use, chunks are single blocks.
    entries_per_access: int
    prefetched_bytes: int  # Of the registers of the warp that runs next


class Digester(NamedTuple):
    engine: EngineState
    start_group: Hook[[int, int]]
    run_warp: Hook[[int, int]]
    channel: Channel
    machine: Table[Hardware]  # One row
    limits: Limits
    code: Tables
    desk: Table[Desk]  # One row
    is_dismissed: Integers  # One element, with which Python ends a thread's service
    cursors: Table[Cursor]  # [warp]
    lane_stretches: NDArray[np.int32]  # [warp, lane]: where those that wait will go on
    parked: Table[Order]  # [warp]
    groups: Integers  # [slot]: the last to start there
    parked_counts: Integers  # [slot]
    woken: Integers  # Warps whose parked orders come next
    holdings: Table[Holding]  # [context]
    next_pages: NDArray[np.int32]  # [page]: in a chunk or in the free list, or -1
    held: Table[Held]  # [slot of the block]. The last is for a spill.
    held_items: Table[Item]
    held_lines: Table[Line]
    origins: Integers  # [allocation]: what turns a pointer into a hardware address
    patterns: Table[Pattern]  # A power of two, and one for scratch
    pattern_offsets: Integers  # [pattern, lane]: from the lowest lane's pointer
    pattern_lines: Table[Line]  # [pattern, n]: numbered from the lowest lane's
    spill_places: Integers  # [lane]
    lanes: Lanes
    counters: Integers  # [pc, Counter]
    walked: Table[Tally]  # [stretch]: runs
    recorder: Recorder
