#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include "common.h"

namespace cg = cooperative_groups;

__global__ void tree_sum(const int *in, int *total, int n) {
    extern __shared__ int partial[];
    unsigned t = threadIdx.x, i = 2 * blockIdx.x * blockDim.x + t;
    partial[t] = (i < n ? in[i] : 0) + (i + blockDim.x < n ? in[i + blockDim.x] : 0);
    for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
        if (BUG != 1 || stride >= 32) __syncthreads();
        if (t < stride) partial[t] += partial[t + stride];
    }
    if (t == 0) atomicAdd(total, partial[0]);
}

__device__ __forceinline__ int warp_sum(int value) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value += __shfl_down_sync(0xffffffff, value, offset);
    return value;
}

__global__ void shuffle_sum(const int *in, int *total, int n) {
    __shared__ int sums[32];
    int sum = 0, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
    sum = warp_sum(sum);
    if (BUG == 2) __syncwarp(0x0000ffff);
    if (lane == 0) sums[warp] = sum;
    __syncthreads();
    if (warp == 0) {
        sum = warp_sum(lane < blockDim.x / 32 ? sums[lane] : 0);
        if (lane == 0) atomicAdd(total, sum);
    }
}

__global__ void group_sum(const int *in, int *total, int n) {
    auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    int sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
    sum = cg::reduce(tile, sum, cg::plus<int>());
    if (tile.thread_rank() == 0) atomicAdd(total, sum);
}

int main() {
    const int n = 100000;
    int *in = upload(random_vector<int>(n, 100)), *totals = upload(std::vector<int>(3));
    tree_sum<<<(n + 511) / 512, 256, BUG == 3 ? 256 : 256 * sizeof(int)>>>(in, totals, n);
    shuffle_sum<<<64, 256>>>(in, totals + 1, n);
    group_sum<<<64, 256>>>(in, totals + 2, n);
    for (int total : download(totals, 3)) printf("%d\n", total);
}
