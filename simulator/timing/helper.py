"""A second thread for the digester, and with it the engine and the checker.

Nothing that a launch gives depends on it (channel.py). So it is tried on any long launch, and kept
only while it helps: on a busy computer, or when warps poll, two threads are slower than one.
"""

import threading
import time
from collections.abc import Callable

from simtlab.simulator.timing.digest.state import Digester
from simtlab.simulator.timing.state import Clock

TRIAL_SECONDS = 0.04
LONGEST_SPELL = 64  # In trials
LEAST_GAIN = 1.1  # That is worth a core
REST_SECONDS = 0.0005


class Helper:
    def __init__(self, digester: Digester, clock: Clock, serve: Callable[[], int]) -> None:
        self._digester, self._clock, self._serve = digester, clock, serve
        self._thread: threading.Thread | None = None
        self._spell, self._is_trial, self._usual_pace = 1, False, 0.0
        self._begin_spell()

    def count(self, seconds: float) -> None:
        """After each slice. A spell with or without the thread ends in a trial of the other way."""
        self._seconds += seconds
        if self._seconds < TRIAL_SECONDS * (1 if self._is_trial else self._spell):
            return
        # Either side may be living off what the other did earlier.
        work = min(now - then for now, then in zip(self._work(), self._work_before, strict=True))
        pace = work / self._seconds / (LEAST_GAIN if self._thread else 1)
        if not self._is_trial:
            self._usual_pace, self._is_trial = pace, True
            self._switch()
        elif pace > self._usual_pace:
            self._spell, self._is_trial = 4, False
        else:
            self._spell, self._is_trial = min(4 * self._spell, LONGEST_SPELL), False
            self._switch()
        self._begin_spell()

    def dismiss(self) -> None:
        if self._thread:
            self._digester.is_dismissed[0] = 1
            if self._thread.is_alive():  # Ctrl-C may have come before it was started.
                self._thread.join()
            self._thread, self._clock.has_helper = None, False

    def _switch(self) -> None:
        if self._thread:
            self.dismiss()
        else:
            self._digester.is_dismissed[0], self._clock.has_helper = 0, True
            self._thread = threading.Thread(target=self._work_until_dismissed, daemon=True)
            self._thread.start()

    def _work_until_dismissed(self) -> None:
        while not self._serve():
            time.sleep(REST_SECONDS)

    def _begin_spell(self) -> None:
        self._seconds, self._work_before = 0.0, self._work()

    def _work(self) -> tuple[int, int]:
        return self._digester.engine.control[0].work, self._clock.work
