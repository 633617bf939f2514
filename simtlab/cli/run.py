"""`simtlab run`."""

import argparse
import dataclasses
import os
import re
import sys
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from simtlab.base.errors import LaunchError
from simtlab.base.files import write_atomically
from simtlab.base.text import printable
from simtlab.cli import CLEAN, FAILED, targets
from simtlab.cli.outputs import make_folder, print_json, require_writable
from simtlab.launches.file import LaunchPlan, warnings_of
from simtlab.result import Result
from simtlab.simulator.timing.records import DEFAULT_EVENTS, MOST_EVENTS, Window
from simtlab.terminal.progress import showing_progress
from simtlab.traces.file import check_destination
from simtlab.traces.windows import NO_END


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "simtlab run TARGET [options]"
    targets.add_target_arguments(parser)
    targets.add_check_arguments(parser)
    add = parser.add_argument_group("schedule and timing").add_argument
    add("--no-timing", action="store_true", help="skip the timing model")
    add("--seed", type=int, metavar="N", help="run another legal schedule, which is not timed")
    add("--threads", type=int, default=1, metavar="N", help="share the groups, for results only")
    add = parser.add_argument_group("output").add_argument
    add("--trace", type=Path, metavar="FILE", help="write a trace, for `simtlab view`")
    add("--out", type=Path, metavar="DIR", help="save each buffer after the run as DIR/NAME.npy")
    add("--json", action="store_true", help="print the result as one JSON object")
    _add_window_arguments(parser)


def _add_window_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the part that a trace holds in detail").add_argument
    for unit in ("groups", "cycles", "cores"):
        add(f"--trace-{unit}", type=_span, metavar="A:B", help=f"{unit} from A, up to but not B")
    limits = f"{DEFAULT_EVENTS:,} by default, and up to {MOST_EVENTS:,}"
    add("--trace-events", type=int, metavar="N", help=f"the most warp instructions: {limits}")


def _span(text: str) -> range:
    """`4:8`, `4:`, `:8` or `4`, as in a slice."""
    if match := re.fullmatch(r"([0-9]{0,18})(:([0-9]{0,18}))?", text):
        start = int(match[1] or 0)
        stop = int(match[3] or NO_END) if match[2] else start + 1
        if text and start < stop:
            return range(start, stop)
    raise argparse.ArgumentTypeError(
        f"expected a number, or a range such as 4:8 or 4:, not {text!r}"
    )


def _window_of(arguments: argparse.Namespace) -> Window | None:
    chosen = {
        name: getattr(arguments, f"trace_{name.removeprefix('max_')}") for name in Window._fields
    }
    given = {name: value for name, value in chosen.items() if value is not None}
    if given and not arguments.trace:
        raise LaunchError("a window is part of a trace; add --trace FILE")
    return Window(**given) if given else None


def execute(arguments: argparse.Namespace) -> int:
    file = targets.load_target(arguments)
    for warning in warnings_of(file):
        print(printable(warning), file=sys.stderr)
    if arguments.out:
        _prepare_folder(arguments.out, file)
    if arguments.trace:
        require_writable(arguments.trace, "--trace")
        check_destination(arguments.trace, targets.profile_files([arguments.machine or ""]))
    checks = targets.checks_of(arguments)
    with showing_progress():
        result = file.run(
            check=checks,
            timing=not arguments.no_timing,
            trace=arguments.trace,
            max_steps=arguments.max_steps,
            seed=arguments.seed,
            window=_window_of(arguments),
            threads=arguments.threads,
        )
    if arguments.out:
        _save_buffers(arguments.out, result)
    if arguments.json:
        dumps = {name: result.buffers[name].tolist() for name, _ in file.dumps}
        print_json(result_data(result) | ({"dumps": dumps} if dumps else {}))
    else:
        from simtlab.terminal.report import show_report

        saved = {"buffers": arguments.out, "trace": arguments.trace}
        show_report(file, result, {k: path for k, path in saved.items() if path})
    return CLEAN if result.passed else FAILED


def _prepare_folder(folder: Path, file: LaunchPlan) -> None:
    make_folder(folder, "--out")
    inputs = {os.path.realpath(path) for path in file.files}
    for path in (folder / f"{name}.npy" for name in file.buffers):
        require_writable(path, "--out")
        if os.path.realpath(path) in inputs:
            raise LaunchError(f"--out {folder}: the launch reads {path}; choose another folder")


def _save_buffers(folder: Path, result: Result) -> None:
    from simtlab.launches.data_files import npy_bytes

    for name, array in result.buffers.items():
        write_atomically(folder / f"{name}.npy", npy_bytes(array))


def result_data(result: Result) -> dict[str, Any]:
    return {
        "kernel": result.kernel,
        "machine": result.machine,
        "passed": result.passed,
        "expectations": [asdict(each) for each in result.expectations],
        "findings": [dataclasses.asdict(each) for each in result.findings],
        "output": result.output,
        "cycles": result.cycles,
        "caveats": result.caveats,
        "bound": result.bound,
        "advice": result.advice,
        "counters": result.counters,
        "lines": [vars(each) for each in result.lines],
        "launches": [result_data(each) for each in result.launches],
    }
