// options: -cl-std=CL2.0
#include "common.h"

#define LANE ((int)get_sub_group_local_id())
#define WIDTH ((int)get_sub_group_size())

kernel void exchange_within_a_sub_group(global int *out) {
    local int tile[N];
    tile[L] = L; // expect data-race
    sub_group_barrier(EITHER(GLOBAL, LOCAL));
    out[G] = tile[L ^ 1];
}

kernel void exchange_with_another_sub_group(global int *out) {
    local int tile[N];
    tile[L] = L; // expect data-race
    sub_group_barrier(LOCAL);
    out[G] = tile[L ^ EITHER(32, 1)];
}

kernel void written_after_all_have_read(global int *out) {
    local int shared;
    if (L == 0)
        shared = 1;
    barrier(LOCAL);
    if (!FIXED || L >= N - WIDTH)
        out[G] = shared;
    sub_group_barrier(LOCAL);
    if (L == N - 1)
        shared = 2; // expect data-race
}

kernel void equal_writes_in_each_round(global int *out) {
    local int found[N];
    for (int round = 0; round < 3; round++) {
        found[get_sub_group_id()] = round;
        sub_group_barrier(LOCAL);
        out[G] += found[get_sub_group_id()];
        sub_group_barrier(LOCAL);
    }
}

kernel void sub_group_releases_through_one_lane(global int *in, global int *out) {
    in[G] = L; // expect data-race
    FIX(sub_group_barrier(GLOBAL);)
    if (G == 0)
        atomic_store((global atomic_int *)out, 1);
    if (G == N)
        while (!atomic_load((global atomic_int *)out)) {}
    sub_group_barrier(GLOBAL);
    if (G == N + 1)
        out[1] = in[1];
}

kernel void collective_in_a_branch(global int *out) {
    if (EITHER(LANE, GROUP) < 2)
        out[G] = sub_group_broadcast(L, 3); // expect barrier-divergence: only 2 of the
}

kernel void barrier_in_a_branch(global int *out) {
    local int tile[N];
    tile[L] = L;
    if (LANE < EITHER(2, N))
        sub_group_barrier(LOCAL); // expect barrier-divergence
    out[G] = tile[L ^ 3];
}

kernel void non_uniform_functions_need_not_all(global int *out) {
    if (LANE % 2)
        out[G] = sub_group_non_uniform_reduce_add(L) + sub_group_ballot(L > 2).x;
}

kernel void shuffle_from_an_inactive_lane(global int *out) {
    if (LANE % 2)
        out[G] = sub_group_shuffle(L, EITHER(0, 1)); // expect uninitialized: inactive
}

kernel void shuffle_from_beyond_the_end(global int *out) {
    int sum = L;
    for (int step = WIDTH / 2; step; step /= 2)
        sum += sub_group_shuffle_down(sum, step);
    if (LANE == EITHER(1, 0))
        out[G] = sum; // expect uninitialized: sub_group_shuffle_down
}

kernel void undefined_value_follows_a_shuffle(global int *out) {
    int x;
    if (LANE == 1)
        x = L;
    out[G] = sub_group_shuffle(x, EITHER(2, 1)); // expect uninitialized: it comes from x
}

kernel void undefined_value_in_a_scan(global int *out) {
    int x;
    if (LANE < 2)
        x = L;
    int before = sub_group_scan_exclusive_add(x);
    if (LANE <= EITHER(3, 2))
        out[G] = before; // expect uninitialized: it comes from x
}

kernel void undefined_vote_masked_off(global int *out) {
    int x;
    if (LANE < 2)
        x = L;
    out[G] = sub_group_ballot(x > 0).x & EITHER(7, 3); // expect uninitialized: it comes from x
}

kernel void undefined_value_in_a_group_sum(global int *out) {
    int x FIX(= 0);
    if (L != 40)
        x = L;
    out[G] = work_group_reduce_add(x); // expect uninitialized: it comes from x
}

kernel void ticket_passed_on_by_collectives(global int *out, global int *fresh) {
    int ticket = 0;
    if (L == 0) {
        fresh[GROUP] = G; // expect data-race
        FIX(mem_fence(GLOBAL);)
        ticket = atomic_inc(out);
    }
    if (sub_group_broadcast(ticket, 0) == GROUPS - 1 && L < GROUPS && L != GROUP)
        out[1 + L] = fresh[L];
}

kernel void ticket_passed_to_the_group(global int *out, global int *fresh) {
    int ticket = 0;
    if (L == 0) {
        fresh[GROUP] = G;
        mem_fence(GLOBAL);
        ticket = atomic_inc(out);
    }
    if (work_group_broadcast(ticket, 0) == GROUPS - 1)
        out[1 + L] = fresh[L % GROUPS];
}
