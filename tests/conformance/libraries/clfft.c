#include "fourier.h"
#include <clFFT.h>

int main(void) {
    clfftSetupData setup;
    open_device();
    OK(clfftInitSetupData(&setup));
    OK(clfftSetup(&setup));
    for (int i = 0; i < 2 * SHAPE_COUNT; i++) {
        struct shape shape = SHAPES[i / 2];
        int is_in_place = i % 2;
        clfftPlanHandle plan;
        cl_mem in = new_signal(shape);
        cl_mem out = is_in_place ? in : clCreateBuffer(context, 0, 8 * points(shape), NULL, NULL);
        OK(clfftCreateDefaultPlan(&plan, context, shape.rank, shape.size));
        OK(clfftSetResultLocation(plan, is_in_place ? CLFFT_INPLACE : CLFFT_OUTOFPLACE));
        OK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &in, &out, NULL));
        check_spectrum(shape, out);
        OK(clfftDestroyPlan(&plan));
    }
    return clfftTeardown();
}
