"""A sweep as one HTML file: a plot for each axis, and the ranked table."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from string import Template

from simtlab.sweeps.plots import html_text, render_plot
from simtlab.sweeps.results import Point, Ranking, describe, spell, summarise
from simtlab.traces import wording

_MOST_ROWS = 2000
_NEGLIGIBLE = 0.005  # Of a point's cycles
_WIDEST_SPREAD = (
    10  # Beyond this ratio of cycles, the best points' bars would be too short to read.
)


def render_page(sweep: Ranking) -> str:
    points = sweep.points
    axes = [
        name
        for name in points[0].parameters
        if len({spell(p.parameters[name]) for p in points}) > 1
    ]
    fixed = {name: value for name, value in points[0].parameters.items() if name not in axes}
    has_run = any(point.cycles is not None for point in points)
    plots = [render_plot(points, axis, [a for a in axes if a != axis]) for axis in axes if has_run]
    shown = sweep.ranked()[:_MOST_ROWS]
    notes = [f"{wording.plural(len(points), 'point')}: {summarise(sweep)}"]
    given = dict.fromkeys([*sweep.setup, *(describe({k: v}) for k, v in fixed.items())])
    shared = [each for each in given if f"-D {each}" not in given]  # A parameter may be a macro.
    notes += [f"The table has the first {len(shown):,}."] * (len(shown) < len(points))
    marks = ["A ring marks the fewest cycles."] * bool(plots and sweep.best)
    marks += ["A cross is a point with no rank."] * any(
        plots and p.cycles and not p.rank for p in points
    )
    cycles = [point.cycles or 0 for point in shown if point.rank]
    longest = cycles[-1] if cycles and cycles[-1] <= _WIDEST_SPREAD * cycles[0] else None
    template = Template((Path(__file__).parent / "page.html").read_text(encoding="utf-8"))
    return template.substitute(
        name=html_text(sweep.name),
        headline=_headline(sweep, axes),
        setup=html_text(f"All have {', '.join(shared)}." if shared else ""),
        summary=html_text(" ".join(notes)),
        caveats=html_text(" ".join([wording.MODELLED, *sweep.caveats])),
        plots="".join(plots),
        marks=" ".join(marks),
        legend=_legend(shown),
        axes="".join(f"<th>{html_text(axis)}</th>" for axis in axes),
        bars="cycles by cause" if longest else "share of cycles by cause",
        rows="\n".join(_rows(shown, axes, sweep.best, longest)),
    )


def _headline(sweep: Ranking, axes: Sequence[str]) -> str:
    if (best := sweep.best) is None:
        return "No point gave right results, whole and with no findings."
    winners = [
        f"<b>{html_text(describe({a: point.parameters[a] for a in axes}) or 'the only point')}</b>"
        for point in sweep.points
        if point.rank == 1
    ]
    cycles = wording.spell_cycles(best.cycles, best.is_estimate)
    title = "Fastest" if len(winners) == 1 else f"{len(winners):,} tie for fastest"
    return f"{title}, in <b>{cycles}</b> modelled cycles: {'; '.join(winners)}"


def _shares(point: Point) -> dict[str, float]:
    total = sum(point.causes.values()) or 1
    return {cause: n / total for cause, n in point.causes.items() if n / total >= _NEGLIGIBLE}


def _causes_in_order(points: Sequence[Point]) -> list[str]:
    weights: Counter[str] = Counter()
    for point in points:
        weights.update(_shares(point))
    return [cause for cause, _ in weights.most_common()]


def _legend(points: Sequence[Point]) -> str:
    return "".join(
        f'<li><i style="background:{wording.colour(cause)}"></i>'
        f"{html_text(wording.label(cause))}</li>"
        for cause in _causes_in_order([point for point in points if point.rank])
    )


def _rows(
    points: Sequence[Point], axes: Sequence[str], best: Point | None, longest: int | None
) -> list[str]:
    causes = _causes_in_order(points)
    rows = []
    for point in points:
        cells = [point.rank or "", *(spell(point.parameters[axis]) for axis in axes)]
        cells.append(
            "" if point.cycles is None else wording.spell_cycles(point.cycles, point.is_estimate)
        )
        if point.rank and best:
            ratio = (point.cycles or 0) / (best.cycles or 1)
            cells += [
                f"{ratio:.2f}\N{MULTIPLICATION SIGN}",
                f"{point.counters['bank_conflicts']:,}",
            ]
            rest = f'<td class="words">{html_text(point.bound)}</td>{_bar(point, causes, longest)}'
        else:
            sort = "invalid" if point.error else "failed" if point.failure else "unranked"
            reason = point.error or point.failure or point.objection
            rest = f'<td colspan="4" class="words {sort}"><b>{sort}</b> {html_text(reason)}</td>'
        rows.append(f"<tr>{''.join(f'<td>{html_text(cell)}</td>' for cell in cells)}{rest}</tr>")
    return rows


def _bar(point: Point, causes: Sequence[str], longest: int | None) -> str:
    """`longest` is the cycles of a bar that fills its cell. With None, every bar does."""
    shares = _shares(point)
    parts = "".join(
        f'<i style="flex:{1000 * shares[cause]:.0f};background:{wording.colour(cause)}" '
        f'title="{html_text(wording.label(cause))}: {shares[cause]:.0%}"></i>'
        for cause in causes
        if cause in shares
    )
    width = (point.cycles or 0) / longest if longest else 1
    return f'<td class="bar"><div style="width:{width:.2%}">{parts}</div></td>'
