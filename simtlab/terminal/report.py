"""The screen that `simtlab run` prints."""

from collections.abc import Mapping
from pathlib import Path

from simtlab.launches.file import LaunchFile
from simtlab.result import Result
from simtlab.simulator.launch import NDRange
from simtlab.terminal.findings import show_finding
from simtlab.terminal.screen import Screen
from simtlab.traces.wording import plural

FINDINGS_SHOWN = 20


def show_report(
    file: LaunchFile, result: Result, was_checked: bool, saved: Mapping[str, Path]
) -> None:
    screen = Screen()
    _show_title(screen, file, result)
    if result.output:
        screen.line()
        screen.line(("Output", "bold"))
        screen.verbatim(result.output)
    if file._dumps:
        from simtlab.launches.oclgrind import format_dumps

        screen.verbatim(format_dumps(file, result.buffers))
    _show_findings(screen, result)
    screen.line()
    _show_verdicts(screen, result, was_checked)
    if result.cycles is not None:
        from simtlab.terminal.timing_report import show_timing

        screen.line()
        launches = (outcome.launch for outcome in result._outcomes)
        show_timing(
            screen, result, dict(item for each in launches for item in each.sources.items())
        )
    if saved:
        screen.line()
        screen.labelled("Saved", ", ".join(f"{what} in {path}" for what, path in saved.items()))


def describe_sizes(ndrange: NDRange) -> str:
    whole, group = (
        " x ".join(map(str, sizes[: ndrange.dimensions]))
        for sizes in (ndrange.global_size, ndrange.local_size)
    )
    return f"{whole} work-items in groups of {group}"


def _show_title(screen: Screen, file: LaunchFile, result: Result) -> None:
    launches = [outcome.launch for outcome in result._outcomes]
    machine = launches[0].machine
    is_alone = len(launches) == 1
    what = describe_sizes(launches[0].ndrange) if is_alone else f"{len(launches)} launches"
    shape = " x ".join(
        plural(getattr(machine, f"{unit}s"), unit) for unit in ("core", "warp", "lane")
    )
    screen.paragraph((result.kernel, "bold"), f": {what}")
    screen.paragraph("on ", (machine.name, "bold"), f" ({shape})")
    if file.about:
        screen.paragraph((" ".join(file.about.split()), "dim"))


def _show_findings(screen: Screen, result: Result) -> None:
    found = [
        (number, outcome.launch, finding)
        for number, outcome in enumerate(result._outcomes, 1)
        for finding in outcome.findings
    ]
    for number, launch, finding in found[:FINDINGS_SHOWN]:
        screen.line()
        if result.launches:
            screen.line((f"in launch {number}, {launch.kernel.name}:", "dim"))
        show_finding(screen, finding, launch.sources)
    if len(found) > FINDINGS_SHOWN:
        screen.line()
        screen.line(f"... and {len(found) - FINDINGS_SHOWN:,} more, which --json lists")


def _show_verdicts(screen: Screen, result: Result, was_checked: bool) -> None:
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
    elif was_checked:
        screen.labelled("Findings", screen.mark(True), "none")
    else:
        screen.labelled("Findings", ("none, but checks were off", "dim"))
