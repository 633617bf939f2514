"""Buffers that share bytes, or that plain pointers reach."""

import pytest

import simtlab
from simtlab.launches.reader import launch_from_data

SOURCE = """global int calls = 10;
kernel void k(global int *a, global int *b) { b[0] = a[1] + ++calls; }"""
WHOLE = {"dtype": "int32", "data": [1, 2, 3, 4]}
PART = {"within": "a", "dtype": "int32", "count": 2}


def load(folder, b, buffers=None):
    (folder / "k.cl").write_text(SOURCE)
    launch = {"args": [{"name": "a"}, {"name": "b", **b}]}
    head = {"source": "k.cl", "options": "-cl-std=CL2.0", "kernel": "k", "global": 1}
    buffers = {"a": WHOLE, **(buffers or {})}
    return launch_from_data({**head, "buffers": buffers, "launches": [launch, launch]}, folder)


def test_a_part_shares_its_bytes_and_a_variable_lasts(tmp_path):
    plan = load(tmp_path, {}, {"b": PART | {"offset": 4}})
    for _ in range(2):
        assert plan.run().buffers["a"].tolist() == [1, 2 + 11 + 12, 3, 4]


def test_a_pointer_reaches_the_buffer_at_its_address(tmp_path):
    plan = load(tmp_path, {"pointer": 4096 + 8}, {"c": WHOLE | {"address": 4096}})
    assert plan.run().buffers["c"].tolist() == [1, 2, 2 + 12, 4]


@pytest.mark.parametrize(
    ("buffers", "words"),
    [
        ({"b": PART | {"offset": 12}}, "ends at byte 20 of 'a', which has 16"),
        ({"b": PART | {"within": "b"}}, "an earlier buffer"),
        ({"b": PART | {"fill": 1}}, "does not go with 'within'"),
        ({"b": PART | {"strides": [4]}}, "is for an image"),
        ({"b": WHOLE | {"offset": 4}}, "goes only with 'within'"),
        ({"b": WHOLE | {"freed": True}}, "goes only with 'address'"),
        ({"b": WHOLE | {"address": 1 << 47}}, "below 0x8000"),
        ({"b": WHOLE | {"address": 64}, "c": WHOLE | {"address": 72}}, "no gap"),
    ],
)
def test_mistakes(tmp_path, buffers, words):
    with pytest.raises(simtlab.LaunchError, match=words):
        load(tmp_path, {}, buffers)
