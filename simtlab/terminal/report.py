"""The screen that `simtlab run` prints."""

from collections.abc import Mapping
from pathlib import Path

from simtlab.launches.file import LaunchPlan
from simtlab.result import Result
from simtlab.terminal.findings import show_finding
from simtlab.terminal.screen import Screen
from simtlab.traces import wording
from simtlab.traces.records import LaunchRecord
from simtlab.traces.trace import Trace
from simtlab.traces.wording import plural

FINDINGS_SHOWN = 20


def show_report(file: LaunchPlan, result: Result, saved: Mapping[str, Path]) -> None:
    screen = Screen()
    _show_title(screen, file, result)
    if result.output:
        screen.line()
        screen.line(("Output", "bold"))
        screen.verbatim(result.output)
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


def _show_title(screen: Screen, file: LaunchPlan, result: Result) -> None:
    launches = result.records
    machine = launches[0].machine
    what = describe_sizes(launches[0]) if len(launches) == 1 else f"{len(launches)} launches"
    shape = " x ".join(
        plural(getattr(machine, f"{unit}s"), unit) for unit in ("core", "warp", "lane")
    )
    screen.paragraph((result.kernel, "bold"), f": {what}")
    screen.paragraph("on ", (machine.name, "bold"), f" ({shape})")
    if file.about:
        screen.paragraph((" ".join(file.about.split()), "dim"))


def show_findings(screen: Screen, result: Trace) -> None:
    found = [
        (number, launch, finding)
        for number, launch in enumerate(result.records, 1)
        for finding in launch.findings
    ]
    for number, launch, finding in found[:FINDINGS_SHOWN]:
        screen.line()
        if result.launches:
            screen.line((f"in launch {number}, {launch.kernel}:", "dim"))
        show_finding(screen, finding, result.sources)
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
    if of_findings:
        return
    if result.findings:
        kinds = [finding.kind for finding in result.findings]
        summary = ", ".join(f"{kinds.count(kind)} {kind}" for kind in dict.fromkeys(kinds))
        screen.labelled("Findings", screen.mark(False), summary)
    elif all(launch.was_checked for launch in result.records):
        screen.labelled("Findings", screen.mark(True), "none")
    else:
        screen.labelled("Findings", ("none, but checks were off", "dim"))
