// Adds up an array. Each sub-group sums its part in registers, and the first then sums those sums.
//
// A shuffle reads another lane's register, so the tree within a sub-group needs neither local
// memory nor a barrier. The sub-group's size must be a power of two.

int sub_group_sum(int sum) {
    for (uint gap = get_max_sub_group_size() / 2; gap > 0; gap /= 2)
        sum += sub_group_shuffle_xor(sum, gap);
    return sum;
}

kernel void reduce(global const int *in, global int *total) {
    local int sums[GROUP];
    uint lane = get_sub_group_local_id(), warp = get_sub_group_id();

    int sum = sub_group_sum(in[get_global_id(0)]);
    if (lane == 0)
        sums[warp] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (warp == 0) {
        sum = 0;
        for (uint each = lane; each < get_num_sub_groups(); each += get_max_sub_group_size())
            sum += sums[each];
        sum = sub_group_sum(sum);
        if (lane == 0)
            atomic_add(total, sum);
    }
}
