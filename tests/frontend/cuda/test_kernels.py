"""Kernels without their hosts. Each guilty line names the finding that it must get."""

import re

import numpy as np
import pytest

import simtlab
from tests.cuda import opencl_twins
from tests.support.command_line import run_command
from tests.support.cuda import require_cuda
from tests.support.outside import shared_path

require_cuda()

SOURCE = """
#include <cooperative_groups.h>
const unsigned ALL = ~0u;
#define KERNEL(name) __global__ void name(int *out)
#define t threadIdx.x

KERNEL(lock_step) {
    __shared__ volatile int sums[64];
    sums[t] = t;
    __syncthreads();
    if (t < 16) for (int d = 16; d; d /= 2) sums[t] += sums[t + d];  // data-race
    if (t == 0) *out = sums[0];
}
KERNEL(warp_synchronised) {
    __shared__ int sums[64];
    int sum = sums[t] = t;
    __syncthreads();
    if (t < 32) for (int d = 32; d; d /= 2) {
        sum += sums[t + d];
        __syncwarp();
        sums[t] = sum;
        __syncwarp();
    }
    if (t == 0) *out = sum;
}
KERNEL(lane_missing) {
    int v = t;
    if (t % 32 < 16) v = __shfl_xor_sync(ALL, v, 1);  // barrier-divergence
    out[t] = v;
}
KERNEL(lane_outside_its_mask) { out[t] = __ballot_sync(0xffff, 1); }  // barrier-divergence
KERNEL(lanes_masked) {
    unsigned mask = __ballot_sync(ALL, t % 32 < 16);
    out[t] = t % 32 < 16 ? __shfl_xor_sync(mask, t, 1) : 0;
}
KERNEL(barrier_in_branch) {
    if (t < 16) __syncthreads();  // barrier-divergence
    out[t] = 1;
}
KERNEL(barrier_in_last_branch) { if (t < 32) __syncthreads(); }  // barrier-divergence
KERNEL(barrier_in_branch_after_return) {
    if (t >= 40) return;
    for (int d = 32; d; d /= 2) if (t < d) __syncthreads();  // barrier-divergence
}
KERNEL(barrier_after_return) {
    if (t >= 40) return;
    for (int i = 0; i < blockDim.x; i += 16) if (i % 32) __syncthreads();
    out[t] = __syncthreads_count(1);
}
KERNEL(row_overrun) {
    __shared__ int tile[9][8];
    tile[t / 8][t % 8 + 1] = 0;  // out-of-bounds
}
KERNEL(local_array_overrun) {
    int own[4] = {};
    out[t] = own[t % 5];  // out-of-bounds
}
KERNEL(dynamic_overrun) {
    extern __shared__ int room[];
    room[t] = 0;  // out-of-bounds
}
KERNEL(unset_sum) {
    int sum;
    for (int i = 0; i < t; i++) sum += i;
    out[t] = sum;  // uninitialized
}
KERNEL(crooked_vector) { *(int4 *)(out + 1 + 4 * t) = {}; }  // misaligned
KERNEL(block_scope_is_not_enough) {
    atomicAdd_block(out, 1);  // data-race
}
KERNEL(lock_within_a_warp) {
    while (atomicCAS(out, 0, 1)) {}
    __threadfence();
    out[1] += 1;
    __threadfence();
    atomicExch(out, 0);
}
struct Padded { char tag; int value; };
KERNEL(padding_is_copied) {
    Padded item;
    item.tag = 1, item.value = 2;
    ((Padded *)out)[blockIdx.x * 64 + t] = item;
}

struct Shape { __device__ virtual int area() const = 0; };
struct Square : Shape { __device__ int area() const override { return 4; } };
struct Circle : Shape { __device__ int area() const override { return 3; } };
KERNEL(virtual_calls) {
    Square square;
    Circle circle;
    out[t] = (t % 2 ? (Shape &)square : circle).area();
}
template <class Number, int STEP = 2> __global__ void count(Number *out) { out[t] = t * STEP * T; }
namespace maths {
__global__ void fill(int *out) { *out = 1; }
__global__ void fill(float *out) { *out = 2; }
}
"""
KERNELS = re.findall(r"(?ms)^KERNEL\((\w+)\) (.*?)(?=^[^\s}])", SOURCE)


@pytest.fixture(scope="module")
def program():
    return simtlab.compile(SOURCE, "-DT=10", language="cuda")


@pytest.mark.parametrize(("name", "body"), KERNELS, ids=[name for name, _ in KERNELS])
def test_a_kernel_gets_its_verdict(program, name, body):
    start = SOURCE[: SOURCE.index(f"KERNEL({name})")].count("\n") + 1
    lines = enumerate(body.splitlines(), start)
    expected = {(line.partition("// ")[2], number) for number, line in lines if "// " in line}
    grid = 2 if name.startswith("block_scope") else 1
    result = program.launch(name, grid, 64, [np.zeros(512, np.int32)], shared_bytes=128)
    assert {(each.kind, each.line) for each in result.findings} == expected


def test_virtual_functions_are_called(program):
    program.launch("virtual_calls", 1, 4, [out := np.zeros(4, np.int32)])
    assert out.tolist() == [3, 4, 3, 4]


def test_a_template_is_instantiated_by_naming_it(program):
    program.launch("count< float >", 1, 3, [out := np.zeros(3, np.float32)])
    assert out.tolist() == [0, 20, 40]


def test_overloads_are_named_by_their_parameters(program):
    program.launch("maths::fill(float *)", 1, 1, [out := np.zeros(1, np.float32)])
    assert out[0] == 2


def test_a_kernel_that_uses_its_warp_needs_32_lanes(program):
    narrow = simtlab.compile(
        "__global__ void k() { __syncwarp(); }",
        machine=simtlab.load_machine("hopper", lanes=8),
        language="cuda",
    )
    with pytest.raises(simtlab.LaunchError, match="lanes=32"):
        narrow.launch("k", 1, 32, [])


def test_a_findings_column_counts_characters():
    source = "__global__ void k(int *p) { /* ééé */ p[1] = 0; }"
    result = simtlab.compile(source, language="cuda").launch("k", 1, 1, [np.zeros(1, np.int32)])
    assert result.findings[0].column == source.index("p[1]") + 1


def test_the_shared_case_passes(capsys):
    assert run_command(capsys, "run", shared_path("new_cases/cuda_scaled_window.json")).status == 0


@pytest.mark.parametrize("name", ["matmul_blocked", "matvec_by_columns"])
def test_a_kernel_costs_what_its_opencl_twin_does(name):
    assert abs(opencl_twins.difference(opencl_twins.launches()[name])) < 0.03
