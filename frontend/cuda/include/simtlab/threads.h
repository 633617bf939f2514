// A thread's place in its launch, barriers, and the exchanges within a warp.
#pragma once

// Reading `threadIdx.x` is a call, and so one instruction of the IR.
#define __COORDINATE(axis, query)                                                                 \
    __declspec(property(get = get_##axis)) unsigned axis;                                         \
    static __device__ unsigned get_##axis() __SIMTLAB(query.axis);
#define __COORDINATES(name, quantity)                                                             \
    namespace __simtlab {                                                                         \
    struct quantity {                                                                             \
        __COORDINATE(x, query.quantity) __COORDINATE(y, query.quantity) __COORDINATE(z, query.quantity) \
        __device__ operator uint3() const { return {x, y, z}; }                                   \
        __device__ operator dim3() const { return {x, y, z}; }                                    \
    };                                                                                            \
    }                                                                                             \
    static constexpr __device__ __attribute__((nodebug)) __simtlab::quantity name;
__COORDINATES(threadIdx, local_id)
__COORDINATES(blockIdx, group_id)
__COORDINATES(blockDim, local_size)
__COORDINATES(gridDim, num_groups)
#undef __COORDINATE
#undef __COORDINATES
static constexpr int warpSize = 32;

__device__ void __syncwarp(unsigned mask = ~0u) __SIMTLAB(warp_barrier);
__device__ void __trap() __SIMTLAB(trap);
__device__ inline void __nanosleep(unsigned) {}

__device__ unsigned __activemask() __SIMTLAB(active_mask);
__device__ unsigned __ballot_sync(unsigned mask, int condition) __SIMTLAB(ballot);
__device__ inline int __any_sync(unsigned mask, int condition) { return __ballot_sync(mask, condition) != 0; }
__device__ inline int __all_sync(unsigned mask, int condition) { return __ballot_sync(mask, !condition) == 0; }
__device__ inline int __uni_sync(unsigned mask, int condition) { return __all_sync(mask, condition) | !__any_sync(mask, condition); }

namespace __simtlab {
__device__ unsigned lane() __SIMTLAB(query.lane_id.x);
template <class T> __device__ T read_lane(unsigned mask, T value, int lane, int width = 32) __SIMTLAB(shuffle.index);

// Like the hardware, it takes a round for each distinct value.
template <class Bits> __device__ unsigned match(unsigned mask, Bits value) {
    unsigned mine = 0;
    for (unsigned rest = __ballot_sync(mask, 1), same; rest; rest &= ~same) {
        bool is_mine = value == read_lane(mask, value, __ffs(rest) - 1);
        same = __ballot_sync(mask, is_mine);
        mine = choose(is_mine, same, mine);
    }
    return mine;
}
}

// __syncthreads() is built into clang. Its votes are counted in shared memory, by a lane of each warp.
__device__ inline int __syncthreads_count(int condition) {
    __shared__ int __votes;
    __syncthreads();
    bool counts = __simtlab::lane() == __ffs(__ballot_sync(~0u, 1)) - 1;
    int in_warp = __popc(__ballot_sync(~0u, condition));
    if (counts) atomicExch(&__votes, 0);
    __syncthreads();
    if (counts) atomicAdd(&__votes, in_warp);
    __syncthreads();
    return __votes;
}
__device__ inline int __syncthreads_or(int condition) { return __syncthreads_count(condition) != 0; }
__device__ inline int __syncthreads_and(int condition) { return __syncthreads_count(!condition) == 0; }

#define __EXCHANGES(T, Bits)                                                                      \
    __device__ T __shfl_sync(unsigned mask, T value, int lane, int width = 32) __SIMTLAB(shuffle.index); \
    __device__ T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) __SIMTLAB(shuffle.up); \
    __device__ T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) __SIMTLAB(shuffle.down); \
    __device__ T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) __SIMTLAB(shuffle.xor); \
    __device__ inline unsigned __match_any_sync(unsigned mask, T value) {                         \
        return __simtlab::match(mask, __builtin_bit_cast(Bits, value));                           \
    }                                                                                             \
    __device__ inline unsigned __match_all_sync(unsigned mask, T value, int *all_match) {         \
        *all_match = __match_any_sync(mask, value) == __ballot_sync(mask, 1);                     \
        return mask * *all_match;                                                                 \
    }
__EXCHANGES(int, int) __EXCHANGES(unsigned, int) __EXCHANGES(float, int) __EXCHANGES(double, long)
__EXCHANGES(long, long) __EXCHANGES(unsigned long, long) __EXCHANGES(long long, long) __EXCHANGES(unsigned long long, long)
#undef __EXCHANGES

#define __REDUCE(name, T, operation) __device__ T __reduce_##name##_sync(unsigned mask, T value) __SIMTLAB(reduce.operation);
__REDUCE(add, int, add) __REDUCE(min, int, smin) __REDUCE(max, int, smax)
__REDUCE(add, unsigned, add) __REDUCE(min, unsigned, umin) __REDUCE(max, unsigned, umax)
__REDUCE(and, unsigned, and) __REDUCE(or, unsigned, or) __REDUCE(xor, unsigned, xor)
#undef __REDUCE
