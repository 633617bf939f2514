"""A host with a silenced finding and a warning."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void hushed(global int *a) { a[4] = 1; } // simtlab: ignore out-of-bounds
kernel void wraps(global int *a) { a[1] = a[0] + 1; }
"""
context = cl.create_some_context(interactive=False)
queue, program = cl.CommandQueue(context), cl.Program(context, SOURCE).build()
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.int32([2**31 - 1, 0, 0, 0]))
for kernel in program.all_kernels():
    kernel(queue, (1,), None, buffer)
