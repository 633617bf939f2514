// Multiplies matrices, c = a * b, in five ever faster ways. a has `depth` columns, and b `width`.

// Neighbouring work-items take neighbouring rows, so their loads of a and stores are far apart.
kernel void columns(global const float *a, global const float *b, global float *c,
                    int depth, int width) {
    int row = get_global_id(0), column = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[row * depth + k] * b[k * width + column];
    c[row * width + column] = sum;
}

// Neighbours take neighbouring columns. They share each value of a, and their loads of b coalesce.
kernel void rows(global const float *a, global const float *b, global float *c,
                 int depth, int width) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[row * depth + k] * b[k * width + column];
    c[row * width + column] = sum;
}

#define SIDE 16  // Of a group, and the depth of a tile

// The group fetches a tile of each matrix once, and all of its work-items use that.
kernel void tiles(global const float *a, global const float *b, global float *c,
                  int depth, int width) {
    local float left[SIDE][SIDE], right[SIDE][SIDE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < depth; start += SIDE) {
        left[y][x] = a[row * depth + start + x];
        right[y][x] = b[(start + y) * width + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < SIDE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * width + column] = sum;
}

// A work-item makes 4 x 4 results, so that each value it loads serves four multiply-adds.
void add_products(float sums[4][4], local float left[][SIDE], local float right[][4 * SIDE]) {
    int x = get_local_id(0), y = get_local_id(1);
    for (int k = 0; k < SIDE; k++)
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                sums[i][j] += left[4 * y + i][k] * right[k][4 * x + j];
}

kernel void blocks(global const float *a, global const float *b, global float *c,
                   int depth, int width) {
    local float left[4 * SIDE][SIDE], right[SIDE][4 * SIDE];
    int x = get_local_id(0), y = get_local_id(1);
    int top = get_group_id(1) * 4 * SIDE, side = get_group_id(0) * 4 * SIDE;
    float sums[4][4] = {0};
    for (int start = 0; start < depth; start += SIDE) {
        for (int i = 0; i < 4; i++) {
            left[y + i * SIDE][x] = a[(top + y + i * SIDE) * depth + start + x];
            right[y][x + i * SIDE] = b[(start + y) * width + side + x + i * SIDE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        add_products(sums, left, right);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(top + 4 * y + i) * width + side + 4 * x + j] = sums[i][j];
}

// The same, but global memory moves four floats at a time.
kernel void vectors(global const float4 *a, global const float4 *b, global float4 *c,
                    int depth, int width) {
    local float left[4 * SIDE][SIDE], right[SIDE][4 * SIDE];
    int x = get_local_id(0), y = get_local_id(1), me = y * SIDE + x;
    int top = get_group_id(1) * 4 * SIDE, side = get_group_id(0) * SIDE;
    float sums[4][4] = {0};
    for (int start = 0; start < depth; start += SIDE) {
        vstore4(a[((top + me / 4) * depth + start) / 4 + me % 4], me % 4, left[me / 4]);
        vstore4(b[(start + y) * width / 4 + side + x], x, right[y]);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_products(sums, left, right);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        c[(top + 4 * y + i) * width / 4 + side + x] = vload4(0, sums[i]);
}
