// Adds up an array. Each group sums its part as a tree, halving the partial sums at each step.
//
// The tree still joins neighbours first, but its additions go to the first work-items, so warps
// are either full or idle. That trades one trouble for another: neighbouring lanes now use words
// that are 2, 4, 8, ... apart, which fall in fewer and fewer banks.

kernel void reduce(global const int *in, global int *total) {
    local int sums[GROUP];
    int me = get_local_id(0);

    sums[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int gap = 1; gap < get_local_size(0); gap *= 2) {
        int i = 2 * gap * me;
        if (i < GROUP)
            sums[i] += sums[i + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (me == 0)
        atomic_add(total, sums[0]);
}
