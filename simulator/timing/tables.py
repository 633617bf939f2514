"""A plan as the tables that the native model reads. Launches share them, and none changes them.

The model follows a warp through the engine's log, from one `Stretch` to the next. At the end of a
machine block, it issues the `Operation`s of a `Section` for that warp.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.native import Index, Int32, Integers, Row, Table, native

# Two entries of every scoreboard: for an operand that is always ready, and a result nobody reads
CONSTANT, DISCARDED, FIRST_ENTRY = 0, 1, 2


class Action(IntEnum):
    COMPUTE = 0
    LOAD = 1
    STORE = 2
    ATOMIC = 3
    TRANSFER = 4
    WAIT = 5
    BRANCH = 6
    BARRIER = 7
    RETURN = 8


@native
def is_access(action: Action) -> bool:
    return action == Action.LOAD or action == Action.STORE or action == Action.ATOMIC


class Path(IntEnum):
    """Where an access goes."""

    BANKS = 0
    GLOBAL = 1
    STACK = 2  # Private memory that lives in global memory
    CONSTANT = 3


class Operation(Row):
    """A node of the plan."""

    action: Action = Action.COMPUTE
    pc: Index = 0
    instructions: Int32 = 0  # With 0 it only passes on its operands' stamps.
    result: Index = DISCARDED  # Entries of the scoreboard
    first_source: Index = CONSTANT
    second_source: Index = CONSTANT
    third_source: Index = CONSTANT
    unit: Index = 0
    busy: Int32 = 0  # Cycles for which it holds the unit
    latency: Int32 = 0
    lead: Int32 = 0  # How many cycles before it can start it may issue
    # The slot of its addresses or, if it is predicated arithmetic, of its mask. Else -1.
    slot: Int32 = -1
    stalls: bool = False  # Its warp waits for its result.
    is_repeated: bool = False  # Its instructions issue one by one, rather than back to back.
    is_counted: bool = False  # A barrier that the source spells out
    polls: bool = False
    awaits: bool = False  # It polls, and the value is used.
    has_item: bool = False  # In a chunk
    may_skip: bool = False  # It has no instructions, or was hoisted.
    is_spill: bool = False
    divergent_instructions: Int32 = 0  # Added when a branch parts the lanes
    # Accesses
    path: Path = Path.BANKS
    size: Int32 = 0
    shift: Int32 = 0  # Added to the addresses in the log, or a spill's place on the stack
    kind: Index = 0  # Accesses of one path, action and size have one number.
    site: Index = 0  # The number of its instruction among those of the IR
    loop_bit: int = 0  # That of the loop out of which it was hoisted, or 0


class Section(Row):
    """Operations that issue one after another: a block's, or some of a loop's remainder."""

    first: Index
    end: Index
    first_item: Index  # Those that have an Item are `with_items[first_item:end_item]`.
    end_item: Index
    has_copy: bool  # It ends with a transfer.
    previous: Int32 = -1  # The section of the remainder that comes before it


class Stretch(Row):
    """A copy of a piece of the IR. One that has no instructions leads straight to `target`."""

    first_pc: Int32
    end_pc: Int32
    first_access: Index  # Its operations are `accesses[first_access:end_access]`, in order of pc.
    end_access: Index
    section: Int32  # That of its block
    ends_block: bool
    is_branch: bool
    target: Int32  # Stretches, or -1 if the plan expects no warp to go that way
    other_target: Int32
    slot: Int32  # For its mask, if it is predicated. Else -1.
    remainder: Int32  # The last section to issue if all lanes leave the block here, or -1
    entered_loop: int  # A loop's bit, in its preheader
    repeated_loop: int  # Likewise, at its backward branch


class Tables(NamedTuple):
    operations: Table[Operation]
    sections: Table[Section]  # The first is the launcher's.
    stretches: Table[Stretch]
    accesses: NDArray[np.uint32]
    with_items: NDArray[np.uint32]
    stretch_at: Integers  # [pc]: some stretch that has it
