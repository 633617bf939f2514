"""Runs a job on Oclgrind or PoCL, on one thread, in a process of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.jobs import PEER_JOBS

OCLGRIND_DRIVER = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
POCL_DRIVER = "/etc/OpenCL/vendors/pocl.icd"
OCLGRIND = {"OCL_ICD_VENDORS": OCLGRIND_DRIVER, "OCLGRIND_NUM_THREADS": "1"}
PEERS = {
    "Oclgrind": OCLGRIND,
    "Oclgrind races": OCLGRIND | {"OCLGRIND_DATA_RACES": "1"},
    "PoCL": {"OCL_ICD_VENDORS": POCL_DRIVER, "POCL_DEVICES": "basic"},
}


def peer_seconds(peer, job):
    """CPU time of the job's kernels, without compiling or copying."""
    driver = PEERS[peer]["OCL_ICD_VENDORS"]
    if not Path(driver).exists():
        sys.exit(f"{driver} is missing: install Debian's oclgrind and pocl-opencl-icd")
    finished = subprocess.run(
        [sys.executable, "-m", __name__, peer, job],
        env=os.environ | PEERS[peer] | {"PYOPENCL_NO_CACHE": "1"},
        capture_output=True,
        text=True,
    )
    if finished.returncode:
        sys.exit(f"{peer} failed on {job}:\n{finished.stderr[-2000:]}")
    return float(finished.stdout)


def _measure(workload, context):
    import pyopencl as cl

    queue = cl.CommandQueue(context)
    source = workload.source.read_text().replace("\N{NO-BREAK SPACE}", " ")
    program = cl.Program(context, source).build(workload.options)
    arrays = {id(a): a for call in workload.calls for a in call.args if isinstance(a, np.ndarray)}
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = {key: cl.Buffer(context, flags, hostbuf=array) for key, array in arrays.items()}
    kernels = [cl.Kernel(program, call.kernel) for call in workload.calls]
    for kernel, call in zip(kernels, workload.calls, strict=True):
        kernel.set_args(*(buffers.get(id(argument), argument) for argument in call.args))

    start = time.process_time()
    for kernel, call in zip(kernels, workload.calls, strict=True):
        cl.enqueue_nd_range_kernel(queue, kernel, call.global_size, call.local_size)
    queue.finish()
    seconds = time.process_time() - start

    for key, array in arrays.items():
        cl.enqueue_copy(queue, array, buffers[key])
    workload.verify()
    return seconds


def _main(peer, job):
    import pyopencl as cl

    (platform,) = cl.get_platforms()
    context = cl.Context(platform.get_devices())
    # PoCL compiles a kernel when it is first launched.
    print(min(_measure(PEER_JOBS[job](), context) for _ in range(3 if peer == "PoCL" else 1)))


if __name__ == "__main__":
    _main(*sys.argv[1:])
