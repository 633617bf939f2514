// Atomics and fences. A label names the IR's operation and scope.
#pragma once

#define __SCOPED(name, operation, T, ...)                                                         \
    __device__ T name(T *, __VA_ARGS__) __SIMTLAB(atomic.operation.device);                       \
    __device__ T name##_system(T *, __VA_ARGS__) __SIMTLAB(atomic.operation.device);              \
    __device__ T name##_block(T *, __VA_ARGS__) __SIMTLAB(atomic.operation.work_group);
#define __ATOMIC(name, operation, T) __SCOPED(name, operation, T, T)
#define __ORDERING(T, sign) __ATOMIC(atomicMin, sign##min, T) __ATOMIC(atomicMax, sign##max, T)
#define __BITWISE(T) __ATOMIC(atomicAnd, and, T) __ATOMIC(atomicOr, or, T) __ATOMIC(atomicXor, xor, T)
#define __INTEGER(T, sign)                                                                        \
    __ORDERING(T, sign) __BITWISE(T) __ATOMIC(atomicAdd, add, T) __ATOMIC(atomicExch, exchange, T) \
    __SCOPED(atomicCAS, compare_exchange, T, T expected, T value)

__INTEGER(int, s)
__INTEGER(unsigned, u)
__INTEGER(unsigned long long, u)
__ORDERING(long long, s)
__BITWISE(long long)
__ATOMIC(atomicSub, sub, int)
__ATOMIC(atomicSub, sub, unsigned)
__ATOMIC(atomicInc, wrapping_increment, unsigned)
__ATOMIC(atomicDec, wrapping_decrement, unsigned)
__ATOMIC(atomicAdd, fadd, float)
__ATOMIC(atomicAdd, fadd, double)
__ATOMIC(atomicExch, exchange, float)
__SCOPED(atomicCAS, compare_exchange, unsigned short, unsigned short expected, unsigned short value)
__device__ inline float2 atomicAdd(float2 *at, float2 v) { return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y)}; }
__device__ inline float4 atomicAdd(float4 *at, float4 v) {
    return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y), atomicAdd(&at->z, v.z), atomicAdd(&at->w, v.w)};
}
#undef __SCOPED
#undef __ATOMIC
#undef __ORDERING
#undef __BITWISE
#undef __INTEGER

__device__ void __threadfence() __SIMTLAB(fence.device);
__device__ void __threadfence_system() __SIMTLAB(fence.device);
__device__ void __threadfence_block() __SIMTLAB(fence.work_group);
