"""The screen that `simtlab view` prints."""

from simtlab.simulator.launch import NDRange
from simtlab.terminal.access_picture import show_accesses
from simtlab.terminal.findings import show_finding
from simtlab.terminal.report import FINDINGS_SHOWN, describe_sizes
from simtlab.terminal.screen import Screen
from simtlab.terminal.timeline_picture import show_timeline
from simtlab.terminal.timing_report import show_timing
from simtlab.traces.trace import Trace
from simtlab.traces.wording import UNTIMED


def show_trace(trace: Trace, line: int | None) -> None:
    screen, records = Screen(), trace._records
    longest = max(records, key=lambda record: record.timing.cycles if record.timing else 0)
    sizes = describe_sizes(NDRange(longest.dimensions, longest.global_size, longest.local_size))
    what = f"{len(records)} launches" if trace.launches else sizes
    screen.paragraph((trace.kernel, "bold"), f": {what}, on ", (trace.machine, "bold"))
    if trace.output:
        screen.line()
        screen.line(("Output", "bold"))
        screen.verbatim(trace.output)
    for finding in trace.findings[:FINDINGS_SHOWN]:
        screen.line()
        show_finding(screen, finding, trace.sources)
    if len(trace.findings) > FINDINGS_SHOWN:
        screen.line(f"... and {len(trace.findings) - FINDINGS_SHOWN:,} more, which --html shows")
    screen.line()
    unchecked = "" if longest.was_checked else ", but checks were off"
    screen.labelled("Findings", f"{len(trace.findings) or 'none'}{unchecked}")
    if not longest.timing:
        screen.labelled("Cycles", (UNTIMED, "dim"))
        return
    show_timing(screen, trace, trace.sources)
    if trace.launches:
        screen.line()
        screen.paragraph((f"The rest is of {longest.kernel}; --launch N chooses another.", "dim"))
    show_accesses(screen, longest, longest.timing, line)
    show_timeline(screen, longest.timing)
