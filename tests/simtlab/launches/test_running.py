import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

import simtlab
from simtlab.launches.building import Overrides
from simtlab.launches.reader import KEYS, launch_from_data
from tests.support.launch_files import write_launch, write_transpose
from tests.support.outside import shared_path

FIXTURES = Path(__file__).parent / "fixtures"

TWO_STEPS = """
kernel void fill(global int *data, int n) {
    if (get_global_id(0) < n) data[get_global_id(0)] = 1;
}
kernel void count(global const int *data, global int *out) {
    if (data[get_global_id(0)] > 0) atomic_inc(out);
}
"""


def test_format_1_in_toml_and_json(tmp_path):
    data = tomllib.loads((FIXTURES / "format1.toml").read_text())
    (tmp_path / "same.json").write_text(json.dumps(data | {"source": str(FIXTURES / "format1.cl")}))
    for path in (FIXTURES / "format1.toml", tmp_path / "same.json"):
        launch = simtlab.load_launch(path)
        result = launch.run()
        assert result.buffers["scaled"].tolist() == [10, 11, 12, 13]
        assert result.buffers["sum"].tolist() == [46]
        assert result.passed
        assert (launch.machine.name, launch.machine.lanes) == ("vortex-mini", 2)
        assert [each.kernel for each in result.launches] == ["scale", "total"]
        assert result.cycles == sum(each.cycles for each in result.launches)


def test_a_parameter_changes_all_that_follows_it():
    launch = simtlab.load_launch(FIXTURES / "format1.toml", parameters={"FACTOR": np.int64(4)})
    result = launch.run(timing=False)
    assert result.buffers["scaled"].tolist() == [20, 22, 24, 26]
    assert not result.passed


def test_parameters_may_come_in_any_order(tmp_path):
    path = write_launch(tmp_path, parameters={"A": "B * C", "B": "C / 2", "C": 6})
    assert simtlab.load_launch(path).parameters == {"A": 18, "B": 3, "C": 6}


def test_a_macro_sets_the_parameter_of_its_name(tmp_path):
    launch = simtlab.load_launch(write_transpose(tmp_path), options="-D TILE=4", machine="hopper")
    assert launch.parameters == {"N": 64, "TILE": 4}
    assert launch.machine.name == "hopper"
    assert launch.run(timing=False).passed


def test_each_run_starts_from_fresh_buffers(tmp_path):
    args = [{"name": "a", "dtype": "int32", "data": [1, 2, 3, 4]}]
    code = "kernel void copy(global int *a) { a[get_global_id(0)] *= 2; }"
    launch = simtlab.load_launch(write_launch(tmp_path, code, args=args))
    first, second = launch.run(timing=False), launch.run(timing=False)
    assert first.buffers["a"].tolist() == second.buffers["a"].tolist() == [2, 4, 6, 8]
    assert launch.inputs()["a"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(("filled", "kinds"), [(4, []), (3, ["uninitialized"])])
def test_whether_a_byte_was_written_carries_to_the_next_launch(tmp_path, filled, kinds):
    data = {"name": "data", "dtype": "int32", "count": 4, "uninitialized": True}
    launches = [
        {"kernel": "fill", "args": [data, {"name": "n", "value": filled}]},
        {
            "kernel": "count",
            "args": [{"name": "data"}, {"name": "out", "dtype": "int", "count": 1}],
        },
    ]
    path = write_launch(tmp_path, TWO_STEPS, launches=launches)
    result = simtlab.load_launch(path).run(timing=False)
    assert [finding.kind for finding in result.launches[1].findings] == kinds
    assert result.buffers["out"].tolist() == [filled]


def test_max_steps_comes_from_the_file_unless_given(tmp_path):
    code = "kernel void copy(global int *a) { for (int i = 0; i < 500; i++) atomic_inc(a); }"
    args = [{"name": "a", "dtype": "int32", "count": 1}]
    launch = simtlab.load_launch(write_launch(tmp_path, code, args=args, max_steps=100))
    assert [finding.kind for finding in launch.run(timing=False).findings] == ["step-limit"]
    assert launch.run(timing=False, max_steps=None).buffers["a"].tolist() == [2000]


def test_an_image_passes_from_launch_to_launch(tmp_path):
    code = """
    kernel void paint(write_only image2d_t canvas) {
        int x = get_global_id(0);
        write_imagef(canvas, (int2)(x, 0), (float4)(x / 3.0f, 0, 0, 1));
    }
    kernel void look(read_only image2d_t canvas, sampler_t sampler, global float *red) {
        int x = get_global_id(0);
        red[x] = read_imagef(canvas, sampler, (int2)(x + 1, 0)).x;
    }
    """
    layout = {"order": "BGRA", "channel_type": "UNORM_INT8"}
    canvas = {"name": "canvas", "dtype": "uint8", "shape": [1, 4, 4], "image": layout}
    sampler = {"name": "sampler", "sampler": {"addressing": "clamp"}}
    red = {"name": "red", "dtype": "float32", "count": 4}
    launches = [
        {"kernel": "paint", "args": [canvas]},
        {"kernel": "look", "args": [{"name": "canvas"}, sampler, red]},
    ]
    result = simtlab.load_launch(write_launch(tmp_path, code, launches=launches)).run(timing=False)
    assert result.buffers["canvas"][0, :, 2].tolist() == [0, 85, 170, 255]
    np.testing.assert_allclose(result.buffers["red"], [1 / 3, 2 / 3, 1, 0], rtol=1e-6)


def test_a_machine_may_be_a_file_beside_the_launch(tmp_path):
    (tmp_path / "mine.toml").write_text('base = "vortex-mini"\nwarps = 2\n')
    assert simtlab.load_launch(write_launch(tmp_path, machine="mine.toml")).machine.warps == 2


def test_a_file_as_windows_saves_it(tmp_path):
    path = write_transpose(tmp_path)
    (tmp_path / "in.npy").rename(tmp_path / "include" / "in.npy")
    text = path.read_text().replace('"in.npy"', r"'include\in.npy'").replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-16"))
    assert simtlab.load_launch(path).run(timing=False).passed


@pytest.mark.parametrize("table", ["vortex/launches.json", "hopper/variants.json"])
def test_measured_rows_are_launches(table):
    path = shared_path(f"measured/{table}")
    row = json.loads(path.read_text())[0]
    data = {key: value for key, value in row.items() if key in KEYS}
    launch = launch_from_data(data, path.parent, Overrides("vortex-mini", {"lanes": 8}))
    counts = {each["name"]: each["count"] for each in row["args"] if "count" in each}
    assert {name: array.size for name, array in launch.inputs().items()} == counts
    assert launch.machine.lanes == 8
