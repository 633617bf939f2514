"""The bank rule and the coalescer, against worked strides and brute force."""

import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simtlab import load_machine
from simtlab.simulator.timing.banks import make_lanes, replay_passes
from simtlab.simulator.timing.caches import widen
from simtlab.simulator.timing.coalescer import find_segments
from tests.support.timing import timed

WARP = st.lists(st.integers(-1, 300), min_size=32, max_size=32).filter(lambda all_: max(all_) >= 0)


@pytest.mark.parametrize("lanes", [3, 4, 32, 64])
@pytest.mark.parametrize("stride", [0, 1, 2, 3, 4, 32, 33])
def test_a_stride_takes_its_common_factor_with_the_banks(lanes, stride):
    addresses = [4 * stride * lane for lane in range(lanes)]
    machine = load_machine("vortex", lanes=lanes)
    assert replay_passes(machine, addresses, 4, "load") == math.gcd(stride, lanes)


@given(WARP)
def test_passes_are_the_load_on_the_busiest_bank(words):
    addresses = [4 * word if word >= 0 else -1 for word in words]
    active = [word for word in words if word >= 0]
    for name, operation, served in [
        ("vortex", "load", active),
        ("hopper", "store", set(active)),
        ("hopper", "atomic", active),
    ]:
        expected = max(Counter(word % 32 for word in served).values())
        assert replay_passes(load_machine(name), addresses, 4, operation) == expected


@given(WARP, st.sampled_from([1, 4, 12, 16, 128]))
def test_segments_are_those_that_any_byte_touches(starts, size):
    lanes = make_lanes(load_machine("hopper"), size)
    lanes.addresses[:] = [7 * start for start in starts]
    active = [lane for lane, start in enumerate(starts) if start >= 0]
    count = find_segments(lanes, sum(1 << lane for lane in active), size, 32)
    expected = {(7 * starts[lane] + byte) // 32 for lane in active for byte in range(size)}
    assert sorted(lanes.segments[:count]) == sorted(expected)
    assert all(lanes.segments[lanes.served_by[lane]] == 7 * starts[lane] // 32 for lane in active)


def test_widening_fills_whole_groups():
    assert [widen(0b0100_0001, group) for group in (1, 2, 4)] == [0b0100_0001, 0b1100_0011, 0xFF]


def test_a_pattern_that_changes_from_trip_to_trip_is_counted_afresh():
    body = """local float t[1100]; float s = 0;
    for (int r = 0; r < n; r++) s += t[l * r + r] + in[l + r];
    out[i] = s;"""
    counters = timed(body, "hopper", n=33).counters
    assert counters["local_load_passes"] == 1 + sum(math.gcd(r, 32) for r in range(1, 33))
    assert counters["global_load_transactions"] == sum(4 if r % 8 == 0 else 5 for r in range(33))


def test_lanes_may_use_different_buffers():
    counters = timed("out[i] = (l & 1 ? in : out)[l];", "hopper").counters
    assert counters["global_load_transactions"] == 8


def test_conflicts_are_passes_beyond_the_fewest_for_the_width():
    body = "local float4 t[64]; t[l * n] = 1;"
    dense, spread = (timed(body, "hopper", n=n).counters for n in (1, 2))
    assert (dense["local_store_passes"], dense["bank_conflicts"]) == (4, 0)
    assert (spread["local_store_passes"], spread["bank_conflicts"]) == (8, 4)


def test_a_lone_lane_has_no_conflicts():
    body = "local float t[64]; vstore4((float4)(1), 0, t + 1);"
    counters = timed(body, "myriad", items=1).counters
    assert (counters["local_store_passes"], counters["bank_conflicts"]) == (2, 0)
