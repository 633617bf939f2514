#include <assert.h>

#include "common.h"

#undef L
#undef G
#undef GROUP
#define L ((int)threadIdx.x)
#define G ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define GROUP ((int)blockIdx.x)
#define ALL 0xffffffffu

__global__ void reliance_on_lock_step(int *in, int *out) {
    volatile __shared__ int sums[N];
    sums[L] = in[G];
    __syncthreads();
    if (L < 32)
        for (int step = 32; step; step /= 2) {
            if (L < step)
                sums[L] += sums[L + step]; // expect data-race: __syncwarp() is enough
            FIX(__syncwarp();)
        }
    if (L == 0)
        out[GROUP] = sums[0];
}

__global__ void barrier_of_half_a_warp(int *out) {
    __shared__ int tile[N];
    tile[L] = L; // expect data-race: of block 0 writes
    __syncwarp(L % 32 < 16 ? 0xffff : 0xffff0000);
    out[G] = tile[L ^ EITHER(16, 8)];
}

__global__ void passed_on_through_two_masks(int *out) {
    __shared__ int cell;
    if (L == 0)
        cell = 1; // expect data-race
    if (L < 2)
        __syncwarp(3);
    if (L == EITHER(3, 1) || L == 2)
        __syncwarp(EITHER(12, 6));
    if (L == 2)
        out[GROUP] = cell;
}

__global__ void lanes_meet_from_two_calls(int *out) {
    __shared__ int tile[N];
    if (L % 2) {
        tile[L] = 1;
        __syncwarp();
        out[G] = tile[L ^ 1];
    } else {
        tile[L] = 2;
        __syncwarp();
        out[G] = tile[L ^ 1] + 1;
    }
}

__global__ void lane_missing_from_its_mask(int *out) {
    out[G] = __shfl_sync(EITHER(0xffff, ALL), L, 0); // expect barrier-divergence: not in the mask
}

__global__ void mask_names_a_lane_that_stays_away(int *out) {
    int value = L;
    if (L % 32 < 16)
        value = __shfl_sync(EITHER(ALL, 0xffff), L, 20 * !FIXED); // expect barrier-divergence: mask
    out[G] = value;
}

__global__ void shuffles_past_the_end_keep_their_own_value(int *out) {
    int sum = L;
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(ALL, sum, step);
    out[G] = sum;
}

__global__ void last_block_adds_up(int *out, int *fresh) {
    __shared__ bool is_last;
    if (L == 0) {
        fresh[GROUP] = G; // expect data-race: __threadfence()
        EITHER(__threadfence_block(), __threadfence());
        is_last = atomicAdd(out, 1) == GROUPS - 1;
    }
    __syncthreads();
    if (is_last && L < GROUPS)
        out[1 + L] = fresh[L];
}

__global__ void atomic_for_one_block(int *out) {
    atomicAdd_block(out + EITHER(0, GROUP), 1); // expect data-race: scope
}

__global__ void shared_memory_never_written(int *out) {
    __shared__ int tile[N];
    FIX(tile[L] = 1;)
    out[G] = tile[L]; // expect uninitialized: shared memory starts undefined
}

__global__ void row_overrun(int *out) {
    __shared__ int tile[9][8];
    tile[L / 8][L % 8 + !FIXED] = L; // expect out-of-bounds: tile[0][8]
}

__global__ void failed_assertion(int *in) {
    assert(in[G] < EITHER(70, 1000)); // expect assertion: in[G] <
}
