// One sum for each group of GROUP. A work-item first adds EACH loads, of floats or of float4.
kernel void reduce(global const float *restrict in, global float *restrict out, int n) {
    local float part[GROUP];
    int l = get_local_id(0), first = get_group_id(0) * GROUP * EACH;
    float sum = 0.0f;
    for (int k = 0; k < EACH; k++) {
        int at = first + (CHUNKED ? l * EACH + k : k * GROUP + l);
#if WIDTH == 4
        if (4 * at < n) {
            float4 four = ((global const float4 *)in)[at];
            sum += four.x + four.y + four.z + four.w;
        }
#else
        if (at < n) sum += in[at];
#endif
    }
    part[l] = sum;
    for (int half_way = GROUP / 2; half_way > 0; half_way /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < half_way) part[l] += part[l + half_way];
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}
