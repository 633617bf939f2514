"""The instructions that a loop's trip costs, against what a compiler emits for it."""

import json

import pytest

from tests.support.timing import cycles_per_trip, timed
from tests.validation.launches import OWN_MEASUREMENTS, gpu_rows, model


def instructions_per_trip(statement, machine, pragma="", setup="", finish=""):
    body = f"""float x = in[i], y = in[i + 1]; {setup}
    {pragma}
    for (int r = 0; r < n; r++) {{ {statement} }}
    out[i] = x + y {finish};"""
    items = 1 if machine == "myriad" else 4
    short, long = (timed(body, machine, items, n=n).counters for n in (64, 128))
    return (long["warp_instructions"] - short["warp_instructions"]) / 64


@pytest.mark.parametrize(
    ("statement", "machine", "pragma", "expected"),
    [
        ("x = x * y + y;", "vortex-mini", "", 1 + 2),  # An increment, and a branch that compares
        ("x = x * y; y = x + y;", "vortex-mini", "", 2 + 2),  # The product is needed apart.
        ("x = x * y + y;", "vortex-mini", "#pragma unroll 4", 1 + 2 / 4),
        ("x = x * y + y;", "myriad", "", 1 + 3),
        ("for (int c = 0; c < 3; c++) x = x * y + y;", "vortex-mini", "", 1 + 3 * 3 + 2),
    ],
)
def test_trips(statement, machine, pragma, expected):
    assert instructions_per_trip(statement, machine, pragma) == expected


@pytest.mark.parametrize(
    "kernel", ["one_chain", "four_chains", "polynomial_double", "hash_mask", "hash_modulo"]
)
def test_hopper_instructions_are_those_counted_on_an_h200(kernel):
    rows, folder = gpu_rows("textbook")
    (row,) = (each for each in rows if each["kernel"] == kernel)
    groups = row["global"][0] // row["local"][0]
    counted = model(row | {"global": row["local"]}, folder, "hopper").counters["warp_instructions"]
    assert counted * groups == pytest.approx(row["warp_instructions"], rel=0.12)


@pytest.mark.parametrize("function", ["fdiv", "sqrt", "exp", "sin", "pow", "erfc"])
def test_hopper_functions_take_what_they_took_on_an_h200(function):
    """In float and double, at the rate of a full core and with the latency of one warp."""
    for row in json.loads((OWN_MEASUREMENTS / "operations.json").read_text()):
        if row["family"] == function:
            one_core = {"global": [min(1024, row["global"][0])], "config": {"cores": 1}}
            cycles = model(row | one_core, OWN_MEASUREMENTS, "hopper").cycles
            assert cycles == pytest.approx(row["cycles"], rel=0.15)


def test_lanes_beyond_those_of_a_cycle_are_not_free():
    body = "float4 x = vload4(i, in); for (int r = 0; r < n; r++) x = x * x + x;"
    body += "out[i] = dot(x, x);"
    narrow, wide = (
        cycles_per_trip(body, "hopper", items=1024, cores=1, lanes=lanes) for lanes in (32, 64)
    )
    assert [narrow, wide] == pytest.approx(
        [4 * 1024 / 128] * 2, rel=0.25
    )  # An SM has 128 lanes for floats.


@pytest.mark.parametrize(
    ("header", "trips"),
    [
        ("int c = 7; c >= 0; c--", 8),
        ("int c = -2; c <= 2; c++", 5),
        ("int c = 0; c < 1; c++", 1),
        ("uint c = 0; c != 12; c += 4", 3),
    ],
)
def test_a_loop_of_constant_trips_costs_its_bodies_alone(header, trips):
    body = "float x = in[i]; %s x = x * x + x; out[i] = x;"
    once, looped = (timed(body % each, "hopper").counters for each in ("", f"for ({header})"))
    assert looped["warp_instructions"] - once["warp_instructions"] == trips - 1


@pytest.mark.parametrize(("machine", "expected"), [("vortex-mini", 4 + 2), ("myriad", 1 + 3)])
def test_a_vector_takes_an_instruction_for_each_register(machine, expected):
    options = {"setup": "float4 v = vload4(0, in);", "finish": "+ dot(v, v)"}
    assert instructions_per_trip("v = v * v;", machine, **options) == expected


def test_vortex_splits_and_joins_only_where_lanes_may_differ():
    uniform, varying, divergent = (
        timed(f"if ({test}) out[i] = 1;", "vortex-mini", 4, n=9).lines[2].counters
        for test in ("n > 5", "l < n", "l < 2")
    )
    # A compare, a split, a join and a copy, as in the listings; then the branch and the join again.
    assert varying["warp_instructions"] - uniform["warp_instructions"] == 4
    assert divergent["warp_instructions"] - varying["warp_instructions"] == 2
    assert (varying["divergent_branches"], divergent["divergent_branches"]) == (0, 1)


@pytest.mark.parametrize(
    ("machine", "length", "index", "is_in_memory"),
    [
        ("vortex", 8, "n", False),
        ("vortex", 8, "l & 7", True),
        ("vortex", 1024, "n", True),
        ("hopper", 8, "n", True),
        ("hopper", 1024, "3", False),
    ],
)
def test_private_arrays_stay_in_registers_when_they_can(machine, length, index, is_in_memory):
    timing = timed(
        f"float a[{length}]; a[3] = in[i]; out[i] = a[{index}];", machine, n=3, segment_bytes=32
    )
    spaces = {timing.sites[pc].space for pc in timing.worst_accesses.rows["pc"]}
    assert ("private" in spaces) == is_in_memory
    assert timing.counters["global_load_transactions"] == 4
