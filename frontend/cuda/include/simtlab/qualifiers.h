// CUDA's keywords, which mean nothing in a file that is plain C or C++.
#pragma once

#ifdef __CUDA__
#define __CUDA_QUALIFIER(...) __attribute__((__VA_ARGS__))
#else
#define __CUDA_QUALIFIER(...)
#endif

#define __host__ __CUDA_QUALIFIER(host)
#define __device__ __CUDA_QUALIFIER(device)
#define __shared__ __CUDA_QUALIFIER(shared)
#define __constant__ __CUDA_QUALIFIER(constant)
#define __launch_bounds__(...) __CUDA_QUALIFIER(launch_bounds(__VA_ARGS__))
#define __maxnreg__(count)
#define __grid_constant__
#define __forceinline__ __inline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define CUDART_CB
#define CUDARTAPI

#ifdef __CUDA_ARCH__
#define __global__ __attribute__((global))
// Clang has no managed variables in CUDA, so the section tells the reader which they are.
#define __managed__ __attribute__((device, section("managed")))
#else
// A kernel's stub has no line, so that a finding names the line that launched it.
#define __global__ __CUDA_QUALIFIER(global, nodebug)
#define __managed__ __device__
#endif

#define __SIMTLAB_BOTH __host__ __device__ inline
// The signs of the integer arguments choose the overload: `s` or `u`.
#define __OPENCL(name, sign) __asm__("opencl." #name "." #sign)
#define __SIMTLAB(name) __asm__("simtlab." #name)
