// Adds two matrices, with neighbouring lanes in neighbouring columns.
//
// The lanes of a warp differ in their first id, so that id should pick the subscript that varies
// fastest in memory. Then 32 lanes ask for 128 bytes in a row. The hardware coalesces them into
// four segments of 32 bytes, and every byte that it moves is wanted.

kernel void add(global const int *a, global const int *b, global int *sum, int width) {
    int row = get_global_id(1);
    int column = get_global_id(0);

    int i = row * width + column;
    sum[i] = a[i] + b[i];
}
