"""Each lesson's claim. Counts are worked out from the addresses; cycles are only compared."""

from functools import cache

import pytest

import simtlab

LANES = 32


@cache
def run(name, machine=None, **parameters):
    result = simtlab.load_launch(name, machine=machine, parameters=parameters).run()
    assert result.passed
    return result


def speed_up(before, after):
    return run(before).cycles / run(after).cycles


def share(result, cause):
    by_line = [line.cycles for line in result.lines]
    total = sum(sum(cycles.values()) for cycles in by_line)
    return sum(cycles.get(cause, 0) for cycles in by_line) / total


def active_lanes(result):
    return result.counters["lane_instructions"] / result.counters["warp_instructions"]


def test_coalescing_takes_an_eighth_of_the_transactions():
    warps = 128 * 128 // LANES
    # A lane that is alone in its segment, against 32 lanes of 4 bytes in segments of 32
    for name, segments in [("add_strided", 32), ("add_coalesced", 4)]:
        assert run(name).counters["global_load_transactions"] == warps * 2 * segments
        assert run(name).counters["global_store_transactions"] == warps * segments
    assert speed_up("add_strided", "add_coalesced") > 2


@pytest.mark.parametrize(("padding", "passes"), [(0, 32), (1, 1), (2, 2), (3, 1), (4, 4)])
def test_a_column_takes_as_many_passes_as_its_stride_shares_with_the_banks(padding, passes):
    result, columns = run("transpose_conflicts", PAD=padding), 128 * 128 // LANES
    assert result.counters["local_load_passes"] == columns * passes
    conflicts = [line.counters["bank_conflicts"] for line in result.lines]
    assert max(conflicts) == sum(conflicts) == columns * (passes - 1)


def test_padding_speeds_up_the_transpose():
    assert run("transpose_conflicts").bound == "banks"
    assert run("transpose_padded").counters["bank_conflicts"] == 0
    assert speed_up("transpose_conflicts", "transpose_padded") > 1.5


def test_one_word_takes_one_pass_on_hopper_and_one_for_each_lane_on_vortex():
    reads = 1024 // LANES * 128
    assert run("broadcast_hopper").counters["local_load_passes"] == reads
    assert run("broadcast_vortex").counters["local_load_passes"] == reads * LANES
    assert run("broadcast_staggered").counters["local_load_passes"] == reads


def test_staggering_pays_only_without_broadcast():
    assert speed_up("broadcast_vortex", "broadcast_staggered") > 2
    hopper = run("broadcast_staggered", simtlab.load_machine("hopper", cores=1))
    assert hopper.cycles >= run("broadcast_hopper").cycles


def test_a_divergent_warp_pays_for_both_sides():
    assert run("branch_by_lane").counters["divergent_branches"] == 2048 // LANES
    assert run("branch_by_warp").counters["divergent_branches"] == 0
    assert active_lanes(run("branch_by_lane")) < 17
    assert active_lanes(run("branch_by_warp")) == LANES
    assert 1.4 < speed_up("branch_by_lane", "branch_by_warp") < 2.3
    # In a group of one warp, the two halves share it.
    assert run("branch_by_warp", GROUP=32).counters["divergent_branches"] == 2048 // LANES


def test_folding_halves_is_the_best_tree():
    interleaved, strided, sequential = (
        run(f"reduce_{tree}") for tree in ("interleaved", "strided", "sequential")
    )
    groups = 16384 // 256
    # All 8 warps split at gaps of 1 to 16, then 4, 2 and 1 do. Packed, only the first warp splits,
    # with 16, 8, 4, 2 and 1 lanes busy. It splits once more to add to the total.
    assert interleaved.counters["divergent_branches"] == groups * (8 * 5 + 4 + 2 + 1 + 1)
    assert strided.counters["divergent_branches"] == groups * (5 + 1)
    assert sequential.counters["divergent_branches"] == groups * (5 + 1)
    # For each gap: the busy warps, and the lanes on a warp's busiest bank. A step has 3 accesses.
    steps = [(4, 2), (2, 4), (1, 8), (1, 8), (1, 8), (1, 4), (1, 2), (1, 1)]
    extra_passes = sum(3 * warps * (deepest - 1) for warps, deepest in steps)
    assert strided.counters["bank_conflicts"] == groups * extra_passes
    assert interleaved.counters["bank_conflicts"] == sequential.counters["bank_conflicts"] == 0
    assert interleaved.cycles > 1.3 * max(strided.cycles, sequential.cycles)
    assert sequential.cycles < 1.1 * strided.cycles


def test_scanning_by_blocks_does_less_work():
    naive, blocked = run("scan_naive"), run("scan_blocked")
    # For each of 16 rows, every warp stores once in each of log2(work-items) steps.
    assert naive.counters["local_store_passes"] == 16 * (1024 // LANES) * 10
    assert blocked.counters["local_store_passes"] == 16 * (256 // LANES) * 8
    assert naive.counters["warp_instructions"] > 3 * blocked.counters["warp_instructions"]
    assert naive.cycles > 1.25 * blocked.cycles
    assert run("scan_blocked", BLOCK=32).cycles > blocked.cycles


def test_tiling_cuts_the_loads():
    naive, tiled, steps = run("matmul_naive"), run("matmul_tiled"), 64 * 32 // LANES * 256
    # A warp is two rows of 16. At each step it reads 2 words of a, far apart, and 16 adjacent
    # words of b, which are 2 segments. Of a tile it reads two rows, each of 2 segments.
    assert naive.counters["global_load_transactions"] == steps * (2 + 2)
    assert tiled.counters["global_load_transactions"] == steps // 16 * (4 + 4)
    # A pass for b, and a quarter of a wide load's two for a
    assert tiled.counters["local_load_passes"] == steps * (1 + 2 / 4)
    assert speed_up("matmul_naive", "matmul_tiled") > 1.4


def test_the_gain_from_tiling_is_in_the_wide_loads_and_not_in_the_cache():
    def cycles(name, **settings):
        return run(name, simtlab.load_machine("hopper", cores=1, **settings)).cycles

    assert cycles("matmul_naive", cache_bytes=0) < 1.1 * cycles("matmul_naive")
    assert cycles("matmul_tiled", merges_accesses=False) > 1.2 * cycles("matmul_tiled")
    narrow = {"cache_bytes": 0, "l2_link_bytes_per_cycle": 16}
    assert cycles("matmul_naive", **narrow) > 2 * cycles("matmul_naive")
    assert cycles("matmul_tiled", **narrow) < 1.2 * cycles("matmul_tiled")


@pytest.mark.parametrize(
    ("rung", "advice", "next_rung"),
    [
        ("columns", "have them use neighbouring ones", "rows"),
        ("rows", "into a tile of local memory", "tiles"),
        ("tiles", "make a square of results", "blocks"),
        ("blocks", "a vector of 4", "vectors"),
    ],
)
def test_the_first_advice_leads_up_the_ladder(rung, advice, next_rung):
    assert advice in run(f"ladder_{rung}").advice[0]
    assert speed_up(f"ladder_{rung}", f"ladder_{next_rung}") > 1.1


def test_shuffles_need_one_barrier_and_beat_the_tree():
    groups = 16384 // 256
    assert run("reduce_sequential").counters["barriers"] == groups * 9
    assert run("reduce_shuffles").counters["barriers"] == groups
    assert speed_up("reduce_sequential", "reduce_shuffles") > 1.05


def test_tiling_loses_without_broadcast():
    assert run("matmul_tiled", "vortex").cycles > 1.2 * run("matmul_naive", "vortex").cycles


def test_more_warps_hide_the_same_waits():
    low, high = run("occupancy_low"), run("occupancy_high")
    for counter in ("global_load_transactions", "local_store_passes"):
        assert low.counters[counter] == high.counters[counter]
    assert low.bound == "occupancy"
    assert share(low, "cache_miss") > 0.6
    assert low.cycles > 1.3 * run("occupancy_low", MOST_HOPS=200).cycles > 1.3 * high.cycles
    assert low.cycles > 2.5 * high.cycles


def test_a_second_buffer_hides_the_copies():
    single, double = run("dma_single_buffer"), run("dma_double_buffer")
    # 64 rows, and the vector once for each of 4 groups
    assert single.counters["dma_bytes"] == double.counters["dma_bytes"] == (64 + 4) * 1024 * 2
    assert share(double, "dma_wait") < share(single, "dma_wait") / 2
    assert 1.2 < single.cycles / double.cycles < 2


def test_a_second_buffer_cannot_help_once_the_memory_is_saturated():
    single, double = (run(f"dma_{n}_buffer", GROUPS=16) for n in ("single", "double"))
    assert single.cycles < 1.15 * double.cycles


def test_half8_takes_an_eighth_of_the_loads():
    scalar, vector = run("dense_scalar"), run("dense_half8")
    products = 4 * 16 * 256
    assert scalar.counters["local_load_passes"] == 2 * products
    assert vector.counters["local_load_passes"] == 2 * products // 8
    assert 4 < scalar.cycles / vector.cycles < 8


def test_the_race_is_found_although_the_results_are_right():
    (finding,) = run("race_hidden").findings
    assert finding.kind == "data-race"
    assert {finding.line, *(place.line for place in finding.related)} == {16, 18}


@pytest.mark.parametrize(("lanes", "seed"), [(8, None), (32, 1)])
def test_another_schedule_breaks_only_the_racy_kernel(lanes, seed):
    machine = simtlab.load_machine("vortex", lanes=lanes)
    racy, fixed = (
        simtlab.load_launch(name, machine=machine).run(seed=seed)
        for name in ("race_hidden", "race_fixed")
    )
    assert [e.met for e in racy.expectations if e.buffer == "heat"] == [False]
    assert fixed.passed
