"""Finds the next or the previous moment of one launch at which to stop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from types import MappingProxyType
from typing import NamedTuple

from simtlab.debugger.points import Breakpoint, Watchpoint
from simtlab.debugger.view import Focus, View
from simtlab.simulator.results import Finding
from simtlab.simulator.stepping.scan import MARK_ANYONE, MARK_FOCUS, Halt

FOREVER = 1 << 62
FIRST_LOOK_BACK = 1 << 10


class Phase(IntEnum):
    """The order of the stops that share a position."""

    AFTER_WRITE = 0
    BEFORE_INSTRUCTION = 1
    AT_FINDING = 2  # The guilty instruction is about to run.
    PAST = 3


class Moment(NamedTuple):
    position: int
    phase: Phase


class Stop(NamedTuple):
    moment: Moment
    item: int
    depth: int | None = None
    breakpoint: Breakpoint | None = None
    lane_count: int = 1  # That met the breakpoint together
    watchpoint: Watchpoint | None = None
    written_at: int = 0  # The pc
    findings: Sequence[Finding] = ()


class Interest(NamedTuple):
    """What to stop for."""

    breakpoints: Sequence[Breakpoint] = ()
    watchpoints: Sequence[Watchpoint] = ()
    findings: bool = False
    # The pcs at which the work-item in focus stops, with the depth to show
    focus: Focus | None = None
    focus_pcs: Mapping[int, int | None] = MappingProxyType({})
    breaks_for_focus_only: bool = False


class Search:
    def __init__(self, view: View, interest: Interest, is_cancelled: Callable[[], bool]) -> None:
        self.view = view
        self.replay = view.replay
        self.interest = interest
        self.is_cancelled = is_cancelled
        self.watchpoints = [w for w in interest.watchpoints if w.lvalue.owner in (None, view)]
        self.breakpoints: dict[int, list[tuple[Breakpoint, int]]] = {}
        for point in interest.breakpoints:
            for pc, depth in view.lines.first_pcs(point.file, point.line).items():
                self.breakpoints.setdefault(pc, []).append((point, depth))
        self._set_marks()

    def next(self, after: Moment, end: int = FOREVER) -> Stop | None:
        """None at the launch's end, at position `end`, or if cancelled."""
        self.replay.seek(after.position)
        stop = next((each for each in self._stops(end) if each.moment > after), None)
        if stop:
            self.replay.seek(stop.moment.position)
        return stop

    def previous(self, before: Moment) -> Stop | None:
        """Searches ever longer stretches, as the answer is usually near. None at the start."""
        end, length = before.position + 1, FIRST_LOOK_BACK
        while end > 0 and not self.is_cancelled():
            start = max(0, end - length)
            self.replay.seek(start)
            last = None
            for stop in self._stops(end):
                last = stop if stop.moment < before else last
            if last and not self.is_cancelled():
                self.replay.seek(last.moment.position)
                return last
            end, length = start, 4 * length
        self.replay.seek(before.position if self.is_cancelled() else 0)
        return None

    def _set_marks(self) -> None:
        scan, interest = self.replay.scan, self.interest
        scan.marks[:] = 0
        scan.marks[list(interest.focus_pcs)] = MARK_FOCUS
        mark = MARK_FOCUS if interest.breaks_for_focus_only else MARK_ANYONE
        scan.marks[list(self.breakpoints)] |= mark
        query = scan.query[0]
        query.focus_group, query.focus_item, _ = interest.focus or (-1, 0, 0)
        query.watch_count = len(self.watchpoints)
        for row, (_, lvalue) in zip(scan.watches, self.watchpoints, strict=False):
            row.start, row.end, row.group = lvalue.start, lvalue.start + lvalue.size, lvalue.group

    def _stops(self, end: int) -> Iterator[Stop]:
        """Those made by the instructions from here up to position `end`, in order."""
        replay = self.replay
        halt = Halt.AT_LIMIT
        while halt is not Halt.AT_END and replay.position < end and not self.is_cancelled():
            halt = replay.scan_until(end, passes_first_mark=halt is Halt.AT_MARK)
            if halt is Halt.AT_MARK:
                yield from self._stop_at_mark()
            elif halt is Halt.AFTER_STEP:
                writes = list(self._stops_after_write())
                if self.interest.findings and replay.scan.query[0].has_new_problem:
                    yield from self._stop_at_finding()
                yield from writes

    def _stop_at_mark(self) -> Iterator[Stop]:
        view, focus = self.view, self.interest.focus
        number = self.replay.scan.query[0].warp
        warp = view.engine.state.warps[number]
        pc, first, mask = warp.pc, warp.first_item, warp.active
        moment = Moment(self.replay.position, Phase.BEFORE_INSTRUCTION)
        for point, depth in self.breakpoints.get(pc, ()):
            probe = point.probe(view, pc, depth)
            lanes = probe.true_lanes(view.group, number, mask) if probe else None
            items = [first + n for n in (view.engine.lanes_of(mask) if lanes is None else lanes)]
            if focus and focus.group == view.group and focus.item in items:
                yield Stop(moment, focus.item, depth, point, len(items))
                return
            if items and not self.interest.breaks_for_focus_only:
                yield Stop(moment, items[0], depth, point, len(items))
                return
        is_focus = focus and focus.group == view.group and focus.item // view.engine.lanes == number
        if focus and is_focus and pc in self.interest.focus_pcs and mask >> focus.item - first & 1:
            yield Stop(moment, focus.item, self.interest.focus_pcs[pc])

    def _stops_after_write(self) -> Iterator[Stop]:
        moment = Moment(self.replay.position, Phase.AFTER_WRITE)
        pc = self.view.engine.state.events[0].pc
        for index, point in enumerate(self.watchpoints):
            if (writer := self.replay.scan.watches[index].writer) >= 0:
                yield Stop(moment, writer, watchpoint=point, written_at=pc)

    def _stop_at_finding(self) -> Iterator[Stop]:
        """A new problem may be suppressed, or only add to a finding that is already known."""
        replay, position = self.replay, self.replay.position - 1
        after = replay.findings()
        replay.seek(position)
        known = {_identity(finding) for finding in replay.findings()}
        new = [finding for finding in after if _identity(finding) not in known]
        item = self._item_of(new[0]) if new else 0
        replay.seek(position + 1)
        if new:
            yield Stop(Moment(position, Phase.AT_FINDING), item, findings=new)

    def _item_of(self, finding: Finding) -> int:
        """The work-item that it names if that one is running, else one that is."""
        view, running = self.view, self.view.running_items()
        ids = view.launch.ndrange.global_id
        return next((i for i in running if ids(view.group, i) == finding.work_item), running[0])


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.kind, finding.file, finding.line, finding.column
