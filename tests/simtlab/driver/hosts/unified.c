/* Intel's unified shared memory, and a SPIR-V module. Usage: unified MODULE.spv */
#include "common.h"
#include <CL/cl_ext.h>

#define ALONE 0, NULL, NULL
#define FIND(name) name##_fn name = clGetExtensionFunctionAddressForPlatform(platform, #name)

/* As in unified.cl */
struct sides { int *in, *out; };

static cl_program from_binary_of(cl_program program) {
    size_t size;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    return clCreateProgramWithBinary(context, 1, &device, &size, (void *)&binary, NULL, NULL);
}

int main(int count, char **words) {
    static char il[1 << 20];
    size_t length = fread(il, 1, sizeof il, fopen(words[1], "rb")), four = 4, five = 5;
    open_device();
    FIND(clCreateProgramWithILKHR);
    FIND(clDeviceMemAllocINTEL);
    FIND(clSharedMemAllocINTEL);
    FIND(clHostMemAllocINTEL);
    FIND(clMemBlockingFreeINTEL);
    FIND(clGetMemAllocInfoINTEL);
    FIND(clEnqueueMemcpyINTEL);
    FIND(clEnqueueMemFillINTEL);
    FIND(clSetKernelArgMemPointerINTEL);

    cl_program program = clCreateProgramWithILKHR(context, il, length, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    OK(clBuildProgram(program = from_binary_of(program), 0, NULL, "", NULL, NULL));
    cl_kernel add = clCreateKernel(program, "add", NULL);
    int *on_device = clDeviceMemAllocINTEL(context, device, NULL, 32, 0, NULL);
    int *shared = clSharedMemAllocINTEL(context, device, NULL, 16, 0, NULL);
    int *in_host = clHostMemAllocINTEL(context, NULL, 20, 0, NULL), ten = 10, copy[4];
    for (int i = 0; i < 5; i++) in_host[i] = i;
    OK(clEnqueueMemFillINTEL(queue, on_device, &ten, 4, 32, ALONE));
    struct sides sides = {in_host, shared};
    OK(clSetKernelArg(add, 0, sizeof sides, &sides));
    OK(clSetKernelArgMemPointerINTEL(add, 1, on_device + 3));
    OK(clEnqueueNDRangeKernel(queue, add, 1, NULL, &four, NULL, ALONE));
    GIVES(0, shared[3]);
    OK(clFinish(queue));
    GIVES(13, shared[3]);
    OK(clEnqueueMemcpyINTEL(queue, CL_FALSE, on_device, shared, 16, ALONE));
    OK(clEnqueueMemcpyINTEL(queue, CL_TRUE, copy, on_device + 2, 16, ALONE));
    TRUE(copy[1] == 13 && copy[2] == 10);

    void *base;
    OK(clGetMemAllocInfoINTEL(context, shared + 1, CL_MEM_ALLOC_BASE_PTR_INTEL, 8, &base, NULL));
    TRUE(base == shared);
    GIVES(CL_INVALID_VALUE, clEnqueueMemcpyINTEL(queue, CL_TRUE, copy, on_device + 5, 16, ALONE));
    GIVES(CL_INVALID_VALUE, clMemBlockingFreeINTEL(context, on_device + 1));

    OK(clEnqueueNDRangeKernel(queue, add, 1, NULL, &five, NULL, ALONE)); /* It overruns `shared`. */
    OK(clMemBlockingFreeINTEL(context, in_host));
    GIVES(CL_INVALID_VALUE, clMemBlockingFreeINTEL(context, in_host));
    OK(clEnqueueNDRangeKernel(queue, add, 1, NULL, &four, NULL, ALONE));
    return clFinish(queue);
}
