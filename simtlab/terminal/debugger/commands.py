"""The debugger's commands. Each method's docstring is its help."""

import re
from collections.abc import Callable
from itertools import count
from pathlib import Path

from simtlab.base.errors import LaunchError
from simtlab.base.spelling import split_list, suggest
from simtlab.debugger.points import Breakpoint, Watchpoint, find_lvalue
from simtlab.debugger.search import Stop
from simtlab.debugger.session import Session, Stride
from simtlab.ir.types import ArrayType
from simtlab.simulator.stepping.probe import Value, memory_value
from simtlab.simulator.stepping.replay import MOST_WATCHES
from simtlab.terminal.debugger.display import Display, place
from simtlab.terminal.findings import short_name, show_finding
from simtlab.terminal.screen import Screen, heading
from simtlab.traces.wording import plural

ALIASES = {
    "b": "break",
    "bt": "backtrace",
    "c": "continue",
    "d": "delete",
    "exit": "quit",
    "f": "frame",
    "i": "info",
    "l": "list",
    "n": "next",
    "p": "print",
    "r": "run",
    "rc": "reverse-continue",
    "rn": "reverse-next",
    "rs": "reverse-step",
    "rsi": "reverse-stepi",
    "s": "step",
    "si": "stepi",
    "where": "backtrace",
    "workitem": "focus",
}
LISTED_LINES = 10
_PREFIX = "do_"


class Commands:
    def __init__(self, session: Session, screen: Screen) -> None:
        self.session = session
        self.screen = screen
        self.display = Display(session, screen)
        self.has_quit = False
        self.has_shown_finding = False
        self._numbers = count(1)
        self._listed: tuple[str, int] | None = None  # Where a bare `list` goes on
        self._printed: dict[object, int] = {}  # How much of each launch's output has been shown

    @classmethod
    def names(cls) -> list[str]:
        methods = (name for name in vars(cls) if name.startswith(_PREFIX))
        return [name.removeprefix(_PREFIX).replace("_", "-") for name in methods]

    def execute(self, line: str) -> None:
        """Raises LaunchError for a command that cannot be carried out."""
        line = line.strip()
        if line and not line.startswith("#"):
            word = re.split(r"(?<=.)[^\w-]", line, maxsplit=1)[0]
            self.session.is_cancelled = False
            self._method(word)(line.removeprefix(word).strip())

    def _method(self, word: str) -> Callable[[str], None]:
        name = _choose(ALIASES.get(word, word), self.names(), "command")
        method: Callable[[str], None] = getattr(self, _PREFIX + name.replace("-", "_"))
        return method

    # Moving

    def do_run(self, argument: str) -> None:
        """run: start afresh, and go to the first breakpoint, watched write or finding"""
        self.session.restart()
        self._printed.clear()
        self.do_continue("")

    def do_continue(self, argument: str) -> None:
        """continue [N]: go to the next stop, or the Nth"""
        self._repeat(argument, self.session.resume)

    def do_step(self, argument: str) -> None:
        """step [N]: to this work-item's next line, entering calls"""
        self._repeat(argument, lambda: self.session.step(Stride.INTO_CALLS))

    def do_next(self, argument: str) -> None:
        """next [N]: to its next line, passing over calls"""
        self._repeat(argument, lambda: self.session.step(Stride.OVER_CALLS))

    def do_stepi(self, argument: str) -> None:
        """stepi [N]: to its next IR instruction"""
        self._repeat(argument, lambda: self.session.step(Stride.INSTRUCTION))
        if not self.session.has_ended:
            self.display.instruction()

    def do_finish(self, argument: str) -> None:
        """finish: until it leaves this function"""
        self._repeat("", lambda: self.session.step(Stride.OUT_OF_FUNCTION))

    def do_reverse_continue(self, argument: str) -> None:
        """reverse-continue [N]: back to the previous stop"""
        self._repeat(argument, lambda: self.session.resume(backward=True))

    def do_reverse_step(self, argument: str) -> None:
        """reverse-step [N]: back to this work-item's previous line, entering calls"""
        self._repeat(argument, lambda: self.session.step_back(Stride.INTO_CALLS))

    def do_reverse_next(self, argument: str) -> None:
        """reverse-next [N]: likewise, passing over calls"""
        self._repeat(argument, lambda: self.session.step_back(Stride.OVER_CALLS))

    def do_reverse_stepi(self, argument: str) -> None:
        """reverse-stepi [N]: back to its previous IR instruction"""
        self._repeat(argument, lambda: self.session.step_back(Stride.INSTRUCTION))
        self.display.instruction()

    def do_who_wrote(self, argument: str) -> None:
        """who-wrote EXPR: go back to the last write of an element or variable, by anyone"""
        lvalue = find_lvalue(self.session.view, argument, self.session.focus)
        written = self.session.go_to_last_write(lvalue)
        if written:
            self._listed = None
            self.display.where(
                f"{lvalue.name} = {self.display.brief(written)} was last written by "
            )
        elif self.session.is_cancelled:
            self.screen.line("Interrupted.")
        else:
            held = self.display.brief(lvalue.read(self.session.view))
            self.screen.line(f"Nothing has written {lvalue.name} so far; it holds {held}.")

    def do_focus(self, argument: str) -> None:
        """focus X[,Y[,Z]]: look through the work-item with that global id"""
        if argument:
            words = re.split(r"[\s,]+", argument.strip("() "))
            if len(words) > 3:
                raise LaunchError("a global id has at most three numbers")
            x, y, z, *_ = *(_integer(word, least=0) for word in words), 0, 0
            position = self.session.moment
            self.session.move_focus((x, y, z))
            if self.session.moment != position:
                direction = "on" if self.session.moment > position else "back"
                self.screen.line(
                    (f"Groups run in turn, so the launch has moved {direction}.", "dim")
                )
        self._listed = None
        self.display.where()

    def do_frame(self, argument: str) -> None:
        """frame [N]: look from frame N of the backtrace"""
        if argument:
            self.session.select_frame(self.session.top_depth - _integer(argument, least=0))
        self.do_focus("")

    def do_up(self, argument: str) -> None:
        """up: look from the caller"""
        self.session.select_frame(self.session.focus.depth - _integer(argument or "1"))
        self.do_focus("")

    def do_down(self, argument: str) -> None:
        """down: look from the function called"""
        self.session.select_frame(self.session.focus.depth + _integer(argument or "1"))
        self.do_focus("")

    # Stopping

    def do_break(self, argument: str) -> None:
        """break PLACE [if EXPR]: stop at LINE, FILE:LINE or FUNCTION, if EXPR holds in a lane"""
        spot, *condition = re.split(r"(?:^|\s+)if\b\s*", argument, maxsplit=1)
        file, wanted = self._source_place(spot)
        numbers = [each.number for each in self.session.lines_with_code() if each.file == file]
        line = min((number for number in numbers if number >= wanted), default=None)
        if line is None:
            raise LaunchError(
                f"the kernel runs nothing from line {wanted} of {short_name(file)} on"
            )
        point = Breakpoint(0, file, line, *condition or [None])
        for pc, depth in self.session.view.lines.first_pcs(file, line).items():
            point.probe(self.session.view, pc, depth)  # So that a mistake is refused now
        self.session.breakpoints.append(point := point._replace(number=next(self._numbers)))
        self.screen.line(f"Breakpoint {point.number} at {_describe(point)}")

    def do_watch(self, argument: str) -> None:
        """watch EXPR: stop after each write of the element or variable that EXPR names now"""
        if len(self.session.watchpoints) == MOST_WATCHES:
            raise LaunchError(f"there can be at most {MOST_WATCHES} watchpoints")
        if re.search(r"\sif\b", argument):
            raise LaunchError("a watchpoint takes no condition; `break LINE if EXPR` does")
        lvalue = find_lvalue(self.session.view, argument, self.session.focus)
        self.session.watchpoints.append(point := Watchpoint(next(self._numbers), lvalue))
        self.screen.line(f"Watchpoint {point.number}: {lvalue.name}")

    def do_delete(self, argument: str) -> None:
        """delete [N...]: remove those breakpoints and watchpoints, or all"""
        session = self.session
        known = {each.number for each in session.breakpoints}
        known |= {each.number for each in session.watchpoints}
        doomed = set(map(_integer, argument.removeprefix("breakpoints").split())) or known
        if unknown := doomed - known:
            raise LaunchError(f"there is no breakpoint or watchpoint {min(unknown)}")
        session.breakpoints = [each for each in session.breakpoints if each.number not in doomed]
        session.watchpoints = [each for each in session.watchpoints if each.number not in doomed]

    # Looking

    def do_print(self, argument: str) -> None:
        """print[/x] EXPR[@N]: a C expression in this work-item, or N elements from it on"""
        is_hex, text = _take_flag(argument, "/x")
        self.display.value(text, self.evaluate(text), is_hex=is_hex)

    def do_lanes(self, argument: str) -> None:
        """lanes[/g] [EXPR; ...]: expressions in every lane of this warp, or of the group"""
        whole_group, text = _take_flag(argument, "/g")
        # A comma separates too: as C's operator, it would show only the last value.
        self.display.lanes(split_list(text.replace(";", ",")), whole_group=whole_group)

    def do_warps(self, argument: str) -> None:
        """warps: where each warp is, who waits at a barrier, and the transfers in flight"""
        self.display.warps()

    def do_backtrace(self, argument: str) -> None:
        """backtrace: the calls that led here"""
        self.display.backtrace()

    def do_list(self, argument: str) -> None:
        """list [PLACE[,LAST]]: the source around here or there, or up to a line; again for more"""
        spot, comma, last = argument.partition(",")
        if argument or not self._listed:
            file, line = self._source_place(spot.strip())
            self._listed = file, line if comma else max(1, line - LISTED_LINES // 2)
        file, first = self._listed
        stop = _integer(last, least=first) + 1 if last else first + LISTED_LINES
        self.display.listing(file, first, stop)
        self._listed = file, stop

    def do_info(self, argument: str) -> None:
        """info TOPIC: locals, args, breakpoints, findings, lanes or warps"""
        topics: dict[str, Callable[[], None]] = {
            "locals": lambda: self.display.variables(parameters=False),
            "args": lambda: self.display.variables(parameters=True),
            "breakpoints": self._list_points,
            "watchpoints": self._list_points,
            "findings": self._list_findings,
            "lanes": lambda: self.do_lanes(rest),
            "warps": self.display.warps,
        }
        topic, _, rest = argument.partition(" ")
        topics[_choose(topic, list(topics), "topic")]()

    def do_help(self, argument: str) -> None:
        """help [COMMAND]"""
        methods = map(self._method, [argument] if argument else self.names())
        entries = [(method.__doc__ or "").partition(": ") for method in methods]
        self.screen.table([[(usage, "bold"), text] for usage, _, text in entries], "<<", wrap=True)

    def do_quit(self, argument: str) -> None:
        """quit"""
        self.has_quit = True

    def evaluate(self, text: str) -> Value:
        view, focus = self.session.view, self.session.focus
        first, at, length = text.rpartition("@")
        if not at:
            return view.evaluate(text, focus)
        probe = view.probe_at(first, focus)
        if not probe.expression.is_in_memory:
            raise LaunchError("@ needs an element in memory on its left, as in buffer[0]@8")
        elements = ArrayType(probe.expression.ctype, _integer(length))
        return memory_value(view.replay, probe.address(*focus[:2]), elements, focus.item)

    def _source_place(self, text: str) -> tuple[str, int]:
        here = self.display.location().span
        if not text:
            return here.file, here.line
        name, _, line = text.rpartition(":")
        if not line.isdecimal():
            lines = sorted(self.session.lines_with_code(), key=lambda each: -each.number)
            starts = {each.frame.function: (each.file, each.number) for each in lines}
            return starts[_choose(text, list(starts), "function", abbreviates=False)]
        files = self.session.view.launch.sources
        ending = Path(name).parts or (name,)
        named = [file for file in files if Path(file).parts[-len(ending) :] == ending]
        matches = named if name else [here.file]
        if not matches:
            raise LaunchError(
                f"the program has no file {name}: {', '.join(map(short_name, files))}"
            )
        return matches[0], _integer(line)

    def _repeat(self, times: str, move: Callable[[], Stop | None]) -> None:
        session = self.session
        self._listed = None
        for _ in range(_integer(times or "1")):
            before = session.view, session.focus[:2], self.display.location().frame
            stop = move()
            self._show_output()
            if stop is None:
                self._show_end()
                return
            is_same_place = before == (
                session.view,
                session.focus[:2],
                self.display.location().frame,
            )
            self._show_stop(stop, is_same_place=is_same_place)
            if stop.findings:
                return

    def _show_stop(self, stop: Stop, *, is_same_place: bool) -> None:
        view = self.session.view
        if stop.findings:
            self.has_shown_finding = True
            for finding in stop.findings:
                show_finding(self.screen, finding, view.launch.sources)
            self.display.where("Stopped before it: ")
        elif stop.breakpoint:
            others = f" (hit by {stop.lane_count} lanes)" if stop.lane_count > 1 else ""
            self.display.where(f"Breakpoint {stop.breakpoint.number}{others}, ")
        elif stop.watchpoint:
            number, lvalue = stop.watchpoint
            old, new = map(self.display.brief, self.session.change_of(lvalue))
            span = view.span_at(stop.written_at)
            self.screen.paragraph(
                (f"Watchpoint {number}: ", "bold"),
                f"{lvalue.name} went from {old} to {new}, written at {place(span)}",
            )
            self.display.where()
        elif is_same_place:
            self.display.source_line()
        else:
            self.display.where()

    def _show_end(self) -> None:
        session = self.session
        if session.is_cancelled:
            self.display.where("Interrupted: ")
        elif session.has_ended:
            findings = sum(len(view.replay.findings()) for view in session.views)
            summary = plural(findings, "finding") if findings else "no findings"
            self.screen.line(f"The launch has ended, with {summary}.")
        else:
            self.display.where("Back at the start: ")

    def _show_output(self) -> None:
        for view in self.session.views:
            output, shown = view.replay.output, self._printed.get(view, 0)
            if len(output) > shown:
                self.screen.verbatim(output[shown:].decode(errors="backslashreplace"))
            self._printed[view] = len(output)

    def _list_points(self) -> None:
        rows = [[str(p.number), "break", _describe(p)] for p in self.session.breakpoints]
        rows += [[str(p.number), "watch", p.lvalue.name] for p in self.session.watchpoints]
        if rows:
            self.screen.table([heading("number", "kind", "what"), *rows], "><<", wrap=True)
        else:
            self.screen.line("No breakpoints or watchpoints.")

    def _list_findings(self) -> None:
        findings = self.session.view.replay.findings()
        for finding in findings:
            show_finding(self.screen, finding, self.session.view.launch.sources)
        if not findings:
            self.screen.line("No findings so far.")


def _describe(point: Breakpoint) -> str:
    condition = f" if {point.condition}" if point.condition else ""
    return f"{short_name(point.file)}:{point.line}{condition}"


def _take_flag(argument: str, flag: str) -> tuple[bool, str]:
    """Whether it starts with the command's one flag, and the rest."""
    if argument.startswith("/") and not argument.startswith(flag):
        raise LaunchError(f"there is no flag '{argument.split()[0]}'; there is only {flag}")
    return argument.startswith(flag), argument.removeprefix(flag).strip()


def _integer(text: str, least: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text.strip()) or int(text) < least:
        raise LaunchError(f"expected a whole number from {least} up, not '{text}'")
    return int(text)


def _choose(word: str, names: list[str], what: str, *, abbreviates: bool = True) -> str:
    matches = [name for name in names if abbreviates and word and name.startswith(word)]
    if word in names or len(matches) == 1:
        return word if word in names else matches[0]
    guess = " or ".join(matches) or suggest(word, names)
    hint = f"did you mean {guess}?" if guess else f"there are: {', '.join(names)}"
    raise LaunchError(f"there is no {what} '{word}'; {hint}")
