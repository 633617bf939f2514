#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

/* These end the program with status 99 unless the call gives that code. */
#define GIVES(code, call) expect(code, call, #call, __LINE__)
#define OK(call) GIVES(CL_SUCCESS, call)
#define TRUE(condition) GIVES(1, !!(condition))

static void expect(cl_int expected, cl_int got, const char *call, int line) {
    if (got == expected) return;
    printf("line %d: %s gave %d, not %d\n", line, call, got, expected);
    exit(99);
}

static void open_device(void) {
    cl_int error;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    OK(error);
    queue = clCreateCommandQueue(context, device, 0, &error);
    OK(error);
}

static inline cl_kernel build_kernel(const char *source, const char *name) {
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &error);
    OK(error);
    OK(clReleaseProgram(program));
    return kernel;
}
