"""What a sweep gives back: its ranking, which can be saved as a table or a page."""

from collections.abc import Mapping, Sequence

from simtlab.base.spreadsheets import csv_text
from simtlab.sweeps.grid import Choice
from simtlab.sweeps.page import render_page
from simtlab.sweeps.results import Point, Ranking
from simtlab.sweeps.tasks import Measurement

_REMARKS = ("objection", "warnings", "silenced", "is_estimate")


class Sweep(Ranking):
    def to_csv(self) -> str:
        """The ranked table, with a column for each counter and cause."""
        counters = list(dict.fromkeys(name for point in self.points for name in point.counters))
        causes = sorted({name for point in self.points for name in point.causes})
        occupancy = list(dict.fromkeys(name for point in self.points for name in point.occupancy))
        heading = ["rank", *self.points[0].parameters, "cycles", "bound", "failure", "error"]
        rows: list[Sequence[object]] = [
            [*heading, *counters, *(f"cycles_{c}" for c in causes), *occupancy, *_REMARKS]
        ]
        for point in self.ranked():
            row = [point.rank, *point.parameters.values(), point.cycles, point.bound]
            row += [point.failure, point.error, *map(point.counters.get, counters)]
            row += [None if point.error else point.causes.get(cause, 0) for cause in causes]
            rows.append(
                [
                    *row,
                    *map(point.occupancy.get, occupancy),
                    *(getattr(point, name) for name in _REMARKS),
                ]
            )
        return csv_text(rows)

    def to_html(self) -> str:
        """A page with plots and the ranked table. It needs no network and runs no script."""
        return render_page(self)


def make_sweep(
    name: str,
    measured: Sequence[tuple[Choice, Measurement]],
    resumed: int,
    is_compared: bool,
    setup: Sequence[str] = (),
) -> Sweep:
    def is_sound(measurement: Mapping[str, object]) -> bool:
        return all(measurement.get(key) is None for key in ("error", "failure", "objection"))

    ranks: dict[int, int] = {}  # By cycles, so that ties share a rank
    for rank, cycles in enumerate(sorted(m["cycles"] for _, m in measured if is_sound(m)), 1):
        ranks.setdefault(cycles, rank)
    points = [
        Point(choice, ranks[each["cycles"]] if is_sound(each) else None, **each)
        for choice, each in measured
    ]
    return Sweep(name, points, resumed, is_compared, tuple(setup))
