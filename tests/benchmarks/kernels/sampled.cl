// Kernels that are easy or hard to sample. Each has one work-item for each element of `a` and `b`.
#define KERNEL(name) kernel void name(global float *a, global float *b, int n)
#define ID ((int)get_global_id(0))
#define SIZE ((int)get_global_size(0))
#define GROUP get_group_id(0)
#define WIDTH 2048

void work(global float *a, global float *b, int trips) {
    float x = a[ID];
    for (int k = 0; k < trips; k++)
        x = x * x + k;
    b[ID] = x;
}

uint mix_bits(uint x) {
    x *= 2654435761u;
    return (x ^ x >> 15) * 0x2c1b3c6d;
}

KERNEL(even) { work(a, b, n); }
KERNEL(rising) { work(a, b, GROUP * n / get_num_groups(0)); }
KERNEL(at_random) { work(a, b, (mix_bits(GROUP) >> 20) % n); }
KERNEL(every_16th) { work(a, b, GROUP % 16 == 3 ? 8 * n : 2); }
KERNEL(one_long) { work(a, b, GROUP == get_num_groups(0) * 2 / 3 ? 400 * n : 4); }

KERNEL(mandelbrot) {
    float cx = ID % WIDTH * 2.5f / WIDTH - 2, cy = ID / WIDTH * 2.5f / (SIZE / WIDTH) - 1.25f;
    float x = 0, y = 0;
    int k = 0;
    for (; k < n && x * x + y * y < 4; k++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    b[ID] = k;
}

KERNEL(reduction) {
    local float sums[256];
    int own = get_local_id(0);
    sums[own] = a[ID];
    for (int step = 128; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step)
            sums[own] += sums[own + step];
    }
    if (own == 0)
        b[GROUP] = sums[0];
}

KERNEL(saxpy) { b[ID] += 2 * a[ID]; }
KERNEL(transpose) { b[ID % WIDTH * (SIZE / WIDTH) + ID / WIDTH] = a[ID]; }
KERNEL(gather) { b[ID] = a[mix_bits(ID / 4) % (SIZE / 2)]; }

KERNEL(stencil) {
    if (ID > WIDTH && ID < SIZE - WIDTH - 1)
        b[ID] = a[ID - WIDTH] + a[ID - 1] + a[ID] + a[ID + 1] + a[ID + WIDTH];
}

KERNEL(naive_product) {
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[ID / 512 * n + k] * a[k * 512 + ID % 512];
    b[ID] = sum;
}
