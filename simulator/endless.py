"""Finds an endless loop long before the observed run would.

With timing on, thousands of resident warps advance together, and each may take 100 million steps.
So when no group has finished for a while, a scout runs one group to its end, alone and unobserved,
which is many times faster. If it does end, the clock is turned back and nothing has changed.
"""

from collections.abc import Callable

import numpy as np

from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Command, LogLevel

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
            self._run_alone(int(unfinished[np.argmax(unfinished["steps"])]["slot"]))

    def _run_alone(self, slot: int) -> None:
        engine, control = self.engine, self.engine.control
        saved = [(array, array.copy()) for array in engine.changing_arrays()]
        control["log_level"], control["observer_code"], control["prints"] = LogLevel.OFF, 0, 0
        control["current_warp"] = -1
        while not engine.entry(Command.RUN_SLOT, SLICE, slot):
            if control["exhausted_warp"] >= 0:
                return
            self.on_slice()
        for array, content in saved:
            array[...] = content
