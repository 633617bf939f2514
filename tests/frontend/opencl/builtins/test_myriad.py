import numpy as np
import pytest

import simtlab
from tests.support.builtins import run

SCOPES = {
    "WorkItem": ("private", "item_dma_event_t", "WaitWorkItemDmaEvents", 1),
    "WorkGroup": ("local", "event_t", "wait_group_events", 4),
    "async": ("local", "event_t", "wait_group_events", 4),
}
COUNT = 120


def copy(call, direction):
    """Make one copy between a global array and a near one. Gives the source and destination."""
    space, event, wait, group = next(each for key, each in SCOPES.items() if call.startswith(key))
    start, to = ("far", "near") if direction == "in" else ("near", "far")
    fence = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
    each_element = f"for (int i = get_local_id(0); i < {COUNT}; i += {group})"
    source = f"""kernel void test(global short *far, global short *mirror) {{
        {space} short near[{COUNT}];
        {each_element} near[i] = mirror[i];
        {fence}
        {event} done = {call.format(src=start, dst=to)};
        {wait}(1, &done);
        {each_element} mirror[i] = near[i];
    }}"""
    values, out = np.arange(1, COUNT + 1, dtype=np.int16), np.zeros(COUNT, np.int16)
    arguments = [values, out] if direction == "in" else [out, values]
    run(source, arguments, (group,), (group,), "myriad")
    return values, out


def assert_moved(values, out, pairs):
    expected = np.zeros_like(out)
    for source, destination in pairs:
        expected[destination] = values[source]
    np.testing.assert_array_equal(out, expected)


both_ways = pytest.mark.parametrize("direction", ["in", "out"])
both_scopes = pytest.mark.parametrize("scope", ["WorkItem", "WorkGroup"])


@both_ways
def test_plain_dma_counts_bytes(direction):
    values, out = copy("WorkItemDmaCreateTransaction({src} + 1, {dst} + 2, 10, 0)", direction)
    assert_moved(values, out, [(1 + k, 2 + k) for k in range(5)])


@both_ways
@both_scopes
def test_strided_dma_takes_unequal_widths_and_a_partial_line(scope, direction):
    call = scope + "DmaCreateStrideTransaction({src}, {dst}, 6, 8, 14, 10, 22, 0)"
    pairs = [(k // 3 * 7 + k % 3, k // 4 * 5 + k % 4) for k in range(11)]
    assert_moved(*copy(call, direction), pairs)


@both_ways
@both_scopes
def test_the_size_of_a_3d_dma_is_one_planes(scope, direction):
    call = scope + "DmaCreate3DTransaction({src}, {dst}, 4, 4, 10, 6, 3, 60, 40, 16, 0)"
    pairs = [
        (plane * 30 + k // 2 * 5 + k % 2, plane * 20 + k // 2 * 3 + k % 2)
        for plane in range(3)
        for k in range(8)
    ]
    assert_moved(*copy(call, direction), pairs)


@both_ways
def test_2d2d_counts_elements_and_gaps(direction):
    call = "async_work_group_copy_2D2D({dst}, {src}, 3, 4, 5, 1, 0)"
    pairs = [(line * 8 + at, line * 4 + at) for line, at in np.ndindex(4, 3)]
    assert_moved(*copy(call, direction), pairs)


@both_ways
def test_3d3d_counts_the_last_lines_gap(direction):
    call = "async_work_group_copy_3D3D({dst}, {src}, 3, 2, 5, 1, 4, 7, 2, 0)"
    pairs = [
        (plane * (2 * 8 + 7) + line * 8 + at, plane * (2 * 4 + 2) + line * 4 + at)
        for plane, line, at in np.ndindex(4, 2, 3)
    ]
    assert_moved(*copy(call, direction), pairs)


def test_sumx_adds_in_float_and_rounds_once():
    source = """kernel void test(global half8 *in, global half *out) {
        *out = __builtin_shave_sau_sumx_f16_r(*in);
    }"""
    out = np.zeros(1, np.float16)
    run(source, [np.array([2048, 1, 1, 1, 1, 1, 1, 0], np.float16), out], machine="myriad")
    assert out.item() == 2054  # A running sum in half would stay at 2048.


def test_alignvec_counts_bytes():
    offsets = (0, 2, 5, 14, 16)
    stores = "".join(
        f"*out++ = __builtin_shave_cmu_alignvec_rri_short8(in[0], in[1], {offset});"
        for offset in offsets
    )
    pair, out = np.arange(32, dtype=np.uint8), np.zeros((len(offsets), 16), np.uint8)
    source = f"kernel void test(global short8 *in, global short8 *out) {{ {stores} }}"
    run(source, [simtlab.Bytes(pair), simtlab.Bytes(out)], machine="myriad")
    np.testing.assert_array_equal(out, [pair[offset : offset + 16] for offset in offsets])


@pytest.mark.parametrize("offset", ["n", "17", "-2"])
def test_alignvec_needs_a_constant_offset_in_range(offset):
    source = f"""kernel void test(global short8 *p, int n) {{
        *p = __builtin_shave_cmu_alignvec_rri_short8(p[0], p[1], {offset});
    }}"""
    with pytest.raises(simtlab.CompileError, match="constant from 0 to 16"):
        simtlab.compile(source, machine="myriad")


def test_exp2_and_signed_minimum():
    source = """kernel void test(global half *h, global int *n) {
        *h = __builtin_shave_sau_exp2_f16_l_r(*h);
        *n = __builtin_shave_cmu_min_i32_rr_int(n[0], n[1]);
    }"""
    halves, numbers = np.array([-3], np.float16), np.array([4, -7], np.int32)
    run(source, [halves, numbers], machine="myriad")
    assert (halves[0], numbers[0]) == (0.125, -7)


@pytest.mark.parametrize(
    ("call", "setting"),
    [
        ("WorkGroupDmaCreateStrideTransaction(in, near, 2, 2, 2, 2, 2, 0)", "has_dma"),
        ("__builtin_shave_cmu_min_i32_rr_int(1, 2)", "has_shave_builtins"),
    ],
)
def test_vortex_says_how_to_switch_an_intrinsic_on(call, setting):
    source = f"kernel void test(global short *in, local short *near) {{ {call}; }}"
    with pytest.raises(simtlab.CompileError, match=f"--machine myriad.*--set {setting}=true"):
        simtlab.compile(source, machine="vortex")
    simtlab.compile(source, machine=simtlab.load_machine("vortex", **{setting: True}))
