"""Times one sample."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.native import Integers, column
from simtlab.simulator.timing.encoding import MachineCode
from simtlab.simulator.timing.ledger import charged_ticks, issued_by_pc
from simtlab.simulator.timing.model import Timer
from simtlab.simulator.timing.stamps import cycle_of
from simtlab.simulator.timing.tables import Operation, Stretch

SLICE = 1 << 17
PARTS = 16


class Mark(NamedTuple):
    """The ledger, when a certain group was started."""

    ticks: Integers  # [pc]
    issued: Integers
    drained: int  # The cycle


class Trial(NamedTuple):
    timer: Timer
    marks: list[Mark]


def run_trial(
    timer: Timer, positions: Iterable[int], most_work: int, on_slice: Callable[[], None]
) -> Trial | None:
    """None if the groups run otherwise than they did among all the others."""
    clock, control, marks = timer.model.clock[0], timer.engine.control, list[Mark]()
    waiting = list(positions)[::-1]
    clock.pause_at_group = waiting[-1] if waiting else -1
    try:
        while not timer.advance(SLICE):
            while waiting and clock.next_group > waiting[-1]:
                ticks = charged_ticks(timer.model)[1].sum(axis=1)
                marks.append(Mark(ticks, issued_by_pc(timer.model), cycle_of(clock.drained)))
                waiting.pop()
                clock.pause_at_group = waiting[-1] if waiting else -1
            on_slice()
            if control.weighed_work > most_work:
                return None
    finally:
        timer.dismiss_helper()
    return (
        None if control.stop or waiting or control.weighed_work > most_work else Trial(timer, marks)
    )


def block_weights(code: MachineCode, engine: Engine) -> Integers:
    """By the pc of its terminator: about how many PARTS of a cycle a block takes to issue."""
    operations, stretches = code.tables.operations, code.tables.stretches
    cycles = np.maximum(
        column(operations, Operation.instructions), column(operations, Operation.busy)
    )
    size = len(engine.code.instructions) + 1
    by_pc = np.bincount(column(operations, Operation.pc), cycles, size)
    starting, ending = (
        np.bincount(column(stretches, field), minlength=size)
        for field in (Stretch.first_pc, Stretch.end_pc)
    )
    copies = np.maximum(1, np.cumsum(starting - ending))
    starts, weights = _block_edges(engine), np.zeros(size - 1, np.int64)
    weights[starts[1:] - 1] = 1 + PARTS * np.add.reduceat((by_pc / copies)[:-1], starts[:-1])
    return weights


def _block_edges(engine: Engine) -> Integers:
    return np.array([*sorted(engine.code.block_starts.values()), len(engine.code.instructions)])


def runs_by_pc(engine: Engine) -> Integers:
    """How often a warp has run each instruction, and last, how many groups have run."""
    starts = _block_edges(engine)
    by_block = engine.state.visits.sum(axis=1)[starts[1:] - 1]
    return np.append(np.repeat(by_block, np.diff(starts)), engine.control.groups_finished)
