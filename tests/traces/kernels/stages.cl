#include "stages.h"

// Reads down a column, so each lane wants a segment of its own.
kernel void gather(global const float *in, global float *column)
{
    column[get_global_id(0)] = halve(in[get_global_id(0) * 64]);
}

// The barrier between the write and the read is missing.
kernel void reverse(global float *column)
{
    local float shared[16];
    int i = get_local_id(0);
    shared[i] = column[get_global_id(0)];
    column[get_global_id(0)] = shared[15 - i];
    if (get_global_id(0) == 0)
        printf("reversed\n");
}
