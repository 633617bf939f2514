// Advances streams of random numbers: the even ones with one generator, the odd ones with another.
//
// A warp has one program counter. When its lanes disagree at a branch, it runs both sides, one
// after the other, each with the lanes of the other side switched off. Here every warp holds even
// and odd streams, so every warp pays for both generators.

#include "generators.h"

kernel void advance(global uint *states) {
    int stream = get_global_id(0);

    uint state = states[stream];
    if (stream % 2 == 0)
        state = congruential(state);
    else
        state = shift_register(state);
    states[stream] = state;
}
