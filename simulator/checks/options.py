"""The checker's switches."""

from typing import NamedTuple


class CheckOptions(NamedTuple):
    """Each asks for a kind of race that is harmless on real devices, and so is not reported."""

    # Unordered writes that all store the same value
    same_value_races: bool = False
    # The plain read with which a compare-and-swap loop guesses what memory holds
    compare_and_swap_races: bool = False
