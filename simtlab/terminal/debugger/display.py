"""What the debugger shows: places, source, variables, lanes and warps."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from simtlab.base.errors import LaunchError
from simtlab.debugger.expressions import Expressions
from simtlab.debugger.points import Breakpoint, Point, Watchpoint
from simtlab.debugger.search import Stop
from simtlab.debugger.session import Session
from simtlab.debugger.values import UNDEFINED, Formatter
from simtlab.debugger.view import LaneState, View, is_own
from simtlab.ir.printer import format_instructions
from simtlab.ir.spans import Span
from simtlab.simulator.stepping.probe import Value
from simtlab.simulator.vocabulary import describe_group
from simtlab.terminal.debugger.tables import is_grid, show_grid
from simtlab.terminal.findings import count_kinds, short_name, show_finding, source_line
from simtlab.terminal.screen import Piece, Screen, heading
from simtlab.traces.wording import plural

BRIEF_ELEMENTS = 16
_STATE_STYLES = {LaneState.ACTIVE: "green", LaneState.AT_BARRIER: "yellow"}


def place(span: Span) -> str:
    return f"{short_name(span.file)}:{span.line}"


def describe_point(point: Point) -> str:
    condition = f" if {point.condition}" if point.condition else ""
    if isinstance(point, Watchpoint):
        return point.lvalue.name + condition
    assert isinstance(point, Breakpoint)
    return f"{short_name(point.file)}:{point.line}{condition}"


class Display:
    def __init__(self, session: Session, screen: Screen) -> None:
        self.session = session
        self.screen = screen
        self.expressions = Expressions(session)
        self.has_shown_finding = False
        self.watched: dict[int, tuple[str, str]] = {}  # The text and format of each `display`
        self.watch_numbers = itertools.count(1)
        session.write = lambda text: screen.verbatim(text) if text else None

    def take_over(self, earlier: "Display") -> None:
        """Go on displaying what was displayed in a host's last launch."""
        self.watched, self.watch_numbers = earlier.watched, earlier.watch_numbers

    @property
    def view(self) -> View:
        return self.session.view

    def where(self, lead: str = "") -> None:
        """Who is in focus and where, then the source line."""
        item, location = self.session.focus.item, self.session.location
        state = self.view.state_of(item)
        self.screen.line(
            (lead, "bold"),
            (self.view.describe_item(item), "cyan"),
            f" in {location.frame.function} at {place(location.span)}",
            ("" if state is LaneState.ACTIVE else f" ({state})", "yellow"),
        )
        self.source_line()

    def stop(self, stop: Stop, *, is_same_place: bool = False) -> None:
        """Why the launch has stopped, and where."""
        if stop.findings:
            self.has_shown_finding = True
            for finding in stop.findings:
                show_finding(self.screen, finding, self.view.sources)
            self.where("Stopped before it: ")
        elif point := stop.breakpoint:
            others = f" (hit by {len(stop.items)} lanes)" if len(stop.items) > 1 else ""
            title = "Temporary breakpoint" if point.is_temporary else "Breakpoint"
            self.where(f"{title} {point.number}{others}, ")
        elif stop.watchpoint:
            self.screen.paragraph(
                (f"Watchpoint {stop.watchpoint.number}: ", "bold"), self.describe_access(stop)
            )
            self.where()
        elif is_same_place:
            self.source_line()
        else:
            self.where()
        self.watched_expressions()

    def describe_access(self, stop: Stop) -> str:
        assert stop.watchpoint
        lvalue, where = stop.watchpoint.lvalue, place(self.view.span_at(stop.accessed_at))
        old, new = map(self.brief, self.session.change_of(lvalue))
        if stop.is_write:
            return f"{lvalue.name} went from {old} to {new}, written at {where}"
        return f"{lvalue.name} = {old} was read at {where}"

    def end(self) -> None:
        """After a move that met no stop."""
        session = self.session
        if session.is_cancelled:
            self.where("Interrupted: ")
        elif not session.has_ended:
            self.where("Back at the start: ")
        else:
            count = len(session.findings())
            verdict = plural(count, "finding") if count else f"no findings{self._reservations()}"
            self.screen.line(f"The launch has ended, with {verdict}.")
            for message in session.debuggee.wrong_results():
                self.screen.paragraph(("Wrong results: ", "bold red"), message)

    def findings(self) -> None:
        for finding in (findings := self.session.findings()):
            show_finding(self.screen, finding, self.session.places.sources)
        count = plural(len(findings), "finding") if findings else "No findings"
        self.screen.line(f"{count} so far{self._reservations()}.")

    def _reservations(self) -> str:
        verdicts = [view.replay.verdict() for view in self.session.views]
        others = {
            "warnings": [each for v in verdicts if not v.is_strict for each in v.warnings],
            "silenced": [each for v in verdicts for each in v.silenced],
        }
        return "".join(
            f" ({what}: {count_kinds(found)})" for what, found in others.items() if found
        )

    def points(self) -> None:
        rows = [heading("number", "kind", "hits", "what")]
        for point in self.session.points:
            notes = {
                ", disabled": not point.is_enabled,
                f", ignoring the next {point.ignore_count:,}": point.ignore_count,
            }
            what = describe_point(point) + "".join(note for note, holds in notes.items() if holds)
            rows.append([str(point.number), _kind_of(point), f"{point.hits:,}", what])
        if rows[1:]:
            self.screen.table(rows, "><><", wrap=True)
        else:
            self.screen.line("No breakpoints or watchpoints.")

    def source_line(self) -> None:
        file, line, *_ = self.session.location.span
        self.screen.line((f"{line:5} | ", "dim"), source_line(self.view.sources, file, line))

    def instruction(self) -> None:
        text = format_instructions(self.view.launch.kernel)[
            self.view.pc_of(self.session.focus.item)
        ]
        self.screen.line((f"{'=>':>5} | ", "dim"), (text, "cyan"))

    def listing(self, file: str, first: int, stop: int) -> None:
        lines = self.session.places.sources[file].removesuffix("\n").split("\n")
        if first > len(lines):
            raise LaunchError(f"{short_name(file)} has {plural(len(lines), 'line')}")
        here = self.session.location.span
        breaks = {
            each.line for each in self.session.points.enabled(Breakpoint) if each.file == file
        }
        for number, text in enumerate(lines[first - 1 : stop - 1], first):
            is_here = (file, number) == (here.file, here.line)
            self.screen.line(
                ("*" if number in breaks else " ", "red"),
                (f"{number:4} {'>' if is_here else '|'} ", "bold green" if is_here else "dim"),
                (text, "bold" if is_here else ""),
            )

    def value(self, name: str, value: Value, style: str = "", lead: str = "") -> None:
        text = Formatter(self.view, style=style).format(value)
        self.screen.paragraph((lead, "dim"), (name, "cyan"), " = ", *_highlighted(text))

    def printed(self, number: int, name: str, value: Value, style: str) -> None:
        """Only a terminal gets its number in the history; a script reads `name = value`."""
        self._whole_value(f"${number}: " * self.screen.is_terminal, name, value, style)

    def watched_expressions(self) -> None:
        for number, (text, style) in self.watched.items():
            with suppress(LaunchError):  # As in gdb, one that is out of scope is left out.
                self._whole_value(f"{number}: ", text, self.expressions.evaluate(text), style)

    def _whole_value(self, lead: str, name: str, value: Value, style: str) -> None:
        if is_grid(value.ctype):
            self.screen.line((lead, "dim"), (name, "cyan"), f" = ({value.ctype})")
            show_grid(self.screen, self.view, value, style)
        else:
            self.value(name, value, style, lead)

    def brief(self, value: Value) -> str:
        return Formatter(self.view, room=BRIEF_ELEMENTS).format(value)

    def variables(self, *, parameters: bool) -> None:
        focus = self.session.focus
        shown = [
            v for v in self.view.variables(focus) if is_own(v) and v.is_parameter == parameters
        ]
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
        rows: list[list[Piece]] = [
            heading("", "lane", view.words.item, "state", "line", *expressions)
        ]
        for item in items:
            state = view.state_of(item)
            row: list[Piece] = [
                (">" if item == focus.item else "", "bold"),
                str(item % view.engine.lanes),
                self.view.describe_item(item)
                .removeprefix(f"{view.words.item} ")
                .partition(" of ")[0],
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
        view = self.view
        group = describe_group(view.launch, view.group).removeprefix("work-")
        self.screen.line(
            f"{group} of {view.launch.kernel.name}, "
            f"after {plural(view.replay.position, 'warp instruction')}"
        )
        rows: list[list[Piece]] = [heading("", "warp", "active mask", "lanes")]
        for number in range(view.warp_count):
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


def _kind_of(point: Point) -> str:
    if isinstance(point, Watchpoint):
        return point.kind
    assert isinstance(point, Breakpoint)
    return "dprintf" if point.message else "tbreak" if point.is_temporary else "break"


def _highlighted(text: str) -> Iterator[Piece]:
    first, *rest = text.split(UNDEFINED)
    yield first
    for piece in rest:
        yield from ((UNDEFINED, "red"), piece)
