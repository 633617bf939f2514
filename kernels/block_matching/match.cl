// Motion search, as in a video encoder. For each block of a frame, it finds the shift at which the
// frame before looks most like it: the one with the least sum of absolute differences (SAD).
//
// A group takes a block, and its work-items share out the shifts. Those overlap heavily, so the
// group first copies the block, and the window that the shifts cover, into local memory.

#define BLOCK 8
#define REACH 4                    // The largest shift, in each direction
#define SHIFTS (2 * REACH + 1)     // Along each axis
#define WINDOW (BLOCK + 2 * REACH)

kernel void match(global const uchar *frame, global const uchar *previous, int width, int height,
                  global ushort *sads, global int2 *motion) {
    local uchar block[BLOCK][BLOCK], window[WINDOW][WINDOW];
    local uint best;
    int me = get_local_id(0), everyone = get_local_size(0);
    int left = get_group_id(0) * BLOCK, top = get_group_id(1) * BLOCK;
    int number = get_group_id(1) * get_num_groups(0) + get_group_id(0);

    for (int i = me; i < BLOCK * BLOCK; i += everyone)
        block[i / BLOCK][i % BLOCK] = frame[(top + i / BLOCK) * width + left + i % BLOCK];
    for (int i = me; i < WINDOW * WINDOW; i += everyone) {
        // Beyond the frame's edge, the nearest pixel stands in.
        int y = clamp(top - REACH + i / WINDOW, 0, height - 1);
        int x = clamp(left - REACH + i % WINDOW, 0, width - 1);
        window[i / WINDOW][i % WINDOW] = previous[y * width + x];
    }
    if (me == 0)
        best = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int shift = me; shift < SHIFTS * SHIFTS; shift += everyone) {
        int down = shift / SHIFTS, across = shift % SHIFTS;
        uint sad = 0;
        for (int y = 0; y < BLOCK; y++)
            for (int x = 0; x < BLOCK; x++)
                sad += abs_diff(block[y][x], window[y + down][x + across]);
        sads[number * SHIFTS * SHIFTS + shift] = sad;

        // With the SAD in the high bits and the shift in the low, one minimum finds both.
        atomic_min(&best, sad << 16 | shift);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (me == 0) {
        int shift = best & 0xFFFF;
        motion[number] = (int2)(shift % SHIFTS, shift / SHIFTS) - REACH;
    }
}
