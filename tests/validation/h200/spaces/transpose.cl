// A tile of TILE x TILE, moved by a group of TILE x ROWS, directly or through local memory.
kernel void transpose(global const float *RESTRICT in, global float *RESTRICT out, int n) {
    local float tile[TILE][TILE + PAD];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
#if STAGED
    for (int j = 0; j < TILE; j += ROWS)
        if (top + y + j < n && left + x < n) tile[y + j][x] = in[(top + y + j) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < TILE; j += ROWS)
        if (left + y + j < n && top + x < n) out[(left + y + j) * n + top + x] = tile[x][y + j];
#else
    for (int j = 0; j < TILE; j += ROWS) out[(left + x) * n + top + y + j] = in[(top + y + j) * n + left + x];
#endif
}
