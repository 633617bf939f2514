#include <algorithm>
#include "common.h"

// How many of the first k merged values come from a
__device__ int co_rank(int k, const int *a, int m, const int *b, int n) {
    int low = max(0, k - n), high = min(k, m);
    while (low < high) {
        int i = (low + high) / 2;
        if (a[i] <= b[k - i - 1]) low = i + 1;
        else high = i;
    }
    return low;
}

__host__ __device__ void merge_runs(const int *a, int m, const int *b, int n, int *c) {
    int i = 0, j = 0, k = 0;
    while (i < m && j < n) c[k++] = a[i] <= b[j] ? a[i++] : b[j++];
    while (i < m) c[k++] = a[i++];
    while (j < n) c[k++] = b[j++];
}

__global__ void merge(const int *a, int m, const int *b, int n, int *c, int each) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * each;
    if (first >= m + n) return;
    int last = BUG == 1 ? first + each : min(first + each, m + n);
    int i = co_rank(first, a, m, b, n), end = co_rank(last, a, m, b, n);
    merge_runs(a + i, end - i, b + first - i, (last - end) - (first - i), c + first);
}

int main() {
    const int m = 20001, n = 13000, each = 8;
    auto a = random_vector<int>(m, 100000), b = random_vector<int>(n, 100000);
    std::sort(a.begin(), a.end());
    std::sort(b.begin(), b.end());
    int *c = allocate<int>(m + n);
    merge<<<(m + n) / (128 * each) + 1, 128>>>(upload(a), m, upload(b), n, c, each);
    std::vector<int> expected(m + n), merged = download(c, m + n);
    merge_runs(a.data(), m, b.data(), n, expected.data());
    print_digest(merged == expected ? "merged" : "wrong", merged);
}
