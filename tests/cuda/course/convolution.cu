#include "common.h"

#define RADIUS 2
#define IN_TILE 32
#define OUT_TILE (IN_TILE - 2 * RADIUS)

__constant__ float filter[2 * RADIUS + 1][2 * RADIUS + 1];

__global__ void convolve(const float *in, float *out, int width, int height) {
    __shared__ float tile[IN_TILE][IN_TILE];
    int column = blockIdx.x * OUT_TILE + threadIdx.x - RADIUS;
    int row = blockIdx.y * OUT_TILE + threadIdx.y - RADIUS;
    bool inside = row >= 0 && row < height && column >= 0 && column < width;
    tile[threadIdx.y][threadIdx.x] = inside ? in[row * width + column] : 0.0f;
    __syncthreads();
    int x = threadIdx.x - RADIUS, y = threadIdx.y - RADIUS;
    if (inside && x >= 0 && x < OUT_TILE && y >= 0 && y < OUT_TILE + 2 * (BUG == 1)) {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < 2 * RADIUS + 1; i++)
#pragma unroll
            for (int j = 0; j < 2 * RADIUS + 1; j++) sum += filter[i][j] * tile[y + i][x + j];
        out[row * width + column] = sum;
    }
}

int main() {
    const int width = 200, height = 150;
    auto weights = random_vector<float>(25, 16, 0.0625f);
    CHECK(cudaMemcpyToSymbol(filter, weights.data(), sizeof filter));
    float *in = upload(random_vector<float>(width * height, 256, 0.1f));
    float *out = allocate<float>(width * height);
    dim3 grid((width + OUT_TILE - 1) / OUT_TILE, (height + OUT_TILE - 1) / OUT_TILE);
    convolve<<<grid, dim3(IN_TILE, IN_TILE)>>>(in, out, width, height);
    print_digest("convolved", download(out, width * height));
}
