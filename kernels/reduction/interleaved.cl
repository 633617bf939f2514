// Adds up an array. Each group sums its part as a tree, halving the partial sums at each step.
//
// This is the tree as one would draw it: neighbours first, then neighbouring pairs, and so on.
// The work-items that still have work are spread ever more thinly over all the warps. A warp with
// one busy lane issues as many instructions as a warp with 32. And to pick the busy ones, every
// warp divides at every step, which is the slowest thing that one can ask of an integer unit.

kernel void reduce(global const int *in, global int *total) {
    local int sums[GROUP];
    int me = get_local_id(0);

    sums[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int gap = 1; gap < get_local_size(0); gap *= 2) {
        if (me % (2 * gap) == 0)
            sums[me] += sums[me + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (me == 0)
        atomic_add(total, sums[0]);
}
