// Cycles for each step of a dependent chain run by one warp: nvcc -O3 -arch=sm_90 latencies.cu
#include <cstdio>
#include <vector>

constexpr int STEPS = 512;

#define CHAIN(NAME, TYPE, UNROLL, STEP)                                    \
    __global__ void NAME(long long *cycles, TYPE *out, TYPE a, TYPE b) {   \
        __shared__ int table[32];                                          \
        table[threadIdx.x % 32] = (int)a * 0 + threadIdx.x % 32;           \
        __syncthreads();                                                   \
        TYPE x = out[threadIdx.x];                                         \
        long long start = 0;                                               \
        _Pragma("unroll 1") for (int warm = 0; warm < 2; warm++) {         \
            start = clock64();                                             \
            _Pragma(UNROLL) for (int i = 0; i < STEPS; i++) { STEP; }      \
            out[threadIdx.x] = x;                                          \
        }                                                                  \
        *cycles = clock64() - start;                                       \
    }

CHAIN(add_then_xor, int, "unroll 64", x = (x + a) ^ b)
CHAIN(multiply_add, int, "unroll 64", x = x * x + b)
CHAIN(divide_then_add, int, "unroll 16", x = a / (x | 1) + b)
CHAIN(float_multiply_add, float, "unroll 64", x = x * a + b)
CHAIN(double_multiply_add, double, "unroll 64", x = x * a + b)
CHAIN(float_divide_then_add, float, "unroll 16", x = a / (x + b))
CHAIN(square_root_then_add, float, "unroll 16", x = sqrtf(x + b))
CHAIN(two_conversions_then_xor, int, "unroll 64", x = __float2int_rd(__int2float_rd(x)) ^ b)
CHAIN(native_sine, float, "unroll 64", x = __sinf(x))
CHAIN(library_sine, float, "unroll 4", x = sinf(x + b))
CHAIN(library_logarithm, float, "unroll 4", x = logf(x + b))
CHAIN(library_exponential, float, "unroll 4", x = expf(-x))
CHAIN(local_load_with_index, int, "unroll 64", x = table[x])
CHAIN(loop_of_one_multiply_add, float, "unroll 1", x = x * a + b)
CHAIN(barrier, int, "unroll 64", __syncthreads())

__global__ void chase(long long *cycles, unsigned *next, unsigned first, int passes, bool skips_l1) {
    unsigned at = first;
    long long start = 0;
    for (int pass = 0; pass < passes; pass++) {
        start = clock64();
        at = first + (at & 1);
        if (skips_l1) for (int i = 0; i < STEPS; i++) at = __ldcg(next + at);
        else for (int i = 0; i < STEPS; i++) at = __ldca(next + at);
        next[1] = at;
    }
    *cycles = clock64() - start;
}

int main() {
    long long *cycles, taken;
    void *out;
    cudaMalloc(&cycles, sizeof taken);
    cudaMalloc(&out, 8192);
    auto report = [&](const char *name) {
        cudaMemcpy(&taken, cycles, sizeof taken, cudaMemcpyDeviceToHost);
        printf("%-28s %.1f\n", name, (double)taken / STEPS);
    };
#define RUN(NAME, TYPE, ITEMS) \
    cudaMemset(out, 0, 8192), NAME<<<1, ITEMS>>>(cycles, (TYPE *)out, 3, 5), report(#NAME " x" #ITEMS)
    RUN(add_then_xor, int, 32); RUN(multiply_add, int, 32); RUN(divide_then_add, int, 32);
    RUN(float_multiply_add, float, 32); RUN(double_multiply_add, double, 32);
    RUN(float_divide_then_add, float, 32); RUN(square_root_then_add, float, 32);
    RUN(two_conversions_then_xor, int, 32); RUN(native_sine, float, 32);
    RUN(library_sine, float, 32); RUN(library_logarithm, float, 32);
    RUN(library_exponential, float, 32); RUN(local_load_with_index, int, 32);
    RUN(loop_of_one_multiply_add, float, 32); RUN(barrier, int, 32); RUN(barrier, int, 256);
    // With 32 warps the same chains give throughput: each scheduler then has 8 of them.
    RUN(add_then_xor, int, 1024); RUN(divide_then_add, int, 1024);
    RUN(double_multiply_add, double, 1024); RUN(float_divide_then_add, float, 1024);
    RUN(square_root_then_add, float, 1024); RUN(two_conversions_then_xor, int, 1024);
    RUN(native_sine, float, 1024); RUN(library_sine, float, 1024);
    RUN(library_logarithm, float, 1024); RUN(library_exponential, float, 1024);

    // Each word points one line on. The last 128 MiB, copied later, push the start out of L2.
    std::vector<unsigned> links(64 << 20);
    for (unsigned i = 0; i < links.size(); i++) links[i] = i + 32;
    unsigned *next;
    cudaMalloc(&next, 4 * links.size());
    cudaMemcpy(next, links.data(), 4 * links.size(), cudaMemcpyHostToDevice);
    chase<<<1, 1>>>(cycles, next, 1 << 20, 1, true), report("global_load_dram");
    chase<<<1, 1>>>(cycles, next, 2 << 20, 2, true), report("global_load_l2");
    chase<<<1, 1>>>(cycles, next, 3 << 20, 2, false), report("global_load_l1");
}
