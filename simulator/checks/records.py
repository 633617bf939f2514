"""What the checks have seen: one row, with a count and an example, for each distinct problem."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from simtlab.simulator.engine.state import Integers, Table, row_type
from simtlab.simulator.native import native

CAPACITY = 4096
# So that one instruction that clashes with hundreds of others cannot crowd out the rest
MOST_ROWS_PER_PC = 16


class Problem(IntEnum):
    """The comments say what a row's `other` and `detail` hold."""

    MISALIGNED = 0
    DIVISION_BY_ZERO = 1  # detail: the component
    BAD_COMPONENT = 2  # detail: the index
    UNDEFINED_USE = 3  # other: the origin's code; detail: a Use
    RACE_IN_GROUP = 4  # other: the pc of the other access; detail: Trait bits
    RACE_BETWEEN_GROUPS = 5  # other: likewise
    TOUCH_IN_FLIGHT = 6  # other: the transfer's pc; detail: 1 if it writes there
    NEVER_WAITED = 7
    BAD_EVENT = 8  # detail: an EventFault
    DIFFERENT_CALLS = 9  # other: the other work-item's pc; detail: the operand that differs
    MISSED_CALL = 10  # detail: how many work-items made it
    ITEM_DMA_IN_GROUP = 11


class Example(NamedTuple):
    group: int
    item: int
    pointer: int
    detail: int
    other_group: int
    other_item: int


RECORD = row_type("problem", "pc", "other", "count", "next", *Example._fields)


class Records(NamedTuple):
    rows: Table  # In order of discovery, from 1: row 0 ends a chain
    chains: Integers  # [pc]: the newest of its rows
    used: Integers  # One element: the number of the newest row


def no_records(instruction_count: int) -> Records:
    chains = np.zeros(instruction_count, np.int64)
    return Records(np.zeros(CAPACITY, RECORD), chains, np.zeros(1, np.int64))


@native
def record(records: Records, problem: int, pc: int, other: int, example: Example) -> None:
    """The lowest work-item's example is kept, so that it does not depend on the schedule."""
    number, length = records.chains[pc], 0
    while number:
        row = records.rows[number]
        if row["problem"] == problem and row["other"] == other:
            break
        number = row["next"]
        length += row["problem"] == problem
    if number == 0:
        if length == MOST_ROWS_PER_PC or records.used[0] == CAPACITY - 1:
            return
        records.used[0] += 1
        number = records.used[0]
        row = records.rows[number]
        row["problem"], row["pc"], row["other"] = problem, pc, other
        row["next"] = records.chains[pc]
        records.chains[pc] = number
    row = records.rows[number]
    row["count"] += 1
    if row["count"] == 1 or (example.group, example.item) < (row["group"], row["item"]):
        row["group"], row["item"] = example.group, example.item
        row["pointer"], row["detail"] = example.pointer, example.detail
        row["other_group"], row["other_item"] = example.other_group, example.other_item
