// The pull of n bodies on EACH bodies of a work-item, with the loop unrolled UNROLL times.
#define TEXT(words) #words
#define UNROLLED(times) _Pragma(TEXT(unroll times))

kernel void attract(global const float4 *restrict bodies, global float4 *restrict pulls, int n) {
    local float4 tile[GROUP];
    int l = get_local_id(0), first = get_group_id(0) * GROUP * EACH + l;
    float4 own[EACH], pull[EACH];
    for (int b = 0; b < EACH; b++) {
        own[b] = bodies[first + b * GROUP];
        pull[b].x = pull[b].y = pull[b].z = pull[b].w = 0.0f;
    }
    for (int start = 0; start < n; start += GROUP) {
#if TILED
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[l] = bodies[start + l];
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        UNROLLED(UNROLL)
        for (int k = 0; k < GROUP; k++) {
            float4 other = TILED ? tile[k] : bodies[start + k];
            for (int b = 0; b < EACH; b++) {
                float dx = other.x - own[b].x, dy = other.y - own[b].y, dz = other.z - own[b].z;
                float square = dx * dx + dy * dy + dz * dz + 0.01f;
                float inverse = FAST ? native_rsqrt(square) : 1.0f / sqrt(square);
                float scale = other.w * inverse * inverse * inverse;
                pull[b].x += scale * dx;
                pull[b].y += scale * dy;
                pull[b].z += scale * dz;
            }
        }
    }
    for (int b = 0; b < EACH; b++) pulls[first + b * GROUP] = pull[b];
}
