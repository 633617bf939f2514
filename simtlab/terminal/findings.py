"""Findings as a compiler would print them: the place, the source line and a caret."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from simtlab.examples import FOLDER
from simtlab.simulator.results import Finding, Related
from simtlab.terminal.screen import Screen

_MARGIN = 8  # The width of "  123 | "


def short_name(file: str) -> str:
    """A file's name from the current folder, or from the package for a bundled example."""
    for base in (Path.cwd(), FOLDER.parent):
        if Path(file).is_relative_to(base):
            return str(Path(file).relative_to(base))
    return file


def source_line(sources: Mapping[str, str], file: str, line: int) -> str:
    lines = sources.get(file, "").split("\n", line)
    return lines[line - 1] if 0 < line <= len(lines) else ""


def count_kinds(findings: Iterable[Finding]) -> str:
    kinds = Counter(finding.kind for finding in findings)
    return ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())


def show_finding(
    screen: Screen, finding: Finding, sources: Mapping[str, str], *, is_warning: bool = False
) -> None:
    style = "bold yellow" if is_warning else "bold red"
    repeats = f" ({finding.count:,} times)" if finding.count > 1 else ""
    screen.paragraph(
        (_place(finding, short_name(finding.file)), "bold"),
        (f"{'warning: ' * is_warning}{finding.kind}: ", style),
        finding.message,
        (repeats, "dim"),
        hang=2,
    )
    _show_excerpt(screen, finding, sources, style)
    shown = {(finding.file, finding.line, finding.column)}
    for related in finding.related:
        is_near = related.file == finding.file
        place = _place(related, Path(related.file).name if is_near else short_name(related.file))
        screen.paragraph(place, ("note: ", "bold cyan"), related.message, indent=2, hang=2)
        if (spot := (related.file, related.line, related.column)) not in shown:
            _show_excerpt(screen, related, sources, "bold cyan")
            shown.add(spot)
    if finding.fix:
        screen.paragraph(finding.fix, label=("  fix:", "bold green"), indent=7)


def _place(spot: Finding | Related, file: str) -> str:
    """A host's finding has none if the host has no symbols."""
    return f"{file}:{spot.line}:{spot.column}: " * bool(spot.file)


def _show_excerpt(
    screen: Screen, spot: Finding | Related, sources: Mapping[str, str], style: str
) -> None:
    line = source_line(sources, spot.file, spot.line).replace("\t", " ").replace("\xa0", " ")
    if not line.strip():
        return
    before, after = line[: spot.column - 1].lstrip(), line[spot.column - 1 :].rstrip()
    room = max(screen.width - _MARGIN, 24)
    if len(before) + len(after) > room and len(before) > room // 2:
        before = "..." + before[-max(room // 2, room - len(after)) + 3 :]
    if len(before) + len(after) > room:
        after = after[: room - len(before) - 3] + "..."
    screen.line((f"{spot.line:5} | ", "dim"), before + after)
    screen.line((f"{'':5} | ", "dim"), " " * screen.measure(before), ("^", style))
