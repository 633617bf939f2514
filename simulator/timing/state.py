"""The model's data. Fields marked "stamp" hold a cycle with its blame (see stamps.py).

A *socket* is one or more cores with their first-level cache. A core has *schedulers*, and each of
those has *contexts*: the places of resident warps. A group runs in one of the engine's *slots*,
which belongs to a core and to some of its contexts. If the group has more warps than that, they
take turns.
"""

from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.engine.state import EngineState
from simtlab.simulator.machine import SETTINGS, Machine
from simtlab.simulator.native import Hook, Index, Int32, Integers, Row, Table
from simtlab.simulator.timing.records import Access, Barrier, Issue, Transfer
from simtlab.simulator.timing.tables import Tables

PROFILE_NUMBERS = {
    key: float if isinstance(setting.default, float) else int
    for key, setting in SETTINGS.items()
    if not isinstance(setting.default, str)
}

if TYPE_CHECKING:

    class _Profile(Row, Machine): ...

else:
    _Profile = type("_Profile", (Row,), {"__annotations__": PROFILE_NUMBERS})


class Hardware(_Profile):
    """The profile's numbers, and what setup.py derives from them for one launch."""

    is_static: bool
    prefers_lowest: bool
    tick_bits: int
    contexts_per_slot: int
    segments_per_line: int
    segments_per_fill: int
    segments_per_burst: int
    stack_bytes: int
    quantum_cycles: int
    has_lone_warps: bool
    pipeline_cycles: int  # The part of a load's latency that lies before and after the unit
    chunk: int  # The most instructions that a warp runs ahead of its timing
    lines_per_access: int
    block_lines: int  # The most of one block
    shared_lines: int
    launch_pc: int
    queue_runs: int  # The room in a context's queue
    queue_accesses: int
    spill_offset: int  # Where spills start in a stack


GOLDEN_RATIO = 0x9E3779B1  # Of 2**32. Its multiples spread evenly.


class Cursor(Row):
    """How far the model has followed a warp in the engine's log."""

    stretch: Int32  # The one that it is in or, if it `is_between` two, that `mask` goes to next
    is_between: bool
    mask: int
    access: Index  # The stretch's next
    first_trips: int  # The bits of the loops that it has entered, and not yet repeated


class Run(Row):
    """A section that waits in a context's queue to be issued."""

    mask: int
    section: Index
    first_access: Index  # In `Model.queued`
    end_access: Index
    # These are for its last operation.
    instructions: Int32  # Beyond the usual
    warp_status: Int32  # After a barrier or return
    copy_event: Int32  # What a wait waits for


class Queued(Row):
    """An access that the engine has run, or just the mask of a predicated stretch."""

    mask: int
    slot: Index
    count: Int32  # Passes, segments or, in constant memory, addresses
    fewest: Int32
    cycles: Int32  # For which it holds the load-store unit
    first_line: Int32  # A Line, or -1
    record: Int32  # Its row among the recorded accesses, or -1


class Line(Row):
    """The part of a global access that lies in one cache line."""

    number: int
    segments: int
    repeats: Int32
    next: Int32


class Context(Row):
    ready: int  # Stamp: when it can issue its next instruction
    operation: Index  # Its next, of the run `runs[head - 1]`
    end_operation: Index
    repeats: int  # The instructions of that one that have issued already
    head: Index  # Its queue is `runs[head:tail]`.
    tail: Index
    # The block that it is in the middle of, or -1, with its first mask and its accesses so far
    open_section: int = -1
    open_mask: int
    open_stretches: int
    last_stretch: int
    first_access: Index
    end_access: Index
    started: int  # Stamp: when its next instruction may begin to execute
    started_earlier: int  # Stamp: likewise, as of half a look-ahead ago
    ahead: int  # Instructions issued since then
    warp: int  # The engine's
    warp_in_group: int
    scheduler: Index
    leaf: int  # Its node in that scheduler's tree
    slot: Index
    core: int
    number: Index
    index_in_core: int
    is_new: int  # The launcher has yet to run for this warp.
    has_polled: int
    issued_until: int
    is_watched: int  # Its group is in the window.
    # The transfer in its queue. The engine stops after each, so there is at most one.
    transfer_event: int
    transfer_bytes: int
    transfer_runs: int
    transfer_rounds: int  # Of a group that makes the copy itself
    transfer_writes: int


class Scheduler(Row):
    """Time here is in *ticks*, of which a cycle has `issue_width`."""

    next_cycle: int  # When it next has something to do
    free_tick: int
    charged_tick: int  # The ledger covers all before this.
    first_context: int
    core: int
    socket: int
    sample: int
    owes_turn: int  # Its last warp polled, so the one that has waited longest goes next.


class Turn(IntEnum):
    """Where a warp of the engine stands, in the model's time."""

    DONE = 0
    NEW = 1
    WAITING = 2  # For a context
    RUNNING = 3
    AT_BARRIER = 4


class Slot(Row):
    group: int
    next_group: int  # With static dispatch: this slot's groups, as a range
    end_group: int
    group_step: int
    core: int
    first_context: int
    running: int  # Its warps that are running
    waiting: int
    at_barrier: int
    next_warp: int  # Where the search for a waiting one starts
    arrived: int  # Stamp: the latest arrival at the barrier, or at the end
    first_arrival: int
    barrier_pc: int
    counts_barrier: bool
    loaded: int  # Stamp: when its transfers into on-chip memory end
    loaded_earlier: int  # Stamp: likewise for the slot's previous group, or 0


EVENTS_PER_SLOT = 128


class Progress(IntEnum):
    PAUSED = 0
    COMPLETE = 1
    OUT_OF_CYCLES = 2


class Clock(Row):
    slots_started: int
    socket: int  # The one being simulated
    quantum: int  # The cycle at which the current one began
    last_cycle: int  # The launch is stopped after this.
    next_group: int
    free_line: int = -1  # The head of the list of free Lines, or -1
    lines_made: int
    lines_in_use: int
    drained: int  # Stamp: when the last store or transfer is through


class Resource(Row):
    """Something that serves requests one after another (see resources.py)."""

    free: float
    weight: float
    culprit: int


class Shared(IntEnum):
    """The resources of the whole machine."""

    DISPATCHER = 0
    L2 = 1
    DRAM = 2


class Core(Row):
    next_load: int
    finished: int
    barrier_free: int
    fetched_operation: int  # The furthest that any of its warps has come to
    fetched_at: float


class Socket(Row):
    fetch_free: int
    next_miss: int


class Way(Row):
    tag: int
    used: int
    present: int
    dirty: int
    filled: int


class Pattern(Row):
    """How the lanes of an access lay the last time, and what that took"""

    mask: int
    count: int
    fewest: int
    first_segment: int
    passes: int


class Request(Row):
    """The access being timed"""

    pc: int
    socket: int
    floor: int  # No later request can reach the socket's resources before this cycle,
    shared_floor: int  # or the machine's before this one.
    is_wasteful: int
    latency: int  # What it would take with nothing in its way
    longest_wait: int
    culprit: int  # The blame for that wait
    hits: int
    misses: int
    l2_misses: int
    dram_bytes: int


class Cache(NamedTuple):
    ways: Table[Way]  # [cache, set, way]
    hashes: int


class Hierarchy(NamedTuple):
    request: Table[Request]  # One row
    cores: Table[Core]
    sockets: Table[Socket]
    load_store_units: Table[Resource]  # For each core
    constant_caches: Table[Resource]  # For each core
    loads_in_flight: Integers  # [core, n]: stamps
    cache_ports: Table[Resource]  # For each socket
    misses_in_flight: Integers  # [socket, n]: stamps
    links: Table[Resource]  # For each socket
    shared: Table[Resource]  # By Shared
    atomic_units: Table[Resource]
    dram_banks: Table[Resource]
    open_rows: Integers
    dma_engines: Integers  # When each is free
    first_level: Cache
    second_level: Cache
    lines: Table[Line]
    shares: NDArray[np.float64]  # [pc]: see `memory._share_blame`


class Lanes(NamedTuple):
    """Room for working on one access."""

    addresses: Integers  # [lane]
    served_by: Integers  # [lane]
    depths: Integers  # [bank]
    words: Integers  # [bank, depth]
    segments: Integers


class Tally(Row):
    warps: int
    lanes: int


class Ledger(NamedTuple):
    core_ticks: Integers  # [core, Cause]
    pc_ticks: Integers  # [pc, Cause]
    counters: Integers  # [pc, Counter]
    issued: Table[Tally]  # [operation]: instructions
    walked: Table[Tally]  # [stretch]: runs


class Watch(Row):
    is_open: int
    has_missed: int
    first_cycle: int
    end_cycle: int
    first_group: int
    end_group: int
    cut_at: int = -1
    issues: int  # How many of each are recorded
    barriers: int
    transfers: int
    accesses: int
    free_access: int = -1  # The head of a list of rows that were given back, or -1


class Recorder(NamedTuple):
    watch: Table[Watch]  # One row
    cores: Integers  # [core]: 1 if it is in the window
    issues: Table[Issue]
    barriers: Table[Barrier]
    transfers: Table[Transfer]
    # The first rows hold the worst instance of each access instruction.
    accesses: Table[Access]
    addresses: Integers
    served_by: NDArray[np.int16]


class Model(NamedTuple):
    engine: EngineState
    start_group: Hook[[int, int]]
    run_warp: Hook[[int, int]]
    machine: Table[Hardware]  # One row
    clock: Table[Clock]  # One row
    code: Tables
    schedulers: Table[Scheduler]
    trees: Integers  # [scheduler, node]: see scheduler.py
    units: Integers  # [scheduler, Unit]: stamps
    contexts: Table[Context]
    cursors: Table[Cursor]  # [warp]
    lane_stretches: NDArray[np.int32]  # [warp, lane]: where those that wait will go on
    runs: Table[Run]
    queued: Table[Queued]  # The last is for the spill that is being timed.
    slot_rows: NDArray[np.int32]  # [context, slot]: for the present run, in `queued`, or -1
    scoreboards: Integers  # [context, register]: stamps
    slots: Table[Slot]
    turns: Integers  # [warp]
    copies: Integers  # [slot, copy event]: stamps
    origins: Integers  # [allocation]: what turns a pointer into a hardware address
    patterns: Table[Pattern]  # [access]
    pattern_offsets: Integers  # [access, lane]
    pattern_segments: Integers  # [access, n]
    lanes: Lanes
    hierarchy: Hierarchy
    ledger: Ledger
    recorder: Recorder
