"""Prints the nanoseconds that event profiling gives for one launch."""

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(512, np.int32))
program = cl.Program(context, "kernel void bump(global int *a) { a[get_global_id(0)]++; }").build()
profile = program.bump(queue, (512,), (64,), buffer).profile
print(profile.end - profile.start)
