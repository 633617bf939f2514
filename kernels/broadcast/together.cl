// Ranks keys: each work-item counts the keys of its group that are smaller than its own.
//
// At each step, all the lanes of a warp read the same word of local memory. Hopper reads that word
// once and broadcasts it, in one pass. Vortex has no broadcast: to it, these are 32 requests for
// one bank, and it serves them one after another.

#define KEYS 128

kernel void rank(global const int *in, global int *ranks) {
    local int keys[KEYS];
    int me = get_local_id(0);
    int mine = in[get_global_id(0)];

    keys[me] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);

    int smaller = 0;
    for (int step = 0; step < KEYS; step++)
        smaller += keys[step] < mine;
    ranks[get_global_id(0)] = smaller;
}
