"""Measured launches, and the model's cycles for the same."""

import itertools
import json
import math
import shlex
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from simtlab.launches.building import Overrides
from simtlab.launches.reader import KEYS, launch_from_data
from tests.support.outside import shared_path

OWN_MEASUREMENTS = Path(__file__).parent / "h200"

# Two variants of a family that are closer than this may come out in either order.
CLEAR_GAP = 1.15
FIGURES = ("cycles", "warp_instructions", "registers")
SPACES = ("local", "global", "stack")
UNSEEN_SPACES = {"clustering.cl", "diffusion.cl", "scan.cl"}  # Nothing was fitted to these.
SEEN_SPACES = {path.name for path in OWN_MEASUREMENTS.glob("spaces/*.cl")} - UNSEEN_SPACES
# The file of each set's launches, here or in ../shared, and its sources if it is not all of that
GPU_SETS = {
    "variants": ("measured/hopper/variants.json", None),
    "further": ("launches.json", {"held_out.cl"}),
    "textbook": ("launches.json", {"textbook.cl"}),
    "probes": ("launches.json", {"probes.cl"}),
    "tuned": ("measured/hopper/tuned/launches.json", None),
    "spaces": ("spaces/launches.json", SEEN_SPACES),
    "unseen": ("spaces/launches.json", UNSEEN_SPACES),
}
TUNING_SPACES = {"gemm", *(Path(name).stem for name in SEEN_SPACES | UNSEEN_SPACES)}
HELD_OUT_SETS = {"unseen"}


class Comparison(NamedTuple):
    name: str
    family: str
    is_held_out: bool
    measured_figures: dict[str, int]
    modelled_figures: dict[str, int]

    @property
    def measured(self):
        return self.measured_figures["cycles"]

    @property
    def modelled(self):
        return self.modelled_figures["cycles"]

    @property
    def error(self):
        return self.error_in("cycles")

    def error_in(self, figure):
        """None if it was not measured, or was zero."""
        measured = self.measured_figures.get(figure)
        return self.modelled_figures[figure] / measured - 1 if measured else None


def mean_error(comparisons, figure="cycles"):
    errors = [error for each in comparisons if (error := each.error_in(figure)) is not None]
    return mean(map(abs, errors)) if errors else None


def worst_error(comparisons):
    return max((each.error for each in comparisons), key=abs)


def regret(members):
    """How much slower than the best of these is, on the hardware, the model's choice."""
    chosen = min(members, key=lambda each: each.modelled)
    return chosen.measured / min(each.measured for each in members) - 1


def clear_pairs(comparisons):
    """Each (faster, slower) of a family, by measurement."""
    return [
        (one, other)
        for one, other in itertools.permutations(comparisons, 2)
        if one.family == other.family and other.measured > CLEAR_GAP * one.measured
    ]


def misordered(comparisons):
    return [(a.name, b.name) for a, b in clear_pairs(comparisons) if a.modelled >= b.modelled]


def model(row, folder, machine, **settings):
    data = {key: value for key, value in row.items() if key in KEYS}
    overrides = Overrides(machine=machine, settings=row.get("config", {}) | settings)
    return launch_from_data(data, folder, overrides).run(check=False)


def compare_vortex(is_wanted=lambda row: True, **settings):
    path = shared_path("measured/vortex/launches.json")
    for row in filter(is_wanted, json.loads(path.read_text())):
        result = model(row, path.parent, "vortex-mini", **settings)
        shape = "x".join(map(str, row["config"].values()))
        # The empty kernel's one instruction, its return, is in the real kernel too.
        items, group = math.prod(row["global"]), math.prod(row["local"])
        warps = items // group * math.ceil(group / row["config"]["lanes"])
        instructions = row["warp_instructions"] - row["empty_warp_instructions"] + warps
        measured = {"cycles": row["cycles"], "warp_instructions": instructions}
        yield Comparison(
            f"{row['name']} {shape}",
            f"{row['kernel']} {shape}",
            False,
            measured,
            _figures(result),
        )


def gpu_rows(name):
    """The launches of one of GPU_SETS, and their folder."""
    place, sources = GPU_SETS[name]
    path = OWN_MEASUREMENTS / place if (OWN_MEASUREMENTS / place).exists() else shared_path(place)
    rows = json.loads(path.read_text())
    return [row for row in rows if not sources or row["source"] in sources], path.parent


def compare_gpu(name, is_wanted=lambda row: True, machine="hopper", **settings):
    rows, folder = gpu_rows(name)
    for row in filter(is_wanted, rows):
        measured = {key: row[key] for key in FIGURES if key in row}
        if "stack_load_instructions" in row:
            measured["loads"] = sum(row[f"{space}_load_instructions"] for space in SPACES)
        if machine == "h100":
            measured["cycles"] = row["h100_cycles"]
        values = ", ".join(str(arg["value"]) for arg in row["args"] if "value" in arg)
        macros = " ".join(
            each[2:] for each in shlex.split(row.get("options", "")) if each[:2] == "-D"
        )
        sizes = f"{math.prod(row['global'])}/{math.prod(row['local'])}"
        title = f"{row['kernel']} {macros}" if macros else f"{row['kernel']}({values}) {sizes}"
        modelled = _figures(model(row, folder, machine, **settings))
        yield Comparison(title, row["family"], name in HELD_OUT_SETS, measured, modelled)


def _figures(result):
    (timing,) = result.timings
    counts = dict(zip(timing.counters, timing.pc_counters.sum(axis=0).tolist(), strict=True))
    return {
        "cycles": result.cycles,
        "warp_instructions": counts["warp_instructions"],
        "registers": result.occupancy["registers"],
        "loads": sum(counts[f"{space}_loads"] for space in SPACES),
    }
