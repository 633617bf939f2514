"""The screen that `simtlab view` prints."""

from simtlab.terminal.access_picture import show_accesses
from simtlab.terminal.report import describe_sizes, show_findings, show_verdicts
from simtlab.terminal.screen import Screen
from simtlab.terminal.timeline_picture import show_timeline
from simtlab.terminal.timing_report import show_timing
from simtlab.traces.trace import Trace
from simtlab.traces.wording import UNTIMED, name_kernels


def show_trace(trace: Trace, line: int | None) -> None:
    screen, records = Screen(), trace.records
    longest = max(records, key=lambda record: record.timing.cycles if record.timing else 0)
    sizes = describe_sizes(longest)
    what = f"{len(records)} launches" if trace.launches else sizes
    screen.paragraph((name_kernels(records), "bold"), f": {what}, on ", (trace.machine, "bold"))
    if trace.output:
        screen.line()
        screen.line(("Output", "bold"))
        screen.verbatim(trace.output)
    show_findings(screen, trace)
    screen.line()
    show_verdicts(screen, trace)
    screen.line()
    if not longest.timing:
        screen.labelled("Cycles", (UNTIMED, "dim"))
        return
    show_timing(screen, trace)
    if trace.launches:
        screen.line()
        screen.paragraph(
            (f"The rest is of {name_kernels([longest])}; --launch N chooses another.", "dim")
        )
    show_accesses(screen, longest, longest.timing, line)
    show_timeline(screen, longest.timing)
