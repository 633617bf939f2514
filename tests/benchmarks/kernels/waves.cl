// Damped waves from several sources: nearly all of the work is in library functions.
kernel void waves(global const float *position, global float *height, int sources) {
    float x = position[get_global_id(0)];
    float sum = 0.0f;
    for (int s = 1; s <= sources; s++) {
        float distance = sqrt(x * x + s);
        sum += exp(-0.1f * distance) * sin(distance) + log(distance) * cos(x / s);
    }
    height[get_global_id(0)] = sum;
}
