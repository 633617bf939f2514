"""What Myriad kernels use beyond strict OpenCL C, and their DMA companions."""

import numpy as np
import pytest

import simtlab

QUIRKS = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_extended_async_copies : enable
__constant static half weights[2] = {1.h, 0.5};
static void inline put(__global half *to, half value) { *to = value; }
__global half *__attribute__((noinline)) at(const __global half *base, int i) { return base + i; }

kernel void k(const __global half *__restrict out, unsigned count)
{
    const int length = 8;
    __local half staged[length + 1] __attribute__((aligned(16)));
    half8 v = (half8){1, 2, 3, 4, 5, 6, 7, 8};
    for (int i = 0; i < min(sizeof(v) / 2, count); i++)
        v[i] *= weights[1];
    *(__local half8 *)(staged + 1) = v > 3.h && v < 7.h ? v * 2.0 : 0;
    union { half value; ushort bits; } one = {.bits = 0x3c00};
    for (int i = 0; i < length; i++)
        put(at(out, i), staged[i + 1] + one.value);
    half big = 2048;
    put(out + length, big + 1 + 1);
}
"""

COMPANIONS = """
kernel void __dma_preload_k(const global int *a, global int *b, local int *in, local int *out) {
    PRELOAD
}
kernel void __dma_postwrite_k(global int *a, global int *b, local int *in, local int *out) {
    WorkGroupDmaCreateStrideTransaction(out, b + 4 * get_group_id(0), 16, 16, 16, 16, 16, 0);
}
kernel void k(global int *source, global int *target, local int *in, local int *out) {
    int id = get_local_id(0);
    out[id] = -1;
    if (id == 2)
        return;
    out[id] = in[3 - id];
}
"""


def test_quirks():
    out = np.zeros(9, np.float16)
    result = simtlab.compile(QUIRKS, machine="myriad").run("k", (1,), (1,), [out, 4], timing=False)
    # Each sum of halves is rounded, and 2049 is a tie that goes back to 2048.
    assert out.tolist() == [1, 1, 1, 1, 11, 13, 1, 1, 2048]
    assert result.findings == []


@pytest.mark.parametrize(
    ("preload", "added"),
    [
        ("async_work_group_copy(in, a + get_global_id(0), 4, 0);", 0),
        ("for (int i = 0; i < 4; i++) { in[i] = a[get_global_id(0) + i]; in[i] += 10; }", 10),
        ("for (int i = 0; i < 4; i++) in[i] = atomic_inc(&b[get_global_id(0)]) + a[0] + "
         "get_global_id(0);", 0),
    ],
)  # fmt: skip
@pytest.mark.parametrize("machine", ["myriad", "vortex"])
def test_companions_act_once_for_each_group(preload, added, machine):
    profile = simtlab.load_machine(machine, has_dma=True)
    program = simtlab.compile(COMPANIONS.replace("PRELOAD", preload), machine=profile)
    assert program.kernels == ["k"]
    source, target = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    arguments = [source, target, simtlab.Local(16), simtlab.Local(16)]
    result = program.run("k", (8,), (4,), arguments, timing=False)
    expected = source.reshape(2, 4)[:, ::-1] + added
    expected[:, 2] = -1
    assert target.tolist() == expected.ravel().tolist()
    assert result.findings == []
