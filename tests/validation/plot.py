"""Modelled against measured cycles, as an SVG with a panel for each machine."""

import math
from html import escape

SIDE, MARGIN, TOP = 300, 62, 40
LOWEST, HIGHEST = 3_000, 400_000
TICKS = {10_000: "10k", 30_000: "30k", 100_000: "100k", 300_000: "300k"}
TUNED, HELD_OUT = "#0072b2", "#d55e00"


def draw(panels):
    """`panels` maps a title to its comparisons and the error that is allowed."""
    width, height = len(panels) * (SIDE + MARGIN) + 20, TOP + SIDE + 76
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="12" text-anchor="middle" fill="#222">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    for index, (title, (comparisons, allowed)) in enumerate(panels.items()):
        parts.append(f'<g transform="translate({MARGIN + index * (SIDE + MARGIN)} {TOP})">')
        parts += [*_axes(title, allowed), *map(_point, comparisons), "</g>"]
    for x, is_held_out, label in ((-130, False, "seen while tuning"), (30, True, "held out")):
        x += width / 2
        parts.append(_marker(x, height - 16, is_held_out, label))
        parts.append(f'<text x="{x + 10}" y="{height - 12}" text-anchor="start">{label}</text>')
    return "\n".join([*parts, "</svg>\n"])


def _along(cycles):
    return round(SIDE * math.log(cycles / LOWEST) / math.log(HIGHEST / LOWEST), 1)


def _axes(title, allowed):
    above, below = _along(LOWEST * (1 + allowed)), -_along(LOWEST * (1 - allowed))
    band = f"0,{SIDE} 0,{SIDE - above} {SIDE - above},0 {SIDE},0 {SIDE},{below} {below},{SIDE}"
    yield f'<text x="{SIDE / 2}" y="-14" font-size="14">{title} (band: {allowed:.0%})</text>'
    yield f'<polygon points="{band}" fill="#e8e8e8"/>'
    yield f'<path d="M0 {SIDE}L{SIDE} 0M0 0V{SIDE}H{SIDE}" fill="none" stroke="#777"/>'
    for cycles, label in TICKS.items():
        at = _along(cycles)
        yield f'<path d="M{at} {SIDE}v4M0 {SIDE - at:.1f}h-4" stroke="#777"/>'
        yield f'<text x="{at}" y="{SIDE + 17}">{label}</text>'
        yield f'<text x="-7" y="{SIDE - at + 4:.1f}" text-anchor="end">{label}</text>'
    yield f'<text x="{SIDE / 2}" y="{SIDE + 36}">measured cycles</text>'
    yield f'<text transform="translate(-44 {SIDE / 2}) rotate(-90)">modelled cycles</text>'


def _point(comparison):
    x, y = _along(comparison.measured), round(SIDE - _along(comparison.modelled), 1)
    return _marker(x, y, comparison.is_held_out, f"{comparison.name}: {comparison.error:+.0%}")


def _marker(x, y, is_held_out, label):
    paint = f'fill="none" stroke="{HELD_OUT}"' if is_held_out else f'fill="{TUNED}" opacity="0.7"'
    return f'<circle cx="{x}" cy="{y}" r="3.5" {paint}><title>{escape(label)}</title></circle>'
