#include "common.h"

constexpr int SECTION = 256;

__global__ void scan_sections(const int *in, int *out, int *totals, int n) {
    __shared__ int section[SECTION];
    int t = threadIdx.x, i = blockIdx.x * SECTION + t;
    section[t] = i < n ? in[i] : 0;
    for (int stride = 1; stride < SECTION; stride *= 2) {
        __syncthreads();
        int earlier = t >= stride ? section[t - stride] : 0;
        if (BUG == 2 && t < stride) continue;
        if (BUG != 1) __syncthreads();
        section[t] += earlier;
    }
    if (i < n) out[i] = section[t];
    if (totals != nullptr && t == SECTION - 1) totals[blockIdx.x] = section[t];
}

__global__ void add_totals(int *out, const int *totals, int n) {
    int i = blockIdx.x * SECTION + threadIdx.x;
    if (blockIdx.x > 0 && i < n) out[i] += totals[blockIdx.x - 1];
}

int main() {
    const int n = 50000, sections = (n + SECTION - 1) / SECTION;
    int *in = upload(random_vector<int>(n, 10)), *out = allocate<int>(n), *totals = allocate<int>(sections);
    scan_sections<<<sections, SECTION>>>(in, out, totals, n);
    scan_sections<<<1, SECTION>>>(totals, totals, nullptr, sections);
    add_totals<<<sections, SECTION>>>(out, totals, n);
    print_digest("prefix sums", download(out, n));
}
