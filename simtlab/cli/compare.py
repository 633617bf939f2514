"""`simtlab compare`."""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from simtlab.base.files import check_output, write_output
from simtlab.base.text import printable
from simtlab.cli import CLEAN
from simtlab.terminal.screen import Piece, Screen, heading
from simtlab.traces.comparison import Comparison, Pair, compare
from simtlab.traces.lines import LineRow
from simtlab.traces.page import comparison_page
from simtlab.traces.records import LaunchRecord
from simtlab.traces.trace import load_trace, require_timing
from simtlab.traces.wording import MODELLED, counter_label, label, plain, short_names, spell_cycles

LINES_SHOWN = 24
SETTINGS_SHOWN = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("before", metavar="BEFORE", help="a file that `simtlab run --trace` wrote")
    add("after", metavar="AFTER", help="another")
    add("--html", type=Path, metavar="FILE", help="write a page with both, instead of the screen")


def execute(arguments: argparse.Namespace) -> int:
    paths = [arguments.before, arguments.after]
    before, after = (require_timing(load_trace(path), path) for path in paths)
    names = [short_names(paths)[path] for path in paths]
    comparison = compare(names, [before.document, after.document])
    if arguments.html:
        check_output(arguments.html, "report", [*paths, *before.sources, *after.sources])
        page = comparison_page(comparison, before.document, after.document)
        write_output(arguments.html, page.encode())
        if arguments.html.is_file():
            print(printable(f"Wrote {arguments.html}"))
    else:
        _show(Screen(), comparison, before.records[0])
    return CLEAN


def _show(screen: Screen, comparison: Comparison, launch: LaunchRecord) -> None:
    before, after = comparison.before, comparison.after
    sides = {"Before": before, "After": after}
    faults = [(title, each) for title, side in sides.items() for each in side.objections]
    for title, objection in faults:
        screen.labelled(title, screen.mark(False), (str(objection), "bold red"))
    if faults:
        screen.line()
    for title, side in sides.items():
        screen.labelled(
            title,
            (spell_cycles(side.cycles, side.is_estimate), "bold"),
            f" cycles: {side.name}, {side.kernel} on {side.machine}. {side.verdict}.",
        )
    screen.labelled("Change", (comparison.headline, "bold"))
    screen.labelled("", (" ".join([MODELLED, *comparison.caveats]), "dim"))
    for title, one, other in comparison.differences:
        screen.labelled(title, f"{one} -> {other}")
    if settings := [f"{key} {one} -> {other}" for key, one, other in comparison.settings]:
        more = f", and {len(settings) - SETTINGS_SHOWN} more" * (len(settings) > SETTINGS_SHOWN)
        screen.labelled("Machine", ", ".join(settings[:SETTINGS_SHOWN]), more)
    _show_totals(screen, "Causes", before.causes, after.causes, label)
    _show_totals(
        screen, "Counts", before.counters, after.counters, partial(counter_label, launch=launch)
    )
    _show_lines(screen, comparison.pairs)


def _change(amount: int) -> Piece:
    return (f"{amount:+,}" if amount else "", "cyan" if amount < 0 else "yellow")


def _show_totals(
    screen: Screen,
    title: str,
    before: Mapping[str, int],
    after: Mapping[str, int],
    name_of: Callable[[str], str],
) -> None:
    changes = {name: after.get(name, 0) - before.get(name, 0) for name in {**before, **after}}
    rows: list[list[Piece]] = [
        [name_of(name), f"{before.get(name, 0):,}", f"{after.get(name, 0):,}", _change(change)]
        for name, change in sorted(changes.items(), key=lambda each: -abs(each[1]))
        if change
    ]
    screen.line()
    if rows:
        screen.table([heading("", "before", "after", "change"), *rows], "<>>>", label=title)
    else:
        screen.labelled(title, "the same")


def _show_lines(screen: Screen, pairs: list[Pair]) -> None:
    def weight(index: int) -> tuple[int, int]:
        pair = pairs[index]
        return abs(pair.change), max(row.cycles for row in (pair.before, pair.after) if row)

    telling = [i for i, pair in enumerate(pairs) if pair.is_edited or pair.macros or any(weight(i))]
    chosen = sorted(sorted(telling, key=weight, reverse=True)[:LINES_SHOWN])
    rows = [heading("before", "after", "change", "conflicts", "line", "")]
    for index in chosen:
        rows += _pair_rows(pairs[index])
    screen.line()
    macros = dict.fromkeys(name for pair in pairs if not pair.is_edited for name in pair.macros)
    key = f"; * uses {' or '.join(macros)}" if macros else ""
    screen.line(("Lines", "bold"), (f" (cycles summed over the cores{key})", "dim"))
    screen.table(rows, ">>>>><", indent=2)
    if len(telling) > LINES_SHOWN:
        screen.line(f"  ... and {len(telling) - LINES_SHOWN:,} that changed less; --html shows all")


def _pair_rows(pair: Pair) -> list[list[Piece]]:
    sides = pair.before, pair.after
    cycles = [f"{row.cycles:,}" if row and row.counters else "" for row in sides]
    old, new = (row.counters.get("bank_conflicts", 0) if row else 0 for row in sides)
    costs = [*cycles, _change(pair.change), f"{old:,} -> {new:,}" if old or new else ""]
    if pair.after and not pair.is_edited:
        return [[*costs, *_source(pair.after, "*" if pair.macros else " ")]]
    edits = [_source(row, mark) for row, mark in zip(sides, "-+", strict=True) if row]
    return [[*(costs if i == 0 else [""] * len(costs)), *edit] for i, edit in enumerate(edits)]


def _source(row: LineRow, mark: str) -> list[Piece]:
    style = {"-": "dim", "+": "bold", " ": "", "*": "bold"}[mark]
    return [str(row.line), (f"{mark} {' '.join(plain(row.text).split())}", style)]
