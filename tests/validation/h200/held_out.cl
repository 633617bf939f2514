// Kernels that played no part in choosing the hopper profile's numbers.

kernel void saxpy_scalar(global const float *x, global float *y, float a) {
    int i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}

kernel void saxpy_vector(global const float4 *x, global float4 *y, float a) {
    int i = get_global_id(0);
    float4 p = x[i], q = y[i];
    q.x += a * p.x; q.y += a * p.y; q.z += a * p.z; q.w += a * p.w;
    y[i] = q;
}

kernel void matvec_by_rows(global const float *m, global const float *v, global float *out, int n) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += m[row * n + k] * v[k];
    out[row] = sum;
}

kernel void matvec_by_columns(global const float *m, global const float *v, global float *out, int n) {
    int row = get_global_id(0), rows = get_global_size(0);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += m[k * rows + row] * v[k];
    out[row] = sum;
}

kernel void blur_direct(global const float *in, global float *out, int pitch) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++) sum += in[(y + j) * pitch + x + i];
    out[y * pitch + x] = sum * 0.04f;
}

kernel void blur_transposed(global const float *in, global float *out, int pitch) {
    int y = get_global_id(0), x = get_global_id(1);
    float sum = 0;
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++) sum += in[(y + j) * pitch + x + i];
    out[y * pitch + x] = sum * 0.04f;
}

kernel void histogram_global(global uint *bins, int rounds) {
    uint state = get_global_id(0) * 2654435761u;
    for (int r = 0; r < rounds; r++) {
        state = state * 1664525u + 1013904223u;
        atomic_add(&bins[state >> 24], 1u);
    }
}

kernel void histogram_local(global uint *bins, int rounds) {
    local uint part[256];
    uint i = get_local_id(0), state = get_global_id(0) * 2654435761u;
    part[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int r = 0; r < rounds; r++) {
        state = state * 1664525u + 1013904223u;
        atomic_add(&part[state >> 24], 1u);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[i], part[i]);
}

kernel void mandelbrot(global int *out, int limit) {
    int px = get_global_id(0), py = get_global_id(1), n = get_global_size(0);
    float cx = 3.0f * px / n - 2.0f, cy = 3.0f * py / n - 1.5f, x = 0, y = 0;
    int i = 0;
    while (i < limit && x * x + y * y < 4.0f) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        i++;
    }
    out[py * n + px] = i;
}

kernel void attraction(global const float4 *bodies, global float *out, int n) {
    float4 own = bodies[get_global_id(0)];
    float pull = 0;
    for (int k = 0; k < n; k++) {
        float4 other = bodies[k];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
        pull += other.w * inverse * inverse * inverse * dx;
    }
    out[get_global_id(0)] = pull;
}

kernel void waves(global float *out, int rounds) {
    float x = get_global_id(0) * 1e-5f, sum = 0;
    for (int r = 0; r < rounds; r++) {
        sum += exp(-x) * sin(x) + log(x + 2.0f);
        x += 0.125f;
    }
    out[get_global_id(0)] = sum;
}

kernel void scan(global const int *in, global int *out) {
    local int part[256];
    int i = get_local_id(0), n = get_local_size(0);
    part[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 1; s < n; s *= 2) {
        int before = i >= s ? part[i - s] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[i] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = part[i];
}

// The array does nothing but lower occupancy.
#define CHASE(NAME, WORDS)                                                 \
    kernel void NAME(global const int *in, global int *out, int pitch) {   \
        local int spare[WORDS];                                            \
        int i = get_global_id(0), skip = 0;                                \
        for (int r = 0; r < 8; r++) skip = in[r * pitch + i + skip];       \
        spare[get_local_id(0) + skip] = skip;                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                      \
        out[i] = spare[0];                                                 \
    }
CHASE(chase_many_groups, 128)
CHASE(chase_few_groups, 12000)
