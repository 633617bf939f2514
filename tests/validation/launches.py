"""Measured launches, and the model's cycles for the same."""

import itertools
import json
import math
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from simtlab.launches.building import Overrides
from simtlab.launches.reader import KEYS, launch_from_data
from tests.support.outside import shared_path

OWN_MEASUREMENTS = Path(__file__).parent / "h200"

# These Vortex rows played no part in tuning: all of these kernels, and all on several cores.
HELD_OUT_KERNELS = {
    "alu_independent",
    "barrier_loop",
    "fdiv_sqrt_chain",
    "gmem_store",
    "matmul_tiled",
    "transpose_tiled",
}
# Two variants of a family that are closer than this may come out in either order.
CLEAR_GAP = 1.15
# The most that the mean error may be
VORTEX_LIMIT, HOPPER_LIMIT = 0.15, 0.30


class Comparison(NamedTuple):
    name: str
    family: str
    is_held_out: bool
    measured: int
    modelled: int
    measured_instructions: int | None
    modelled_instructions: int

    @property
    def error(self):
        return self.modelled / self.measured - 1

    @property
    def instruction_error(self):
        return self.modelled_instructions / self.measured_instructions - 1


def mean_instruction_error(comparisons):
    return mean(abs(each.instruction_error) for each in comparisons)


def mean_error(comparisons):
    return mean(abs(each.error) for each in comparisons)


def clear_pairs(comparisons):
    """Each (faster, slower) of a family, by measurement."""
    return [
        (one, other)
        for one, other in itertools.permutations(comparisons, 2)
        if one.family == other.family and other.measured > CLEAR_GAP * one.measured
    ]


def misordered(comparisons):
    return [(a.name, b.name) for a, b in clear_pairs(comparisons) if a.modelled >= b.modelled]


def model(row, folder, machine):
    data = {key: value for key, value in row.items() if key in KEYS}
    overrides = Overrides(machine=machine, settings=row.get("config", {}))
    return launch_from_data(data, folder, overrides).run(check=False)


def compare_vortex():
    path = shared_path("measured/vortex/launches.json")
    for row in json.loads(path.read_text()):
        result = model(row, path.parent, "vortex-mini")
        shape = "x".join(map(str, row["config"].values()))
        is_held_out = row["kernel"] in HELD_OUT_KERNELS or row["config"]["cores"] > 1
        # The empty kernel's one instruction, its return, is in the real kernel too.
        launch = result.records[0]
        items, group = math.prod(launch.global_size), math.prod(launch.local_size)
        warps = items // group * math.ceil(group / launch.machine.lanes)
        instructions = row["warp_instructions"] - row["empty_warp_instructions"] + warps
        name = f"{row['name']} {shape}"
        yield _comparison(row, result, name, row["kernel"], is_held_out, instructions)


def compare_hopper():
    return _compare_gpu(shared_path("measured/hopper/variants.json"), "variants.cl")


def compare_hopper_held_out():
    return _compare_gpu(OWN_MEASUREMENTS / "launches.json", "held_out.cl")


def compare_hopper_textbook():
    return _compare_gpu(OWN_MEASUREMENTS / "launches.json", "textbook.cl")


def compare_hopper_probes():
    return _compare_gpu(OWN_MEASUREMENTS / "launches.json", "probes.cl")


def _compare_gpu(path, source):
    for row in json.loads(path.read_text()):
        if row["source"] == source:
            result = model(row, path.parent, "hopper")
            values = ", ".join(str(arg["value"]) for arg in row["args"] if "value" in arg)
            name = f"{row['kernel']}({values}) {math.prod(row['global'])}/{math.prod(row['local'])}"
            is_held_out, instructions = source == "held_out.cl", row.get("warp_instructions")
            yield _comparison(row, result, name, row["family"], is_held_out, instructions)


def _comparison(row, result, name, family, is_held_out, instructions):
    modelled = result.counters["warp_instructions"]
    return Comparison(
        name, family, is_held_out, row["cycles"], result.cycles, instructions, modelled
    )
