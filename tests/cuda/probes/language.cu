#include <cassert>
#include <cuda_fp16.h>
#include "probe.h"

struct Vec {
    float x, y, z;
    __host__ __device__ Vec(float x = 0, float y = 0, float z = 0) : x(x), y(y), z(z) {}
    __device__ Vec operator+(const Vec &other) const { return {x + other.x, y + other.y, z + other.z}; }
    __device__ float &operator[](int i) { return i == 0 ? x : i == 1 ? y : z; }
};

struct Counted {
    int &count;
    __device__ ~Counted() { count++; }
};

struct Flags {
    unsigned low : 3, high : 9;
    bool set;
};

enum class Mode : char { Add, Multiply, Keep };

__constant__ short table[2][3] = {{1, 2, 3}, {4, 5, 6}};
__device__ Flags initial = {5, 300, true};
__device__ int counters[8];
__device__ unsigned long long wide;
__device__ float real;
__device__ double precise;
__device__ half narrow[2];

template <int N> __device__ int factorial() {
    if constexpr (N == 0) return 1;
    else return N * factorial<N - 1>();
}

template <typename... T> __device__ auto sum_of(T... values) { return (values + ...); }
template <typename T> __device__ void exchange(T &a, T &b) { T old = a; a = b; b = old; }
__device__ int first_of(const int *values) { return values[0]; }

__global__ void probe(Vec given, Mode mode, bool flag, int3 triple, const int *global) {
    __shared__ int shared[8];
    int slot = 0, t = threadIdx.x, own[4] = {t, 2, 3}, count = 0;
    shared[t] = t * t;
    __syncthreads();
    Vec v = given + Vec(t, 1);
    v[t % 3] = 9;
    auto [x, y, z] = v;
    KEEP(x), KEEP(y), KEEP(z), KEEP(triple.z + flag), KEEP(factorial<5>()), KEEP(sum_of(t, 0.5, 2u));
    exchange(own[0], own[t % 4]);
    for (int value : own) count = count * 10 + value;
    KEEP(count), KEEP(first_of(t % 3 == 0 ? own : t % 3 == 1 ? shared + t : global)), KEEP(table[t % 2][t % 3]);
    { Counted guard{count}; [&count](auto step) { count += step; }(t); }
    KEEP(count);
    switch (t < 4 ? mode : Mode(t % 3)) {
    case Mode::Add: count = 1; break;
    case Mode::Multiply: count = 2; [[fallthrough]];
    default: count *= 3;
    }
    Flags flags = initial;
    flags.low += t;
    KEEP(count), KEEP(flags.low + 8 * flags.high + 4096 * flags.set), KEEP("letters"[t]);
    union { float real; unsigned char bytes[4]; } pun = {t * 1.1f};
    KEEP(pun.bytes[2]), KEEP(&shared[t] - shared), KEEP((size_t)global % 256);
    assert(t < 8);

    atomicSub(&counters[0], t), atomicMax(&counters[1], t - 3), atomicMin(&counters[2], t - 3);
    atomicOr(&counters[3], 1 << t), atomicXor(&counters[4], t * 5), atomicAdd_block(&shared[0], t);
    atomicInc((unsigned *)&counters[5], 4), atomicDec((unsigned *)&counters[6], 4);
    atomicAdd(&wide, 1ull << 33), atomicAdd(&real, 0.5f), atomicAdd(&precise, 0.25), atomicAdd(&narrow[t % 2], half(t));
    __threadfence();
    __syncthreads();
    KEEP(counters[t]), KEEP(shared[0]), KEEP(wide), KEEP(real), KEEP(precise), KEEP(narrow[t % 2]), KEEP(__ldg(global));
    if (t == 2) printf("%d %5.2f %s %c %llu %#x %e %ld|%-4d|%%\n", -t, x, "text", 'a' + t, wide, 255, precise, -5l, t);
}

int main() {
    int *global, seven = 7;
    cudaMalloc(&global, sizeof seven);
    cudaMemcpy(global, &seven, sizeof seven, cudaMemcpyHostToDevice);
    probe<<<1, 8>>>(Vec(1, 2, 3), Mode::Multiply, true, make_int3(4, 5, 6), global);
    show(8);
}
