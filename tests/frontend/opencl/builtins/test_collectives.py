"""Sub-group and work-group functions against numpy, on warps of several widths.

The group has 70 work-items, so its last warp is short on every width but one.
"""

from functools import cache

import numpy as np
import pytest

import simtlab
from tests.support.builtins import DTYPES, EXHAUSTIVE

GROUP, GROUPS = 70, 2
ITEMS = GROUP * GROUPS
TAKES_PART = np.arange(ITEMS) % 3 != 0  # As `i % 3` in a kernel

pytestmark = pytest.mark.parametrize("lanes", [1, 4, 32, 64])


@cache
def machine(lanes):
    return simtlab.load_machine("vortex", lanes=lanes, warps=128)


def launch(source, lanes, arguments, size=ITEMS, group=GROUP):
    program = simtlab.compile(source, "-cl-std=CL3.0", machine(lanes))
    return program.run("test", size, group, arguments, timing=False)


def evaluate(expressions, lanes, x, *, condition="1", result="ulong"):
    """Each expression of `x`, `i` and `lane`, for each work-item that meets the condition."""
    name = next(name for name, dtype in DTYPES.items() if dtype == x.dtype)
    stores = "".join(f"out[{n} * {ITEMS} + i] = {text};\n" for n, text in enumerate(expressions))
    source = f"""kernel void test(global {name} *xs, global {result} *out) {{
        uint i = get_global_id(0), lane = get_sub_group_local_id(), size = get_sub_group_size();
        {name} x = xs[i];
        if ({condition}) {{ {stores} }}
    }}"""
    out = np.zeros((len(expressions), ITEMS), DTYPES[result])
    assert launch(source, lanes, [x, out]).findings == []
    return dict(zip(expressions, out, strict=True))


def teams(size, members=None):
    """The work-items of each run of `size` in a group, perhaps only those among `members`."""
    runs = (
        np.arange(start, min(start + size, first + GROUP))
        for first in range(0, ITEMS, GROUP)
        for start in range(first, first + GROUP, size)
    )
    chosen = runs if members is None else (run[members[run]] for run in runs)
    return [run for run in chosen if len(run)]


def by_team(function, x, runs):
    expected = np.zeros(ITEMS, x.dtype)
    for run in runs:
        expected[run] = function(x[run])
    return expected


def check(expected, lanes, x, **options):
    actual = evaluate(expected, lanes, x, **options)
    for text, values in expected.items():
        np.testing.assert_array_equal(actual[text], values, err_msg=text)


def values_of(name):
    """Floats are powers of two, mostly near one, so that sums and products are exact."""
    random, dtype = np.random.default_rng(1), DTYPES[name]
    if dtype.kind == "f":
        return random.choice([-2, -1, -1, -0.5, 0.5, 1, 1, 2], ITEMS).astype(dtype)
    return random.integers(0, 256, ITEMS * dtype.itemsize, np.uint8).view(dtype) | 1


def operations(dtype):
    """For each name, numpy's function and the specification's identity."""
    if dtype.kind == "f":
        lowest, highest, bitwise = -np.inf, np.inf, {}
    else:
        lowest, highest = np.iinfo(dtype).min, np.iinfo(dtype).max
        ones = ~dtype.type(0)
        bitwise = {
            "and": (np.bitwise_and, ones),
            "or": (np.bitwise_or, 0),
            "xor": (np.bitwise_xor, 0),
        }
    basic = {"add": (np.add, 0), "min": (np.minimum, highest), "max": (np.maximum, lowest)}
    return basic | {"mul": (np.multiply, 1)} | bitwise


def scans(prefix, name, function, identity, x, runs):
    def inclusive(values):
        return function.accumulate(values, dtype=x.dtype)

    def exclusive(values):
        return np.insert(inclusive(values)[:-1], 0, identity)

    return {
        f"{prefix}_reduce_{name}(x)": by_team(lambda values: inclusive(values)[-1], x, runs),
        f"{prefix}_scan_inclusive_{name}(x)": by_team(inclusive, x, runs),
        f"{prefix}_scan_exclusive_{name}(x)": by_team(exclusive, x, runs),
    }


@pytest.mark.parametrize("type", DTYPES if EXHAUSTIVE else ["char", "int", "ulong", "float"])
def test_sub_group_reductions_and_scans(lanes, type):
    x, uniform, partial = values_of(type), {}, {}
    for name, (function, identity) in operations(x.dtype).items():
        if name in ("add", "min", "max"):
            uniform |= scans("sub_group", name, function, identity, x, teams(lanes))
        runs = teams(lanes, TAKES_PART)
        partial |= scans("sub_group_non_uniform", name, function, identity, x, runs)
        cluster = min(lanes, 4)
        clustered = scans("", name, function, identity, x, teams(cluster, TAKES_PART))
        partial[f"sub_group_clustered_reduce_{name}(x, {cluster})"] = clustered[
            f"_reduce_{name}(x)"
        ]
    check(uniform, lanes, x, result=type)
    check(partial, lanes, x, result=type, condition="i % 3")


@pytest.mark.parametrize(
    "type", ["int", "uint", "long", "ulong", "half", "float", "double"][:: 1 if EXHAUSTIVE else 5]
)
def test_work_group_reductions_and_scans(lanes, type):
    x, expected = values_of(type), {}
    for name, (function, identity) in operations(x.dtype).items():
        if EXHAUSTIVE or name in ("add", "min", "max"):
            expected |= scans("work_group", name, function, identity, x, teams(GROUP))
    expected["work_group_broadcast(x, 67)"] = by_team(lambda values: values[67], x, teams(GROUP))
    check(expected, lanes, x, result=type)


def test_every_work_item_gets_the_same_rounded_sum(lanes):
    x = np.random.default_rng(2).normal(0, 100, ITEMS).astype(np.float32)
    [sums] = evaluate(["work_group_reduce_add(x)"], lanes, x, result="float").values()
    for run in teams(GROUP):
        assert len(set(sums[run])) == 1
        assert sums[run[0]] == pytest.approx(x[run].sum(dtype=np.float64), abs=1e-2)


def test_ids_and_sizes(lanes):
    local, warps = np.arange(ITEMS) % GROUP, -(-GROUP // lanes)
    x = local.astype(np.uint32)
    expected = {
        "lane": local % lanes,
        "size": by_team(len, x, teams(lanes)),
        "get_sub_group_id()": local // lanes,
        "get_max_sub_group_size()": np.full(ITEMS, lanes),
        "get_num_sub_groups()": np.full(ITEMS, warps),
        "get_enqueued_num_sub_groups()": np.full(ITEMS, warps),
    }
    check(expected, lanes, x)


def test_shuffles(lanes):
    x, runs = values_of("uint"), teams(lanes)

    def moved(source_lanes):
        """A lane whose source is missing keeps its own value."""

        def move(values):
            own = np.arange(len(values))
            sources = source_lanes(own)
            return values[np.where((sources >= 0) & (sources < len(values)), sources, own)]

        return by_team(move, x, runs)

    expected = {
        "sub_group_broadcast(x, size - 1)": by_team(lambda values: values[-1], x, runs),
        "sub_group_broadcast((uint4)(0, x, 0, 0), 0).y": by_team(lambda v: v[0], x, runs),
        "sub_group_shuffle(x, size - 1 - lane)": by_team(np.flip, x, runs),
        "intel_sub_group_shuffle(x, size - 1 - lane)": by_team(np.flip, x, runs),
    }
    for call, is_valid, source_lanes in (
        ("sub_group_shuffle_xor(x, 3)", "(lane ^ 3) < size", lambda own: own ^ 3),
        ("intel_sub_group_shuffle_xor(x, 1)", "(lane ^ 1) < size", lambda own: own ^ 1),
        ("sub_group_shuffle_up(x, 2)", "lane >= 2", lambda own: own - 2),
        ("sub_group_shuffle_down(x, 1)", "lane + 1 < size", lambda own: own + 1),
    ):
        expected[f"({{ uint got = {call}; {is_valid} ? got : x; }})"] = moved(source_lanes)
    check(expected, lanes, x, result="uint")


def test_shuffles_that_wrap_around_whole_warps(lanes):
    x = values_of("uint")
    runs = [run for run in teams(lanes) if len(run) == lanes]
    cluster = min(lanes, 2)
    clusters = [part for run in runs for part in run.reshape(-1, cluster)]
    expected = {
        "sub_group_rotate(x, 3)": by_team(lambda v: np.roll(v, -3), x, runs),
        "sub_group_rotate(x, -1)": by_team(lambda v: np.roll(v, 1), x, runs),
        f"sub_group_clustered_rotate(x, 1, {cluster})": by_team(
            lambda v: np.roll(v, -1), x, clusters
        ),
        "intel_sub_group_shuffle_down(x, ~x, 1)": by_team(lambda v: [*v[1:], ~v[0]], x, runs),
        "intel_sub_group_shuffle_up((uint2)~x, (uint2)x, 1).y": by_team(
            lambda v: [~v[-1], *v[:-1]], x, runs
        ),
    }
    check(expected, lanes, x, result="uint", condition=f"size == {lanes}")


def test_votes(lanes):
    x = (np.arange(ITEMS) % 41 > 6).astype(np.int32) * 2
    everyone = {}
    for prefix, runs in (("sub_group", teams(lanes)), ("work_group", teams(GROUP))):
        for test, values in (("x", x), ("x + 1", x + 1), ("x & 1", x & 1)):
            everyone[f"{prefix}_all({test}) != 0"] = by_team(np.all, values, runs)
            everyone[f"{prefix}_any({test}) != 0"] = by_team(np.any, values, runs)
    check(everyone, lanes, x)

    runs = teams(lanes, TAKES_PART)
    some = {
        "sub_group_non_uniform_all(x) != 0": by_team(np.all, x, runs),
        "sub_group_non_uniform_any(x) != 0": by_team(np.any, x, runs),
        "sub_group_non_uniform_all_equal(x) != 0": by_team(lambda v: len(set(v)) == 1, x, runs),
        "sub_group_elect() != 0": by_team(lambda v: np.arange(len(v)) == 0, x, runs),
        "sub_group_broadcast_first(i)": by_team(min, np.arange(ITEMS), runs),
        "sub_group_non_uniform_broadcast(i, sub_group_broadcast_first(lane))": by_team(
            min, np.arange(ITEMS), runs
        ),
    }
    for name, identity in (("and", 1), ("or", 0), ("xor", 0)):
        function = getattr(np, f"bitwise_{name}")
        some |= scans("sub_group_non_uniform", f"logical_{name}", function, identity, x // 2, runs)
    check(some, lanes, x, condition="i % 3")


def test_ballots(lanes):
    x = (np.arange(ITEMS) % 5 < 3).astype(np.uint64)
    lane, runs = (np.arange(ITEMS) % GROUP % lanes).astype(np.uint64), teams(lanes)
    own, one = np.uint64(1) << lane, np.uint64(1)
    whole, ballot = by_team(np.sum, own, runs), by_team(np.sum, own * x, runs)
    masks = {"eq": own, "lt": own - one, "le": own | own - one}
    masks |= {"ge": whole ^ masks["lt"], "gt": whole ^ masks["le"]}
    expected = {f"as_ulong(get_sub_group_{name}_mask().xy)": each for name, each in masks.items()}
    cast = "sub_group_ballot(x)"
    expected |= {
        f"as_ulong({cast}.xy)": ballot,
        f"as_ulong({cast}.zw)": np.zeros(ITEMS),
        f"sub_group_inverse_ballot({cast})": x,
        f"sub_group_ballot_bit_extract({cast}, 0)": ballot & one,
        f"sub_group_ballot_bit_count({cast})": by_team(np.sum, x, runs),
        "sub_group_ballot_bit_count((uint4)-1)": by_team(len, x, runs),
        f"sub_group_ballot_inclusive_scan({cast})": by_team(np.cumsum, x, runs),
        f"sub_group_ballot_exclusive_scan({cast})": by_team(np.cumsum, x, runs) - x,
        "sub_group_ballot_find_lsb(get_sub_group_ge_mask())": lane,
        "sub_group_ballot_find_msb(get_sub_group_le_mask())": lane,
    }
    check(expected, lanes, x)


def test_block_reads_and_writes(lanes):
    source = """kernel void test(global uint *in, global uint *out, global uint *second,
                                 read_only image2d_t from, write_only image2d_t to) {
        uint4 words = intel_sub_group_block_read4(in);
        second[get_local_id(0)] = words.y;
        intel_sub_group_block_write2(out, words.wx);
        uint2 rows = intel_sub_group_block_read2(from, (int2)(4, 0));
        intel_sub_group_block_write2(to, (int2)(0, 1), rows);
    }"""
    words = np.arange(4 * lanes, dtype=np.uint32).reshape(4, lanes)
    out, second = np.zeros((2, lanes), np.uint32), np.zeros(lanes, np.uint32)
    pixels = np.zeros((2, lanes), np.uint32)
    arguments = [words, out, second, simtlab.Image(words), simtlab.Image(pixels)]
    assert launch(source, lanes, arguments, lanes, lanes).findings == []
    assert (out.tolist(), second.tolist()) == (words[[3, 0]].tolist(), words[1].tolist())
    # The read repeats the row's last word, and the write's second row falls outside.
    assert pixels.tolist() == [[0] * lanes, [*words[0, 1:], words[0, -1]]]


def test_groups_at_the_edge_may_be_smaller(lanes):
    source = """kernel void test(global uint *out) {
        uint8 facts = (uint8)(
            get_local_size(0), get_enqueued_local_size(0), get_local_linear_id(), get_num_groups(0),
            get_num_sub_groups(), get_enqueued_num_sub_groups(), work_group_reduce_add(1),
            work_group_broadcast((uint)get_global_id(0), 1, 0));
        vstore8(facts, get_global_linear_id(), out);
    }"""
    out = np.zeros((3, 11, 8), np.uint32)
    assert launch(source, lanes, [out], (11, 3), (4, 2)).findings == []
    for y, x in np.ndindex(3, 11):
        width, height = 3 if x >= 8 else 4, 1 if y == 2 else 2
        items = width * height
        sizes = [width, 4, y % 2 * width + x % 4, 3, -(-items // lanes), -(-8 // lanes), items]
        assert out[y, x].tolist() == [*sizes, x // 4 * 4 + 1]
