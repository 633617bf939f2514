"""The engine's data: a few tables of integers, which observers may read.

A *slot* holds one resident work-group: its warps' registers, its local memory and its work-items'
private memory. Warps are numbered across slots: `slot * warps_per_group + index`. An *item* is a
work-item's number within its group, x varying fastest; groups are numbered likewise. A *pc* is an
index into `instructions`, which follows `ir.Kernel.instructions()`.
"""

from enum import IntEnum
from typing import NamedTuple

from simtlab import ir
from simtlab.simulator.native import NO_HOOK, Bytes, Hook, Index, Int32, Integers, Row, Table

QUANTITIES = tuple(ir.Quantity)


class Kind(IntEnum):
    """What the warp loop must do for an instruction, besides calling its handler."""

    COMPUTE = 0  # Nothing
    LOAD = 1
    STORE = 2
    ATOMIC = 3
    BRANCH = 4
    JUMP = 5
    QUERY = 6
    BARRIER = 7
    RETURN = 8
    TRANSFER = 9
    PRINT = 10
    POINTER_TO_ADDRESS = 11  # See addresses.py.
    ADDRESS_TO_POINTER = 12
    MARKER = 13  # It has no handler, and means something only to observers.
    SPACE_OF = 14
    ASSERT = 15
    BALLOT = 16
    READ_LANE = 17
    REDUCE = 18
    WARP_BARRIER = 19


class ItemValue(IntEnum):
    """What a work-item adds to its group's answer to a query."""

    X = 0
    Y = 1
    Z = 2
    LANE = 3
    WARP = 4
    NOTHING = 5


class LogLevel(IntEnum):
    OFF = 0
    TIMING = 1  # Every instruction, with its pointers and the operands of transfers and waits
    CHECKS = 2  # Also stored values, divisors, selectors and fence flags
    NEVER = 3  # For operands that no level logs


class Instruction(Row):
    kind: Kind
    run_length: int = 0  # Of the fused run that starts here, once there is any
    handler: int = 0  # Its address
    handler_arguments: int = 0  # The address of the places that the handler reads and writes
    spare_lanes: int = 0  # All ones if the handler may overwrite inactive lanes too, else 0
    first_operand: Index = 0  # An index into `operands`
    result: int = 0  # Likewise, or -1
    operand_count: int = 0
    logged_bytes: int = 0  # The size of its payload in the log
    target: Index = 0  # JUMP, BRANCH: a pc
    other_target: Index = 0  # BRANCH: the pc for lanes whose condition is zero
    offset: int = 0  # Accesses: bytes past the pointer
    size: int = 0  # Accesses: bytes for each lane
    polls: int = 0  # 1 for an atomic or volatile access, by which a warp may be waiting for another
    component_size: int = 0  # Accesses
    space: int = 0  # Accesses: an AddressSpace
    by_group: int = 0  # TRANSFER
    quantity: int = 0  # QUERY: a Quantity's position, and the dimension
    dimension: int = 0
    item_value: int = 0  # QUERY: an ItemValue
    member_mask: int = 0  # Collectives: an index into `operands`
    checks_attendance: bool = False  # Collectives
    excuses_finished: bool = False  # Collectives, BARRIER: work-items that returned need not come.
    is_scan: bool = False  # REDUCE
    is_inclusive: bool = False
    only_returns: bool = False  # Nothing but jumps and markers lie between it and a return.
    closes_polling_loop: bool = False  # These two are set only if lanes are independent.
    needs_partners: bool = False  # An exchange among lanes follows within its block.
    whole_run: int = 0  # The address of the run's code for a warp whose lanes are all active
    masked_run: int = 0  # Likewise for any other warp
    run_bytes: int = 0  # The size of the run's payloads in the log


class Operand(Row):
    # Bytes from the start of the warp's registers or, if negative, from the end of `constants`.
    # The layout is [component][lane].
    place: int
    element_size: int
    width: int
    log_level: LogLevel  # The lowest at which it is logged
    log_offset: int  # Where, within the instruction's payload


class WarpStatus(IntEnum):
    DONE = 0
    READY = 1
    AT_BARRIER = 2
    PRINTING = 3  # Until Python has served its printf


class Warp(Row):
    status: WarpStatus
    number: Index
    paths: Index  # How many it has in the state's table of that name
    slot: int
    first_item: int
    registers: int  # Their address
    quantities: int  # The addresses of its own part of the state's tables of these names
    item_values: int
    pc: Index  # Of the active lanes. The others' are in `paths` or `lane_pcs`.
    active: int  # The mask of the lanes that run now
    parked: int  # Lanes that took another path, and wait their turn
    earliest_parked_pc: int
    sleeping: int  # Lanes that spun, and let the parked ones run first (see paths.py)
    sleeping_pc: int
    spinning: int  # The lanes that last went round a loop that polls
    spins: int  # How many times in a row
    lanes: int  # Those that have a work-item
    at_barrier: int
    at_warp_barrier: int
    awaited: int  # By the lanes at a warp barrier
    steps: int
    has_polled: int


class Path(Row):
    """The parked lanes of a warp that wait at one pc."""

    pc: int
    mask: int


class Slot(Row):
    group: int = -1  # -1 when the slot is free
    item_count: int  # Less than `group_size` at the far edges of an uneven range
    shape: int  # Bit d is set if it is such an edge in dimension d.
    running_warps: int  # Those neither done nor at a barrier
    barrier_pc: int  # Where the first to arrive waits, or -1
    arrived_items: int  # At that same barrier
    group_transfers: int  # How many the group has started
    has_diverged: int  # Its barriers are out of step from then on, so only the first is a fault.
    next_group: int  # For the plain schedule under static dispatch: the slot's own groups
    end_group: int


class Allocation(Row):
    """A buffer or declared array. A pointer names its row (see pointers.py); row 0 is empty."""

    size: int
    writable_size: int  # 0 if it is read-only
    takes_writes: bool  # Even if it is read-only, as a device's buffer does
    space: int  # An AddressSpace
    host: int  # A byte lies at host + slot * slot_stride + item * item_stride + offset.
    slot_stride: int
    item_stride: int
    # Where hardware would put it: within a work-item's private memory, a group's local memory, or
    # the one map of global and constant memory. Buffers that overlap on the host overlap here.
    position: int
    address: int  # What a pointer to it becomes as an integer, or 0 if that keeps its bits


class AddressRange(Row):
    """The addresses that count as an allocation's: its own, and some on each side."""

    start: int
    end: int
    allocation: int
    address: int


class Event(Row):
    """One instruction that one warp ran."""

    pc: Int32
    warp_status: Int32  # After a barrier, RETURN or ASSERT. It is READY while other lanes go on.
    mask: int  # The lanes that were active
    # The lanes in which it took effect. BRANCH: they went to `target`. Accesses: they reached
    # memory. TRANSFER: they started a copy, which for a group's is one lane of one warp. READ_LANE:
    # their source was a partner. WARP_BARRIER: they pass it now, with any that waited for them.
    effective: int
    out_of_range: int  # COMPUTE, at the level CHECKS: the lanes that fail its RangeCheck
    payload: int  # The address of its logged operands


LOG_CAPACITY = 512


class FaultKind(IntEnum):
    """What the engine must notice in any case, in order to go on safely."""

    OUT_OF_BOUNDS = 0
    READONLY_WRITE = 1
    BARRIER_DIVERGENCE = 2
    COLLECTIVE_DIVERGENCE = 3  # Within a warp
    OUTSIDE_OWN_MASK = 4  # A lane runs a collective whose mask leaves it out.
    ASSERTION = 5


class Fault(Row):
    count: int
    group: int  # The rest describe the lowest work-item that it struck.
    item: int
    pointer: int  # Accesses
    size: int
    arrived_items: int  # Barriers and collectives; `item` is one that did not arrive
    expected_items: int
    other_pc: int  # Where that item waited, or the return by which it left


class Stop(IntEnum):
    """Why a launch was ended early."""

    NONE = 0
    STEP_LIMIT = 1
    ENDLESS = 2  # Its state repeats, so it could only reach the step limit.
    ASSERTION = 3


class Observer(Row):
    """What the engine calls as it runs."""

    group_started: Hook[[int]] = NO_HOOK  # (slot)
    warp_ran: Hook[[int, int]] = NO_HOOK  # (warp, the number of events in the log)
    barrier_released: Hook[[int, int]] = NO_HOOK  # (slot, 1 if it was divergent)
    group_finished: Hook[[int]] = NO_HOOK  # (slot)


class Window(Row):
    """The allocation that an access in fused code last used, in the terms of Allocation."""

    origin: int  # A pointer, less this, is an offset.
    limit: int  # The access is valid at the offsets below this.
    host: int
    slot_stride: int
    item_stride: int


class RunContext(Row):
    """How fused code finds the rest of the state."""

    constants_end: int
    windows: int
    lane_words: int
    scratch_words: int
    idle_bytes: int  # What inactive lanes read and write
    item_values_stride: int
    resolve: Hook[[int, int, int]]
    finish_store: Hook[[int, int, int]]


class Control(Row):
    log_level: LogLevel
    steps: int  # Of all warps
    work: int  # Steps plus an allowance for bytes moved in bulk: a measure of the host's time
    weighed_work: int
    groups_finished: int
    finished_steps: int  # Of those groups
    distinct_faults: int  # The rows of `faults` in use
    # While either of these is set, whoever drives the engine must return to Python.
    stopped_warp: int = -1  # The one that ended the launch early, or -1
    stop: Stop
    printing_warps: int
    prints: int = 1  # 0 once printf's output is not wanted
    skips_barriers: bool  # For running one warp ahead alone
    # The plain schedule
    groups_started: int
    group_count: int  # How many it is to run
    next_group: int
    group_step: int  # From each group's number to the next's, modulo the number in the launch
    is_static: bool  # Each slot has its own groups, instead of `next_group`.
    current_slot: int
    slot_steps_left: int  # Before a group that polls makes way for another
    current_warp: int  # Its index in the group, or -1 when a new round begins
    turn_left: int
    random: int  # The generator's state, or 0 for warps to take their turns in order


BYTES_PER_WORK = 64


class Geometry(NamedTuple):
    lanes: int
    group_size: int
    warps_per_group: int
    group_count: int
    max_steps: int
    slot_bytes: int  # Of `slot_memory`, for each slot
    has_independent_lanes: int


class EngineState(NamedTuple):
    geometry: Geometry
    control: Table[Control]  # One row
    observer: Table[Observer]  # One row
    instructions: Table[Instruction]
    operands: Table[Operand]
    constants: Bytes  # And kernel arguments, shared by all warps
    warps: Table[Warp]
    lane_pcs: Integers  # [warp, lane], for lanes that sleep, are at a barrier or are done
    paths: Table[Path]  # [warp, n]: from the highest pc down
    slots: Table[Slot]
    allocations: Table[Allocation]
    address_ranges: Table[AddressRange]  # Rising; the first is empty.
    slot_memory: Bytes  # Local and private memory
    quantities: Integers  # [slot, quantity, dimension]: the work-item functions, for item 0
    item_values: Integers  # [shape, ItemValue, item]
    transfer_counts: Integers  # [slot, by_group, item]: the transfers that each item has met
    faults: Table[Fault]  # [pc, FaultKind]
    events: Table[Event]  # The log: what the last warp to run did
    payloads: Bytes
    lane_words: Integers  # [lane]: host addresses or results, on their way to a handler
    scratch: Bytes  # [lane, byte]: what a faulting access touches instead, and a row of idle bytes
    scratch_words: Integers  # [lane], and at least two
    visits: Integers  # [pc, whether all lanes were active]: runs of a terminator
    weights: Integers  # [pc]: what each of those adds to `Control.weighed_work`
    work_at_ends: Integers  # [group]: that sum as it finished. It is empty unless asked for.
    windows: Table[Window]  # [pc]
    run_context: Table[RunContext]  # One row
