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

from simtlab.simulator.engine.state import Geometry
from simtlab.simulator.machine import SETTINGS, Machine
from simtlab.simulator.native import Hook, Index, Int32, Integers, Row, Table
from simtlab.simulator.timing.channel import Channel
from simtlab.simulator.timing.records import Access, Barrier, Issue, Transfer
from simtlab.simulator.timing.tables import Operation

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
    leaves: int  # Of a scheduler's tree
    wheel_cycles: int  # 0 if a wheel would not pay, or a mask cannot hold the contexts
    takes_turns: bool  # A group has more warps than contexts.
    group_count: int  # To run
    launch_pc: int
    launcher_end: int  # Its operations are the first.
    spill_offset: int  # Where spills start in a stack


WHEEL_CYCLES = 64
GOLDEN_RATIO = 0x9E3779B1  # Of 2**32. Its multiples spread evenly.


class Context(Row):
    ready: int  # Stamp: when it can issue its next instruction
    operands: int  # Stamp: when that one's operands are there, once it `is_prepared`
    started: int  # Stamp: when its next instruction may begin to execute
    started_earlier: int  # Stamp: likewise, as of half a look-ahead ago
    scoreboard: int  # The address of its stamps, one for each register
    operation: Index  # Its next
    end_operation: Index  # Of the present Run
    repeats: Int32  # The instructions of that operation that have issued already
    ahead: Int32  # Instructions issued since `started_earlier`
    entry: Index  # The next of its chunk
    is_prepared: bool
    is_watched: bool  # Its group is in the window.
    has_issued: bool  # In the turn during which the model last returned to Python
    is_new: bool  # Its warp has had no order yet.
    mask: int  # These three are the present Run's.
    last_instructions: Int32
    run: Index
    scheduler: Index
    position: Index  # Among that scheduler's contexts
    core: Index
    slot: Index
    runs_left: Int32  # In its chunk
    next_chunk: Int32 = -1  # Its first entry, once it has been delivered
    next_work: int  # These three are as in its Receipt.
    next_runs: Int32
    next_outlook: Int32
    has_ordered: bool
    has_polled: bool
    number: Index
    warp: Index  # The engine's
    warp_in_group: Index
    index_in_core: Index
    issued_until: int


class Scheduler(Row):
    """Time here is in *ticks*, of which a cycle has `issue_width`."""

    next_cycle: int  # When it next has something to do
    free_tick: int
    charged_tick: int  # The ledger covers all before this.
    # For waiting.py. The first three are addresses.
    stamps: int  # Each context's `ready`
    tree: int
    wheel: int
    spokes: int  # A bit for each cycle of the wheel at which any context is ready
    turned_to: int  # The wheel's first cycle
    due: int
    sample: int
    first_context: Index
    first_unit: Index
    core: Index
    socket: Index
    resumed: Int32 = -1  # The context that was in the middle of its turn, or -1
    owes_turn: bool  # Its last warp polled, so the one that has waited longest goes next.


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
    core: Index
    first_context: Index
    items: int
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


class Progress(IntEnum):
    PAUSED = 0  # It has done the work that was asked for.
    COMPLETE = 1
    OUT_OF_CYCLES = 2
    HALTED = 3  # The engine has stopped, or is printing.
    WAITING = 4  # For the digester, for long enough that Python should look up


class Clock(Row):
    slots_started: int
    socket: Index  # The one being simulated
    quantum: int  # The cycle at which the current one began
    last_cycle: int  # The launch is stopped after this.
    next_group: int
    pause_at_group: int = -1  # Python looks up once so many have started.
    groups_finished: int
    drained: int  # Stamp: when the last store or transfer is through
    work: int  # The engine's, in the chunks that have been taken
    work_limit: int
    progress: Progress  # Why a chunk could not be taken
    ordered: int
    collected: int  # Receipts
    has_helper: bool  # Another thread is running the digester.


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
    next_load: Index
    finished: int
    barrier_free: int
    fetched_operation: int  # The furthest that any of its warps has come to
    fetched_at: float


class Socket(Row):
    fetch_free: int
    next_miss: Index


class Way(Row):
    tag: int
    present: int
    dirty: int
    filled: int


class Request(Row):
    """The access being timed"""

    pc: Index
    socket: Index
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
    ways: Table[Way]  # [cache, set, way], from the most recently used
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
    shares: NDArray[np.float64]  # [pc]: see `memory._share_blame`


class Tally(Row):
    warps: int
    lanes: int


class Ledger(NamedTuple):
    """The ticks of issuing follow from these."""

    pc_waits: Integers  # Ticks, by blame
    core_waits: Integers  # Likewise, with the core in place of the pc
    counters: Integers  # [pc, Counter]
    issued: Table[Tally]  # [operation]: instructions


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
    geometry: Geometry
    global_size: Integers  # [dimension]
    local_size: Integers
    sample: Integers  # The groups to run, or empty for all
    sample_starts: Integers  # The cycle at which each of those found its slot free
    channel: Channel
    serve: Hook[[int, int]]  # The digester's
    machine: Table[Hardware]  # One row
    clock: Table[Clock]  # One row
    operations: Table[Operation]
    schedulers: Table[Scheduler]
    waiting: Integers  # [scheduler, n]: its stamps, tree and wheel
    units: Integers  # Stamps: for each scheduler, by Unit
    contexts: Table[Context]
    scoreboards: Integers  # [context, register]
    slots: Table[Slot]
    turns: Integers  # [warp]
    copies: Integers  # [slot, copy event]: stamps
    hierarchy: Hierarchy
    ledger: Ledger
    recorder: Recorder
