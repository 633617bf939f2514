"""What a timed launch yields: exact totals, and bounded detail when a `Window` asks for it.

A *pc* numbers an instruction of `ir.Kernel.instructions()`. One more pc, after the last, stands for
the launch itself: it lies on the kernel's first line and takes the cycles of dispatch and idling.
"""

from collections.abc import Mapping
from enum import IntEnum, StrEnum, auto
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.native import Int32, Row
from simtlab.simulator.results import LineCost


class Cause(IntEnum):
    """What a core did with a cycle. A wait is charged to the instruction that was waited for."""

    ISSUE = 0
    UNIT_BUSY = 1
    SHARED_FETCH = 2
    FETCH = 3
    BRANCH = 4
    DEPENDENCY = 5
    BARRIER = 6
    DISPATCH = 7
    IDLE = 8
    MEMORY_LATENCY = 9
    CACHE_MISS = 10
    BANK_CONFLICT = 11
    UNCOALESCED = 12
    BANDWIDTH = 13
    DMA_WAIT = 14


# What arithmetic and control flow cost, and what an access does
COMPUTE_CAUSES = [
    Cause.ISSUE, Cause.UNIT_BUSY, Cause.SHARED_FETCH, Cause.FETCH, Cause.BRANCH, Cause.DEPENDENCY
]  # fmt: skip
MEMORY_CAUSES = [
    Cause.MEMORY_LATENCY, Cause.CACHE_MISS, Cause.BANK_CONFLICT, Cause.UNCOALESCED, Cause.BANDWIDTH
]  # fmt: skip

CAUSE_MEANINGS = {
    Cause.ISSUE: "issuing an instruction",
    Cause.UNIT_BUSY: "waiting for a unit that other instructions occupy",
    Cause.SHARED_FETCH: "waiting for the instruction cache, which other cores use too",
    Cause.FETCH: "waiting for a warp's next instruction to be fetched and decoded",
    Cause.BRANCH: "waiting for a branch, split or join",
    Cause.DEPENDENCY: "waiting for the result of arithmetic",
    Cause.BARRIER: "waiting for a barrier to release",
    Cause.DISPATCH: "starting the launch or a group",
    Cause.IDLE: "out of groups while other cores finish",
    Cause.MEMORY_LATENCY: "waiting for a load that met no miss and no conflict",
    Cause.CACHE_MISS: "waiting for a load that missed the cache",
    Cause.BANK_CONFLICT: "waiting for extra passes over the banks or constants, or for atomics",
    Cause.UNCOALESCED: "waiting for an access that is spread over more segments than it needs",
    Cause.BANDWIDTH: "waiting for a busy cache or DRAM",
    Cause.DMA_WAIT: "waiting for a DMA transfer or async copy",
}


class Counter(IntEnum):
    """Instructions are the machine's, as priced: one IR instruction may be none or several."""

    WARP_INSTRUCTIONS = 0
    LANE_INSTRUCTIONS = 1
    DIVERGENT_BRANCHES = 2
    BARRIERS = 3
    LOCAL_LOAD_PASSES = 4
    LOCAL_STORE_PASSES = 5
    BANK_CONFLICTS = 6
    GLOBAL_LOAD_TRANSACTIONS = 7
    GLOBAL_STORE_TRANSACTIONS = 8
    DMA_TRANSFERS = 9
    DMA_BYTES = 10
    RUNS = 11  # Of the IR instruction, by a warp
    LANE_RUNS = 12
    EXTRA_TRANSACTIONS = 13  # Beyond the fewest that could hold the bytes
    CACHE_HITS = 14  # Lines that loads found in the first-level cache
    CACHE_MISSES = 15
    DRAM_BYTES = 16
    FLOPS = 17  # A multiply-add is two.
    L2_MISSES = 18
    ACCESSES = 19  # Runs of the IR's access that the plan has kept
    CONSTANT_PASSES = 20
    LOCAL_LOADS = 21  # Instructions
    GLOBAL_LOADS = 22
    STACK_LOADS = 23
    SPILLS = 24  # Loads and stores


_INTERNAL = {
    Counter.RUNS, Counter.LANE_RUNS, Counter.EXTRA_TRANSACTIONS, Counter.CACHE_HITS,
    Counter.ACCESSES, Counter.CONSTANT_PASSES, Counter.LOCAL_LOADS, Counter.GLOBAL_LOADS,
    Counter.STACK_LOADS, Counter.SPILLS,
}  # fmt: skip
RESULT_COUNTERS = [counter for counter in Counter if counter not in _INTERNAL]


class Bound(StrEnum):
    """What most limits a launch."""

    ISSUE = auto()
    LATENCY = auto()
    BANKS = auto()
    BANDWIDTH = auto()
    DMA = auto()
    OCCUPANCY = auto()
    DISPATCH = auto()


class Site(NamedTuple):
    """Where a pc is in the source. The last four fields are for accesses only."""

    file: str
    line: int
    column: int
    operation: str = ""  # "load", "store" or "atomic"
    text: str = ""  # As the source spells it
    space: str = ""  # "global", "constant", "local" or "private"
    size: int = 0  # Bytes for each lane


class Occupancy(NamedTuple):
    groups_per_core: int  # Resident at once, on the fullest core
    warps_per_core: int  # Likewise
    fraction: float  # Of the core's warps
    cores_used: int
    # "warps", "registers", "local memory", "groups per core" or, with too few groups, "launch size"
    limited_by: str
    registers: int  # For each work-item
    spilled_bytes: int


class Roofline(NamedTuple):
    flops: int
    dram_bytes: int
    peak_flops_per_cycle: float  # Of the whole machine, in float multiply-adds counted as two
    peak_bytes_per_cycle: float
    peak_instructions_per_cycle: float = 0.0  # Counted for each lane, as `lane_instructions` is


class Advice(NamedTuple):
    file: str
    line: int
    pc: int
    message: str  # Whole, as in "`tile[lx][ly]`, line 14: 32 passes where 1 would do; ..."


class Remark(NamedTuple):
    """A line of text about the plan."""

    pc: int  # Of the IR instruction that it stands for, or -1 for a heading
    text: str


DEFAULT_EVENTS = 200_000
MOST_EVENTS = 1_000_000


class Window(NamedTuple):
    """The part of a launch to record in detail. None stands for all."""

    groups: range | None = None  # Numbered with x varying fastest
    cycles: range | None = None
    max_events: int = DEFAULT_EVENTS  # Warp instructions, at most MOST_EVENTS
    cores: range | None = None


Int16 = Annotated[int, np.int16]
Int8 = Annotated[int, np.int8]


class Issue(Row):
    """A warp instruction. Those that cost nothing, such as a fused multiply, have none."""

    cycle: int
    mask: int  # Bit i is lane i, so with 64 lanes it may be negative.
    group: int
    waited: int  # Cycles before `cycle` for which the warp could not go on
    cycles: Int32  # For how long it issued. It may be 0 on a machine that issues several at once.
    pc: Int32
    blamed_pc: Int32  # The instruction that it waited for
    access: Int32  # Its row in `Detail.accesses`, or -1
    warp: Int32  # Within the group
    core: Int16
    context: Int16  # Which of the core's resident warps it was: its track in a timeline
    cause: Int8  # Of the wait: a Cause. ISSUE means that other warps were issuing.


class Access(Row):
    cycle: int  # When it issued. This and `done` are -1 in `Timing.worst_accesses`.
    done: int
    mask: int  # The lanes that were served
    group: int
    pc: Int32
    warp: Int32
    region: Int32  # An index into `Timing.regions`, for the lowest lane
    count: Int32  # Passes if `is_banked`, else transactions
    fewest: Int32  # That could have served these lanes
    size: Int32  # Bytes for each lane: more than the source's, if neighbours were merged
    is_banked: Int8


class Barrier(Row):
    first_arrival: int
    released: int
    group: int
    pc: Int32
    core: Int16


class Transfer(Row):
    cycle: int  # When it was asked for
    start: int
    end: int
    bytes: int
    group: int
    pc: Int32
    core: Int16
    engine: Int16  # -1 if the machine has no DMA, so that the work-items made the copy
    is_write: Int8  # To global memory


class Accesses(NamedTuple):
    """Memory accesses, lane by lane. Entries outside a row's mask are -1.

    An address is within the group's local memory, or else within the machine's global memory. The
    bank of an address is `address // bank_bytes % banks`, and its segment is
    `address // segment_bytes`.
    """

    rows: NDArray[np.void]  # Of Access
    addresses: NDArray[np.int64]  # [row, lane]
    served_by: NDArray[np.int16]  # [row, lane]: the pass or transaction, from 0, of its first byte


class Detail(NamedTuple):
    """What happened within a window. Each table is in order of time."""

    window: Window
    issues: NDArray[np.void]  # Of Issue
    accesses: Accesses
    barriers: NDArray[np.void]  # Of Barrier
    transfers: NDArray[np.void]  # Of Transfer
    is_partial: bool  # Some of the launch is missing, being outside the window or over the cap.
    cut_at: int | None  # The cycle at which `max_events` was reached, if it was


class Region(NamedTuple):
    """A buffer or array, at its address within its space."""

    name: str
    space: str
    address: int
    size: int


class Timing(NamedTuple):
    """Each row of `core_cycles` adds up to `cycles`, and its columns to those of `pc_cycles`."""

    cycles: int
    core_cycles: NDArray[np.int64]  # [core, Cause], for the cores that were given a group
    pc_cycles: NDArray[np.int64]  # [pc, Cause], summed over those cores
    pc_counters: NDArray[np.int64]  # [pc, Counter]
    sites: list[Site]  # [pc]
    regions: list[Region]
    worst_accesses: Accesses  # For each access that ran, its most wasteful instance
    occupancy: Occupancy
    roofline: Roofline
    bound: Bound
    bound_reason: str  # One sentence, with the figures
    busy_unit: str  # The one that most `unit_busy` cycles wait for, as in "load-store", or ""
    plan_notes: list[Remark]  # What the compiler did to loops, branches and accesses
    plan_listing: list[Remark]  # The machine's instructions
    advice: list[Advice]  # The most valuable first
    caveats: list[str]  # What is assumed or extrapolated
    detail: Detail | None
    timed_groups: int | None = None  # If the totals are an estimate, from so many groups

    @property
    def counters(self) -> dict[str, int]:
        return _named_counters(self.pc_counters.sum(axis=0))

    @property
    def causes(self) -> dict[str, int]:
        """Cycles by cause, summed over the cores."""
        return _named_causes(self.pc_cycles.sum(axis=0))

    @property
    def lines(self) -> list[LineCost]:
        """One for each source line that ran, in order of file and line."""
        pcs: dict[tuple[str, int], list[int]] = {}
        for pc in np.flatnonzero(self.pc_counters.any(axis=1) | self.pc_cycles.any(axis=1)):
            pcs.setdefault((self.sites[pc].file, self.sites[pc].line), []).append(int(pc))
        return [
            LineCost(
                file,
                line,
                _named_causes(self.pc_cycles[rows].sum(axis=0)),
                _named_counters(self.pc_counters[rows].sum(axis=0)),
            )
            for (file, line), rows in sorted(pcs.items())
        ]


_CAUSE_NAMES: Mapping[int, str] = {cause: cause.name.lower() for cause in Cause}


def _named_causes(cycles: NDArray[np.int64]) -> dict[str, int]:
    return {_CAUSE_NAMES[cause]: count for cause, count in enumerate(cycles.tolist()) if count}


def _named_counters(counts: NDArray[np.int64]) -> dict[str, int]:
    return {counter.name.lower(): int(counts[counter]) for counter in RESULT_COUNTERS}
