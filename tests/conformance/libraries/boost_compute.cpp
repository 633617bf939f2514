// Boost.Compute's algorithms, each against the standard library's.
#define CL_TARGET_OPENCL_VERSION 300
#include <algorithm>
#include <boost/compute.hpp>
#include <cassert>
#include <numeric>

namespace bc = boost::compute;
using bc::lambda::_1;
using Ints = std::vector<int>;

static Ints fetch(bc::vector<int>::iterator first, bc::vector<int>::iterator last) {
    Ints values(last - first);
    bc::copy(first, last, values.begin());
    return values;
}

#define ALL(v) v.begin(), v.end()

static void run(size_t size) {
    Ints host(size), expected(size);
    for (int &value : host) value = rand() % 200 - 100;
    bc::vector<int> in(ALL(host)), out(size), both(2 * size);
    auto is_positive = [](int value) { return value > 0; };

    assert(bc::accumulate(ALL(in), 0) == std::accumulate(ALL(host), 0));
    assert(bc::count_if(ALL(in), _1 > 0) == std::count_if(ALL(host), is_positive));
    assert(*bc::min_element(ALL(in)) == *std::min_element(ALL(host)));
    assert(bc::find(ALL(in), host[9]) - in.begin() == std::find(ALL(host), host[9]) - host.begin());
    assert(bc::inner_product(ALL(in), in.begin(), 0) ==
           std::inner_product(ALL(host), host.begin(), 0));
    bc::inclusive_scan(ALL(in), out.begin());
    std::partial_sum(ALL(host), expected.begin());
    assert(fetch(ALL(out)) == expected);
    bc::adjacent_difference(ALL(in), out.begin());
    std::adjacent_difference(ALL(host), expected.begin());
    assert(fetch(ALL(out)) == expected);
    Ints kept;
    std::copy_if(ALL(host), std::back_inserter(kept), is_positive);
    assert(fetch(out.begin(), bc::copy_if(ALL(in), out.begin(), _1 > 0)) == kept);
    bc::stable_partition(ALL(in), _1 > 0);
    std::stable_partition(ALL(host), is_positive);
    bc::reverse(ALL(in));
    std::reverse(ALL(host));
    assert(fetch(ALL(in)) == host);

    bc::copy(ALL(in), out.begin());
    BOOST_COMPUTE_FUNCTION(bool, precedes, (int a, int b), { return a < b; });
    bc::stable_sort(ALL(out), precedes);
    bc::sort(ALL(in));
    std::sort(ALL(host));
    assert(fetch(ALL(in)) == host && fetch(ALL(out)) == host);
    Ints merged(2 * size);
    std::merge(ALL(host), ALL(host), merged.begin());
    bc::merge(ALL(in), ALL(out), both.begin());
    assert(fetch(ALL(both)) == merged);
    assert(fetch(both.begin(), bc::set_union(ALL(in), ALL(out), both.begin())) == host);
    bc::vector<int> keys(size), sums(size);
    auto ends = bc::reduce_by_key(ALL(in), out.begin(), keys.begin(), sums.begin());
    assert(bc::accumulate(sums.begin(), ends.second, 0) == std::accumulate(ALL(host), 0));
    host.erase(std::unique(ALL(host)), host.end());
    assert(fetch(in.begin(), bc::unique(ALL(in))) == host);
}

int main() {
    for (size_t size : {20, 1000, 5003}) run(size);
}
