// Kernels that played no part in choosing the hopper profile's numbers.

#define MATMUL(NAME, TILE)                                                                     \
    kernel void NAME(global const float *a, global const float *b, global float *c, int n) {   \
        local float ta[TILE][TILE];                                                            \
        local float tb[TILE][TILE];                                                            \
        int lx = get_local_id(0), ly = get_local_id(1);                                        \
        int col = get_global_id(0), row = get_global_id(1);                                    \
        float sum = 0;                                                                         \
        for (int t = 0; t < n; t += TILE) {                                                    \
            ta[ly][lx] = a[row * n + t + lx];                                                  \
            tb[ly][lx] = b[(t + ly) * n + col];                                                \
            barrier(CLK_LOCAL_MEM_FENCE);                                                      \
            for (int k = 0; k < TILE; k++) sum += ta[ly][k] * tb[k][lx];                       \
            barrier(CLK_LOCAL_MEM_FENCE);                                                      \
        }                                                                                      \
        c[row * n + col] = sum;                                                                \
    }
MATMUL(matmul_tile_8, 8)
MATMUL(matmul_tile_32, 32)

kernel void matmul_plain(global const float *a, global const float *b, global float *c, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

#define SWAP_AXES(NAME, PITCH)                                                                 \
    kernel void NAME(global const float *in, global float *out, int n) {                       \
        local float tile[32][PITCH];                                                           \
        int x = get_local_id(0), left = get_group_id(0) * 32, top = get_group_id(1) * 32;      \
        for (int j = 0; j < 32; j += 8)                                                        \
            tile[get_local_id(1) + j][x] = in[(top + get_local_id(1) + j) * n + left + x];     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                          \
        for (int j = 0; j < 32; j += 8)                                                        \
            out[(left + get_local_id(1) + j) * n + top + x] = tile[x][get_local_id(1) + j];    \
    }
SWAP_AXES(transpose_four_rows, 32)
SWAP_AXES(transpose_four_rows_padded, 33)

kernel void grey_interleaved(global const int *rgb, global int *grey) {
    int i = get_global_id(0);
    grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

kernel void grey_planar(global const int *rgb, global int *grey) {
    int i = get_global_id(0), n = get_global_size(0);
    grey[i] = (77 * rgb[i] + 150 * rgb[n + i] + 29 * rgb[2 * n + i]) >> 8;
}

kernel void jacobi(global const float *in, global float *out, int step_x, int step_y) {
    int i = (get_global_id(0) + 1) * step_x + (get_global_id(1) + 1) * step_y;
    out[i] = 0.25f * (in[i - step_x] + in[i + step_x] + in[i - step_y] + in[i + step_y]);
}

kernel void nearest_centre(global const float *points, global const float *centres, global int *out, int k) {
    int i = get_global_id(0), best = 0;
    float x = points[2 * i], y = points[2 * i + 1], least = 1e30f;
    for (int c = 0; c < k; c++) {
        float dx = x - centres[2 * c], dy = y - centres[2 * c + 1], distance = dx * dx + dy * dy;
        if (distance < least) { least = distance; best = c; }
    }
    out[i] = best;
}

kernel void look_up_global(global const int *table, global int *out, int rounds) {
    uint state = get_global_id(0) * 747796405u;
    int sum = 0;
    for (int r = 0; r < rounds; r++) {
        state = state * 1664525u + 1013904223u;
        sum += table[state >> 22];
    }
    out[get_global_id(0)] = sum;
}

kernel void look_up_local(global const int *table, global int *out, int rounds) {
    local int copy[1024];
    for (int i = get_local_id(0); i < 1024; i += get_local_size(0)) copy[i] = table[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint state = get_global_id(0) * 747796405u;
    int sum = 0;
    for (int r = 0; r < rounds; r++) {
        state = state * 1664525u + 1013904223u;
        sum += copy[state >> 22];
    }
    out[get_global_id(0)] = sum;
}

kernel void dot_product(global const float *a, global const float *b, global float *out, int n) {
    local float part[256];
    int l = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
    part[l] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 128; s > 0; s /= 2) {
        if (l < s) part[l] += part[l + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}

kernel void binary_search(global const int *sorted, global int *out, int n, int spread) {
    int i = get_global_id(0), key = (i * spread) & (n - 1), low = 0, high = n;
    while (high - low > 1) {
        int middle = (low + high) >> 1;
        if (sorted[middle] + middle <= key) low = middle;
        else high = middle;
    }
    out[i] = low;
}

kernel void greatest_divisor(global uint *out) {
    uint a = get_global_id(0) * 2654435761u, b = get_global_id(0) + 99991u;
    while (b != 0) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    out[get_global_id(0)] = a;
}

kernel void softmax_rows(global const float *in, global float *out, int n) {
    int column = get_global_id(0), pitch = get_global_size(0);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += exp(in[k * pitch + column]);
    for (int k = 0; k < n; k++) out[k * pitch + column] = exp(in[k * pitch + column]) / sum;
}
