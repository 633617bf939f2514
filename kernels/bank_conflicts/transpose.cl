// Transposes a square matrix, a tile at a time.
//
// A group copies its tile into local memory by rows, and takes it out by columns. That way both
// the reads and the writes of global memory run along rows, which is what global memory likes.
//
// Local memory has a taste of its own. It is 32 banks, each of which serves one word at a time,
// and word w lives in bank w % 32. With PAD = 0, a row is 32 words long, so a whole column lies in
// one bank, and the 32 lanes that read it queue up. With PAD = 1, each row starts one bank further
// on than the last, and a column is spread over all 32.

kernel void transpose(global const float *in, global float *out, int n) {
    local float tile[TILE][TILE + PAD];

    int x = get_local_id(0);  // Neighbouring lanes have neighbouring x.
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;

    // The group is TILE wide but only ROWS high, so each work-item moves several elements.
    for (int y = get_local_id(1); y < TILE; y += ROWS)
        tile[y][x] = in[(top + y) * n + left + x];

    barrier(CLK_LOCAL_MEM_FENCE);

    for (int y = get_local_id(1); y < TILE; y += ROWS)
        out[(left + y) * n + top + x] = tile[x][y];
}
