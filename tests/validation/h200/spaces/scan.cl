// Prefix sums within each group's GROUP * EACH numbers. A work-item sums EACH neighbours, which it
// loads itself or takes from a tile that may be padded.
#define PLACE(e) ((e) + PAD * ((e) >> 5))

kernel void scan(global const int *restrict in, global int *restrict out) {
    local int tile[PLACE(GROUP * EACH)], totals[2][GROUP];
    int l = get_local_id(0), first = get_group_id(0) * GROUP * EACH, own[EACH];
#if STAGED
    for (int k = 0; k < EACH; k++) tile[PLACE(k * GROUP + l)] = in[first + k * GROUP + l];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    int sum = 0, side = 0;
    for (int k = 0; k < EACH; k++) own[k] = sum += STAGED ? tile[PLACE(l * EACH + k)] : in[first + l * EACH + k];
    int running = sum;
    for (int gap = 1; gap < GROUP; gap *= 2, side ^= 1) {
        totals[side][l] = running;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l >= gap) running += totals[side][l - gap];
    }
#if STAGED
    for (int k = 0; k < EACH; k++) tile[PLACE(l * EACH + k)] = own[k] + running - sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < EACH; k++) out[first + k * GROUP + l] = tile[PLACE(k * GROUP + l)];
#else
    for (int k = 0; k < EACH; k++) out[first + l * EACH + k] = own[k] + running - sum;
#endif
}
