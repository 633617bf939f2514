// Launches oneDNN's resampling kernels without its library. Each line of standard input is a job:
//
//     forward|backward  nearest|linear  buffer|usm  RANK  INPUT-DIMS  OUTPUT-DIMS  INPUT  OUTPUT
//
// INPUT and OUTPUT are files of floats. A forward job ends with a leaky ReLU as its post-op.
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <sycl/sycl.hpp>

#include "xpu/sycl/types.hpp"

namespace dnn = dnnl::impl;
using dnn::xpu::sycl::memory_arg_t;
using Mode = sycl::access::mode;

// A tensor is either a buffer or USM. The kernels want an accessor in both cases.
struct Tensor {
    sycl::buffer<uint8_t> buffer{1};
    void *usm = nullptr;
};
static std::map<int, Tensor> tensors;

template <Mode mode> memory_arg_t<mode> argument(int which, sycl::handler &handler) {
    Tensor &tensor = tensors[which];
    sycl::accessor<uint8_t, 1, mode> accessor(tensor.buffer, handler);
    return {tensor.usm, accessor};
}

// The kernels' constructors find their memory through these two, which would call the library.
#undef CTX_IN_SYCL_KERNEL_MEMORY
#undef CTX_INOUT_SYCL_KERNEL_MEMORY
#define CTX_IN_SYCL_KERNEL_MEMORY(which) ::argument<Mode::read>(which, cgh)
#define CTX_INOUT_SYCL_KERNEL_MEMORY(which) ::argument<Mode::read_write>(which, cgh)

#include "resampling_kernels.hpp"

namespace kernels = dnn::gpu::generic::sycl;

// Reads the dimensions of a dense tensor of floats, and returns its size in bytes.
static size_t read_shape(dnn::xpu::sycl::md_t &shape, int rank) {
    shape.data_type_ = dnn::data_type::f32;
    shape.ndims_ = rank;
    for (int axis = 0; axis < rank; axis++) std::cin >> shape.dims_[axis];
    size_t count = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        shape.padded_dims_[axis] = shape.dims_[axis];
        shape.strides_[axis] = count;
        count *= shape.dims_[axis];
    }
    return count * sizeof(float);
}

static void launch(sycl::handler &handler, const kernels::sycl_resampling_conf_t &conf,
                   bool is_forward) {
    sycl::nd_range<1> range(conf.n_thr, conf.wg_size);
    if (is_forward) {
        dnn::exec_ctx_t context(nullptr);
        handler.parallel_for(range, kernels::resampling_kernel_fwd_vec_t(conf, handler, context));
        return;
    }
    auto from = argument<Mode::read>(DNNL_ARG_SRC, handler);
    auto to = argument<Mode::write>(DNNL_ARG_DST, handler);
    if (conf.alg == dnn::alg_kind::resampling_nearest)
        handler.parallel_for(range, kernels::resampling_kernel_bwd_vec_t(conf, from, to));
    else
        handler.parallel_for(range, kernels::resampling_kernel_bwd_vec1_t(conf, from, to));
}

int main() {
    sycl::queue queue;
    std::string direction, method, memory, input_path, output_path;
    int rank;
    while (std::cin >> direction >> method >> memory >> rank) {
        bool is_forward = direction == "forward";
        kernels::sycl_resampling_conf_t conf{};
        std::vector<char> input(read_shape(is_forward ? conf.src_md : conf.diff_dst_md, rank));
        std::vector<char> output(read_shape(is_forward ? conf.dst_md : conf.diff_src_md, rank));
        std::cin >> input_path >> output_path;
        std::ifstream(input_path, std::ios::binary).read(input.data(), input.size());

        conf.alg = method == "nearest" ? dnn::alg_kind::resampling_nearest
                                       : dnn::alg_kind::resampling_linear;
        conf.wg_size = 32;
        conf.n_thr = 64;
        conf.post_ops.n_post_ops_ = 1;
        conf.post_ops.ops_[0].kind_ = dnn::primitive_kind::eltwise;
        conf.post_ops.ops_[0].eltwise_ = {dnn::alg_kind::eltwise_relu, 0.25f, 0, 1};

        Tensor &from = tensors[DNNL_ARG_SRC], &to = tensors[DNNL_ARG_DST];
        if (memory == "usm") {
            from.usm = sycl::malloc_device(input.size(), queue);
            to.usm = sycl::malloc_device(output.size(), queue);
            queue.memcpy(from.usm, input.data(), input.size()).wait();
        } else {
            from.buffer = {reinterpret_cast<uint8_t *>(input.data()), input.size()};
            to.buffer = {reinterpret_cast<uint8_t *>(output.data()), output.size()};
        }
        queue.submit([&](sycl::handler &handler) { launch(handler, conf, is_forward); }).wait();
        if (memory == "usm") {
            queue.memcpy(output.data(), to.usm, output.size()).wait();
            sycl::free(from.usm, queue);
            sycl::free(to.usm, queue);
        }
        tensors.clear();  // A buffer writes back as it ends.
        std::ofstream(output_path, std::ios::binary).write(output.data(), output.size());
    }
}
