// Sums each sample with its two neighbours. It has a bug: docs/debugger.md hunts it down.
#define GROUP 8

int sum_of_three(local const int *centre) {
    return centre[-1] + centre[0] + centre[1];
}

kernel void smooth(global const int *in, global int *out, int n) {
    local int tile[GROUP + 2];  // The group's samples, and one more on each side
    int i = get_global_id(0), l = get_local_id(0);
    tile[l + 1] = in[i];
    if (l == 0)
        tile[0] = in[max(i - 1, 0)];
    if (l == GROUP - 1)
        tile[GROUP] = in[min(i + 1, n - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = sum_of_three(&tile[l + 1]);
}
