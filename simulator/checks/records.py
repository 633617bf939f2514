"""What the checks have seen: one row, with a count and an example, for each distinct problem."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from simtlab.simulator.native import Integers, Row, Table, native, new_table

CAPACITY = 4096
WARNING_CAPACITY = CAPACITY // 4  # Warnings must never crowd out a finding.
# So that one instruction that clashes with hundreds of others cannot crowd out the rest
MOST_ROWS_PER_PC = 16


class Problem(IntEnum):
    MISALIGNED = auto()
    DIVISION_BY_ZERO = auto()
    BAD_COMPONENT = auto()
    BAD_SUBSCRIPT = auto()  # Of a row or a member array
    USE_AFTER_SCOPE = auto()
    WRITEONLY_READ = auto()
    IMAGE_READ_AND_WRITTEN = auto()
    BAD_SAMPLER = auto()
    OUT_OF_RANGE = auto()  # An operand or a result
    RESTRICT_ALIASED = auto()
    TYPE_PUNNED = auto()
    UNDEFINED_DECISION = auto()  # Of a branch or a printf
    UNDEFINED_ADDRESS = auto()
    UNDEFINED_RESULT = auto()  # It is stored in global memory.
    UNDEFINED_MEMBER = auto()  # Likewise, within a struct
    # Like those two, in a buffer that remembers it. It matters only if it stays there.
    KEPT_RESULT = auto()
    KEPT_MEMBER = auto()
    UNDEFINED_DIVISOR = auto()
    UNDEFINED_INDEX = auto()
    UNDEFINED_ARGUMENT = auto()  # Of a transfer, barrier or fence
    RACE_IN_GROUP = auto()
    RACE_BETWEEN_GROUPS = auto()
    DIFFERENT_TRIPS = auto()  # Of a loop, at a barrier
    DIFFERENT_FLAGS = auto()
    TOUCHED_COPY = auto()  # Its bytes are touched before it is waited for.
    NEVER_WAITED = auto()
    UNSET_EVENT = auto()
    ZERO_EVENT = auto()
    SPENT_EVENT = auto()  # It was waited for before.
    DIFFERENT_CALLS = auto()
    MISSED_CALL = auto()
    ITEM_DMA_IN_GROUP = auto()


_WARNINGS = 1 << Problem.OUT_OF_RANGE | 1 << Problem.RESTRICT_ALIASED | 1 << Problem.TYPE_PUNNED
RACES = frozenset({Problem.RACE_IN_GROUP, Problem.RACE_BETWEEN_GROUPS})
KEPT_USES = frozenset({Problem.KEPT_RESULT, Problem.KEPT_MEMBER})
UNDEFINED_USES = KEPT_USES.union(each for each in Problem if each.name.startswith("UNDEFINED_"))


class Record(Row):
    problem: int  # A Problem
    pc: int
    # The other instruction that takes part or, for an undefined value, the code of its origin
    partner: int
    count: int
    position: int  # Its own, in the table
    next: int  # The row of the same pc that is older, or 0
    # The rest describe one occurrence.
    group: int
    item: int
    pointer: int  # To the bytes concerned. For an undefined value: where it was loaded from, or 0.
    number: int  # An index, a count, an operand's position, or the ticks from a read to `barrier`
    other_number: int
    other_group: int
    other_item: int
    writes: bool
    other_writes: bool
    barrier: int  # The pc of one between two accesses that did not fence their space, or -1
    is_past_wait: bool  # So did wait_group_events come between, which fences only local memory.
    # These two are for reruns.py to set.
    is_from_rerun: bool  # The race showed only under another schedule.
    is_harmless: bool


class Records(NamedTuple):
    rows: Table[Record]  # In order of discovery, from 1
    chains: Integers  # [pc]: the newest of its rows
    used: Integers  # One element: the number of the newest row


def no_records(instruction_count: int) -> Records:
    chains = np.zeros(instruction_count, np.int64)
    return Records(new_table(Record, CAPACITY), chains, np.zeros(1, np.int64))


@native
def record(records: Records, problem: int, pc: int, partner: int, group: int, item: int) -> Record:
    """Count an occurrence, and give the row in which to describe it.

    The lowest work-item's is kept, so that it does not depend on the schedule. The others are
    described in row 0, which nothing reads.
    """
    number, length = int(records.chains[pc]), 0
    while number:
        row = records.rows[number]
        if row.problem == problem and row.partner == partner:
            break
        number = row.next
        length += row.problem == problem
    if number == 0:
        capacity = WARNING_CAPACITY if 1 << problem & _WARNINGS else CAPACITY
        if length == MOST_ROWS_PER_PC or records.used[0] >= capacity - 1:
            return records.rows[0]
        records.used[0] += 1
        number = records.used[0]
        row = records.rows[number]
        row.problem, row.pc, row.partner = problem, pc, partner
        row.position, row.next = number, records.chains[pc]
        records.chains[pc] = number
    row = records.rows[number]
    row.count += 1
    if row.count > 1 and (group, item) >= (row.group, row.item):
        return records.rows[0]
    row.group, row.item = group, item
    return row


def adopt(records: Records, row: Record) -> None:
    """Add a row from another run of the same launch, which is over."""
    if records.used[0] < CAPACITY - 1:
        records.used[0] += 1
        records.rows[int(records.used[0])] = row
