#include "common.h"

typedef struct { int key; float4 value; } entry;
constant int table[4] = {1, 2, 3, 4};

kernel void before_a_buffer(global int *in, global int *out) {
    out[G] = in[EITHER(G - 8, G)]; // expect out-of-bounds: in[-8] through
}

kernel void local_array(global int *out) {
    local int tile[8][8], neighbour[N];
    neighbour[L] = 1;
    tile[L / 8][L % 8 + EITHER(1, 0)] = L; // expect out-of-bounds: writes tile[0][8]
    out[G] = neighbour[L];
}

kernel void private_array(global int *out) {
    int window[3] = {0};
    for (int i = 0; i < EITHER(4, 3); i++)
        window[i] = i; // expect out-of-bounds: window[3] through `window[i]`, past the end
    out[G] = window[L % 3];
}

kernel void constant_array(global int *out) {
    out[G] = table[L % EITHER(5, 4)]; // expect out-of-bounds: work-item 4 reads table[4]
}

kernel void member(global int *out) {
    local entry entries[2];
    if (L == 0)
        entries[EITHER(2, 1)].value.z = 1; // expect out-of-bounds: entries[2].value.z
}

kernel void vector_across_the_end(global int *out) {
    int values[6] = {0};
    out[G] = vload4(0, values + EITHER(3, 2)).x; // expect out-of-bounds: 16 bytes from values[3]
}

kernel void null_pointer(global int *out) {
    global int *p = EITHER(L, 1) ? out : 0;
    p[G] = 1; // expect out-of-bounds: null
}

kernel void skipped_read_causes_nothing_else(global int *out) {
    local int tile[N];
    tile[L] = L + 1;
    int divisor = tile[EITHER(L + N, L)]; // expect out-of-bounds
    out[GROUP * N + max(divisor - 1, 0)] = 100 / divisor + L;
}

kernel void component(global int *out) {
    int4 v = L;
    v[L % EITHER(5, 4)] = 1; // expect out-of-bounds: writes component 4 of a vector that has 4
    out[G] = v[EITHER(L % 4 - 1, 0)]; // expect out-of-bounds: reads component -1
}

kernel void readonly(global int *frozen, global int *out) {
    atomic_inc(EITHER(frozen, out) + 2); // expect readonly-write: updates frozen[2] with atomic_inc
}

kernel void misaligned_word(global uchar *in, global int *out) {
    out[G] = *(global int *)(in + G * EITHER(3, 4)); // expect misaligned: byte 3 of in
}

kernel void misaligned_vectors_do_not_race(global int *out) {
    *(global int4 *)(out + 4 * G + EITHER(2, 0)) = G; // expect misaligned: vstore4
}

kernel void vload_needs_only_an_element(global int *in, global int *out) {
    out[G] = vload4(0, in + G).w;
}

kernel void division(global int *out, int zero) {
    int quotient = G / (zero + FIXED); // expect division-by-zero: divides an integer
    out[G] = 5 % (quotient + FIXED);
}

kernel void division_of_vectors(global int4 *out) {
    out[G] = 7 % (int4)(1, 2, L + FIXED, 4); // expect division-by-zero: in component 2
}

kernel void discarded_division(global int *out) {
    int unused = 5 / (L + FIXED); // expect division-by-zero
}

kernel void guarded_and_float_divisions(global float *out) {
    out[G] = (L ? 10 / L : 0) + (L && 7 % L) + 1.0f / L;
}

kernel void barrier_in_a_branch(global int *out) {
    local int tile[N];
    tile[L] = L;
    if (L < EITHER(16, N))
        barrier(LOCAL); // expect barrier-divergence: only 16 of the group's 64
    out[G] = tile[N - 1 - L];
    barrier(LOCAL);
    barrier(LOCAL);
}

kernel void early_return(global int *out) {
    local int tile[N];
    if (G >= EITHER(150, 128))
        return;
    tile[L] = L;
    barrier(LOCAL); // expect barrier-divergence: work-item 150 has left the kernel
    out[G] = tile[N - 1 - L];
}

kernel void uneven_loop(global int *out) {
    for (int i = L; i < EITHER(100, 128); i += N)
        barrier(LOCAL); // expect barrier-divergence: only 36
}

void meet(void) {
    barrier(LOCAL); // expect barrier-divergence in two_calls: through another call
}

kernel void two_calls(void) {
    if (EITHER(L, GROUP) % 2)
        meet();
    else
        meet();
}

kernel void stray_write_leaves_a_gap(global int *out) {
    local int tile[N];
    tile[L + EITHER(1, 0)] = L; // expect out-of-bounds
    barrier(LOCAL);
    out[G] = tile[L];
}

kernel void array_too_small_for_many_lines(global int *out) {
    int taps[EITHER(2, 8)];
    taps[2] = 1; // expect out-of-bounds: so do accesses at 5 other places
    taps[3] = 2;
    taps[4] = 3;
    taps[5] = 4;
    taps[6] = 5;
    out[G] = taps[2];
}

kernel void barrier_in_another_trip(global int *out) {
    for (int trip = 0; trip < 3; trip++) {
        if (trip == EITHER(L, GROUP) % 3)
            continue;
        barrier(LOCAL); // expect barrier-divergence: in trip 1
    }
}

kernel void trips_differ_where_no_barrier_is_reached(global int *out, int zero) {
    for (int round = 0; round < 2; round++)
        for (int trip = 0; trip < 2 + L * !round; trip++)
            if (round && trip)
                barrier(LOCAL);
}

kernel void barrier_with_different_flags(global int *out) {
    local int tile[N];
    tile[L] = L;
    barrier(L == EITHER(40, N) ? GLOBAL : LOCAL); // expect barrier-divergence: different flags
    out[G] = tile[L ^ 1];
}

int *dangling(int *outer) {
    int inner[2] = {1, 2};
    return EITHER(inner, outer);
}

kernel void pointer_to_a_returned_array(global int *out) {
    int outer[2] = {3, 4};
    for (int i = 0; i < 2; i++)
        out[G] += dangling(outer)[i]; // expect use-after-scope: declares inner has returned
}
