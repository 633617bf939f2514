#pragma once
#include <simtlab/hide_macros.h>
#include <cuda_runtime.h>

struct __nv_bfloat16;

struct __half {
    _Float16 __value;
    __half() = default;
    template <class T, int = sizeof(char[__is_arithmetic(T) ? 1 : -1])>
    __host__ __device__ constexpr __half(T x) : __value(x) {}
    __host__ __device__ explicit inline __half(const __nv_bfloat16 &x);
    __host__ __device__ constexpr operator float() const { return __value; }
};
struct __align__(4) __half2 {
    // As a vector, the pair stays in one register.
    union {
        struct { __half x, y; };
        _Float16 __both __attribute__((ext_vector_type(2)));
    };
    __half2() = default;
    __host__ __device__ constexpr __half2(__half x, __half y) : x(x), y(y) {}
};
typedef __half half, __nv_half;
typedef __half2 half2, __nv_half2;

#define __ONE __half
#define __TWO __half2
#define __NAME(before, after) before##half##after
#define __Math _Float16
#define __WIDEN(x) (x).__value
#define __NARROW(x) __half(x)
#include <simtlab/narrow_float.h>

__SIMTLAB_BOTH __half2 __half2half2(__half x) { return {x, x}; }

#ifdef __CUDA__
namespace __simtlab {
__device__ _Float16 atomic_add(_Float16 *, _Float16) __SIMTLAB(atomic.fadd.device);
}
__device__ inline __half atomicAdd(__half *at, __half value) { return __simtlab::atomic_add(&at->__value, value.__value); }
#endif

#include <simtlab/restore_macros.h>
