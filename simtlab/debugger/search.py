"""Finds the next or the previous moment of one launch at which to stop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from types import MappingProxyType
from typing import NamedTuple

from simtlab.base.errors import LaunchError
from simtlab.debugger.points import Breakpoint, Point, Watchpoint
from simtlab.debugger.values import to_python
from simtlab.debugger.view import Focus, View
from simtlab.simulator.results import Finding
from simtlab.simulator.stepping.scan import MARK_ANYONE, MARK_FOCUS, Halt

FOREVER = 1 << 62
FIRST_LOOK_BACK = 1 << 10


class Phase(IntEnum):
    """The order of the stops that share a position."""

    AFTER_ACCESS = 0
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
    items: Sequence[int] = ()  # All that met the breakpoint together
    watchpoint: Watchpoint | None = None
    accessed_at: int = 0  # The pc
    is_write: bool = False
    findings: Sequence[Finding] = ()

    @property
    def point(self) -> Point | None:
        return self.breakpoint or self.watchpoint


class Interest(NamedTuple):
    """What to stop for."""

    breakpoints: Sequence[Breakpoint] = ()
    watchpoints: Sequence[Watchpoint] = ()
    findings: bool = False
    # The pcs at which the work-item in focus stops, with the depth to show
    focus: Focus | None = None
    focus_pcs: Mapping[int, int | None] = MappingProxyType({})
    breaks_for_focus_only: bool = False
    # Asked once of each stop that is met going forward, while the launch stands there
    heeds: Callable[[Stop], bool] = lambda _: True


class Search:
    def __init__(self, view: View, interest: Interest, is_cancelled: Callable[[], bool]) -> None:
        self.view = view
        self.replay = view.replay
        self.interest = interest
        self.is_cancelled = is_cancelled
        self.watchpoints = [
            each
            for each in interest.watchpoints
            if not each.awaited and each.lvalue.owner in (None, view)
        ]
        self.breakpoints: dict[int, list[tuple[Breakpoint, int]]] = {}
        # At one place, those that only print come first, and then those that are to be deleted.
        for point in sorted(
            interest.breakpoints, key=lambda p: (not p.message, not p.is_temporary)
        ):
            for pc, depth in point.pcs(view).items():
                self.breakpoints.setdefault(pc, []).append((point, depth))
        self._set_marks()

    def next(self, after: Moment, end: int = FOREVER) -> Stop | None:
        """None at the launch's end, at position `end`, or if cancelled."""
        self.replay.seek(after.position)
        later = (each for each in self._stops(end) if each.moment > after)
        stop = next(filter(self.interest.heeds, later), None)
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
        for pc, points in self.breakpoints.items():
            is_for_anyone = any(self._is_for_anyone(point) for point, _ in points)
            scan.marks[pc] |= MARK_ANYONE if is_for_anyone else MARK_FOCUS
        query = scan.query[0]
        query.focus_group, query.focus_item, _ = interest.focus or (-1, 0, 0)
        query.watch_count = len(self.watchpoints)
        for row, point in zip(scan.watches, self.watchpoints, strict=False):
            lvalue, row.on_write, row.on_read = point.lvalue, point.on_write, point.on_read
            row.start, row.end, row.group = lvalue.start, lvalue.start + lvalue.size, lvalue.group

    def _is_for_anyone(self, point: Breakpoint) -> bool:
        return bool(point.message) or not self.interest.breaks_for_focus_only

    def _stops(self, end: int) -> Iterator[Stop]:
        """Those made by the instructions from here up to position `end`, in order."""
        replay = self.replay
        halt = Halt.AT_LIMIT
        while halt is not Halt.AT_END and replay.position < end and not self.is_cancelled():
            halt = replay.scan_until(end, passes_first_mark=halt is Halt.AT_MARK)
            if halt is Halt.AT_MARK:
                yield from self._stop_at_mark()
            elif halt is Halt.AFTER_STEP:
                accesses = list(self._stops_after_access())
                if self.interest.findings and replay.scan.query[0].has_new_problem:
                    yield from self._stop_at_finding()
                yield from accesses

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
                yield Stop(moment, focus.item, depth, point, items)
            elif items and self._is_for_anyone(point):
                yield Stop(moment, items[0], depth, point, items)
        is_focus = focus and focus.group == view.group and focus.item // view.engine.lanes == number
        if focus and is_focus and pc in self.interest.focus_pcs and mask >> focus.item - first & 1:
            yield Stop(moment, focus.item, self.interest.focus_pcs[pc])

    def _stops_after_access(self) -> Iterator[Stop]:
        engine, moment = self.view.engine, Moment(self.replay.position, Phase.AFTER_ACCESS)
        pc, first = engine.state.events[0].pc, self.replay.scan.query[0].warp * engine.lanes
        for point, row in zip(self.watchpoints, self.replay.scan.watches, strict=False):
            # Of several lanes that write, the last is the one whose value stays.
            lanes = list(engine.lanes_of(row.writers))[::-1] or engine.lanes_of(row.readers)
            for item in (first + lane for lane in lanes):
                if self._condition_holds(point, pc, item):
                    yield Stop(
                        moment, item, watchpoint=point, accessed_at=pc, is_write=bool(row.writers)
                    )
                    break

    def _condition_holds(self, point: Watchpoint, pc: int, item: int) -> bool:
        """For the work-item that made the access. As in gdb, one that cannot be judged stops."""
        view, lvalue = self.view, point.lvalue
        scopes = [(lvalue.pc, lvalue.focus.depth)] if lvalue.view is view else []
        scopes += [(pc, depth) for depth in reversed(range(len(view.lines.stacks[pc])))]
        for scope in scopes:
            with suppress(LaunchError):
                probe = point.probe(view, *scope)
                return not probe or to_python(probe.value(view.group, item)) != 0
        return True

    def _stop_at_finding(self) -> Iterator[Stop]:
        """A new problem may be suppressed, or only add to a finding that is already known."""
        replay, position = self.replay, self.replay.position - 1
        after = replay.findings()
        replay.seek(position)
        known = {identity_of(finding) for finding in replay.findings()}
        new = [finding for finding in after if identity_of(finding) not in known]
        item = self._item_of(new[0]) if new else 0
        replay.seek(position + 1)
        if new:
            yield Stop(Moment(position, Phase.AT_FINDING), item, findings=new)

    def _item_of(self, finding: Finding) -> int:
        """The work-item that it names if that one is running, else one that is."""
        view, running = self.view, self.view.running_items()
        ids = view.launch.ndrange.global_id
        return next((i for i in running if ids(view.group, i) == finding.work_item), running[0])


def identity_of(finding: Finding) -> tuple[object, ...]:
    return finding.kind, finding.file, finding.line, finding.column
