// Multiplies matrices: c = a * b, where a has `depth` columns and b has `width`.
//
// Each work-item reads a whole row of a and a whole column of b from global memory. Its neighbours
// in the group read the same row, or the same column, all over again: two global loads for every
// multiply-add.

kernel void multiply(global const float *a, global const float *b, global float *c,
                     int depth, int width) {
    int column = get_global_id(0), row = get_global_id(1);

    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[row * depth + k] * b[k * width + column];
    c[row * width + column] = sum;
}
