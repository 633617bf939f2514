"""A sweep's points, and their ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simtlab.simulator.machine.kinds import Value


@dataclass(frozen=True)
class Point:
    """One point of a sweep. Its cycles are modelled, never time on hardware."""

    parameters: dict[str, Value]
    rank: int | None = None  # 1 for the fewest cycles among the points with no objection
    cycles: int | None = None
    error: str | None = None  # Why it could not run
    failure: str | None = None  # What was wrong with its results, or what was found
    bound: str | None = None
    counters: dict[str, int] = field(default_factory=dict, repr=False)
    causes: dict[str, int] = field(default_factory=dict, repr=False)  # Summed over the cores
    caveats: list[str] = field(default_factory=list, repr=False)

    objection: str | None = None  # Why its cycles mean nothing, even if the file expects as much
    warnings: int = 0
    silenced: int = 0
    occupancy: dict[str, int | str] = field(default_factory=dict, repr=False)
    is_estimate: bool = False

    @property
    def passed(self) -> bool:
        return self.error is None and self.failure is None


@dataclass(frozen=True)
class Ranking:
    """`points` are in the grid's order. `resumed` of them came from the journal."""

    name: str
    points: list[Point]
    resumed: int
    has_expected_results: bool
    setup: tuple[str, ...] = ()  # What all the points share: the machine, its settings, options

    def ranked(self) -> list[Point]:
        """The points with a rank, fastest first; then the others that ran; then invalid ones."""
        return sorted(self.points, key=lambda p: (p.error is not None, not p.rank, p.cycles or 0))

    @property
    def best(self) -> Point | None:
        first = self.ranked()[0]
        return first if first.rank else None

    @property
    def caveats(self) -> list[str]:
        caveats = list(dict.fromkeys(each for point in self.points for each in point.caveats))
        if "machine" in self.points[0].parameters:
            caveats.insert(0, "The machines' clocks differ, so fewer cycles need not be less time.")
        return caveats


def spell(value: Value) -> str:
    """A parameter's value as the command line takes it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def describe(parameters: Mapping[str, Value]) -> str:
    return ", ".join(f"{name}={spell(value)}" for name, value in parameters.items())


def summarise(sweep: Ranking) -> str:
    """How many points there are of each sort, and what the ranking does not show."""
    invalid = sum(point.error is not None for point in sweep.points)
    passed = sum(point.passed for point in sweep.points)
    counts = {"passed": passed, "failed": len(sweep.points) - passed - invalid, "invalid": invalid}
    text = ", ".join(f"{count:,} {sort}" for sort, count in counts.items() if count) + "."
    remarks = {
        "not ranked, for findings that the file expects": [
            p.passed and not p.rank for p in sweep.points
        ],
        "with warnings": [point.warnings > 0 for point in sweep.points],
        "with findings silenced by comments": [point.silenced > 0 for point in sweep.points],
    }
    text += "".join(f" {sum(marks):,} {what}." for what, marks in remarks.items() if any(marks))
    if not sweep.has_expected_results:
        text += " Results were not compared, since no values are expected."
    if idle := [name for name in sweep.points[0].parameters if _changes_nothing(sweep, name)]:
        text += f" No cycle or count changed with {' or '.join(idle)}."
    return text


def _changes_nothing(sweep: Ranking, axis: str) -> bool:
    """As with a misspelt macro, or a key of the machine that the kernel does not use."""
    outcomes: dict[str, list[object]] = {}
    for point in sweep.points:
        if point.error is None:
            others = describe({name: v for name, v in point.parameters.items() if name != axis})
            outcomes.setdefault(others, []).append((point.cycles, point.counters, point.failure))
    compared = [alike for alike in outcomes.values() if len(alike) > 1]
    return bool(compared) and all(each == alike[0] for alike in compared for each in alike)
