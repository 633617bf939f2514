"""The checker's switches."""

from typing import NamedTuple


class CheckOptions(NamedTuple):
    # Also report unordered writes that all store the same value.
    same_value_races: bool = False
    # Also report the plain read with which a compare-and-swap loop guesses what memory holds.
    compare_and_swap_races: bool = False
    # Comments silence nothing, and a warning fails the run.
    strict: bool = False
