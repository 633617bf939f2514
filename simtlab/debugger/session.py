"""Where the debugger stands, among launches and work-items, and its moves from stop to stop."""

from collections.abc import Callable, Container, Mapping, Sequence
from itertools import chain
from pathlib import Path

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.debugger.debuggee import Debuggee
from simtlab.debugger.edits import move_breakpoints, renew_watchpoints, suspend_watchpoints
from simtlab.debugger.lvalues import Lvalue
from simtlab.debugger.places import Places
from simtlab.debugger.points import Breakpoint, Points, Watchpoint
from simtlab.debugger.search import FOREVER, Interest, Moment, Phase, Search, Stop, identity_of
from simtlab.debugger.strides import Ends, Stride, ends_of, line_starts, returns
from simtlab.debugger.values import copy_of
from simtlab.debugger.view import Focus, LaneState, View
from simtlab.simulator.launch import Triple
from simtlab.simulator.results import Finding
from simtlab.simulator.run import Switches
from simtlab.simulator.stepping.lines import RESULT, LineTable
from simtlab.simulator.stepping.probe import Value
from simtlab.simulator.stepping.replay import Replay

START = Moment(0, Phase.AFTER_ACCESS)


class Session:
    """Each move gives the Stop that ended it, or None if it met an end or was cancelled."""

    def __init__(
        self, debuggee: Debuggee, switches: Switches, points: Points | None = None
    ) -> None:
        self.points = points or Points()
        self.write: Callable[[str], object] = len  # Given what printf and dprintf print
        self.known_findings: Container[object] = ()  # Not to be stopped at again
        self.stops_at_findings = True
        self.should_cancel: Callable[[], bool] = bool  # Asked often during a move
        self.is_cancelled = False
        self._switches = switches
        self._load(debuggee)

    def _load(self, debuggee: Debuggee) -> None:
        first = next(debuggee.launches)  # Before anything changes, as it may be refused
        self.debuggee = debuggee
        self._launches = chain([first], debuggee.launches)
        self._tables = [
            (LineTable(kernel, debuggee.origins.locate), build)
            for kernel, build in debuggee.kernels
        ]
        self._places: Places | None = None
        self.views: list[View] = []  # The launches reached so far
        self._index = -1
        self._printed: dict[View, int] = {}  # How much of each launch's output has been written
        self._left_frame: ir.Frame | None = None
        self.moment = START
        self.stop: Stop | None = None  # What ended the last move
        self.focus = Focus(0, 0, 0)
        # A line may open with an inlined call, which stays hidden until it is stepped into.
        self.top_depth = 0
        self._enter_next_launch()
        self._arrive(None)

    @property
    def view(self) -> View:
        return self.views[self._index]

    @property
    def location(self) -> ir.Location:
        return self.view.frames(self.focus.item)[self.focus.depth]

    @property
    def has_ended(self) -> bool:
        return self.view.replay.next_warp() is None

    @property
    def places(self) -> Places:
        """Of every launch, reached or not."""
        if self._places is None:
            tables = [table for table, _ in self._tables]
            origins = self.debuggee.origins
            tables += [LineTable(each, origins.locate) for each in self.debuggee.other_kernels]
            sources = {
                file: text
                for _, build in self._tables
                for file, text in build.module.sources.items()
            }
            sources |= {
                file: origins.texts[file]
                for table in tables
                for file in table.files
                if file in origins.texts
            }
            self._places = Places(
                sources, {line for table in tables for line in table.lines_with_code()}
            )
        return self._places

    def cancel(self) -> None:
        """End the move in progress soon. A signal handler or another thread may call this."""
        self.is_cancelled = True

    def findings(self) -> list[Finding]:
        """Those made so far, and the one that is about to be."""
        relocate = self.debuggee.origins.relocate
        made = [relocate(finding) for view in self.views for finding in view.replay.findings()]
        return [*made, *(self.stop.findings if self.stop else ())]

    def returned_value(self) -> Value | None:
        """After a step out of a function."""
        frame, view = self._left_frame, self.view
        results = [
            v
            for v in view.launch.kernel.variables
            if frame and (v.name, v.frame) == (RESULT, frame)
        ]
        return copy_of(view.read(results[0], self.focus.item)) if results else None

    # Breakpoints and watchpoints

    def add_breakpoint(self, point: Breakpoint, needs: Sequence[str] = ()) -> Breakpoint:
        """On the next line with code. Its condition, and each expression in `needs`, is tried."""
        point.line = self.places.first_with_code(point.file, point.line)
        point.set_condition(point.condition, self.view)
        for pc, depth in point.pcs(self.view).items():
            for text in needs:
                self.view.probe(text, pc, depth)
        return self.points.add(point)

    def add_watchpoint(self, point: Watchpoint) -> Watchpoint:
        point.set_condition(point.condition, self.view)
        return self.points.add(point)

    # Moves

    def restart(self) -> list[Path]:
        """Back to the start, with a new build if files were edited, which it then gives."""
        edited = self.debuggee.edited_files()
        rebuilt = self.debuggee.rebuild() if edited and self.debuggee.rebuild else None
        while self._enter_previous_launch():
            pass
        self._printed.clear()
        self._arrive(None)
        for point in self.points:
            point.hits = 0
        if rebuilt:
            self._change_build(rebuilt)
        return edited

    def pass_start(self) -> None:
        """To the first line of the kernel's body."""
        entries = Ends(self.view.lines.entries)
        self._arrive(self._search_focus(entries | returns(self.view)).next(START))

    def resume(self, *, backward: bool = False) -> Stop | None:
        interest = self._interest(backward=backward)
        return self._arrive(self._travel(interest, self.moment, backward=backward))

    def step(self, stride: Stride) -> Stop | None:
        """Move the work-item in focus. The others run as far as they must to let it."""
        item, frame = self.focus.item, self.location.frame
        if stride is Stride.INTO_CALLS and self.top_depth < len(self.view.frames(item)) - 1:
            return self._arrive(Stop(self.moment, item, self.top_depth + 1))
        stop = self._run_focus_to(self._ends_of(stride))
        if stride is Stride.OUT_OF_FUNCTION and stop and stop.item == item and not stop.findings:
            is_outside = all(each.frame is not frame for each in self.view.frames(item))
            self._left_frame = frame if is_outside else None
        return stop

    def advance(self, file: str, line: int) -> Stop | None:
        """Until the work-item in focus reaches a line, or leaves its function."""
        exits = self._ends_of(Stride.OUT_OF_FUNCTION) if self.focus.depth else returns(self.view)
        return self._run_focus_to(exits | self.view.lines.first_pcs(file, line))

    def step_back(self, stride: Stride) -> Stop:
        """To the start of the line that the work-item in focus ran before this one."""
        origin = self.moment
        before = Moment(origin.position, Phase.BEFORE_INSTRUCTION)
        stop = self._search_focus(self._ends_of(stride)).previous(before)
        if stop is None:
            self.view.replay.seek(origin.position)
            raise LaunchError(f"this {self.view.words.item} has run nothing earlier")
        if stride is not Stride.INSTRUCTION:
            stop = self._start_of_line(stop, stride)
        self._arrive(stop)
        return stop

    def move_focus(self, global_id: Triple) -> None:
        """Only one group is resident, so reaching another takes a move through time.

        It ends where that work-item first comes to the present instruction, or else at its start.
        """
        group, item = self.view.launch.ndrange.locate(global_id)
        if group == self.view.group:
            self._set_focus(self.view.focus_on(item))
            return
        focus, origin = Focus(group, item, 0), self.moment
        for pcs in ({self.view.pc_of(self.focus.item): self.top_depth}, {0: 0}):
            if stop := self._search(Interest(focus=focus, focus_pcs=pcs)).next(START):
                self._arrive(stop)
                return
        self.view.replay.seek(origin.position)
        raise LaunchError("the launch stopped before that work-item ran")

    def focus_on_warp(self, number: int) -> None:
        """On its first active lane, unless the focus is in that warp already."""
        self._set_focus(self.focus_in_warp(number))

    def focus_in_warp(self, number: int) -> Focus:
        view, items = self.view, self.view.items_of(number)
        if not 0 <= number < view.warp_count:
            raise LaunchError(f"this group has warps 0 to {view.warp_count - 1}")
        if self.focus.item in items:
            return self.focus._replace(depth=self.top_depth)
        states = list(LaneState)
        return view.focus_on(min(items, key=lambda item: states.index(view.state_of(item))))

    def go_to_last_write(self, lvalue: Lvalue) -> Value | None:
        """Back to just before it, giving the value written. Without one, nothing moves."""
        index, origin = self._index, self.moment
        before = Moment(origin.position, Phase.BEFORE_INSTRUCTION)
        stop = self._travel(Interest(watchpoints=[Watchpoint(lvalue)]), before, backward=True)
        if stop is None:
            while self._index < index:
                self.view.replay.seek(FOREVER)
                self._enter_next_launch()
            self.view.replay.seek(origin.position)
            return None
        written = lvalue.read(self.view)
        moment = Moment(stop.moment.position - 1, Phase.BEFORE_INSTRUCTION)
        self.view.replay.seek(moment.position)
        self._arrive(Stop(moment, stop.item))
        return written

    def select_frame(self, depth: int) -> None:
        if not 0 <= depth <= self.top_depth:
            raise LaunchError("there is no such frame; see `backtrace`")
        self.focus = self.focus._replace(depth=depth)

    def change_of(self, lvalue: Lvalue) -> tuple[Value, Value]:
        """What it held before the last instruction, and what it holds now."""
        self.view.replay.seek(self.moment.position - 1)
        old = lvalue.read(self.view)
        self.view.replay.seek(self.moment.position)
        return old, lvalue.read(self.view)

    def _interest(self, *, backward: bool = False) -> Interest:
        breakpoints = [
            each for each in self.points.enabled(Breakpoint) if not (backward and each.message)
        ]
        return Interest(
            breakpoints, self.points.enabled(Watchpoint), self.stops_at_findings, heeds=self._heeds
        )

    def _heeds(self, stop: Stop) -> bool:
        """Count a hit, and say whether to stop for it."""
        if (point := stop.point) is None:
            return not stop.findings or any(
                identity_of(each) not in self.known_findings for each in stop.findings
            )
        point.hits += 1
        if point.ignore_count:
            point.ignore_count -= 1
            return False
        if isinstance(point, Breakpoint) and point.message:
            self._write_output()
            for item in stop.items:
                try:
                    self.write(point.message(self.view, self.view.focus_on(item, stop.depth)))
                except LaunchError as error:
                    self.write(f"<{self.view.describe_item(item)}: {error}>\n")
            return False
        if point.is_temporary:
            self.points.remove(point)
        return True

    def _write_output(self) -> None:
        for view in self.views:
            replay = view.replay
            if text := replay.output[self._printed.get(view, 0) : replay.printed_bytes]:
                self.write(text.decode(errors="backslashreplace"))
            self._printed[view] = replay.printed_bytes

    def _run_focus_to(self, pcs: Mapping[int, int | None]) -> Stop | None:
        view, item = self.view, self.focus.item
        if view.state_of(item) is LaneState.DONE:
            raise LaunchError(
                f"this {view.words.item} has finished; `focus` on another, or `continue`"
            )
        is_leaving = isinstance(view.lines.instructions[view.pc_of(item)], ir.Return)
        if is_leaving and item in view.running_items():
            return self._arrive(self._leave_work_item())
        interest = self._interest()._replace(
            focus=self.focus, focus_pcs=pcs, breaks_for_focus_only=True
        )
        after = max(self.moment, Moment(self.moment.position, Phase.BEFORE_INSTRUCTION))
        return self._arrive(self._search(interest).next(after))

    def _change_build(self, debuggee: Debuggee) -> None:
        old, views = self.places, self.views
        self._load(debuggee)
        suspend_watchpoints(self.points, old, self.places, views)
        self.write("".join(move_breakpoints(self.points, old, self.places, self.view)))
        self._renew_watchpoints()

    def _renew_watchpoints(self) -> None:
        self.write("".join(renew_watchpoints(self.points, self._index, self.view)))

    def _search(self, interest: Interest) -> Search:
        def is_cancelled() -> bool:
            if self.should_cancel():
                self.cancel()
            return self.is_cancelled

        return Search(self.view, interest, is_cancelled)

    def _search_focus(self, pcs: Ends) -> Search:
        return self._search(Interest(focus=self.focus, focus_pcs=pcs))

    def _travel(self, interest: Interest, moment: Moment, *, backward: bool) -> Stop | None:
        while True:
            search = self._search(interest)
            stop = search.previous(moment) if backward else search.next(moment)
            if stop or self.is_cancelled:
                return stop
            if not (self._enter_previous_launch() if backward else self._enter_next_launch()):
                return None
            self._renew_watchpoints()
            moment = Moment(self.view.replay.position, Phase.PAST) if backward else START

    def _enter_next_launch(self) -> bool:
        if self._index + 1 == len(self.views):
            if self.views:
                self.view.replay.finish()
            launch = next(self._launches, None)
            if launch is None:
                return False
            replay = Replay(launch, self._switches.checks, self._switches.seed)
            self.views.append(
                View(replay, *self._tables[len(self.views)], self.debuggee.origins.texts)
            )
        self._index += 1
        self.view.replay.seek(0)
        return True

    def _enter_previous_launch(self) -> bool:
        """Rewinding a launch leaves the buffers as the one before it did, at its end."""
        self.view.replay.seek(0)
        if self._index == 0:
            return False
        self._index -= 1
        return True

    def _arrive(self, stop: Stop | None) -> Stop | None:
        if stop:
            stop = stop._replace(findings=list(map(self.debuggee.origins.relocate, stop.findings)))
        view, self.stop, self._left_frame = self.view, stop, None
        self._write_output()
        if stop:
            self.moment = stop.moment
            self._set_focus(view.focus_on(stop.item, stop.depth))
        else:
            self.moment = Moment(view.replay.position, Phase.AFTER_ACCESS)
            self._set_focus(view.focus_on(next(iter(view.running_items()), 0)))
        return stop

    def _set_focus(self, focus: Focus) -> None:
        self.focus, self.top_depth = focus, focus.depth

    def _leave_work_item(self) -> Stop | None:
        """Run its return, and take up whichever work-item runs next."""
        replay = self.view.replay
        if stop := self._search(Interest(findings=self.stops_at_findings, heeds=self._heeds)).next(
            self.moment, replay.position + 1
        ):
            return stop
        running = self.view.running_items()
        return (
            Stop(Moment(replay.position, Phase.BEFORE_INSTRUCTION), running[0]) if running else None
        )

    def _ends_of(self, stride: Stride) -> Ends:
        return ends_of(self.view, self.focus, self.top_depth, stride)

    def _start_of_line(self, stop: Stop, stride: Stride) -> Stop:
        """A line with branches has several entries. Its first follows the last of another line."""
        self._arrive(stop)
        line = self.view.lines.stacks[self.view.pc_of(stop.item)][self.top_depth]
        own = line_starts(self.view, self.focus, stride, lambda each: each == line)
        others = line_starts(self.view, self.focus, stride, lambda each: each != line)
        earlier = self._search_focus(others).previous(stop.moment)
        first = self._search_focus(own).next(earlier.moment if earlier else START) or stop
        self.view.replay.seek(first.moment.position)
        return first
