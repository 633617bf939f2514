// Recovers routes after a search, in which each node knows the node that it was reached from.
//
// A work-item follows the links back from its goal, and then writes the route out forwards. Each
// load needs the result of the one before, and misses the cache, so a warp spends nearly all its
// time waiting. A core hides that wait by running other warps, if it has any.
//
// How many it has is the occupancy. A core takes on groups until something runs out: here, local
// memory. A generous MOST_HOPS costs no instruction, yet it keeps other groups off the core.

kernel void trace_back(global const int *came_from, global const int *goals, global int *routes,
                       int hops) {
    local int trail[MOST_HOPS][GROUP];
    int me = get_local_id(0), walker = get_global_id(0), walkers = get_global_size(0);

    int node = goals[walker];
    for (int hop = 0; hop < hops; hop++) {
        node = came_from[node];
        trail[hop][me] = node;
    }

    // No barrier is needed, since each work-item reads only its own column of the trail.
    for (int hop = 0; hop < hops; hop++)
        routes[hop * walkers + walker] = trail[hops - 1 - hop][me];
}
