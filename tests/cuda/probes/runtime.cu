#include <cstdio>
#include <initializer_list>

#define SHOW(...) show(__LINE__, (__VA_ARGS__))
void show(int line, cudaError_t status) {
    printf("line %d: %d %s, %s\n", line, status, cudaGetErrorName(status), cudaGetErrorString(status));
    cudaGetLastError();
}

__managed__ int total = 5;
__device__ int stored[4] = {1, 2, 3, 4};

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void twice(int *values) { values[threadIdx.x] *= 2; }
__global__ void add_up(const int *values) { atomicAdd(&total, values[threadIdx.x]); }
__global__ void through(int **table) { table[1][threadIdx.x] = stored[threadIdx.x]; }
void CUDART_CB announce(void *text) { puts((const char *)text); }

void errors() {
    int host[4] = {}, *device;
    nothing<<<1, 1025>>>();
    SHOW(cudaPeekAtLastError());
    SHOW(cudaGetLastError());
    SHOW((nothing<<<0, 1>>>(), cudaGetLastError()));
    SHOW((nothing<<<1, dim3(32, 32, 2)>>>(), cudaGetLastError()));
    SHOW((nothing<<<1, dim3(1, 1, 65)>>>(), cudaGetLastError()));
    SHOW((nothing<<<dim3(1, 65536), 1>>>(), cudaGetLastError()));
    SHOW((bounded<<<1, 128>>>(), cudaGetLastError()));
    SHOW((nothing<<<1, 1, 49153>>>(), cudaGetLastError()));
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
    SHOW((nothing<<<1, 1, 100000>>>(), cudaGetLastError()));
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 300000));
    SHOW((nothing<<<1, 2000>>>(), cudaDeviceSynchronize()));
    SHOW(cudaMalloc(&device, 1ull << 50));
    SHOW(cudaMalloc(&device, 0));
    printf("%d\n", device == nullptr);
    SHOW(cudaMalloc(&device, sizeof host));
    SHOW(cudaMemcpy(device, host, 1 << 22, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device + 1, host, sizeof host, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, host + 2, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 4, (cudaMemcpyKind)9));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyToSymbol(stored, host, sizeof host, 4));
    SHOW(cudaMemcpyToSymbol(host, host, 4));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFree(host));
    SHOW(cudaFreeHost(device));
    SHOW(cudaFree(device));
    SHOW(cudaFree(device));
    SHOW(cudaFree(nullptr));
    SHOW(cudaSetDevice(3));
    cudaEvent_t event;
    float milliseconds;
    cudaEventCreate(&event);
    SHOW(cudaEventElapsedTime(&milliseconds, event, event));
}

void memory() {
    int host[4] = {1, 2, 3, 4}, *managed, *pinned, *rows, *symbol, **table;
    cudaMallocManaged(&managed, sizeof host);
    cudaMallocHost(&pinned, sizeof host);
    for (int i = 0; i < 4; i++) managed[i] = pinned[i] = i + 1;
    total += 10;
    twice<<<1, 4>>>(managed);
    twice<<<1, 2>>>(pinned + 2);
    add_up<<<1, 4>>>(managed);
    cudaDeviceSynchronize();
    printf("%d %d %d\n", managed[3], pinned[3], total);

    size_t pitch;
    cudaMallocPitch(&rows, &pitch, 8, 2);
    cudaMemcpy2D(rows, pitch, host, 8, 8, 2, cudaMemcpyHostToDevice);
    twice<<<1, 2>>>(rows + pitch / 4);
    cudaMemset2D(rows, pitch, 1, 4, 1);
    cudaMemcpy2D(host, 8, rows, pitch, 8, 2, cudaMemcpyDefault);
    printf("%zu: %d %d %d %d\n", pitch, host[0], host[1], host[2], host[3]);

    cudaGetSymbolAddress((void **)&symbol, stored);
    twice<<<1, 4>>>(symbol);
    int *pointers[2] = {nullptr, rows};
    cudaMalloc(&table, sizeof pointers);
    cudaMemcpy(table, pointers, sizeof pointers, cudaMemcpyHostToDevice);
    through<<<1, 2>>>(table);

    cudaStream_t first, second;
    cudaEvent_t start, ready;
    cudaStreamCreate(&first), cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreate(&start), cudaEventCreate(&ready);
    cudaEventRecord(start, first);
    twice<<<1, 2, 0, first>>>(rows);
    cudaEventRecord(ready, first);
    cudaStreamWaitEvent(second, ready);
    cudaMemcpyAsync(pinned, rows, 8, cudaMemcpyDeviceToHost, second);
    cudaLaunchHostFunc(second, announce, (void *)"copied");
    SHOW(cudaStreamSynchronize(second));
    SHOW(cudaEventQuery(ready));
    float milliseconds;
    cudaEventElapsedTime(&milliseconds, start, ready);
    printf("%d %d %d\n", pinned[0], pinned[1], milliseconds > 0);
    for (void *pointer : {(void *)host, (void *)pinned, (void *)rows, (void *)managed}) {
        cudaPointerAttributes attributes;
        cudaPointerGetAttributes(&attributes, pointer);
        printf("%d\n", attributes.type);
    }
}

void device() {
    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    printf("%d.%d %d %d %d\n", p.major, p.minor, p.multiProcessorCount, p.warpSize, p.maxThreadsPerBlock);
    printf("%zu %zu %zu %zu\n", p.sharedMemPerBlock, p.sharedMemPerBlockOptin, p.sharedMemPerMultiprocessor, p.totalConstMem);
    printf("%d %d %d %d\n", p.maxThreadsPerMultiProcessor, p.regsPerBlock, p.maxThreadsDim[2], p.maxGridSize[1]);
    int blocks, grid, block;
    for (int threads : {32, 96, 1024}) {
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, twice, threads, threads == 96 ? 40000 : 0);
        printf("%d\n", blocks);
    }
    cudaOccupancyMaxPotentialBlockSize(&grid, &block, twice);
    printf("%d %d\n", grid, block);
}

int main() {
    errors();
    memory();
    device();
    SHOW(cudaDeviceReset());
}
