// A probe prints what CUDA's rules decide. Its output on a real device is the expected value.
#pragma once
#include <cstdio>
#include <cstring>

__device__ unsigned long long results[160][32];
__device__ int lines[160];

// Keeps each lane's bits of an expression, under the number of its line.
#define KEEP(...) keep(slot++, __LINE__, (__VA_ARGS__))
template <typename T> __device__ void keep(int slot, int line, T value) {
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    results[slot][threadIdx.x] = bits;
    if (threadIdx.x == 0) lines[slot] = line;
}

inline void show(int lanes) {
    static unsigned long long kept[160][32];
    static int at[160];
    cudaError_t status = cudaDeviceSynchronize();
    if (status != cudaSuccess) printf("%s\n", cudaGetErrorName(status));
    cudaMemcpyFromSymbol(kept, results, sizeof kept);
    cudaMemcpyFromSymbol(at, lines, sizeof at);
    for (int slot = 0; slot < 160 && at[slot]; slot++) {
        printf("line %d:", at[slot]);
        for (int lane = 0; lane < lanes; lane++) printf(" %llx", kept[slot][lane]);
        printf("\n");
    }
}
