// Multiplies matrices: c = a * b, where a has `depth` columns and b has `width`.
//
// The group walks along its rows of a and down its columns of b, a square tile at a time. Each
// work-item fetches one element of each tile into local memory, where TILE work-items use it: two
// global loads for every TILE multiply-adds.

kernel void multiply(global const float *a, global const float *b, global float *c,
                     int depth, int width) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);

    float sum = 0;
    for (int start = 0; start < depth; start += TILE) {
        a_tile[y][x] = a[row * depth + start + x];
        b_tile[y][x] = b[(start + y) * width + column];
        barrier(CLK_LOCAL_MEM_FENCE);  // The tiles are whole before anyone uses them.

        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);  // Everyone is done before they are replaced.
    }
    c[row * width + column] = sum;
}
