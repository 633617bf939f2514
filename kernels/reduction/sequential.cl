// Adds up an array. Each group sums its part as a tree, halving the partial sums at each step.
//
// Each step folds the upper half of the sums onto the lower half. The busy work-items are the first
// ones, so warps are either full or idle until only one is left. Neighbouring lanes use
// neighbouring words, so no two of them meet in a bank.

kernel void reduce(global const int *in, global int *total) {
    local int sums[GROUP];
    int me = get_local_id(0);

    sums[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int gap = get_local_size(0) / 2; gap > 0; gap >>= 1) {
        if (me < gap)
            sums[me] += sums[me + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (me == 0)
        atomic_add(total, sums[0]);
}
