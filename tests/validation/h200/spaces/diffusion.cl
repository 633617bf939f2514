// A star stencil of reach REACH in three dimensions. A work-item climbs a column of DEPTH cells,
// and may keep the column in registers and the plane in a tile.
kernel void diffuse(global const float *restrict in, global float *restrict out, int pitch, int plane) {
    local float tile[GY + 2 * REACH][GX + 2 * REACH];
    int lx = get_local_id(0), ly = get_local_id(1);
    int x = get_global_id(0) + 32, y = get_global_id(1) + REACH, z = get_group_id(2) * DEPTH + REACH;
    int at = z * plane + y * pitch + x;
    float column[2 * REACH + 1];
    if (KEPT)
        for (int d = 0; d < 2 * REACH; d++) column[d + 1] = in[at + (d - REACH) * plane];
    for (int step = 0; step < DEPTH; step++, at += plane) {
        if (KEPT) {
            for (int d = 0; d < 2 * REACH; d++) column[d] = column[d + 1];
            column[2 * REACH] = in[at + REACH * plane];
        } else {
            for (int d = 0; d <= 2 * REACH; d++) column[d] = in[at + (d - REACH) * plane];
        }
#if TILED
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[ly + REACH][lx + REACH] = column[REACH];
        if (lx < REACH) {
            tile[ly + REACH][lx] = in[at - REACH];
            tile[ly + REACH][lx + GX + REACH] = in[at + GX];
        }
        if (ly < REACH) {
            tile[ly][lx + REACH] = in[at - REACH * pitch];
            tile[ly + GY + REACH][lx + REACH] = in[at + GY * pitch];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#define NEAR(dy, dx) tile[ly + REACH + (dy)][lx + REACH + (dx)]
#else
#define NEAR(dy, dx) in[at + (dy) * pitch + (dx)]
#endif
        float sum = 0.4f * column[REACH];
        for (int d = 1; d <= REACH; d++)
            sum += 0.1f / d * (column[REACH - d] + column[REACH + d] + NEAR(0, -d) + NEAR(0, d) + NEAR(-d, 0) + NEAR(d, 0));
        out[at] = sum;
    }
}
