"""Divergence, reconvergence, barriers and schedules, at every kind of warp width."""

import numpy as np
import pytest

import simtlab

WIDTHS = [1, 4, 7, 32, 64]


def compile_for(lanes, source, options=""):
    machine = simtlab.load_machine("vortex", lanes=lanes, warps=256 if lanes < 32 else 32)
    return simtlab.compile(source, options, machine)


def collatz_steps(n):
    steps = 0
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
@pytest.mark.parametrize("lanes", WIDTHS)
def test_each_lane_follows_its_own_path(lanes, options):
    source = """kernel void k(global int *out) {
        int n = get_global_id(0) + 1, steps = 0;
        for (;; steps++) {
            if (n == 1) break;
            if (n % 2) { n = 3 * n + 1; continue; }
            n /= 2;
        }
        out[get_global_id(0)] = steps;
    }"""
    out = np.zeros(200, np.int32)
    result = compile_for(lanes, source, options).run("k", 200, 100, [out])
    assert out.tolist() == [collatz_steps(n) for n in range(1, 201)]
    assert result.findings == []


@pytest.mark.parametrize("lanes", WIDTHS)
def test_a_return_that_nobody_takes_does_not_split_a_barrier(lanes):
    source = """kernel void k(global int *out, int never) {
        local int shared[96];
        int i = get_local_id(0), mine = i;
        if (i % 3 == 0) {
            if (never) return;
            mine = -i;
        }
        shared[i] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[95 - i];
    }"""
    out = np.zeros(96, np.int32)
    result = compile_for(lanes, source).run("k", 96, 96, [out, 0])
    assert out.tolist() == [-i if i % 3 == 0 else i for i in range(95, -1, -1)]
    assert result.findings == []
    assert result.counters["barriers"] == 1


@pytest.mark.parametrize("lanes", WIDTHS)
def test_lanes_may_reach_one_barrier_at_different_times(lanes):
    source = """kernel void k(global int *out) {
        local int shared[64];
        int i = get_local_id(0), mine = i;
        if (i & 1) goto detour;
    meeting:
        shared[i] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[i ^ 1] + mine;
        return;
    detour:
        mine *= 100;
        goto meeting;
    }"""
    out = np.zeros(64, np.int32)
    result = compile_for(lanes, source, "-cl-opt-disable").run("k", 64, 64, [out])
    assert out.tolist() == [(i | 1) * 100 + (i & ~1) for i in range(64)]
    assert result.findings == []


@pytest.mark.parametrize("timing", [False, True])
@pytest.mark.parametrize("lanes", [7, 32])
def test_ids_in_three_dimensions_with_an_offset(lanes, timing):
    source = """kernel void k(global int *out) {
        size_t at = 0;
        for (int d = 2; d >= 0; d--)
            at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        for (int d = 0; d < 3; d++)
            vstore3((int3)(get_global_id(d), get_local_id(d), get_group_id(d)), 3 * at + d, out);
    }"""
    out = np.zeros((4, 6, 10, 3, 3), np.int32)
    program = compile_for(lanes, source)
    program.run("k", (10, 6, 4), (5, 3, 2), [out], global_offset=(1, 20, 300), timing=timing)
    position = np.moveaxis(np.indices((4, 6, 10))[::-1], 0, -1)
    local, offset = np.array([5, 3, 2]), np.array([1, 20, 300])
    expected = np.stack([position + offset, position % local, position // local], axis=-1)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("switches", [{"timing": False}, {}, {"seed": 1}])
def test_a_warp_that_spins_lets_the_one_it_waits_for_run(switches):
    source = """kernel void k(global int *flag, global uint *out) {
        if (get_local_id(0) == 0)
            while (atomic_add(flag, 0) == 0) {}
        if (get_local_id(0) == 32) {
            uint x = 1;
            for (int i = 0; i < 200000; i++) x *= 3;
            *out = x;
            atomic_inc(flag);
        }
    }"""
    out = np.zeros(1, np.uint32)
    result = simtlab.compile(source).run("k", 64, 64, [np.zeros(1, np.int32), out], **switches)
    assert result.findings == []
    assert out[0] == pow(3, 200000, 2**32)


def test_seeds_change_a_race_and_nothing_else():
    source = """kernel void k(global int *last, global int *own) {
        *last = own[get_global_id(0)] = get_global_id(0);
    }"""
    program = simtlab.compile(source)

    def winner(seed):
        last, own = np.zeros(1, np.int32), np.zeros(96, np.int32)
        result = program.run("k", 96, 16, [last, own], seed=seed)
        assert own.tolist() == list(range(96))
        assert [finding.kind for finding in result.findings] == ["data-race"]
        return int(last[0])

    winners = [winner(seed) for seed in range(6)]
    assert len(set(winners)) > 2
    assert winners == [winner(seed) for seed in range(6)]


ENDLESS = """kernel void k(global int *out) {
    int n = 0;
    while (out[0] == 0)
        n++;
    out[1] = n;
}"""


@pytest.mark.parametrize("switches", [{}, {"check": False, "timing": False}])
def test_an_endless_loop_ends_in_a_finding(switches):
    program = simtlab.compile(ENDLESS)
    result = program.run("k", 64, 64, [np.zeros(2, np.int32)], max_steps=10_000, **switches)
    (finding,) = result.findings
    assert (finding.kind, finding.line) == ("step-limit", 3)


def test_the_step_limit_names_the_loops_wherever_the_warp_is_stopped():
    source = """kernel void k(global int *out) {
        for (int i = 0; i < 4; i++)
            for (uint j = 8; j >= 0; j--)
                out[i] += popcount(j) + remquo((float)j, 3.0f, out + 4);
    }"""
    program = simtlab.compile(source)
    for max_steps in range(1000, 1100, 7):
        (finding,) = program.run("k", 1, 1, [np.zeros(5, np.int32)], max_steps=max_steps).findings
        assert (finding.line, [note.line for note in finding.related]) == (3, [2])


@pytest.mark.parametrize("machine", ["hopper", "myriad"])
def test_waiting_for_a_slow_group_is_no_endless_loop(machine):
    source = """kernel void k(global int *is_ready, global int *chain, global int *out) {
        int group = get_group_id(0), value = 0;
        if (group == 0) {
            for (int i = 0; i < 60000; i++)
                value = chain[value + 16 * i];
            atomic_inc(is_ready);
        }
        while (atomic_add(is_ready, 0) == 0)
            for (int pause = 0; pause < 100; pause++)
                value = 3 * value + pause;
        out[group] = value | 1;
    }"""
    buffers = [np.zeros(size, np.int32) for size in (1, 1 << 20, 4)]
    assert simtlab.compile(source, machine=machine).run("k", 4, 1, buffers).findings == []
    assert buffers[-1].all()


def test_a_lock_that_starves_its_own_warp_is_explained():
    source = "kernel void k(global int *lock) { while (atomic_xchg(lock, 1)); atomic_dec(lock); }"
    result = simtlab.compile(source).run("k", 2, 2, [np.zeros(1, np.int32)], max_steps=1000)
    assert "its own warp" in result.findings[0].fix


@pytest.mark.parametrize("switches", [{}, {"timing": False}, {"check": False, "timing": False}])
@pytest.mark.parametrize(
    ("machine", "groups", "ends"),
    [("hopper", 4, True), ("vortex-mini", 2, True), ("myriad", 2, True), ("myriad", 500, False)],
)
def test_whether_a_wait_for_a_later_group_ends_owes_nothing_to_timing(
    machine, groups, ends, switches
):
    source = """kernel void k(global int *flag) {
        if (get_group_id(0) == 1) atomic_inc(flag);
        if (get_group_id(0) == 0) while (atomic_or(flag, 0) == 0);
    }"""
    program = simtlab.compile(source, machine=machine)
    result = program.run("k", groups, 1, [np.zeros(1, np.int32)], **switches)
    assert [finding.kind for finding in result.findings] == ([] if ends else ["step-limit"])


@pytest.mark.parametrize("switches", [{}, {"seed": 1}])
def test_uneven_groups(switches):
    source = """kernel void k(global int *out) {
        local int linear[32];
        int id = get_local_linear_id(), count = get_local_size(0) * get_local_size(1);
        linear[id] = get_global_linear_id();
        barrier(CLK_LOCAL_MEM_FENCE);
        int4 facts = (int4)(id, count, linear[count - 1], get_enqueued_local_size(0));
        vstore4(facts, get_global_linear_id(), out);
    }"""
    out = np.zeros((6, 11, 4), np.int32)
    result = compile_for(4, source, "-cl-std=CL2.0").run("k", (11, 6), (8, 4), [out], **switches)
    assert result.findings == []
    for y, x in np.ndindex(6, 11):
        width, height, last = (8, 3)[x // 8], (4, 2)[y // 4], (3, 5)[y // 4] * 11 + (7, 10)[x // 8]
        assert out[y, x].tolist() == [y % 4 * width + x % 8, width * height, last, 8]


def test_the_warp_loop_also_runs_as_python(monkeypatch):
    monkeypatch.setenv("SIMTLAB_UNCOMPILED", "1")
    source = """kernel void k(global int *data) {
        local int tile[64];
        int i = get_local_id(0);
        event_t copied = async_work_group_copy(tile, data, 64, 0);
        wait_group_events(1, &copied);
        if (i % 2) data[i] = tile[63 - i];
    }"""
    data = np.arange(64, dtype=np.int32)
    compile_for(64, source).run("k", 64, 64, [data], check=False, timing=False)
    assert data.tolist() == [63 - i if i % 2 else i for i in range(64)]
