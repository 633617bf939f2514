#include <algorithm>
#include <numeric>
#include "common.h"

constexpr int BLOCK = 256;

__global__ void count_ones(const unsigned *keys, int *ones, int n, int bit) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    int count = __syncthreads_count(i < n && (keys[i] >> bit & 1));
    if (threadIdx.x == 0) ones[blockIdx.x] = count;
}

__global__ void scatter(const unsigned *keys, unsigned *out, const int *ones_before, int zeros, int n, int bit) {
    __shared__ int warp_ones[BLOCK / 32];
    int i = blockIdx.x * BLOCK + threadIdx.x, lane = threadIdx.x & 31, warp = threadIdx.x >> 5;
    unsigned key = i < n ? keys[i] : 0;
    bool one = key >> bit & 1;
    unsigned votes = __ballot_sync(~0u, one);
    if (lane == 0) warp_ones[warp] = __popc(votes);
    if (BUG != 1) __syncthreads();
    int before = ones_before[blockIdx.x] + __popc(votes & ((1u << lane) - 1));
    for (int w = 0; w < warp; w++) before += warp_ones[w];
    if (i < n) out[one ? zeros + before : i - before] = key;
}

int main() {
    const int n = 10000, blocks = (n + BLOCK - 1) / BLOCK;
    unsigned *keys = upload(random_vector<unsigned>(n, 64)), *spare = allocate<unsigned>(n);
    int *ones = allocate<int>(blocks);
    for (int bit = 0; bit < 6; bit++) {
        count_ones<<<blocks, BLOCK>>>(keys, ones, n, bit);
        std::vector<int> counts = download(ones, blocks), before(blocks + 1);
        std::partial_sum(counts.begin(), counts.end(), before.begin() + 1);
        CHECK(cudaMemcpy(ones, before.data(), blocks * sizeof(int), cudaMemcpyHostToDevice));
        scatter<<<blocks, BLOCK>>>(keys, spare, ones, n - before.back(), n, bit);
        std::swap(keys, spare);
    }
    auto sorted = download(keys, n);
    print_digest(std::is_sorted(sorted.begin(), sorted.end()) ? "sorted" : "wrong", sorted);
}
