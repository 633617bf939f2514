// A matrix times a vector. TEAM work-items share ROWS rows, and add up their parts in local memory.
kernel void matvec(global const float *m, global const float *v, global float *out, int columns) {
    local float part[ROWS][GROUP];
    local float copy[512];
    int l = get_local_id(0), member = l % TEAM, row = get_global_id(0) / TEAM * ROWS;
#if COPIED
    for (int k = l; k < columns; k += GROUP) copy[k] = v[k];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    float sum[ROWS];
    for (int r = 0; r < ROWS; r++) sum[r] = 0.0f;
    for (int k = member; k < columns; k += TEAM) {
        float factor = COPIED ? copy[k] : v[k];
        for (int r = 0; r < ROWS; r++) sum[r] += m[(row + r) * columns + k] * factor;
    }
    for (int r = 0; r < ROWS; r++) part[r][l] = sum[r];
    for (int half_way = TEAM / 2; half_way > 0; half_way /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < half_way)
            for (int r = 0; r < ROWS; r++) part[r][l] += part[r][l + half_way];
    }
    if (member == 0)
        for (int r = 0; r < ROWS; r++) out[row + r] = part[r][l];
}
