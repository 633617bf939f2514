"""Fill in the measurements of launches.json on an NVIDIA GPU that has CuPy and Nsight Compute.

    python measure.py > new.json

Nsight Compute does not profile OpenCL, so the kernels are compiled as CUDA. Each figure is the
median of three runs with flushed caches.
"""

import csv
import json
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
RUNS = 3
AS_CUDA = """
#define kernel extern "C" __global__

#define local __shared__
#define barrier(flags) __syncthreads()
#define pick(v, d) ((d) ? v.y : v.x)
#define get_local_id(d) pick(threadIdx, d)
#define get_group_id(d) pick(blockIdx, d)
#define get_local_size(d) pick(blockDim, d)
#define get_global_size(d) (pick(blockDim, d) * pick(gridDim, d))
#define get_global_id(d) (pick(blockIdx, d) * pick(blockDim, d) + pick(threadIdx, d))
#define atomic_add atomicAdd
#define atomic_xchg atomicExch
typedef unsigned uint;
"""


def launch_all(rows):
    import cupy
    import numpy as np

    for row in rows:
        # A macro named `global` would break the definition of __global__.
        text = (HERE / row["source"]).read_text().replace("global ", "")
        function = cupy.RawKernel(AS_CUDA + text, row["kernel"])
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


def profile(rows):
    command = ["ncu", "--csv", "--print-units", "base", "--clock-control", "none"]
    command += ["--metrics", "gpc__cycles_elapsed.max,smsp__inst_executed.sum"]
    command += [sys.executable, __file__, "--launch"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    table = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
    values = [int(record["Metric Value"].replace(",", "")) for record in table]
    cycles, instructions = values[::2], values[1::2]
    assert len(cycles) == RUNS * len(rows), output
    for index, row in enumerate(rows):
        row["cycles"] = statistics.median(cycles[RUNS * index : RUNS * (index + 1)])
        row["warp_instructions"] = instructions[RUNS * index]
    print("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]")


if __name__ == "__main__":
    launches = json.loads((HERE / "launches.json").read_text())
    (launch_all if "--launch" in sys.argv else profile)(launches)
