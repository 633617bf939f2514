// Multiplies a matrix by a vector on a Myriad X, with two buffers for the rows.
//
// Each group is one work-item on one core, and takes `rows` rows of the matrix. While the core
// computes on the row in one buffer, the DMA engine fetches the next row into the other. A row then
// costs the longer of its copy and its arithmetic, instead of their sum.

#include "rows.h"

kernel void multiply(global const half *matrix, global const half *in, global half *out, int rows) {
    half8 vector[VECTORS];
    half8 row[2][VECTORS];
    int first = get_group_id(0) * rows, end = first + rows;

    item_dma_event_t copy = start_copy(in, vector);
    WaitWorkItemDmaEvents(1, &copy);

    copy = start_copy(matrix + first * COLUMNS, row[first & 1]);
    for (int r = first; r < end; r++) {
        WaitWorkItemDmaEvents(1, &copy);
        if (r + 1 < end)
            copy = start_copy(matrix + (r + 1) * COLUMNS, row[(r + 1) & 1]);
        out[r] = dot_product(row[r & 1], vector);
    }
}
