"""Two runs, paired line by line."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product, zip_longest
from typing import NamedTuple

from simtlab.simulator.results import add_up
from simtlab.traces.lines import LineRow, line_rows, lines_to_show, source_lines
from simtlab.traces.macros import Macros, changed_macros, is_definition, macros_in
from simtlab.traces.objections import Objection, objections_to
from simtlab.traces.records import Document, LaunchRecord
from simtlab.traces.wording import describe_sizes, name_kernels, verdict

_ALIKE = 0.4  # The share of their characters that two versions of a line have in common
_LONGEST = 120  # Characters of a line that are compared
_MOST_CANDIDATES = 400  # Beyond this many pairs, edited lines are paired in order.


class Side(NamedTuple):
    """The totals of one trace's launches."""

    name: str
    kernel: str
    machine: str
    cycles: int
    is_estimate: bool
    verdict: str  # Of the longest launch
    objections: list[Objection]
    causes: dict[str, int]
    counters: dict[str, int]


class Pair(NamedTuple):
    """A line of each trace, or of only one. A line that never ran has no causes or counters."""

    before: LineRow | None
    after: LineRow | None
    is_edited: bool
    macros: list[str]  # Those that differ between the runs, and that the line uses
    change: int  # In cycles, summed over the cores


class Comparison(NamedTuple):
    before: Side
    after: Side
    headline: str
    differences: list[tuple[str, str, str]]  # In options and sizes: a title, and both texts
    settings: list[tuple[str, str, str]]  # The profile keys that differ, with both values
    caveats: list[str]
    pairs: list[Pair]


def compare(names: Sequence[str], runs: Sequence[Document]) -> Comparison:
    """Both runs must have been timed."""
    old, new = map(_side, names, runs)
    before, after = (run.launches for run in runs)
    one, other = before[0].machine.settings, after[0].machine.settings
    settings = [
        (key, str(one[key]), str(other[key])) for key in one if other.get(key, one[key]) != one[key]
    ]
    timings = [launch.timing for launch in (*before, *after) if launch.timing]
    caveats = [caveat for timing in timings for caveat in timing.caveats]
    if old.machine != new.machine:
        caveats.insert(0, "The machines differ, and so may the length of their cycles.")
    macros = changed_macros(before, after)
    listings = _listing(before, after, macros), _listing(after, before, macros)
    pairs = list(_align(*listings, macros))
    headline = _headline(old, new)
    differences = list(_differences(before, after))
    return Comparison(old, new, headline, differences, settings, [*dict.fromkeys(caveats)], pairs)


def _differences(*traces: Sequence[LaunchRecord]) -> Iterator[tuple[str, str, str]]:
    """What sets two runs apart that their source lines do not show."""
    options = [[word for launch in trace for word in launch.options] for trace in traces]
    sizes = [[describe_sizes(launch) for launch in trace] for trace in traces]
    for title, (old, new) in (("Options", options), ("Sizes", sizes)):
        dropped, added = (
            ", ".join(dict.fromkeys(each for each in own if each not in other))
            for own, other in ((old, new), (new, old))
        )
        if dropped or added:
            yield title, dropped or "(none)", added or "(none)"


def _side(name: str, run: Document) -> Side:
    launches = run.launches
    timings = [launch.timing for launch in launches if launch.timing]
    rows = [row for launch in launches for row in line_rows(launch)]
    counters = add_up(row.counters for row in rows)
    return Side(
        name=name,
        kernel=name_kernels(launches),
        machine=launches[0].machine.name,
        cycles=sum(timing.cycles for timing in timings),
        is_estimate=any(timing.timed_groups for timing in timings),
        verdict=verdict(max(timings, key=lambda timing: timing.cycles).bound),
        objections=objections_to(run),
        causes=add_up(row.causes for row in rows),
        counters={key: counters.get(key, 0) for key in timings[0].result_counters},
    )


def _headline(old: Side, new: Side) -> str:
    if faults := [
        f"{side.name} ({', '.join(each.title.lower() for each in side.objections)})"
        for side in (old, new)
        if side.objections
    ]:
        return f"No speed to compare: first put right {' and '.join(dict.fromkeys(faults))}"
    is_estimate = old.is_estimate or new.is_estimate
    return _describe_change(old.cycles, new.cycles) + ", by estimate" * is_estimate


def _describe_change(before: int, after: int) -> str:
    if before == after:
        return "The same number of modelled cycles"
    fewer, more = sorted((before, after))
    if fewer and more >= 1.5 * fewer:
        size = f"{more / fewer:,.2f}\N{MULTIPLICATION SIGN}"
        return f"{size} {'fewer' if after < before else 'as many'} modelled cycles"
    share = (more - fewer) / max(before, 1)
    size = f"{share:.1%}" if share >= 0.001 else f"{more - fewer:,}"
    return f"{size} {'fewer' if after < before else 'more'} modelled cycles"


def _listing(
    launches: Sequence[LaunchRecord], others: Sequence[LaunchRecord], macros: Macros
) -> list[LineRow]:
    """The lines that ran, those between them, and those that macros set apart from the other trace.

    Leaving out the rest lets two kernels of one file be paired with each other.
    """
    costs: dict[str, dict[int, list[LineRow]]] = {}
    for row in (row for launch in launches for row in line_rows(launch)):
        costs.setdefault(row.file, {}).setdefault(row.line, []).append(row)
    foreign = {text for each in others for lines in source_lines(each).values() for text in lines}
    listing = []
    for file, texts in {f: t for each in launches for f, t in source_lines(each).items()}.items():
        ran = costs.get(file, {})
        # A declaration has no instructions, yet it may be just where a macro acts.
        span = range(min(ran, default=0), max(ran, default=0))
        changed = {
            line
            for line, text in enumerate(texts, 1)
            if (is_definition(text) and text not in foreign)
            or ((is_definition(text) or line in span) and macros_in(text, macros))
        }
        for line in sorted({*ran, *lines_to_show(ran, len(texts), context=0), *changed}):
            rows = ran.get(line, [])
            causes, counters = add_up(r.causes for r in rows), add_up(r.counters for r in rows)
            listing.append(LineRow(file, line, "".join(texts[line - 1 : line]), causes, counters))
    return listing


def _align(before: list[LineRow], after: list[LineRow], macros: Macros) -> Iterator[Pair]:
    texts, new_texts = ([_essence(row) for row in rows] for rows in (before, after))
    matcher = SequenceMatcher(None, texts, new_texts)
    for tag, start, stop, new_start, new_stop in matcher.get_opcodes():
        pair_up = _pair_edited if tag == "replace" else zip_longest
        for old, new in pair_up(before[start:stop], after[new_start:new_stop]):
            change = (new.cycles if new else 0) - (old.cycles if old else 0)
            text = " ".join(row.text for row in (old, new) if row)
            yield Pair(old, new, tag != "equal", macros_in(text, macros), change)


def _essence(row: LineRow) -> str:
    """A line without its spaces, except that only its indent tells one brace from another."""
    text = "".join(row.text.split())
    return row.text.rstrip() if text in ("{", "}") else text


def _pair_edited(
    before: list[LineRow], after: list[LineRow]
) -> Iterator[tuple[LineRow | None, LineRow | None]]:
    """The two lines that are most alike face each other, and then likewise above and below."""

    def likeness(place: tuple[int, int]) -> float:
        one, other = (_essence(row)[:_LONGEST] for row in (before[place[0]], after[place[1]]))
        return SequenceMatcher(None, one, other).ratio()

    is_small = 0 < len(before) * len(after) <= _MOST_CANDIDATES
    best = is_small and max(product(range(len(before)), range(len(after))), key=likeness)
    if not best or likeness(best) < _ALIKE:
        yield from zip_longest(before, after)
        return
    old, new = best
    yield from _pair_edited(before[:old], after[:new])
    yield before[old], after[new]
    yield from _pair_edited(before[old + 1 :], after[new + 1 :])
