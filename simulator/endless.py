"""Finds an endless loop long before the observed run would.

With timing on, thousands of resident warps advance together, and each may take 100 million steps.
So when no group has finished for a while, a scout runs one group to its end, alone and unobserved,
which is many times faster. If it does end, the clock is turned back and nothing has changed.
A group that polls may be waiting for another, so then the other resident groups run too.
"""

from collections.abc import Callable

import numpy as np

from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Command, LogLevel, Table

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
        if control["groups_finished"] != self.groups_finished:
            self.groups_finished = control["groups_finished"]
            self.steps_when_one_finished = control["steps"]
        if control["steps"] - self.steps_when_one_finished < self.patience:
            return
        self.patience *= 8
        warps = self.engine.state.warps
        unfinished = warps[list(self.engine.unfinished_warps())]
        if unfinished.size:
            self._scout(int(unfinished[np.argmax(unfinished["steps"])]["slot"]))

    def _scout(self, slot: int) -> None:
        engine, control = self.engine, self.engine.control
        saved = [(array, array.copy()) for array in engine.changing_arrays()]
        control["log_level"], control["observer_code"], control["prints"] = LogLevel.OFF, 0, 0
        control["current_warp"] = -1
        while not (self._run(slot, SLICE) or (self._polls(slot) and self._run_others(slot))):
            if control["exhausted_warp"] >= 0:
                return
            self.on_slice()
        for array, content in saved:
            array[...] = content

    def _run_others(self, slot: int) -> bool:
        """Gives whether one of them ends. Those that poll share a slice, to keep this quick."""
        resident = np.flatnonzero(self.engine.state.slots["group"] >= 0)
        share = SLICE // resident.size + 1
        return any(
            self._run(other, share) or (not self._polls(other) and self._run(other, SLICE))
            for other in map(int, resident)
            if other != slot
        )

    def _run(self, slot: int, steps: int) -> bool:
        """Gives whether the group has ended."""
        self._warps(slot)["has_polled"] = 0
        return bool(self.engine.entry(Command.RUN_SLOT, steps, slot))

    def _polls(self, slot: int) -> bool:
        return bool(self._warps(slot)["has_polled"].any())

    def _warps(self, slot: int) -> Table:
        count = self.engine.warps_per_group
        return self.engine.state.warps[slot * count : (slot + 1) * count]
