#include "common.h"

#define copy async_work_group_copy
#define wait(event) wait_group_events(1, &event)

kernel void read_before_the_wait(global int *in, global int *out) {
    local int tile[N];
    event_t e = copy(tile, in + GROUP * N, N, 0);
    FIX(wait(e);)
    out[G] = tile[L]; // expect async-copy: may still be writing it
#if !FIXED
    wait(e);
#endif
}

kernel void barrier_is_no_wait(global int *in, global int *out) {
    local int tile[N];
    event_t e = copy(tile, in, N, 0);
    barrier(LOCAL | GLOBAL);
    FIX(wait(e);)
    out[G] = tile[L]; // expect async-copy
    out[G] += tile[0];
}

kernel void source_in_flight(global int *out) {
    local int tile[N];
    tile[L] = L;
    barrier(LOCAL);
    event_t e = copy(out + GROUP * N, tile, N, 0);
    int own = tile[L];
    FIX(wait(e);)
    tile[L] = own + 1; // expect async-copy: may still be reading it
}

kernel void no_barrier_before_the_copy(global int *out) {
    local int tile[N];
    tile[L] = L; // expect data-race: work-group 0 reads it
    FIX(barrier(LOCAL);)
    event_t e = copy(out + GROUP * N, tile, N, 0);
    wait(e);
}

kernel void refilled_while_still_read(global int *in, global int *out) {
    local int tile[N];
    for (int round = 0; round < 2; round++) {
        event_t e = copy(tile, in + round * N, N, 0); // expect data-race
        wait(e);
        out[G] += tile[N - 1 - L];
        FIX(barrier(LOCAL);)
    }
}

kernel void wait_fences_only_local_memory(global int *in, global int *out) {
    local int tile[N], own[N];
    event_t e = copy(tile, in, N, 0);
    own[L] = L;
    in[N + G] = L; // expect data-race: only wait_group_events
    wait(e);
    FIX(barrier(GLOBAL);)
    out[G] = tile[L] + own[L ^ 1] + in[N + (G ^ 1)];
}

kernel void double_buffering(global int *in, global int *out) {
    local int tiles[2][N];
    event_t events[2];
    events[0] = copy(tiles[0], in, N, 0);
    for (int round = 0; round < 4; round++) {
        int now = round % 2;
        wait_group_events(1, events + now);
        if (round < 3)
            events[!now] = copy(tiles[!now], in + (round + 1) * N, N, 0);
        out[G] += tiles[EITHER(!now, now)][N - 1 - L]; // expect async-copy
    }
}

kernel void shared_event(global int *in, global int *out) {
    local int tile[N];
    event_t e = 0;
    for (int row = 0; row < 4; row++)
        e = copy(tile + 16 * row, in + 32 * row, 16, EITHER(0, e));
    event_t twice[2] = {e, e};
    wait_group_events(2, twice);
    out[G] = tile[L]; // expect async-copy
}

kernel void many_copies_that_share_an_event(global int *in, global int *out) {
    local int tile[300];
    event_t e = 0;
    for (int i = 0; i < 300; i++)
        e = copy(tile + i, in + i, 1, e);
    wait(e);
    out[G] = tile[L];
}

kernel void gaps_of_a_strided_copy(global int *out) {
    local int tile[N];
    tile[L] = L;
    barrier(LOCAL);
    event_t e = async_work_group_strided_copy(out + GROUP * 2 * N, tile, N, 2, 0);
    out[2 * G + EITHER(0, 1)] = 1; // expect async-copy
    wait(e);
}

kernel void overlapping_copies(global int *in) {
    local int tile[2 * N];
    event_t e = copy(tile, in, N, 0);
    copy(tile + N - EITHER(1, 0), in + N, N, e); // expect async-copy: a copy that uses tile[63]
    wait(e);
}

kernel void groups_copy_to_one_place(global int *in, global int *out) {
    local int tile[N];
    tile[L] = G;
    barrier(LOCAL);
    event_t e = copy(out + GROUP * EITHER(N - 1, N), tile, N, 0); // expect data-race: another
    wait(e);
}

kernel void result_read_after_the_wait(global int *in, global int *out) {
    local int tile[N];
    tile[L] = G;
    barrier(LOCAL);
    event_t e = copy(in + GROUP * N, tile, N, 0);
    wait(e);
    out[G] = in[G ^ 1];
}

kernel void never_waited(global int *in) {
    local int tile[N];
    event_t e = copy(tile, in, N, 0); // expect async-copy: ends without waiting
    FIX(wait(e);)
}

kernel void unset_event(global int *in, global int *out) {
    local int tile[N];
    event_t e;
    FIX(e =) copy(tile, in, N, 0);
    wait(e); // expect async-copy: never set
    out[G] = tile[L];
}

kernel void event_thrown_away(global int *in, global int *out) {
    local int tile[N];
    event_t e = 0;
    FIX(e =) copy(tile, in, N, e);
    wait(e); // expect async-copy: the event 0
    out[G] = tile[L];
}

kernel void waited_twice(global int *in, global int *out) {
    local int first[N], second[N];
    event_t a = copy(first, in, N, 0), b = copy(second, in, N, 0);
    wait(a);
    wait_group_events(1, EITHER(&a, &b)); // expect async-copy: already waited for
    out[G] = first[L] + second[L];
}

kernel void different_sources(global int *in, global int *out) {
    local int tile[N];
    event_t e = copy(tile, in + EITHER(G, GROUP), N, 0); // expect async-copy: different sources
    wait(e);
    out[G] = tile[L];
}

kernel void each_copies_its_own_element(global int *in, global int *out) {
    local int tile[N];
    event_t e = copy(tile + EITHER(L, 0), in, EITHER(1, N), 0); // expect async-copy: destinations
    wait(e);
    out[G] = tile[L];
}

kernel void leader_copies(global int *in, global int *out) {
    local int tile[N];
    event_t e;
    if (L == 0 || FIXED)
        e = copy(tile, in, N, 0); // expect async-copy: only 1 of the group's 64
    wait(e);
    out[G] = tile[L];
}

kernel void leader_waits(global int *in, global int *out) {
    local int tile[N];
    event_t e = copy(tile, in, N, 0);
    if (L == 0 || FIXED)
        wait(e); // expect async-copy: only 1 of the group's 64
    barrier(LOCAL);
    out[G] = tile[L];
}

kernel void two_different_calls(global int *in, global int *out) {
    local int tile[N];
    event_t e;
    if (EITHER(L, GROUP) % 2)
        e = copy(tile, in, N, 0); // expect async-copy: makes a call at line
    else
        e = copy(tile, in + N, N, 0);
    wait(e);
    out[G] = tile[L];
}

kernel void stride_leaves_the_buffer(global int *in, global int *out) {
    local int tile[N];
    event_t e = async_work_group_strided_copy( // expect out-of-bounds: past the end of in
        tile, in, N, EITHER(1000, 10), 0);
    wait(e);
    out[G] = tile[L];
}

kernel void nothing_to_copy(global int *in, int zero) {
    local int tile[N];
    event_t e = copy(tile, in, zero, 0);
    tile[L] = 1;
    wait(e);
}

kernel void undefined_bytes_copied_out(global int *out) {
    local int tile[N];
    if (L != 5 || FIXED)
        tile[L] = L;
    barrier(LOCAL);
    event_t e = copy(out + GROUP * N, tile, N, 0); // expect uninitialized: tile[5]
    wait(e);
}

kernel void undefined_bytes_copied_in(global int *fresh, global int *out) {
    local int tile[N];
    event_t e = copy(tile, fresh, N, 0);
    wait(e);
    out[G] = EITHER(tile[L], 0); // expect uninitialized: a part of fresh
}

kernel void triples_copied_out(global float3 *out) {
    local float3 tile[N];
    tile[L] = L;
    barrier(LOCAL);
    event_t e = copy(out + GROUP * N, tile, N, 0);
    wait(e);
}

kernel void copy_that_misses_the_first_cell(global int *in, global int *out) {
    local int tile[N];
    event_t e = copy(tile + EITHER(1, 0), in, N, 0); // expect out-of-bounds: tile[64]
    wait(e);
    out[G] = tile[L];
}

kernel void vectors_copied_from_an_odd_place(global int *in, global int *out) {
    local int4 tile[N];
    global int4 *row = (global int4 *)(in + EITHER(5, 4));
    event_t e = copy(tile, row, N, 0); // expect misaligned: byte 20 of in
    wait(e);
    out[G] = tile[L].w;
}

kernel void member_array_copied_out(global int *out) {
    local struct {
        int line[N], number;
    } stage;
    if (L != 5 || FIXED)
        stage.line[L] = L;
    barrier(LOCAL);
    event_t e = copy(out + GROUP * N, stage.line, N, 0); // expect uninitialized: stage.line[5]
    wait(e);
}

kernel void first_of_many_copies_is_not_waited_for(global int *in, global int *out) {
    local int tile[600];
    event_t first = copy(tile, in, 1, 0), rest = 0;
    FIX(rest = first;)
    for (int i = 1; i < 600; i++)
        rest = copy(tile + i, in + i, 1, rest);
    wait(rest);
    out[G] = tile[L]; // expect async-copy: tile[0]
}
