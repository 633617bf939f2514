"""Reads the text of LLVM IR, as clang writes it for NVIDIA's GPUs before any pass has run.

listing    finds each definition, and splits its line into tokens
types      LLVM's types
debug      places, variables and the source's types, from the metadata
constants  constant values
bodies     a function's instructions
calls      what the functions that are only declared mean, with primitives
indices    recognises a thread's index in the whole grid
modules    functions and variables by name, and their links among units

Most of a module is headers, so nothing is parsed until a kernel needs it.
"""
