// Each kernel has one bug, which a comment marks with the finding that it should get.
#include <cassert>
#include <sycl/sycl.hpp>

constexpr size_t N = 64;

struct Window {
    const float *start;
    int length;

    float sum() const {
        float total = 0;
        for (int k = 0; k <= length; k++)
            total += start[k];  // out-of-bounds
        return total;
    }
};

int main() {
    sycl::queue q{sycl::property::queue::in_order()};
    std::vector<float> ones(N, 1), results(N);
    sycl::buffer input(ones), output(results);

    q.submit([&](sycl::handler &h) {
        sycl::accessor x(input, h, sycl::read_only);
        sycl::accessor y(output, h, sycl::write_only);
        h.parallel_for<class shift>(N, [=](sycl::id<1> i) {
            y[i] = x[i + 1];  // out-of-bounds
        });
    });

    q.submit([&](sycl::handler &h) {
        sycl::accessor x(input, h, sycl::read_only);
        sycl::accessor y(output, h, sycl::write_only);
        sycl::local_accessor<float> tile(N, h);
        h.parallel_for<class reverse>(sycl::nd_range<1>(N, N), [=](sycl::nd_item<1> item) {
            size_t i = item.get_local_id(0);
            tile[i] = x[i];  // data-race
            y[i] = tile[N - 1 - i];
        });
    });

    q.submit([&](sycl::handler &h) {
        sycl::accessor y(output, h, sycl::write_only);
        h.parallel_for<class unset>(sycl::nd_range<1>(N, N), [=](sycl::nd_item<1> item) {
            size_t i = item.get_global_id(0);
            float scale;
            if (i % 2) scale = 2;
            y[i] = scale;  // uninitialized
        });
    });

    q.parallel_for<class parted>(sycl::nd_range<1>(N, N), [=](sycl::nd_item<1> item) {
        if (item.get_local_id(0) < 8)
            sycl::group_barrier(item.get_group());  // barrier-divergence
    });

    q.parallel_for<class asserts>(N, [=](sycl::id<1> i) {
        assert(i[0] != 5);  // assertion
    });

    float *first = sycl::malloc_device<float>(N, q), *second = sycl::malloc_device<float>(N, q);
    q.fill(first, 1.0f, N);
    Window window{first, N};
    q.single_task<class overrun>([=] { second[0] = window.sum(); }).wait();
    sycl::free(first, q), sycl::free(second, q);
}
