import importlib.util

import pytest

import simtlab
from simtlab.base.errors import Error
from simtlab.frontend.cuda.options import parse_arguments
from tests.support.cuda import require_cuda

require_cuda()


def error_of(source, language="cuda"):
    with pytest.raises(simtlab.CompileError) as caught:
        simtlab.compile(source, language=language)
    return caught.value


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("__global__ void k(int *a) { a[0] = b; }", "use of undeclared identifier 'b'"),
        ('__global__ void k(int *a) { asm("mov.u32 %0, 1;" : "=r"(*a)); }', "inline PTX"),
        ("#include <mma.h>", "tensor cores"),
        ("#include <cublas_v2.h>", "cuBLAS"),
        ("#include <thrust/sort.h>", "Thrust"),
        ("__global__ void k(cudaTextureObject_t image) {}", "texture"),
        ("__global__ void j() {} __global__ void k() { j<<<1, 1>>>(); }", "dynamic parallelism"),
        ("__global__ void k(int **a) { *a = new int; }", "malloc or new"),
        ("__global__ void k(int *a) { *a = __shfl_down(1, 1); }", "use __shfl_down_sync()"),
        ("__device__ int f(); __global__ void k(int *a) { *a = f(); }", "'f' is not defined"),
    ],
)
def test_an_error_names_its_cause_on_the_users_line(line, words):
    error = error_of(f"// first\n{line}\n")
    assert (error.file, error.line) == ("<source>", 2)
    assert words in error.message


def test_an_error_in_one_of_our_templates_is_on_the_users_line():
    error = error_of(
        "#include <cooperative_groups.h>\nusing namespace cooperative_groups;\n"
        "__global__ void k() { tiled_partition<3>(this_thread_block()); }"
    )
    assert (error.file, error.line) == ("<source>", 3)
    assert "power of two" in error.message


@pytest.mark.parametrize("start", ["", "#include <stdio.h>\n", "#include <cuda_runtime.h>\n"])
def test_cuda_given_as_opencl_says_so(start):
    assert "this is CUDA" in error_of(f"{start}__global__ void k(int *a) {{}}", "opencl").message


@pytest.mark.parametrize(
    "start", ["// Once a __global__ function\n", "#if 0\n#define KERNEL __global__\n#endif\n"]
)
def test_opencl_that_only_mentions_cuda_keeps_its_own_error(start):
    assert "'b'" in error_of(f"{start}int f() {{ return b; }}", "opencl").message


def test_without_the_compiler_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert str(error_of("")).endswith("pip install 'simtlab[cuda]'")


def test_a_makefiles_flags_are_understood():
    line = """
        -O3 -std c++14 -gencode arch=compute_80,code=sm_80 -arch=sm_75 a.cu -Xcompiler -Wall,-fPIC
        -Xptxas -v -I inc -Imore -DN=4 -D M -lcudart -lz b.o -o run --use_fast_math
    """
    options = parse_arguments(line.split())
    assert (options.inputs, options.output, options.libraries) == (["a.cu", "b.o"], "run", ["z"])
    assert options.host_flags == ["-Wall", "-fPIC"]
    assert options.for_device() == "-Iinc -Imore -DN=4 -DM -std=c++14 --use_fast_math"


@pytest.mark.parametrize(
    ("words", "cause"), [("--fast", "is unknown"), ("-o", "needs a value"), ("-ptx", "no PTX")]
)
def test_a_bad_flag_is_named(words, cause):
    with pytest.raises(Error, match=cause):
        parse_arguments(words.split())
