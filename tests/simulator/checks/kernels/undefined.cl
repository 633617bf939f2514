#include "common.h"

typedef struct { char tag; int count; float3 place; int pad[2]; short last; } record;
typedef struct { int key, value; } pair;

kernel void branch(global int *out) {
    int limit FIX(= 0);
    if (L > 3)
        limit = 9;
    if (L < limit) // expect uninitialized: limit, which is declared at line 7
        out[G] = limit;
}

kernel void accumulator(global int *in, global int *out) {
    int sum FIX(= 0);
    for (int i = 0; i < 4; i++)
        sum += in[i];
    out[G] = sum; // expect uninitialized: stores an undefined value in `out[G]`
}

kernel void index_causes_nothing_else(global int *in, global int *out) {
    int i FIX(= G + 1);
    out[i - 1] = in[G]; // expect uninitialized: undefined address
}

kernel void pointer(global int *out) {
    global int *p FIX(= out + G);
    *p = G; // expect uninitialized: undefined address
}

kernel void divisor(global int *out) {
    int n FIX(= 2);
    out[G] = L / n; // expect uninitialized
}

kernel void printed(void) {
    int n FIX(= 2);
    if (G == 0)
        printf("%d\n", n); // expect uninitialized: prints
}

kernel void declared_anew_in_a_loop(global int *out) {
    for (int i = 0; i < 2; i++) {
        int kept[2];
        if (i == 0 || FIXED)
            kept[L & 1] = 1;
        out[G] += kept[L & 1]; // expect uninitialized: kept[0], which is read on this line
    }
}

kernel void halo(global int *in, global int *out) {
    local int tile[N + 2];
    tile[L + 1] = in[G];
    FIX(if (L == 0) tile[0] = tile[N + 1] = 0;)
    barrier(LOCAL);
    int sum = tile[L] + tile[L + 1] + tile[L + 2];
    out[G] = sum; // expect uninitialized: tile[0], which is read at line
}

kernel void local_memory_of_an_earlier_group(global int *out, local int *scratch) {
    if (GROUP == 0 || FIXED)
        scratch[L] = L;
    out[G] = scratch[L]; // expect uninitialized: work-item 64
}

kernel void through_private_and_local_memory(global int *out) {
    local int tile[N];
    int seed FIX(= 1), kept[4];
    kept[L % 4] = seed + 1;
    tile[L] = kept[L % 4] * 2;
    barrier(LOCAL);
    out[G] = tile[L ^ 1]; // expect uninitialized: it comes from seed
}

kernel void computed_but_never_used(global float *out) {
    local float tile[N];
    if (L < 10)
        tile[L] = L + 1;
    float x = tile[L];
    float y = tanpi(x) + clamp(x, 0.0f, 1.0f) + length((float2)x) + convert_int_sat_rtp(x);
    tile[L] = y;
    if (L < 10)
        out[G] = tile[L];
}

kernel void through_a_builtin_that_branches(global float *out) {
    float x FIX(= 1);
    out[G] = ilogb(x); // expect uninitialized: it comes from x
}

kernel void selected(global int *out) {
    int unset, known = L;
    out[G] = select(unset, known, EITHER(L, 1)); // expect uninitialized: work-item 0
    out[G + 1000] = L < N ? known : unset;
    int4 chosen = select((int4)unset, (int4)known, (int4)(-1, 0, -1, 0));
    out[G + 2000] = chosen.x + chosen.z + bitselect(unset, known, -1);
}

kernel void undefined_selector(global int *out) {
    int choice FIX(= 1);
    out[G] = select(1, 2, choice); // expect uninitialized
}

kernel void one_component_unset(global float4 *out) {
    float4 v;
    v.xyz = 1.0f;
    FIX(v.w = 0;)
    out[G] = v.wzyx * 2; // expect uninitialized: a component of v
}

kernel void unset_component_left_out(global float *out) {
    float4 v;
    v.x = v.y = L;
    v[2 + L % 2] = 3;
    float4 w = v * v + 1;
    out[G] = dot(w.xy, w.yx) + w[2 + L % 2] + as_float2(as_long2(v).x).y;
}

kernel void component_by_index(global int *out) {
    int4 v;
    v[L % 4] = 1;
    out[G] = v[EITHER(L / 4, L) % 4]; // expect uninitialized: work-item 1
}

kernel void triples(global float3 *out) {
    local float3 tile[N];
    float3 v;
    v.x = v.y = v.z = L;
    tile[L] = v;
    barrier(LOCAL);
    out[G] = tile[L ^ 1];
}

kernel void bytes_masked_off(global int *out) {
    union { uint word; uchar bytes[4]; } u;
    u.bytes[1] = L;
    uint mask = 0xff00;
    out[G] = (u.word & mask) + (uchar)(u.word >> 8) + (u.word << 16 >> 24) + (u.word | ~mask);
    out[G + 1000] = (uchar)(u.word >> EITHER(9, 8)); // expect uninitialized: not fully written
}

kernel void sign_of_an_unset_byte(global int *out) {
    union { short both; char bytes[2]; } u;
    u.bytes[EITHER(0, 1)] = L;
    out[G] = u.both >> 16; // expect uninitialized
}

kernel void guarded_by_and(global int *out) {
    int x;
    if (L < 8)
        x = L;
    out[G] = (L < 8) & (x > 2);
}

kernel void padding_in_a_result(global record *out) {
    record r;
    r.tag = 1;
    r.place = 2;
    r.last = 3;
    FIX(r.count = 4;)
    record copy = r;
    if (L == 0)
        out[GROUP] = copy; // expect uninitialized: out[0].count
}

pair half_made(int key) {
    pair p;
    p.key = key;
    return p;
}

kernel void struct_passed_by_value(global int *out) {
    pair p = half_made(L);
    out[G] = EITHER(p.value, p.key); // expect uninitialized
}

int no_value_for_zero(int x) {
    if (x || FIXED)
        return x;
}

kernel void function_without_a_return(global int *out) {
    out[G] = no_value_for_zero(L); // expect uninitialized: without `return`
}

kernel void counter_never_cleared(global int *out) {
    local int count;
    FIX(if (L == 0) count = 0; barrier(LOCAL);)
    atomic_inc(&count);
    barrier(LOCAL);
    out[G] = count; // expect uninitialized: count, which is read at line
}

kernel void atomic_on_a_fresh_buffer(global int *fresh) {
    FIX(atomic_xchg(&fresh[G], 0);)
    atomic_add(&fresh[G], 1); // expect uninitialized: fresh[0]
}

kernel void fresh_buffer_read_back(global int *out, global int *fresh) {
    fresh[2 * G] = G;
    out[G] = fresh[2 * G + EITHER(1, 0)]; // expect uninitialized: fresh[1]
}

kernel void two_variables(global int *out) {
    int a FIX(= 0), b FIX(= 0);
    out[G] = a; // expect uninitialized: from a
    out[G] += a;
    out[G] += b; // expect uninitialized: from b
}

typedef struct {
    int items[4], count;
} Stack;

// The stray write is to the very struct whose unset member sent it astray.
kernel void unset_count_beside_its_array(global int *out) {
    Stack stack;
    FIX(stack.count = 0;)
    stack.items[stack.count++] = G; // expect uninitialized: stack.count
    out[G] = stack.items[0];
}

kernel void two_arrays_that_index_each_other(global int *out) {
    int parent[2] FIX(= {0}), child[2] FIX(= {0});
    child[parent[0]] = 1; // expect uninitialized: parent[0]
    parent[child[1]] = 1; // expect uninitialized: child[1]
}

kernel void bits_packed_into_an_unset_word(global int *in, global int *out) {
    uint word;
    for (int bit = 0; bit < 5; bit++)
        word = word & ~(1u << bit) | (in[bit] & 1u) << bit;
    out[G] = rotate(word, 30u) >> 28 & 12 | word + 1 & EITHER(63, 31); // expect uninitialized
}

kernel void bits_shifted_in(global int *in, global uchar *out) {
    uchar byte;
    for (int bit = 0; bit < EITHER(7, 8); bit++)
        byte = byte << 1 | in[bit] & 1;
    out[G] = byte; // expect uninitialized: byte
}

kernel void bits_set_by_atomics(global int *out) {
    local uint mask;
    if (L < 20)
        L % 3 ? atomic_or(&mask, 1u << L) : atomic_and(&mask, ~(1u << L));
    barrier(LOCAL);
    out[G] = mask << EITHER(11, 12); // expect uninitialized: mask
}

kernel void all_bits_of_a_fresh_buffer_set(global int *fresh) {
    if (G != 5 || FIXED)
        atomic_or(fresh + G / 32, 1 << G % 32); // expect uninitialized: fresh
}

kernel void condition_whose_outcome_is_dropped(global int *in, global int *out) {
    local int tile[N];
    if (L < 10)
        tile[L] = L;
    int x = tile[L], best = 0, sign[1] = {1};
    if (x > 3 && x < 9)
        best = in[L] / 2;
    else if (x < 0)
        sign[0] = -1;
    if (L < EITHER(11, 10))
        out[G] = best * sign[0]; // expect uninitialized: tile[10]
}

kernel void arm_not_taken_counts_too(global int *out) {
    int x FIX(= 0), kept[1] = {1};
    if (x > 100)
        kept[0] = 2;
    out[G] = kept[0]; // expect uninitialized: it comes from x
}

kernel void loop_that_ends_on_an_undefined_value(global int *out) {
    int x FIX(= 0), trips = 0;
    do trips++; while (trips < x); // expect uninitialized: branches
}
