import re

import numpy as np
import pytest

import simtlab
from simtlab.simulator.timing.bounds import find_bound
from simtlab.simulator.timing.records import Cause, Counter
from tests.support.timing import LIVE_VALUES, timed

TRANSPOSE = """local float tile[32][%d]; int lx = l %% 32, ly = l / 32;
    tile[ly][lx] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[lx][ly];"""
LOOP = "local float t[2048]; float s = 0;\nfor (int r = 0; r < 64; r++) s += %s; out[i] = s;"


def advice(body, machine, items=1024, group=None, **options):
    return [each.message for each in timed(body, machine, items, group, cores=1, **options).advice]


@pytest.mark.parametrize("machine", ["vortex", "hopper"])
def test_padding_is_advised_and_then_helps(machine):
    expected = "`tile[lx][ly]`, line 6: 32 passes where 1 would do; rows of 33 would take 1"
    (message,) = advice(TRANSPOSE % 32, machine, 8192, 1024)
    start, promised = re.fullmatch(
        r"(.*), and may save about (\d+)% of the cycles", message
    ).groups()
    assert start == expected
    assert advice(TRANSPOSE % 33, machine, 8192, 1024) == []
    plain, padded = (timed(TRANSPOSE % pitch, machine, 8192, 1024, cores=1) for pitch in (32, 33))
    assert 100 * (1 - padded.cycles / plain.cycles) == pytest.approx(int(promised), abs=12)


def test_a_common_word_is_a_fault_only_without_broadcast():
    assert advice(LOOP % "t[r]", "hopper") == []
    (message,) = advice(LOOP % "t[r]", "vortex")
    assert message.endswith("32 lanes use one word, and this machine has no broadcast")


@pytest.mark.parametrize(
    ("body", "machine", "options", "expected"),
    [
        (
            LOOP % "t[l % 32 * 32 + r]",
            "hopper",
            {"merges_accesses": False},
            "lanes are 32 elements apart, and 1 spare after every 32 would take 1",
        ),
        (
            "out[i] = in[i * 8];",
            "hopper",
            {},
            "`in[i * 8]`, line 3: 32 transactions where 4 would do; neighbouring lanes are 8 elem",
        ),
        (LOOP % "atomic_xchg(t, r)", "hopper", {}, "32 lanes update one word"),
        (LOOP % "l & 1 ? sin(s) : cos(s)", "hopper", {}, "part here in 2,048 of 2,048 runs"),
        ("out[i] = in[i];", "hopper", {"group": 8}, "Groups of 8 fill 25% of their warps' lanes"),
        (LOOP % "(l + r) % (r + 1)", "hopper", {}, "integer division is slow"),
        (LOOP % "sin(s)", "hopper", {}, "`native_sin` is faster"),
        (
            (LOOP % "in[l + r] * in[r + 2 * l % 8]").replace("64", "512"),
            "hopper",
            {"items": 2048, "group": 1024, "size": 2048, "lines_per_cycle": 1},
            "this loads all of `in` 512 times over",
        ),
        (
            LOOP % "table[(l + r) % 64]",
            "hopper",
            {"preamble": "constant float table[64] = {1, 2};"},
            "a warp reads 32 places of constant memory",
        ),
        (LIVE_VALUES % 300, "hopper", {"items": 32, "n": 9}, "bytes are spilled to memory"),
        ("out[i] = in[i];", "myriad", {}, "move blocks to local memory by DMA"),
        (LOOP % "t[r]", "myriad", {"items": 16}, "`#pragma unroll` would overlap"),
        ("float p[64]; p[l % 64] = 1; out[i] = p[n];", "vortex", {}, "indexed at run time"),
        (
            "local float big[50000]; big[l] = in[i]; out[i] = big[l];",
            "hopper",
            {"items": 8192, "group": 64},
            "200,000 bytes of local memory (`big`) leave room for 1, so a core runs only 2 of",
        ),
    ],
)
def test_advice(body, machine, options, expected):
    assert expected in "\n".join(advice(body, machine, **options))


@pytest.mark.parametrize(
    ("body", "machine", "expected"),
    [
        (LOOP % "in[l * 32 % 8192 + r]", "hopper", "uncoalesced accesses"),
        (LOOP % "t[l * 32 % 2048 + r % 32]", "vortex", "conflicting accesses"),
        (LOOP % "atomic_xchg(out, r)", "hopper", "atomics on one place"),
    ],
)
def test_the_bound_names_what_was_waited_for(body, machine, expected):
    assert expected in timed(body, machine, 1024, cores=1).bound_reason


def test_issue_is_not_the_bound_when_waits_for_memory_add_up_to_more():
    timing = timed("out[0] = 1;", "hopper", 32)
    cycles = np.zeros((1, len(Cause)), np.int64)
    cycles[0, [Cause.ISSUE, Cause.BANDWIDTH, Cause.CACHE_MISS]] = 40, 35, 25
    machine, counters = simtlab.load_machine("hopper"), [0] * len(Counter)
    assert find_bound(machine, cycles, timing.occupancy, counters, "")[0] == "bandwidth"


def test_idle_cores_come_first():
    timing = timed(LOOP % "t[l % 32 * 32 + r]", "hopper", 1024, 256)
    assert timing.bound_reason.startswith("The launch has groups for only 4 of 132 cores.")
    assert timing.advice[0].message.startswith("128 of 132 cores are idle")


@pytest.mark.parametrize(
    ("step", "unit"),
    [("native_sin(r + l)", "special-function"), ("t[l + 3 * r] + t[l + 3 * r + 1]", "load-store")],
)
def test_a_busy_unit_is_named(step, unit):
    timing = timed(LOOP.replace("64", "256") % step, "hopper", 2048, 1024, cores=1)
    assert timing.busy_unit == unit
    assert f"{unit} unit busy" in timing.bound_reason


def test_the_bound_lists_the_causes_that_it_adds_up():
    timing = timed(LOOP % "s * in[r]", "vortex-mini", 16)
    assert timing.bound == "latency"
    for cause in ("fetch", "branch"):
        assert f"{cause} {timing.causes[cause] / timing.cycles:.0%}" in timing.bound_reason


@pytest.mark.parametrize(
    ("machine", "word"), [("vortex", "Extrapolated"), ("myriad", "assumed"), ("hopper", "H200")]
)
def test_caveats_say_how_far_to_trust_the_cycles(machine, word):
    first, second = timed("out[i] = 1;", machine, local_latency=9).caveats
    assert word in first
    assert "local_latency" in second
