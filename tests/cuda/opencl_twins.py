"""The modelled cycles of kernels in OpenCL C, and of the same text compiled as CUDA.

python -m tests.cuda.opencl_twins
"""

import functools
import json
from pathlib import Path

import numpy as np

import simtlab
from tests.validation.h200 import measure

FOLDER = Path(measure.__file__).parent


@functools.cache
def programs(source):
    text = (FOLDER / source).read_text()
    as_cuda = simtlab.compile(measure.AS_CUDA + text.replace("global ", ""), language="cuda")
    return simtlab.compile(text, machine="hopper"), as_cuda


def launches():
    """The first of each textbook kernel."""
    rows = json.loads((FOLDER / "launches.json").read_text())
    return {row["kernel"]: row for row in reversed(rows) if row["source"] != "probes.cl"}


def difference(row):
    def cycles(program):
        args = [
            np.zeros(arg["count"], arg["dtype"]) if "count" in arg else arg["value"]
            for arg in row["args"]
        ]
        return program.run(row["kernel"], row["global"], row["local"], args, check=False).cycles

    in_opencl, in_cuda = map(cycles, programs(row["source"]))
    return in_cuda / in_opencl - 1


if __name__ == "__main__":
    for name, row in launches().items():
        print(f"{name:28}{difference(row):+.1%}", flush=True)
