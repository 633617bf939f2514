"""Holds the figures of docs/validation.md. They are deterministic, and move only with the model."""

import xml.dom.minidom

import pytest

from tests.validation import launches
from tests.validation.accesses import compare_accesses
from tests.validation.orders import compare_myriad
from tests.validation.plot import draw


@pytest.fixture(scope="module")
def vortex():
    return list(launches.compare_vortex())


def test_passes_and_sectors_are_exact():
    assert [(row, count) for row, count in compare_accesses() if count != row["count"]] == []


def test_vortex_instruction_counts_are_those_of_compiled_code(vortex):
    assert launches.mean_error(vortex, "warp_instructions") <= 0.05


@pytest.mark.parametrize("is_held_out", [False, True])
def test_vortex_cycles(vortex, is_held_out):
    rows = [each for each in vortex if each.is_held_out == is_held_out]
    assert launches.mean_error(rows) <= 0.10


@pytest.mark.parametrize(
    ("name", "limit"),
    [("variants", 0.12), ("further", 0.18)],
)
def test_hopper_cycles_and_order(name, limit):
    rows = list(launches.compare_gpu(name))
    assert launches.mean_error(rows) <= limit
    assert launches.clear_pairs(rows)
    assert launches.misordered(rows) == []


def test_myriad_order():
    assert [order for order in compare_myriad() if order.ratio < order.least_ratio] == []


def test_the_plot_has_a_point_for_each_launch(vortex):
    document = xml.dom.minidom.parseString(draw({"Vortex": (vortex, 0.15)}))
    titles = [title.firstChild.data for title in document.getElementsByTagName("title")]
    assert [title.split(":")[0] for title in titles[:-2]] == [each.name for each in vortex]
