// A divergent loop in 64-bit integers
kernel void collatz(global int *steps, ulong first) {
    int count = 0;
    for (ulong n = first + get_global_id(0); n != 1; count++) {
        if (n & 1)
            n = 3 * n + 1;
        else
            n /= 2;
    }
    steps[get_global_id(0)] = count;
}
