"""Choosing the part of a launch that is recorded in detail."""

import numbers

from simtlab.base.errors import LaunchError
from simtlab.simulator.launch import Launch
from simtlab.simulator.timing.records import MOST_EVENTS, Window
from simtlab.traces.records import LaunchRecord

# What a run with no trace file keeps, so that its Result can show itself in a notebook
GLIMPSE = Window(max_events=20_000)
# Shared among more warps than this, a window's events show too little of each.
_MOST_WARPS = 128
_RANGES = ("cores", "groups", "cycles")
NO_END = 1 << 62


def choose_window(window: Window | None, is_traced: bool) -> Window:
    if window is None:
        return Window() if is_traced else GLIMPSE
    if not isinstance(window, Window):
        raise LaunchError(f"the window must be a simtlab.Window, not {window!r}")
    for name in _RANGES:
        span = getattr(window, name)
        is_valid = isinstance(span, range) and span.step == 1
        if span is not None and not (is_valid and 0 <= span.start < span.stop <= NO_END):
            raise LaunchError(
                f"the window's {name} must be None or a range such as range(4, 8), not {span!r}"
            )
    events = window.max_events
    if not (isinstance(events, numbers.Integral) and 0 < events <= MOST_EVENTS):
        raise LaunchError(f"a window holds from 1 to {MOST_EVENTS:,} events, not {events!r}")
    return window


class EventBudget:
    """Shares one window's events among a run's launches. What one leaves, the later ones get."""

    def __init__(self, window: Window | None, launch_count: int) -> None:
        self._window = window
        self._events = window.max_events if window else 0
        self._launches = launch_count

    def window_for(self, launch: Launch) -> Window | None:
        if self._window is None:
            return None
        share = -(-self._events // max(self._launches, 1))
        return _first_cores(self._window._replace(max_events=share), launch)

    def spend(self, record: LaunchRecord) -> None:
        self._launches -= 1
        if record.timing and record.timing.detail:
            self._events -= len(record.timing.detail.issues.pc)


def _first_cores(window: Window, launch: Launch) -> Window:
    """Keep to the first cores of a large machine, unless cores or groups were chosen."""
    if window.cores is not None or window.groups is not None:
        return window
    machine, groups = launch.machine, launch.ndrange.group_count
    warps_per_core = min(machine.warps, -(-groups // machine.cores) * launch.warps_per_group)
    cores = max(1, _MOST_WARPS // warps_per_core)
    return window if cores >= min(machine.cores, groups) else window._replace(cores=range(cores))
