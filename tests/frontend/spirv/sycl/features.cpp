// Each part prints how many of its results differ from the host's, and the program fails if any do.
#include <cmath>
#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>

constexpr int N = 128;
constexpr sycl::specialization_id<int> factor(1);

int reduction(sycl::queue &q) {
    std::vector<int> values(N);
    std::iota(values.begin(), values.end(), -20);
    int sum = 0, largest = -1000;
    {
        sycl::buffer input(values);
        sycl::buffer<int> total(&sum, 1), most(&largest, 1);
        q.submit([&](sycl::handler &h) {
            sycl::accessor x(input, h, sycl::read_only);
            h.parallel_for(sycl::range<1>(N), sycl::reduction(total, h, sycl::plus<>()),
                           sycl::reduction(most, h, sycl::maximum<>()),
                           [=](sycl::id<1> i, auto &add, auto &keep) {
                               add += x[i];
                               keep.combine(x[i]);
                           });
        });
    }
    float *squares = sycl::malloc_shared<float>(1, q);
    *squares = 0;
    q.parallel_for(sycl::nd_range<1>(N, 32), sycl::reduction(squares, sycl::plus<>()),
                   [=](sycl::nd_item<1> item, auto &add) {
                       float i = item.get_global_id(0);
                       add += i * i;
                   }).wait();
    int wrong = *squares != (N - 1) * N * (2 * N - 1) / 6;
    sycl::free(squares, q);
    return wrong + (sum != std::accumulate(values.begin(), values.end(), 0)) + (largest != N - 21);
}

int halves_and_vectors(sycl::queue &q) {
    auto *h = sycl::malloc_shared<sycl::half>(N, q);
    auto *v = sycl::malloc_shared<sycl::float4>(N, q);
    auto *n = sycl::malloc_shared<sycl::int2>(N, q);
    for (int i = 0; i < N; i++) h[i] = i / 4.0f, v[i] = {float(i), 1, 2, 3};
    q.parallel_for(N, [=](sycl::id<1> i) {
        h[i] = sycl::fma(h[i], sycl::half(2), sycl::half(1));
        sycl::float4 turned = v[i].swizzle<3, 2, 1, 0>();
        v[i] = turned * 2.0f + sycl::dot(turned, sycl::float4(1));
        n[i] = sycl::float2(v[i].x(), v[i].w() + 0.75f).convert<int, sycl::rounding_mode::rte>();
    }).wait();
    int wrong = 0;
    for (int i = 0; i < N; i++)
        wrong += h[i] != i / 2.0f + 1 || v[i].y() != i + 10 || n[i].x() != i + 12 ||
                 n[i].y() != 3 * i + 7;
    sycl::free(h, q), sycl::free(v, q), sycl::free(n, q);
    return wrong;
}

int events(sycl::queue &q) {
    int *a = sycl::malloc_device<int>(N, q), *b = sycl::malloc_device<int>(N, q);
    int *out = sycl::malloc_host<int>(N, q);
    sycl::event first = q.parallel_for(N, [=](sycl::id<1> i) { a[i] = i; });
    sycl::event second = q.fill(b, 7, N);
    q.submit([&](sycl::handler &h) {
        h.depends_on({first, second});
        h.set_specialization_constant<factor>(3);
        h.parallel_for(N, [=](sycl::item<1> i, sycl::kernel_handler kernel) {
            out[i] = a[i] * kernel.get_specialization_constant<factor>() + b[i];
        });
    }).wait();
    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += out[i] != 3 * i + 7;
    sycl::free(a, q), sycl::free(b, q), sycl::free(out, q);
    return wrong;
}

int groups(sycl::queue &q) {
    int *out = sycl::malloc_shared<int>(N, q);
    float *roots = sycl::malloc_shared<float>(N, q);
    q.parallel_for(sycl::nd_range<1>(N, 64), [=](sycl::nd_item<1> item) {
        int i = item.get_global_id(0);
        sycl::sub_group lanes = item.get_sub_group();
        int before = sycl::exclusive_scan_over_group(item.get_group(), 1, sycl::plus<>());
        int first = sycl::group_broadcast(item.get_group(), i, 0);
        int lane = i - sycl::select_from_group(lanes, i, 0);
        bool agrees = sycl::all_of_group(lanes, lane == int(lanes.get_local_linear_id()));
        out[i] = agrees ? first + before : -1;
        roots[i] = std::sqrt(float(i)) + std::exp(0.0f * i);
    }).wait();
    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += out[i] != i || std::abs(roots[i] - std::sqrt(i) - 1) > 1e-5;
    sycl::free(out, q), sycl::free(roots, q);
    return wrong;
}

int main() {
    sycl::queue q;
    int wrong[] = {reduction(q), halves_and_vectors(q), events(q), groups(q)};
    std::printf("wrong: %d %d %d %d\n", wrong[0], wrong[1], wrong[2], wrong[3]);
    return wrong[0] || wrong[1] || wrong[2] || wrong[3];
}
