// Hillis and Steele's scan. Every work-item of the group passes a value, and gets back the sum of
// the values up to and including its own. After the step with a gap of g, each holds the sum of
// the last 2g values, so n work-items take log2(n) steps and about n * log2(n) additions.
int scan_group(int value, local int *sums) {
    int me = get_local_id(0);
    for (int gap = 1; gap < get_local_size(0); gap *= 2) {
        sums[me] = value;
        barrier(CLK_LOCAL_MEM_FENCE);  // All have written before any reads.
        if (me >= gap)
            value += sums[me - gap];
        barrier(CLK_LOCAL_MEM_FENCE);  // All have read before any writes again.
    }
    return value;
}
