"""`simtlab run`."""

import argparse
import dataclasses
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict

from simtlab.base.errors import Error, LaunchError
from simtlab.base.files import FilePath, check_output, make_folder, open_output
from simtlab.base.text import printable
from simtlab.cli import CLEAN, FAILED, targets
from simtlab.cli.outputs import naming, print_json
from simtlab.launches.file import LaunchPlan, files_of, run_file, warnings_of
from simtlab.program import make_switches
from simtlab.result import Result
from simtlab.simulator.timing.records import DEFAULT_EVENTS, MOST_EVENTS, Window
from simtlab.terminal.printing import KernelOutput
from simtlab.terminal.progress import showing_progress
from simtlab.traces.windows import NO_END, choose_window


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "simtlab run TARGET [options]"
    targets.add_target_arguments(parser)
    targets.add_check_arguments(parser)
    add = parser.add_argument_group("schedule and timing").add_argument
    add("--no-timing", action="store_true", help="skip the timing model")
    targets.add_timing_arguments(add)
    add("--seed", type=int, metavar="N", help="run another legal schedule, which is not timed")
    add("--threads", type=int, metavar="N", help="the most to use; by default, two for timing")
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
    if arguments.sample and arguments.no_timing:
        raise LaunchError("--sample is a way of timing, so it cannot go with --no-timing")
    plan = targets.load_target(arguments)
    for warning in warnings_of(plan):
        print(printable(warning), file=sys.stderr)
    window = choose_window(_window_of(arguments), arguments.trace is not None)
    switches = make_switches(
        targets.checks_of(arguments),
        "sampled" if arguments.sample else not arguments.no_timing,
        arguments.seed,
        window,
        arguments.threads,
        arguments.max_cycles,
    )
    _check_outputs(arguments, plan)
    with showing_progress() as progress:
        output = KernelOutput(progress)
        switches = switches._replace(print_to=None if arguments.json else output.write)
        result = run_file(plan, switches, arguments.max_steps)
    output.end()
    saved, failures = _save(arguments, result)
    if arguments.json:
        dumps = {name: result.buffers[name].tolist() for name, _ in plan.dumps}
        print_json(result_data(result) | ({"dumps": dumps} if dumps else {}))
    else:
        from simtlab.terminal.report import show_report

        show_report(plan, result, saved)
    if failures:
        raise Error("\n".join(map(str, failures)))
    return CLEAN if result.passed else FAILED


def _check_outputs(arguments: argparse.Namespace, plan: LaunchPlan) -> None:
    inputs: list[FilePath] = [
        plan.name,
        *files_of(plan),
        *targets.profile_files([arguments.machine or ""]),
    ]
    if arguments.out:
        with naming("--out"):
            make_folder(arguments.out)
            for name in plan.buffers:
                check_output(arguments.out / f"{name}.npy", "data file", inputs)
    if arguments.trace:
        with naming("--trace"):
            check_output(arguments.trace, "trace", inputs)


def _save(arguments: argparse.Namespace, result: Result) -> tuple[dict[str, Path], list[Error]]:
    """What was saved, and what failed. One failure costs neither the other nor the report."""
    savers: dict[str, tuple[Path | None, Callable[[Path], None]]] = {
        "buffers": (arguments.out, lambda folder: _save_buffers(folder, result)),
        "trace": (arguments.trace, result.save),
    }
    saved, failures = {}, []
    for what, (path, save) in savers.items():
        if path:
            try:
                save(path)
                saved[what] = path
            except Error as error:
                failures.append(error)
    return saved, failures


def _save_buffers(folder: Path, result: Result) -> None:
    for name, array in result.buffers.items():
        with open_output(folder / f"{name}.npy", "data file") as file:
            np.save(file, array, allow_pickle=False)


def result_data(result: Result) -> dict[str, Any]:
    return {
        "kernel": result.kernel,
        "machine": result.machine,
        "passed": result.passed,
        "expectations": [asdict(each) for each in result.expectations],
        "findings": [dataclasses.asdict(each) for each in result.findings],
        "warnings": [dataclasses.asdict(each) for each in result.warnings],
        "silenced": [dataclasses.asdict(each) for each in result.silenced],
        "objections": list(map(str, result.objections)),
        "output": result.output,
        "cycles": result.cycles,
        "is_estimate": result.is_estimate,
        "caveats": result.caveats,
        "bound": result.bound,
        "advice": result.advice,
        "counters": result.counters,
        "occupancy": result.occupancy,
        "lines": [vars(each) for each in result.lines],
        "launches": [result_data(each) for each in result.launches],
    }
