// What the course programs share. Each has a buggy twin for every `BUG == N` in it: build with -DBUG=N.
#pragma once
#include <cuda_runtime.h>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifndef BUG
#define BUG 0
#endif

#define CHECK(call)                                                                           \
    do {                                                                                      \
        cudaError_t status = (call);                                                          \
        if (status != cudaSuccess) {                                                          \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status));   \
            exit(EXIT_FAILURE);                                                               \
        }                                                                                     \
    } while (0)

// The same numbers with any C library
inline unsigned next_random() {
    static unsigned state = 2463534242u;
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

template <typename T> std::vector<T> random_vector(size_t count, unsigned bound, T scale = 1) {
    std::vector<T> values(count);
    for (T &value : values) value = static_cast<T>(next_random() % bound) * scale;
    return values;
}

template <typename T> T *allocate(size_t count) {
    T *device;
    CHECK(cudaMalloc(&device, count * sizeof(T)));
    return device;
}

template <typename T> T *upload(const std::vector<T> &host) {
    T *device = allocate<T>(host.size());
    CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

template <typename T> std::vector<T> download(const T *device, size_t count) {
    std::vector<T> host(count);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

// A hash of every bit of a result
template <typename T> void print_digest(const char *name, const std::vector<T> &values) {
    auto bytes = reinterpret_cast<const unsigned char *>(values.data());
    unsigned hash = 2166136261u;
    for (size_t i = 0; i < values.size() * sizeof(T); i++) hash = (hash ^ bytes[i]) * 16777619u;
    printf("%s: %zu values, digest %08x\n", name, values.size(), hash);
}
