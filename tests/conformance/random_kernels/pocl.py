"""The reference results, from PoCL."""

import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context

import pyopencl as cl

from tests.conformance.random_kernels.kernels import RESULTS

PATIENCE = 60  # Seconds for one kernel


def devices():
    try:
        platforms = [each for each in cl.get_platforms() if "Portable Computing" in each.name]
    except cl.Error:
        return []
    return platforms[0].get_devices() if platforms else []


def reference_results(kernels):
    """Each kernel's results, or None if PoCL crashes or hangs. So it gets its own process."""
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as worker:
            return worker.submit(_build_and_run, kernels).result()
    except BrokenProcessPool:
        return [None] if len(kernels) == 1 else [reference_results([x])[0] for x in kernels]


def _build_and_run(kernels):
    queue = cl.CommandQueue(cl.Context(devices()))
    source = "".join(kernel.source for kernel in kernels)
    # Unoptimised, since nearly all of the time goes to compiling
    program = cl.Program(queue.context, source).build(
        "-w -cl-opt-disable -cl-std=CL3.0", cache_dir=False
    )
    return [_run(queue, program, kernel) for kernel in kernels]


def _run(queue, program, kernel):
    signal.alarm(PATIENCE)  # It ends the process.
    flags = cl.mem_flags.COPY_HOST_PTR
    arguments = kernel.arguments()
    buffers = [cl.Buffer(queue.context, flags, hostbuf=x) if x.ndim else x for x in arguments]
    cl.Kernel(program, kernel.name)(queue, kernel.global_size, kernel.local_size, *buffers)
    for array, buffer in zip(arguments[RESULTS], buffers[RESULTS], strict=True):
        cl.enqueue_copy(queue, array, buffer)
    return arguments[RESULTS]
