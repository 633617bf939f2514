// Each kernel saturates one resource. The hopper profile's rates come from these.

kernel void nothing(global int *out) {}

// Reads the same lines, too many for a core's cache, from every group.
kernel void read_shared(global const float4 *in, global float *out, int lines) {
    int at = get_global_id(0), mask = lines * 8 - 1;
    float sum = 0;
    for (int r = 0; r < 64; r++) {
        float4 v = in[(at + r * 4104) & mask];
        sum += v.x + v.y + v.z + v.w;
    }
    out[get_global_id(0)] = sum;
}

// Writes `width` neighbouring words, then skips to `pitch` words on, over and over.
kernel void scatter(global int *out, int width_bits, int pitch, int rounds, int mask) {
    int i = get_global_id(0), step = get_global_size(0);
    for (int r = 0; r < rounds; r++) {
        int k = i + r * step;
        out[((k >> width_bits) * pitch + (k & ((1 << width_bits) - 1))) & mask] = k;
    }
}

kernel void global_atomics(global uint *bins, int mask, int pitch) {
    uint i = get_global_id(0);
    atomic_xchg(&bins[(i & mask) * pitch], i);
}

kernel void local_atomics(global uint *out, int mask) {
    local uint bins[256];
    uint i = get_local_id(0);
    bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int r = 0; r < 32; r++) atomic_add(&bins[(i + r) & mask], i);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bins[i];
}

// Reads words `stride` apart that stay in a core's cache.
kernel void read_cached(global const int *in, global int *out, int stride, int rounds) {
    int at = (get_local_id(0) & 31) * stride, sum = 0;
    for (int r = 0; r < rounds; r++) sum += in[at + r];
    out[get_global_id(0)] = sum;
}

kernel void barriers(global int *out, int rounds) {
    for (int r = 0; r < rounds; r++) barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = rounds;
}

kernel void shifts(global uint *out, int rounds) {
    uint x = get_global_id(0);
    for (int r = 0; r < rounds; r++) x ^= x >> 7;
    out[get_global_id(0)] = x;
}

// The least that a kernel can do with an argument.
kernel void one_store(global int *out) { out[get_global_id(0)] = 1; }

// Straight code that each warp runs once, so that every instruction must first be fetched.
#define LONG_CODE(NAME, LENGTH)                                \
    kernel void NAME(global float *out, float a) {             \
        float x = get_global_id(0), y = a, z = 2 * a, w = 3;   \
        _Pragma("unroll") for (int r = 0; r < LENGTH / 4; r++) { \
            x = x * x + a;                                     \
            y = y * y + x;                                     \
            z = z * z + a;                                     \
            w = w * w + z;                                     \
        }                                                      \
        out[get_global_id(0)] = x + y + z + w;                 \
    }
LONG_CODE(code_256, 256)
LONG_CODE(code_2048, 2048)

// Wide local loads, of one place by all lanes or of a place each.
kernel void read_wide(global float *out, int stride, int rounds) {
    local float4 table[512];
    int l = get_local_id(0), at = (l & 31) * stride;
    table[l].x = table[l].y = table[l].z = table[l].w = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    float x = 0, y = 0, z = 0, w = 0;
    for (int r = 0; r < rounds; r++) {
        float4 v = table[at + r];
        x += v.x; y += v.y; z += v.z; w += v.w;
    }
    out[get_global_id(0)] = x + y + z + w;
}

// Each load of constant memory waits for the one before.
constant int links[256] = {0};
kernel void chase_constants(global int *out, int rounds) {
    int at = get_global_id(0) >> 5 & 1;
    for (int r = 0; r < rounds; r++) at = links[at];
    out[get_global_id(0)] = at;
}

// Streams from DRAM, with `rounds` loads in each work-item.
kernel void stream(global const float4 *in, global float *out, int rounds) {
    int i = get_global_id(0), n = get_global_size(0);
    float sum = 0;
    for (int r = 0; r < rounds; r++) {
        float4 v = in[r * n + i];
        sum += v.x + v.y + v.z + v.w;
    }
    if (sum > 0) out[i] = sum;
}
