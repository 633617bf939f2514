"""CUDA C++, by way of clang's LLVM IR and the importer.

options      nvcc's flags
toolchain    finds clang and a C++ library, and runs them
diagnostics  clang's errors, and the parts of CUDA that are refused by name
include/     CUDA's headers
units        a file's device code, as LLVM IR with the user's sources
llvm/        reads that into the importer's form
barriers     which threads each __syncthreads() waits for
templates    finds a kernel by the name that a user types
pipeline     from source, or from a program's units, to IR
"""
