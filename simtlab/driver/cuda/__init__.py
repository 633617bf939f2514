"""simtlab as CUDA's runtime, on the same model of memory, order and reporting as OpenCL's.

building   compiles and links a program, as nvcc does
runtime.c  is linked into each program, and forwards its calls
calls      from machine words to typed arguments, and from exceptions to error codes
process    a program's streams and events, and what it has been told
code       its kernels and variables
dispatch   serves a call, by way of: device, memory, copies, streams and kernels
"""
