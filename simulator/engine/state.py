"""The engine's data: a few tables of integers, which observers may read.

A *slot* holds one resident work-group: its warps' registers, its local memory and its work-items'
private memory. Warps are numbered across slots: `slot * warps_per_group + index`. An *item* is a
work-item's number within its group, x varying fastest; groups are numbered likewise. A *pc* is an
index into `instructions`, which follows `ir.Kernel.instructions()`.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.simulator import native
from simtlab.simulator.native import NO_HOOK, Hook, Int32

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Table = NDArray[np.void]
Row = np.void


def row_type(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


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
    POINTER_TO_ADDRESS = 11  # These two are for 32-bit machines.
    ADDRESS_TO_POINTER = 12
    MARKER = 13  # It has no handler, and means something only to observers.


class LogLevel(IntEnum):
    OFF = 0
    TIMING = 1  # Every instruction, with its pointers and the operands of transfers and waits
    CHECKS = 2  # Also stored values, divisors, selectors and fence flags
    NEVER = 3  # For operands that no level logs


class Instruction(native.Row):
    kind: Kind
    handler: int = 0  # Its address
    handler_arguments: int = 0  # The address of the places that the handler reads and writes
    spare_lanes: int = 0  # All ones if the handler may overwrite inactive lanes too, else 0
    result: int = 0  # An index into `operands`, or -1
    first_operand: int = 0  # Likewise
    operand_count: int = 0
    logged_bytes: int = 0  # The size of its payload in the log
    target: int = 0  # JUMP, BRANCH: a pc
    other_target: int = 0  # BRANCH: the pc for lanes whose condition is zero
    offset: int = 0  # Accesses: bytes past the pointer
    size: int = 0  # Accesses: bytes for each lane
    polls: int = 0  # 1 for an atomic or volatile access, by which a warp may be waiting for another
    by_group: int = 0  # TRANSFER
    quantity: int = 0  # QUERY: a Quantity's position, and the dimension
    dimension: int = 0


class Operand(native.Row):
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


class Warp(native.Row):
    status: WarpStatus
    slot: int
    first_item: int
    registers: int  # Their address
    pc: int  # Of the active lanes. The others' are in `lane_pcs`.
    active: int  # The mask of the lanes that run now
    parked: int  # Lanes that took another path, and wait their turn
    earliest_parked_pc: int
    at_barrier: int
    steps: int
    has_polled: int


class Slot(native.Row):
    group: int = -1  # -1 when the slot is free
    running_warps: int  # Those neither done nor at a barrier
    barrier_pc: int  # Where the first to arrive waits, or -1
    arrived_items: int  # At that same barrier
    group_transfers: int  # How many the group has started
    has_diverged: int  # Its barriers are out of step from then on, so only the first is a fault.


class Allocation(native.Row):
    """A buffer or declared array. A pointer names its row (see pointers.py); row 0 is empty."""

    size: int
    writable_size: int  # 0 if it is read-only
    space: int  # An AddressSpace
    host: int  # A byte lies at host + slot * slot_stride + item * item_stride + offset.
    slot_stride: int
    item_stride: int
    # Where hardware would put it: within a work-item's private memory, a group's local memory, or
    # the one map of global and constant memory. Buffers that overlap on the host overlap here.
    position: int
    address: int  # What a pointer to it becomes as a 32-bit integer


class Event(native.Row):
    """One instruction that one warp ran."""

    pc: Int32
    warp_status: Int32  # After a BARRIER or RETURN. It is READY while other lanes go on.
    mask: int  # The lanes that were active
    # Those of them in which a BRANCH, access or TRANSFER took effect: that went to `target`,
    # reached memory, or started a copy. Only one lane of one warp starts a group's copy.
    effective: int
    payload: int  # The address of its logged operands
    detail: int


LOG_CAPACITY = 512


class FaultKind(IntEnum):
    """What the engine must notice in any case, in order to go on safely."""

    OUT_OF_BOUNDS = 0
    READONLY_WRITE = 1
    BARRIER_DIVERGENCE = 2


class Fault(native.Row):
    count: int
    group: int  # The rest describe the lowest work-item that it struck.
    item: int
    pointer: int  # Accesses
    size: int
    arrived_items: int  # Barriers; `item` is one that did not arrive
    other_pc: int  # The barrier at which that item waited, or the return by which it left


class Command(IntEnum):
    """What the engine's entry does with its other two arguments."""

    START_GROUP = 0  # (slot, group)
    RUN_WARP = 1  # (warp, most instructions): gives the number run, which are now in the log
    RUN_GROUPS = 2  # (most instructions, slot): go on with the plain schedule; gives 1 at its end
    RUN_SLOT = 3  # (most instructions, slot): likewise, but only until that slot's group ends
    NEXT_WARP = 4  # (): gives the warp that the plain schedule runs next, or -1 at its end


class Notice(IntEnum):
    """What the engine tells its observer, with the other two arguments."""

    GROUP_STARTED = 0  # (slot)
    WARP_RAN = 1  # (warp, number of events in the log)
    BARRIER_RELEASED = 2  # (slot, 1 if it was divergent)
    GROUP_FINISHED = 3  # (slot)


class Observer(native.Row):
    """What the engine calls as it runs."""

    group_started: Hook[[int]] = NO_HOOK  # (slot)
    warp_ran: Hook[[int, int]] = NO_HOOK  # (warp, the number of events in the log)
    barrier_released: Hook[[int, int]] = NO_HOOK  # (slot, 1 if it was divergent)
    group_finished: Hook[[int]] = NO_HOOK  # (slot)


class Control(native.Row):
    log_level: LogLevel
    old_observer: Hook[[int, int, int]]
    steps: int  # Of all warps
    work: int  # Steps plus an allowance for bytes moved in bulk: a measure of the host's time
    groups_finished: int
    distinct_faults: int  # The rows of `faults` in use
    # While either of these is set, whoever drives the engine must return to Python.
    exhausted_warp: int = -1  # The one that reached the step limit, or -1
    printing_warps: int
    prints: int = 1  # 0 once printf's output is no longer wanted
    # The plain schedule
    groups_started: int
    group_count: int  # How many it is to run
    next_group: int
    group_step: int  # From each group's number to the next's, modulo the number in the launch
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


class EngineState(NamedTuple):
    geometry: Geometry
    control: native.Table[Control]  # One row
    observer: native.Table[Observer]  # One row
    instructions: native.Table[Instruction]
    operands: native.Table[Operand]
    constants: Bytes  # And kernel arguments, shared by all warps
    warps: native.Table[Warp]
    lane_pcs: Integers  # [warp, lane], for lanes that are parked, at a barrier or done
    slots: native.Table[Slot]
    allocations: native.Table[Allocation]
    slot_memory: Bytes  # Local and private memory
    quantities: Integers  # [slot, quantity, dimension]: the work-item functions, for item 0
    local_ids: Integers  # [dimension, item]
    transfer_counts: Integers  # [slot, by_group, item]: the transfers that each item has met
    faults: native.Table[Fault]  # [pc, FaultKind]
    events: native.Table[Event]  # The log: what the last warp to run did
    payloads: Bytes
    lane_words: Integers  # [lane]: host addresses or results, on their way to a handler
    scratch: Bytes  # [lane, byte]: what a faulting access touches instead
