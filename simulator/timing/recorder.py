"""Keeps the detail of a window, and the worst instance of each access."""

import numpy as np

from simtlab.simulator.native import as_array, native, native_apart, new_table
from simtlab.simulator.native.primitives import has_lane
from simtlab.simulator.timing import records
from simtlab.simulator.timing.banks import Lanes
from simtlab.simulator.timing.channel import Copy
from simtlab.simulator.timing.records import Accesses, Cause, Detail, Window
from simtlab.simulator.timing.stamps import MOST_CYCLES, cause_of, cycle_of, pc_of
from simtlab.simulator.timing.state import (
    Context,
    Recorder,
    Slot,
    Watch,
)


def make_recorder(
    window: Window | None, groups: int, cores: int, lanes: int, access_count: int, queued: int
) -> Recorder:
    """`queued` is the most instructions that can be waiting to issue on one core."""
    watches = new_table(Watch, 1)
    watch = watches[0]
    watch.is_open, watch.accesses = window is not None, access_count
    window = window or Window(max_events=0, cores=range(0))
    watch.first_cycle, watch.end_cycle = _ends(window.cycles, MOST_CYCLES)
    watch.first_group, watch.end_group = _ends(window.groups, groups)
    chosen = np.zeros(cores, np.int64)
    chosen[slice(*_ends(window.cores, cores))] = 1
    capacity = min(window.max_events, records.MOST_EVENTS)
    # Most of these rows are never touched, and so never take memory.
    rows = access_count + capacity + queued * chosen.sum()
    return Recorder(
        watch=watches,
        cores=chosen,
        issues=new_table(records.Issue, capacity),
        barriers=new_table(records.Barrier, capacity),
        transfers=new_table(records.Transfer, capacity),
        accesses=new_table(records.Access, rows),
        addresses=np.empty((rows, lanes), np.int64),
        served_by=np.empty((rows, lanes), np.int16),
    )


def _ends(chosen: range | None, limit: int) -> tuple[int, int]:
    return (0, limit) if chosen is None else (min(chosen.start, limit), min(chosen.stop, limit))


def has_closed(recorder: Recorder, cycle: int) -> bool:
    """Whether nothing from `cycle` on can be in the window."""
    return not recorder.watch[0].is_open or cycle >= recorder.watch[0].end_cycle


def take_accesses(recorder: Recorder, rows: np.ndarray) -> Accesses:
    # For records, `take` is far quicker than indexing.
    return Accesses(
        as_array(recorder.accesses).take(rows), recorder.addresses[rows], recorder.served_by[rows]
    )


def take_detail(recorder: Recorder, window: Window, is_whole: bool) -> Detail:
    watch = recorder.watch[0]

    def in_order(name: str, by: str) -> np.ndarray:
        table: np.ndarray = getattr(recorder, name)[: getattr(watch, name)]
        return table.take(np.argsort(table[by], kind="stable"))

    issues = in_order("issues", "cycle")
    is_access = issues["access"] >= 0
    accesses = take_accesses(recorder, issues["access"][is_access])
    issues["access"][is_access] = np.arange(len(accesses.rows))
    barriers, transfers = in_order("barriers", "released"), in_order("transfers", "cycle")
    cut_at = None if watch.cut_at < 0 else watch.cut_at
    is_partial = bool(watch.has_missed) or not is_whole
    return Detail(window, issues, accesses, barriers, transfers, is_partial, cut_at)


@native
def is_watched(recorder: Recorder, core: int, group: int, cycle: int) -> bool:
    """Whether anything that the group does from `cycle` on can be in the window."""
    watch = recorder.watch[0]
    is_chosen = recorder.cores[core] != 0 and watch.first_group <= group < watch.end_group
    return is_chosen and _in_window(watch, cycle, MOST_CYCLES)


@native
def _in_window(watch: Watch, first: int, last: int) -> bool:
    return bool(watch.is_open and last >= watch.first_cycle and first < watch.end_cycle)


@native
def new_access_row(recorder: Recorder) -> int:
    watch = recorder.watch[0]
    row = watch.free_access
    if row >= 0:
        watch.free_access = recorder.accesses[row].cycle
        return row
    watch.accesses += 1
    return int(watch.accesses) - 1


@native
def keep_lanes(recorder: Recorder, row: int, lanes: Lanes, mask: int) -> None:
    for lane in range(lanes.addresses.size):
        is_served = has_lane(mask, lane)
        recorder.addresses[row, lane] = lanes.addresses[lane] if is_served else -1
        recorder.served_by[row, lane] = lanes.served_by[lane] if is_served else -1


@native_apart
def record_issue(
    recorder: Recorder,
    context: Context,
    group: int,
    pc: int,
    mask: int,
    record: int,
    cycle: int,
    cycles: int,
    done: int,
) -> None:
    """Before the context's `ready` moves on."""
    watch, idle_since = recorder.watch[0], context.issued_until
    context.issued_until = cycle + cycles
    if _in_window(watch, cycle, cycle) and watch.issues == recorder.issues.size:
        watch.is_open, watch.cut_at = 0, cycle
    if not _in_window(watch, cycle, cycle):
        watch.has_missed = 1
        context.is_watched = watch.is_open != 0 and cycle < watch.end_cycle
        if record >= 0 and context.is_watched:  # Once it has closed, the rows are the digester's.
            recorder.accesses[record].cycle = watch.free_access
            watch.free_access = record
        return

    issue = recorder.issues[watch.issues]
    watch.issues += 1
    issue.cycle, issue.cycles, issue.mask = cycle, cycles, mask
    issue.group, issue.warp = group, context.warp_in_group
    issue.core, issue.context = context.core, context.index_in_core
    issue.pc, issue.access = pc, record
    issue.waited = max(0, cycle - idle_since)
    ready = context.ready
    if cycle_of(ready) - idle_since > cycle - cycle_of(ready):
        issue.blamed_pc, issue.cause = pc_of(ready), cause_of(ready)
    else:
        issue.blamed_pc, issue.cause = pc, Cause.ISSUE.value
    if record >= 0:
        recorder.accesses[record].cycle = cycle
        recorder.accesses[record].done = done


@native
def record_barrier(recorder: Recorder, slot: Slot, released: int) -> None:
    watch = recorder.watch[0]
    if _in_window(watch, slot.first_arrival, released) and watch.barriers < recorder.barriers.size:
        barrier = recorder.barriers[watch.barriers]
        watch.barriers += 1
        barrier.first_arrival, barrier.released = slot.first_arrival, released
        barrier.group, barrier.pc, barrier.core = (
            slot.group,
            slot.barrier_pc,
            slot.core,
        )


@native
def record_transfer(
    recorder: Recorder,
    context: Context,
    copy: Copy,
    group: int,
    pc: int,
    engine: int,
    now: int,
    start: int,
    end: int,
) -> None:
    watch = recorder.watch[0]
    if _in_window(watch, now, end) and watch.transfers < recorder.transfers.size:
        transfer = recorder.transfers[watch.transfers]
        watch.transfers += 1
        transfer.cycle, transfer.start, transfer.end = now, start, end
        transfer.group, transfer.pc, transfer.core = group, pc, context.core
        transfer.bytes, transfer.engine = copy.size, engine
        transfer.is_write = copy.writes
