"""The debugger on CUDA. Expected values are worked out from the source."""

import numpy as np
import pytest

import simtlab
from tests.support.cuda import require_cuda
from tests.support.outside import shared_path

SOURCE = """#define TILE 4
__constant__ int taps[2];
struct Base { int k[2]; };
struct Scale : Base {
    float x;
    __device__ float twice() const {
        return 2 * x;
    }
};
template <class T> __global__ void k(const T *in, T *out) {
    __shared__ T tile[TILE][TILE];
    extern __shared__ int scratch[];
    int local = threadIdx.x, i = blockIdx.x * blockDim.x + local;
    Scale scale{{{3, 4}}, 1.5f};
    tile[local / TILE][local % TILE] = in[i];
    scratch[local] = taps[1];
    __syncthreads();
    out[i] = tile[0][1] + scale.twice() + scratch[0];
}
"""


@pytest.fixture(scope="module")
def debugger():
    require_cuda()
    arrays = np.arange(32, dtype=np.float32), np.zeros(32, np.float32)
    program = simtlab.compile(SOURCE, language="cuda")
    return program.debug("k<float>", 32, 16, arrays, shared_bytes=64, symbols={"taps": [5, 7]})


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("threadIdx.x + TILE * blockIdx.x + gridDim.x", 3 + 4 + 2),
        ("local + in[i]", 3 + 19),
        ("tile[1]", [20, 21, 22, 23]),
        ("scale.k[1] * scale.x", 6),
        ("scratch[2] + taps[0]", 12),
    ],
)
def test_expressions(debugger, expression, value):
    assert "thread 3 of block 1" in debugger.execute("tbreak 18 if i == 19\nrun")
    assert debugger.evaluate(expression) == value


def test_a_member_function_and_the_end(debugger):
    debugger.execute("tbreak twice\nrun")
    assert debugger.evaluate("x + k[0]") == 4.5
    assert "no findings" in debugger.execute("continue")
    assert debugger.evaluate("out[15]@2") == [1 + 3 + 7, 17 + 3 + 7]


def test_a_launch_file_in_cudas_terms():
    require_cuda()
    file = simtlab.load_launch(shared_path("new_cases/cuda_scaled_window.json"))
    assert file.run().passed
    assert file.debug().execute("run") == "The launch has ended, with no findings.\n"
