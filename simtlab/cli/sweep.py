"""`simtlab sweep`."""

import argparse
import dataclasses
import os
import re
from collections.abc import Callable
from pathlib import Path

from simtlab.base.errors import LaunchError
from simtlab.base.files import FilePath, check_output, write_output
from simtlab.base.spelling import split_list
from simtlab.cli import BAD_INPUT, CLEAN, FAILED, targets
from simtlab.cli.outputs import naming, print_json
from simtlab.launches.building import Overrides
from simtlab.launches.file import LaunchPlan, files_of
from simtlab.launches.reader import find_launch
from simtlab.simulator.machine.kinds import Value
from simtlab.sweeps.exports import Sweep
from simtlab.sweeps.grid import Grid, Knob, make_axis, name_machines
from simtlab.sweeps.results import Point, describe, spell, summarise
from simtlab.sweeps.runner import Plan, run_sweep
from simtlab.terminal.progress import showing_progress
from simtlab.terminal.screen import LABEL_WIDTH, Piece, Screen, heading
from simtlab.traces.wording import MODELLED, plural, spell_cycles

FAULTS_SHOWN = 6  # Points for each reason


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "simtlab sweep TARGET --set lanes=4,8 -D TILE=8,16 [options]"
    parser.epilog = "--machine, --set, -D and --param each take several values, between commas."
    targets.add_target_arguments(parser, "A,B,...")
    targets.add_check_arguments(parser)
    targets.add_timing_arguments(parser.add_argument_group("timing").add_argument)
    add = parser.add_argument_group("workers").add_argument
    add("--workers", type=int, metavar="N", help="local processes (default: one for each CPU)")
    add("--scheduler", metavar="ADDRESS", help="use an existing Dask cluster instead")
    add(
        "--journal", type=Path, metavar="FILE", help="record finished points here, not in the cache"
    )
    add("--fresh", action="store_true", help="run again even the points that the journal has")
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the points as a JSON list")
    add("--csv", type=Path, metavar="FILE", help="write the ranked table with all counters")
    add("--html", type=Path, metavar="FILE", help="write a page with plots, which works offline")


def execute(arguments: argparse.Namespace) -> int:
    grid = _grid(arguments)
    exports = {"csv": Sweep.to_csv, "html": Sweep.to_html}
    paths = {flag: path for flag in exports if (path := getattr(arguments, flag))}
    for flag, path in paths.items():
        with naming(f"--{flag}"):
            check_output(path)
    named = [find_launch(arguments.target), *paths.values(), arguments.journal]
    files = [os.path.realpath(path) for path in named if path]
    if len(set(files)) < len(files):
        raise LaunchError("the target, --csv, --html and --journal must all be different files")
    inputs: set[FilePath] = {*targets.profile_files(split_list(arguments.machine or ""))}
    sweep = _run(arguments, grid, inputs)
    for path in paths.values():
        check_output(path, inputs=inputs)
    for flag, path in paths.items():
        write_output(path, exports[flag](sweep).encode())
    if arguments.json:
        print_json([dataclasses.asdict(point) | {"passed": point.passed} for point in sweep.points])
    else:
        _show(sweep, list(paths.values()))
    if all(point.error for point in sweep.points):
        return BAD_INPUT
    return FAILED if any(point.failure for point in sweep.points) else CLEAN


def _grid(arguments: argparse.Namespace) -> Grid:
    macros = [each.partition("=")[::2] for each in arguments.defines if "=" in each]
    listed = {Knob.SETTING: arguments.set, Knob.MACRO: macros, Knob.PARAMETER: arguments.param}
    axes = [
        make_axis(knob, name, map(_value, split_list(text)))
        for knob, pairs in listed.items()
        for name, text in pairs
    ]
    flags = {**vars(arguments), "defines": [each for each in arguments.defines if "=" not in each]}
    options = targets.overrides_of(argparse.Namespace(**flags)).options
    return Grid(axes, name_machines(split_list(arguments.machine or "")), options)


def _value(text: str) -> Value:
    """A number only if it would be spelt the same again, since `010` or `1.` may be a macro."""
    if re.fullmatch(r"-?[0-9]{1,20}(\.[0-9]+)?", text):
        number = float(text) if "." in text else int(text)
        return number if str(number) == text else text
    return {"true": True, "false": False}.get(text, text)


def _run(arguments: argparse.Namespace, grid: Grid, inputs: set[FilePath]) -> Sweep:
    """`inputs` gains the files that the points read, which may depend on their parameters."""

    def load(overrides: Overrides) -> LaunchPlan:
        file = targets.load_target(arguments, overrides)
        inputs.update(files_of(file))
        return file

    finished = 0
    with showing_progress() as line:

        def report(done: int, total: int, threads: int) -> None:
            nonlocal finished
            finished = done
            where = f"on {plural(threads, 'worker')}" if threads else "waiting for workers"
            line.show(f"{done:,}/{total:,} points, {where}", done / total)

        plan = Plan(
            targets.checks_of(arguments),
            arguments.max_steps,
            arguments.scheduler,
            arguments.workers,
            arguments.journal or True,
            arguments.fresh,
            report,
            arguments.max_cycles,
            "sampled" if arguments.sample else True,
        )
        path = find_launch(arguments.target)
        try:
            return run_sweep(path, load, grid, plan)
        except KeyboardInterrupt:
            again = "the same command" + " without --fresh" * arguments.fresh
            message = f"interrupted with {finished:,} of {grid.size:,} points done; {again} resumes"
            raise KeyboardInterrupt(message) from None


def _show(sweep: Sweep, saved: list[Path]) -> None:
    screen = Screen()
    resumed = f" {sweep.resumed:,} came from the journal." if sweep.resumed else ""
    size = plural(len(sweep.points), "point")
    screen.paragraph((sweep.name, "bold"), f", {size}: {summarise(sweep)}{resumed}")
    _show_faults(screen, sweep, ("Failed", "bold red"), lambda point: point.failure)
    _show_faults(
        screen,
        sweep,
        ("Unranked", "bold yellow"),
        lambda point: point.objection if point.passed else None,
    )
    if sweep.best:
        screen.line()
        _show_ranking(screen, sweep)
    _show_faults(screen, sweep, ("Invalid", "bold yellow"), lambda point: point.error)
    screen.line()
    screen.paragraph((" ".join([MODELLED, *sweep.caveats]), "dim"))
    if saved:
        screen.paragraph(f"Saved {' and '.join(map(str, saved))}.")


def _show_ranking(screen: Screen, sweep: Sweep) -> None:
    points = [point for point in sweep.ranked() if point.rank]
    names = list(points[0].parameters)
    rows = [heading("rank", *names, "cycles", "vs best", "conflicts", "bound by")]
    for point in points:
        cells = [
            str(point.rank),
            *map(spell, point.parameters.values()),
            spell_cycles(point.cycles, point.is_estimate),
            f"{(point.cycles or 0) / (points[0].cycles or 1):.2f}x",
            f"{point.counters['bank_conflicts']:,}",
            f"{point.bound}" + f" ({point.silenced:,} silenced)" * bool(point.silenced),
        ]
        row: list[Piece] = [(cell, "bold green" if point.rank == 1 else "") for cell in cells]
        rows.append(row)
    screen.table(rows, ">" * (len(names) + 4) + "<")


def _show_faults(
    screen: Screen, sweep: Sweep, title: Piece, reason_of: Callable[[Point], str | None]
) -> None:
    """Each reason once, with the points that it struck."""
    struck: dict[str, list[str]] = {}
    for point in sweep.ranked():
        if reason := reason_of(point):
            struck.setdefault(reason, []).append(describe(point.parameters) or sweep.name)
    for reason, places in struck.items():
        screen.line()
        more = f"; and {len(places) - FAULTS_SHOWN:,} more" if len(places) > FAULTS_SHOWN else ""
        screen.paragraph("; ".join(places[:FAULTS_SHOWN]), more, label=title, indent=LABEL_WIDTH)
        screen.labelled("", (reason, "dim"))
