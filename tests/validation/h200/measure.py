"""Fill in the measurements of a list of launches, on a GPU with nvcc, CuPy and Nsight Compute.

    python measure.py launches.json > new.json

Nsight Compute does not profile OpenCL, so the kernels are compiled as CUDA. Each figure is the
median of three runs with flushed caches.
"""

import csv
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RUNS = 3
METRICS = {
    "gpc__cycles_elapsed.max": "cycles",
    "smsp__inst_executed.sum": "warp_instructions",
    "launch__registers_per_thread": "registers",
    "smsp__inst_executed_op_shared_ld.sum": "local_load_instructions",
    "smsp__inst_executed_op_global_ld.sum": "global_load_instructions",
    "smsp__inst_executed_op_local_ld.sum": "stack_load_instructions",
}
AS_CUDA = """
#define kernel extern "C" __global__
#define local __shared__
#define constant __constant__
#define restrict __restrict__
#define barrier(flags) __syncthreads()
#define pick(v, d) ((d) == 2 ? v.z : (d) ? v.y : v.x)
#define get_local_id(d) pick(threadIdx, d)
#define get_group_id(d) pick(blockIdx, d)
#define get_local_size(d) pick(blockDim, d)
#define get_global_size(d) (pick(blockDim, d) * pick(gridDim, d))
#define get_global_id(d) (pick(blockIdx, d) * pick(blockDim, d) + pick(threadIdx, d))
#define atomic_add atomicAdd
#define atomic_xchg atomicExch
#define NATIVE(name, op) __device__ inline float name(float x) { \\
    asm(op ".approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
NATIVE(native_rsqrt, "rsqrt") NATIVE(native_recip, "rcp")
NATIVE(native_exp2, "ex2") NATIVE(native_log2, "lg2")
#define native_exp(x) native_exp2((x) * 1.442695f)
#define native_log(x) (native_log2(x) * 0.6931472f)
#define native_divide(a, b) ((a) * native_recip(b))
typedef unsigned uint;
typedef unsigned long ulong;
"""


def build(row, folder, binary):
    # Macros go after nvcc's own headers, and one named `global` would still break __global__.
    macros = [each[2:].split("=", 1) for each in shlex.split(row.get("options", ""))]
    text = AS_CUDA + "".join(f"#define {name} {value}\n" for name, value in macros)
    source = binary.with_suffix(".cu")
    source.write_text(text + (folder / row["source"]).read_text().replace("global ", ""))
    subprocess.run(["nvcc", "-w", "-O3", "-arch=sm_90", "-cubin", "-o", binary, source], check=True)


def launch_all(rows, binaries):
    import cupy
    import numpy as np

    for index, row in enumerate(rows):
        function = cupy.RawModule(path=f"{binaries}/{index}.cubin").get_function(row["kernel"])
        args = [
            cupy.asarray(np.zeros(arg["count"], arg["dtype"]))
            if "count" in arg
            else np.dtype(arg["dtype"]).type(arg["value"])
            for arg in row["args"]
        ]
        groups = tuple(all_ // one for all_, one in zip(row["global"], row["local"], strict=True))
        for _ in range(RUNS):
            function(groups, tuple(row["local"]), args)
        cupy.cuda.Device().synchronize()


def profile(rows, path):
    with tempfile.TemporaryDirectory() as binaries, ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda n: build(rows[n], path.parent, Path(binaries, f"{n}.cubin")),
                range(len(rows)),
            )
        )
        command = ["ncu", "--csv", "--print-units", "base", "--clock-control", "none"]
        command += ["--metrics", ",".join(METRICS), sys.executable, __file__, path, binaries]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    table = list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))
    for metric, key in METRICS.items():
        values = [
            int(n["Metric Value"].replace(",", "")) for n in table if n["Metric Name"] == metric
        ]
        assert len(values) == RUNS * len(rows), output
        for index, row in enumerate(rows):
            row[key] = statistics.median(values[RUNS * index : RUNS * (index + 1)])
    print("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]")


if __name__ == "__main__":
    listed = Path(sys.argv[1])
    if len(sys.argv) > 2:
        launch_all(json.loads(listed.read_text()), sys.argv[2])
    else:
        profile(json.loads(listed.read_text()), listed)
