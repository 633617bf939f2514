// Lets heat spread round a ring of cells. At each step, a cell moves towards its two neighbours.
//
// A loop that shares memory needs two barriers. The first keeps a reader from coming too early.
// The second keeps a writer from coming too early: without it, a quick work-item could go round
// and overwrite its cell while a slow neighbour still wants the old value.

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
        barrier(CLK_LOCAL_MEM_FENCE);  // All have read before any writes again.
    }
    heat[get_global_id(0)] = mine;
}
