#include <climits>
#include "common.h"

constexpr int DEGREE = 4;

__device__ int next_count;

__global__ void expand(const int *edges, int *levels, const int *frontier, int count, int *next, int level) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    for (int edge = 0; edge < DEGREE; edge++) {
        int neighbour = edges[frontier[i] * DEGREE + edge];
        if (atomicCAS(&levels[neighbour], INT_MAX, level) == INT_MAX) next[atomicAdd(&next_count, 1)] = neighbour;
    }
}

int main() {
    const int vertices = 5000, room = BUG == 1 ? 1000 : vertices;
    std::vector<int> start(vertices, INT_MAX);
    start[0] = 0;
    int *edges = upload(random_vector<int>(vertices * DEGREE, vertices)), *levels = upload(start);
    int *frontier = upload(std::vector<int>(room)), *next = allocate<int>(room);
    for (int level = 1, count = 1; count > 0; level++) {
        const int zero = 0;
        CHECK(cudaMemcpyToSymbol(next_count, &zero, sizeof zero));
        expand<<<(count + 127) / 128, 128>>>(edges, levels, frontier, count, next, level);
        CHECK(cudaMemcpyFromSymbol(&count, next_count, sizeof count));
        printf("level %d: %d\n", level, count);
        int *old = frontier;
        frontier = next, next = old;
    }
    print_digest("levels", download(levels, vertices));
}
