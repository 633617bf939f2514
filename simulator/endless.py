"""Finds an endless loop long before the observed run would.

With timing on, thousands of resident warps advance together, and each may take 100 million steps.
So when no group has finished for a while, a scout runs one group to its end, alone and unobserved,
which is many times faster. If it does end, the clock is turned back and nothing has changed.
A group that polls may be waiting for another, so then the other resident groups run too.
"""

from collections.abc import Callable

import numpy as np

from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel, Observer, Slot, Warp
from simtlab.simulator.native import NO_HOOK, Table, column

STEPS_BEFORE_SCOUTING = 1 << 22
SLICE = 1 << 20


class Scout:
    def __init__(self, engine: Engine, on_slice: Callable[[], None]) -> None:
        self.engine = engine
        self.on_slice = on_slice
        self.patience = STEPS_BEFORE_SCOUTING
        self.groups_finished = 0
        self.steps_when_one_finished = 0

    def look_ahead_if_stuck(self) -> None:
        """Leaves the engine at its step limit, if that is where it is heading."""
        control = self.engine.control
        if control.groups_finished != self.groups_finished:
            self.groups_finished = control.groups_finished
            self.steps_when_one_finished = control.steps
        if control.steps - self.steps_when_one_finished < self.patience:
            return
        self.patience *= 8
        unfinished = [self.engine.state.warps[each] for each in self.engine.unfinished_warps()]
        if unfinished:
            self._scout(max(unfinished, key=lambda warp: warp.steps).slot)

    def _scout(self, slot: int) -> None:
        engine, control = self.engine, self.engine.control
        saved = [(array, array.copy()) for array in engine.changing_arrays()]
        control.log_level, control.old_observer, control.prints = LogLevel.OFF, NO_HOOK, 0
        engine.observe(Observer())
        control.current_warp = -1
        while not (self._run(slot, SLICE) or (self._polls(slot) and self._run_others(slot))):
            if control.exhausted_warp >= 0:
                return
            self.on_slice()
        for array, content in saved:
            array[...] = content

    def _run_others(self, slot: int) -> bool:
        """Gives whether one of them ends. Those that poll share a slice, to keep this quick."""
        resident = np.flatnonzero(column(self.engine.state.slots, Slot.group) >= 0)
        share = SLICE // resident.size + 1
        return any(
            self._run(other, share) or (not self._polls(other) and self._run(other, SLICE))
            for other in map(int, resident)
            if other != slot
        )

    def _run(self, slot: int, steps: int) -> bool:
        """Gives whether the group has ended."""
        column(self._warps(slot), Warp.has_polled)[:] = 0
        return bool(self.engine.finish_group(slot, steps))

    def _polls(self, slot: int) -> bool:
        return bool(column(self._warps(slot), Warp.has_polled).any())

    def _warps(self, slot: int) -> Table[Warp]:
        count = self.engine.warps_per_group
        return self.engine.state.warps[slot * count : (slot + 1) * count]
