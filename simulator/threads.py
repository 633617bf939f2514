"""Shares a launch's work-groups among threads, each with an engine of its own."""

import threading
from collections.abc import Callable
from concurrent import futures

import numpy as np

from simtlab import ir
from simtlab.simulator.endless.slicing import polls_global_memory
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Fault
from simtlab.simulator.launch import Launch
from simtlab.simulator.native import column

SLICE = 1 << 19
BATCHES_PER_THREAD = 32  # Enough for uneven groups to even out
SECONDS_BETWEEN_REPORTS = 0.05


def groups_are_independent(kernel: ir.Kernel) -> bool:
    """Whether, races aside, the order of its groups cannot show in its results."""
    return not any(
        polls_global_memory(each) or isinstance(each, ir.Print | ir.Assert)
        for each in kernel.instructions()
    )


class Team:
    """Its engines take batches of groups, in order, until none is left."""

    def __init__(self, launch: Launch, threads: int) -> None:
        count = launch.ndrange.group_count
        self.engines = [Engine(launch) for _ in range(min(threads, count))]
        size = -(-count // (BATCHES_PER_THREAD * len(self.engines)))
        self._batches = (range(first, min(first + size, count)) for first in range(0, count, size))
        self._lock = threading.Lock()
        self._is_stopping = False

    def run(self, report_progress: Callable[[], None]) -> Engine:
        """Gives one engine that holds the faults of all."""
        with futures.ThreadPoolExecutor(len(self.engines)) as pool:
            try:
                jobs = [pool.submit(self._work, engine) for engine in self.engines]
                while futures.wait(jobs, SECONDS_BETWEEN_REPORTS).not_done:
                    report_progress()
            finally:
                self._is_stopping = True
        for job in jobs:
            job.result()
        chosen, *others = sorted(self.engines, key=_stopped_group)
        for other in others:
            _merge_faults(chosen, other)
        return chosen

    def _work(self, engine: Engine) -> None:
        while batch := self._next_batch():
            engine.schedule_groups(batch)
            while not engine.advance(SLICE):
                if self._is_stopping or engine.control.stopped_warp >= 0:
                    return

    def _next_batch(self) -> range | None:
        """After a step limit, earlier batches still finish, as one of them may reach it too."""
        if self._is_stopping or any(each.control.stopped_warp >= 0 for each in self.engines):
            return None
        with self._lock:
            return next(self._batches, None)


def _stopped_group(engine: Engine) -> float:
    return engine.state.slots[0].group if engine.control.stopped_warp >= 0 else np.inf


def _merge_faults(engine: Engine, other: Engine) -> None:
    """Counts add up, and the example is the lowest work-item, as on one thread."""
    mine, theirs = engine.state.faults, other.state.faults
    for index in zip(*np.nonzero(column(theirs, Fault.count)), strict=True):
        count = mine[index].count + theirs[index].count
        if mine[index].count == 0 or theirs[index].group < mine[index].group:
            mine[index] = theirs[index]
        mine[index].count = count
