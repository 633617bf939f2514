"""Which groups to time, given the work of each."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.native import Integers

Floats = NDArray[np.floating[Any]]

GOLDEN_SECTION = 0.618034  # Its multiples fall in step with no pattern of a launch.
WARMING_WAVES = 2


class Waves(NamedTuple):
    """A launch under dynamic dispatch, less some waves of its middle."""

    groups: Integers
    marks: range  # The positions in `groups` at which each wave of the middle starts and ends


def choose_representatives(work: Floats, count: int, phase: float = 0) -> Integers:
    """One from each of `count` stretches, so that their running sum keeps pace with the whole's.

    `phase` decides among equals.
    """
    edges = np.arange(count + 1) * work.size // count
    chosen, owed = np.zeros(count, np.int64), 0.0
    for number in range(count):
        stretch = work[edges[number] : edges[number + 1]]
        owed += stretch.mean()
        misses = np.abs(stretch - owed)
        closest = np.flatnonzero(misses <= misses.min() + 1e-3 * stretch.mean())
        pick = closest[int(((number + 1) * GOLDEN_SECTION + phase) % 1 * closest.size)]
        chosen[number] = edges[number] + pick
        owed -= stretch[pick]
    return chosen


def choose_for_slot(work: Floats, own: range, runs: int, length: int, phase: float) -> Integers:
    """Under static dispatch: runs of a slot's groups, which find each other's data cached."""
    by_run = np.lib.stride_tricks.sliding_window_view(work[slice_of(own)], length).sum(axis=1)
    starts = choose_representatives(by_run, runs, phase)
    return own.start + own.step * (starts[:, None] + np.arange(length)).ravel()


def slice_of(groups: range) -> slice:
    return slice(groups.start, groups.stop, groups.step)


def choose_waves(work: Floats, resident: int, count: int) -> Waves:
    """All of the start and the end, and `count` waves of the middle, if it has far more.

    The end is long enough for any group from before it to finish, so that the last cores fall idle
    just as they would.
    """
    work_after = np.cumsum(work[::-1])[::-1] - work
    end = np.count_nonzero(work_after >= resident * np.maximum.accumulate(work))
    waves = end // resident - WARMING_WAVES
    if waves < 1.5 * count:
        return Waves(np.arange(work.size), range(0))
    first, end = WARMING_WAVES * resident, (WARMING_WAVES + waves) * resident
    by_wave = work[first:end].reshape(waves, resident).sum(axis=1)
    starts = first + resident * choose_representatives(by_wave, count)
    middle = (starts[:, None] + np.arange(resident)).ravel()
    groups = np.concatenate([np.arange(first), middle, np.arange(end, work.size)])
    return Waves(groups, range(first, first + (count + 1) * resident, resident))


def choose_for_cores(group_count: int, resident: int, share: float) -> Integers:
    """For a share of the cores: that share of each wave, taking neighbours together."""
    positions = np.arange(int(np.ceil(group_count * share)))
    wave, place = np.divmod(positions, resident)
    firsts = np.rint(wave * resident / share)
    room = np.minimum(resident / share, group_count - firsts) - np.bincount(wave)[wave]
    skipped = np.floor(np.maximum(room, 0) * (wave * GOLDEN_SECTION % 1))
    return np.asarray(np.minimum(firsts + skipped + place, group_count - 1), np.int64)
