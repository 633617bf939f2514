// Fusing would change where a point escapes.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global int *escape, float step, int limit) {
    int column = get_global_id(0), row = get_global_id(1);
    float cx = column * step - 2.0f, cy = row * step - 1.25f;
    float x = 0.0f, y = 0.0f;
    int n = 0;
    while (n < limit && x * x + y * y <= 4.0f) {
        float next_x = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next_x;
        n++;
    }
    escape[row * get_global_size(0) + column] = n;
}
