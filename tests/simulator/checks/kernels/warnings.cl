#include "common.h"

kernel void signed_sum(global int *in, global int *out) {
    out[G] = EITHER(in[G], (uint)in[G]) + INT_MAX; // warn overflow: sum that overflows
}

kernel void signed_product(global int *in, global long *out) {
    out[G] = EITHER(in[G], (long)in[G]) * 1000003 * 1009; // warn overflow: product
}

kernel void guarded_products(global int *in, global int *out) {
    int big = in[G] << 16;
    out[G] = big < 1000 ? big * big : 0;
    for (int i = 0; i < in[1]; i++)
        if (in[i] > 1000)
            out[G] += big * big;
}

kernel void sums_that_cancel(global int *in, global int *out) {
    int low = -in[G];
    out[G] = low + INT_MAX + 1 - in[G];
}

kernel void float_to_int(global int *in, global int *out) {
    float huge = in[G] * 1e10f;
    out[G] = EITHER((int)huge, convert_int_sat(huge)); // warn overflow: cannot hold
}

kernel void infinite_constant(global int *in, global int *out) {
    int peak = EITHER(-INFINITY, INT_MIN); // warn overflow: cannot hold
    out[G] = max(peak, in[G]);
}

kernel void constants_that_overflow(global int *out) {
    int most = INT_MAX - FIXED;
    out[G] = most + 1; // warn overflow: sum
}

kernel void wide_factor(global int *in, global int *out) {
    out[G] = mul24(in[G] << EITHER(23, 8), in[0]); // warn overflow: more than 24 bits
}

kernel void undefined_lanes_do_not_overflow(global int *out) {
    int x;
    if (L < 8)
        x = -1;
    int y = x + INT_MAX + (L > 0);
    if (L < 8)
        out[G] = y;
}

kernel void words_read_as_a_long(global uint *in, global ulong *out) {
    in[2 * G] = G;
    FIX(barrier(GLOBAL);)
    out[G] = ((global ulong *)in)[G]; // warn aliasing: as a 64-bit integer, but stored it
}

kernel void bits_of_a_float(global int *out) {
    float x = L;
    out[G] = EITHER(*(int *)&x, as_int(x)); // warn aliasing: 32-bit float
}

kernel void ordinary_views(global float *in, global int *out) {
    union { float value; int bits; } u;
    float row[4] __attribute__((aligned(16)));
    u.value = row[0] = row[1] = row[2] = row[3] = in[4 * G] = L;
    float4 v = *(float4 *)row + ((global float4 *)in)[G];
    out[G] = u.bits + v.x + ((uchar *)row)[1] + vload_half(0, (half *)row);
}

kernel void racing_read_that_is_never_used(global int *out) {
    local int total;
    if (L == 0)
        total = 5; // warn data-race: never used
    FIX(barrier(LOCAL);)
    int seen = total * 2;
    if (L == 0)
        out[GROUP] = seen;
}

kernel void racing_read_that_one_late_item_uses(global int *out) {
    local int total;
    int seen = 0;
    if (L == 0)
        total = 1;
    barrier(LOCAL);
    seen = total;
    FIX(barrier(LOCAL);)
    if (L == N - 1)
        total = 5; // expect data-race
    if (G == 2 * N + 9)
        out[0] = seen;
}

kernel void read_used_up_before_the_wrong_fence(global int *in) {
    local int tile[N];
    tile[L] = in[G ^ 63] + 1;
    barrier(EITHER(LOCAL, LOCAL | GLOBAL));
    in[G] = tile[L ^ 1]; // warn data-race: used up before the barrier
}

kernel void read_used_up_beside_undefined_padding(global int *in) {
    local int tile[2 * N];
    tile[L] = in[G ^ 63];
    barrier(EITHER(LOCAL, LOCAL | GLOBAL));
    tile[N + L] += tile[L ^ 2];
    in[G] = tile[L ^ 1]; // warn data-race: used up before the barrier
}

kernel void read_held_across_the_wrong_fence(global int *in) {
    local int tile[N];
    int held[1] = {in[G ^ 63]};
    tile[L] = L;
    barrier(EITHER(LOCAL, LOCAL | GLOBAL));
    in[G] = tile[L ^ 1] + held[0]; // expect data-race: the barrier at line
}

kernel void read_used_up_between_two_wrong_fences(global int *in) {
    local int tile[N];
    for (int round = 0; round < 2; round++) {
        int held = in[round * 1024 + (G ^ 63)];
        barrier(LOCAL);
        tile[L] = held;
        barrier(EITHER(LOCAL, LOCAL | GLOBAL));
        in[round * 1024 + G] = tile[L ^ 1]; // warn data-race: used up before the barrier
    }
}

kernel void read_used_up_but_by_another_group(global int *in) {
    local int tile[N];
    tile[L] = in[EITHER(G + N, G)];
    barrier(LOCAL);
    in[G] = tile[L ^ 1]; // expect data-race: from another work-group
}
