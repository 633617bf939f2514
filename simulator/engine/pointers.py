"""A pointer is a 16-bit tag, which names its allocation, above a 48-bit offset.

So an overrun into a neighbouring buffer is still caught, even after the pointer was stored or cast.
The offset is biased, so that a pointer just before its allocation still compares below it.
"""

from simtlab.simulator.native import native

OFFSET_BITS = 48
OFFSET_MASK = (1 << OFFSET_BITS) - 1
OFFSET_BIAS = 1 << (OFFSET_BITS - 1)
TAGS = 1 << 16
MOST_ALLOCATIONS = TAGS // 2

# Tags are scattered by the golden ratio. An absurd index that carries out of the offset then gives
# a wild pointer, rather than one into the next allocation.
TAG_TO_NUMBER = 0x9E37
NUMBER_TO_TAG = pow(TAG_TO_NUMBER, -1, TAGS)

# The unused addresses on each side of an allocation that still count as its own
ADDRESS_GUARD = 1 << 14


@native
def make_pointer(allocation: int, offset: int) -> int:
    signed_tag = (allocation * NUMBER_TO_TAG + TAGS // 2 & TAGS - 1) - TAGS // 2
    return (signed_tag << OFFSET_BITS) + OFFSET_BIAS + offset


@native
def allocation_of(pointer: int, allocation_count: int) -> int:
    """0 for a null or wild pointer."""
    number = (pointer >> OFFSET_BITS) * TAG_TO_NUMBER & TAGS - 1
    return number if number < allocation_count else 0


@native
def offset_of(pointer: int) -> int:
    return (pointer & OFFSET_MASK) - OFFSET_BIAS
