"""Division by a profile's number. It is mostly a power of two, for which a shift is quicker."""

from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import lowest_lane


@native
def quotient(number: int, divisor: int) -> int:
    return number >> lowest_lane(divisor) if divisor & (divisor - 1) == 0 else number // divisor


@native
def quotient_up(number: int, divisor: int) -> int:
    return quotient(number + divisor - 1, divisor)


@native
def remainder(number: int, divisor: int) -> int:
    return number & (divisor - 1) if divisor & (divisor - 1) == 0 else number % divisor
