#include "common.h"

void add_float(volatile global float *sum, float term) {
    union { uint bits; float value; } before, after;
    do {
        before.value = *sum;
        after.value = before.value + term;
    } while (atomic_cmpxchg((volatile global uint *)sum, before.bits, after.bits) != before.bits);
}

kernel void float_sum(global float *out) {
    add_float(out, G);
}

kernel void swap_loop_and_an_early_read(global int *out) {
    local int best;
    if (L == 0)
        best = 0;
    barrier(LOCAL);
    int seen = best, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(&best, expected, max(expected, L)); // expect data-race
    } while (seen != expected);
    FIX(barrier(LOCAL);)
    if (L == 0)
        out[GROUP] = best;
}

kernel void sum_cleared_by_one_group(global float *out) {
    if (G == 0)
        out[EITHER(0, 1)] = 0; // expect data-race: from another work-group
    barrier(GLOBAL);
    add_float(out, 1);
}

kernel void hash_set(global int *in, global int *out) {
    for (int slot = in[G] % 16;; slot++)
        if (out[slot] == 0 && atomic_cmpxchg(&out[slot], 0, in[G]) == 0)
            break;
}

kernel void compaction(global int *in, global int *out) {
    if (in[G] % 3 == 0)
        out[1 + atomic_inc(out)] = in[G];
}

kernel void lock(global int *out) {
    for (bool is_done = L % 16; !is_done;) {
        if (atomic_cmpxchg(&out[0], 0, 1) == 0) {
            out[1] += G; // expect data-race: mem_fence
            FIX(mem_fence(GLOBAL);)
            atomic_xchg(&out[0], 0);
            is_done = true;
        }
    }
}

kernel void lock_in_local_memory(global int *out) {
    local int is_held, total;
    if (L == 0)
        is_held = total = 0;
    barrier(LOCAL);
    for (bool is_done = false; !is_done;) {
        if (atomic_xchg(&is_held, 1) == 0) {
            total += L; // expect data-race
            mem_fence(EITHER(GLOBAL, LOCAL));
            atomic_xchg(&is_held, 0);
            is_done = true;
        }
    }
    barrier(LOCAL);
    out[G] = total;
}

kernel void two_locks_for_one_cell(global int *out) {
    global int *mutex = out + EITHER(GROUP, 0);
    if (L == 0) {
        while (atomic_cmpxchg(mutex, 0, 1) != 0) {}
        out[8] += 1; // expect data-race
        mem_fence(GLOBAL);
        atomic_xchg(mutex, 0);
    }
}

kernel void update_after_the_unlock(global int *out) {
    if (L == 0) {
        while (atomic_cmpxchg(out, 0, 1) != 0) {}
        FIX(out[8] += 1;)
        mem_fence(GLOBAL);
        atomic_xchg(out, 0);
#if !FIXED
        out[8] += 1; // expect data-race
#endif
    }
}

kernel void last_group_adds_up(global int *in, global int *out, global int *fresh) {
    local bool is_last;
    if (L == 0) {
        fresh[GROUP] = in[G]; // expect data-race
        FIX(mem_fence(GLOBAL);)
        is_last = atomic_inc(out) == GROUPS - 1;
    }
    barrier(LOCAL);
    if (is_last && L < GROUPS)
        out[1 + L] = fresh[L];
}

kernel void last_group_resets_the_count(global int *out, global int *fresh) {
    local bool is_last;
    fresh[G] = G;
    mem_fence(GLOBAL);
    barrier(LOCAL);
    if (L == 0)
        is_last = atomic_inc(out) == GROUPS - 1;
    barrier(LOCAL);
    if (is_last) {
        out[1 + L] = fresh[L] + fresh[N + L] + fresh[2 * N + L];
        if (L == 0)
            out[0] = 0;
    }
}

kernel void barrier_publishes_for_the_group(global int *out, global int *fresh) {
    local bool is_last;
    fresh[G] = G; // expect data-race
    barrier(EITHER(LOCAL, GLOBAL));
    if (L == 0)
        is_last = atomic_inc(out) == GROUPS - 1;
    barrier(LOCAL);
    if (is_last)
        out[1 + L] = fresh[L] + fresh[N + L] + fresh[2 * N + L];
}

kernel void counting_orders_nothing(global int *in, global int *out) {
    in[G] = G; // expect data-race: from another work-group
    mem_fence(GLOBAL);
    atomic_inc(out);
    barrier(GLOBAL);
    if (GROUP > 0)
        out[G] = in[G - EITHER(N, 0)];
}

kernel void flag_polled_with_a_plain_read(volatile global int *out) {
    if (G == 0)
        atomic_xchg(out, 1); // expect data-race: atomic_or
    if (G == N)
        out[1] = EITHER(*out, atomic_or(out, 0));
}

kernel void chained_scan(global int *out, global int *fresh) {
    if (L == 0) {
        int ticket = atomic_inc(out);
        while (ticket > 0 && atomic_or(out + ticket, 0) == 0) {}
        fresh[ticket] = ticket ? fresh[ticket - 1] + fresh[0] : 1; // expect data-race
        FIX(mem_fence(GLOBAL);)
        atomic_xchg(out + ticket + 1, 1);
    }
}

kernel void swap_judged_by_a_second_read(global int *out) {
    int guess, before;
    do {
        guess = *out;
        before = atomic_cmpxchg(out, guess, guess + 1); // expect data-race: value that it returns
    } while (EITHER(before == *out, before != guess));
}

kernel void swap_that_is_never_judged(global int *out) {
    int guess;
    do {
        guess = *out;
        guess -= atomic_cmpxchg(out, guess, guess + 1) * FIXED; // expect data-race
    } while (FIXED && guess);
}

kernel void maximum_that_reads_until_it_has_won(global int *out) {
    for (int seen = *out; seen < G; seen = *out)
        atomic_cmpxchg(out, seen, G);
}

kernel void swaps_that_all_fail(global int *in, global int *out) {
    out[G] = G == 0 ? in[0] : atomic_cmpxchg(in, EITHER(1, -1), G); // expect data-race
}

kernel void append_is_no_lock(global int *in, global int *out) {
    in[G] = G; // expect data-race: from another work-group
    barrier(GLOBAL);
    int slot = atomic_inc(out);
    if (slot < 1000 && G > 0)
        out[1 + slot] = in[EITHER(G - 1, G ^ 1)];
}

kernel void append_in_a_group_is_no_lock(global int *out) {
    local int tile[N], count;
    if (L == 0)
        count = 0;
    barrier(LOCAL);
    tile[L] = L; // expect data-race
    mem_fence(LOCAL);
    if (atomic_inc(&count) >= EITHER(0, N - 1) && L > 0)
        out[G] = tile[L - 1];
}

kernel void flag_that_is_waited_for(global int *in, global int *out) {
    if (L == 0 && GROUP > 0)
        while (atomic_or(out + GROUP - 1, 0) == 0 && FIXED) {}
    barrier(GLOBAL);
    in[G + N] = in[G] + 1; // expect data-race
    barrier(GLOBAL);
    if (L == 0)
        atomic_xchg(out + GROUP, 1);
}

kernel void locks_at_any_distance_differ(global int *out) {
    global int *mutex = out + EITHER(31 * GROUP, 0);
    if (L == 0) {
        while (atomic_cmpxchg(mutex, 0, 1) != 0) {}
        out[1] += 1; // expect data-race
        mem_fence(GLOBAL);
        atomic_xchg(mutex, 0);
    }
}

kernel void many_locks_in_turn(global int *out) {
    for (int i = 0; i < 40 && L == 0; i++) {
        int bucket = (i * 7 + GROUP) % 20;
        while (atomic_xchg(out + bucket, 1) != 0) {}
        out[100 + bucket] += G + 1;
        mem_fence(GLOBAL);
        atomic_xchg(out + bucket, 0);
    }
}

kernel void ticket_taken_before_the_group_has_fenced(global int *out, global int *fresh) {
    local bool is_last;
    fresh[G] = G; // expect data-race: from another work-group
    mem_fence(GLOBAL);
    FIX(barrier(LOCAL);)
    if (L == 0)
        is_last = atomic_inc(out) == GROUPS - 1;
    barrier(LOCAL);
    if (is_last)
        out[1 + L] = fresh[L] + fresh[N + L] + fresh[2 * N + L];
}

kernel void failure_to_lock_is_only_counted(global int *out) {
    if (L == 0) {
        bool is_held = atomic_cmpxchg(out, 0, 1) == 0;
        if (!is_held)
            atomic_inc(out + 2);
        if (is_held || !FIXED) {
            out[1] += G + 1; // expect data-race
            mem_fence(GLOBAL);
            atomic_xchg(out, 0);
        }
    }
}
