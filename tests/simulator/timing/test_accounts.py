"""Every cycle has one cause and one line, and the detail agrees with the totals."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simtlab
from simtlab import Window
from simtlab.program import prepare_launch
from simtlab.simulator.machine import SETTINGS, machine_names
from simtlab.simulator.run import Switches, simulate
from simtlab.simulator.timing import ledger
from simtlab.simulator.timing.records import Cause, Counter
from tests.support.timing import FIRST_LINE, timed, timing_of

EVERYTHING = """local float t[2][256]; float p[200], s = 0;
    event_t e = async_work_group_copy(t[0], in, 256, 0);
    wait_group_events(1, &e);
    for (int r = 0; r < n + l % 3; r++) { p[r] = in[i * 5 + r]; s += p[r / 2] * t[0][l * 4 % 256]; }
    t[1][l] = sin(s);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l % 2) atomic_xchg(out + l, t[1][0]);
    out[i * 3 + 256] = s / (l + 1);"""


def assert_adds_up(timing):
    assert (timing.core_cycles >= 0).all()
    assert (timing.pc_cycles >= 0).all()
    assert set(timing.core_cycles.sum(axis=1).tolist()) == {timing.cycles}
    assert (timing.core_cycles.sum(axis=0) == timing.pc_cycles.sum(axis=0)).all()
    total = sum(sum(line.cycles.values()) for line in timing.lines)
    assert total == timing.cycles * timing.occupancy.cores_used
    for name, count in timing.counters.items():
        assert sum(line.counters[name] for line in timing.lines) == count


@pytest.mark.parametrize("machine", machine_names())
def test_cycles_add_up(machine):
    timing = timed(EVERYTHING, machine, 37 * 12, 12, n=5)
    assert_adds_up(timing)
    assert timing.counters["barriers"] == timing.counters["dma_transfers"] == 37


def values_of(setting):
    if isinstance(setting.default, bool):
        return st.booleans()
    return st.sampled_from(setting.choices or [setting.least, min(setting.most, 3), setting.most])


FIXED = {"lanes", "address_bits", "max_group_size", "local_memory_bytes", "segment_bytes"}
FIXED |= {"reserved_local_bytes"}
ROOMY = {"max_group_size": 64, "local_memory_bytes": 1 << 16}
KEYS = sorted(SETTINGS.keys() - FIXED)
CHANGE = st.sampled_from(KEYS).flatmap(
    lambda key: st.tuples(st.just(key), values_of(SETTINGS[key]))
)


@settings(max_examples=150)
@given(st.sampled_from(machine_names()), st.lists(CHANGE, max_size=8))
def test_any_profile_that_loads_can_be_timed(machine, changes):
    try:
        profile = simtlab.load_machine(machine, **dict(changes), **ROOMY)
    except simtlab.LaunchError:
        return
    timing = timed(EVERYTHING, profile, 5 * 40, 40, n=3)
    assert_adds_up(timing)
    assert timing.counters["barriers"] == 5


@pytest.mark.parametrize("machine", machine_names())
def test_the_ledger_is_exact_before_any_rounding(machine, monkeypatch):
    closed = []
    final_ticks = ledger.final_ticks
    monkeypatch.setattr(ledger, "final_ticks", lambda m: closed.append(final_ticks(m)) or closed[0])
    timing, profile = (
        timed(EVERYTHING, machine, 2048, 16, n=5, cores=3),
        simtlab.load_machine(machine),
    )
    ((cycles, core_ticks, pc_ticks),) = closed
    slots = profile.schedulers * profile.issue_width
    assert core_ticks.sum(axis=1).tolist() == [slots * cycles] * 3
    assert (core_ticks.sum(axis=0) == pc_ticks.sum(axis=0)).all()
    assert (pc_ticks[:, Cause.ISSUE] == timing.pc_counters[:, Counter.WARP_INSTRUCTIONS]).all()


def test_each_instruction_takes_a_cycle_of_issue():
    timing = timed("float x = n; while (n--) x = x / 3.5f; out[i] = x;", "vortex-mini", 4, n=20)
    assert timing.causes["issue"] == timing.counters["warp_instructions"]


def test_a_wait_is_charged_to_the_load_and_not_to_its_user():
    timing = timed("float x = in[i];\nout[i] = x + 1;", "hopper", latency_spread=0)
    lines = {line.line - FIRST_LINE: line.cycles for line in timing.lines}
    assert lines[0]["cache_miss"] == pytest.approx(750, rel=0.05)
    assert sum(lines[1].values()) < 50


def test_a_launch_that_is_cut_short_still_adds_up():
    program = simtlab.compile("kernel void k(global int *p) { while (*p == 0) {} }")
    timing = timing_of(program, "k", 128, 64, [np.zeros(1, np.int32)], max_steps=5000)
    assert_adds_up(timing)
    assert any("cut short" in caveat for caveat in timing.caveats)


def test_faults_and_a_divergent_barrier_still_add_up():
    body = "if (l < 40) barrier(CLK_LOCAL_MEM_FENCE); out[i - 50] = in[i + (1 << 20)];"
    assert_adds_up(timed(body, "vortex", 128, 64))


@pytest.mark.parametrize("machine", ["vortex", "hopper", "myriad"])
def test_a_window_is_a_part_of_the_whole_and_changes_no_total(machine):
    def run(**window):
        return timed(EVERYTHING, machine, 6 * 40, 40, n=4, window=Window(**window))

    whole = run(cores=range(132))
    issues, counters = whole.detail.issues, whole.counters
    assert not whole.detail.is_partial
    rows, addresses, _ = whole.detail.accesses
    passes = counters["local_load_passes"] + counters["local_store_passes"]
    assert rows["count"][rows["is_banked"] == 1].sum() == passes

    middle = int(np.median(issues["cycle"]))
    part = run(groups=range(2, 4), cycles=range(middle, middle + 300))
    inside = (issues["cycle"] >= middle) & (issues["cycle"] < middle + 300)
    inside &= (issues["group"] >= 2) & (issues["group"] < 4)
    fields = ["cycle", "group", "warp", "pc", "mask"]
    assert part.detail.issues[fields].tolist() == issues[inside][fields].tolist()
    kept = issues["access"][inside]
    assert (part.detail.accesses.addresses == addresses[kept[kept >= 0]]).all()

    capped = run(max_events=50)
    assert len(capped.detail.issues) == 50
    assert capped.detail.cut_at is not None
    for other in (part, capped):
        assert other.detail.is_partial
        assert (other.pc_cycles == whole.pc_cycles).all()
        assert (other.worst_accesses.addresses == whole.worst_accesses.addresses).all()


def test_the_worst_access_is_kept_even_outside_the_window():
    body = "local float t[1024]; for (int r = 1; r <= n; r++) t[l * r] = 1;"
    timing = timed(body, "hopper", n=20, window=Window(max_events=1))
    (row,), (addresses,), (served_by,) = timing.worst_accesses
    assert (row["count"], row["fewest"]) == (16, 1)
    assert addresses.tolist() == [64 * lane for lane in range(32)]
    assert served_by.tolist() == [lane // 2 for lane in range(32)]


def test_flops():
    timing = timed("out[i] = in[i] * in[i + 1] + 2;", "vortex", 64)
    assert timing.roofline.flops == timing.pc_counters[:, Counter.FLOPS].sum() == 2 * 64


@pytest.mark.parametrize("machine", ["vortex-mini", "hopper"])
def test_uncompiled_code_gives_the_same_cycles(machine):
    """Uncompiled, numpy also checks every index."""
    script = (
        "from tests.support.timing import timing_of, timed;"
        f"print(timed({EVERYTHING!r}, {machine!r}, 36, 12, n=2).pc_cycles.tolist())"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"SIMTLAB_UNCOMPILED": "1"},
        text=True,
    )
    assert output.strip() == str(timed(EVERYTHING, machine, 36, 12, n=2).pc_cycles.tolist())


def test_max_cycles_ends_a_launch_that_takes_longer():
    program = simtlab.compile("kernel void k(global int *p, int n) {\nwhile (n--) *p = *p * 3; }")

    def run(n, limit):
        launch, _ = prepare_launch(program, "k", 1, 1, [np.zeros(1, np.int32), n])
        return simulate(launch, Switches(max_cycles=limit))

    cycles = run(10, None).timing.cycles
    assert run(10, cycles).findings == []
    assert [each.kind for each in run(10, cycles - 1).findings] == ["cycle-limit"]
    cut = run(10**6, 20_000)
    assert [(each.kind, each.line) for each in cut.findings] == [("cycle-limit", 2)]
    assert 20_000 <= cut.timing.cycles < 30_000
    assert_adds_up(cut.timing)
