// What half and bfloat16 share. Each includes this file once, having defined:
//
//   __ONE, __TWO     the scalar's type and the pair's
//   __NAME(a, b)     a function's name: a, the word `half` or `bfloat16`, and b
//   __Math           the type in which the scalar's arithmetic is done
//   __WIDEN(x)       the scalar as a __Math; __NARROW(x) rounds any number to the scalar

__SIMTLAB_BOTH float __NAME(__, 2float)(__ONE x) { return __WIDEN(x); }
__SIMTLAB_BOTH __ONE __NAME(__float2, )(float x) { return __NARROW(x); }
__SIMTLAB_BOTH __ONE __NAME(__double2, )(double x) { return __NARROW(x); }
__SIMTLAB_BOTH short __NAME(__, _as_short)(__ONE x) { return __builtin_bit_cast(short, x); }
__SIMTLAB_BOTH unsigned short __NAME(__, _as_ushort)(__ONE x) { return __builtin_bit_cast(unsigned short, x); }
__SIMTLAB_BOTH __ONE __NAME(__short_as_, )(short x) { return __builtin_bit_cast(__ONE, x); }
__SIMTLAB_BOTH __ONE __NAME(__ushort_as_, )(unsigned short x) { return __builtin_bit_cast(__ONE, x); }

namespace __simtlab {
// Rounds up for a direction of 1, and down for -1, by a step back from the nearest value.
__SIMTLAB_BOTH __ONE __NAME(directed_, )(double x, int direction) {
    __ONE nearest = __NARROW(x);
    bool overshot = direction * (double)__WIDEN(nearest) < direction * x;
    return __NAME(__short_as_, )(__NAME(__, _as_short)(nearest) + overshot * (direction * x > 0 ? 1 : -1));
}
}
#define __FROM(name, T)                                                                           \
    __SIMTLAB_BOTH __ONE __NAME(__##name##2, _rn)(T x) { return __NARROW(x); }                    \
    __SIMTLAB_BOTH __ONE __NAME(__##name##2, _ru)(T x) { return __simtlab::__NAME(directed_, )(x, 1); } \
    __SIMTLAB_BOTH __ONE __NAME(__##name##2, _rd)(T x) { return __simtlab::__NAME(directed_, )(x, -1); } \
    __SIMTLAB_BOTH __ONE __NAME(__##name##2, _rz)(T x) { return __simtlab::__NAME(directed_, )(x, x < 0 ? 1 : -1); }
__FROM(float, float) __FROM(int, int) __FROM(uint, unsigned) __FROM(short, short) __FROM(ushort, unsigned short)
#undef __FROM

__SIMTLAB_BOTH __TWO __NAME(make_, 2)(__ONE low, __ONE high) { return {low, high}; }
__SIMTLAB_BOTH __TWO __NAME(__halves2, 2)(__ONE low, __ONE high) { return {low, high}; }
__SIMTLAB_BOTH __TWO __NAME(__floats2, 2_rn)(float low, float high) { return {low, high}; }
__SIMTLAB_BOTH __TWO __NAME(__float2, 2_rn)(float x) { return {x, x}; }
__SIMTLAB_BOTH __TWO __NAME(__float22, 2_rn)(float2 v) { return {v.x, v.y}; }
__SIMTLAB_BOTH float2 __NAME(__, 22float2)(__TWO v) { return {v.x, v.y}; }
__SIMTLAB_BOTH float __low2float(__TWO v) { return v.x; }
__SIMTLAB_BOTH float __high2float(__TWO v) { return v.y; }
__SIMTLAB_BOTH __ONE __NAME(__low2, )(__TWO v) { return v.x; }
__SIMTLAB_BOTH __ONE __NAME(__high2, )(__TWO v) { return v.y; }
__SIMTLAB_BOTH __TWO __NAME(__low2, 2)(__TWO v) { return {v.x, v.x}; }
__SIMTLAB_BOTH __TWO __NAME(__high2, 2)(__TWO v) { return {v.y, v.y}; }
__SIMTLAB_BOTH __TWO __NAME(__lows2, 2)(__TWO a, __TWO b) { return {a.x, b.x}; }
__SIMTLAB_BOTH __TWO __NAME(__highs2, 2)(__TWO a, __TWO b) { return {a.y, b.y}; }
__SIMTLAB_BOTH __TWO __lowhigh2highlow(__TWO v) { return {v.y, v.x}; }

// A pair's arithmetic is one instruction on a vector.
#define __Pair __Math __attribute__((ext_vector_type(2)))
namespace __simtlab {
__SIMTLAB_BOTH auto widen(__TWO v) { typedef __Pair Pair; return Pair{__WIDEN(v.x), __WIDEN(v.y)}; }
template <class Pair> __SIMTLAB_BOTH __TWO __NAME(narrow_, )(Pair v) { return {__NARROW(v.x), __NARROW(v.y)}; }
}
#define __ARITHMETIC(name, pair_name, sign)                                                       \
    __SIMTLAB_BOTH __ONE operator sign(const __ONE &a, const __ONE &b) { return __NARROW(__WIDEN(a) sign __WIDEN(b)); } \
    __SIMTLAB_BOTH __TWO operator sign(const __TWO &a, const __TWO &b) {                          \
        return __simtlab::__NAME(narrow_, )(__simtlab::widen(a) sign __simtlab::widen(b));        \
    }                                                                                             \
    __SIMTLAB_BOTH __ONE &operator sign##=(__ONE &a, const __ONE &b) { return a = a sign b; }     \
    __SIMTLAB_BOTH __TWO &operator sign##=(__TWO &a, const __TWO &b) { return a = a sign b; }     \
    __SIMTLAB_BOTH __ONE name(__ONE a, __ONE b) { return a sign b; }                              \
    __SIMTLAB_BOTH __ONE name##_rn(__ONE a, __ONE b) { return a sign b; }                         \
    __SIMTLAB_BOTH __TWO pair_name(__TWO a, __TWO b) { return a sign b; }                         \
    __SIMTLAB_BOTH __TWO pair_name##_rn(__TWO a, __TWO b) { return a sign b; }
__ARITHMETIC(__hadd, __hadd2, +) __ARITHMETIC(__hsub, __hsub2, -) __ARITHMETIC(__hmul, __hmul2, *) __ARITHMETIC(__hdiv, __h2div, /)
#undef __ARITHMETIC
#undef __Pair

#define __COMPARISON(name, sign)                                                                  \
    __SIMTLAB_BOTH bool __h##name(__ONE a, __ONE b) { return sign; }                              \
    __SIMTLAB_BOTH __TWO __h##name##2(__TWO a, __TWO b) { return {(float)__h##name(a.x, b.x), (float)__h##name(a.y, b.y)}; } \
    __SIMTLAB_BOTH bool __hb##name##2(__TWO a, __TWO b) { return __h##name(a.x, b.x) & __h##name(a.y, b.y); }
#define __RELATION(name, sign)                                                                    \
    __SIMTLAB_BOTH bool operator sign(const __ONE &a, const __ONE &b) { return __WIDEN(a) sign __WIDEN(b); } \
    __SIMTLAB_BOTH bool operator sign(const __TWO &a, const __TWO &b) { return (a.x sign b.x) & (a.y sign b.y); } \
    __COMPARISON(name, a sign b)
__RELATION(eq, ==) __RELATION(neu, !=) __RELATION(lt, <) __RELATION(le, <=) __RELATION(gt, >) __RELATION(ge, >=)
__COMPARISON(ne, (a < b) | (a > b))
#undef __RELATION
#undef __COMPARISON

__SIMTLAB_BOTH __ONE operator+(const __ONE &a) { return a; }
__SIMTLAB_BOTH __ONE operator-(const __ONE &a) { return __NARROW(-__WIDEN(a)); }
__SIMTLAB_BOTH __TWO operator-(const __TWO &a) { return {-a.x, -a.y}; }
__SIMTLAB_BOTH __ONE &operator++(__ONE &a) { return a += __ONE(1); }
__SIMTLAB_BOTH __ONE &operator--(__ONE &a) { return a -= __ONE(1); }
__SIMTLAB_BOTH __ONE __hneg(__ONE a) { return -a; }
__SIMTLAB_BOTH __TWO __hneg2(__TWO a) { return -a; }
__SIMTLAB_BOTH __ONE __habs(__ONE a) { return __NAME(__ushort_as_, )(__NAME(__, _as_ushort)(a) & 0x7fff); }
__SIMTLAB_BOTH __TWO __habs2(__TWO a) { return {__habs(a.x), __habs(a.y)}; }
__SIMTLAB_BOTH bool __hisnan(__ONE a) { return a != a; }
__SIMTLAB_BOTH int __hisinf(__ONE a) { return ((float)a == __builtin_inff()) - ((float)a == -__builtin_inff()); }

#ifdef __CUDA__
#define __TO(name, T)                                                                             \
    __device__ inline T __NAME(__, 2##name##_rn)(__ONE x) { return __float2##name##_rn(x); }      \
    __device__ inline T __NAME(__, 2##name##_rz)(__ONE x) { return __float2##name##_rz(x); }      \
    __device__ inline T __NAME(__, 2##name##_ru)(__ONE x) { return __float2##name##_ru(x); }      \
    __device__ inline T __NAME(__, 2##name##_rd)(__ONE x) { return __float2##name##_rd(x); }
__TO(int, int) __TO(uint, unsigned) __TO(ll, long long) __TO(ull, unsigned long long)
#undef __TO

__device__ inline __ONE __hfma(__ONE a, __ONE b, __ONE c) { return __NARROW(__builtin_elementwise_fma(__WIDEN(a), __WIDEN(b), __WIDEN(c))); }
__device__ inline __TWO __hfma2(__TWO a, __TWO b, __TWO c) {
    using __simtlab::widen;
    return __simtlab::__NAME(narrow_, )(__builtin_elementwise_fma(widen(a), widen(b), widen(c)));
}
#define __EXTREME(name)                                                                           \
    __device__ inline __ONE __h##name(__ONE a, __ONE b) { return __NARROW(__builtin_elementwise_##name##num(__WIDEN(a), __WIDEN(b))); } \
    __device__ inline __TWO __h##name##2(__TWO a, __TWO b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }
__EXTREME(min) __EXTREME(max)
#undef __EXTREME
__device__ inline __ONE __hfma_relu(__ONE a, __ONE b, __ONE c) { __ONE sum = __hfma(a, b, c); return __hisnan(sum) ? sum : __hmax(sum, __ONE(0)); }
__device__ inline __TWO __hfma2_relu(__TWO a, __TWO b, __TWO c) { return {__hfma_relu(a.x, b.x, c.x), __hfma_relu(a.y, b.y, c.y)}; }
__device__ inline __ONE __hadd_sat(__ONE a, __ONE b) { return __saturatef(a + b); }
__device__ inline __ONE __hsub_sat(__ONE a, __ONE b) { return __saturatef(a - b); }
__device__ inline __ONE __hmul_sat(__ONE a, __ONE b) { return __saturatef(a * b); }
__device__ inline __ONE __hfma_sat(__ONE a, __ONE b, __ONE c) { return __saturatef(__hfma(a, b, c)); }

#define __FUNCTION(name, in_float)                                                                \
    __device__ inline __ONE h##name(__ONE a) { return in_float((float)a); }                       \
    __device__ inline __TWO h2##name(__TWO a) { return {h##name(a.x), h##name(a.y)}; }
__FUNCTION(sqrt, sqrtf) __FUNCTION(rsqrt, rsqrtf) __FUNCTION(rcp, __frcp_rn) __FUNCTION(sin, sinf) __FUNCTION(cos, cosf)
__FUNCTION(exp, __expf) __FUNCTION(exp2, exp2f) __FUNCTION(exp10, __exp10f) __FUNCTION(tanh, tanhf)
__FUNCTION(log, __logf) __FUNCTION(log2, __log2f) __FUNCTION(log10, __log10f)
__FUNCTION(floor, floorf) __FUNCTION(ceil, ceilf) __FUNCTION(trunc, truncf) __FUNCTION(rint, rintf)
#undef __FUNCTION

#define __SHUFFLE(name, T)                                                                        \
    __device__ inline __ONE name(unsigned mask, __ONE value, T operand, int width = 32) {         \
        return __NAME(__short_as_, )(name(mask, (int)__NAME(__, _as_short)(value), operand, width)); \
    }                                                                                             \
    __device__ inline __TWO name(unsigned mask, __TWO value, T operand, int width = 32) {         \
        return __builtin_bit_cast(__TWO, name(mask, __builtin_bit_cast(int, value), operand, width)); \
    }
__SHUFFLE(__shfl_sync, int) __SHUFFLE(__shfl_xor_sync, int)
__SHUFFLE(__shfl_up_sync, unsigned) __SHUFFLE(__shfl_down_sync, unsigned)
#undef __SHUFFLE

__device__ inline __ONE atomicAdd(__ONE *at, __ONE value);
__device__ inline __TWO atomicAdd(__TWO *at, __TWO v) { return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y)}; }
#endif

#undef __ONE
#undef __TWO
#undef __NAME
#undef __Math
#undef __WIDEN
#undef __NARROW
