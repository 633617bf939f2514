#pragma once
#include <simtlab/hide_macros.h>
#include <cuda_fp16.h>

// The upper half of a float. Its arithmetic is done in float, and rounded after each step.
struct __nv_bfloat16 {
    unsigned short __bits;
    __nv_bfloat16() = default;
    __host__ __device__ constexpr __nv_bfloat16(float x) : __bits(__round(x)) {}
    template <class T, int = sizeof(char[__is_arithmetic(T) ? 1 : -1])>
    __host__ __device__ constexpr __nv_bfloat16(T x) : __bits(__round(__round_to_odd(x))) {}
    __host__ __device__ explicit constexpr __nv_bfloat16(__half x) : __bits(__round(x)) {}
    __host__ __device__ constexpr operator float() const { return __builtin_bit_cast(float, (unsigned)__bits << 16); }

private:
    static __host__ __device__ constexpr unsigned short __round(float x) {
        unsigned bits = __builtin_bit_cast(unsigned, x), is_nan = -(unsigned)(x != x);
        return ((bits + 0x7fff + (bits >> 16 & 1)) >> 16 & ~is_nan) | (0x7fff & is_nan);
    }
    // Rounding to the nearest float first could make a tie of what was none.
    static __host__ __device__ constexpr float __round_to_odd(double x) {
        float nearest = x;
        unsigned toward_zero = __builtin_bit_cast(unsigned, nearest) - (x < 0 ? nearest < x : nearest > x);
        return __builtin_bit_cast(float, toward_zero | (nearest != x));
    }
};
struct __align__(4) __nv_bfloat162 {
    __nv_bfloat16 x, y;
    __nv_bfloat162() = default;
    __host__ __device__ constexpr __nv_bfloat162(__nv_bfloat16 x, __nv_bfloat16 y) : x(x), y(y) {}
};
__SIMTLAB_BOTH __half::__half(const __nv_bfloat16 &x) : __value((float)x) {}
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define __ONE __nv_bfloat16
#define __TWO __nv_bfloat162
#define __NAME(before, after) before##bfloat16##after
#define __Math float
#define __WIDEN(x) (float)(x)
#define __NARROW(x) __nv_bfloat16(x)
#include <simtlab/narrow_float.h>

__SIMTLAB_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }

#ifdef __CUDA__
__device__ inline __nv_bfloat16 atomicAdd(__nv_bfloat16 *at, __nv_bfloat16 value) {
    // It starts from a guess, so that every access is atomic.
    for (unsigned short guess = 0, found;; guess = found) {
        found = atomicCAS(&at->__bits, guess, (__ushort_as_bfloat16(guess) + value).__bits);
        if (found == guess) return __ushort_as_bfloat16(found);
    }
}
#endif

#include <simtlab/restore_macros.h>
