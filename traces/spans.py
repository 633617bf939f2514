"""A launch's events as stretches of time on tracks, for the terminal and for Perfetto."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from simtlab.traces.container import Array
from simtlab.traces.records import Issues

# How far a warp's state explains why its core waits. A ready warp holds up no core, and one at a
# barrier only waits for the others.
_BLAME = {"issue": 0.0, "barrier": 0.001}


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


def core_causes(issues: Issues, names: Sequence[str]) -> Array:
    """For each event, why its core waited before it: the commonest cause among the core's warps."""
    causes = issues.cause.copy()
    weights = np.array([[_BLAME.get(name, 1.0)] for name in names])
    for core, group in groupby(warp_tracks(issues), key=itemgetter(0)):
        tracks = [track for _, _, track in group]
        whole = track_of(issues, np.flatnonzero(issues.core == core))
        gaps = whole.wait_start < whole.start
        edges = np.column_stack((whole.wait_start[gaps], whole.start[gaps])).ravel()
        warps = Track(*map(np.concatenate, zip(*tracks, strict=True)))
        blame = weights * waits_by_cause(warps, issues.cause, len(names), edges)[:, ::2]
        is_explained = blame.any(axis=0)
        causes[whole.events[gaps][is_explained]] = blame.argmax(axis=0)[is_explained]
    return causes


def waits_by_cause(track: Track, causes: Array, count: int, edges: np.ndarray) -> np.ndarray:
    """Cycles by [cause, interval between edges]. `causes` has one for each event."""
    owns = (causes[track.events] == cause for cause in range(count))
    return np.array([coverage(track.wait_start[own], track.start[own], edges) for own in owns])
