// The nearest of k centres to EACH points of a work-item, in AXES dimensions. The points lie by
// axis or by point, and the centres are read from global or local memory.
kernel void assign(global const float *restrict points, global const float *restrict centres, global int *restrict nearest, int n, int k) {
    local float copy[32 * AXES];
    int l = get_local_id(0), first = get_group_id(0) * GROUP * EACH + l;
#if COPIED
    for (int e = l; e < k * AXES; e += GROUP) copy[e] = centres[e];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    float own[EACH][AXES], least[EACH];
    int best[EACH];
    for (int p = 0; p < EACH; p++) {
        int i = first + p * GROUP;
        for (int a = 0; a < AXES; a++) own[p][a] = points[BY_AXIS ? a * n + i : i * AXES + a];
        least[p] = 1e30f;
        best[p] = 0;
    }
    for (int c = 0; c < k; c++)
        for (int p = 0; p < EACH; p++) {
            float distance = 0.0f;
            for (int a = 0; a < AXES; a++) {
                float gap = own[p][a] - (COPIED ? copy[c * AXES + a] : centres[c * AXES + a]);
                distance += gap * gap;
            }
            if (distance < least[p]) {
                least[p] = distance;
                best[p] = c;
            }
        }
    for (int p = 0; p < EACH; p++) nearest[first + p * GROUP] = best[p];
}
