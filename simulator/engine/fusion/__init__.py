"""Compiles the hottest straight-line code of a kernel, so that it runs as one call.

A *run* is some consecutive instructions of a block. Its *fused* code does just what their handlers
would, from the same table of operations, and writes the same log. It is quicker because it takes a
few lanes at a time through the whole run, with their values in the CPU's own registers.

runs.py describes runs, and tiering.py says when to compile one. generate.py does so, with slices.py
and accesses.py. calls.py is how the warp loop and fused code call each other.
"""
