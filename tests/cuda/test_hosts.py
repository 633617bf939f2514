"""Building programs as a course does, and the mistakes that their host code makes."""

import subprocess

import pytest

from simtlab.cli import main
from tests.support.command_line import SIMTLAB, run_command
from tests.support.cuda import require_cuda, run_program
from tests.support.outside import program_path

require_cuda()

PROJECT = {
    "Makefile": """
NVCC = nvcc
FLAGS = -O2 -arch=sm_70 -Iinclude -Xcompiler -Wall
prog: main.o kernel.o scale.o
\t$(NVCC) $(FLAGS) $^ -o $@ -L/nowhere/lib64 -lcudart
%.o: %.cu
\t$(NVCC) $(FLAGS) -MMD -dc $< -o $@
main.o: main.cpp
\t$(NVCC) $(FLAGS) -c $<
""",
    "include/api.h": "#include <vector>\nvoid scale_all(std::vector<int> &values);\n",
    "main.cpp": """#include <iostream>
#include "api.h"
int main() { std::vector<int> v{1, 2, 3}; scale_all(v); std::cout << v[2] << std::endl; }
""",
    "scale.cu": "__constant__ int times;\n__device__ int scale(int x) { return x * times; }\n",
    "kernel.cu": """#include "api.h"
__device__ int scale(int);
extern __constant__ int times;
static __global__ void apply(int *v) { v[threadIdx.x] = scale(v[threadIdx.x]); }
void scale_all(std::vector<int> &values) {
    int *d, bytes = values.size() * sizeof(int), seven = 7;
    cudaMemcpyToSymbol(times, &seven, sizeof seven);
    cudaMalloc(&d, bytes);
    cudaMemcpy(d, values.data(), bytes, cudaMemcpyHostToDevice);
    apply<<<1, values.size()>>>(d);
    cudaMemcpy(values.data(), d, bytes, cudaMemcpyDeviceToHost);
}
""",
}


def test_a_makefile_builds_several_files(tmp_path):
    (tmp_path / "include").mkdir()
    for name, text in PROJECT.items():
        (tmp_path / name).write_text(text)
    make = [program_path("make"), f"NVCC={' '.join(SIMTLAB)} nvcc"]
    subprocess.run(make, cwd=tmp_path, check=True)
    assert run_program(tmp_path / "prog")[:2] == (0, "21\n")
    assert (tmp_path / "kernel.d").read_text().replace("\\", "").split() == [
        *("kernel.o:", "kernel.cu", "include/api.h")
    ]
    alone = subprocess.run([tmp_path / "prog"], capture_output=True, text=True)
    assert alone.returncode == 2
    assert "run it with: simtlab exec --" in alone.stderr


def test_exec_builds_a_source_in_any_encoding_and_passes_its_arguments(tmp_path):
    source = tmp_path / "my homework.cu"
    text = 'int main(int, char **words) { printf("%s é %d", words[1], N); return 5; }\r\n'
    source.write_text(text, encoding="utf-16")
    command = [*SIMTLAB, "exec", "--nvcc=-DN=3", "--", source, "-x"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (5, "-x é 3")


def test_the_output_never_replaces_a_source(tmp_path, capsys):
    (source := tmp_path / "a.cu").write_text("int main() {}")
    assert run_command(capsys, "nvcc", source, "-o", source).status == 2
    assert source.read_text() == "int main() {}"


MISTAKES = """
__global__ void fill(int *out, int value) { out[threadIdx.x] = value; }
__global__ void greet() { printf("device\\n"); }
__global__ void positive(int x) { assert(x > 0); }

int main() {
    int *device, *managed, *pinned, pageable[4] = {};
    cudaMalloc(&device, 16), cudaMallocManaged(&managed, 16), cudaMallocHost(&pinned, 16);
    cudaStream_t one, other;
    cudaStreamCreate(&one), cudaStreamCreate(&other);
    auto is = [](const char *name) { return !strcmp(getenv("CASE"), name); };
    if (is("two streams") || is("default stream")) {
        fill<<<1, 4, 0, one>>>(device, 1);
        cudaMemcpyAsync(pinned, device, 16, cudaMemcpyDeviceToHost, is("two streams") ? other : 0);
        cudaDeviceSynchronize();
        printf("%d", pinned[3]);
    } else if (is("no wait")) {
        managed[0] = 1;
        fill<<<1, 4>>>(managed, 2);
        printf("%d", managed[0]);
        cudaDeviceSynchronize();
        printf("%d", managed[0]);
    } else if (is("print")) {
        greet<<<1, 1>>>();
        printf("host\\n");
        cudaDeviceSynchronize();
        greet<<<1, 1>>>();
    } else if (is("assert")) {
        positive<<<1, 1>>>(0);
        printf("%d ", cudaGetLastError());
        printf("%d ", cudaDeviceSynchronize());
        printf("%d ", cudaMalloc(&device, 4));
        cudaDeviceReset(), cudaGetLastError();
        printf("%d", cudaMalloc(&device, 4));
    } else if (is("registered")) {
        cudaHostRegister(pageable, 16, cudaHostRegisterMapped);
        cudaHostGetDevicePointer(&device, pageable, 0);
        fill<<<1, 4>>>(device, 9);
        cudaDeviceSynchronize();
        printf("%d %d", pageable[3], cudaHostUnregister(pageable));
    } else if (is("events")) {
        cudaEvent_t start, end;
        float milliseconds;
        cudaEventCreate(&start), cudaEventCreate(&end);
        cudaEventRecord(start), fill<<<1, 4>>>(device, 1), cudaEventRecord(end);
        cudaEventSynchronize(end), cudaEventElapsedTime(&milliseconds, start, end);
        printf("%g", milliseconds);
    } else if (is("dereference")) {
        printf("%d", *(volatile int *)device);
    }
}
"""


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    (folder / "mistakes.cu").write_text(MISTAKES)
    assert main(["nvcc", str(folder / "mistakes.cu"), "-o", str(folder / "mistakes")]) == 0

    def run(name, *options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CASE", name)
            return run_program(folder / "mistakes", *options)

    return run


def test_two_streams_race_but_the_default_stream_waits(case):
    racy = case("two streams")
    assert racy.status == 1
    assert "host-race" in racy.err
    assert "on another stream" in racy.err
    assert case("default stream")[:2] == (0, "1")


def test_managed_memory_changes_when_the_host_waits(case):
    assert case("no wait").out == "12"


def test_a_kernels_output_comes_when_the_host_waits(case):
    run = case("print")
    assert run.out == "host\ndevice\n"
    assert "call cudaDeviceSynchronize()" in run.err


def test_a_failed_assertion_fails_every_call_until_a_reset(case):
    run = case("assert")
    assert (run.out, run.findings) == ("0 710 710 0", {("assertion", 4)})
    assert "x > 0" in run.err


def test_a_kernel_can_use_registered_memory(case):
    assert case("registered")[:2] == (0, "9 0")


def test_events_give_modelled_time(case):
    run = case("events", "--timing")
    assert float(run.out) == pytest.approx(run.outcomes[0].timing.cycles / 1.98e6, rel=0.01)
    assert "Event times are modelled" in run.err


def test_a_host_that_uses_a_device_pointer_is_told(case):
    run = case("dereference")
    assert run.status == 128 + 11
    assert "the host used device memory" in run.err
