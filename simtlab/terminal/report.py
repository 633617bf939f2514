"""The screen that `simtlab run` prints."""

from collections.abc import Mapping
from pathlib import Path

from simtlab.launches.file import LaunchPlan
from simtlab.result import Result
from simtlab.terminal.findings import count_kinds, show_finding
from simtlab.terminal.screen import Piece, Screen
from simtlab.traces import wording
from simtlab.traces.records import LaunchRecord
from simtlab.traces.trace import Trace
from simtlab.traces.wording import plural

FINDINGS_SHOWN = 20


def show_report(file: LaunchPlan, result: Result, saved: Mapping[str, Path]) -> None:
    screen = Screen()
    _show_title(screen, file, result)
    if file.dumps:
        from simtlab.launches.oclgrind import format_dumps

        screen.verbatim(format_dumps(file, result.buffers))
    show_findings(screen, result)
    screen.line()
    show_verdicts(screen, result)
    if result.cycles is not None:
        from simtlab.terminal.timing_report import show_timing

        screen.line()
        show_timing(screen, result)
    if saved:
        screen.line()
        screen.labelled("Saved", ", ".join(f"{what} in {path}" for what, path in saved.items()))


def describe_sizes(launch: LaunchRecord) -> str:
    return wording.describe_sizes(launch).replace("\N{MULTIPLICATION SIGN}", "x")


def _describe_grid(launch: LaunchRecord) -> str:
    block = launch.local_size[: launch.dimensions]
    grid = [whole // each for whole, each in zip(launch.global_size, block, strict=False)]
    blocks, threads = (" x ".join(map(str, sizes)) for sizes in (grid, block))
    return f"{blocks} block{'s' * (grid != [1])} of {threads} thread{'s' * (block != (1,))}"


def _show_title(screen: Screen, file: LaunchPlan, result: Result) -> None:
    launches = result.records
    machine = launches[0].machine
    what = describe_sizes(launches[0]) if len(launches) == 1 else f"{len(launches)} launches"
    if len(launches) == 1 and file.steps[0].program.language == "cuda":
        what = _describe_grid(launches[0])
    shape = " x ".join(
        plural(getattr(machine, f"{unit}s"), unit) for unit in ("core", "warp", "lane")
    )
    screen.paragraph((result.kernel, "bold"), f": {what}")
    screen.paragraph("on ", (machine.name, "bold"), f" ({shape})")
    if file.about:
        screen.paragraph((" ".join(file.about.split()), "dim"))


def show_findings(screen: Screen, result: Trace) -> None:
    """The findings, and then the warnings."""
    found = [
        (number, launch, finding, is_warning)
        for is_warning in (False, True)
        for number, launch in enumerate(result.records, 1)
        for finding in (launch.warnings if is_warning else launch.findings)
    ]
    for number, launch, finding, is_warning in found[:FINDINGS_SHOWN]:
        screen.line()
        if result.launches:
            screen.line((f"in launch {number}, {launch.kernel}:", "dim"))
        show_finding(screen, finding, result.sources, is_warning=is_warning)
    if len(found) > FINDINGS_SHOWN:
        screen.line()
        screen.line(f"... and {len(found) - FINDINGS_SHOWN:,} more, which `run --json` lists")


def show_verdicts(screen: Screen, result: Trace) -> None:
    of_buffers = [each for each in result.expectations if each.buffer is not None]
    of_findings = [each for each in result.expectations if each.buffer is None]
    if not of_buffers:
        screen.labelled("Results", ("not compared, since no values are expected", "dim"))
    for label, expectations in (("Results", of_buffers), ("Findings", of_findings)):
        for index, expectation in enumerate(expectations):
            screen.labelled(label * (index == 0), screen.mark(expectation.met), expectation.message)
            for mismatch in expectation.mismatches:
                screen.labelled("", f"  {mismatch}")
    if not of_findings:
        screen.labelled("Findings", *_verdict_on_findings(screen, result))
    if result.warnings:
        is_strict = any(launch.is_strict for launch in result.records)
        marks = [screen.mark(False)] * is_strict
        kinds = count_kinds(result.warnings), "yellow"
        screen.labelled("Warnings", *marks, kinds, ", which a strict run forbids" * is_strict)
    if result.silenced:
        lines = sorted({each.line for each in result.silenced})
        where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:FINDINGS_SHOWN]))}"
        hint = (
            f", by comments, on {where}; --strict reports {'them' if result.silenced[1:] else 'it'}"
        )
        screen.labelled("Silenced", (count_kinds(result.silenced), "yellow"), hint)


def _verdict_on_findings(screen: Screen, result: Trace) -> list[Piece]:
    if result.findings:
        return [screen.mark(False), count_kinds(result.findings)]
    if all(launch.was_checked for launch in result.records):
        return [screen.mark(True), "none"]
    return [("none, but checks were off", "dim")]
