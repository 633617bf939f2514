#pragma once
#include <cuda_runtime.h>
#include <math.h>

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __COMPLEX(Z, T, f)                                                                        \
    static __SIMTLAB_BOTH Z make_##Z(T real, T imaginary) { return (Z){real, imaginary}; }        \
    static __SIMTLAB_BOTH T cuCreal##f(Z z) { return z.x; }                                       \
    static __SIMTLAB_BOTH T cuCimag##f(Z z) { return z.y; }                                       \
    static __SIMTLAB_BOTH T cuCabs##f(Z z) { return hypot##f(z.x, z.y); }                         \
    static __SIMTLAB_BOTH Z cuConj##f(Z z) { return (Z){z.x, -z.y}; }                             \
    static __SIMTLAB_BOTH Z cuCadd##f(Z a, Z b) { return (Z){a.x + b.x, a.y + b.y}; }             \
    static __SIMTLAB_BOTH Z cuCsub##f(Z a, Z b) { return (Z){a.x - b.x, a.y - b.y}; }             \
    static __SIMTLAB_BOTH Z cuCmul##f(Z a, Z b) { return (Z){a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
    static __SIMTLAB_BOTH Z cuCdiv##f(Z a, Z b) {                                                 \
        T size = cuCabs##f(b); /* Its square could overflow. */                                   \
        Z turned = cuCmul##f(a, (Z){b.x / size, -b.y / size});                                    \
        return (Z){turned.x / size, turned.y / size};                                             \
    }
__COMPLEX(cuFloatComplex, float, f)
__COMPLEX(cuDoubleComplex, double, )
#undef __COMPLEX
#define make_cuComplex make_cuFloatComplex
