#define VKFFT_BACKEND 3
#include "fourier.h"
#include <vkFFT.h>

static void transform(shape shape) {
    cl_mem buffer = new_signal(shape);
    uint64_t bytes = 8 * points(shape);
    VkFFTConfiguration configuration = {};
    configuration.FFTdim = shape.rank;
    for (int axis = 0; axis < 3; axis++) configuration.size[axis] = shape.size[axis];
    configuration.platform = &platform;
    configuration.device = &device;
    configuration.context = &context;
    configuration.buffer = &buffer;
    configuration.bufferSize = &bytes;
    VkFFTApplication application = {};
    VkFFTLaunchParams launch = {};
    launch.commandQueue = &queue;
    OK(initializeVkFFT(&application, configuration));
    OK(VkFFTAppend(&application, -1, &launch));
    check_spectrum(shape, buffer);
    deleteVkFFT(&application);
}

int main() {
    open_device();
    for (shape each : SHAPES) transform(each);
    transform({1, {101, 1, 1}});  // A prime
}
