"""Where the debugger stands, among launches and work-items, and its moves from stop to stop."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.debugger.points import Breakpoint, Lvalue, Watchpoint
from simtlab.debugger.search import FOREVER, Interest, Moment, Phase, Search, Stop
from simtlab.debugger.view import Focus, LaneState, View
from simtlab.frontend.opencl.inspection import DebugBuild
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.launch import Launch, Triple
from simtlab.simulator.stepping.lines import Line, LineTable
from simtlab.simulator.stepping.probe import Value
from simtlab.simulator.stepping.replay import Replay

START = Moment(0, Phase.AFTER_WRITE)


class Stride(Enum):
    INSTRUCTION = auto()
    INTO_CALLS = auto()
    OVER_CALLS = auto()
    OUT_OF_FUNCTION = auto()


class Session:
    """Each move gives the Stop that ended it, or None if it met an end or was cancelled."""

    def __init__(
        self,
        kernels: Sequence[tuple[ir.Kernel, DebugBuild]],
        launches: Iterator[Launch],
        checks: CheckOptions | None,
        seed: int | None,
    ) -> None:
        """`launches` yields one launch for each of `kernels`, once the one before has run."""
        self.programs = [(LineTable(kernel), build) for kernel, build in kernels]
        self.breakpoints: list[Breakpoint] = []
        self.watchpoints: list[Watchpoint] = []
        self.is_cancelled = False  # Set from a signal handler
        self._launches, self._checks, self._seed = launches, checks, seed
        self.views: list[View] = []  # The launches reached so far
        self._index = -1
        self.moment = START
        self.focus = Focus(0, 0, 0)
        # A line may open with an inlined call, which stays hidden until it is stepped into.
        self.top_depth = 0
        self._enter_next_launch()
        self._arrive(None)

    @property
    def view(self) -> View:
        return self.views[self._index]

    @property
    def has_ended(self) -> bool:
        return self.view.replay.next_warp() is None

    def restart(self) -> None:
        while self._enter_previous_launch():
            pass
        self._arrive(None)

    def resume(self, *, backward: bool = False) -> Stop | None:
        interest = Interest(self.breakpoints, self.watchpoints, findings=True)
        return self._arrive(self._travel(interest, self.moment, backward=backward))

    def step(self, stride: Stride) -> Stop | None:
        """Move the work-item in focus. The others run as far as they must to let it."""
        view, item = self.view, self.focus.item
        if stride is Stride.INTO_CALLS and self.top_depth < len(view.frames(item)) - 1:
            return self._arrive(Stop(self.moment, item, self.top_depth + 1))
        if view.state_of(item) is LaneState.DONE:
            raise LaunchError("this work-item has finished; `focus` on another, or `continue`")
        pc = view.pc_of(item)
        stopping_pcs = self._stopping_pcs(stride)
        interest = Interest(
            self.breakpoints, self.watchpoints, True, self.focus, stopping_pcs, True
        )
        is_leaving = isinstance(view.engine.code.instructions[pc], ir.Return)
        if is_leaving and item in view.running_items():
            return self._arrive(self._leave_work_item())
        after = max(self.moment, Moment(self.moment.position, Phase.BEFORE_INSTRUCTION))
        return self._arrive(self._search(interest).next(after))

    def step_back(self, stride: Stride) -> Stop:
        """To the start of the line that the work-item in focus ran before this one."""
        origin = self.moment
        before = Moment(origin.position, Phase.BEFORE_INSTRUCTION)
        stop = self._search_focus(self._stopping_pcs(stride)).previous(before)
        if stop is None:
            self.view.replay.seek(origin.position)
            raise LaunchError("this work-item has run nothing earlier")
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

    def go_to_last_write(self, lvalue: Lvalue) -> Value | None:
        """Back to just before it, giving the value written. Without one, nothing moves."""
        index, origin = self._index, self.moment
        before = Moment(origin.position, Phase.BEFORE_INSTRUCTION)
        stop = self._travel(Interest(watchpoints=[Watchpoint(0, lvalue)]), before, backward=True)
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

    def lines_with_code(self) -> set[Line]:
        """Of every launch, reached or not."""
        return {line for lines, _ in self.programs for line in lines.lines_with_code()}

    def change_of(self, lvalue: Lvalue) -> tuple[Value, Value]:
        """What it held before the last instruction, and what it holds now."""
        self.view.replay.seek(self.moment.position - 1)
        old = lvalue.read(self.view)
        self.view.replay.seek(self.moment.position)
        return old, lvalue.read(self.view)

    def _search(self, interest: Interest) -> Search:
        return Search(self.view, interest, lambda: self.is_cancelled)

    def _search_focus(self, pcs: dict[int, int | None]) -> Search:
        return self._search(Interest(focus=self.focus, focus_pcs=pcs))

    def _travel(self, interest: Interest, moment: Moment, *, backward: bool) -> Stop | None:
        while True:
            search = self._search(interest)
            stop = search.previous(moment) if backward else search.next(moment)
            if stop or self.is_cancelled:
                return stop
            if not (self._enter_previous_launch() if backward else self._enter_next_launch()):
                return None
            moment = Moment(self.view.replay.position, Phase.PAST) if backward else START

    def _enter_next_launch(self) -> bool:
        if self._index + 1 == len(self.views):
            if self.views:
                self.view.replay.finish()
            launch = next(self._launches, None)
            if launch is None:
                return False
            lines, build = self.programs[len(self.views)]
            self.views.append(View(Replay(launch, self._checks, self._seed), lines, build))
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
        view = self.view
        if stop:
            self.moment = stop.moment
            self._set_focus(view.focus_on(stop.item, stop.depth))
        else:
            self.moment = Moment(view.replay.position, Phase.AFTER_WRITE)
            self._set_focus(view.focus_on(next(iter(view.running_items()), 0)))
        return stop

    def _set_focus(self, focus: Focus) -> None:
        self.focus, self.top_depth = focus, focus.depth

    def _leave_work_item(self) -> Stop | None:
        """Run its return, and take up whichever work-item runs next."""
        replay = self.view.replay
        if stop := self._search(Interest(findings=True)).next(self.moment, replay.position + 1):
            return stop
        running = self.view.running_items()
        return (
            Stop(Moment(replay.position, Phase.BEFORE_INSTRUCTION), running[0]) if running else None
        )

    def _stopping_pcs(self, stride: Stride) -> dict[int, int | None]:
        lines, depth = self.view.lines, self.top_depth
        if stride is Stride.INSTRUCTION:
            return dict.fromkeys(range(len(lines.stacks)))
        if stride is not Stride.INTO_CALLS:
            depth = self.focus.depth
        here = lines.stacks[self.view.pc_of(self.focus.item)][: depth + 1]
        if stride is Stride.OUT_OF_FUNCTION:
            if depth == 0:
                raise LaunchError("this is the kernel itself; `continue` runs it to its end")
            return {
                pc: min(depth, len(stack)) - 1
                for pc, stack in enumerate(lines.stacks)
                if stack and all(line.frame is not here[-1].frame for line in stack)
            }
        return self._line_starts(stride, lambda line: line not in here) | self._returns()

    def _line_starts(self, stride: Stride, wanted: Callable[[Line], bool]) -> dict[int, int | None]:
        lines = self.view.lines
        callers = self.view.frames(self.focus.item)[: self.focus.depth + 1]
        frames = {location.frame for location in callers}
        return {
            pc: depth
            for pc, depth in lines.entries.items()
            if wanted(line := lines.stacks[pc][depth])
            and (stride is Stride.INTO_CALLS or line.frame in frames)
        }

    def _returns(self) -> dict[int, int | None]:
        instructions = enumerate(self.view.engine.code.instructions)
        return {pc: 0 for pc, instruction in instructions if isinstance(instruction, ir.Return)}

    def _start_of_line(self, stop: Stop, stride: Stride) -> Stop:
        """A line with branches has several entries. Its first follows the last of another line."""
        self._arrive(stop)
        line = self.view.lines.stacks[self.view.pc_of(stop.item)][self.top_depth]
        own = self._line_starts(stride, lambda each: each == line)
        others = self._line_starts(stride, lambda each: each != line)
        earlier = self._search_focus(others).previous(stop.moment)
        first = self._search_focus(own).next(earlier.moment if earlier else START) or stop
        self.view.replay.seek(first.moment.position)
        return first
