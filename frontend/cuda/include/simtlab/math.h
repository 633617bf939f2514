// The device's overloads of the C library. The host's have the same names, and clang tells them apart.
#pragma once

#ifdef __USE_FAST_MATH__
#define __UNLESS_FAST(name) __OPENCL(native_##name, s)
#else
#define __UNLESS_FAST(name) __OPENCL(name, s)
#endif

namespace __simtlab {
template <bool condition, class T> struct only_if {};
template <class T> struct only_if<true, T> { typedef T type; };
// As in <cmath>, integers and mixed arguments are taken as double.
template <class T, class... A> using if_numbers = typename only_if<(__is_arithmetic(A) && ...), T>::type;
}

// R(T) is the result's type when the arguments' is T.
#define __SAME(T) T
#define __INT(T) int
#define __LONG(T) long
#define __LONG_LONG(T) long long
#define __UNARY(R, name, label)                                                                   \
    extern "C" __device__ R(double) name(double);                                                 \
    extern "C" __device__ R(float) name##f(float) label;                                          \
    __device__ inline R(float) name(float x) { return name##f(x); }                               \
    template <class A> __device__ __simtlab::if_numbers<R(double), A> name(A x) { return name((double)x); }
#define __BINARY(name, label)                                                                     \
    extern "C" __device__ double name(double, double);                                            \
    extern "C" __device__ float name##f(float, float) label;                                      \
    __device__ inline float name(float x, float y) { return name##f(x, y); }                      \
    template <class A, class B> __device__ __simtlab::if_numbers<double, A, B> name(A x, B y) { return name((double)x, (double)y); }
#define __PLAIN(name) __UNARY(__SAME, name, )
#define __FAST(name) __UNARY(__SAME, name, __UNLESS_FAST(name))

__FAST(sin) __FAST(cos) __FAST(tan) __FAST(exp) __FAST(exp2) __FAST(exp10)
__FAST(log) __FAST(log2) __FAST(log10) __FAST(sqrt)
__PLAIN(asin) __PLAIN(acos) __PLAIN(atan) __PLAIN(sinh) __PLAIN(cosh) __PLAIN(tanh)
__PLAIN(asinh) __PLAIN(acosh) __PLAIN(atanh) __PLAIN(expm1) __PLAIN(log1p) __PLAIN(logb)
__PLAIN(cbrt) __PLAIN(erf) __PLAIN(erfc) __PLAIN(lgamma) __PLAIN(tgamma) __PLAIN(fabs)
__PLAIN(floor) __PLAIN(ceil) __PLAIN(trunc) __PLAIN(round) __PLAIN(rint) __PLAIN(nearbyint)
__UNARY(__INT, ilogb, ) __UNARY(__LONG, lround, ) __UNARY(__LONG, lrint, )
__UNARY(__LONG_LONG, llround, ) __UNARY(__LONG_LONG, llrint, )
__BINARY(pow, ) __BINARY(atan2, ) __BINARY(hypot, ) __BINARY(fmod, ) __BINARY(remainder, )
__BINARY(fmin, ) __BINARY(fmax, ) __BINARY(fdim, ) __BINARY(copysign, ) __BINARY(nextafter, )

#define __OTHERS(T, f)                                                                            \
    extern "C" __device__ T fma##f(T, T, T);                                                      \
    extern "C" __device__ T ldexp##f(T, int);                                                     \
    extern "C" __device__ T scalbn##f(T, int);                                                    \
    extern "C" __device__ T frexp##f(T, int *);                                                   \
    extern "C" __device__ T modf##f(T, T *);                                                      \
    extern "C" __device__ T remquo##f(T, T, int *);                                               \
    extern "C" __device__ inline T nan##f(const char *) { return __builtin_nan##f(""); }          \
    extern "C" __device__ inline void sincos##f(T x, T *sine, T *cosine) { *sine = sin(x), *cosine = cos(x); } \
    __device__ inline T abs(T x) { return fabs(x); }                                              \
    __device__ inline bool isnan(T x) { return x != x; }                                          \
    __device__ inline bool isinf(T x) { return fabs(x) == __builtin_inf##f(); }                   \
    __device__ inline bool isfinite(T x) { return fabs(x) < __builtin_inf##f(); }                 \
    __device__ inline bool signbit(T x) { return copysign((T)1, x) < 0; }
__OTHERS(double, )
__OTHERS(float, f)
__device__ inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
__device__ inline float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
__device__ inline float scalbn(float x, int exponent) { return ldexpf(x, exponent); }
__device__ inline float frexp(float x, int *exponent) { return frexpf(x, exponent); }
__device__ inline float modf(float x, float *whole) { return modff(x, whole); }
__device__ inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
// A square is written this way so often that a compiler's shortcut for it matters.
__device__ float pow(float, int) __SIMTLAB(integer_power);
__device__ double pow(double, int) __SIMTLAB(integer_power);

extern "C" {
__device__ int abs(int) __OPENCL(abs, s);
__device__ long labs(long) __OPENCL(abs, s);
__device__ long long llabs(long long) __OPENCL(abs, s);
__device__ int printf(const char *format, ...);
__device__ void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) __attribute__((noreturn));
__device__ void *malloc(size_t);
__device__ void free(void *);
__device__ inline void *memcpy(void *target, const void *source, size_t size) { return __builtin_memcpy(target, source, size); }
__device__ inline void *memset(void *target, int byte, size_t size) { return __builtin_memset(target, byte, size); }
__device__ long clock();
__device__ long long clock64();
}
__device__ inline long abs(long x) { return labs(x); }
__device__ inline long long abs(long long x) { return llabs(x); }
__device__ inline void *operator new(size_t, void *place) noexcept { return place; }
__device__ inline void *operator new[](size_t, void *place) noexcept { return place; }
__device__ void *operator new(size_t);
__device__ void *operator new[](size_t);
__device__ void operator delete(void *) noexcept;
__device__ void operator delete[](void *) noexcept;

// The C++ library names these only in `std`, where it would not see the overloads above.
namespace std {
using ::isfinite, ::isinf, ::isnan, ::signbit;
}

#undef __UNLESS_FAST
#undef __SAME
#undef __INT
#undef __LONG
#undef __LONG_LONG
#undef __UNARY
#undef __BINARY
#undef __PLAIN
#undef __FAST
#undef __OTHERS
