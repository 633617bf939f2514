#include <cfloat>
#include <iomanip>
#include <iostream>
#include "common.h"

template <typename Combine> __device__ float across_block(float value, Combine combine) {
    __shared__ float partial[32];
    for (int mask = 16; mask > 0; mask >>= 1) value = combine(value, __shfl_xor_sync(~0u, value, mask));
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    if (BUG != 1) __syncthreads();
    value = partial[0];
    for (int warp = 1; warp < blockDim.x / 32; warp++) value = combine(value, partial[warp]);
    return value;
}

__global__ void softmax(const float *__restrict__ in, float *__restrict__ out, int columns) {
    in += blockIdx.x * columns;
    out += blockIdx.x * columns;
    float largest = -FLT_MAX, sum = 0;
    auto quads = reinterpret_cast<const float4 *>(in);
    for (int i = threadIdx.x; i < columns / 4; i += blockDim.x) {
        float4 q = quads[i];
        largest = fmaxf(largest, fmaxf(fmaxf(q.x, q.y), fmaxf(q.z, q.w)));
    }
    largest = across_block(largest, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += expf(in[i] - largest);
    sum = across_block(sum, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < columns; i += blockDim.x) out[i] = expf(in[i] - largest) / sum;
}

int main() {
    const int rows = 64, columns = BUG == 2 ? 1002 : 1000;
    float *in = upload(random_vector<float>(rows * columns, 1000, 0.01f)), *out = allocate<float>(rows * columns);
    softmax<<<rows, 128>>>(in, out, columns);
    // The last bits of expf are each library's own, so this prints no digest.
    auto result = download(out, rows * columns);
    double mean_column = 0;
    for (size_t i = 0; i < result.size(); i++) mean_column += result[i] * (i % columns) / rows;
    std::cout << "mean column: " << std::setprecision(5) << mean_column << std::endl;
}
