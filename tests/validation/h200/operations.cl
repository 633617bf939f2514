// CHAINS independent chains of one operation, STEP, on values of type T. One chain in one warp shows
// the operation's latency, and four in a full machine its rate.
kernel void repeat(global T *out, T seed, T scale, int rounds) {
    int g = get_global_id(0);
    T x, v[CHAINS];
    for (int i = 0; i < CHAINS; i++) v[i] = seed + (T)(g % 7 + i) * scale;
#pragma unroll 2
    for (int r = 0; r < rounds; r++)
        for (int i = 0; i < CHAINS; i++) {
            x = v[i];
            v[i] = (STEP) * scale + seed;
        }
    for (int i = 1; i < CHAINS; i++) v[0] += v[i];
    out[g] = v[0];
}
