// Textbook kernels, in families that do one job in better and worse ways.

typedef struct { float x, y, z, mass, vx, vy, vz, charge; } Particle;

kernel void move_structs(global Particle *p, float dt) {
    int i = get_global_id(0);
    p[i].x += p[i].vx * dt;
}

kernel void move_arrays(global float *x, global const float *vx, float dt) {
    int i = get_global_id(0);
    x[i] += vx[i] * dt;
}

kernel void copy(global const float *in, global float *out, int offset, int stride) {
    int i = get_global_id(0);
    out[i * stride] = in[i + offset];
}

kernel void stencil_direct(global const float *in, global float *out) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < 17; k++) sum += in[i + k];
    out[i] = sum;
}

kernel void stencil_tiled(global const float *in, global float *out) {
    local float tile[256 + 16];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = in[i];
    if (l < 16) tile[l + 256] = in[i + 256];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 17; k++) sum += tile[l + k];
    out[i] = sum;
}

kernel void convolve_direct(global const float *in, global const float *w, global float *out, int pitch) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) sum += w[j * 3 + i] * in[(y + j) * pitch + x + i];
    out[y * pitch + x] = sum;
}

kernel void convolve_clamped(global const float *in, global const float *w, global float *out, int pitch) {
    int x = get_global_id(0), y = get_global_id(1), last = get_global_size(0) - 1;
    float sum = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            if (x + i >= 0 && x + i <= last && y + j >= 0 && y + j <= last)
                sum += w[j * 3 + i + 4] * in[(y + j) * pitch + x + i];
    out[y * pitch + x] = sum;
}

kernel void one_chain(global float *out, int rounds) {
    float a = get_global_id(0);
    for (int r = 0; r < 4 * rounds; r++) a = a * 0.5f + 1.0f;
    out[get_global_id(0)] = a;
}

kernel void four_chains(global float *out, int rounds) {
    float a = get_global_id(0), b = a + 1, c = a + 2, d = a + 3;
    for (int r = 0; r < rounds; r++) {
        a = a * 0.5f + 1.0f;
        b = b * 0.5f + 1.0f;
        c = c * 0.5f + 1.0f;
        d = d * 0.5f + 1.0f;
    }
    out[get_global_id(0)] = a + b + c + d;
}

#define HASH(NAME, REDUCE)                                             \
    kernel void NAME(global uint *out, int modulus, int rounds) {      \
        uint x = get_global_id(0), sum = 0;                            \
        for (int r = 0; r < rounds; r++) {                             \
            x = (x ^ (x >> 7)) * 2654435761u + r;                      \
            sum += REDUCE;                                             \
        }                                                              \
        out[get_global_id(0)] = sum;                                   \
    }
HASH(hash_mask, x & (modulus - 1))
HASH(hash_constant, x % 1000u)
HASH(hash_modulo, x % modulus)

kernel void uneven_loop(global float *out, int shift) {
    int i = get_global_id(0), trips = ((i >> shift) & 31) * 8;
    float x = i;
    for (int r = 0; r < trips; r++) x = x * x * 0.001f + 0.5f;
    out[i] = x;
}

kernel void collatz(global int *out) {
    uint x = (get_global_id(0) & 1023) + 1;
    int steps = 0;
    while (x != 1) {
        if (x & 1) x = 3 * x + 1;
        else x >>= 1;
        steps++;
    }
    out[get_global_id(0)] = steps;
}

kernel void relay(global int *out, int rounds) {
    local int ring[1024];
    int l = get_local_id(0), next = (l + 1) & (get_local_size(0) - 1), x = l;
    for (int r = 0; r < rounds; r++) {
        ring[l] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        x = ring[next] + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = x;
}

kernel void sum_grid_stride(global const float *in, global float *out, int n) {
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += in[i];
    out[get_global_id(0)] = sum;
}

kernel void sum_chunks(global const float *in, global float *out, int n) {
    int each = n / get_global_size(0), first = get_global_id(0) * each;
    float sum = 0;
    for (int i = 0; i < each; i++) sum += in[first + i];
    out[get_global_id(0)] = sum;
}

kernel void prefix_columns(global const int *in, global int *out, int rows) {
    int x = get_global_id(0), pitch = get_global_size(0), sum = 0;
    for (int y = 0; y < rows; y++) {
        sum += in[y * pitch + x];
        out[y * pitch + x] = sum;
    }
}

kernel void prefix_rows(global const int *in, global int *out, int columns) {
    int y = get_global_id(0), sum = 0;
    for (int x = 0; x < columns; x++) {
        sum += in[y * columns + x];
        out[y * columns + x] = sum;
    }
}

kernel void private_table(global int *out, int mask, int rounds) {
    int table[16], i = get_global_id(0), sum = 0;
    for (int k = 0; k < 16; k++) table[k] = i * k;
    for (int r = 0; r < rounds; r++) sum += table[((i & mask) + r) & 15];
    out[i] = sum;
}

kernel void matmul_blocked(global const float *a, global const float *b, global float *c, int n) {
    local float ta[32][32];
    local float tb[32][32];
    int lx = get_local_id(0), ly = get_local_id(1);
    int col = get_global_id(0), row = get_group_id(1) * 32 + ly;
    float sums[4] = {0, 0, 0, 0};
    for (int t = 0; t < n; t += 32) {
        for (int w = 0; w < 4; w++) {
            ta[ly + 8 * w][lx] = a[(row + 8 * w) * n + t + lx];
            tb[ly + 8 * w][lx] = b[(t + ly + 8 * w) * n + col];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 32; k++)
            for (int w = 0; w < 4; w++) sums[w] += ta[ly + 8 * w][k] * tb[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int w = 0; w < 4; w++) c[(row + 8 * w) * n + col] = sums[w];
}

kernel void bitonic(global int *data) {
    local int keys[256];
    int l = get_local_id(0), n = get_local_size(0);
    keys[l] = data[get_global_id(0)] + (l * 2654435761u >> 8);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int size = 2; size <= n; size *= 2)
        for (int gap = size / 2; gap > 0; gap /= 2) {
            int other = l ^ gap;
            if (other > l) {
                int a = keys[l], b = keys[other];
                if ((a > b) == ((l & size) == 0)) { keys[l] = b; keys[other] = a; }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    data[get_global_id(0)] = keys[l];
}

#define POLYNOMIAL(NAME, T)                                            \
    kernel void NAME(global T *out, int rounds) {                      \
        T x = get_global_id(0), sum = 0;                               \
        for (int r = 0; r < rounds; r++) sum = sum * x + (T)0.25f;     \
        out[get_global_id(0)] = sum;                                   \
    }
POLYNOMIAL(polynomial_float, float)
POLYNOMIAL(polynomial_double, double)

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
