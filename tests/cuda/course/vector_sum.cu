#include <device_launch_parameters.h>
#include "common.h"

__global__ void vector_sum(const float *a, const float *b, float *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (BUG == 1 ? i <= n : i < n) c[i] = a[i] + b[i];
}

int main() {
    const int n = 100000;
    float *a = upload(random_vector<float>(n, 1000, 0.37f));
    float *b = BUG == 2 ? allocate<float>(n) : upload(random_vector<float>(n, 1000, 0.11f));
    float *c = allocate<float>(n);
    if (BUG == 3) CHECK(cudaFree(a));
    vector_sum<<<(n + 255) / 256, 256>>>(a, b, c, n);
    print_digest("sum", download(c, n));
}
