"""A pointer is its allocation's number above a 48-bit offset, so it can never reach another.

The offset is biased, so that a pointer just before its allocation still compares below it.
"""

from simtlab.simulator.native import native

OFFSET_BITS = 48
OFFSET_MASK = (1 << OFFSET_BITS) - 1
OFFSET_BIAS = 1 << (OFFSET_BITS - 1)
MOST_ALLOCATIONS = 1 << 15

# On 32-bit machines, the unused addresses on each side of an allocation that still count as its own
ADDRESS_GUARD = 1 << 14


@native
def make_pointer(allocation: int, offset: int) -> int:
    return (allocation << OFFSET_BITS) + OFFSET_BIAS + offset


@native
def allocation_of(pointer: int, allocation_count: int) -> int:
    """0 for a null or wild pointer."""
    number = pointer >> OFFSET_BITS
    return number if 0 < number < allocation_count else 0


@native
def offset_of(pointer: int) -> int:
    return (pointer & OFFSET_MASK) - OFFSET_BIAS
