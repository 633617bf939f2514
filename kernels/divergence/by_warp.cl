// Advances streams of random numbers: the even ones with one generator, the odd ones with another.
//
// The branch is the same, but the streams are dealt out differently: the first half of a group
// takes its even streams, and the second half its odd ones. If a half is a whole number of warps,
// the lanes of each warp agree, and the warp skips the side that it does not need.

#include "generators.h"

kernel void advance(global uint *states) {
    int me = get_local_id(0), size = get_local_size(0);
    int stream = get_group_id(0) * size + (2 * me < size ? 2 * me : 2 * me - size + 1);

    uint state = states[stream];
    if (stream % 2 == 0)
        state = congruential(state);
    else
        state = shift_register(state);
    states[stream] = state;
}
