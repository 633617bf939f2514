// Adds two matrices, with neighbouring lanes in neighbouring rows.
//
// It is natural to take the first id for the first subscript. But the lanes of a warp differ in
// their first id, so here they reach for words that are a whole row apart. Global memory moves
// whole segments of 32 bytes, and each lane has one fetched for the sake of 4 bytes.

kernel void add(global const int *a, global const int *b, global int *sum, int width) {
    int row = get_global_id(0);
    int column = get_global_id(1);

    int i = row * width + column;
    sum[i] = a[i] + b[i];
}
