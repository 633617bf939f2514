#include "common.h"

constexpr int BINS = 64;

__global__ void histogram(const unsigned char *data, unsigned *bins, int n) {
    __shared__ unsigned mine[BINS];
    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) mine[bin] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        if (BUG == 1) mine[data[i] / 4]++;
        else atomicAdd(&mine[data[i] / 4], 1);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x)
        if (mine[bin] > 0) atomicAdd(&bins[bin], mine[bin]);
}

int main() {
    const int n = 100000;
    auto data = upload(random_vector<unsigned char>(n, 256));
    unsigned *bins = allocate<unsigned>(BINS);
    if (BUG != 2) CHECK(cudaMemset(bins, 0, BINS * sizeof(unsigned)));
    histogram<<<32, 256>>>(data, bins, n);
    print_digest("bins", download(bins, BINS));
}
