// options: -cl-std=CL2.0
#include "common.h"

#define FLAG(n) ((volatile global atomic_int *)out + (n))
#define RELAXED memory_order_relaxed
#define ACQUIRE memory_order_acquire
#define RELEASE memory_order_release
#define DEVICE memory_scope_device
#define IN_GROUP memory_scope_work_group
#define wait_for(flag, order, scope) while (!atomic_load_explicit(flag, order, scope)) {}

kernel void acquire_that_does_not_wait(global int *in, global int *out) {
    if (G == 0) {
        in[0] = 5; // expect data-race: from another work-group
        atomic_store(FLAG(0), 1);
    }
    if (G == N && (atomic_load(FLAG(0)) || !FIXED))
        out[1] = in[0];
}

kernel void passed_on_by_a_third(global int *in, global int *out) {
    if (G == 0) {
        in[0] = 5; // expect data-race: one side must release
        atomic_store_explicit(FLAG(0), 1, RELEASE, DEVICE);
    }
    if (G == N) {
        wait_for(FLAG(0), ACQUIRE, DEVICE);
        atomic_store_explicit(FLAG(1), 1, EITHER(RELAXED, RELEASE), DEVICE);
    }
    if (G == 2 * N) {
        wait_for(FLAG(1), ACQUIRE, DEVICE);
        out[2] = in[0];
    }
}

kernel void barrier_is_no_release_for_the_device(global int *in, global int *out) {
    in[G] = L; // expect data-race
    work_group_barrier(GLOBAL, EITHER(IN_GROUP, DEVICE));
    if (G == 0)
        atomic_store_explicit(FLAG(0), 1, RELAXED, DEVICE);
    if (G == N) {
        wait_for(FLAG(0), ACQUIRE, DEVICE);
        out[1] = in[N - 1];
    }
}

kernel void fence_for_the_other_memory(global int *in, global int *out) {
    if (G == 0) {
        in[0] = 5; // expect data-race
        atomic_store(FLAG(0), 1);
    }
    if (G == N) {
        wait_for(FLAG(0), RELAXED, DEVICE);
        atomic_work_item_fence(EITHER(LOCAL, GLOBAL), ACQUIRE, DEVICE);
        out[1] = in[0];
    }
}

kernel void counter_of_too_narrow_a_scope(global int *out) {
    atomic_fetch_add_explicit(FLAG(EITHER(0, GROUP)), 1, RELAXED, IN_GROUP); // expect data-race: scope
}

kernel void lock_with_a_relaxed_swap(global int *out) {
    if (L == 0) {
        for (int free = 0; !atomic_compare_exchange_strong_explicit(
                 FLAG(0), &free, 1, EITHER(RELAXED, ACQUIRE), RELAXED, DEVICE);)
            free = 0;
        out[1] += G + 1; // expect data-race
        atomic_store_explicit(FLAG(0), 0, RELEASE, DEVICE);
    }
}

kernel void atomic_loads_beside_plain_ones(global int *out) {
    out[1 + G] = L % 2 ? out[0] : atomic_load(FLAG(0));
}

void put(int *to, int value) {
    *to = value; // expect data-race in generic_pointer: tile[
}

kernel void generic_pointer(global int *out) {
    local int tile[N];
    int own;
    put(L % 3 == 0 ? (int *)&tile[EITHER(0, L)] : L % 3 == 1 ? (int *)&out[G] : &own, L);
}

kernel void generic_pointer_to_what_is_unset(global int *out) {
    local int tile[N];
    int own FIX(= 1);
    tile[L] = 1;
    int *from = L % 2 ? (int *)&tile[L] : &own;
    out[G] = *from; // expect uninitialized: own
}

global int tally;

kernel void variable_of_the_program(void) {
    if (EITHER(L, G) == 0)
        tally += 1; // expect data-race: tally
}
