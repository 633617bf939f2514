"""A *stamp* is a cycle and the *blame* for it, a pc and a Cause, packed into one integer.

The cycle is in the high bits, so the `max` of two stamps is the later one with its reason. That is
how every wait in the model knows what it is waiting for.
"""

from simtlab.simulator.native import Integers, bit_fields, native, pack, unpack
from simtlab.simulator.timing.records import Cause

MOST_PCS = 1 << 20
MOST_CYCLES = 1 << 37
CAUSE, PC, CYCLE = bit_fields(Cause, MOST_PCS, 4 * MOST_CYCLES)  # With room for NEVER
BLAME_BITS = CYCLE.shift
BLAME_MASK = (1 << BLAME_BITS) - 1
NEVER = 2 * MOST_CYCLES << BLAME_BITS


@native
def blame(pc: int, cause: Cause) -> int:
    return with_cause(pc, cause.value)


@native
def with_cause(pc: int, cause: int) -> int:
    return pack(PC, pc) | pack(CAUSE, cause)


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


def cycles_of(moments: Integers) -> Integers:
    """For Python only."""
    return moments >> BLAME_BITS


@native
def pc_of(moment: int) -> int:
    return unpack(PC, moment)


@native
def cause_of(moment: int) -> int:
    return unpack(CAUSE, moment)
