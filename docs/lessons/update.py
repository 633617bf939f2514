"""Makes the lessons' tables, notebook and pictures again, from runs of their examples.

    python docs/lessons/update.py [--no-pictures] [PAGE ...]

A table whose first heading is `simtlab run` is its own recipe: the first cell of each row holds
the command's arguments, and the other headings name what to fill in. Pictures need the `dev` extra
and Chromium.
"""

import argparse
import contextlib
import io
import json
import re
import runpy
import shlex
from pathlib import Path
from typing import NamedTuple

from simtlab.cli import main as run_command

FOLDER = Path(__file__).parent
TABLE = re.compile(r"^\| `simtlab run` \|.*\n(?:\|.*\n)+", re.MULTILINE)
PICTURE = re.compile(r"\(pictures/(\w+)\.png\)")
WIDTH = 1200  # Of the browser's window, whose height is each picture's own


class Picture(NamedTuple):
    link: str
    panel: str
    height: int
    against: str | None = None
    access: str | None = None


# Each is named after the example that it shows.
PICTURES = {
    "add_strided": Picture("view=memory&line=12", "access", 720),
    "add_coalesced": Picture("view=memory&line=12", "access", 330),
    "transpose_conflicts": Picture("view=memory", "access", 720, access="tile[x][y]"),
    "transpose_padded": Picture("view=memory", "access", 320, access="tile[x][y]"),
    "broadcast_hopper": Picture("view=memory&line=19", "access", 320),
    "broadcast_vortex": Picture("view=memory&line=19", "access", 720),
    "branch_by_lane": Picture("view=divergence", "mask", 640),
    "reduce_interleaved": Picture("view=divergence&line=17", "mask", 640),
    "scan_naive": Picture("view=compare", "compare", 1222, "scan_blocked"),
    "matmul_naive": Picture("view=compare", "compare", 1105, "matmul_tiled"),
    "ladder_tiles": Picture("view=compare", "compare", 1222, "ladder_blocks"),
    "reduce_sequential": Picture("view=compare", "compare", 1222, "reduce_shuffles"),
    "occupancy_low": Picture("view=timeline", "timeline", 380),
    "occupancy_high": Picture("view=timeline", "timeline", 640),
    "dma_single_buffer": Picture("view=timeline", "timeline", 560),
    "dma_double_buffer": Picture("view=timeline", "timeline", 560),
    "dense_scalar": Picture("view=compare", "compare", 1120, "dense_half8"),
    "race_hidden": Picture("view=source&line=16", "source", 480),
}

# The causes that a table may show, as a share of all cycles
WAITS = {"Waiting for DMA": "dma_wait", "Waiting for misses": "cache_miss"}


def cell(heading, result):
    counters = result["counters"]
    if heading == "Modelled cycles":
        return f"{result['cycles']:,}"
    if heading == "Active lanes":
        return f"{counters['lane_instructions'] / counters['warp_instructions']:.1f}"
    if heading in WAITS:
        lines = [line["cycles"] for line in result["lines"]]
        waited = sum(cycles.get(WAITS[heading], 0) for cycles in lines)
        return f"{waited / sum(sum(cycles.values()) for cycles in lines):.0%}"
    return f"{counters[heading.lower().replace(' ', '_')]:,}"


def run(arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = run_command(["run", *shlex.split(arguments), "--json"])
    if status:
        raise SystemExit(f"`simtlab run {arguments}` did not pass")
    return json.loads(output.getvalue())


def refill(table):
    top, rule, *rows = table[0].splitlines()
    headings = [heading.strip() for heading in top.split("|")[2:-1]]
    lines = [top, rule]
    for row in rows:
        arguments = row.split("`")[1]
        result = run(arguments)
        lines.append(f"| `{arguments}` | {' | '.join(cell(each, result) for each in headings)} |")
    return "\n".join(lines) + "\n"


def with_fresh_tables(text):
    return TABLE.sub(refill, text)


def take_pictures(examples):
    camera = runpy.run_path(FOLDER.parent / "images" / "screenshot.py")["camera"]
    with camera() as shoot, contextlib.redirect_stdout(io.StringIO()):
        for example in examples:
            link, panel, height, against, access = PICTURES[example]
            out = FOLDER / "pictures" / f"{example}.png"
            frame = {"panel": panel, "size": (WIDTH, height), "scale": 1}
            shoot(example, out, link, against=against, access=access, **frame)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="*", type=Path, metavar="PAGE", help="all, by default")
    parser.add_argument("--no-pictures", action="store_true")
    arguments = parser.parse_args()
    examples = []
    for page in arguments.pages or sorted(FOLDER.glob("*.md")):
        text = with_fresh_tables(page.read_text())
        page.write_text(text)
        examples += PICTURE.findall(text)
    runpy.run_path(FOLDER / "notebook.py", run_name="__main__")
    if not arguments.no_pictures:
        take_pictures(examples)


if __name__ == "__main__":
    main()
