"""What a `Result` and a `Trace` both derive from their launches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simtlab.simulator.timing.records import Timing
    from simtlab.traces.records import LaunchRecord, TimingRecord


class Totals(ABC):
    @abstractmethod
    def _timings(self) -> Sequence[Timing | TimingRecord]:
        """Those of the launches that were timed."""

    @abstractmethod
    def _launch_records(self) -> Sequence[LaunchRecord]: ...

    @property
    def bound(self) -> str | None:
        """What most limits the longest launch, such as "banks" or "latency"."""
        timings = self._timings()
        return str(max(timings, key=lambda timing: timing.cycles).bound) if timings else None

    @property
    def advice(self) -> list[str]:
        """What the counters suggest changing, the longest launch's first."""
        timings = sorted(self._timings(), key=lambda timing: -timing.cycles)
        return list(dict.fromkeys(each.message for timing in timings for each in timing.advice))

    @property
    def caveats(self) -> list[str]:
        """What the cycles assume or extrapolate."""
        return list(dict.fromkeys(each for timing in self._timings() for each in timing.caveats))

    def _repr_html_(self) -> str:
        """The viewer, in a notebook."""
        from simtlab.traces.page import notebook_frame

        return notebook_frame(self._launch_records())
