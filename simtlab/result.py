"""Running launches, and what they give back."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from simtlab.simulator.launch import Launch
from simtlab.simulator.run import Outcome, Switches, simulate
from simtlab.traces.recording import record_launch
from simtlab.traces.records import Expectation, LaunchRecord
from simtlab.traces.trace import Trace
from simtlab.traces.windows import EventBudget

MOST_TRACED_OUTPUT = 4 << 20  # Bytes of streamed output of which a trace keeps a copy
_CUT = b"\n[The trace holds no more of the output.]\n"


class Result(Trace):
    """A run that has just ended. If it is a launch file's, `buffers` has each of them by name."""

    def __init__(
        self,
        records: Sequence[LaunchRecord],
        expectations: Sequence[Expectation] = (),
        buffers: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        super().__init__(records, expectations)
        self.buffers = dict(buffers or {})


class Runner:
    """Runs launches in turn. It keeps only their records, whose detail shares one budget."""

    def __init__(self, switches: Switches, launch_count: int = 1) -> None:
        self._switches = switches
        self._budget = EventBudget(switches.window, launch_count)
        self._room = MOST_TRACED_OUTPUT
        self.records: list[LaunchRecord] = []

    def run(self, launch: Launch) -> Outcome:
        switches = self._switches._replace(window=self._budget.window_for(launch))
        kept = bytearray()

        def print_and_keep(data: bytes) -> None:
            assert self._switches.print_to
            self._switches.print_to(data)
            if self._room >= 0:
                kept.extend(data[: self._room] + _CUT * (len(data) > self._room))
                self._room -= len(data)

        if switches.print_to and switches.window:
            outcome = simulate(launch, switches._replace(print_to=print_and_keep))
            record = record_launch(outcome._replace(output=bytes(kept)))
        else:
            record = record_launch(outcome := simulate(launch, switches))
        self.records.append(record)
        self._budget.spend(record)
        return outcome
