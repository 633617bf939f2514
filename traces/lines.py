"""A launch's costs, added up for each source line."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from simtlab.simulator.results import Finding
from simtlab.traces.records import Instruction, LaunchRecord

_LONGEST_GAP = 8


class LineRow(NamedTuple):
    file: str
    line: int
    text: str
    causes: dict[str, int]  # Cycles, summed over the cores. Causes with none are left out.
    counters: dict[str, int]

    @property
    def cycles(self) -> int:
        return sum(self.causes.values())

    @property
    def active_lanes(self) -> float | None:
        """The mean over the line's instructions."""
        runs = self.counters.get("runs")
        return self.counters["lane_runs"] / runs if runs else None


def line_rows(launch: LaunchRecord) -> list[LineRow]:
    """One for each line that ran, in order of file and line."""
    timing = launch.timing
    if not timing:
        return []
    pcs: dict[tuple[str, int], list[int]] = {}
    for pc in np.flatnonzero(timing.pc_counters.any(axis=1) | timing.pc_cycles.any(axis=1)):
        instruction = launch.instructions[pc]
        pcs.setdefault((instruction.file, instruction.line), []).append(int(pc))
    texts = source_lines(launch)
    rows = []
    for (file, line), own in sorted(pcs.items()):
        cycles = zip(timing.causes, timing.pc_cycles[own].sum(axis=0).tolist(), strict=True)
        counts = zip(timing.counters, timing.pc_counters[own].sum(axis=0).tolist(), strict=True)
        causes = {cause.name: count for cause, count in cycles if count}
        rows.append(
            LineRow(file, line, "".join(texts[file][line - 1 : line]), causes, dict(counts))
        )
    return rows


def source_lines(launch: LaunchRecord) -> dict[str, list[str]]:
    return {each.file: each.text.removesuffix("\n").split("\n") for each in launch.sources}


def marked_lines(
    instructions: Iterable[Instruction], findings: Iterable[Finding]
) -> dict[str, set[int]]:
    """For each file, the lines that have code or that a finding names."""
    places = [(each.file, each.line) for each in instructions]
    for finding in findings:
        places += [(finding.file, finding.line), *((r.file, r.line) for r in finding.related)]
    marked: dict[str, set[int]] = {}
    for file, line in places:
        marked.setdefault(file, set()).add(line)
    return marked


def lines_to_show(marked: Iterable[int], length: int, context: int) -> list[int]:
    """The marked lines of a file, those around them, and any gaps too short to fold away."""
    shown: list[int] = []
    for line in sorted(line for line in marked if 0 < line <= length):
        next_line = shown[-1] + 1 if shown else 1
        is_near = line - context - next_line <= (_LONGEST_GAP if shown else 4 * context)
        shown += range(next_line if is_near else line - context, min(line + context, length) + 1)
    return shown
