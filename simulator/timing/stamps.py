"""A *stamp* is a cycle and the *blame* for it, a pc and a Cause, packed into one integer.

The cycle is in the high bits, so the `max` of two stamps is the later one with its reason. That is
how every wait in the model knows what it is waiting for.
"""

from simtlab.simulator.native import native
from simtlab.simulator.timing.records import Cause

CAUSE_BITS = 4
BLAME_BITS = 24
BLAME_MASK = (1 << BLAME_BITS) - 1
MOST_PCS = 1 << (BLAME_BITS - CAUSE_BITS)
MOST_CYCLES = 1 << 37
NEVER = 2 * MOST_CYCLES << BLAME_BITS


@native
def blame(pc: int, cause: Cause) -> int:
    return int(pc) << CAUSE_BITS | cause.value


@native
def stamp(cycle: int, reason: int) -> int:
    """`reason` is a blame, or a stamp whose blame is taken over."""
    return cycle << BLAME_BITS | reason & BLAME_MASK


@native
def delayed(moment: int, cycles: int) -> int:
    return moment + (cycles << BLAME_BITS)


@native
def cycle_of(moment: int) -> int:
    return moment >> BLAME_BITS


@native
def pc_of(moment: int) -> int:
    return (moment & BLAME_MASK) >> CAUSE_BITS


@native
def cause_of(moment: int) -> int:
    return moment & (1 << CAUSE_BITS) - 1
