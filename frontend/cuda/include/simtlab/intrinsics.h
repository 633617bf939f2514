// The functions on numbers that CUDA adds to the C library's.
#pragma once

// min and max also serve the host.
#define __EXTREMES(T, sign)                                                                       \
    __device__ T min(T, T) __OPENCL(min, sign);                                                   \
    __device__ T max(T, T) __OPENCL(max, sign);                                                   \
    inline T min(T a, T b) { return b < a ? b : a; }                                              \
    inline T max(T a, T b) { return a < b ? b : a; }
#define __MIXED_EXTREMES(T, Wider)                                                                \
    __SIMTLAB_BOTH Wider min(T a, Wider b) { return min((Wider)a, b); }                           \
    __SIMTLAB_BOTH Wider min(Wider a, T b) { return min(a, (Wider)b); }                           \
    __SIMTLAB_BOTH Wider max(T a, Wider b) { return max((Wider)a, b); }                           \
    __SIMTLAB_BOTH Wider max(Wider a, T b) { return max(a, (Wider)b); }
#define __INTEGER_EXTREMES(T) __EXTREMES(T, s) __EXTREMES(unsigned T, u) __MIXED_EXTREMES(T, unsigned T)
__INTEGER_EXTREMES(int)
__INTEGER_EXTREMES(long)
__INTEGER_EXTREMES(long long)
__SIMTLAB_BOTH float min(float a, float b) { return fminf(a, b); }
__SIMTLAB_BOTH float max(float a, float b) { return fmaxf(a, b); }
__SIMTLAB_BOTH double min(double a, double b) { return fmin(a, b); }
__SIMTLAB_BOTH double max(double a, double b) { return fmax(a, b); }
__MIXED_EXTREMES(float, double)
__SIMTLAB_BOTH unsigned umin(unsigned a, unsigned b) { return min(a, b); }
__SIMTLAB_BOTH unsigned umax(unsigned a, unsigned b) { return max(a, b); }
__SIMTLAB_BOTH long long llmin(long long a, long long b) { return min(a, b); }
__SIMTLAB_BOTH long long llmax(long long a, long long b) { return max(a, b); }
__SIMTLAB_BOTH unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
__SIMTLAB_BOTH unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }
#undef __EXTREMES
#undef __MIXED_EXTREMES
#undef __INTEGER_EXTREMES

// Integers

namespace __simtlab {
template <class T> __device__ T popcount(T) __OPENCL(popcount, u);
template <class T> __device__ T clz(T) __OPENCL(clz, u);
// Unlike `?:`, it makes no branch.
template <class T> __device__ T choose(bool condition, T if_true, T if_false) __SIMTLAB(select);
}
__device__ int __popc(unsigned) __OPENCL(popcount, u);
__device__ int __clz(int) __OPENCL(clz, u);
__device__ int __mulhi(int, int) __OPENCL(mul_hi, s);
__device__ unsigned __umulhi(unsigned, unsigned) __OPENCL(mul_hi, u);
__device__ long long __mul64hi(long long, long long) __OPENCL(mul_hi, s);
__device__ unsigned long long __umul64hi(unsigned long long, unsigned long long) __OPENCL(mul_hi, u);
__device__ int __hadd(int, int) __OPENCL(hadd, s);
__device__ int __rhadd(int, int) __OPENCL(rhadd, s);
__device__ unsigned __uhadd(unsigned, unsigned) __OPENCL(hadd, u);
__device__ unsigned __urhadd(unsigned, unsigned) __OPENCL(rhadd, u);
__device__ inline int __popcll(unsigned long long x) { return __simtlab::popcount(x); }
__device__ inline int __clzll(long long x) { return __simtlab::clz(x); }
__device__ inline int __ffs(int x) { return 32 - __clz(x & -(unsigned)x); }
__device__ inline int __ffsll(long long x) { return 64 - __clzll(x & -(unsigned long long)x); }
__device__ inline unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__device__ inline unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__device__ inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__device__ inline int __mul24(int x, int y) { return (unsigned)((int)((unsigned)x << 8) >> 8) * ((int)((unsigned)y << 8) >> 8); }
__device__ inline unsigned __sad(int x, int y, unsigned z) { return (unsigned)max(x, y) - min(x, y) + z; }
__device__ inline unsigned __usad(unsigned x, unsigned y, unsigned z) { return max(x, y) - min(x, y) + z; }
namespace __simtlab {
__device__ inline unsigned long long join(unsigned low, unsigned high) { return (unsigned long long)high << 32 | low; }
}
__device__ inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) { return __simtlab::join(low, high) << (count & 31) >> 32; }
__device__ inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned count) { return __simtlab::join(low, high) << min(count, 32u) >> 32; }
__device__ inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count) { return __simtlab::join(low, high) >> (count & 31); }
__device__ inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned count) { return __simtlab::join(low, high) >> min(count, 32u); }
__device__ inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
    auto pick = [=](int i) { return (unsigned)(__simtlab::join(low, high) >> (picks >> 4 * i & 7) * 8 & 255) << 8 * i; };
    return pick(0) | pick(1) | pick(2) | pick(3);
}
#define __DOT(T, Byte, Vector)                                                                    \
    __device__ inline T __dp4a(T a, T b, T sum) {                                                 \
        auto product = [=](int shift) { return (unsigned)((Byte)(a >> shift) * (Byte)(b >> shift)); }; \
        return sum + product(0) + product(8) + product(16) + product(24);                         \
    }                                                                                             \
    __device__ inline T __dp4a(Vector a, Vector b, T sum) { return __dp4a(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), sum); }
__DOT(int, signed char, char4)
__DOT(unsigned, unsigned char, uchar4)
#undef __DOT

// Conversions

#define __CONVERSION(name, From, To, opencl, sign)                                                \
    __device__ To name##_rn(From) __OPENCL(convert_##opencl##_rte, sign);                         \
    __device__ To name##_rz(From) __OPENCL(convert_##opencl##_rtz, sign);                         \
    __device__ To name##_ru(From) __OPENCL(convert_##opencl##_rtp, sign);                         \
    __device__ To name##_rd(From) __OPENCL(convert_##opencl##_rtn, sign);
#define __CONVERSIONS(Float, short_name, Integer, opencl, sign)                                   \
    __CONVERSION(__##Float##2##short_name, Float, Integer, opencl##_sat, s)                       \
    __CONVERSION(__##short_name##2##Float, Integer, Float, Float, sign)
#define __ALL_CONVERSIONS(Float)                                                                  \
    __CONVERSIONS(Float, int, int, int, s) __CONVERSIONS(Float, uint, unsigned, uint, u)          \
    __CONVERSIONS(Float, ll, long long, long, s) __CONVERSIONS(Float, ull, unsigned long long, ulong, u)
__ALL_CONVERSIONS(float)
__ALL_CONVERSIONS(double)
__CONVERSION(__double2float, double, float, float, s)
#undef __CONVERSION
#undef __CONVERSIONS
#undef __ALL_CONVERSIONS

__device__ int __float_as_int(float) __SIMTLAB(bitcast);
__device__ unsigned __float_as_uint(float) __SIMTLAB(bitcast);
__device__ float __int_as_float(int) __SIMTLAB(bitcast);
__device__ float __uint_as_float(unsigned) __SIMTLAB(bitcast);
__device__ long long __double_as_longlong(double) __SIMTLAB(bitcast);
__device__ double __longlong_as_double(long long) __SIMTLAB(bitcast);
__device__ inline int __double2loint(double x) { return __double_as_longlong(x); }
__device__ inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__device__ inline double __hiloint2double(int high, int low) { return __longlong_as_double(__simtlab::join(low, high)); }

// Floats

__device__ float __sinf(float) __OPENCL(native_sin, s);
__device__ float __cosf(float) __OPENCL(native_cos, s);
__device__ float __tanf(float) __OPENCL(native_tan, s);
__device__ float __expf(float) __OPENCL(native_exp, s);
__device__ float __exp10f(float) __OPENCL(native_exp10, s);
__device__ float __logf(float) __OPENCL(native_log, s);
__device__ float __log2f(float) __OPENCL(native_log2, s);
__device__ float __log10f(float) __OPENCL(native_log10, s);
__device__ float __powf(float, float) __OPENCL(native_powr, s);
__device__ float __fdividef(float, float) __OPENCL(native_divide, s);
__device__ float __frsqrt_rn(float) __OPENCL(rsqrt, s);
__device__ inline float __tanhf(float x) { return tanhf(x); }
__device__ inline void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
__device__ inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
__device__ inline float fdividef(float x, float y) { return x / y; }

#define __ROUNDED(T, letter)                                                                      \
    __device__ inline T __##letter##add_rn(T x, T y) { return x + y; }                            \
    __device__ inline T __##letter##sub_rn(T x, T y) { return x - y; }                            \
    __device__ inline T __##letter##mul_rn(T x, T y) { return x * y; }                            \
    __device__ inline T __##letter##div_rn(T x, T y) { return x / y; }                            \
    __device__ inline T __##letter##rcp_rn(T x) { return 1 / x; }                                 \
    __device__ T __##letter##sqrt_rn(T) __OPENCL(sqrt, s);
__ROUNDED(float, f)
__ROUNDED(double, d)
__device__ float __fmaf_rn(float, float, float) __OPENCL(fma, s);
__device__ double __fma_rn(double, double, double) __OPENCL(fma, s);
#undef __ROUNDED

// Newer C libraries have the first three for the host. For older ones, these weak templates do.
#define __EXTRAS(T, f)                                                                            \
    __device__ T rsqrt##f(T) __OPENCL(rsqrt, s);                                                  \
    __device__ T sinpi##f(T) __OPENCL(sinpi, s);                                                  \
    __device__ T cospi##f(T) __OPENCL(cospi, s);                                                  \
    template <int = 0> T rsqrt##f(T x) { return 1 / sqrt(x); }                                    \
    template <int = 0> T sinpi##f(T x) { return sin(M_PI * x); }                                  \
    template <int = 0> T cospi##f(T x) { return cos(M_PI * x); }                                  \
    __SIMTLAB_BOTH void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi##f(x), *cosine = cospi##f(x); } \
    __SIMTLAB_BOTH T rcbrt##f(T x) { return 1 / cbrt(x); }                                        \
    __SIMTLAB_BOTH T normcdf##f(T x) { return erfc(x * (T)-M_SQRT1_2) / 2; }                      \
    __device__ inline T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                           \
    __device__ inline T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }                \
    __device__ inline T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
    __device__ inline T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }              \
    __device__ inline T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }
__EXTRAS(double, )
__EXTRAS(float, f)
#undef __EXTRAS
template <class T> __SIMTLAB_BOTH typename __simtlab::only_if<__is_same(T, float), T>::type rsqrt(T x) { return rsqrtf(x); }

// Loads and stores. Their hints to the caches are not modelled.

#define __HINTED_LOAD(name) template <class T> __device__ T name(const T *pointer) { return *pointer; }
#define __HINTED_STORE(name) template <class T> __device__ void name(T *pointer, __remove_cv(T) value) { *pointer = value; }
__HINTED_LOAD(__ldg) __HINTED_LOAD(__ldca) __HINTED_LOAD(__ldcg) __HINTED_LOAD(__ldcs) __HINTED_LOAD(__ldlu) __HINTED_LOAD(__ldcv)
__HINTED_STORE(__stwb) __HINTED_STORE(__stcg) __HINTED_STORE(__stcs) __HINTED_STORE(__stwt)
#undef __HINTED_LOAD
#undef __HINTED_STORE
