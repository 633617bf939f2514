// Cooperative groups: blocks, tiles of a warp, and the lanes that happen to run together.
#pragma once
#include <simtlab/hide_macros.h>
#include <cuda_runtime.h>

namespace cooperative_groups {

class grid_group {
public:
    static __device__ unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    static __device__ unsigned long long block_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static __device__ unsigned long long num_threads() { return num_blocks() * (blockDim.x * blockDim.y * blockDim.z); }
    static __device__ unsigned long long size() { return num_threads(); }
    static __device__ unsigned long long thread_rank() {
        return ((block_rank() * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
    static __device__ dim3 dim_blocks() { return gridDim; }
    static __device__ dim3 group_dim() { return gridDim; }
    static __device__ dim3 block_index() { return blockIdx; }
    static __device__ bool is_valid() { return false; }
    static __device__ void sync() __SIMTLAB(grid_barrier);
};

// A block, or some lanes of a warp. Which it is, is known once every call has been inlined.
class thread_group {
public:
    __device__ thread_group(bool is_block, unsigned lanes, unsigned rank, unsigned count)
        : is_block(is_block), lanes(lanes), rank(rank), count(count) {}
    __device__ unsigned thread_rank() const { return rank; }
    __device__ unsigned num_threads() const { return count; }
    __device__ unsigned size() const { return count; }
    __device__ void sync() const { is_block ? __syncthreads() : __syncwarp(lanes); }

    bool is_block;
    unsigned lanes, rank, count;
};

class thread_block : public thread_group {
public:
    __device__ thread_block() : thread_group(true, ~0u, thread_rank(), size()) {}
    static __device__ unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
    static __device__ unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static __device__ unsigned size() { return num_threads(); }
    static __device__ dim3 group_index() { return blockIdx; }
    static __device__ dim3 thread_index() { return threadIdx; }
    static __device__ dim3 dim_threads() { return blockDim; }
    static __device__ dim3 group_dim() { return blockDim; }
    static __device__ void sync() { __syncthreads(); }
};

namespace detail {
// Applies a shuffle to a value of any type, a word at a time.
template <class T, class Shuffle> __device__ T exchange(T value, Shuffle shuffle) {
    if constexpr (__is_arithmetic(T)) {
        return shuffle(value);
    } else {
        unsigned words[(sizeof(T) + 3) / 4] = {};
        __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
        for (unsigned &word : words) word = shuffle(word);
        __builtin_memcpy(&value, words, sizeof(T));
        return value;
    }
}

// The run of `size` lanes, a power of two, that holds this one
__device__ inline unsigned tile_lanes(unsigned size) {
    return size == 32 ? ~0u : ~0u >> (32 - size) << (__simtlab::lane() & -size);
}

// What tiles and coalesced groups share. `Group::ranks` turns a mask of lanes into one of ranks.
template <class Group> class warp_group : public thread_group {
public:
    __device__ warp_group(unsigned lanes, unsigned rank, unsigned count) : thread_group(false, lanes, rank, count) {}
    __device__ void sync() const { __syncwarp(lanes); }
    __device__ int any(int condition) const { return __any_sync(lanes, condition); }
    __device__ int all(int condition) const { return __all_sync(lanes, condition); }
    __device__ unsigned ballot(int condition) const { return self().ranks(__ballot_sync(lanes, condition)); }
    template <class T> __device__ unsigned match_any(T value) const { return self().ranks(__match_any_sync(lanes, value)); }
    template <class T> __device__ unsigned match_all(T value, int &all_match) const {
        return self().ranks(__match_all_sync(lanes, value, &all_match));
    }

private:
    __device__ const Group &self() const { return static_cast<const Group &>(*this); }
};
}

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public detail::warp_group<thread_block_tile<Size>> {
    static_assert(Size <= 32, "tiles of more than 32 threads are not supported");
    static_assert(Size > 0 && (Size & (Size - 1)) == 0, "a tile's size must be a power of two");
    unsigned parent_rank, parent_size;

public:
    __device__ thread_block_tile(const thread_group &parent)
        : detail::warp_group<thread_block_tile>(detail::tile_lanes(Size), parent.rank % Size, Size),
          parent_rank(parent.rank), parent_size(parent.count) {}
    static __host__ __device__ constexpr unsigned size() { return Size; }
    static __host__ __device__ constexpr unsigned num_threads() { return Size; }
    __device__ unsigned meta_group_rank() const { return parent_rank / Size; }
    __device__ unsigned meta_group_size() const { return (parent_size + Size - 1) / Size; }
    __device__ unsigned ranks(unsigned lanes) const { return lanes >> (__simtlab::lane() & 31 & -Size); }

#define __SHUFFLE(name)                                                                           \
    template <class T> __device__ T name(T value, int operand) const {                            \
        return detail::exchange(value, [&](auto part) { return __##name##_sync(this->lanes, part, operand, Size); }); \
    }
    __SHUFFLE(shfl) __SHUFFLE(shfl_up) __SHUFFLE(shfl_down) __SHUFFLE(shfl_xor)
#undef __SHUFFLE
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
public:
    using thread_block_tile<Size>::thread_block_tile;
};

class coalesced_group : public detail::warp_group<coalesced_group> {
public:
    __device__ explicit coalesced_group(unsigned lanes)
        : warp_group(lanes, __popc(lanes & ((1u << __simtlab::lane()) - 1)), __popc(lanes)) {}
    __device__ unsigned meta_group_rank() const { return 0; }
    __device__ unsigned meta_group_size() const { return 1; }
    __device__ unsigned ranks(unsigned chosen) const {
        unsigned packed = 0;
        for (unsigned rest = lanes, bit = 1; rest; rest &= rest - 1, bit *= 2)
            packed |= __simtlab::choose(chosen & rest & -rest, bit, 0u);
        return packed;
    }
    template <class T> __device__ T shfl(T value, unsigned from) const {
        // A binary search for the lane that has `from` members below it
        unsigned lane = 0;
#pragma unroll
        for (unsigned step = 16; step; step /= 2)
            lane += __simtlab::choose(__popc(lanes & ((1u << (lane + step)) - 1)) <= from, step, 0u);
        return detail::exchange(value, [&](auto part) { return __shfl_sync(lanes, part, lane); });
    }
    template <class T> __device__ T shfl_up(T value, unsigned delta) const {
        return shfl(value, __simtlab::choose(delta <= rank, rank - delta, rank));
    }
    template <class T> __device__ T shfl_down(T value, unsigned delta) const {
        return shfl(value, __simtlab::choose(rank + delta < count, rank + delta, rank));
    }
};

__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline thread_block_tile<1> this_thread() { return this_thread_block(); }
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned Size, class Parent> __device__ thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    static_assert(!__is_same(Parent, coalesced_group), "a coalesced group has no tiles of a fixed size");
    return static_cast<const thread_group &>(parent);
}
__device__ inline thread_group tiled_partition(const thread_group &parent, unsigned size) {
    assert(size <= 32 && __popc(size) == 1);
    unsigned lanes = parent.is_block ? detail::tile_lanes(size) : __match_any_sync(parent.lanes, parent.rank / size);
    return {false, lanes, parent.rank & (size - 1), min(size, parent.count - (parent.rank & -size))};
}
template <class Group, class Label> __device__ coalesced_group labeled_partition(const Group &parent, Label label) {
    return coalesced_group(__match_any_sync(parent.lanes, label));
}
template <class Group> __device__ coalesced_group binary_partition(const Group &parent, bool side) {
    return labeled_partition(parent, (int)side);
}

template <class Group> __device__ void sync(const Group &group) { group.sync(); }
template <class Group> __device__ void synchronize(const Group &group) { group.sync(); }
template <class Group> __device__ auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> __device__ auto group_size(const Group &group) { return group.size(); }

#define __OPERATION(name, result) template <class T> struct name { __device__ T operator()(T a, T b) const { return result; } };
__OPERATION(plus, a + b) __OPERATION(less, b < a ? b : a) __OPERATION(greater, a < b ? b : a)
__OPERATION(bit_and, a & b) __OPERATION(bit_or, a | b) __OPERATION(bit_xor, a ^ b)
#undef __OPERATION

template <class Group, class T, class Operation = plus<T>>
__device__ T inclusive_scan(const detail::warp_group<Group> &members, T value, Operation operation = {}) {
    const Group &group = static_cast<const Group &>(members);
#pragma unroll
    for (unsigned delta = 1; delta < group.size(); delta *= 2) {
        T earlier = group.shfl_up(value, delta);
        if (group.thread_rank() >= delta) value = operation(earlier, value);
    }
    return value;
}
template <class Group, class T, class Operation = plus<T>>
__device__ T exclusive_scan(const Group &group, T value, Operation operation = {}) {
    T earlier = group.shfl_up(inclusive_scan(group, value, operation), 1);
    return group.thread_rank() ? earlier : T{};
}
template <class T, class Operation> __device__ T reduce(const coalesced_group &group, T value, Operation operation) {
    return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}
template <unsigned Size, class Parent, class T, class Operation>
__device__ T reduce(const thread_block_tile<Size, Parent> &tile, T value, Operation operation) {
#pragma unroll
    for (unsigned bits = Size / 2; bits; bits /= 2) value = operation(value, tile.shfl_xor(value, bits));
    return value;
}

}

#include <simtlab/restore_macros.h>
