"""Whatever a kernel does with a pointer, it touches only its own memory."""

import numpy as np
import pytest

import simtlab
from simtlab.simulator.launch import Buffer

UNWATCHED = {"check": False, "timing": False}
ADDRESS_WIDTHS = pytest.mark.parametrize("machine", ["vortex", "vortex-mini"])


def kinds(result):
    return [finding.kind for finding in result.findings]


@pytest.mark.parametrize("switches", [{}, UNWATCHED])
def test_an_overrun_is_skipped_and_reads_zero(switches):
    source = """kernel void k(global int *a, global int *out) {
        int i = get_global_id(0);
        out[i] = a[i - 8];
        a[i + 16] = -1;
    }"""
    memory = np.arange(100, dtype=np.int32)
    out = np.ones(16, np.int32)
    result = simtlab.compile(source).run("k", 16, 16, [memory[40:60], out], **switches)
    assert out.tolist() == [0] * 8 + list(range(40, 48))
    assert memory.tolist() == [-1 if 56 <= i < 60 else i for i in range(100)]
    read, write = result.findings
    assert (read.kind, read.line, read.count, read.work_item) == ("out-of-bounds", 3, 8, (0, 0, 0))
    assert "a[-8]" in read.message
    assert (write.line, write.count, write.work_item) == (4, 12, (4, 0, 0))


@pytest.mark.parametrize("shift", [20, 31, 40, 45, 46, 47, 48, 50, 60, 61])
def test_an_absurd_index_reaches_no_other_buffer(shift):
    source = "kernel void k(global int *a, global int *b, long at) { a[at] = 1; b[-at] = 1; }"
    a, b = np.zeros((2, 4), np.int32)
    result = simtlab.compile(source).run("k", 1, 1, [a, b, 1 << shift])
    assert kinds(result) == ["out-of-bounds"] * 2
    assert not a.any() and not b.any()


@ADDRESS_WIDTHS
def test_wild_pointers_are_findings(machine):
    source = """kernel void k(global const ulong *addresses, global int *null) {
        global int *p = (global int *)(size_t)addresses[get_global_id(0)];
        *p = *p + 1;
        atomic_inc(p);
        null[3] = 0;
    }"""
    addresses = np.random.default_rng(0).integers(0, 2**64, 64, np.uint64) & ~np.uint64(3)
    result = simtlab.compile(source, machine=machine).run("k", 64, 16, [addresses, None])
    assert {(each.kind, each.line) for each in result.findings} == {
        ("out-of-bounds", line) for line in (3, 4, 5)
    }


@ADDRESS_WIDTHS
def test_pointers_survive_memory_and_casts(machine):
    source = """kernel void k(global int *a, global int *b, global int *out) {
        global int *both[2] = {a - 1, b + 4};
        size_t address = (size_t)both[get_global_id(0) & 1];
        global int *p = (global int *)(address + (get_global_id(0) & 1 ? -4 : 4));
        out[get_global_id(0)] = *p + (size_t)a % 256;
    }"""
    a, b = np.arange(8, dtype=np.int32).reshape(2, 4) + 10
    out = np.zeros(8, np.int32)
    result = simtlab.compile(source, machine=machine).run("k", 8, 8, [a, b, out])
    assert out.tolist() == [10, 17] * 4
    assert result.findings == []


@ADDRESS_WIDTHS
def test_a_pointer_before_its_array_compares_below_it(machine):
    source = """kernel void k(global int *a) {
        int n = 0;
        for (global int *p = a + 4; p >= a; p--) *p = n++;
    }"""
    a = np.zeros(5, np.int32)
    assert simtlab.compile(source, machine=machine).run("k", 1, 1, [a]).findings == []
    assert a.tolist() == [4, 3, 2, 1, 0]


def test_a_private_overrun_does_not_reach_the_next_work_item():
    source = """kernel void k(global int *out, int n) {
        int mine[2];
        for (int i = 0; i < n; i++) mine[i] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = mine[n - 3];
    }"""
    out = np.zeros(40, np.int32)
    assert kinds(simtlab.compile(source).run("k", 40, 40, [out, 3])) == ["out-of-bounds"]
    assert out.tolist() == list(range(40))


@pytest.mark.parametrize("switches", [{}, UNWATCHED])
def test_a_write_to_a_read_only_array_is_performed_on_a_copy(switches):
    source = """kernel void k(global int *a, volatile global int *same, global int *out) {
        a[get_global_id(0)] += 5;
        out[get_global_id(0)] = same[get_global_id(0)];
    }"""
    a, out = np.frombuffer(bytes(64), np.int32), np.zeros(16, np.int32)
    result = simtlab.compile(source).run("k", 16, 16, [a, a, out], **switches)
    assert kinds(result) == ["readonly-write"]
    assert (a.tolist(), out.tolist()) == ([0] * 16, [5] * 16)


@pytest.mark.parametrize(
    "write",
    [
        "if (get_local_id(0) == 0) a[1] = 7",
        "if (get_local_id(0) == 0) atomic_add(a + 1, 7)",
        "event_t e = async_work_group_copy(a + 1, &seven, 1, 0); wait_group_events(1, &e)",
    ],
)
def test_a_write_to_a_read_only_buffer_is_performed(write):
    source = f"""kernel void k(global int *a) {{
        local int seven;
        seven = 7;
        barrier(CLK_LOCAL_MEM_FENCE);
        {write};
    }}"""
    a = np.zeros(2, np.int32)
    result = simtlab.compile(source).run("k", 8, 8, [Buffer(a.view(np.uint8), is_readonly=True)])
    assert (kinds(result), a.tolist()) == (["readonly-write"], [0, 7])


def test_a_vector_that_straddles_an_end_moves_the_components_inside():
    source = """kernel void k(global int *a, global int *b, global int4 *out) {
        int at = get_global_id(0) ? 4 : -1;
        out[get_global_id(0)] = vload4(0, a + at);
        vstore4((int4)(1, 2, 3, 4), 0, b + at);
    }"""
    a, b, out = np.arange(10, 20, dtype=np.int32), np.zeros(10, np.int32), np.ones(8, np.int32)
    result = simtlab.compile(source).run("k", 2, 2, [a[2:8], b[2:8], out])
    assert set(kinds(result)) == {"out-of-bounds"}
    assert out.tolist() == [0, 12, 13, 14, 16, 17, 0, 0]
    assert b.tolist() == [0, 0, 2, 3, 4, 0, 1, 2, 0, 0]


COPY = """kernel void k(global const uchar *in, global uchar *out,
                        uint width, int stride, uint size) {
    uchar scratch[24];
    for (int i = 0; i < 24; i++) scratch[i] = 99;
    item_dma_event_t event =
        WorkItemDmaCreateStrideTransaction(in, scratch, width, 8, stride, 8, size, 0);
    WaitWorkItemDmaEvents(1, &event);
    for (int i = 0; i < 24; i++) out[i] = scratch[i];
}"""


def test_a_transfer_that_leaves_its_buffer_moves_the_part_inside():
    out = np.zeros(24, np.uint8)
    result = simtlab.compile(COPY).run("k", 1, 1, [np.arange(14, dtype=np.uint8), out, 6, 10, 16])
    assert out.tolist() == [0, 1, 2, 3, 4, 5, 10, 11, 12, 13] + [0] * 6 + [99] * 8
    assert kinds(result) == ["out-of-bounds"]


@pytest.mark.parametrize("shape", [(0, 0, 8), (8, 0, 2**32 - 1), (1, 0, 2**31 - 1), (4, 2**30, 16)])
def test_a_nonsensical_transfer_is_a_finding(shape):
    result = simtlab.compile(COPY).run("k", 1, 1, [*np.zeros((2, 24), np.uint8), *shape])
    assert kinds(result) == ["out-of-bounds"]
