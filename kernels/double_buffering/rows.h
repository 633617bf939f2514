// What both versions of the matrix-vector product share.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A row of the matrix is COLUMNS halves, which is this many half8 vectors.
#define VECTORS (COLUMNS / 8)

// Asks the DMA engine to copy a row from DDR to on-chip memory, and returns at once.
item_dma_event_t start_copy(global const half *from, half8 *to) {
    return WorkItemDmaCreateTransaction(from, (half *)to, COLUMNS * sizeof(half), 0);
}

// Multiplies eight pairs at a time. The scalar unit (SAU) adds up the eight sums at the end.
half dot_product(const half8 *row, const half8 *vector) {
    half8 sums = 0;
#pragma unroll 4
    for (int i = 0; i < VECTORS; i++)
        sums += row[i] * vector[i];
    return __builtin_shave_sau_sumx_f16_r(sums);
}
