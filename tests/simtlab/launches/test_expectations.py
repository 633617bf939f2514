import numpy as np
import pytest

import simtlab
from tests.support.launch_files import COPY, write_launch
from tests.support.outside import shared_path

RACE = """kernel void copy(global const int *in, global int *out) {
    out[0] = in[get_global_id(0)];
}"""


def judge(folder, buffer, expected, **tolerances):
    expect = {"buffers": {"a": expected}, **tolerances}
    args = [{"name": "a", **buffer}]
    path = write_launch(folder, "kernel void copy(global void *a) {}", args=args, expect=expect)
    result = simtlab.load_launch(path).run(check=False, timing=False)
    [expectation] = result.expectations
    assert result.passed == expectation.met
    return expectation


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "tolerances", "met"),
    [
        ("float32", [0.1], [0.1], {}, True),
        ("float32", [1.0000001], [1], {}, False),
        ("float32", [1.0000001], [1], {"rtol": 1e-6}, True),
        ("float32", [1e-9], [0], {"rtol": 0.5}, False),
        ("float32", [1e-9], [0], {"atol": 1e-8}, True),
        ("float32", ["nan", "inf"], ["nan", "inf"], {}, True),
        ("float32", ["nan"], [1], {"atol": 1e30}, False),
        ("float16", [65504], ["inf"], {"rtol": 0.5}, False),
        ("int64", [2**62 + 1], [2**62], {"rtol": 1e-6}, False),
        ("int64", [2**62 + 2], [2**62], {"atol": 1}, False),
        ("uint8", [4, 6], [5, 5], {"atol": 1}, True),
        ("uint8", [0], [255], {"atol": 1}, False),
        ("int32", [7, 7], 7, {}, True),
        ("int32", [0, 1, 2], {"fill": "iota"}, {}, True),
        ("int32", [1], {"dtype": "float32", "data": [1.5]}, {}, False),
        ("float32", [1], {"data": [2], "atol": 1}, {"atol": 0}, True),
        ("uint8", [0, 0, 128, 63], {"dtype": "float32", "data": [1]}, {}, True),
    ],
)
def test_values_are_compared(tmp_path, dtype, actual, expected, tolerances, met):
    assert judge(tmp_path, {"dtype": dtype, "data": actual}, expected, **tolerances).met == met


def test_mismatches_are_counted_and_located(tmp_path):
    expected = np.zeros((600, 600), np.int16)
    expected[1, 2], expected[599, 590:] = 5, -1
    np.save(tmp_path / "a.npy", expected)
    verdict = judge(tmp_path, {"dtype": "int16", "count": 360_000}, "a.npy")
    assert verdict.message == "a: 11 of 360,000 differ"
    assert verdict.mismatches[:2] == ("a[1][2] is 0, expected 5", "a[599][590] is 0, expected -1")
    assert len(verdict.mismatches) == 5


def test_records_are_compared_by_member(tmp_path):
    records = np.zeros(2, np.dtype([("tag", "u1"), ("xy", "f4", 2)], align=True))
    np.save(tmp_path / "expected.npy", records)
    records["xy"][1, 1] = 3
    np.save(tmp_path / "actual.npy", records)
    assert judge(tmp_path, {"file": "actual.npy"}, "expected.npy").message == "a: 1 of 2 differ"
    padded = {"dtype": "uint8", "data": [0, 9, 9, 9, *[0] * 20]}
    assert judge(tmp_path, padded, "expected.npy").met


@pytest.mark.parametrize(
    ("findings", "passed"),
    [
        ([], False),
        ([{"kind": "data-race"}], True),
        ([{"kind": "data-race", "lines": [1, 2]}], True),
        ([{"kind": "data-race", "lines": [3]}], False),
        ([{"kind": "misaligned"}], False),
        ([{"kind": "data-race"}, {"kind": "misaligned"}], False),
    ],
)
def test_exactly_the_expected_findings_pass(tmp_path, findings, passed):
    path = write_launch(tmp_path, RACE, expect={"findings": findings})
    assert simtlab.load_launch(path).run(timing=False).passed == passed


@pytest.mark.parametrize(
    ("code", "warnings", "passed"),
    [(COPY, [], True), (COPY, [{"kind": "overflow"}], False), (RACE, [], False)],
)
def test_listed_warnings_are_required_and_excuse_no_finding(tmp_path, code, warnings, passed):
    path = write_launch(tmp_path, code, expect={"warnings": warnings})
    assert simtlab.load_launch(path).run(timing=False).passed == passed


def test_a_finding_is_not_required_with_checks_off(tmp_path):
    path = write_launch(tmp_path, RACE, expect={"findings": [{"kind": "data-race"}]})
    assert simtlab.load_launch(path).run(check=False, timing=False).passed


def test_the_shared_cases_pass_as_they_are():
    paths = sorted(shared_path("cases").glob("*.json"))
    assert paths
    assert [path.name for path in paths if not simtlab.load_launch(path).run().passed] == []
