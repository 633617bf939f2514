#include <utility>
#include "common.h"

constexpr int TILE = 16, INNER = TILE - 2;

// Each block walks up through the planes, with the one below and the one above in registers.
__global__ void stencil(const float *in, float *out, int n) {
    __shared__ float plane[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int i = blockIdx.x * INNER + x, j = blockIdx.y * INNER + y;
    bool loads = i < n && j < n;
    bool stores = x > 0 && x < TILE - 1 && y > 0 && y < TILE - 1 && i < n - 1 && j < n - 1;
    auto at = [=](int k) { return (k * n + j) * n + i; };
    float below = loads ? in[at(0)] : 0, here = loads ? in[at(1)] : 0;
    for (int k = 1; k < n - (BUG != 2); k++) {
        float above = loads ? in[at(k + 1)] : 0;
        plane[y][x] = here;
        __syncthreads();
        if (stores) {
            float around = plane[y][x - 1] + plane[y][x + 1] + plane[y - 1][x] + plane[y + 1][x];
            out[at(k)] = 0.25f * here + 0.125f * (around + below + above);
        }
        if (BUG != 1) __syncthreads();
        below = here;
        here = above;
    }
}

int main() {
    const int n = 40, blocks = (n - 2 + INNER - 1) / INNER;
    auto start = random_vector<float>(n * n * n, 64);
    float *from = upload(start), *to = upload(start);
    for (int step = 0; step < 2; step++) {
        stencil<<<dim3(blocks, blocks), dim3(TILE, TILE)>>>(from, to, n);
        std::swap(from, to);
    }
    print_digest("field", download(from, n * n * n));
}
