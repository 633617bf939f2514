// A tour of SYCL's library. Each kernel's results must be those that the host computes.
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>

namespace oneapi = sycl::ext::oneapi;
using sycl::memory_order, sycl::memory_scope;
using Item = sycl::nd_item<1>;

constexpr int N = 128, GROUP = 64;
static int failures = 0;
oneapi::experimental::device_global<int[4]> table;

template <typename Expected> void compare(const char *name, double *out, Expected expected) {
    for (int i = 0; i < N; i++)
        if (!(std::abs(out[i] - expected(i)) <= 1e-4 * std::abs(double(expected(i))) + 1e-5)) {
            std::printf("%s: [%d] is %g, not %g\n", name, i, out[i], double(expected(i)));
            failures++;
            return;
        }
}

int main() {
    sycl::queue q{sycl::property::queue::in_order()};
    double *out = sycl::malloc_shared<double>(N, q);
    int *numbers = sycl::malloc_shared<int>(N, q);
    std::iota(numbers, numbers + N, 1);
    auto check = [&](const char *name, auto kernel, auto expected) {
        q.parallel_for(sycl::nd_range<1>(N, GROUP), [=](Item item) {
            int i = item.get_global_id(0);
            out[i] = kernel(item, i);
        }).wait();
        compare(name, out, expected);
    };
    auto as_on_the_host = [&](const char *name, auto function) {
        check(name, [=](Item, int i) { return function(i); }, function);
    };

    as_on_the_host("math", [](int i) {
        float x = i * 0.37f, whole, cosine;
        int exponent;
        using sycl::access::address_space, sycl::access::decorated;
        auto own = [](auto *p) {
            return sycl::address_space_cast<address_space::private_space, decorated::no>(p);
        };
        float sum = sycl::frexp(x, own(&exponent)) + sycl::modf(x, own(&whole));
        sum += sycl::sincos(x, own(&cosine));
        return sum + exponent + whole + cosine + sycl::ldexp(x, 2) + sycl::pown(x, 2) +
               sycl::clamp(x, 1.0f, 9.0f) + sycl::isnan(x) + sycl::erf(double(x));
    });
    as_on_the_host("cmath", [](int i) {
        return std::pow(i + 0.5, 1.5) + std::tanh(i * 0.1f) + std::fmod(i, 2.5) + std::round(i * 0.3);
    });
    as_on_the_host("complex", [](int i) {
        std::complex<float> z(i, 2);
        return std::abs(z * z / std::complex<float>(1, 1)) + std::exp(z * 0.01f).real();
    });
    as_on_the_host("integers", [](int i) {
        uint64_t wide = i * 0x9E3779B97F4A7C15;
        return sycl::popcount(wide) + sycl::clz(unsigned(i)) + sycl::ctz(i + 1) + wide % 1000 +
               sycl::rotate(uint8_t(i), uint8_t(3)) + sycl::mul_hi(i, 1 << 30) + sycl::abs(5 - i) +
               std::max(i, 7) + (sycl::bit_cast<uint32_t>(float(i)) >> 20);
    });
    as_on_the_host("arrays", [](int i) {
        sycl::marray<float, 5> a{1, 2, 3, 4, 5};
        std::array<short, 7> b{};
        b[i % 7] = i;
        sycl::int3 v{i, 2, 3};
        sycl::uchar4 bytes = sycl::vec<int, 1>(i * 77777).as<sycl::uchar4>();
        return sycl::fmax(a * float(i), a)[i % 5] + b[3] + bytes.y() +
               sycl::length(sycl::cross(v.convert<float>(), sycl::float3(1, 0, 0)));
    });
    as_on_the_host("bfloat16", [](int i) { return float(oneapi::bfloat16(i * 1.37f)); });

    check("scans",
          [](Item item, int i) {
              auto group = item.get_group();
              return sycl::inclusive_scan_over_group(group, long(i), sycl::maximum<>()) +
                     sycl::reduce_over_group(group, i % GROUP < 3 ? 2.0f : 1.0f, sycl::multiplies<>()) +
                     sycl::reduce_over_group(group, uint8_t(i), sycl::bit_or<uint8_t>()) +
                     sycl::reduce_over_group(group, short(1), sycl::plus<short>()) +
                     sycl::any_of_group(group, i == 3);
          },
          [](int i) { return i + 8 + (i | 63) + GROUP + (i < GROUP); });
    check("joint",
          [=](Item item, int) {
              return sycl::joint_reduce(item.get_group(), numbers, numbers + N, sycl::plus<>());
          },
          [](int) { return N * (N + 1) / 2; });
    check("shuffles",
          [](Item item, int i) {
              sycl::sub_group lanes = item.get_sub_group();
              int lane = lanes.get_local_id(), last = lanes.get_local_range()[0] - 1;
              double next = sycl::shift_group_left(lanes, double(i), 1);
              sycl::int2 before = sycl::shift_group_right(lanes, sycl::int2(i, 1), 1);
              sycl::group_barrier(lanes);
              return (lane < last ? next : i + 1) + (lane ? before.x() : i - 1) +
                     sycl::permute_group_by_xor(lanes, i, 1) +
                     (oneapi::group_ballot(lanes, lane < 3).count() == 3);
          },
          [](int i) { return 2 * i + (i ^ 1) + 1; });
    check("local atomics",
          [](Item item, int i) {
              auto &cells = *oneapi::group_local_memory<int[2]>(item.get_group());
              sycl::atomic_ref<int, memory_order::acq_rel, memory_scope::work_group> most(cells[0]),
                  count(cells[1]);
              most.fetch_max(i);
              for (int seen = count.load(); !count.compare_exchange_weak(seen, seen + 2);) {}
              sycl::atomic_fence(memory_order::acq_rel, memory_scope::work_group);
              item.barrier();
              return cells[0] + cells[1];
          },
          [](int i) { return (i | 63) + 2 * GROUP; });
    check("async copy",
          [=](Item item, int i) {
              auto row = oneapi::group_local_memory_for_overwrite<int[GROUP]>(item.get_group());
              sycl::decorated_local_ptr<int> to(&row.get_decorated()[0][0]);
              auto from = sycl::address_space_cast<sycl::access::address_space::global_space,
                                                   sycl::access::decorated::yes>(numbers);
              item.wait_for(item.async_work_group_copy(to, from, GROUP));
              return to[i % GROUP];
          },
          [](int i) { return i % GROUP + 1; });

    struct Node { Node *next; int value; } *list = sycl::malloc_shared<Node>(3, q);
    list[0] = {list + 2, 1}, list[1] = {nullptr, 10}, list[2] = {list + 1, 100};
    check("pointers in memory",
          [=](Item, int i) {
              assert(list);
              for (Node *node = list; node; node = node->next) i += node->value;
              return i;
          },
          [](int i) { return i + 111; });

    q.single_task([] { table[2] = 42; }).wait();
    check("device_global", [](Item, int i) { return table[2] + i; }, [](int i) { return 42 + i; });

    q.submit([&](sycl::handler &h) {
        h.parallel_for_work_group(sycl::range<1>(2), sycl::range<1>(GROUP), [=](sycl::group<1> g) {
            int row[GROUP];
            g.parallel_for_work_item([&](sycl::h_item<1> it) { row[it.get_local_id(0)] = it.get_global_id(0); });
            g.parallel_for_work_item([&](sycl::h_item<1> it) {
                out[it.get_global_id(0)] = row[GROUP - 1 - it.get_local_id(0)];
            });
        });
    }).wait();
    compare("hierarchical", out, [](int i) { return i ^ 63; });

    {
        sycl::buffer<int, 3> cube(numbers, {2, 8, 8});
        q.submit([&](sycl::handler &h) {
            sycl::accessor inner(cube, h, sycl::range<3>(2, 4, 8), sycl::id<3>(0, 4, 0), sycl::read_only);
            sycl::stream log(256, 64, h);
            h.parallel_for(sycl::range<3>(4, 4, 8), [=](sycl::item<3> it) {
                out[it.get_linear_id()] = inner[it[0] % 2][it[1]][it[2]];
                if (it.get_linear_id() == 0) {
                    log << "stream " << 1.5f << ' ' << 42 << sycl::endl;
                    oneapi::experimental::printf("printf %d %.1f\n", 42, 1.5f);
                }
            });
        }).wait();
    }
    compare("ranged accessor", out, [](int i) { return i / 32 % 2 * 64 + 32 + i % 32 + 1; });

    sycl::free(out, q), sycl::free(numbers, q), sycl::free(list, q);
    return failures;
}
