"""Which commands have touched some memory, so as to find two that nothing orders."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simtlab.driver.boxes import Box, Bytes
from simtlab.driver.order import Chain, Command
from simtlab.ir.spans import Span

# A host that never waits must not cost ever more memory or time, so the oldest are forgotten.
_MOST_CHAINS = 256
_MOST_ACCESSES = 256  # For each chain
_MOST_RUNS = 1 << 22  # Likewise


class Kind(IntEnum):
    """Valued as the bits of `Buffer.touched`."""

    READS = 1
    WRITES = 2
    ATOMICALLY_UPDATES = 4


class Runs(NamedTuple):
    """Ranges of bytes that are apart, in rising order."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of_box(cls, box: Box) -> Self:
        starts = np.array(box.joined().rows(), np.int64)
        return cls(starts, starts + box.joined().width)

    def first_shared(self, other: "Runs") -> range | None:
        if self.starts[0] >= other.ends[-1] or other.starts[0] >= self.ends[-1]:
            return None
        following = np.searchsorted(other.ends, self.starts, side="right")
        is_shared = following < np.searchsorted(other.starts, self.ends)
        if not is_shared.any():
            return None
        own = is_shared.argmax()
        theirs = following[own]
        start = max(self.starts[own], other.starts[theirs])
        return range(start, min(self.ends[own], other.ends[theirs]))


def runs_by_kind(touched: Bytes, start: int) -> dict[Kind, Runs]:
    """`touched` has the kinds of access to each byte, from the byte `start`."""
    changes = np.flatnonzero(touched[1:] != touched[:-1]) + 1
    edges = np.concatenate(([0], changes, [touched.size]))
    bits, found = touched[edges[:-1]], {}
    for kind in Kind:
        steps = np.diff((bits & kind != 0).astype(np.int8), prepend=0, append=0)
        if steps.any():
            found[kind] = Runs(edges[steps > 0] + start, edges[steps < 0] + start)
    return found


class Access(NamedTuple):
    command: Command
    kind: Kind
    runs: Runs
    who: str  # The call, or the kernel
    declared: Span | None = None  # The kernel's parameter
    is_certain: bool = True  # Or else it is all that a kernel might have done.


class Race(NamedTuple):
    earlier: Access
    later: Access
    shared: range


class History:
    """The accesses that the host has not yet waited for."""

    def __init__(self) -> None:
        self._chains: dict[Chain, dict[object, Access]] = {}  # Each oldest first

    def __deepcopy__(self, memo: object) -> "History":
        return History()

    def commands(self) -> list[Command]:
        return [each.command for accesses in self._chains.values() for each in accesses.values()]

    def races(self, new: Access) -> list[Race]:
        found = []
        for chain, accesses in list(self._chains.items()):
            if chain.synchronised == chain.length:
                del self._chains[chain]
                continue
            for old in reversed(accesses.values()):
                if old.command.precedes(new.command):
                    break
                is_conflict = old.kind != new.kind or new.kind is Kind.WRITES
                if is_conflict and (shared := old.runs.first_shared(new.runs)):
                    found.append(Race(old, new, shared))
        return found

    def add(self, new: Access) -> None:
        chain = new.command.chain
        accesses = self._chains[chain] = self._chains.pop(chain, {})
        key = (
            new.kind,
            new.is_certain,
            hash(new.runs.starts.tobytes()),
            hash(new.runs.ends.tobytes()),
        )
        accesses.pop(key, None)  # Whatever races with that one races with this.
        accesses[key] = new
        while len(accesses) > max(len(Kind), min(_MOST_ACCESSES, _MOST_RUNS // len(new.runs.ends))):
            del accesses[next(iter(accesses))]
        if len(self._chains) > _MOST_CHAINS:
            del self._chains[next(iter(self._chains))]
