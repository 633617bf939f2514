struct sides { ulong in, out; };

kernel void add(struct sides sides, global int *more) {
    size_t i = get_global_id(0);
    int sum = ((global int *)sides.in)[i] + more[i];
    ((global int *)sides.out)[i] = sum;
}
