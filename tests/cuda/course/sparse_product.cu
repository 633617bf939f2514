#include "common.h"

struct CsrMatrix {
    int rows;
    int *starts, *columns;
    float *values;
};

__global__ void sparse_product(CsrMatrix matrix, const float *x, float *y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= matrix.rows) return;
    float sum = 0;
    for (int i = matrix.starts[row]; i < matrix.starts[row + 1]; i++)
        sum += matrix.values[i] * x[matrix.columns[i]];
    y[row] = sum;
}

int main() {
    const int rows = 8000;
    std::vector<int> starts{0};
    for (int row = 0; row < rows; row++) starts.push_back(starts.back() + next_random() % 16);
    auto columns = random_vector<int>(starts.back(), rows);
    auto values = random_vector<float>(starts.back(), 100, 0.07f), x = random_vector<float>(rows, 50, 0.3f);
    if (BUG == 1) starts.pop_back();
    CsrMatrix matrix{rows, upload(starts), upload(columns), BUG == 2 ? values.data() : upload(values)};
    float *y = allocate<float>(rows);
    sparse_product<<<(rows + 127) / 128, 128>>>(matrix, upload(x), y);
    print_digest("product", download(y, rows));
}
