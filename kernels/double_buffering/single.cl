// Multiplies a matrix by a vector on a Myriad X, with one buffer for the rows.
//
// Each group is one work-item on one core, and takes `rows` rows of the matrix. The core fetches a
// row by DMA, waits for it, and computes. So the core idles while the engine copies, and the engine
// idles while the core computes.

#include "rows.h"

kernel void multiply(global const half *matrix, global const half *in, global half *out, int rows) {
    half8 vector[VECTORS];
    half8 row[VECTORS];
    int first = get_group_id(0) * rows, end = first + rows;

    item_dma_event_t copy = start_copy(in, vector);
    WaitWorkItemDmaEvents(1, &copy);

    for (int r = first; r < end; r++) {
        copy = start_copy(matrix + r * COLUMNS, row);
        WaitWorkItemDmaEvents(1, &copy);
        out[r] = dot_product(row, vector);
    }
}
