"""Runs a session's launches, and keeps what the user will be told of them and of the host."""

import contextlib
import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from simtlab.base.errors import Error
from simtlab.base.mangling import readable_name
from simtlab.driver.boxes import Bytes
from simtlab.driver.call_sites import CallStack, users_line
from simtlab.driver.order import Command
from simtlab.driver.recorder import Recorder
from simtlab.driver.source_files import SourceFiles
from simtlab.driver.storage import Part
from simtlab.ir.spans import Span
from simtlab.launches.saving import Capture, capture, safe_name
from simtlab.simulator.carried import CarriedValues
from simtlab.simulator.findings.comments import is_silenced
from simtlab.simulator.launch import Launch
from simtlab.simulator.machine import Machine
from simtlab.simulator.results import Finding, FindingKind, Related
from simtlab.simulator.run import Outcome, Switches, simulate

if TYPE_CHECKING:
    from simtlab.debugger.hosts import HostDebugger

HOST = "(host)"  # The tally of what is no launch's fault
# Of one error code from one call. Their words often differ only in a number.
_MOST_WORDINGS = 10

Milestones = Mapping[str, Mapping[str, CallStack]]  # As in Allocation, by a launch's names


class Display(Protocol):
    def message(self, kind: str, text: str) -> None: ...

    def findings(
        self,
        heading: str,
        findings: Sequence[Finding],
        warnings: Sequence[Finding],
        sources: Mapping[str, str],
    ) -> None: ...


class Cause(NamedTuple):
    """A finding, however often it repeats. It has no file if the host has no symbols."""

    kind: str
    file: str
    line: int
    column: int
    wording: str = ""  # One line of a host may have several faults.


class Tally:
    """One kernel's launches. Kernels of one name count together."""

    def __init__(self) -> None:
        self.launches = 0
        self.cycles, self.is_estimate = 0, False
        # For each cause, the launches that had it
        self.findings: Counter[Cause] = Counter()
        self.warnings: Counter[Cause] = Counter()
        self.silenced: Counter[Cause] = Counter()


class Journal:
    def __init__(
        self,
        configure: Callable[[str], Machine],
        switches: Switches,
        max_steps: int | None,
        recorder: Recorder,
        display: Display,
    ) -> None:
        """`configure` gives the user's machine, from the name of the default."""
        self.machine = configure("vortex")
        self.switches = switches
        self.max_steps = max_steps
        self.recorder = recorder
        self.is_checking = switches.checks is not None
        self.debugger: HostDebugger | None = None
        self.carried = CarriedValues()
        self.files = SourceFiles()
        self.tallies: dict[str, Tally] = {}
        self.launch_count = 0
        self.failures: Counter[tuple[str, str]] = Counter()
        self.remarks: dict[str, str] = {}  # For the summary, one on each subject
        self.has_had_calls = False
        self.left_device_pointers = False  # A process ended with some, which it may not follow.
        self.wanted_another_device = False
        self.is_incomplete = False  # Work was left undone through no fault in the host's calls.
        self._configure = configure
        self._last_launch: tuple[Command, str, Tally] | None = None
        self._display = display
        self._warnings: set[str] = set()
        self._wordings: dict[tuple[str, str], set[str]] = {}

    def meet(self, default_machine: str) -> None:
        """The first process to call decides the default."""
        if not self.has_had_calls:
            self.has_had_calls = True
            self.machine = self._configure(default_machine)

    def failed(self, call: str, code: str, words: str) -> None:
        self.failures[call, code] += 1
        shown = self._wordings.setdefault((call, code), set())
        if words not in shown and len(shown) < _MOST_WORDINGS:
            shown.add(words)
            self._display.message("error", f"{call} gave {code}: {self.files.relocate_text(words)}")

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

    def run(
        self,
        launch: Launch,
        command: Command,
        print_to: Callable[[bytes], object],
        milestones: Milestones,
    ) -> Outcome:
        name, recorder = launch.kernel.name, self.recorder
        tally = self.tallies.setdefault(name, Tally())
        tally.launches += 1
        self.launch_count += 1
        self.files.add(launch.sources)
        choices = recorder.choose(name, tally.launches, self.launch_count)
        is_wanted, is_first = bool(choices or not recorder.choices), tally.launches == 1
        stem = f"{self.launch_count:04}-{safe_name(readable_name(name))}"

        inputs = None  # Kept until it is known whether the launch finds something new
        if recorder.captures and is_wanted:
            inputs = capture(
                launch,
                f"Launch {self.launch_count} of a host program.",
                self.files.binaries,
                readable_name(name),
            )
            if choices or is_first:
                self._save_capture(inputs, stem)
                inputs = None
        switches, traces = self.switches._replace(print_to=print_to), []

        def run_plainly() -> Outcome:
            if not (recorder.traces and is_wanted):
                return simulate(launch, switches)
            is_in_full = is_first or any(each.number for each in choices)
            outcome, trace = recorder.trace(launch, switches, is_in_full)
            traces.append(trace)
            return outcome

        title = f"launch {self.launch_count}, of kernel '{readable_name(name)}'"
        self._last_launch = command, title, tally
        if self.debugger:
            self.debugger.origins = self.files
            is_chosen = bool(choices) if recorder.choices else None
            outcome = self.debugger.run(launch, self.switches, run_plainly, title, is_chosen)
        else:
            outcome = run_plainly()
        if self._count(outcome, tally, command, title, milestones) and inputs:
            self._save_capture(inputs, stem)
        for trace in traces:
            with self._saving("trace"):
                recorder.save_trace(trace, stem)
        return outcome

    def found_in_host(
        self,
        command: Command,
        message: str,
        fix: str,
        declared: Span | None = None,
        other: Command | None = None,
    ) -> None:
        """A `host-race`. It is put at the host's line or, failing that, where `declared` says."""
        if not self.is_checking:
            return
        own = self._line_of(command.call_stack)
        file, line, column, _ = own or declared or Span("", 0, 0)
        notes = (
            self._note(other.call_stack, f"the other command, {other.name}, is here")
            if other
            else ()
        )
        if own and declared:
            notes += (
                Related(
                    declared.file, declared.line, declared.column, "the kernel's argument is here"
                ),
            )
        finding = Finding(
            FindingKind.HOST_RACE, file, line, column, message, 1, (0, 0, 0), notes, fix
        )
        strict = self.switches.checks and self.switches.checks.strict
        spots = [own, other and self._line_of(other.call_stack)]
        if not strict and any(
            each and is_silenced(finding.kind, each, self.files.texts) for each in spots
        ):
            self._tally([finding], self._owner(command)[1].silenced)
        else:
            self._show_in_host(command, [finding])

    def read_undefined(self, command: Command, source: Part, written: Bytes) -> None:
        """The host gets bytes of which `written` says that some are not defined."""
        if carried := self.carried.findings_in(written):
            note = self._note(command.call_stack, "the host reads it here")
            self._show_in_host(
                command, [dataclasses.replace(f, related=f.related + note) for f in carried]
            )
        writer, unwritten = source.storage.last_writer, written == 0
        if writer and writer not in self.remarks and unwritten.any():
            z, y, x = np.unravel_index(unwritten.argmax(), unwritten.shape)
            first = source.box.start + z * source.box.slice_pitch + y * source.box.row_pitch + x
            self.remarks[writer] = (
                f"Of {written.size:,} bytes that the host read back from {writer}, "
                f"{unwritten.sum():,} were never written; the first is byte {first:,}."
            )

    def _owner(self, command: Command) -> tuple[str, Tally]:
        """The title and the tally for a fault that shows at this command."""
        if self._last_launch and self._last_launch[0] is command:
            return self._last_launch[1:]
        return f"the host's {command.name}", self.tallies.setdefault(HOST, Tally())

    def _show_in_host(self, command: Command, findings: Sequence[Finding]) -> None:
        title, tally = self._owner(command)
        if new := self._tally(findings, tally.findings, by_wording=True):
            self._display.findings(title, new, [], self.files.texts)

    def _count(
        self, outcome: Outcome, tally: Tally, command: Command, title: str, milestones: Milestones
    ) -> bool:
        """Show what is new, and say whether anything new fails the run."""
        findings = self._tally(outcome.findings, tally.findings)
        warnings = self._tally(outcome.warnings, tally.warnings)
        self._tally(outcome.silenced, tally.silenced)
        if outcome.timing:
            tally.cycles += outcome.timing.cycles
            tally.is_estimate |= bool(outcome.timing.timed_groups)
            self.remarks |= {caveat: caveat for caveat in outcome.timing.caveats}
        if findings or warnings:
            note = self._note(command.call_stack, "the host launches the kernel here")
            findings = [self._with_notes(each, milestones, note) for each in findings]
            self._display.findings(title, findings, warnings, self.files.texts)
        return bool(findings or (warnings and outcome.is_strict))

    def _with_notes(
        self, finding: Finding, milestones: Milestones, launch: tuple[Related, ...]
    ) -> Finding:
        name, notes = finding.access.allocation if finding.access else "", finding.related
        for what, stack in milestones.get(name, {}).items():
            notes += self._note(stack, f"{name} is {what} here")
        return dataclasses.replace(finding, related=notes + launch)

    def _tally(
        self, findings: Sequence[Finding], counts: Counter[Cause], by_wording: bool = False
    ) -> list[Finding]:
        """Count them, and give those that are new."""
        found = {}
        for each in map(self.files.relocate, findings):
            wording = re.sub(r"[\d,]+", "", each.message) * by_wording
            found[Cause(each.kind, each.file, each.line, each.column, wording)] = each
        new = [finding for cause, finding in found.items() if cause not in counts]
        counts.update(found.keys())
        return new

    def _line_of(self, stack: CallStack) -> Span | None:
        line = users_line(stack)
        if line and line.file not in self.files.texts:
            self.files.read(line.file)
        return line

    def _note(self, stack: CallStack, words: str) -> tuple[Related, ...]:
        line = self._line_of(stack)
        return (Related(line.file, line.line, line.column, words),) if line else ()

    def _save_capture(self, inputs: Capture, stem: str) -> None:
        with self._saving("capture"):
            if note := self.recorder.save_capture(inputs, stem):
                self.warn(note, "note")

    @contextlib.contextmanager
    def _saving(self, what: str) -> Iterator[None]:
        """A full disk is not the host's fault, so its launch goes on."""
        try:
            yield
        except Error as error:
            self.is_incomplete = True
            self.warn(f"no {what} was saved: {error}")
