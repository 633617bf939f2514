"""Which buffers may go to which pointers, and a program's own variables."""

import numpy as np
import pytest

import simtlab
from tests.support.launch_files import write_launch

FLOATS = {"dtype": "float32", "data": [1, 2, 3, 4]}
COUNTING = """
int calls = 10;
float weights[4] = {1, 1, 1, 1};
kernel void copy(global int *out) {
    atomic_inc(&calls);
    out[get_group_id(0)] = dot(vload4(0, weights), (float4)(1, 10, 100, 1000));
}"""


def copied(folder, given, **keys):
    args = [{"name": "in", **given}, {"name": "out", "dtype": "uint32", "count": 4}]
    return simtlab.load_launch(write_launch(folder, args=args, **keys)).run().buffers["out"]


@pytest.mark.parametrize(
    ("given", "keys"),
    [
        (FLOATS | {"bytes": True}, {}),
        ({"buffer": "floats", "bytes": True}, {"buffers": {"floats": FLOATS}}),
        ({"bytes": True}, {"buffers": {"in": FLOATS}}),
        ({}, {"buffers": {"in": FLOATS | {"bytes": True}}}),
        ({"file": "raw.bin"}, {}),
        ({"file": "raw.bin", "dtype": "float64"}, {}),
        (FLOATS, {"about": "Launch 12 of a host program."}),
    ],
)
def test_what_is_meant_as_bytes_goes_to_any_pointer(tmp_path, given, keys):
    (floats := np.float32(FLOATS["data"])).tofile(tmp_path / "raw.bin")
    assert copied(tmp_path, given, **keys).tobytes() == floats.tobytes()


@pytest.mark.parametrize(
    ("given", "keys"),
    [
        (FLOATS, {}),
        (FLOATS | {"bytes": False}, {}),
        ({"dtype": "int64", "count": 4}, {}),
        ({"buffer": "floats"}, {"buffers": {"floats": FLOATS}}),
    ],
)
def test_other_numbers_are_refused(tmp_path, given, keys):
    with pytest.raises(simtlab.LaunchError, match=r"args\[in\].* needs int32; .*bytes = true"):
        copied(tmp_path, given, **keys)


def test_a_program_keeps_its_variables_and_takes_values_for_them():
    program, out = simtlab.compile(COUNTING, "-cl-std=CL2.0"), np.zeros(2, np.int32)
    program.launch("copy", 2, 1, [out], symbols={"weights": [2, 3]})
    assert out.tolist() == [1132, 1132]
    calls = np.int32([100])
    program.launch("copy", 2, 1, [out], symbols={"calls": calls}, timing=False)
    assert (calls[0], out[0]) == (102, 1132)
    debugger = program.debug("copy", 2, 1, [out])
    assert [debugger.execute("run") and debugger.evaluate("calls") for _ in range(2)] == [104, 104]


@pytest.mark.parametrize(
    ("symbols", "cause"),
    [
        ({"weihgts": 1}, "did you mean 'weights'"),
        ({"weights": np.ones(2)}, "needs values of float32"),
        ({"weights": [1] * 5}, "too few for 20"),
        ({"calls": 1.5}, "cannot hold 1.5"),
        ({"calls": 1 << 40}, "cannot hold"),
        ({"calls": "1"}, "cannot hold"),
        ([1], "must be a dict"),
    ],
)
def test_a_value_that_does_not_fit_its_variable_is_refused(symbols, cause):
    program = simtlab.compile(COUNTING, "-cl-std=CL2.0")
    with pytest.raises(simtlab.LaunchError, match=cause):
        program.launch("copy", 1, 1, [np.zeros(1, np.int32)], symbols=symbols)


def test_a_launch_file_sets_and_checks_variables_afresh_for_each_run(tmp_path):
    launch = {"args": [{"name": "out"}], "grid": [3], "block": [1, 1]}
    path = write_launch(
        tmp_path,
        COUNTING,
        options="-cl-std=CL2.0",
        launches=[launch, launch],
        buffers={"out": {"dtype": "int32", "count": 3}},
        symbols={
            "weights": {"dtype": "float32", "data": [5]},
            "calls": {"dtype": "int32", "data": [1]},
        },
        expect={"buffers": {"out": 1115, "calls": 7}},
        **{"global": None},
    )
    file = simtlab.load_launch(path)
    assert file.run().passed and file.run().passed
