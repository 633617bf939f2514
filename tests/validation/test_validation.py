"""Holds the figures of docs/validation.md. They are deterministic, and move only with the model.

Each limit is the published figure, rounded up. The largest sets take minutes, so of those only the
registers and a few launches are held here.
"""

import math
import xml.dom.minidom
from statistics import mean

import pytest

import simtlab
from simtlab.program import find_kernel
from simtlab.simulator.timing.plan.planner import make_plan, register_limit
from tests.validation import launches
from tests.validation.accesses import compare_accesses
from tests.validation.orders import compare_myriad
from tests.validation.plot import draw


@pytest.fixture(scope="module")
def vortex():
    return list(launches.compare_vortex())


def test_passes_and_sectors_are_exact():
    assert [(row, count) for row, count in compare_accesses() if count != row["count"]] == []


def test_vortex(vortex):
    assert launches.mean_error(vortex, "warp_instructions") <= 0.012
    assert launches.mean_error(vortex) <= 0.064
    assert abs(launches.worst_error(vortex)) <= 0.32
    assert launches.misordered(vortex) == []


@pytest.mark.parametrize(("name", "limit"), [("variants", 0.056), ("further", 0.083)])
def test_hopper_cycles_and_order(name, limit):
    rows = list(launches.compare_gpu(name))
    assert launches.mean_error(rows) <= limit
    assert launches.clear_pairs(rows)
    assert launches.misordered(rows) == []


def test_the_registers_of_the_tuned_kernels():
    machine, (rows, folder) = simtlab.load_machine("hopper"), launches.gpu_rows("tuned")
    errors = []
    for row in rows[::3]:
        program = simtlab.compile_file(folder / row["source"], row["options"], machine)
        limit = register_limit(machine, math.prod(row["local"]))
        plan = make_plan(find_kernel(program, row["kernel"]), machine, limit)
        errors.append(abs(plan.allocation.registers / row["registers"] - 1))
    assert mean(errors) <= 0.15


def test_the_best_tiling_and_the_sub_group_operations():
    def is_wanted(row):
        is_best = row["family"] == "gemm" and row["cycles"] == 52364
        return is_best or row["source"] == "sub_groups.cl"

    rows = list(launches.compare_gpu("tuned", is_wanted))
    assert len(rows) == 7
    assert launches.mean_error(rows) <= 0.10
    assert launches.mean_error(rows, "loads") <= 0.01


def test_myriad_order():
    assert [order for order in compare_myriad() if order.ratio < order.least_ratio] == []


def test_the_plot_has_a_point_for_each_launch(vortex):
    document = xml.dom.minidom.parseString(draw({"Vortex": (vortex, 0.15)}))
    titles = [title.firstChild.data for title in document.getElementsByTagName("title")]
    assert [title.split(":")[0] for title in titles[:-2]] == [each.name for each in vortex]
