/* The part of CUDA's runtime that is linked into a program. It keeps each thread's last error and
 * launch configuration, and forwards everything else to `simtlab exec`.
 *
 * The build defines FORWARDED(ENTRY), which lists the entry points of dispatch.py.
 */
#include "../channel.c"
#include <cuda_runtime_api.h>

static const word api_number = 1;
static void *const api_table = NULL;

enum { MOST_NESTED_LAUNCHES = 16 };
struct configuration { dim3 grid, block; size_t shared_bytes; cudaStream_t stream; };

static __thread cudaError_t last_error;
/* A launch's arguments are computed after its configuration, and may make launches of their own. */
static __thread struct configuration configurations[MOST_NESTED_LAUNCHES];
static __thread unsigned configuration_count;

/* A call goes by name, so that a program outlives the version of simtlab that built it. */
static cudaError_t call(const char *name, const word arguments[MOST_ARGUMENTS - 1]) {
    if (!process && !getenv("SIMTLAB_SOCKET")) {
        fprintf(stderr, "simtlab: this program has no device of its own; run it with: simtlab exec -- %s\n",
                program_invocation_name);
        _exit(2);
    }
    struct request request = {(word)name, {(word)pthread_self()}};
    memcpy(request.arguments + 1, arguments, sizeof request.arguments - sizeof(word));
    cudaError_t error = forward(request);
    if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
    return error;
}
#define CALL(name, ...) call(name, (word[MOST_ARGUMENTS - 1]){__VA_ARGS__})

/* Each takes the most arguments that any has; the surplus is ignored. */
#define ENTRY(name)                                                                               \
    cudaError_t entry_##name(word, word, word, word, word, word, word, word) __asm__(#name);      \
    cudaError_t entry_##name(word a, word b, word c, word d, word e, word f, word g, word h) {    \
        return CALL(#name, a, b, c, d, e, f, g, h);                                               \
    }
FORWARDED(ENTRY)

/* Errors */

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(name, number, words) if (error == name) return #name;
    __CUDA_ERRORS(NAME)
    return "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error) {
#define WORDS(name, number, words) if (error == name) return words;
    __CUDA_ERRORS(WORDS)
    return "unrecognized error code";
}

cudaError_t cudaPeekAtLastError(void) { return last_error; }

cudaError_t cudaGetLastError(void) {
    cudaError_t error = last_error;
    /* A failed assertion stays until the device is reset. */
    last_error = error == cudaErrorAssert ? CALL("status", 0) : cudaSuccess;
    return error;
}

/* The device */

static cudaError_t ask(int device, const char *member, int index, void *answer, size_t size) {
    return CALL("cudaGetDeviceProperties", device, (word)member, index, (word)answer, size);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    cudaError_t error = ask(device, "name", 0, properties, sizeof properties->name);
#define NUMBER(T, member, attribute) if (!error) error = ask(device, #member, 0, &properties->member, sizeof(T));
#define SIZES(member, attribute) for (int i = 0; i < 3 && !error; i++) error = ask(device, #member, i, &properties->member[i], sizeof(int));
    __CUDA_PROPERTIES(NUMBER, SIZES)
#undef NUMBER
#undef SIZES
    return error;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr wanted, int device) {
#define NUMBER(T, member, attribute) if (wanted == cudaDevAttr##attribute) return ask(device, #member, 0, value, sizeof *value);
#define SIZES(member, name) if (wanted - cudaDevAttr##name##X < 3u) return ask(device, #member, wanted - cudaDevAttr##name##X, value, sizeof *value);
    __CUDA_PROPERTIES(NUMBER, SIZES)
    return last_error = cudaErrorInvalidValue;
}

/* Calls that take structs */

cudaError_t cudaMalloc3D(cudaPitchedPtr *pointer, cudaExtent extent) {
    pointer->xsize = extent.width, pointer->ysize = extent.height;
    return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, extent.height * extent.depth);
}

/* The words of a Box, as in boxes.py */
#define BOX(memory, at, extent)                                                                   \
    (word)(memory).ptr + (at).x + ((at).y + (at).z * (memory).ysize) * (memory).pitch,            \
    (extent).width, (extent).height, (extent).depth, (memory).pitch, (memory).pitch * (memory).ysize

cudaError_t cudaMemset3D(cudaPitchedPtr target, int byte, cudaExtent extent) {
    return CALL("cudaMemset3D", (word)(word[]){BOX(target, (cudaPos){0}, extent)}, byte);
}

static cudaError_t copy_3d(const char *name, const cudaMemcpy3DParms *copy, cudaStream_t stream) {
    word target[] = {BOX(copy->dstPtr, copy->dstPos, copy->extent)};
    word source[] = {BOX(copy->srcPtr, copy->srcPos, copy->extent)};
    return CALL(name, (word)target, (word)source, copy->kind, (word)stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) { return copy_3d(__func__, copy, 0); }
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) { return copy_3d(__func__, copy, stream); }

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes, cudaStream_t stream) {
    return CALL(__func__, (word)kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, (word)arguments, shared_bytes, (word)stream);
}

/* What clang's code calls */

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    configurations[configuration_count++ % MOST_NESTED_LAUNCHES] = (struct configuration){grid, block, shared_bytes, stream};
    return 0;
}

unsigned __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream) {
    struct configuration *last = &configurations[--configuration_count % MOST_NESTED_LAUNCHES];
    *grid = last->grid, *block = last->block, *shared_bytes = last->shared_bytes, *stream = last->stream;
    return 0;
}

/* Device memory is closed to the host, as on a real system. This says so before the host dies. */
static void explain_fault(int signal, siginfo_t *fault, void *context) {
    if (fault->si_code == SEGV_ACCERR && !pthread_mutex_trylock(&lock)) {
        pthread_mutex_unlock(&lock);
        CALL("explain fault", (word)fault->si_addr);
    }
    raise(signal);
}

__attribute__((constructor)) static void watch_faults(void) {
    struct sigaction usual, ours = {.sa_sigaction = explain_fault, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    if (!sigaction(SIGSEGV, NULL, &usual) && usual.sa_handler == SIG_DFL) sigaction(SIGSEGV, &ours, NULL);
}

struct wrapper { int magic, version; const void *unit; };

const void *__cudaRegisterFatBinary(const struct wrapper *wrapper) {
    if (CALL("register unit", (word)wrapper->unit)) _exit(2);
    return wrapper->unit;
}

void __cudaRegisterFunction(const void *unit, const void *stub, const char *symbol) {
    CALL("register kernel", (word)unit, (word)stub, (word)symbol);
}

void __cudaRegisterVar(const void *unit, void *shadow, const char *symbol) {
    CALL("register variable", (word)unit, (word)shadow, (word)symbol);
}

void __cudaRegisterFatBinaryEnd(const void *unit) {}
void __cudaUnregisterFatBinary(const void *unit) {}
