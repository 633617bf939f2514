// An integral image: sums[y][x] is the sum of all the pixels above y and to the left of x. With it,
// the sum over any rectangle takes four loads. It has a row and a column more than the image, and
// those are zero.
//
// A sum over a rectangle is a sum of its rows' sums, so there are two launches: along, then down.

// A group takes a row, a chunk of GROUP pixels at a time, and carries the total from each chunk
// to the next.
kernel void sum_along(global const uchar *image, global uint *sums, int width) {
    // Each step of the scan reads one buffer and writes the other, so it needs just one barrier.
    local uint partial[2][GROUP];
    int me = get_local_id(0), y = get_group_id(0);
    global uint *row = sums + (y + 1) * (width + 1) + 1;

    uint carry = 0;
    for (int start = 0; start < width; start += GROUP) {
        int x = start + me, now = 0;
        uint sum = x < width ? image[y * width + x] : 0;
        partial[now][me] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int gap = 1; gap < GROUP; gap *= 2) {
            if (me >= gap)
                sum += partial[now][me - gap];
            now = 1 - now;
            partial[now][me] = sum;
            barrier(CLK_LOCAL_MEM_FENCE);
        }

        if (x < width)
            row[x] = carry + sum;
        carry += partial[now][GROUP - 1];
        barrier(CLK_LOCAL_MEM_FENCE);  // All have the carry before the next chunk overwrites it.
    }
}

// A work-item takes a column. Its neighbours take the next ones, so a plain loop is coalesced.
kernel void sum_down(global uint *sums, int width, int height) {
    int x = get_global_id(0), pitch = width + 1;
    if (x > width)
        return;

    uint sum = 0;
    for (int y = 0; y <= height; y++) {
        if (x > 0 && y > 0)
            sum += sums[y * pitch + x];
        sums[y * pitch + x] = sum;
    }
}
