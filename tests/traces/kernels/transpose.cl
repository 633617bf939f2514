// A transpose through a tile in local memory, so that both global accesses are coalesced.
#define TILE 32

kernel void transpose(global const float *in, global float *out, int n)
{
    local float tile[TILE][TILE + PAD];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;

    for (int row = y; row < TILE; row += get_local_size(1))
        tile[row][x] = in[(top + row) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = y; row < TILE; row += get_local_size(1))
        out[(left + row) * n + top + x] = tile[x][row];
}
