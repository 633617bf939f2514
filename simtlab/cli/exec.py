"""`simtlab exec`. Standard output is the host's, so everything here goes to standard error."""

import argparse
import contextlib
import io
import itertools
import re
import shlex
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from simtlab.base.errors import Error
from simtlab.base.files import check_output, make_folder
from simtlab.base.mangling import readable_name
from simtlab.cli import FAILED, targets
from simtlab.cli.outputs import naming
from simtlab.driver.cuda.dispatch import Runtime
from simtlab.driver.hosting import run_host
from simtlab.driver.journal import HOST, Cause, Journal, Tally
from simtlab.driver.opencl.dispatch import OpenCLProcess
from simtlab.driver.recorder import Choice, Recorder
from simtlab.driver.session import Process
from simtlab.program import DEFAULT_MAX_STEPS, make_switches
from simtlab.simulator.machine import configure_machine
from simtlab.simulator.results import Finding
from simtlab.terminal.findings import show_finding
from simtlab.terminal.screen import Piece, Screen, heading
from simtlab.traces.wording import plural, spell_cycles

if TYPE_CHECKING:
    from simtlab.debugger.hosts import HostDebugger

# By the number in a library's greeting
APIS: dict[int, type[Process]] = {0: OpenCLProcess, 1: Runtime}
_KILLED = 128  # A shell adds this to the number of the signal.
_MOST_PLACES = 6
_MOST_REMARKS = 10
_OPENERS = {"trace": "simtlab view", "capture": "simtlab debug"}
_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "simtlab exec [options] -- PROGRAM [ARGUMENT ...]"
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="PROGRAM", help="the host, or a .cu file"
    )
    parser.add_argument(
        "--nvcc", default="", metavar="FLAGS", help="for building a .cu file, as in --nvcc=-DN=64"
    )
    add = parser.add_argument_group("device").add_argument
    targets.add_machine_arguments(add)
    targets.add_step_limit(add)
    add("--timing", action="store_true", help="model cycles, for the summary and event profiling")
    targets.add_timing_arguments(add)
    add("--seed", type=int, metavar="N", help="run another legal schedule, which is not timed")
    targets.add_check_arguments(parser)
    add = parser.add_argument_group("output").add_argument
    add("--trace", type=Path, metavar="DIR", help="save a trace of each launch; implies --timing")
    add(
        "--capture",
        type=Path,
        metavar="DIR",
        help="save launch files with their data: each kernel's first launch, and any with a new "
        "finding",
    )
    add(
        "--launch",
        action="append",
        default=[],
        type=_choice,
        metavar="WHICH",
        help="save or debug only this: launch N, every launch of KERNEL, or its nth, KERNEL:N",
    )
    add("--debug", action="store_true", help="enter the debugger at a finding, or at --launch")
    add("--keep-status", action="store_true", help="exit as the host did, even with findings")


def _choice(text: str) -> Choice:
    match = re.fullmatch(r"(?!\d)([\w$](?:[^:]|::)*)(?::([1-9]\d{0,17}))?|([1-9]\d{0,17})", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected N, KERNEL or KERNEL:N, from 1, not {text!r}")
    kernel, number = match[1], match[2] or match[3]
    return Choice(kernel, int(number) if number else None)


def execute(arguments: argparse.Namespace, debugger: "HostDebugger | None" = None) -> int:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        raise Error("name the host program, as in `simtlab exec -- ./my_program`")
    is_timed = arguments.timing or arguments.sample or bool(arguments.trace or arguments.max_cycles)
    if is_timed and arguments.seed is not None:
        raise Error(
            "a run with --seed is not timed, so it cannot take --timing, --sample, --trace or "
            "--max-cycles"
        )
    display = _Display()
    journal = Journal(
        lambda default: configure_machine(arguments.machine or default, dict(arguments.set)),
        make_switches(
            targets.checks_of(arguments),
            "sampled" if arguments.sample else is_timed,
            arguments.seed,
            max_cycles=arguments.max_cycles,
        ),
        DEFAULT_MAX_STEPS if arguments.max_steps is ... else arguments.max_steps,
        _recorder(arguments),
        display,
    )
    journal.debugger = debugger or (_terminal_debugger() if arguments.debug else None)
    with _built(command[0], arguments.nvcc) as program:
        status = run_host([program, *command[1:]], journal, APIS)
    with display.writing() as screen:
        _show_summary(screen, journal, status)
    if status < 0:
        return _KILLED - status
    is_strict = journal.switches.checks and journal.switches.checks.strict
    tallies = journal.tallies.values()
    has_findings = any(each.findings or (is_strict and each.warnings) for each in tallies)
    has_failed = journal.is_incomplete or journal.recorder.unused_choices or has_findings
    return status or FAILED * bool(has_failed and not arguments.keep_status)


def _terminal_debugger() -> "HostDebugger":
    from simtlab.debugger.hosts import HostDebugger
    from simtlab.terminal.debugger.prompt import Prompt

    return HostDebugger(Prompt(Screen(sys.stderr), prefers_terminal=True))


@contextlib.contextmanager
def _built(program: str, flags: str) -> Iterator[str]:
    if Path(program).suffix != ".cu":
        if flags:
            raise Error("--nvcc is for a program that is a .cu file")
        yield program
        return
    from simtlab.cli.nvcc import build_source

    with tempfile.TemporaryDirectory(prefix="simtlab-") as folder:
        yield build_source(program, flags, Path(folder))


def _recorder(arguments: argparse.Namespace) -> Recorder:
    if arguments.launch and not (arguments.trace or arguments.capture or arguments.debug):
        raise Error("--launch chooses what --capture, --trace or --debug takes; add one of those")
    for flag, folder in (("--trace", arguments.trace), ("--capture", arguments.capture)):
        if folder:
            with naming(flag):
                make_folder(folder)
                check_output(folder / "0001")
    return Recorder(arguments.trace, arguments.capture, arguments.launch)


class _Display:
    @contextlib.contextmanager
    def writing(self) -> Iterator[Screen]:
        """The host must not notice if standard error is closed or full."""
        with contextlib.suppress(OSError):
            yield Screen(sys.stderr or io.StringIO())

    def message(self, kind: str, text: str) -> None:
        first, *rest = text.split("\n", 1)
        with self.writing() as screen:
            screen.paragraph("simtlab: ", (f"{kind}: ", _STYLES[kind]), first)
            for details in rest:
                screen.verbatim(details)

    def findings(
        self,
        heading: str,
        findings: Sequence[Finding],
        warnings: Sequence[Finding],
        sources: Mapping[str, str],
    ) -> None:
        with self.writing() as screen:
            screen.paragraph(f"simtlab: in {heading}:")
            for finding in findings:
                show_finding(screen, finding, sources)
            for warning in warnings:
                show_finding(screen, warning, sources, is_warning=True)


def _show_summary(screen: Screen, journal: Journal, status: int) -> None:
    count = journal.launch_count
    tallies = journal.tallies.values()
    findings = sum(len(tally.findings) for tally in tallies)
    warnings = sum(len(tally.warnings) for tally in tallies)
    silenced = sum(len(tally.silenced) for tally in tallies)
    verdict = plural(findings, "finding") if findings else "no findings"
    screen.paragraph(
        "simtlab: ",
        f"{count:,} launch{'es' * (count != 1)} on {journal.machine.name}, ",
        (verdict, "bold red" if findings else "bold green"),
        (f", {plural(warnings, 'warning')}" * bool(warnings), "yellow"),
        (f", {silenced:,} silenced by comments" * bool(silenced), "yellow"),
        "" if journal.is_checking else " (most checks were off)",
    )
    if journal.tallies:
        is_timed = journal.switches.timing
        rows = [heading("kernel", "launches", *["modelled cycles"] * is_timed, "findings")]
        rows += [
            [
                readable_name(name),
                f"{tally.launches:,}" * (name != HOST),
                *[spell_cycles(tally.cycles, tally.is_estimate) * (name != HOST)] * is_timed,
                _describe(tally),
            ]
            for name, tally in journal.tallies.items()
        ]
        screen.table(rows, f"<>{'>' * is_timed}<", indent=2, wrap=True)
    for remark in _remarks(journal, status):
        screen.paragraph(remark, indent=2)


def _describe(tally: Tally) -> Piece:
    places = [
        *_places(tally.findings, "", "launches" if tally.launches else "commands"),
        *_places(tally.warnings, "warning: ", "launches"),
        *_places(tally.silenced, "silenced: ", "launches"),
    ]
    shown = list(dict.fromkeys(places))
    rest = [f"and {len(shown) - _MOST_PLACES:,} more"] * (len(shown) > _MOST_PLACES)
    style = "red" if tally.findings else "yellow" if shown else "dim"
    return ", ".join([*shown[:_MOST_PLACES], *rest]) or "none", style


def _places(causes: Counter[Cause], label: str, unit: str) -> Iterator[str]:
    for cause, count in causes.items():
        place = f" at {Path(cause.file).name}:{cause.line}" * bool(cause.file)
        yield f"{label}{cause.kind}{place}" + f" (in {count:,} {unit})" * (count > 1)


def _remarks(journal: Journal, status: int) -> Iterator[str]:
    if not journal.has_had_calls:
        yield (
            "No OpenCL or CUDA call arrived. A CUDA program must be built by `simtlab nvcc`. "
            "An OpenCL host reaches simtlab through the ICD loader, libOpenCL.so.1 "
            "(on Debian: apt install ocl-icd-libopencl1)."
        )
    if not journal.launch_count and journal.wanted_another_device:
        yield "The host asked for a type of device other than simtlab's, which is a GPU."
    for (call, code), count in journal.failures.items():
        yield f"{call} gave {code}" + f" {count:,} times" * (count > 1) + "."
    if journal.is_incomplete:
        yield "Some work was left undone, as said above, so findings may be missing."
    yield from itertools.islice(journal.remarks.values(), _MOST_REMARKS)
    if len(journal.remarks) > _MOST_REMARKS:
        yield f"There are {len(journal.remarks) - _MOST_REMARKS:,} more such remarks."
    for what, (count, last) in journal.recorder.saved.items():
        command = f"{_OPENERS[what]} {shlex.quote(str(last))}"
        yield f"Saved {plural(count, what)}. To open the last: {command}"
    for choice in sorted(map(str, journal.recorder.unused_choices)):
        yield f"No launch matched --launch {choice}."
    if status < 0:
        yield f"The host was killed by signal {-status} ({signal.strsignal(-status)})."
    if status == -signal.SIGSEGV and journal.left_device_pointers:
        yield "One cause is host code that uses a pointer to device memory, which it must copy."
