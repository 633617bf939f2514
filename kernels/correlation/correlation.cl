// The correlation layer of an optical-flow network, on a Myriad X.
//
// Two images have CHANNELS features at each pixel. For each pixel of the first, and each shift of
// up to REACH pixels, the layer gives the mean product of its features with those of the shifted
// pixel in the second image, or zero if that is outside:
//
//     out[dy][dx][y][x] = mean over c of first[c][y][x] * second[c][y + dy - REACH][x + dx - REACH]
//
// The images are stored a channel at a time, but half8 wants a pixel's channels side by side. The
// DMA engine does that rearranging as it copies. Each group is one work-item, and takes one row.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define SHIFTS (2 * REACH + 1)
#define VECTORS (CHANNELS / 8)
#define PLANE (HEIGHT * WIDTH)

// Gathers row y of every channel, and lays it out as [x][channel].
void fetch_row(global const half *image, int y, half8 row[WIDTH][VECTORS]) {
    const size_t one = sizeof(half);
    item_dma_event_t copy = WorkItemDmaCreate3DTransaction(
        image + y * WIDTH, (half *)row,
        WIDTH * one, one,             // A whole row is read at once, and written in single halves,
        WIDTH * one, CHANNELS * one,  // which land a pixel apart.
        CHANNELS, PLANE * one, one,   // The next channel is a plane on, and lands one half on.
        WIDTH * one, 0);
    WaitWorkItemDmaEvents(1, &copy);
}

half mean_product(const half8 *a, const half8 *b) {
    half8 sums = 0;
#pragma unroll
    for (int v = 0; v < VECTORS; v++)
        sums += a[v] * b[v];
    return __builtin_shave_sau_sumx_f16_r(sums) * (half)(1.0f / CHANNELS);
}

kernel void correlation(global const half *first, global const half *second, global half *out) {
    half8 here[WIDTH][VECTORS], there[WIDTH][VECTORS];
    half means[SHIFTS][WIDTH];
    int y = get_group_id(0);

    fetch_row(first, y, here);
    for (int dy = 0; dy < SHIFTS; dy++) {
        int other_y = y + dy - REACH;
        bool row_exists = other_y >= 0 && other_y < HEIGHT;
        if (row_exists)
            fetch_row(second, other_y, there);

        for (int dx = 0; dx < SHIFTS; dx++)
            for (int x = 0; x < WIDTH; x++) {
                int other_x = x + dx - REACH;
                bool inside = row_exists && other_x >= 0 && other_x < WIDTH;
                means[dx][x] = inside ? mean_product(here[x], there[other_x]) : 0;
            }

        // Each row of `means` belongs to a different plane of the output.
        item_dma_event_t copy = WorkItemDmaCreateStrideTransaction(
            means[0], out + dy * SHIFTS * PLANE + y * WIDTH,
            sizeof means[0], sizeof means[0], sizeof means[0], PLANE * sizeof(half),
            sizeof means, 0);
        WaitWorkItemDmaEvents(1, &copy);
    }
}
