// A product in which each work-item keeps a 4 x 4 block of the result in registers
kernel void blocked(global const float *a, global const float *b, global float *c, int n) {
    int column = 4 * get_global_id(0), row = 4 * get_global_id(1);
    float4 first = 0, second = 0, third = 0, fourth = 0;
    for (int k = 0; k < n; k++) {
        float4 across = vload4(0, b + k * n + column);
        first += a[row * n + k] * across;
        second += a[(row + 1) * n + k] * across;
        third += a[(row + 2) * n + k] * across;
        fourth += a[(row + 3) * n + k] * across;
    }
    vstore4(first, 0, c + row * n + column);
    vstore4(second, 0, c + (row + 1) * n + column);
    vstore4(third, 0, c + (row + 2) * n + column);
    vstore4(fourth, 0, c + (row + 3) * n + column);
}
