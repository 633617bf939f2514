"""Making findings from places in the IR, and keeping one for each cause."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from simtlab import ir
from simtlab.ir.spans import Span
from simtlab.simulator.engine.regions import Region
from simtlab.simulator.launch import Triple
from simtlab.simulator.naming import name_element
from simtlab.simulator.results import FaultyAccess, Finding, FindingKind, Related, WarningKind

# How many of the other places that one cause strikes are listed
MOST_FURTHER_PLACES = 4


def related_at(span: Span, message: str, access: FaultyAccess | None = None) -> Related:
    return Related(span.file, span.line, span.column, message, access)


def access_to(
    region: Region, offset: int, size: int, pc: int, group: int, item: int
) -> FaultyAccess:
    name = name_element(region, offset, size)
    return FaultyAccess(pc, group, item, region.name, region.size, offset, size, name)


def call_path(location: ir.Location) -> Iterator[Related]:
    """The calls that led to a location, innermost first."""
    frame = location.frame
    while frame.call_site:
        yield related_at(frame.call_site.span, f"{frame.function} is called here")
        frame = frame.call_site.frame


def make_finding(
    kind: FindingKind | WarningKind,
    location: ir.Location,
    message: str,
    count: int,
    work_item: Triple,
    related: Iterable[Related] = (),
    fix: str | None = None,
    access: FaultyAccess | None = None,
) -> Finding:
    file, line, column, _ = location.span
    notes = (*call_path(location), *related)
    return Finding(
        kind.value, file, line, column, message, int(count), work_item, notes, fix, access
    )


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """In source order. Those of one kind at one place, as from two calls, become one."""
    merged: dict[tuple[str, int, int, str], Finding] = {}
    for finding in findings:
        key = finding.file, finding.line, finding.column, finding.kind
        if earlier := merged.get(key):
            finding = replace(earlier, count=earlier.count + finding.count)
        merged[key] = finding
    return [merged[key] for key in sorted(merged)]
