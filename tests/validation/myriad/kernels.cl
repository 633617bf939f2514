// Pairs of kernels that do one job in the ways that OpenVINO's guide to VPU layers compares.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Divides each pixel's channels by their length. Tensors are [channel][row][column].
#define NORMALISE(from, to, at, pitch)                                         \
    float squares = 1e-3f;                                                     \
    _Pragma("unroll 4") for (int c = 0; c < channels; c++) {                   \
        float value = from[at + c * pitch];                                    \
        squares += value * value;                                              \
    }                                                                          \
    half scale = native_rsqrt(squares);                                        \
    _Pragma("unroll 4") for (int c = 0; c < channels; c++)                     \
        to[at + c * pitch] = from[at + c * pitch] * scale;

kernel void normalise_in_ddr(global const half *restrict in, global half *restrict out,
                             int channels) {
    int width = get_global_size(0), plane = width * get_global_size(1);
    int pixel = get_global_id(1) * width + get_global_id(0);
    NORMALISE(in, out, pixel, plane)
}

// The same, with each group's row of every channel staged in CMX.
#define STAGED(name)                                                           \
    kernel void name(global const half *restrict in, global half *restrict out, int channels, \
                     local half *restrict row_in, local half *restrict row_out)
#define ROW_BYTES (get_local_size(0) * sizeof(half))
#define PLANE_BYTES (ROW_BYTES * get_global_size(1))
#define ROW_START (get_group_id(1) * get_local_size(0))

STAGED(__dma_preload_normalise_staged) {
    WorkGroupDmaCreateStrideTransaction(in + ROW_START, row_in, ROW_BYTES, ROW_BYTES, PLANE_BYTES,
                                        ROW_BYTES, channels * ROW_BYTES, 0);
}

STAGED(__dma_postwrite_normalise_staged) {
    WorkGroupDmaCreateStrideTransaction(row_out, out + ROW_START, ROW_BYTES, ROW_BYTES, ROW_BYTES,
                                        PLANE_BYTES, channels * ROW_BYTES, 0);
}

STAGED(normalise_staged) {
    int width = get_local_size(0), column = get_local_id(0);
    NORMALISE(row_in, row_out, column, width)
}

// Parts an image into its stride x stride phases: out[y % s][x % s][y / s][x / s] = in[y][x].
kernel void reorder_elements(global const half *restrict in, global half *restrict out, int width,
                             int stride) {
    int x = get_global_id(0), y = get_global_id(1), height = get_global_size(1);
    int phase = y % stride * stride + x % stride;
    out[(phase * (height / stride) + y / stride) * (width / stride) + x / stride] = in[y * width + x];
}

kernel void reorder_lines(global const half *restrict in, global half *restrict out, int width,
                          int stride) {
    int y = get_global_id(1), height = get_global_size(1), count = width / stride;
    for (int first = 0; first < stride; first++) {
        int start = ((y % stride * stride + first) * (height / stride) + y / stride) * count;
        for (int n = 0; n < count; n++) out[start + n] = in[y * width + n * stride + first];
    }
}

// Sums the cubes of a stream, block by block.
#define BLOCK 512

float sum_cubes(const float *block, float sum) {
    #pragma unroll 8
    for (int i = 0; i < BLOCK; i++) sum += block[i] * block[i] * block[i];
    return sum;
}

kernel void stream_blocking(global const float *in, global float *out, int blocks) {
    float block[BLOCK], sum = 0;
    in += get_global_id(0) * blocks * BLOCK;
    for (int b = 0; b < blocks; b++) {
        item_dma_event_t copy = WorkItemDmaCreateTransaction(in + b * BLOCK, block, sizeof block, 0);
        WaitWorkItemDmaEvents(1, &copy);
        sum = sum_cubes(block, sum);
    }
    out[get_global_id(0)] = sum;
}

kernel void stream_double_buffered(global const float *in, global float *out, int blocks) {
    float block[2][BLOCK], sum = 0;
    in += get_global_id(0) * blocks * BLOCK;
    item_dma_event_t copy = WorkItemDmaCreateTransaction(in, block[0], sizeof block[0], 0);
    for (int b = 0; b < blocks; b++) {
        WaitWorkItemDmaEvents(1, &copy);
        if (b + 1 < blocks)
            copy = WorkItemDmaCreateTransaction(in + (b + 1) * BLOCK, block[~b & 1], sizeof block[0], 0);
        sum = sum_cubes(block[b & 1], sum);
    }
    out[get_global_id(0)] = sum;
}
