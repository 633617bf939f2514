// A square filter of side SIDE. A group of GX x GY makes WX x WY outputs for each work-item, from
// global memory or from a tile.
constant float weights[81] = {1.5f, 2.5f, 3.5f, 4.5f, 5.5f};

#define WIDE (GX * WX + SIDE - 1)
#define HIGH (GY * WY + SIDE - 1)

kernel void convolve(global const float *restrict in, global float *restrict out, int pitch) {
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * GX * WX, top = get_group_id(1) * GY * WY;
#if TILED
    local float tile[HIGH][WIDE];
    for (int y = ly; y < HIGH; y += GY)
        for (int x = lx; x < WIDE; x += GX) tile[y][x] = in[(top + y) * pitch + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
#define PIXEL(y, x) tile[y][x]
#else
#define PIXEL(y, x) in[(top + y) * pitch + left + x]
#endif
    float sum[WY][WX];
    for (int v = 0; v < WY; v++)
        for (int u = 0; u < WX; u++) sum[v][u] = 0.0f;
#pragma unroll
    for (int j = 0; j < SIDE; j++)
#pragma unroll
        for (int i = 0; i < SIDE; i++)
            for (int v = 0; v < WY; v++)
                for (int u = 0; u < WX; u++)
                    sum[v][u] += weights[j * SIDE + i] * PIXEL(ly * WY + v + j, lx * WX + u + i);
    for (int v = 0; v < WY; v++)
        for (int u = 0; u < WX; u++) out[(top + ly * WY + v) * pitch + left + lx * WX + u] = sum[v][u];
}
