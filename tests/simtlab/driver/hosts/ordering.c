/* Hosts that lack a wait. Usage: ordering CASE [fixed]. A line's comment names its case's fault. */
#include "common.h"

enum { N = 8 };
#define ALONE 0, NULL, NULL

static const char *SOURCE =
    "kernel void twice(global int *d) { d[get_global_id(0)] *= 2; }\n"
    "kernel void copy(global int *from, global int *to) {\n"
    "    to[get_global_id(0)] = from[get_global_id(0)];\n"
    "}\n"
    "kernel void count(global int *d) { atomic_inc(d); }\n";

static int is_fixed, values[N] = {1, 2, 3, 4, 5, 6, 7, 8}, result[N];
static cl_command_queue other, loose;
static cl_event event;
static cl_mem data;

static cl_mem new_buffer(cl_mem_flags flags) {
    return clCreateBuffer(context, flags, sizeof values, values, NULL);
}

static cl_kernel with(const char *name, cl_mem first, cl_mem second) {
    cl_kernel kernel = build_kernel(SOURCE, name);
    OK(clSetKernelArg(kernel, 0, sizeof first, &first));
    if (second) OK(clSetKernelArg(kernel, 1, sizeof second, &second));
    return kernel;
}

#define LAUNCH(on, kernel, first, size, ...) \
    clEnqueueNDRangeKernel(on, kernel, 1, (size_t[]){first}, (size_t[]){size}, NULL, __VA_ARGS__)
#define READ(on, is_blocking, ...) \
    clEnqueueReadBuffer(on, data, is_blocking, 0, sizeof result, result, __VA_ARGS__)
#define WRITE(on, ...) clEnqueueWriteBuffer(on, data, 0, 0, sizeof values, values, __VA_ARGS__)
#define IF_FIXED is_fixed, is_fixed ? &event : NULL, NULL

static void two_queues(void) {
    WRITE(other, 0, NULL, &event);
    LAUNCH(queue, with("twice", data, NULL), 0, N, IF_FIXED); /* two_queues */
    READ(queue, CL_TRUE, ALONE);
    clFinish(other);
}

static void out_of_order(void) {
    LAUNCH(loose, with("twice", data, NULL), 0, N, ALONE);
    if (is_fixed) clEnqueueBarrierWithWaitList(loose, ALONE);
    READ(loose, CL_TRUE, ALONE); /* out_of_order */
}

static void halves(void) {
    LAUNCH(other, with("twice", data, NULL), 0, 4, ALONE);
    LAUNCH(queue, with("twice", data, NULL), 3 + is_fixed, 4, ALONE); /* halves */
}

static void shared_input(void) {
    cl_mem first = new_buffer(CL_MEM_COPY_HOST_PTR), second = new_buffer(CL_MEM_COPY_HOST_PTR);
    LAUNCH(other, with("copy", data, first), 0, N, ALONE);
    LAUNCH(queue, with("copy", data, is_fixed ? second : first), 0, N, ALONE); /* shared_input */
}

static void atomics(void) {
    LAUNCH(other, with("count", data, NULL), 0, N, ALONE);
    LAUNCH(queue, with(is_fixed ? "count" : "twice", data, NULL), 0, 1, ALONE); /* atomics */
}

static void through_a_third(void) {
    WRITE(other, 0, NULL, &event);
    clEnqueueMarkerWithWaitList(loose, IF_FIXED);
    clFinish(loose);
    READ(queue, CL_TRUE, ALONE); /* through_a_third */
    clFinish(other);
}

static void behind_a_gate(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    clEnqueueFillBuffer(queue, data, values, 4, 0, 4, 1, &gate, NULL); /* behind_a_gate */
    WRITE(other, ALONE);
    if (is_fixed) clFinish(other);
    clSetUserEventStatus(gate, CL_COMPLETE);
}

static void never_waits(void) {
    READ(queue, CL_FALSE, ALONE); /* never_waits */
    clFlush(queue);
    clFinish(is_fixed ? queue : other);
    GIVES(is_fixed * 8, result[7]);
}

static void changed_source(void) {
    WRITE(queue, 0, NULL, &event); /* changed_source */
    if (is_fixed) clWaitForEvents(1, &event);
    values[3] = 0;
    clFinish(queue);
}

static void CL_CALLBACK look(cl_event event, cl_int status, void *seen) {
    *(int *)seen = result[7];
}

/* Each way of waiting delivers the result, and nothing else does. */
static void deliveries(void) {
    for (int way = 0; way < 4; way++) {
        int seen = result[7] = 0;
        READ(queue, CL_FALSE, 0, NULL, &event);
        clFinish(other);
        GIVES(0, result[7]);
        if (way == 0) clWaitForEvents(1, &event);
        if (way == 1) clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 4, &seen, ALONE);
        if (way == 2) clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &seen, NULL);
        if (way == 3) clSetEventCallback(event, CL_COMPLETE, look, &seen);
        GIVES(8, way == 3 ? seen : result[7]);
    }
    cl_mem second = clCreateBuffer(context, 0, sizeof result, NULL, NULL);
    LAUNCH(queue, with("twice", data, NULL), 0, N, ALONE);
    READ(queue, CL_FALSE, ALONE); /* The queue orders these three, so the host need not. */
    clEnqueueWriteBuffer(queue, second, CL_FALSE, 0, sizeof result, result, ALONE);
    clEnqueueReadBuffer(queue, second, CL_FALSE, 4, 4, result, ALONE);
    clFinish(queue);
    GIVES(4, result[0]);

    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, sizeof values, NULL, NULL);
    int *staging = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, 32, ALONE, NULL);
    memcpy(staging, values, sizeof values);
    clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, sizeof values, staging, ALONE);
    clEnqueueUnmapMemObject(queue, pinned, staging, ALONE);
    clReleaseMemObject(pinned); /* The queue still needs it. */

    cl_mem in_place = new_buffer(CL_MEM_USE_HOST_PTR);
    LAUNCH(queue, with("twice", in_place, NULL), 0, 4, ALONE);
    LAUNCH(queue, with("twice", in_place, NULL), 0, 4, ALONE);
    GIVES(1, values[0]);
    values[7] = 70;
    clFinish(queue);
    TRUE(values[0] == 4 && values[7] == 70);
}

static void before_a_second_queue(void) {
    data = new_buffer(CL_MEM_COPY_HOST_PTR);
    LAUNCH(queue, with("twice", data, NULL), 0, N, ALONE);
    if (is_fixed) clFinish(queue);
    READ(clCreateCommandQueue(context, device, 0, NULL), CL_TRUE, ALONE);
}

int main(int count, char **words) {
    open_device();
    is_fixed = count > 2;
#define CASE(name) if (!strcmp(words[1], #name)) return name(), 0;
    CASE(before_a_second_queue)
    other = clCreateCommandQueue(context, device, 0, NULL);
    loose = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    data = new_buffer(CL_MEM_COPY_HOST_PTR);
    CASE(two_queues) CASE(out_of_order) CASE(halves) CASE(shared_input) CASE(atomics)
    CASE(through_a_third) CASE(behind_a_gate) CASE(never_waits) CASE(changed_source)
    CASE(deliveries)
    return 98;
}
