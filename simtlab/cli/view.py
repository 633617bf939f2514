"""`simtlab view`."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from simtlab.base.errors import TraceError
from simtlab.base.files import check_output, write_output
from simtlab.base.spreadsheets import csv_text
from simtlab.base.text import printable
from simtlab.cli import CLEAN
from simtlab.cli.outputs import print_json
from simtlab.traces.page import trace_page
from simtlab.traces.perfetto import perfetto_json
from simtlab.traces.tables import flat_rows, line_table
from simtlab.traces.trace import Trace, load_trace, require_timing

_EXPORTS: dict[str, Callable[[Trace], str]] = {
    "html": lambda trace: trace_page(trace.document),
    "perfetto": lambda trace: perfetto_json(trace.records),
    "csv": lambda trace: csv_text(flat_rows(line_table(trace.records))),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "simtlab view TRACE [options]"
    parser.add_argument("trace", metavar="TRACE", help="a file that `simtlab run --trace` wrote")
    parser.add_argument("--launch", type=int, metavar="N", help="only this launch, from 1")
    parser.add_argument("--line", type=int, metavar="N", help="draw the accesses of this line")
    add = parser.add_argument_group("instead of the screen").add_argument
    add(
        "--html", type=Path, metavar="FILE", help="write the viewer, as one page that works offline"
    )
    add("--perfetto", type=Path, metavar="FILE", help="write Trace Event JSON, for Perfetto")
    add("--csv", type=Path, metavar="FILE", help="write the cost of each source line")
    add("--json", action="store_true", help="print the cost of each source line")


def execute(arguments: argparse.Namespace) -> int:
    trace = _choose_launch(load_trace(arguments.trace), arguments)
    paths = {kind: path for kind in _EXPORTS if (path := getattr(arguments, kind))}
    if arguments.json or set(paths) - {"html"}:
        require_timing(trace, arguments.trace)
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise TraceError("one file is named twice; give each export its own")
    for path in paths.values():
        check_output(path, "report", [arguments.trace, *trace.sources])
    for kind, path in paths.items():
        write_output(path, _EXPORTS[kind](trace).encode())
        if not arguments.json and path.is_file():
            print(printable(f"Wrote {path}"))
    if arguments.json or paths:
        for objection in trace.objections:  # A table of cycles has no place for them.
            print(printable(f"{arguments.trace}: {objection}"), file=sys.stderr)
    if arguments.json:
        print_json(line_table(trace.records))
    elif not paths:
        from simtlab.terminal.trace_report import show_trace

        show_trace(trace, arguments.line)
    return CLEAN


def _choose_launch(trace: Trace, arguments: argparse.Namespace) -> Trace:
    launches = trace.records
    if arguments.launch is None:
        return trace
    if not 1 <= arguments.launch <= len(launches):
        cause = f"its launches go from 1 to {len(launches)}"
        raise TraceError(f"{arguments.trace}: there is no launch {arguments.launch}; {cause}")
    return Trace([trace.records[arguments.launch - 1]], trace.expectations)
