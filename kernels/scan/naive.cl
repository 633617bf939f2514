// Computes the running sums of each row, with a work-item for each element.
//
// That is as parallel as a scan can be, but it is nine times the work: a plain loop over 1,024
// elements makes 1,023 additions, and this makes 9,217, with every warp stopping at 20 barriers.

#include "group_scan.h"

kernel void scan(global const int *in, global int *out) {
    local int sums[GROUP];
    int i = get_global_id(0);

    out[i] = scan_group(in[i], sums);
}
