"""The model's data. Fields marked "stamp" hold a cycle with its blame (see stamps.py).

A *socket* is one or more cores with their first-level cache. A core has *schedulers*, and each of
those has *contexts*: the places of resident warps. A group runs in one of the engine's *slots*,
which belongs to a core and to some of its contexts. If the group has more warps than that, they
take turns.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.engine.state import EngineState, Integers, Table, row_type
from simtlab.simulator.native import Hook


def _with_indices(row: np.dtype[np.void], *indices: str) -> np.dtype[np.void]:
    """Make those fields unsigned, which spares each use the test for a negative index."""
    names = row.names or ()
    return np.dtype(
        [(name, np.uint32 if name in indices else row[name]) for name in names], align=True
    )


class Action(IntEnum):
    """What the model does with an instruction."""

    COMPUTE = 0
    LOAD = 1
    STORE = 2
    ATOMIC = 3
    TRANSFER = 4
    WAIT = 5
    # From here on, the warp stops until the instruction and all before it have executed.
    BRANCH = 6
    BARRIER = 7
    RETURN = 8


class Unit(IntEnum):
    """Each scheduler has one of each."""

    INTEGER = 0
    FLOAT = 1
    DOUBLE = 2
    SPECIAL = 3
    VECTOR = 4
    MOVE = 5


class Path(IntEnum):
    """Where an access goes."""

    BANKS = 0
    GLOBAL = 1
    STACK = 2  # Private memory that lives in global memory


# Two entries of every scoreboard: for an operand that is always ready, and a result nobody reads
CONSTANT, DISCARDED = 0, 1
SOURCES = ("first_source", "second_source", "third_source")
NO_LIMIT = 1 << 30
LAUNCHER_PCS = 2
GOLDEN_RATIO = 0x9E3779B1  # Of 2**32. Its multiples spread evenly.

# One for each pc, and then two for the launcher: its arithmetic and its branches.
PRICE = row_type(
    "action",
    "instructions",  # How many the machine issues. With 0 it only passes on its operands' stamps.
    "divergent_instructions",  # Added when a branch parts the lanes
    "unit",
    "busy",  # Cycles for which it holds the unit
    "latency",
    "lead",  # How many cycles before its operands are ready it may issue
    "is_in_order",  # It starts after all that came before it.
    "is_repeated",  # Its instructions issue one by one, rather than back to back.
    "result",  # Indices into the scoreboard
    *SOURCES,
    "is_plain",  # Every run costs the same.
    "unroll",  # Of a loop's bookkeeping: only one run in this many is issued.
    "trip_counter",  # Which of the context's counts those runs
    "path",
    "pieces",  # The loads or stores into which the machine cuts an access
    "access",  # Its number among the accesses
    "polls",
    "is_counted",  # A barrier that the source spells out
    "flops",  # For each lane
)
PRICE = _with_indices(PRICE, "unit", "result", *SOURCES, "trip_counter", "access")

# An instruction that the engine has run, waiting in its context's queue to be issued
ENTRY = np.dtype(
    [
        ("mask", np.int64),
        ("pc", np.uint32),
        ("instructions", np.int32),
        # Accesses: passes or segments. BARRIER, RETURN: the WarpStatus. WAIT: the event.
        ("count", np.int32),
        ("fewest", np.int32),
        ("cycles", np.int32),  # For which an access holds the load-store unit
        ("first_line", np.int32),  # A LINE, or -1
        ("record", np.int32),  # Its row among the recorded accesses, or -1
    ]
)

# The part of a global access that lies in one cache line
LINE = np.dtype(
    [("number", np.int64), ("segments", np.int64), ("repeats", np.int32), ("next", np.int32)]
)

CONTEXT = row_type(
    "ready",  # Stamp: when it can issue its next instruction
    "head",  # Its queue is `queues[head:tail]`.
    "tail",
    "started",  # Stamp: when all that it has issued will have begun to execute
    "started_earlier",  # Stamp: likewise, as of half a look-ahead ago
    "ahead",  # Instructions issued since then
    "warp",  # The engine's
    "warp_in_group",
    "scheduler",
    "leaf",  # Its node in that scheduler's tree
    "slot",
    "core",
    "number",
    "index_in_core",
    "is_new",  # The launcher has yet to run for this warp.
    "has_polled",
    "issued_until",
    "is_watched",  # Its group is in the window.
    # The transfer in its queue. The engine stops after each, so there is at most one.
    "transfer_event",
    "transfer_bytes",
    "transfer_runs",
    "transfer_writes",
)
CONTEXT = _with_indices(CONTEXT, "head", "tail", "scheduler", "slot", "number")

# Time here is in *ticks*, of which a cycle has `issue_width`.
SCHEDULER = row_type(
    "next_cycle",  # When it next has something to do
    "free_tick",
    "charged_tick",  # The ledger covers all before this.
    "first_context",
    "core",
    "socket",
    "sample",
    "owes_turn",  # Its last warp polled, so the one that has waited longest goes next.
)


class Turn(IntEnum):
    """Where a warp of the engine stands, in the model's time."""

    DONE = 0
    NEW = 1
    WAITING = 2  # For a context
    RUNNING = 3
    AT_BARRIER = 4


SLOT = row_type(
    "group",
    "next_group",  # With static dispatch: this slot's groups, as a range
    "end_group",
    "group_step",
    "core",
    "first_context",
    "running",  # Its warps that are running
    "waiting",
    "at_barrier",
    "next_warp",  # Where the search for a waiting one starts
    "arrived",  # Stamp: the latest arrival at the barrier, or at the end
    "first_arrival",
    "barrier_pc",
    "loaded",  # Stamp: when its transfers into on-chip memory end
    "loaded_earlier",  # Stamp: likewise for the slot's previous group, or 0
)
EVENTS_PER_SLOT = 128


class Progress(IntEnum):
    PAUSED = 0
    COMPLETE = 1
    OUT_OF_CYCLES = 2


CLOCK = row_type(
    "slots_started",
    "socket",  # The one being simulated
    "epoch",  # The cycle at which the current one began
    "next_group",
    "free_line",  # The head of the list of free LINEs, or -1
    "lines_made",
    "lines_in_use",
    "drained",  # Stamp: when the last store or transfer is through
)

# Something that serves requests one after another (see resources.py)
RESOURCE = np.dtype([("free", np.float64), ("weight", np.float64), ("culprit", np.int64)])


class Shared(IntEnum):
    """The resources of the whole machine."""

    DISPATCHER = 0
    L2 = 1
    DRAM = 2


CORE = row_type("next_load", "finished", "barrier_free")
SOCKET = row_type("fetch_free", "next_miss")
WAY = row_type("tag", "used", "present", "dirty", "filled")
# How the lanes of an access lay the last time, and what that took
PATTERN = row_type("mask", "count", "fewest", "first_segment", "passes")

# The access being timed
REQUEST = row_type(
    "pc",
    "socket",
    "floor",  # No later request can reach the socket's resources before this cycle,
    "shared_floor",  # or the machine's before this one.
    "is_wasteful",
    "latency",  # What it would take with nothing in its way
    "longest_wait",
    "culprit",  # The blame for that wait
    "hits",
    "misses",
    "dram_bytes",
)


class Cache(NamedTuple):
    ways: Table  # [cache, set, way]
    hashes: int


class Hierarchy(NamedTuple):
    request: Table  # One row
    cores: Table
    sockets: Table
    load_store_units: Table  # RESOURCE, for each core
    loads_in_flight: Integers  # [core, n]: stamps
    cache_ports: Table  # RESOURCE, for each socket
    misses_in_flight: Integers  # [socket, n]: stamps
    links: Table  # RESOURCE, for each socket
    shared: Table  # RESOURCE, by Shared
    atomic_units: Table  # RESOURCE
    dram_banks: Table  # RESOURCE
    open_rows: Integers
    dma_engines: Integers  # When each is free
    first_level: Cache
    second_level: Cache
    lines: Table  # LINE
    shares: NDArray[np.float64]  # [pc]: see `memory._share_blame`


class Lanes(NamedTuple):
    """Room for working on one access."""

    addresses: Integers  # [lane]
    served_by: Integers  # [lane]
    depths: Integers  # [bank]
    words: Integers  # [bank, depth]
    segments: Integers


class Ledger(NamedTuple):
    core_ticks: Integers  # [core, Cause]
    pc_ticks: Integers  # [pc, Cause]
    counters: Integers  # [pc, Counter]


WATCH = row_type(
    "is_open",
    "has_missed",
    "first_cycle",
    "end_cycle",
    "first_group",
    "end_group",
    "cut_at",
    "issues",  # How many of each are recorded
    "barriers",
    "transfers",
    "accesses",
    "free_access",  # The head of a list of rows that were given back, or -1
)


class Recorder(NamedTuple):
    watch: Table  # One row
    cores: Integers  # [core]: 1 if it is in the window
    issues: Table
    barriers: Table
    transfers: Table
    # The first rows hold the worst instance of each access instruction.
    accesses: Table
    addresses: Integers
    served_by: NDArray[np.int16]


class Model(NamedTuple):
    engine: EngineState
    hook: Hook
    machine: Table  # One row: the profile's numbers, and what setup.py derives from them
    clock: Table  # One row
    prices: Table
    schedulers: Table
    trees: Integers  # [scheduler, node]: see scheduler.py
    units: Integers  # [scheduler, Unit]: stamps
    contexts: Table
    queues: Table  # ENTRY
    scoreboards: Integers  # [context, register]: stamps
    trips: Integers  # [context, trip counter]
    slots: Table
    turns: Integers  # [warp]
    events: Integers  # [slot, event]: stamps
    origins: Integers  # [allocation]: what turns a pointer into a hardware address
    patterns: Table  # [access]
    pattern_offsets: Integers  # [access, lane]
    pattern_segments: Integers  # [access, n]
    lanes: Lanes
    hierarchy: Hierarchy
    ledger: Ledger
    recorder: Recorder
