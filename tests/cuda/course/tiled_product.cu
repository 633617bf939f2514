#include "common.h"

__global__ void naive_product(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

template <int TILE>
__global__ void __launch_bounds__(TILE * TILE) tiled_product(const float *a, const float *b, float *c, int n) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0.0f;
        right[y][x] = start + y < n && column < n ? b[(start + y) * n + column] : 0.0f;
        if (BUG != 1) __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        if (BUG != 2) __syncthreads();
    }
    if (row < n && column < n) c[row * n + column] = sum;
}

int main() {
    const int n = 120;
    float *a = upload(random_vector<float>(n * n, 100, 0.01f));
    float *b = upload(random_vector<float>(n * n, 100, 0.03f)), *c = allocate<float>(n * n);
    dim3 block(16, 16), grid((n + 15) / 16, (n + 15) / 16);
    naive_product<<<grid, block>>>(a, b, c, n);
    print_digest("naive", download(c, n * n));
    tiled_product<16><<<grid, block>>>(a, b, c, n);
    print_digest("tiled", download(c, n * n));
}
