"""Cycles against one axis of a sweep, as SVG."""

import math
from collections.abc import Callable, Sequence
from html import escape

from simtlab.base.text import printable
from simtlab.sweeps.results import Point, describe, spell
from simtlab.traces.wording import spell_cycles

WIDTH, HEIGHT = 420, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 6, 12, 46
# Okabe and Ito's colours. With more lines than these, only the best is picked out.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c7a1e", "#7a68c4")
_FAINT = "#9aa3af"
_MOST_LINES = 300
_LOGARITHMIC_FROM = 20  # The ratio of the most cycles to the fewest
_CHARACTER_WIDTH = 7


def html_text(text: object) -> str:
    return escape(printable(str(text)))


def render_plot(points: Sequence[Point], axis: str, others: Sequence[str]) -> str:
    """A figure with one line for each combination of the `others`. Some point must have run."""
    values = list(dict.fromkeys(spell(point.parameters[axis]) for point in points))
    is_numeric = all(not isinstance(point.parameters[axis], str | bool) for point in points)
    if is_numeric:
        values.sort(key=float)
    slot = (WIDTH - _LEFT - _RIGHT) / len(values)
    xs = {value: _LEFT + (index + 0.5) * slot for index, value in enumerate(values)}
    ticks, y_of = _scale([point.cycles for point in points if point.cycles is not None])

    lines: dict[str, list[Point]] = {}
    for point in points:
        lines.setdefault(describe({name: point.parameters[name] for name in others}), []).append(
            point
        )
    colours = _colours(lines)
    marks = [
        _line(
            sorted(lines[name], key=lambda p: xs[spell(p.parameters[axis])]), axis, xs, y_of, colour
        )
        for name, colour in colours.items()
    ]
    legend = "".join(
        f'<li><i style="background:{colour}"></i>{html_text(name)}</li>'
        for name, colour in colours.items()
        if name and colour != _FAINT
    )
    if _FAINT in colours.values():
        legend += f'<li><i style="background:{_FAINT}"></i>the other combinations</li>'
    scale = " (log scale)" if ticks[0] else ""
    return (
        f"<figure><figcaption>Modelled cycles{scale} by <b>{html_text(axis)}</b></figcaption>"
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'aria-label="Modelled cycles by {html_text(axis)}">'
        f"{_frame(axis, xs, slot, ticks, y_of)}{''.join(marks)}</svg>"
        f'<ul class="legend">{legend}</ul></figure>'
    )


def _colours(lines: dict[str, list[Point]]) -> dict[str, str]:
    """The lines to draw, from back to front."""
    drawn = [name for name, points in lines.items() if any(p.error is None for p in points)]
    if len(drawn) <= len(_COLOURS):
        return dict(zip(drawn, _COLOURS, strict=False))
    best, *rest = sorted(drawn, key=lambda name: min(p.rank or math.inf for p in lines[name]))
    return dict.fromkeys(rest[:_MOST_LINES], _FAINT) | {best: _COLOURS[0]}


def _scale(cycles: Sequence[int]) -> tuple[list[int], Callable[[float], float]]:
    """The ticks, and the height at which a number of cycles is drawn."""
    least, most = max(min(cycles), 1), max(*cycles, 1)
    round_numbers = [digit * 10**power for power in range(20) for digit in (1, 2, 5)]
    measure: Callable[[float], float]
    if most / least < _LOGARITHMIC_FROM:
        step = next(each for each in round_numbers if 6 * each >= most)
        ticks, measure = list(range(0, most + step, step)), float
    else:
        stops = round_numbers[::3] if most / least > 500 else round_numbers
        low, high = max(n for n in stops if n <= least), min(n for n in stops if n >= most)
        ticks, measure = [n for n in stops if low <= n <= high], math.log

    def y_of(count: float) -> float:
        bottom, top = measure(ticks[0]), measure(ticks[-1])
        fraction = (measure(max(count, ticks[0])) - bottom) / (top - bottom)
        return round(HEIGHT - _BOTTOM - fraction * (HEIGHT - _BOTTOM - _TOP), 1)

    return ticks, y_of


def _abbreviate(count: int) -> str:
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count >= size:
            return f"{count / size:g}{suffix}"
    return str(count)


def _frame(
    axis: str, xs: dict[str, float], slot: float, ticks: list[int], y_of: Callable[[float], float]
) -> str:
    parts = [
        f'<path class="rule" d="M{_LEFT} {y_of(tick)}H{WIDTH - _RIGHT}"/>'
        f'<text class="y" x="{_LEFT - 8}" y="{y_of(tick) + 4}">{_abbreviate(tick)}</text>'
        for tick in ticks
    ]
    longest = min(max(map(len, xs)), 14)
    every = math.ceil((longest + 1) * _CHARACTER_WIDTH / slot)  # So that labels do not collide
    for value, x in list(xs.items())[::every]:
        shown = value if len(value) <= longest else f"\N{HORIZONTAL ELLIPSIS}{value[1 - longest :]}"
        parts.append(f'<text x="{x:.1f}" y="{HEIGHT - _BOTTOM + 20}">{html_text(shown)}</text>')
    middle = (_LEFT + WIDTH - _RIGHT) / 2
    return "".join([*parts, f'<text x="{middle}" y="{HEIGHT - 5}">{html_text(axis)}</text>'])


def _line(
    points: Sequence[Point],
    axis: str,
    xs: dict[str, float],
    y_of: Callable[[float], float],
    colour: str,
) -> str:
    """The line joins neighbours that have a rank. A point with none is a cross."""
    path, marks, is_joined = "", [], False
    for point in points:
        if point.cycles is not None:
            x, y = round(xs[spell(point.parameters[axis])], 1), y_of(point.cycles)
            fault = point.failure or point.objection or ""
            cycles = spell_cycles(point.cycles, point.is_estimate)
            tip = f"{describe(point.parameters)}: {cycles} cycles. {fault}"
            marks.append(f"<g><title>{html_text(tip.strip())}</title>{_mark(point, x, y)}</g>")
            path += f"{'L' if is_joined else 'M'}{x} {y}" * bool(point.rank)
        is_joined = bool(point.rank)
    kind = "series faint" if colour == _FAINT else "series"
    return f'<g class="{kind}" style="color:{colour}"><path d="{path}"/>{"".join(marks)}</g>'


def _mark(point: Point, x: float, y: float) -> str:
    if not point.rank:
        return f'<path d="M{x - 4:.1f} {y - 4:.1f}l8 8m0 -8l-8 8"/>'
    ring = f'<circle class="best" cx="{x}" cy="{y}" r="8"/>' * (point.rank == 1)
    return f'{ring}<circle cx="{x}" cy="{y}" r="4"/>'
