// Averages each sample of a group with its neighbour, `trips` times over.
kernel void smooth(global const float *in, global float *out, int trips) {
    local float tile[256];
    int i = get_global_id(0), l = get_local_id(0);
    float value = 0;
    for (int trip = 0; trip < trips; trip++) {
        tile[l] = value + in[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        value = (tile[l] + tile[(l + 1) % 256]) / 4;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = value;
    }
}
