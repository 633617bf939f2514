// These run on myriad.
#include "common.h"

#define ALONE __attribute__((reqd_work_group_size(1, 1, 1)))

kernel ALONE void read_before_the_wait(global int *in, global int *out) {
    int line[8];
    item_dma_event_t e = WorkItemDmaCreateTransaction(in + G, line, sizeof line, 0);
    FIX(WaitWorkItemDmaEvents(1, &e);)
    out[G] = line[3]; // expect async-copy: reads line[3] while
}

kernel ALONE void source_reused(global int *out) {
    int line[4];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 4; i++)
            line[i] = round; // expect async-copy: may still be reading it
        item_dma_event_t e = WorkItemDmaCreateTransaction(line, out + 8 * G + 4 * round, 16, 0);
        FIX(WaitWorkItemDmaEvents(1, &e);)
    }
}

kernel ALONE void planes_with_gaps(global int *in, global int *out) {
    int block[32];
    item_dma_event_t e = WorkItemDmaCreate3DTransaction(in, block, 8, 8, 8, 16, 2, 24, 64, 20, 0);
    block[2] = block[9] = block[15] = block[25] = 1;
    block[EITHER(24, 26)] = 1; // expect async-copy: block[24]
    WaitWorkItemDmaEvents(1, &e);
    out[G] = block[0] + block[5] + block[8] + block[9] + block[21];
}

kernel ALONE void gap_stays_undefined(global int *in, global int *out) {
    int block[8];
    item_dma_event_t e = WorkItemDmaCreateStrideTransaction(in, block, 4, 4, 4, 8, 16, 0);
    WaitWorkItemDmaEvents(1, &e);
    out[G] = block[EITHER(3, 4)]; // expect uninitialized: block[3]
}

kernel ALONE void size_in_the_wrong_unit(global int *in) {
    int line[8];
    item_dma_event_t e = WorkItemDmaCreateTransaction( // expect out-of-bounds: line[8]
        in, line, EITHER(4, 1) * sizeof line, 0);
    WaitWorkItemDmaEvents(1, &e);
}

kernel ALONE void width_of_zero(global int *in, global int *out) {
    int line[8];
    item_dma_event_t e = WorkItemDmaCreateStrideTransaction( // expect out-of-bounds: impossible
        in, line, EITHER(0, 4), 4, 4, 4, 32, 0);
    WaitWorkItemDmaEvents(1, &e);
    out[G] = line[0];
}

kernel ALONE void rows_overlap(global int *out) {
    int line[4] = {G, G, G, G};
    item_dma_event_t e = WorkItemDmaCreateTransaction( // expect data-race: another work-group
        line, out + G * EITHER(3, 4), sizeof line, 0);
    WaitWorkItemDmaEvents(1, &e);
}

kernel FIX(ALONE) void in_a_larger_group(global int *in, global int *out) {
    int line[2];
    item_dma_event_t e = WorkItemDmaCreateTransaction(in, line, 8, 0); // expect async-copy: has 64
    WaitWorkItemDmaEvents(1, &e);
    out[G] = line[1];
}

kernel void misalignment_is_allowed(global uchar *in, global int *out) {
    out[G] = ((global int4 *)(in + G))->w;
}

kernel void __dma_preload_companions(global int *in, global int *out, local int *scratch) {
    WorkGroupDmaCreateStrideTransaction(in + GROUP * N, scratch, 4, 4, 4, 4, 4 * N, 0);
}

kernel void __dma_postwrite_companions(global int *in, global int *out, local int *scratch) {
    scratch[N] += scratch[0];
    async_work_group_copy(out + GROUP * N, scratch + N, N, 0); // expect uninitialized in companions
}

kernel void companions(global int *in, global int *out, local int *scratch) {
    if (L != 9 || FIXED)
        scratch[N + L] = scratch[N - 1 - L];
}
