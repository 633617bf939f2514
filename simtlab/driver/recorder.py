"""Chooses the launches to capture, trace or debug, and saves their files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from simtlab.base.mangling import readable_name
from simtlab.launches.saving import Capture
from simtlab.result import Result, Runner
from simtlab.simulator.launch import Launch
from simtlab.simulator.run import Outcome, Switches
from simtlab.simulator.timing.records import Window
from simtlab.traces.windows import GLIMPSE


class Choice(NamedTuple):
    """Some launches: all of a kernel's, its nth, or the nth of the session. They count from 1."""

    kernel: str | None
    number: int | None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class Recorder:
    def __init__(
        self,
        traces: Path | None = None,
        captures: Path | None = None,
        choices: Sequence[Choice] = (),
        events: int = Window().max_events,
    ) -> None:
        self.traces = traces
        self.captures = captures
        self.choices = set(choices)
        self.unused_choices = set(choices)
        self.saved: dict[str, tuple[int, Path]] = {}  # Of each kind: how many, and the last
        self._events_left = events  # For the traces of launches that repeat a kernel

    def choose(self, kernel: str, repeat: int, number: int) -> set[Choice]:
        """The choices that name this launch."""
        template = kernel.partition("<")[0]
        spellings = kernel, readable_name(kernel), kernel.replace(" ", ""), template
        names = {Choice(name, count) for name in spellings for count in (None, repeat)}
        names.add(Choice(None, number))
        self.unused_choices -= names
        return names & self.choices

    def trace(self, launch: Launch, switches: Switches, is_in_full: bool) -> tuple[Outcome, Result]:
        """Nobody knows how many launches will follow, so each repeat may take half the budget."""
        share = max(self._events_left // 2, GLIMPSE.max_events)
        window = Window() if is_in_full else Window(max_events=share)
        runner = Runner(switches._replace(window=window))
        outcome = runner.run(launch)
        timing = runner.records[0].timing
        if not is_in_full and timing and timing.detail:
            self._events_left -= len(timing.detail.issues.pc)
        return outcome, Result(runner.records)

    def save_trace(self, result: Result, stem: str) -> None:
        assert self.traces
        result.save(path := self.traces / f"{stem}.trace")
        self._count("trace", path)

    def save_capture(self, capture: Capture, stem: str) -> str | None:
        """Says why, if it went to another folder."""
        assert self.captures
        folder = self.captures / stem
        self._count("capture", path := capture.save(folder))
        if path.parent == folder:
            return None
        cause = f"{folder} has files that were edited or are write-protected"
        return f"{cause}, so this capture is in {path.parent}"

    def _count(self, what: str, path: Path) -> None:
        count, _ = self.saved.get(what, (0, path))
        self.saved[what] = count + 1, path
