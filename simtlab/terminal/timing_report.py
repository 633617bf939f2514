"""The part of `simtlab run`'s screen that tells where the modelled cycles went."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from simtlab.simulator.results import LineCost
from simtlab.terminal.findings import source_line
from simtlab.terminal.screen import LABEL_WIDTH, Piece, Screen, heading
from simtlab.traces.objections import describe_doubt
from simtlab.traces.records import Occupancy
from simtlab.traces.trace import Trace
from simtlab.traces.wording import label, plural, spell_cycles

CAUSES_SHOWN = 5
LINES_SHOWN = 5
ADVICE_SHOWN = 3
LAUNCHES_SHOWN = 8
_BAR_WIDTH = 30
_NEGLIGIBLE = 0.005  # A share that would print as 0%


def show_timing(screen: Screen, result: Trace) -> None:
    cycles, kind = spell_cycles(result.cycles, result.is_estimate), " modelled cycles"
    if result.is_estimate:
        kind += (
            " (an estimate)"
            if result.launches
            else f" (an estimate, from {result.timings[0].timed_groups:,} groups)"
        )
    screen.labelled("Cycles", (cycles, "bold"), f"{kind}, not time on hardware")
    if result.objections:
        screen.labelled("", (describe_doubt(result.objections), "bold red"))
    screen.labelled("", (" ".join(result.caveats), "dim"))
    if result.launches:
        _show_launches(screen, result)
    longest = result.timings[0]
    which = " (longest launch)" if result.launches else ""
    screen.labelled("Bound by", (longest.bound, "bold yellow"), f"{which}: {longest.bound_reason}")
    screen.labelled("Counts", _summarise(result.counters))
    if occupancy := _describe_occupancy(longest.occupancy):
        screen.labelled("Occupancy", occupancy, which)
    causes: Counter[str] = Counter()
    for line in result.lines:
        causes.update(line.cycles)
    if causes.total():
        screen.line()
        _show_causes(screen, causes, longest.busy_unit)
        screen.line()
        _show_lines(screen, result, causes.total())
    if result.advice:
        screen.line()
    for index, advice in enumerate(result.advice[:ADVICE_SHOWN]):
        margin = ("Advice" if index == 0 else "").ljust(LABEL_WIDTH) + "-"
        screen.paragraph(advice, label=(margin, "bold"), indent=LABEL_WIDTH + 2)


def _show_launches(screen: Screen, result: Trace) -> None:
    rows: list[list[Piece]] = [
        [
            f"{number}",
            launch.kernel,
            spell_cycles(launch.cycles, launch.is_estimate),
            (f"{launch.bound}", "dim"),
        ]
        for number, launch in enumerate(result.launches[:LAUNCHES_SHOWN], 1)
    ]
    screen.table(rows, "><><", label="Launches")
    if len(result.launches) > LAUNCHES_SHOWN:
        screen.labelled("", f"... and {len(result.launches) - LAUNCHES_SHOWN:,} more")


def _describe_occupancy(occupancy: Occupancy) -> str:
    if not occupancy.registers:  # Not recorded
        return ""
    spills = f", {occupancy.spilled_bytes:,} bytes spilled" * bool(occupancy.spilled_bytes)
    limits = {"warps": "all that it holds", "local memory": "limited by local (shared) memory"}
    limit = limits.get(occupancy.limited_by, f"limited by {occupancy.limited_by}")
    registers = plural(occupancy.registers, "register")
    return (
        f"{plural(occupancy.warps_per_core, 'warp')} on a core, {limit}; {registers} a lane{spills}"
    )


def _summarise(counters: Mapping[str, int]) -> str:
    transactions = counters["global_load_transactions"] + counters["global_store_transactions"]
    parts = [
        plural(counters["warp_instructions"], "warp instruction"),
        plural(counters["bank_conflicts"], "bank conflict"),
        plural(transactions, "global transaction"),
    ]
    if branches := counters["divergent_branches"]:
        parts.append(f"{branches:,} divergent branch{'es' * (branches > 1)}")
    if counters["dma_transfers"]:
        transfers = plural(counters["dma_transfers"], "DMA transfer")
        parts.append(f"{counters['dma_bytes']:,} bytes in {transfers}")
    return ", ".join(parts)


def _show_causes(screen: Screen, causes: Counter[str], unit: str) -> None:
    shares = [(cause, cycles / causes.total()) for cause, cycles in causes.most_common()]
    shown = [each for each in shares[:CAUSES_SHOWN] if each[1] >= _NEGLIGIBLE]
    if (rest := 1 - sum(share for _, share in shown)) >= _NEGLIGIBLE:
        shown.append(("other", rest))
    named = {"unit_busy": f"{unit} unit busy"} if unit else {}
    rows: list[list[Piece]] = [
        [f"{share:4.0%}", named.get(cause, label(cause)), (screen.bar(share, _BAR_WIDTH), "cyan")]
        for cause, share in shown
    ]
    screen.table(rows, "><<", label="Causes")


def _show_lines(screen: Screen, result: Trace, total: int) -> None:
    def cost(line: LineCost) -> int:
        return sum(line.cycles.values())

    lines = sorted(result.lines, key=cost, reverse=True)[:LINES_SHOWN]
    # The worst conflicts are worth a row, even where other waits hide their cycles.
    worst = max(result.lines, key=lambda line: line.counters["bank_conflicts"])
    if worst.counters["bank_conflicts"] and worst not in lines:
        lines.append(worst)
    is_one_file = len({line.file for line in result.lines}) == 1
    rows = [heading("share", "mostly", "conflicts", "line", "")]
    for line in filter(lambda line: cost(line) or line is worst, lines):
        conflicts = line.counters["bank_conflicts"]
        rows.append([
            f"{cost(line) / total:.0%}",
            label(max(line.cycles, key=line.cycles.__getitem__, default="")),
            (f"{conflicts:,}", "bold yellow" if conflicts else "dim"),
            f"{line.line}" if is_one_file else f"{Path(line.file).name}:{line.line}",
            " ".join(source_line(result.sources, line.file, line.line).split()),
        ])  # fmt: skip
    screen.line(("Costliest lines", "bold"), (", with their bank conflicts", "dim"))
    screen.table(rows, "><>><", indent=2)
