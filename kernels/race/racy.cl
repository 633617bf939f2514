// Lets heat spread round a ring of cells. At each step, a cell moves towards its two neighbours.
//
// This kernel has a bug, and gives the right answer all the same, as long as the whole ring is
// one warp whose lanes move in step. OpenCL does not promise that. Can you find the bug before
// simtlab tells you?

#define CELLS 32

kernel void diffuse(global float *heat, int steps) {
    local float ring[CELLS];
    int me = get_local_id(0);
    int left = (me + CELLS - 1) % CELLS, right = (me + 1) % CELLS;

    float mine = heat[get_global_id(0)];
    for (int step = 0; step < steps; step++) {
        ring[me] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);  // All have written before any reads.
        mine = 0.5f * mine + 0.25f * (ring[left] + ring[right]);
    }
    heat[get_global_id(0)] = mine;
}
