// A filter along rows of eight-wide vectors. REAL8 is half8 or float8.
kernel void fir(global const REAL8 *in, constant REAL8 *taps, global REAL8 *out, int width) {
    int row = get_global_id(0) * width;
    for (int x = 0; x + 8 <= width; x++) {
        REAL8 sum = 0;
        for (int tap = 0; tap < 8; tap++)
            sum += in[row + x + tap] * taps[tap];
        out[row + x] = sum;
    }
}
