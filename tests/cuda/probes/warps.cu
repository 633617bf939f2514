#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include "probe.h"

namespace cg = cooperative_groups;

__global__ void probe() {
    const unsigned all = 0xffffffff;
    int slot = 0, t = threadIdx.x, v = t * 7 % 11;
    unsigned half = t < 16 ? 0x0000ffff : 0xffff0000;
    KEEP(__shfl_sync(all, t, 37)), KEEP(__shfl_sync(all, t, t + 3, 8)), KEEP(__shfl_sync(all, t, -1, 16));
    KEEP(__shfl_up_sync(all, t, 3)), KEEP(__shfl_up_sync(all, t, 3, 8));
    KEEP(__shfl_down_sync(all, t, 5)), KEEP(__shfl_down_sync(all, t, 5, 16));
    KEEP(__shfl_xor_sync(all, t, 5)), KEEP(__shfl_xor_sync(all, t, 9, 8));
    KEEP(__shfl_xor_sync(all, t * 0.5, 1)), KEEP(__shfl_down_sync(all, 1ll << t, 1));
    KEEP(__shfl_sync(half, t, 2, 16));
    KEEP(__ballot_sync(all, v > 4)), KEEP(__ballot_sync(half, v > 4));
    KEEP(__any_sync(half, t == 3)), KEEP(__all_sync(half, t != 3)), KEEP(__uni_sync(half, t == 3));
    KEEP(__match_any_sync(all, v)), KEEP(__match_any_sync(half, v * 1.5f));
    int same;
    KEEP(__match_all_sync(half, t / 20, &same)), KEEP(same);
    KEEP(__reduce_add_sync(half, v)), KEEP(__reduce_min_sync(all, v - 5)), KEEP(__reduce_max_sync(all, v - 5u));
    KEEP(__reduce_or_sync(half, 1u << v)), KEEP(__reduce_xor_sync(all, 1u * v)), KEEP(__reduce_and_sync(all, 8u | v));
    KEEP(__syncthreads_count(v > 4)), KEEP(__syncthreads_and(v) != 0), KEEP(__syncthreads_or(v) != 0);
    unsigned odd = __ballot_sync(all, t & 1);
    KEEP(t & 1 ? __shfl_sync(odd, t, 5) : -1);

    cg::thread_block block = cg::this_thread_block();
    auto tile = cg::tiled_partition<8>(block);
    KEEP(block.thread_rank() + 100 * block.size()), KEEP(cg::this_grid().thread_rank());
    KEEP(tile.thread_rank() + 16 * tile.meta_group_rank() + 256 * tile.meta_group_size());
    KEEP(tile.shfl(t, 2)), KEEP(tile.shfl_up(t, 2)), KEEP(tile.shfl_down(t, 2)), KEEP(tile.shfl_xor(t, 2));
    KEEP(tile.ballot(v > 4)), KEEP(tile.any(t == 9)), KEEP(tile.all(t != 9)), KEEP(tile.match_any(v & 1));
    KEEP(cg::reduce(tile, v, cg::plus<int>())), KEEP(cg::reduce(tile, v * 0.5f, cg::greater<float>()));
    KEEP(cg::reduce(tile, v, cg::less<int>())), KEEP(cg::reduce(tile, v, cg::bit_xor<int>()));
    KEEP(cg::inclusive_scan(tile, v)), KEEP(cg::exclusive_scan(tile, v));
    KEEP(tile.shfl_xor(make_float2(t, v), 1));
    cg::thread_group quad = cg::tiled_partition(block, 4);
    quad.sync();
    KEEP(quad.thread_rank() + 16 * quad.size());
    int among = -1;
    if (t % 3 == 0) {
        cg::coalesced_group active = cg::coalesced_threads();
        among = active.thread_rank() + 16 * active.size() + 256 * active.shfl(t, 2);
        among += 65536 * cg::reduce(active, t, cg::plus<int>());
    }
    KEEP(among);
}

int main() {
    probe<<<1, 32>>>();
    show(32);
}
