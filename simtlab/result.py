"""Running launches, and what they give back."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from simtlab.simulator.launch import Launch
from simtlab.simulator.results import Finding
from simtlab.simulator.run import Outcome, Switches, simulate
from simtlab.traces.recording import record_launch
from simtlab.traces.records import Expectation, LaunchRecord
from simtlab.traces.trace import Trace
from simtlab.traces.windows import EventBudget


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
        self.records: list[LaunchRecord] = []

    def run(self, launch: Launch) -> Outcome:
        outcome = simulate(launch, self._switches._replace(window=self._budget.window_for(launch)))
        self.records.append(record := record_launch(outcome))
        self._budget.spend(record)
        return outcome

    @property
    def findings(self) -> list[Finding]:
        return [finding for record in self.records for finding in record.findings]
