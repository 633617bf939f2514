"""What the plan makes of a kernel. The counts are those of `nvcc -O3 -arch=sm_90`, or by hand."""

import numpy as np
import pytest

import simtlab
from simtlab.simulator.timing.records import Counter
from tests.conformance.random_kernels.kernels import generate
from tests.support.timing import LIVE_VALUES, timed, timing_of

TILE = "local float t[1024]; float s = 0; t[l] = in[i]; barrier(CLK_LOCAL_MEM_FENCE);"


def count(counter, body, machine="hopper", **options):
    return timed(body, machine, **options).pc_counters[:, counter].sum()


@pytest.mark.parametrize(
    ("code", "loads"),
    [
        ("s = t[l] * t[l];", 1),
        ("for (int k = 0; k < 8; k++) s += t[l + k] * t[l + k + 1];", 9),
        ("t[l + 1] = n; s = t[l + 1];", 0),
        ("s = t[l]; t[l + 1] = 1; s *= t[l];", 1),
        ("s = t[l]; t[n] = 1; s *= t[l];", 2),  # The store may alias it.
        ("s = t[l]; barrier(CLK_LOCAL_MEM_FENCE); s *= t[l];", 2),
        ("volatile local float *v = t; s = v[l] * v[l];", 2),
        ("if (n) s = t[l]; s *= t[l];", 2),
        ("float unused = t[l];", 0),
        ("for (int k = 0; k < n; k++) s = s * s + t[l];", 1),  # Hoisted
        ("for (int k = 0; k < n; k++) { s += t[l]; t[l + 32 * k] = s; }", 40),
        # Aligned neighbours merge.
        ("for (int k = 0; k < 8; k++) s += t[8 * l + k];", 2),
        ("for (int k = 0; k < 8; k++) s += t[2 * l + k];", 4),
        ("for (int k = 0; k < 8; k++) s += t[l + k];", 8),
        ("for (int k = 1; k < 9; k++) s += t[8 * l + k];", 3),
        ("for (int k = 0; k < n; k++) s += t[k];", 10),  # Also from trip to trip
    ],
)
def test_local_loads(code, loads):
    assert count(Counter.LOCAL_LOADS, f"{TILE} {code} out[i] = s;", n=40) == loads


@pytest.mark.parametrize(("qualifier", "loads"), [("", 2), ("restrict", 1)])
def test_restrict_lets_a_value_outlive_a_store(qualifier, loads):
    source = f"""kernel void k(global float *{qualifier} in, global float *out) {{
        out[0] = in[0]; out[1] = in[0];
    }}"""
    args = [np.zeros(2, np.float32), np.zeros(2, np.float32)]
    result = simtlab.compile(source, machine="hopper").run("k", 1, 1, args)
    assert result.counters["global_load_transactions"] == loads


def test_a_merged_load_follows_the_bank_rule_of_its_width():
    body = f"{TILE} for (int k = 0; k < 4; k++) s += t[4 * l + k]; out[i] = s;"
    assert timed(body, "hopper").counters["local_load_passes"] == 4
    assert timed(body, "hopper", merges_accesses=False).counters["local_load_passes"] == 4 * 4


def test_a_merged_load_starts_at_the_lowest_of_its_addresses():
    body = f"{TILE} for (int k = 3; k >= 0; k--) s += t[4 * l + k]; out[i] = s;"
    rows, addresses, _ = timed(body, "hopper").worst_accesses
    assert addresses[rows["size"] == 16].tolist() == [[16 * lane for lane in range(32)]]


def test_a_float_pointer_says_nothing_of_wider_alignment():
    body = "float s = 0; for (int k = 0; k < 4; k++) s += in[4 * i + k]; out[i] = s;"
    assert count(Counter.GLOBAL_LOADS, body) == 4


@pytest.mark.parametrize("trips", range(20))
def test_an_unrolled_loop_and_its_remainder_make_each_access_once(trips):
    body = "for (int k = 0; k < n + l % 2; k++) out[32 * k + l] = in[32 * k + l];"
    counters = timed(body, "hopper", n=trips).counters
    assert counters["global_load_transactions"] == 4 * (trips + 1)
    assert counters["global_store_transactions"] == 4 * (trips + 1)


def test_guarded_loads_overlap_unless_they_need_branches():
    body = """float s = 0;
    for (int k = 0; k < 8; k++) if (i + k < n) s += in[i + 32 * k];
    out[i] = s;"""
    predicated, branching = (
        timed(body, "hopper", n=99, predicated_instructions=most, latency_spread=0).cycles
        for most in (12, 0)
    )
    assert branching - predicated == pytest.approx(7 * 750, rel=0.15)


def test_a_predicated_access_counts_only_the_lanes_that_run_it():
    body = "if (l < n) out[i] = 1;"
    for lanes, transactions in [(0, 0), (9, 2), (32, 4)]:
        assert timed(body, "hopper", n=lanes).counters["global_store_transactions"] == transactions


def test_registers_lower_occupancy_and_then_spill_gradually():
    """Measured on an H200: 64, 130, 242 and 255 registers."""
    timings = {
        live: timed(LIVE_VALUES % live, "hopper", 2048, 128, n=8, cores=1)
        for live in (56, 128, 129, 232, 260, 300)
    }
    occupancies = [timings[live].occupancy for live in (56, 232, 300)]
    assert [each.registers for each in occupancies] == pytest.approx([64, 242, 255], rel=0.05)
    assert [each.groups_per_core for each in occupancies] == [8, 2, 2]
    assert {each.limited_by for each in occupancies} == {"registers"}
    assert timings[129].cycles < 1.05 * timings[128].cycles
    spilled = [timings[live].occupancy.spilled_bytes for live in (232, 260, 300)]
    assert 0 == spilled[0] < spilled[1] < spilled[2] == pytest.approx(4 * (300 - 240), rel=0.2)


def test_a_large_group_gets_only_the_registers_that_fit():
    occupancy = timed(LIVE_VALUES % 100, "hopper", 1024).occupancy
    assert occupancy.registers == 65536 // 1024
    assert occupancy.spilled_bytes >= 4 * (100 - 64)


@pytest.mark.parametrize("places", [2, 4, 32])
def test_constant_memory_serves_one_address_at_a_time(places):
    body = f"float s = 0; for (int r = 0; r < n; r++) s += t[(l % {places} + r) & 63]; out[i] = s;"
    options = {"preamble": "constant float t[64] = {1, 2};", "cores": 1}
    short, long = (timed(body, "hopper", 1024, n=n, **options).cycles for n in (64, 128))
    assert (long - short) / 64 / 32 == pytest.approx(2 * places, rel=0.1)  # As on an H200


@pytest.mark.parametrize("machine", ["hopper", "vortex"])
@pytest.mark.parametrize(
    "body",
    [
        "int k = 0; if (l & 1) goto in; top: k += 2; in: k++; if (k < n) goto top; out[i] = k;",
        "int k = l; a: k += 2; b: k++; if (k < n) goto a; if (k < 2 * n) goto b; out[i] = k;",
        "int big = INT_MAX - 3 + l / 32; if (big + n > big) return; out[i] = 1;",
        "uint u = l - 5; if (u + 9 > u) out[i] = 0; else out[i] = 1;",
        "for (int k = 0; k < 4; k++) { if (l % 8 == k) break; if (l & 16) continue; in[k] += 1; }"
        "out[i] = 1;",
    ],
)
def test_odd_control_flow_loses_no_store(body, machine):
    timing = timed(body, machine, 64, n=9, segment_bytes=32)
    stores = [pc for pc, site in enumerate(timing.sites) if site.text == "out[i]"]
    assert timing.pc_counters[stores, Counter.GLOBAL_STORE_TRANSACTIONS].sum() >= 8


def test_the_result_has_the_occupancy_and_the_new_counters():
    source = "kernel void k(global float *p) { p[get_global_id(0)] *= 3; }"
    result = simtlab.compile(source, machine="hopper").run(
        "k", 1024, 256, [np.zeros(1024, np.float32)]
    )
    assert result.occupancy == {
        "registers": 16,
        "spilled_bytes": 0,
        "groups_per_core": 1,
        "busy_cores": 4,
        "limit": "launch size",
    }
    counters = [
        result.counters[name] for name in ("flops", "dram_bytes", "cache_misses", "l2_misses")
    ]
    assert counters == [1024, 2 * 4096, 4096 // 128, 4096 // 128]


@pytest.mark.parametrize("seed", range(4))
def test_unrolling_predication_and_spills_lose_no_access_of_a_random_kernel(seed):
    kernel = generate(seed)
    program_options = "-cl-std=CL3.0" * kernel.is_version_3

    def transactions(**settings):
        machine = simtlab.load_machine(
            "hopper", reuses_loads=False, merges_accesses=False, **settings
        )
        program = simtlab.compile(kernel.source, program_options, machine)
        timing = timing_of(
            program, kernel.name, kernel.global_size, kernel.local_size, kernel.arguments()
        )
        # How often a compare-and-swap is retried depends on the schedule.
        atomics = [site.text * (site.operation == "atomic") for site in timing.sites]
        is_swap = np.array(["compare_exchange" in text or "cmpxchg" in text for text in atomics])
        swaps = timing.pc_counters[is_swap]
        assert (swaps[:, Counter.ACCESSES] == swaps[:, Counter.RUNS]).all()
        counted = [
            Counter.GLOBAL_LOAD_TRANSACTIONS,
            Counter.GLOBAL_STORE_TRANSACTIONS,
            Counter.LOCAL_STORE_PASSES,
            Counter.BARRIERS,
        ]
        return timing.pc_counters[~is_swap][:, counted].sum(axis=0).tolist()

    plain = transactions(unroll=1, unroll_instructions=0, predicated_instructions=0, reorders=False)
    assert transactions() == transactions(max_registers=16) == plain
