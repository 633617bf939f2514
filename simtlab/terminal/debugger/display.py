"""What the debugger shows: places, source, variables, lanes and warps."""

from collections import Counter
from collections.abc import Iterable, Iterator

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.debugger.session import Session
from simtlab.debugger.values import UNDEFINED, Formatter
from simtlab.debugger.view import LaneState, View
from simtlab.ir.printer import format_instructions
from simtlab.ir.spans import Span
from simtlab.simulator.stepping.probe import Value
from simtlab.terminal.findings import short_name, source_line
from simtlab.terminal.screen import Piece, Screen, heading
from simtlab.traces.wording import plural

BRIEF_ELEMENTS = 16
_STATE_STYLES = {LaneState.ACTIVE: "green", LaneState.AT_BARRIER: "yellow"}


def place(span: Span) -> str:
    return f"{short_name(span.file)}:{span.line}"


class Display:
    def __init__(self, session: Session, screen: Screen) -> None:
        self.session = session
        self.screen = screen

    @property
    def view(self) -> View:
        return self.session.view

    def location(self) -> ir.Location:
        return self.view.frames(self.session.focus.item)[self.session.focus.depth]

    def where(self, lead: str = "") -> None:
        """Who is in focus and where, then the source line."""
        item, location = self.session.focus.item, self.location()
        state = self.view.state_of(item)
        self.screen.line(
            (lead, "bold"),
            (self.view.describe_item(item), "cyan"),
            f" in {location.frame.function} at {place(location.span)}",
            ("" if state is LaneState.ACTIVE else f" ({state})", "yellow"),
        )
        self.source_line()

    def source_line(self) -> None:
        file, line, *_ = self.location().span
        self.screen.line((f"{line:5} | ", "dim"), source_line(self.view.launch.sources, file, line))

    def instruction(self) -> None:
        text = format_instructions(self.view.launch.kernel)[
            self.view.pc_of(self.session.focus.item)
        ]
        self.screen.line((f"{'=>':>5} | ", "dim"), (text, "cyan"))

    def listing(self, file: str, first: int, stop: int) -> None:
        lines = self.view.launch.sources[file].removesuffix("\n").split("\n")
        if first > len(lines):
            raise LaunchError(f"{short_name(file)} has {plural(len(lines), 'line')}")
        here = self.location().span
        breaks = {point.line for point in self.session.breakpoints if point.file == file}
        for number, text in enumerate(lines[first - 1 : stop - 1], first):
            is_here = (file, number) == (here.file, here.line)
            self.screen.line(
                ("*" if number in breaks else " ", "red"),
                (f"{number:4} {'>' if is_here else '|'} ", "bold green" if is_here else "dim"),
                (text, "bold" if is_here else ""),
            )

    def value(self, name: str, value: Value, *, is_hex: bool = False) -> None:
        text = Formatter(self.view, is_hex=is_hex).format(value)
        self.screen.paragraph((name, "cyan"), " = ", *_highlighted(text))

    def brief(self, value: Value) -> str:
        return Formatter(self.view, room=BRIEF_ELEMENTS).format(value)

    def variables(self, *, parameters: bool) -> None:
        focus = self.session.focus
        shown = [v for v in self.view.variables(focus) if v.frame and v.is_parameter == parameters]
        for variable in shown:
            self.value(variable.name, self.view.read(variable, focus.item))
        if not shown:
            self.screen.line(f"No {'arguments' if parameters else 'locals'}.")

    def backtrace(self) -> None:
        focus = self.session.focus
        frames = self.view.frames(focus.item)[: self.session.top_depth + 1]
        for number, (depth, location) in enumerate(reversed(list(enumerate(frames)))):
            arguments = ", ".join(
                f"{variable.name}={self.brief(self.view.read(variable, focus.item))}"
                for variable in self.view.variables(focus._replace(depth=depth))
                if variable.is_parameter
            )
            self.screen.paragraph(
                (location.frame.function, "bold" if depth == focus.depth else ""),
                f"({arguments}) at {place(location.span)}",
                label=f"#{number}",
                indent=4,
            )

    def lanes(self, expressions: list[str], *, whole_group: bool) -> None:
        """Expressions of the focus's scope, for each lane of its warp."""
        view, focus = self.view, self.session.focus
        probes = [view.probe_at(text, focus) for text in expressions]
        number = focus.item // view.engine.lanes
        items = range(view.group_size) if whole_group else view.items_of(number)
        rows: list[list[Piece]] = [heading("", "lane", "work-item", "state", "line", *expressions)]
        for item in items:
            state = view.state_of(item)
            row: list[Piece] = [
                (">" if item == focus.item else "", "bold"),
                str(item % view.engine.lanes),
                self.view.describe_item(item).removeprefix("work-item "),
                (state, _STATE_STYLES.get(state, "dim")),
                str(view.frames(item)[-1].span.line),
            ]
            for probe in probes:
                try:
                    text = self.brief(probe.value(focus.group, item))
                    row.append((text, "red" if UNDEFINED in text else ""))
                except LaunchError as error:
                    row.append((f"<{error}>", "red"))
            rows.append(row)
        if not whole_group:
            self.screen.line(f"warp {number}, active mask ", (self._mask(items), "green"))
        self.screen.table(rows, "<>><>" + "<" * len(probes))

    def warps(self) -> None:
        view, ndrange = self.view, self.view.launch.ndrange
        group = ndrange.group_id(view.group)[: ndrange.dimensions]
        self.screen.line(
            f"group {group if len(group) > 1 else group[0]} of {view.launch.kernel.name}, "
            f"after {plural(view.replay.position, 'warp instruction')}"
        )
        rows: list[list[Piece]] = [heading("", "warp", "active mask", "lanes")]
        for number in range(view.engine.warps_per_group):
            items = view.items_of(number)
            mark = ">" if self.session.focus.item in items else ""
            rows.append([(mark, "bold"), str(number), self._mask(items), self._whereabouts(items)])
        self.screen.table(rows, "<><<", wrap=True)
        waiting = [i for i in range(view.group_size) if view.state_of(i) is LaneState.AT_BARRIER]
        barriers = f"{self._whereabouts(waiting)}, of {view.group_size}" if waiting else ""
        self.screen.labelled("Barriers", barriers or "nobody is waiting")
        self.screen.labelled("In flight", "\n".join(view.transfers()) or "no transfers")

    def _mask(self, items: range) -> str:
        """Lane 0 is on the left."""
        return "".join("1" if self.view.state_of(i) is LaneState.ACTIVE else "." for i in items)

    def _whereabouts(self, items: Iterable[int]) -> str:
        counts = Counter((self.view.state_of(i), self.view.frames(i)[-1].span.line) for i in items)
        return "; ".join(
            f"{count} {state}" + ("" if state is LaneState.DONE else f" on line {line}")
            for (state, line), count in counts.items()
        )


def _highlighted(text: str) -> Iterator[Piece]:
    first, *rest = text.split(UNDEFINED)
    yield first
    for piece in rest:
        yield from ((UNDEFINED, "red"), piece)
