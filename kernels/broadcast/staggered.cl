// Ranks keys: each work-item counts the keys of its group that are smaller than its own.
//
// A count does not depend on the order of counting. So each lane starts at its own key and goes
// round from there. At each step, the lanes of a warp read neighbouring words, which lie in
// different banks. That takes one pass with or without broadcast, for a little more arithmetic.

#define KEYS 128

kernel void rank(global const int *in, global int *ranks) {
    local int keys[KEYS];
    int me = get_local_id(0);
    int mine = in[get_global_id(0)];

    keys[me] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);

    int smaller = 0;
    for (int step = 0; step < KEYS; step++)
        smaller += keys[(me + step) & (KEYS - 1)] < mine;
    ranks[get_global_id(0)] = smaller;
}
