"""A launch's events as stretches of time on tracks, for the terminal and for Perfetto."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simtlab.traces.container import Array
from simtlab.traces.records import Issues


class Track(NamedTuple):
    """Events in order of time. Each waits, then issues, and none overlaps another."""

    events: Array
    wait_start: Array
    start: Array
    end: Array


def track_of(issues: Issues, events: Array) -> Track:
    cycle = issues.cycle[events]
    end = np.maximum.accumulate(cycle + issues.cycles[events])
    earlier_end = np.concatenate(([0], end))[:-1]
    wait_start = np.maximum(earlier_end, cycle - issues.waited[events])
    return Track(events, wait_start, np.maximum(earlier_end, cycle), end)


def warp_tracks(issues: Issues) -> Iterator[tuple[int, int, Track]]:
    """The core, the warp slot and the track of each slot that was used."""
    order = np.lexsort((issues.context, issues.core))
    changes = np.diff(issues.core[order]) | np.diff(issues.context[order])
    for events in np.split(order, np.flatnonzero(changes) + 1):
        if events.size:
            first = events[0]
            yield int(issues.core[first]), int(issues.context[first]), track_of(issues, events)


def coverage(start: Array, end: Array, edges: np.ndarray) -> np.ndarray:
    """The cycles that some stretches cover between each edge and the next."""

    def elapsed_since(times: Array) -> np.ndarray:
        ordered = np.sort(times)
        passed = np.searchsorted(ordered, edges)
        totals: np.ndarray = np.concatenate(([0], np.cumsum(ordered, dtype=float)))
        return np.asarray(passed * edges - totals[passed])

    return np.asarray(np.diff(elapsed_since(start) - elapsed_since(end)))
