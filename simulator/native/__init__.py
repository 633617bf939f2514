"""Turns the simulator's hot loops, written in plain Python, into cached machine code.

A native function is marked `@native` and keeps to what numba can compile without its runtime:
it allocates nothing and raises nothing. Its data is one *state*, a NamedTuple of contiguous numpy
arrays, ints, floats and further such tuples. An `Entry` binds one function to one state.

With SIMTLAB_UNCOMPILED=1 the same functions run as Python, where pdb and coverage can see them.
"""

from simtlab.simulator.native.entry import Entry, Hook, call_hook
from simtlab.simulator.native.marks import native

__all__ = ["Entry", "Hook", "call_hook", "native"]
