/* What the two FFT hosts share: a device, a signal, and its transform by the definition. */
#include "../../simtlab/driver/hosts/common.h"
#include <math.h>

struct shape { size_t rank, size[3]; };
static const struct shape SHAPES[] = {
    {1, {8, 1, 1}},   {1, {60, 1, 1}},   {1, {256, 1, 1}}, {1, {343, 1, 1}}, {1, {1000, 1, 1}},
    {1, {8192, 1, 1}}, {2, {16, 12, 1}}, {2, {64, 64, 1}}, {3, {8, 6, 10}},
};
enum { SHAPE_COUNT = sizeof SHAPES / sizeof *SHAPES, MOST = 8192 };
static float signal_[2 * MOST], spectrum[2 * MOST];

static size_t points(struct shape shape) { return shape.size[0] * shape.size[1] * shape.size[2]; }

static cl_mem new_signal(struct shape shape) {
    for (size_t i = 0; i < 2 * points(shape); i++) signal_[i] = rand() / (float)RAND_MAX - 0.5f;
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 8 * points(shape), signal_, NULL);
}

static void check_spectrum(struct shape shape, cl_mem buffer) {
    size_t n = points(shape);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8 * n, spectrum, 0, NULL, NULL));
    for (size_t k = 0; k < n; k += 1 + n / 50) {
        double re = 0, im = 0;
        for (size_t i = 0; i < n; i++) {
            double turns = 0;
            for (size_t axis = 0, a = i, b = k; axis < 3; axis++) {
                size_t size = shape.size[axis];
                turns -= (double)(a % size * (b % size) % size) / size;
                a /= size, b /= size;
            }
            double c = cos(2 * M_PI * turns), s = sin(2 * M_PI * turns);
            re += signal_[2 * i] * c - signal_[2 * i + 1] * s;
            im += signal_[2 * i] * s + signal_[2 * i + 1] * c;
        }
        TRUE(hypot(spectrum[2 * k] - re, spectrum[2 * k + 1] - im) < 1e-3 * sqrt(n));
    }
}
