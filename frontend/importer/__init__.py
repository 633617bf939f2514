"""Lowers code that another compiler has made: SPIR-V, and CUDA's LLVM IR."""
