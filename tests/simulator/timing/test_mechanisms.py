"""Each mechanism alone, against its profile's numbers or against measured latencies."""

import numpy as np
import pytest

import simtlab
from simtlab.simulator.timing.records import Bound, Cause
from tests.support.timing import cycles_per_trip, timed


def chain(step, setup=""):
    return f"""local int t[512]; t[l] = 0; int x = in[i], y = in[i + 1] + 1; {setup}
    #pragma unroll 64
    for (int r = 0; r < n; r++) x = {step};
    out[i] = x;"""


@pytest.mark.parametrize(
    ("step", "small", "large"),  # As measured on SimX at 4 x 4 and 8 x 16
    [
        ("x * y", 10, 12),
        ("x / y", 42, 44),
        ("as_int(as_float(x) + 1.0f)", 14, 16),
        ("as_int(sqrt(as_float(x)))", 26, 28),
        ("(int)(float)x", 30, 34),
        ("*(local int *)((local char *)t + x)", 10 + 20, 12 + 34),  # An add, and all on one word
        ("*(global int *)((global char *)in + x)", 10 + 19, 12 + 21),
    ],
)
def test_vortex_latencies(step, small, large):
    assert cycles_per_trip(chain(step), "vortex-mini", items=4) == pytest.approx(small, abs=0.5)
    wide = cycles_per_trip(chain(step), "vortex-mini", items=16, warps=8, lanes=16)
    assert wide == pytest.approx(large, abs=0.5)


ARITHMETIC = """float a = i, b = l, c = n, d = 1;
    for (int r = 0; r < n; r++) { a += 1; b += 2; c += 3; d += 4; a *= a; b *= b; c *= c; d *= d; }
    out[i] = a + b + c + d;"""


@pytest.mark.parametrize(
    ("cores", "warps", "least", "most"),
    [(1, 2, 0.2, 2 / 7), (1, 4, 0.4, 4 / 7), (1, 32, 0.8, 1), (4, 16, 0.9, 1), (8, 16, 1.8, 2)],
)
def test_vortex_issue_rates(cores, warps, least, most):
    """A warp starts an instruction every 7 cycles, and four cores share one fetch a cycle."""
    timing = timed(ARITHMETIC, "vortex-mini", 2048, 8, n=100, cores=cores, warps=warps)
    assert least < timing.counters["warp_instructions"] / timing.cycles <= most


@pytest.mark.parametrize("machine", ["vortex", "hopper"])
def test_the_banks_serve_a_pass_a_cycle(machine):
    body = """local float t[2048]; float s = 0;
    for (int r = 0; r < n; r++) s += t[l % 32 * 32 + r + n % 2];  // Of unknown alignment
    out[i] = s;"""
    assert cycles_per_trip(body, machine, items=512) == pytest.approx(16 * 32, rel=0.05)
    assert timed(body, machine, 512, n=128).bound is Bound.BANKS


@pytest.mark.parametrize("machine", ["vortex", "hopper"])
def test_dram_limits_a_copy(machine):
    size = 1 << 18
    timing = timed(
        "out[i] = in[i];", machine, size, 256, size=size, dram_bytes_per_cycle=8, cores=4
    )
    assert timing.roofline.dram_bytes == 2 * 4 * size
    assert timing.cycles == pytest.approx(timing.roofline.dram_bytes / 8, rel=0.05)
    assert timing.bound is Bound.BANDWIDTH


@pytest.mark.parametrize(("lines", "misses"), [(256, 256), (512, 1024)])
def test_a_second_sweep_hits_only_if_the_data_fit(lines, misses):
    body = """float s = 0;
    for (int r = 0; r < 2 * n; r++) s += in[r % n * 16];
    in[0] = s;"""
    assert timed(body, "vortex-mini", 1, n=lines).roofline.dram_bytes == 64 * (misses + 1)


def test_a_cache_of_one_line_holds_one_line_whatever_its_ways():
    body = "float s = 0; for (int r = 0; r < n; r++) s += in[r % 2 * 16]; in[0] = s;"
    assert timed(body, "vortex-mini", 1, n=8, cache_bytes=64).roofline.dram_bytes == 64 * (8 + 1)


def test_a_full_l2_writes_back():
    size = 1 << 16
    timing = timed(
        "out[i] = 1;", "hopper", size, 256, size=size, l2_bytes=1 << 16, l2_writes_early=False
    )
    assert timing.roofline.dram_bytes == 4 * size - (1 << 16)


def test_independent_loads_overlap_unless_a_store_may_alias_them():
    summing = "float s = 0; for (int r = 0; r < n; r++) s += in[r * 32 + i]; out[i] = s;"
    copying = "for (int r = 0; r < n; r++) out[r * 32 + i] = in[r * 32 + i];"
    assert cycles_per_trip(summing, "hopper") < 750 / 10
    assert cycles_per_trip(summing, "hopper", unroll=1) > 0.9 * 750
    assert cycles_per_trip(copying, "hopper") > 0.9 * 750


@pytest.mark.parametrize(
    ("words", "group", "groups", "resident", "limit"),
    [
        (1, 256, 64, 8, "warps"),
        (1, 32, 64, 32, "groups per core"),
        (20000, 256, 64, 2, "local memory"),
        (7296, 32, 64, 7, "local memory"),  # An eighth of it, but each group takes 1 KiB more
        (1, 256, 3, 3, "launch size"),
    ],
)
def test_occupancy(words, group, groups, resident, limit):
    body = f"local float t[{words}]; t[0] = 1; out[i] = in[i];"
    occupancy = timed(body, "hopper", group * groups, group, cores=1).occupancy
    assert (occupancy.groups_per_core, occupancy.limited_by) == (resident, limit)


def test_more_resident_groups_hide_latency():
    body = (
        "local float t[%d]; t[0] = 1; int at = i; while (n--) at += in[at + 2048 * n]; out[at] = 1;"
    )
    many, few = (timed(body % words, "hopper", 2048, 128, n=8, cores=1) for words in (1, 50000))
    assert few.cycles > 8 * many.cycles
    assert few.bound is Bound.OCCUPANCY


@pytest.mark.parametrize(
    ("statement", "measured"),  # Cycles of an H200's core for each warp, from h200/probes.cl
    [
        ("sum += in[l % 32 * 8 + r];", 8.3),
        ("sum += in[l % 32 * 32 + r];", 32.3),  # One bank
        ("sum += in[l % 32 * 33 + r];", 8.9),  # As many lines, but all banks
        ("barrier(CLK_LOCAL_MEM_FENCE);", 2.3),
        ("x ^= x >> 7;", 1.1),
    ],
)
def test_hopper_rates(statement, measured):
    body = f"float sum = 0; uint x = i; for (int r = 0; r < n; r++) {statement} out[i] = sum + x;"
    cycles = cycles_per_trip(body, "hopper", 256, items=1024, group=64, cores=1)
    assert cycles / 32 == pytest.approx(measured, rel=0.15)


def test_a_grid_stride_loop_is_not_unrolled_so_each_load_takes_its_latency():
    body = "float s = 0; for (int r = 0; r < 32 * n; r += %s) s += in[r + l]; out[i] = s;"
    assert cycles_per_trip(body % "get_global_size(0)", "hopper") == pytest.approx(750, rel=0.1)
    assert cycles_per_trip(body % 32, "hopper") < 750 / 8


def test_the_loads_of_two_tiles_overlap():
    body = """local float a[32], b[32]; a[l] = in[i]; b[l] = %s;
    barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[1] + b[1];"""
    one, two = (timed(body % value, "hopper").cycles for value in ("0", "in[i + 1024]"))
    assert two - one < 750 / 8


def test_atomics_on_one_word_take_turns():
    body = "atomic_xchg(&out[i & n], 1);"
    one, many = (timed(body, "hopper", 1 << 14, 256, n=n).cycles for n in (0, (1 << 14) - 1))
    assert one - many == pytest.approx(1.45 * (1 << 14), rel=0.1)


COPIES = """local float t[2][1024]; float s = 0;
    event_t e = async_work_group_copy(t[0], in, 1024, 0);
    for (int b = 0; b < 8; b++) {
        wait_group_events(1, &e);
        if (b < 7 && n) e = async_work_group_copy(t[~b & 1], in + 1024 * (b + 1), 1024, 0);
        for (int k = l; k < 1024; k += get_local_size(0)) s += t[b & 1][k];
        if (b < 7 && !n) e = async_work_group_copy(t[~b & 1], in + 1024 * (b + 1), 1024, 0);
    }
    out[i] = s;"""


@pytest.mark.parametrize(("machine", "items"), [("vortex", 32), ("hopper", 4), ("myriad", 1)])
def test_dma_overlaps_with_computing(machine, items):
    late, early = (
        timed(COPIES, machine, items, n=n, has_dma=True, dma_bytes_per_cycle=4) for n in (0, 1)
    )
    assert late.cycles - early.cycles > 4096 / 4  # More than a whole transfer is hidden.
    assert (early.counters["dma_transfers"], early.counters["dma_bytes"]) == (8, 8 * 4096)
    assert early.counters["barriers"] == 0
    transfers = early.detail.transfers
    assert (transfers["end"] - transfers["start"] >= 4096 / 4).all()


def test_without_dma_a_copy_keeps_the_group_busy():
    late, early = (timed(COPIES, "vortex", n=n) for n in (0, 1))
    assert early.cycles == pytest.approx(late.cycles, rel=0.05)
    assert any("no DMA" in caveat for caveat in early.caveats)


@pytest.mark.parametrize(
    ("machine", "items", "group"),
    [("vortex", 1024, 1024), ("vortex", 64, 32), ("hopper", 1024, 256), ("myriad", 8, 8)],
)
def test_a_spin_wait_on_the_last_work_item_ends(machine, items, group):
    source = """kernel void k(volatile global int *flag) {
        if (get_global_id(0) == get_global_size(0) - 1) atomic_inc(flag);
        if (get_global_id(0) < get_global_size(0) - 32 || get_global_size(0) < 32)
            while (*flag == 0) {}
    }"""
    program = simtlab.compile(source, machine=machine)
    args = [np.zeros(1, np.int32)]
    assert program.run("k", items, group, args, check=False, max_steps=200_000).findings == []


def test_an_access_can_hold_the_unit_for_very_long():
    settings = {"lanes": 64, "widest_access_bytes": 4, "segment_bytes": 4, "segments_per_cycle": 1}
    timing = timed("((global double16 *)out)[i] = 1;", "vortex", 64, cores=1, **settings)
    pieces = 128 // 4
    assert timing.cycles >= pieces * 64 * pieces  # Each piece is priced for all the segments.


def test_a_launcher_without_branches_issues_none():
    def cycles(latency):
        settings = {"launcher_branches": 0, "branch_latency": latency}
        timing = timed("", "hopper", **settings)
        return timing.pc_cycles[-1, Cause.DISPATCH]

    assert cycles(20) == cycles(200)
