#define BINS 256

// One work-item for each bin.
kernel void histogram(global const uchar *pixels, global uint *counts, int n) {
    local uint bins[BINS];
    int bin = get_local_id(0);
    bins[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&bins[pixels[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[bin], bins[bin]);
}
