#include "common.h"

constexpr int RADIUS = 1;

__global__ void to_grey(const uchar3 *colour, unsigned char *grey, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    uchar3 pixel = colour[y * width + x];
    grey[y * width + x] = (54 * pixel.x + 183 * pixel.y + 19 * pixel.z) >> 8;
}

__global__ void blur(const unsigned char *in, unsigned char *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        int sum = 0, count = 0;
        for (int row = y - RADIUS; row <= y + RADIUS; row++)
            for (int column = x - RADIUS; column <= x + RADIUS; column++)
                if (row >= 0 && (BUG == 1 || row < height) && column >= 0 && column < width) {
                    sum += in[row * width + column];
                    count++;
                }
        out[y * width + x] = sum / count;
    }
}

int main() {
    const int width = 250, height = 190;
    auto colour = upload(random_vector<unsigned char>(3 * width * height, 256));
    auto grey = allocate<unsigned char>(width * height), out = allocate<unsigned char>(width * height);
    dim3 block(16, 16), grid((width + 15) / 16, (height + 15) / 16);
    to_grey<<<grid, block>>>(reinterpret_cast<uchar3 *>(colour), grey, width, height);
    blur<<<grid, block>>>(grey, out, width, height);
    print_digest("blurred", download(out, width * height));
}
