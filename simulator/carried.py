"""Undefined values that launches leave in buffers, which matter only if something uses them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.results import Finding, Related

# A buffer's `written` flag for a byte is 0, 1, or from here on the number of a CarriedValue.
FIRST_CARRIED = 2
MOST_CARRIED = 254


class CarriedValue(NamedTuple):
    source: str  # Where it began, in words
    fix: str | None
    notes: tuple[Related, ...]
    kernels: tuple[str, ...]  # Those that have stored it
    on_read: Finding  # What to report if the host reads it


class CarriedValues:
    """A host keeps one, and gives it to every launch."""

    def __init__(self) -> None:
        self.is_full = False  # From then on, storing an undefined value is a finding at once.
        self._values: list[CarriedValue] = []
        self._flags: dict[object, int] = {}
        self._reported: set[int] = set()

    def __getitem__(self, flag: int) -> CarriedValue:
        return self._values[flag - FIRST_CARRIED]

    def add(self, value: CarriedValue) -> int:
        """Gives the flag for its bytes."""
        store = value.on_read
        key = value.notes, value.kernels, store.file, store.line, store.column
        if key not in self._flags:
            if len(self._values) == MOST_CARRIED:
                self.is_full = True
                return 1
            self._flags[key] = FIRST_CARRIED + len(self._values)
            self._values.append(value)
        return self._flags[key]

    def findings_in(self, written: NDArray[np.uint8]) -> list[Finding]:
        """For bytes with these flags, which the host reads. Each finding is given once."""
        flags = set(np.unique(written[written >= FIRST_CARRIED]).tolist()) - self._reported
        self._reported |= flags
        return [self[flag].on_read for flag in sorted(flags)]
