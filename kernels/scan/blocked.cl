// Computes the running sums of each row, with a work-item for each block of BLOCK elements.
//
// A work-item scans its block with a plain loop, which wastes nothing and needs no barrier. Only
// the blocks' totals go through the costly parallel scan, and there are BLOCK times fewer of them.

#include "group_scan.h"

kernel void scan(global const int *in, global int *out) {
    local int sums[GROUP];
    int i = get_global_id(0) * BLOCK;

    int running[BLOCK], total = 0;
    for (int k = 0; k < BLOCK; k++) {
        total += in[i + k];
        running[k] = total;
    }

    int before = scan_group(total, sums) - total;  // The sum of all the earlier blocks
    for (int k = 0; k < BLOCK; k++)
        out[i + k] = before + running[k];
}
