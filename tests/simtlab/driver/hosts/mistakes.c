/* Makes the mistakes that the OpenCL specification lists, and expects the codes it gives. */
#include "common.h"
#include <sys/mman.h>

static cl_int error;
#define CREATING(code, call) (TRUE((call) == NULL), GIVES(code, error))
#define ALONE 0, NULL, NULL /* No wait list and no event */
#define SIZES(...) ((size_t[]){__VA_ARGS__})

static char data[4096], heard[256];
static cl_mem buffer;

static cl_mem new_buffer(cl_mem_flags flags) {
    cl_mem made = clCreateBuffer(context, flags, 1024, NULL, &error);
    OK(error);
    return made;
}

static void CL_CALLBACK hear(const char *words, const void *info, size_t size, void *user_data) {
    snprintf(user_data, sizeof heard, "%s", words);
}

static void platforms_and_contexts(void) {
    cl_uint count = 7;
    GIVES(CL_INVALID_VALUE, clGetPlatformInfo(platform, CL_PLATFORM_NAME, 2, data, NULL));
    GIVES(CL_INVALID_VALUE, clGetDeviceInfo(device, CL_MEM_SIZE, sizeof data, data, NULL));
    GIVES(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(platform, 1 << 9, 0, NULL, &count));
    GIVES(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, NULL, &count));
    GIVES(0, count);
    GIVES(CL_INVALID_VALUE, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &device, NULL));
    cl_context_properties unknown[] = {0x7777, 1, 0};
    CREATING(CL_INVALID_PROPERTY, clCreateContext(unknown, 1, &device, NULL, NULL, &error));
    CREATING(CL_INVALID_VALUE, clCreateContext(NULL, 1, &device, NULL, data, &error));
    CREATING(CL_INVALID_VALUE, clCreateCommandQueue(context, device, 64, &error));
    CREATING(CL_INVALID_DEVICE, clCreateCommandQueue(context, (cl_device_id)queue, 0, &error));

    cl_context other = clCreateContext(NULL, 1, &device, hear, heard, &error);
    CREATING(CL_INVALID_BUFFER_SIZE, clCreateBuffer(other, 0, 0, NULL, &error));
    TRUE(strstr(heard, "clCreateBuffer: the size is 0"));
    cl_mem foreign = clCreateBuffer(other, 0, 4, NULL, &error);
    GIVES(CL_INVALID_CONTEXT, clEnqueueReadBuffer(queue, foreign, 1, 0, 4, data, ALONE));
}

static void handles(void) {
    GIVES(CL_INVALID_COMMAND_QUEUE, clFinish((cl_command_queue)context));
    GIVES(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(queue, NULL, 1, 0, 4, data, ALONE));
    GIVES(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(queue, (cl_mem)data, 1, 0, 4, data, ALONE));
    cl_mem gone = new_buffer(0);
    OK(clReleaseMemObject(gone));
    GIVES(CL_INVALID_MEM_OBJECT, clReleaseMemObject(gone));
    cl_mem parent = new_buffer(0);
    TRUE(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, SIZES(0, 4), &error));
    OK(clReleaseMemObject(parent));
    OK(clEnqueueWriteBuffer(queue, parent, 1, 0, 4, data, ALONE)); /* It lives on. */
    CREATING(CL_INVALID_OPERATION, clCreatePipe(context, 0, 4, 4, NULL, &error));
    TRUE(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0) == NULL);
    GIVES(CL_INVALID_OPERATION, clGetHostTimer(device, (cl_ulong *)data));
}

static void buffers(void) {
    cl_mem_flags both = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    CREATING(CL_INVALID_VALUE, clCreateBuffer(context, both, 4, NULL, &error));
    CREATING(CL_INVALID_HOST_PTR, clCreateBuffer(context, 0, 4, data, &error));
    CREATING(CL_INVALID_HOST_PTR, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, NULL, &error));
    CREATING(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, -1, NULL, &error));

#define SUB(of, flags, ...) \
    clCreateSubBuffer(of, flags, CL_BUFFER_CREATE_TYPE_REGION, SIZES(__VA_ARGS__), &error)
    CREATING(CL_MISALIGNED_SUB_BUFFER_OFFSET, SUB(buffer, 0, 4, 4));
    CREATING(CL_INVALID_VALUE, SUB(buffer, 0, 512, 513));
    CREATING(CL_INVALID_BUFFER_SIZE, SUB(buffer, 0, 0, 0));
    CREATING(CL_INVALID_VALUE, SUB(new_buffer(CL_MEM_READ_ONLY), CL_MEM_READ_WRITE, 0, 4));
    cl_mem half = SUB(buffer, 0, 512, 512);
    CREATING(CL_INVALID_MEM_OBJECT, SUB(half, 0, 0, 4));

    GIVES(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, buffer, 1, 1000, 25, data, ALONE));
    GIVES(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, buffer, 1, -4, 8, data, ALONE));
    GIVES(CL_INVALID_VALUE, clEnqueueWriteBuffer(queue, buffer, 1, 0, 4, NULL, ALONE));
    cl_mem hidden = new_buffer(CL_MEM_HOST_WRITE_ONLY);
    GIVES(CL_INVALID_OPERATION, clEnqueueReadBuffer(queue, hidden, 1, 0, 4, data, ALONE));
    CREATING(CL_INVALID_OPERATION,
             clEnqueueMapBuffer(queue, hidden, 1, CL_MAP_READ, 0, 4, ALONE, &error));
    GIVES(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer, data, ALONE));
    GIVES(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, buffer, half, 508, 0, 8, ALONE));
    OK(clEnqueueCopyBuffer(queue, buffer, half, 504, 0, 8, ALONE));
    GIVES(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, data, 3, 0, 6, ALONE));
    GIVES(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, data, 4, 2, 8, ALONE));

#define COPY_RECT(x, pitch) clEnqueueCopyBufferRect(queue, buffer, buffer, \
    SIZES(0, 0, 0), SIZES(x, 0, 0), SIZES(8, 4, 1), pitch, 0, pitch, 0, ALONE)
    OK(COPY_RECT(8, 16)); /* The rows interleave, but share no byte. */
    GIVES(CL_MEM_COPY_OVERLAP, COPY_RECT(7, 16));
    GIVES(CL_INVALID_VALUE, COPY_RECT(512, 4));
}

static void bad_pointers(void) {
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    GIVES(CL_INVALID_VALUE, clEnqueueWriteBuffer(queue, buffer, 1, 0, 1024, page + 4000, ALONE));
    GIVES(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, buffer, 1, 0, 1024, page + 4000, ALONE));
    OK(clEnqueueReadBuffer(queue, buffer, 1, 0, 96, page + 4000, ALONE));
    char *pages = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[0] = 1, pages[8192] = 2;
    mprotect(pages + 4096, 4096, PROT_NONE); /* Between the two rows */
    size_t *zero = SIZES(0, 0, 0), *rows = SIZES(1, 2, 1);
    OK(clEnqueueWriteBufferRect(queue, buffer, 1, zero, zero, rows, 0, 0, 8192, 0, pages, ALONE));
    OK(clEnqueueReadBuffer(queue, buffer, 1, 0, 2, data, ALONE));
    TRUE(data[0] == 1 && data[1] == 2);
}

static void overlapping_maps(void) {
#define MAP(of, flags, at, size) clEnqueueMapBuffer(queue, of, 1, flags, at, size, ALONE, &error)
    cl_mem whole = new_buffer(0), half = SUB(whole, 0, 512, 512);
    char *first = MAP(whole, CL_MAP_WRITE, 500, 20);
    first[15] = 7;
    CREATING(CL_INVALID_OPERATION, MAP(whole, CL_MAP_WRITE, 519, 4));
    CREATING(CL_INVALID_OPERATION, MAP(half, CL_MAP_WRITE_INVALIDATE_REGION, 0, 4));
    TRUE(MAP(half, CL_MAP_WRITE, 8, 4));
    TRUE(MAP(half, CL_MAP_READ, 0, 8));
    OK(clEnqueueUnmapMemObject(queue, whole, first, ALONE));
    OK(clEnqueueReadBuffer(queue, whole, 1, 515, 1, data, ALONE));
    GIVES(7, data[0]);
}

static void limits(void) {
    size_t largest;
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 8, &largest, NULL));
    cl_kernel lookup = build_kernel("kernel void lookup(constant int *table) {}", "lookup");
    for (size_t over = 0; over < 2; over++) {
        cl_mem table = clCreateBuffer(context, 0, largest + over, NULL, &error);
        OK(clSetKernelArg(lookup, 0, sizeof table, &table));
        GIVES(over ? CL_OUT_OF_RESOURCES : 0, clEnqueueTask(queue, lookup, ALONE));
    }
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_PARAMETER_SIZE, 8, &largest, NULL));
    GIVES(sizeof data, largest);
    cl_kernel wide = build_kernel("struct S { char c[4096]; };"
                                  "kernel void wide(struct S s, char more) {}", "wide");
    OK(clSetKernelArg(wide, 0, sizeof data, data));
    OK(clSetKernelArg(wide, 1, 1, data));
    GIVES(CL_OUT_OF_RESOURCES, clEnqueueTask(queue, wide, ALONE));

    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 8, &largest, NULL));
    cl_mem quarter = NULL;
    for (int i = 0; i < 3; i++) TRUE(quarter = clCreateBuffer(context, 0, largest, NULL, &error));
    CREATING(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer(context, 0, largest, NULL, &error));
    OK(clReleaseMemObject(quarter));
    TRUE(clCreateBuffer(context, 0, largest, NULL, &error));
}

static void images(void) {
    cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8}, red = {CL_R, CL_FLOAT};
    cl_image_format impossible = {CL_BGRA, CL_FLOAT};
    cl_image_desc nothing = {0};
    CREATING(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
             clCreateImage2D(context, 0, &impossible, 4, 4, 0, NULL, &error));
    CREATING(CL_INVALID_IMAGE_SIZE, clCreateImage2D(context, 0, &rgba, 99999, 4, 0, NULL, &error));
    CREATING(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage(context, 0, &rgba, &nothing, NULL, &error));
    cl_mem a = clCreateImage2D(context, 0, &rgba, 4, 4, 0, NULL, &error);
    cl_mem b = clCreateImage2D(context, 0, &red, 4, 4, 0, NULL, &error);
    size_t *zero = SIZES(0, 0, 0), *all = SIZES(4, 4, 1);
    GIVES(CL_IMAGE_FORMAT_MISMATCH, clEnqueueCopyImage(queue, a, b, zero, zero, all, ALONE));
    GIVES(CL_INVALID_VALUE,
          clEnqueueReadImage(queue, a, 1, SIZES(1, 0, 0), all, 0, 0, data, ALONE));
    GIVES(CL_INVALID_MEM_OBJECT,
          clEnqueueReadImage(queue, buffer, 1, zero, all, 0, 0, data, ALONE));
    CREATING(CL_INVALID_VALUE,
             clCreateSampler(context, CL_FALSE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, &error));
}

static void programs(void) {
    const char *broken = "kernel void k() { undeclared = 1; }", *fine = "kernel void k() {}";
    cl_program program = clCreateProgramWithSource(context, 1, &broken, NULL, &error);
    CREATING(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "k", &error));
    GIVES(CL_INVALID_BUILD_OPTIONS, clBuildProgram(program, 0, NULL, "-frobnicate", NULL, NULL));
    GIVES(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, "", NULL, NULL));
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof data, data, NULL));
    TRUE(strstr(data, ":1:19: error: ") && strstr(data, "undeclared"));
    GIVES(CL_COMPILE_PROGRAM_FAILURE, clCompileProgram(program, 0, NULL, "", 0, 0, 0, NULL, NULL));
    CREATING(CL_INVALID_OPERATION, clLinkProgram(context, 0, 0, "", 1, &program, 0, 0, &error));

    program = clCreateProgramWithSource(context, 1, &fine, NULL, &error);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CREATING(CL_INVALID_KERNEL_NAME, clCreateKernel(program, "j", &error));
    cl_kernel kernel = clCreateKernel(program, "k", &error);
    GIVES(CL_INVALID_OPERATION, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    OK(clReleaseKernel(kernel));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    const unsigned char *binary = (const unsigned char *)"\177ELF";
    CREATING(CL_INVALID_BINARY,
             clCreateProgramWithBinary(context, 1, &device, SIZES(4), &binary, NULL, &error));
}

static void kernels(void) {
    cl_kernel kernel = build_kernel("kernel void k(global int *p, int n, local int *t) {}", "k");
#define LAUNCH(...) clEnqueueNDRangeKernel(queue, kernel, __VA_ARGS__, ALONE)
    cl_mem gone = new_buffer(0);
    GIVES(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 3, 4, data));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 0, 4, &buffer));
    GIVES(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof queue, &queue));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 1, 8, data));
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 1, 4, NULL));
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 2, 4, data));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 2, 0, NULL));
    GIVES(CL_INVALID_KERNEL_ARGS, LAUNCH(1, NULL, SIZES(4), NULL));

    OK(clSetKernelArg(kernel, 0, sizeof gone, &gone));
    OK(clSetKernelArg(kernel, 1, 4, data));
    OK(clSetKernelArg(kernel, 2, 1 << 24, NULL));
    GIVES(CL_OUT_OF_RESOURCES, LAUNCH(1, NULL, SIZES(4), NULL));
    OK(clSetKernelArg(kernel, 2, 4, NULL));
    OK(LAUNCH(1, NULL, SIZES(4), NULL));
    GIVES(CL_INVALID_WORK_DIMENSION, LAUNCH(4, NULL, SIZES(1, 1, 1, 1), NULL));
    GIVES(CL_INVALID_GLOBAL_WORK_SIZE, LAUNCH(1, NULL, SIZES(-1), NULL));
    OK(LAUNCH(2, NULL, SIZES(4, 0), NULL));
    GIVES(CL_INVALID_GLOBAL_OFFSET, LAUNCH(1, SIZES(-2), SIZES(4), NULL));
    GIVES(CL_INVALID_WORK_GROUP_SIZE, LAUNCH(1, NULL, SIZES(10), SIZES(4)));
    GIVES(CL_INVALID_WORK_GROUP_SIZE, LAUNCH(2, NULL, SIZES(64, 64), SIZES(64, 64)));
    GIVES(CL_INVALID_WORK_ITEM_SIZE, LAUNCH(1, NULL, SIZES(2048), SIZES(2048)));
    OK(clReleaseMemObject(gone));
    GIVES(CL_INVALID_KERNEL_ARGS, LAUNCH(1, NULL, SIZES(4), NULL));
}

static void events(void) {
    cl_event user = clCreateUserEvent(context, &error), marker;
    GIVES(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL));
    GIVES(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(queue, 1, (void *)&queue, NULL));
    OK(clEnqueueMarkerWithWaitList(queue, 1, &user, &marker));
    GIVES(CL_INVALID_EVENT, clSetUserEventStatus(marker, CL_COMPLETE));
    GIVES(CL_INVALID_VALUE, clSetUserEventStatus(user, CL_RUNNING));
    OK(clSetUserEventStatus(user, -1));
    GIVES(CL_INVALID_OPERATION, clSetUserEventStatus(user, CL_COMPLETE));
    GIVES(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &marker));
    GIVES(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
          clEnqueueReadBuffer(queue, buffer, 1, 0, 4, data, 1, &user, NULL));
    OK(clEnqueueMarker(queue, &marker));
    GIVES(CL_PROFILING_INFO_NOT_AVAILABLE,
          clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END, 8, data, NULL));
}

int main(void) {
    open_device();
    buffer = new_buffer(0);
    platforms_and_contexts();
    handles();
    buffers();
    bad_pointers();
    overlapping_maps();
    images();
    programs();
    kernels();
    events();
    limits();
    puts("done");
    return 0;
}
