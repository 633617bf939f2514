"""The commands that set breakpoints and watchpoints."""

from simtlab.base.errors import LaunchError
from simtlab.debugger.expressions import printf_message
from simtlab.debugger.lvalues import find_lvalue
from simtlab.debugger.points import Breakpoint, Point, Watchpoint
from simtlab.terminal.debugger.display import Display, describe_point
from simtlab.terminal.debugger.words import integer, source_place, take_condition
from simtlab.traces.wording import plural


class Stopping:
    def __init__(self, display: Display) -> None:
        self.session, self.screen = display.session, display.screen
        self.expressions = display.expressions

    def do_break(self, argument: str) -> None:
        """break PLACE [if EXPR]: stop at LINE, FILE:LINE or FUNCTION, if EXPR holds in a lane"""
        self._announce("Breakpoint", self.session.add_breakpoint(self._breakpoint(argument)))

    def do_tbreak(self, argument: str) -> None:
        """tbreak PLACE [if EXPR]: likewise, but only once"""
        point = self._breakpoint(argument)
        point.is_temporary = True
        self._announce("Temporary breakpoint", self.session.add_breakpoint(point))

    def do_dprintf(self, argument: str) -> None:
        """dprintf PLACE,"FORMAT",EXPR...: print there for each work-item, and go on"""
        place, _, rest = argument.partition(",")
        point = self._breakpoint(place)
        point.message, needs = printf_message(rest)
        self._announce("Dprintf", self.session.add_breakpoint(point, needs))

    def do_watch(self, argument: str) -> None:
        """watch EXPR [if EXPR]: stop after each write of the element or variable named now"""
        self._watch(argument, on_write=True, on_read=False)

    def do_rwatch(self, argument: str) -> None:
        """rwatch EXPR [if EXPR]: after each read of it"""
        self._watch(argument, on_write=False, on_read=True)

    def do_awatch(self, argument: str) -> None:
        """awatch EXPR [if EXPR]: after either"""
        self._watch(argument, on_write=True, on_read=True)

    def do_condition(self, argument: str) -> None:
        """condition N [EXPR]: change the condition of a breakpoint or watchpoint, or remove it"""
        number, _, text = argument.partition(" ")
        point = self.session.points[integer(number)]
        point.set_condition(self.expressions.expand(text.strip()) or None, self.session.view)
        when = f"stops if {point.condition}" if point.condition else "is now unconditional"
        self.screen.line(f"Breakpoint {point.number} {when}.")

    def do_ignore(self, argument: str) -> None:
        """ignore N COUNT: pass over its next COUNT hits, each of which is a warp's"""
        number, _, count = argument.partition(" ")
        point = self.session.points[integer(number)]
        point.ignore_count = integer(count, least=0)
        hits = plural(point.ignore_count, "hit")
        self.screen.line(f"Will ignore the next {hits} of breakpoint {point.number}.")

    def do_disable(self, argument: str) -> None:
        """disable [N...]: turn off those breakpoints and watchpoints, or all"""
        for point in self._chosen(argument):
            point.is_enabled = False

    def do_enable(self, argument: str) -> None:
        """enable [N...]: turn them on again"""
        for point in self._chosen(argument):
            point.is_enabled = True

    def do_delete(self, argument: str) -> None:
        """delete [N...]: remove them"""
        for point in self._chosen(argument):
            self.session.points.remove(point)

    def do_clear(self, argument: str) -> None:
        """clear [PLACE]: remove the breakpoints there, or here"""
        wanted = self._breakpoint(argument)
        line = self.session.places.first_with_code(wanted.file, wanted.line)
        points = self.session.points
        found = [
            each for each in points.of(Breakpoint) if (each.file, each.line) == (wanted.file, line)
        ]
        if not found:
            raise LaunchError(f"there is no breakpoint at line {line}")
        for point in found:
            points.remove(point)

    def _breakpoint(self, argument: str) -> Breakpoint:
        place, condition = take_condition(argument)
        condition = condition and self.expressions.expand(condition)
        return Breakpoint(*source_place(self.session, place.strip()), condition=condition)

    def _announce(self, title: str, point: Breakpoint) -> None:
        self.screen.line(f"{title} {point.number} at {describe_point(point)}")

    def _watch(self, argument: str, *, on_write: bool, on_read: bool) -> None:
        text, condition = take_condition(self.expressions.expand(argument))
        lvalue = find_lvalue(self.session.view, text, self.session.focus)
        point = self.session.add_watchpoint(
            Watchpoint(lvalue, on_write, on_read, condition=condition)
        )
        self.screen.line(f"Watchpoint {point.number}: {describe_point(point)}")

    def _chosen(self, argument: str) -> list[Point]:
        numbers = argument.removeprefix("breakpoints").split()
        return [self.session.points[integer(each)] for each in numbers] or list(self.session.points)
