#include "common.h"

kernel void reverse(global int *in, global int *out) {
    local int tile[N];
    tile[L] = in[G]; // expect data-race: with no barrier between them
    FIX(barrier(LOCAL);)
    out[G] = tile[N - 1 - L];
}

kernel void reduction(global int *in, global int *out, local int *scratch) {
    scratch[L] = in[G];
    barrier(LOCAL);
    for (int half_size = N / 2; half_size > 0; half_size /= 2) {
        if (L < half_size)
            scratch[L] += scratch[L + half_size]; // expect data-race: end each round
        FIX(barrier(LOCAL);)
    }
    if (L == 0)
        out[GROUP] = scratch[0];
}

kernel void scan_in_place(global int *in, global int *out) {
    local int sums[N];
    sums[L] = in[G];
    for (int step = 1; step < N; step *= 2) {
        barrier(LOCAL);
        int left = L >= step ? sums[L - step] : 0;
        FIX(barrier(LOCAL);)
        sums[L] += left; // expect data-race
    }
    out[G] = sums[L];
}

kernel void tile_reused_too_soon(global int *in, global int *out) {
    local int tile[N];
    int sum = 0;
    for (int round = 0; round < GROUPS; round++) {
        tile[L] = in[round * N + L]; // expect data-race: after line 41, before the loop
        barrier(LOCAL);
        for (int k = 0; k < N; k++)
            sum += tile[k];
        FIX(barrier(LOCAL);)
    }
    out[G] = sum;
}

kernel void last_reader_writes(global int *out) {
    local int shared;
    if (L == 0)
        shared = 5;
    barrier(LOCAL);
    out[G] = shared;
    FIX(barrier(LOCAL);)
    if (L == N - 1)
        shared = 6; // expect data-race: writes shared and
}

kernel void last_group_writes_what_all_read(global int *in, global int *out) {
    out[G] = in[0];
    barrier(GLOBAL);
    if (G == GROUPS * N - 1)
        in[EITHER(0, 1)] = 7; // expect data-race: from another work-group
}

kernel void first_group_writes_what_the_last_reads(global int *in, global int *out) {
    if (G == 0)
        in[EITHER(0, 1)] = 7; // expect data-race: from another work-group
    barrier(GLOBAL);
    if (G == GROUPS * N - 1)
        out[0] = in[0];
}

kernel void global_flag_for_local_memory(global int *out) {
    local int tile[N];
    tile[L] = L; // expect data-race: does not fence local memory
    barrier(EITHER(GLOBAL, LOCAL));
    out[G] = tile[L ^ 1];
}

kernel void fence_is_no_barrier(global int *out) {
    local int tile[N];
    tile[L] = L; // expect data-race
    mem_fence(LOCAL);
    FIX(barrier(LOCAL);)
    out[G] = tile[L ^ 1];
}

kernel void fence_and_then_any_barrier(global int *in, global int *out) {
    in[G] = L; // expect data-race: does not fence global memory
    FIX(mem_fence(GLOBAL);)
    barrier(LOCAL);
    out[G] = in[G ^ 1];
}

kernel void write_after_the_fence(global int *in, global int *out) {
    mem_fence(GLOBAL);
    in[G] = L; // expect data-race
    barrier(EITHER(LOCAL, GLOBAL));
    out[G] = in[G ^ 1];
}

kernel void plain_histogram(global int *in, global int *out) {
#if FIXED
    atomic_inc(&out[in[G] % 8]);
#else
    out[in[G] % 8] += 1; // expect data-race: atomic function
#endif
}

kernel void histogram_cleared_too_late(global int *in, global int *out) {
    local int bins[8];
    if (L < 8)
        bins[L] = 0; // expect data-race: updates it with atomic_inc
    FIX(barrier(LOCAL);)
    atomic_inc(&bins[in[G] % 8]);
    barrier(LOCAL);
    if (L < 8)
        atomic_add(&out[L], bins[L]);
}

kernel void count_read_too_soon(global int *out) {
    local int count;
    if (L == 0)
        count = 0;
    barrier(LOCAL);
    if (atomic_inc(&count) == 3) // expect data-race: with atomic_inc
        out[GROUPS + GROUP] = 1;
    FIX(barrier(LOCAL);)
    if (L == N - 1)
        out[GROUP] = count;
}

kernel void all_write_one_cell(global int *out) {
    out[GROUP] = EITHER(L, GROUP); // expect data-race: only one work-item
}

kernel void one_writer_changes_its_mind(global int *out) {
    if (L == 0)
        out[GROUP] = EITHER(1, 2);
    out[GROUP] = 2; // expect data-race
}

kernel void one_group_changes_its_mind(global int *out) {
    if (G == 0)
        out[0] = EITHER(1, 2);
    barrier(GLOBAL);
    out[0] = 2; // expect data-race: from another work-group
}

kernel void equal_writes_after_a_different_one(global int *in, global int *out) {
    local int found;
    for (int round = 0; round < 2; round++) {
        if (L == 0)
            found = 0;
        barrier(LOCAL);
        if (in[G] % 2 == round)
            found = 1;
        barrier(LOCAL);
        out[G] += found;
        barrier(LOCAL);
    }
}

kernel void equal_vectors(global int4 *out) {
    out[0] = (int4)(1, 2, 3, EITHER(G / 100, 4)); // expect data-race
}

kernel void byte_neighbours(global uchar *out) {
    out[EITHER(G / 2, G)] = G; // expect data-race
}

kernel void word_and_then_its_bytes(global int *out) {
    local int words[N];
    words[L] = L; // expect data-race: byte 1 of words[
    out[G] = ((local uchar *)words)[4 * EITHER(L ^ 1, L) + 1];
}

kernel void components_of_one_vector(global int *out) {
    local int4 vectors[N / 2];
    if (L % 2)
        vectors[L / 2].xz = L;
    else
        vectors[L / 2].yw = L;
    barrier(LOCAL);
    out[G] = vectors[L / 2].x + vectors[L / 2].w;
}

kernel void packed_triples(global int *out) {
    vstore3((int3)(G, G + 1, G + 5), 0, out + G * EITHER(2, 3)); // expect data-race: with vstore3
}

kernel void pointer_from_an_integer(global int *out) {
    global int *cell = (global int *)((size_t)out + 4 * EITHER(L, G));
    *cell = G; // expect data-race: writes out[
}

kernel void two_causes(global int *out) {
    local int tile[N];
    tile[L] = L; // expect data-race
    FIX(barrier(LOCAL);)
    int first = tile[L ^ 1];
    barrier(LOCAL);
    tile[L] = first; // expect data-race
    FIX(barrier(LOCAL);)
    out[G] = tile[L ^ 2];
}

kernel void index_read_too_soon(global int *in, global int *out) {
    local int next[N];
    next[L] = L + 1; // expect data-race
    FIX(barrier(LOCAL);)
    out[G] = in[next[N - 1 - L] - 1] / next[N - 1 - L];
}

kernel void shift_in_place(global int *in, global int *out) {
    local int tile[N];
    tile[L] = in[G];
    barrier(LOCAL);
#if FIXED
    int next = tile[(L + 1) % N];
    barrier(LOCAL);
    tile[L] = next;
#else
    tile[L] = tile[(L + 1) % N]; // expect data-race: read into a variable first
#endif
    out[G] = tile[L];
}

// Whether work-items then also meet in `queue` depends on the warp width.
kernel void queue_with_a_racy_count(global int *in) {
    local int queue[N], count;
    if (L == 0)
        count = 0;
    barrier(LOCAL);
    int place = EITHER(count++, atomic_inc(&count)); // expect data-race: count
    queue[place] = in[G];
}

// Whether work-items then also part at the barriers depends on the schedule.
kernel void loop_until_nothing_changes(global int *out) {
    local int changed;
    int rounds = 0;
    do {
        FIX(barrier(LOCAL);)
        if (L == 0)
            changed = ++rounds < 3; // expect data-race: changed
        barrier(LOCAL);
    } while (changed);
    out[G] = rounds;
}

kernel void one_wrong_flag_for_two_arrays(global int *out) {
    local int first[N], second[N];
    first[L] = L;
    second[L] = L; // expect data-race: to the flags of the barrier at line 256
    barrier(EITHER(GLOBAL, LOCAL));
    out[G] = first[L ^ 1] + second[L ^ 2];
}
