"""Runs a session's launches, and keeps what the user will be told of them and of failed calls."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from simtlab.base.errors import Error
from simtlab.launches.saving import Capture, capture
from simtlab.result import Result, Runner
from simtlab.simulator.launch import Launch
from simtlab.simulator.run import Outcome, Switches, simulate
from simtlab.simulator.timing.records import Window
from simtlab.traces.windows import GLIMPSE

if TYPE_CHECKING:
    from simtlab.simulator.images import Image
    from simtlab.simulator.machine import Machine
    from simtlab.simulator.results import Finding

# Of one error code from one call. Their words often differ only in a number.
_MOST_WORDINGS = 10


class Choice(NamedTuple):
    """Some launches: all of a kernel's, its nth, or the nth of the session. They count from 1."""

    kernel: str | None
    number: int | None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class Recording(NamedTuple):
    """What to save, and where."""

    traces: Path | None = None
    captures: Path | None = None
    choices: Sequence[Choice] = ()


class Display(Protocol):
    def message(self, kind: str, text: str) -> None: ...

    def findings(self, heading: str, found: Sequence[Finding], launch: Launch) -> None: ...


class Tally:
    """One kernel's launches. Kernels of one name count together."""

    def __init__(self) -> None:
        self.launches = 0
        self.cycles = 0
        # For each kind and place of finding, the launches that had it
        self.findings: Counter[tuple[str, str, int, int]] = Counter()


class Journal:
    def __init__(
        self,
        machine: Machine,
        switches: Switches,
        max_steps: int | None,
        recording: Recording,
        display: Display,
    ) -> None:
        self.machine = machine
        self.switches = switches
        self.max_steps = max_steps
        self.recording = recording
        self.is_checking = switches.checks is not None
        self.tallies: dict[str, Tally] = {}
        self.launch_count = 0
        self.failures: Counter[tuple[str, str]] = Counter()
        self.caveats: dict[str, None] = {}
        self.saved: dict[str, list[Path]] = {"trace": [], "capture": []}
        self.unused_choices = set(recording.choices)
        self.has_had_calls = False
        self.wanted_another_device = False
        self.is_incomplete = (
            False  # Something was left undone through no fault in the host's calls.
        )
        self._display = display
        self._events_left = Window().max_events  # For the traces of launches that repeat a kernel
        self._warnings: set[str] = set()
        self._wordings: dict[tuple[str, str], set[str]] = {}

    def failed(self, call: str, code: str, words: str) -> None:
        self.failures[call, code] += 1
        shown = self._wordings.setdefault((call, code), set())
        if words not in shown and len(shown) < _MOST_WORDINGS:
            shown.add(words)
            self._display.message("error", f"{call} gave {code}: {words}")

    def warn(self, words: str, kind: str = "warning") -> None:
        if words not in self._warnings:
            self._warnings.add(words)
            self._display.message(kind, words)

    def explain_times(self) -> None:
        if self.switches.timing:
            words = (
                f"event times are modelled, not measured: cycles of '{self.machine.name}' at "
                f"{self.machine.clock_mhz:,g} MHz for a kernel, and 1 ns for any other command"
            )
        else:
            words = "every event takes 1 ns; use `simtlab exec --timing` for modelled times"
        self.warn(words, "note")

    def run(self, launch: Launch, images: Mapping[str, Image]) -> Outcome:
        name = launch.kernel.name
        tally = self.tallies.setdefault(name, Tally())
        tally.launches += 1
        self.launch_count += 1
        names = {Choice(name, None), Choice(name, tally.launches), Choice(None, self.launch_count)}
        self.unused_choices -= names
        is_chosen = not names.isdisjoint(self.recording.choices)
        is_open_choice = not self.recording.choices

        is_first = tally.launches == 1
        inputs = None
        if self.recording.captures and (is_chosen or is_open_choice):
            inputs = capture(launch, images, f"Launch {self.launch_count} of a host program.")
            if is_chosen or is_first:
                self._save_capture(inputs, launch)
                inputs = None
        if self.recording.traces and (is_chosen or is_open_choice):
            is_singled_out = any(each.number for each in names & set(self.recording.choices))
            outcome = self._run_traced(launch, is_first or is_singled_out)
        else:
            outcome = simulate(launch, self.switches)
        if self._count(outcome, tally) and inputs:
            self._save_capture(inputs, launch)
        return outcome

    def _count(self, outcome: Outcome, tally: Tally) -> bool:
        """Show the findings that are new, and say whether there were any."""
        found = {(each.kind, each.file, each.line, each.column): each for each in outcome.findings}
        new = [finding for key, finding in found.items() if key not in tally.findings]
        tally.findings.update(found.keys())
        if outcome.timing:
            tally.cycles += outcome.timing.cycles
            self.caveats |= dict.fromkeys(outcome.timing.caveats)
        if new:
            heading = f"launch {self.launch_count}, of kernel '{outcome.launch.kernel.name}'"
            self._display.findings(heading, new, outcome.launch)
        return bool(new)

    def _run_traced(self, launch: Launch, is_in_full: bool) -> Outcome:
        """Nobody knows how many launches will follow, so each repeat may take half the budget."""
        assert self.recording.traces
        share = max(self._events_left // 2, GLIMPSE.max_events)
        window = Window() if is_in_full else Window(max_events=share)
        runner = Runner(self.switches._replace(window=window))
        outcome = runner.run(launch)
        timing = runner.records[0].timing
        if not is_in_full and timing and timing.detail:
            self._events_left -= len(timing.detail.issues.pc)
        path = self.recording.traces / f"{self._stem(launch)}.trace"
        with self._saving("trace"):
            Result(runner.records).save(path)
            self.saved["trace"].append(path)
        return outcome

    def _save_capture(self, inputs: Capture, launch: Launch) -> None:
        assert self.recording.captures
        folder = self.recording.captures / self._stem(launch)
        with self._saving("capture"):
            path = inputs.save(folder)
            self.saved["capture"].append(path)
            if path.parent != folder:
                cause = f"{folder} has files that were edited or are write-protected"
                self.warn(f"{cause}, so this capture is in {path.parent}", "note")

    def _stem(self, launch: Launch) -> str:
        return f"{self.launch_count:04}-{launch.kernel.name[:200]}"

    @contextlib.contextmanager
    def _saving(self, what: str) -> Iterator[None]:
        """A full disk is not the host's fault, so its launch goes on."""
        try:
            yield
        except Error as error:
            self.is_incomplete = True
            self.warn(f"no {what} was saved: {error}")
