"""The records that checks and timing give back."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum


class FindingKind(StrEnum):
    OUT_OF_BOUNDS = "out-of-bounds"
    MISALIGNED = "misaligned"
    READONLY_WRITE = "readonly-write"
    DATA_RACE = "data-race"
    UNINITIALIZED = "uninitialized"
    BARRIER_DIVERGENCE = "barrier-divergence"
    ASYNC_COPY = "async-copy"
    DIVISION_BY_ZERO = "division-by-zero"
    STEP_LIMIT = "step-limit"
    HOST_RACE = "host-race"
    WRITEONLY_READ = "writeonly-read"
    IMAGE_MISUSE = "image-misuse"
    USE_AFTER_SCOPE = "use-after-scope"
    ASSERTION = "assertion"
    CYCLE_LIMIT = "cycle-limit"


class WarningKind(StrEnum):
    """For code that the language leaves undefined, but that commonly works."""

    OVERFLOW = "overflow"
    ALIASING = "aliasing"
    DATA_RACE = "data-race"  # One that cannot change a result


@dataclass(frozen=True)
class FaultyAccess:
    """The very access that a message describes."""

    pc: int  # The number of its IR instruction
    group: int  # Groups, and the work-items of a group, are numbered with x varying fastest.
    item: int
    allocation: str  # The name of the buffer or variable
    allocation_bytes: int
    offset: int  # In bytes from the start of that
    size: int
    cell: str  # As the message spells it, such as `tile[9]`


@dataclass(frozen=True)
class Related:
    """A further place that explains a finding: the other side of a race, a call, an origin."""

    file: str
    line: int
    column: int
    message: str
    access: FaultyAccess | None = None


@dataclass(frozen=True)
class Finding:
    """One cause of a bug, however many times it struck."""

    kind: str
    file: str
    line: int
    column: int
    message: str
    count: int
    work_item: tuple[int, int, int]  # The global id of the first that it struck
    related: tuple[Related, ...] = ()
    fix: str | None = None
    access: FaultyAccess | None = None


@dataclass(frozen=True)
class LineCost:
    """What one source line cost. `cycles` maps each cause to cycles, summed over the cores."""

    file: str
    line: int
    cycles: Mapping[str, int]
    counters: Mapping[str, int]


def add_up(tables: Iterable[Mapping[str, int]]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for table in tables:
        totals.update(table)
    return dict(totals)


def merge_lines(lines: Iterable[LineCost]) -> list[LineCost]:
    by_place: dict[tuple[str, int], list[LineCost]] = {}
    for line in lines:
        by_place.setdefault((line.file, line.line), []).append(line)
    return [
        LineCost(*place, add_up(c.cycles for c in costs), add_up(c.counters for c in costs))
        for place, costs in sorted(by_place.items())
    ]
