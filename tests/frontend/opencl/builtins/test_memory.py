import functools
import operator

import numpy as np
import pytest

from tests.support.builtins import DTYPES, random_values, run, run_unchecked


@pytest.mark.parametrize("machine", ["vortex", "vortex-mini"])
@pytest.mark.parametrize(("name", "width"), [("uchar", 3), ("half", 8), ("long", 2), ("float", 16)])
def test_vectors_pass_through_every_space_at_element_alignment(name, width, machine):
    source = f"""kernel void test(constant {name} *in, global {name} *out) {{
        local {name} shared[64];
        {name} own[64];
        vstore{width}(vload{width}(2, in + 1), 1, shared + 1);
        vstore{width}(vload{width}(1, shared + 1), 2, own + 1);
        vstore{width}(vload{width}(2, own + 1), 1, out + 1);
    }}"""
    values, out = np.arange(64).astype(DTYPES[name]), np.zeros(64, DTYPES[name])
    run(source, [values, out], machine=machine)
    expected = np.zeros_like(out)
    expected[width + 1 : 2 * width + 1] = values[2 * width + 1 : 3 * width + 1]
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(
    ("form", "width", "stride"),
    [("_half", 1, 1), ("_half3", 3, 3), ("a_half3", 3, 4), ("_half8", 8, 8), ("a_half16", 16, 16)],
)
def test_half_loads_and_stores_step_by_their_stride(form, width, stride):
    source = f"""kernel void test(global half *in, global half *out) {{
        vstore{form}(vload{form}(2, in) * 0.5f, 1, out);
    }}"""
    values, out = np.arange(64, dtype=np.float16), np.zeros(64, np.float16)
    run(source, [values, out])
    expected = np.zeros_like(out)
    expected[stride : stride + width] = values[2 * stride : 2 * stride + width] / 2
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(
    ("load", "kind"),
    [("vloada_half4(0, in + 1)", "misaligned"), ("vload_half4(2, in)", "out-of-bounds")],
)
def test_a_bad_vector_load_is_reported(load, kind):
    source = f"kernel void test(global half *in, global float4 *out) {{ *out = {load}; }}"
    result = run_unchecked(source, [np.zeros(10, np.float16), np.zeros(4, np.float32)])
    assert [finding.kind for finding in result.findings] == [kind]


ATOMICS = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
    "inc": lambda total, _: total + 1,
    "dec": lambda total, _: total - 1,
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("prefix", "name", "space"),
    [
        ("atomic", "int", "global"),
        ("atomic", "uint", "local"),
        ("atom", "int", "local"),
        ("atomic", "long", "local"),
        ("atom", "ulong", "global"),
    ],
)
def test_atomics_combine_every_work_items_value(prefix, name, space):
    calls = "".join(
        f"{prefix}_{op}(cells + {at}{'' if op in ('inc', 'dec') else ', values[i]'});"
        for at, op in enumerate(ATOMICS)
    )
    source = f"""kernel void test(global {name} *values, global {name} *totals) {{
        local {name} shared[9];
        {space} {name} *cells = {"shared" if space == "local" else "totals"};
        size_t i = get_local_id(0);
        if (i < 9) cells[i] = totals[i];
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        {calls}
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (i < 9) totals[i] = cells[i];
    }}"""
    # With the low byte alike in all, `and` and `or` leave something to see.
    values = random_values(DTYPES[name], 48, seed=0) << 8 | 0x5A
    totals = np.full(9, 0x33, values.dtype)
    expected = [functools.reduce(op, values, totals[0]) for op in ATOMICS.values()]
    run(source, [values, totals], (48,), (48,))
    np.testing.assert_array_equal(totals, expected)


@pytest.mark.parametrize(("prefix", "name"), [("atomic", "int"), ("atom", "ulong")])
def test_atomics_give_the_old_value(prefix, name):
    source = f"""kernel void test(global {name} *cell, global {name} *old) {{
        old[0] = {prefix}_xchg(cell, 5);
        old[1] = {prefix}_cmpxchg(cell, 4, 6);
        old[2] = {prefix}_cmpxchg(cell, 5, 7);
        old[3] = {prefix}_inc(cell);
    }}"""
    cell, old = np.array([3], DTYPES[name]), np.zeros(4, DTYPES[name])
    run(source, [cell, old])
    assert (old.tolist(), cell.item()) == ([3, 5, 5, 7], 8)


def test_exchanging_a_float():
    cells = np.array([1.5, 0], np.float32)
    run("kernel void test(global float *p) { p[1] = atomic_xchg(p, -2.25f); }", [cells])
    assert cells.tolist() == [-2.25, 1.5]


@pytest.mark.parametrize(("gentype", "components"), [("int", 1), ("int3", 4)])
def test_async_copies_gather_and_scatter(gentype, components):
    source = f"""kernel void test(global {gentype} *in, global {gentype} *out, int count) {{
        local {gentype} tile[10];
        prefetch(in, 20);
        event_t events[2];
        events[0] = async_work_group_copy(tile, in, 3, 0);
        async_work_group_copy(tile + 3, in + 3, 2, events[0]);
        events[1] = async_work_group_strided_copy(tile + 5, in + 5, 5, 3, 0);
        wait_group_events(count, events);
        events[0] = async_work_group_copy(out, tile, 10, 0);
        events[1] = async_work_group_strided_copy(out + 10, tile, 5, 2, 0);
        wait_group_events(2, events);
    }}"""
    values = np.arange(1, 20 * components + 1, dtype=np.int32).reshape(20, components)
    out, expected = np.zeros_like(values), np.zeros_like(values)
    run(source, [values, out, 2], (64,), (64,))
    expected[:5], expected[5:10], expected[10::2] = values[:5], values[5::3], values[:5]
    np.testing.assert_array_equal(out, expected)
