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

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Table = NDArray[np.void]
Row = np.void


def row_type(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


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


INSTRUCTION = row_type(
    "kind",
    "handler",  # Its address
    "handler_arguments",  # The address of the places that the handler reads and writes
    "spare_lanes",  # All ones if the handler may overwrite inactive lanes too, else 0
    "result",  # An index into `operands`, or -1
    "first_operand",  # Likewise
    "operand_count",
    "logged_bytes",  # The size of its payload in the log
    "target",  # JUMP, BRANCH: a pc
    "other_target",  # BRANCH: the pc for lanes whose condition is zero
    "offset",  # Accesses: bytes past the pointer
    "size",  # Accesses: bytes for each lane
    "polls",  # 1 for an atomic or volatile access, by which a warp may be waiting for another
    "by_group",  # TRANSFER
    "quantity",  # QUERY: a Quantity's position, and the dimension
    "dimension",
)

OPERAND = row_type(
    # Bytes from the start of the warp's registers or, if negative, from the end of `constants`.
    # The layout is [component][lane].
    "place",
    "element_size",
    "width",
    "log_level",  # The lowest at which it is logged
    "log_offset",  # Where, within the instruction's payload
)


class WarpStatus(IntEnum):
    DONE = 0
    READY = 1
    AT_BARRIER = 2
    PRINTING = 3  # Until Python has served its printf


WARP = row_type(
    "status",
    "slot",
    "first_item",
    "registers",  # Their address
    "pc",  # Of the active lanes. The others' are in `lane_pcs`.
    "active",  # The mask of the lanes that run now
    "parked",  # Lanes that took another path, and wait their turn
    "earliest_parked_pc",
    "at_barrier",
    "steps",
    "has_polled",
)

SLOT = row_type(
    "group",  # -1 when the slot is free
    "running_warps",  # Those neither done nor at a barrier
    "barrier_pc",  # Where the first to arrive waits, or -1
    "arrived_items",  # At that same barrier
    "group_transfers",  # How many the group has started
    "has_diverged",  # Its barriers are out of step from then on, so only the first is a fault.
)

# One for each buffer and declared array. A pointer names its row (see pointers.py); row 0 is empty.
ALLOCATION = row_type(
    "size",
    "writable_size",  # 0 if it is read-only
    "space",  # An AddressSpace
    "host",  # A byte lies at host + slot * slot_stride + item * item_stride + offset.
    "slot_stride",
    "item_stride",
    # Where hardware would put it: within a work-item's private memory, a group's local memory, or
    # the one map of global and constant memory. Buffers that overlap on the host overlap here.
    "position",
    "address",  # What a pointer to it becomes as a 32-bit integer
)

EVENT = row_type(
    "pc",
    "mask",
    # BRANCH: the lanes that took `target`. Accesses: the lanes that were not skipped as faults.
    # TRANSFER: the lanes that started a copy, so for a group's copy one lane of one warp.
    # BARRIER, RETURN: the WarpStatus that it led to, which is READY while other lanes go on.
    "detail",
    "payload",  # The address of its logged operands
)
LOG_CAPACITY = 512


class FaultKind(IntEnum):
    """What the engine must notice in any case, in order to go on safely."""

    OUT_OF_BOUNDS = 0
    READONLY_WRITE = 1
    BARRIER_DIVERGENCE = 2


FAULT = row_type(
    "count",
    "group",  # The rest describe the lowest work-item that it struck.
    "item",
    "pointer",  # Accesses
    "size",
    "arrived_items",  # Barriers; `item` is one that did not arrive
    "other_pc",  # The barrier at which that item waited, or the return by which it left
)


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


CONTROL = row_type(
    "log_level",
    "observer_code",  # A Hook, or zeros
    "observer_state",
    "steps",  # Of all warps
    "work",  # Steps plus an allowance for bytes moved in bulk: a measure of the host's time
    "groups_finished",
    "distinct_faults",  # The rows of `faults` in use
    # While either of these is set, whoever drives the engine must return to Python.
    "exhausted_warp",  # The one that reached the step limit, or -1
    "printing_warps",
    "prints",  # 0 once printf's output is no longer wanted
    # The plain schedule
    "groups_started",
    "group_count",  # How many it is to run
    "next_group",
    "group_step",  # From each group's number to the next's, modulo the number in the launch
    "current_warp",  # Its index in the group, or -1 when a new round begins
    "turn_left",
    "random",  # The generator's state, or 0 for warps to take their turns in order
)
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
    control: Table  # One row
    instructions: Table
    operands: Table
    constants: Bytes  # And kernel arguments, shared by all warps
    warps: Table
    lane_pcs: Integers  # [warp, lane], for lanes that are parked, at a barrier or done
    slots: Table
    allocations: Table
    slot_memory: Bytes  # Local and private memory
    quantities: Integers  # [slot, quantity, dimension]: the work-item functions, for item 0
    local_ids: Integers  # [dimension, item]
    transfer_counts: Integers  # [slot, by_group, item]: the transfers that each item has met
    faults: Table  # [pc, FaultKind]
    events: Table  # The log: what the last warp to run did
    payloads: Bytes
    lane_words: Integers  # [lane]: host addresses or results, on their way to a handler
    spare_cells: Bytes  # [lane, byte]: what a faulting access touches instead
