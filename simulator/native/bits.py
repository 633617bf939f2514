"""Several numbers packed into one integer, each in a field that is wide enough for it."""

from enum import IntEnum
from typing import NamedTuple

from simtlab.simulator.native.marks import native
from simtlab.simulator.native.primitives import expect_below


class BitField(NamedTuple):
    shift: int
    limit: int  # It holds 0 to limit - 1. Python checks a launch's sizes against this.


def bit_fields(*contents: int | type[IntEnum], word_bits: int = 63) -> list[BitField]:
    """Fields from the lowest bit up. Each holds an enum's members, or the numbers below a limit."""
    fields, shift = [], 0
    for content in contents:
        bits = (content - 1 if isinstance(content, int) else max(content)).bit_length()
        fields.append(BitField(shift, 1 << bits))
        shift += bits
    if shift > word_bits:
        raise OverflowError(f"these fields take {shift} bits, and the word has {word_bits}")
    return fields


@native
def pack(field: BitField, value: int) -> int:
    """`value` in its place, to be joined to the other fields with `|`."""
    expect_below(value, field.limit)
    return int(value) << field.shift


@native
def unpack(field: BitField, word: int) -> int:
    return word >> field.shift & field.limit - 1
