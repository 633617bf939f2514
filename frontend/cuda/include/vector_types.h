#pragma once
#include <simtlab/qualifiers.h>

// Two or four components are aligned as a whole, up to 16 bytes. Three are not padded.
#define __VECTORS(name, T)                                                                        \
    typedef struct name##1 { T x; } name##1;                                                      \
    typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                          \
    typedef struct name##3 { T x, y, z; } name##3;                                                \
    typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4; \
    static __SIMTLAB_BOTH name##1 make_##name##1(T x) { return (name##1){x}; }                    \
    static __SIMTLAB_BOTH name##2 make_##name##2(T x, T y) { return (name##2){x, y}; }            \
    static __SIMTLAB_BOTH name##3 make_##name##3(T x, T y, T z) { return (name##3){x, y, z}; }    \
    static __SIMTLAB_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return (name##4){x, y, z, w}; }

__VECTORS(char, signed char)
__VECTORS(uchar, unsigned char)
__VECTORS(short, short)
__VECTORS(ushort, unsigned short)
__VECTORS(int, int)
__VECTORS(uint, unsigned)
__VECTORS(long, long)
__VECTORS(ulong, unsigned long)
__VECTORS(longlong, long long)
__VECTORS(ulonglong, unsigned long long)
__VECTORS(float, float)
__VECTORS(double, double)
#undef __VECTORS

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
