"""Carries breakpoints and watchpoints over to a new build, after an edit."""

import difflib
from collections.abc import Iterator, Sequence

from simtlab.base.errors import LaunchError
from simtlab.debugger.lvalues import find_again
from simtlab.debugger.places import Places
from simtlab.debugger.points import Breakpoint, Point, Points, Scope, Watchpoint
from simtlab.debugger.view import View


def move_breakpoints(points: Points, old: Places, new: Places, view: View) -> Iterator[str]:
    """Each follows its line or its function. Gives a message for each that cannot."""
    for point in points.of(Breakpoint):
        if point.is_pending:
            continue
        try:
            if point.function:
                point.file, point.line = new.start_of(point.function)
            else:
                point.line = new.first_with_code(
                    point.file, _follow(old, new, point.file, point.line)
                )
            point.set_condition(point.condition, view)
        except LaunchError as error:
            yield _give_up(point, error)


def suspend_watchpoints(points: Points, old: Places, new: Places, views: Sequence[View]) -> None:
    """What each watched has gone with the old `views`. Its name is kept, and where it was given."""
    for point in points.of(Watchpoint):
        lvalue = point.lvalue
        if point.awaited is None and lvalue.view in views:
            span = lvalue.view.lines.locations(lvalue.pc)[lvalue.focus.depth].span
            point.awaited = Scope(views.index(lvalue.view), span.file, span.line)
        if scope := point.awaited:
            point.awaited = scope._replace(line=_follow(old, new, scope.file, scope.line))


def renew_watchpoints(points: Points, launch: int, view: View) -> Iterator[str]:
    """Those that wait for this launch. Gives a message for each that has lost its meaning."""
    for point in points.of(Watchpoint):
        if (scope := point.awaited) and scope.launch == launch:
            try:
                point.lvalue = find_again(point.lvalue, view, scope.file, scope.line)
                point.awaited = None
            except LaunchError as error:
                yield _give_up(point, error)


def _give_up(point: Point, error: LaunchError) -> str:
    point.is_enabled = False
    return f"Number {point.number} does not fit the new build, and is disabled: {error}\n"


def _follow(old: Places, new: Places, file: str, line: int) -> int:
    """Where a line of the old text, or else what took its place, stands in the new."""
    before, after = (each.sources.get(file, "").split("\n") for each in (old, new))
    for _, start, stop, new_start, new_stop in difflib.SequenceMatcher(
        None, before, after
    ).get_opcodes():
        if start < line <= stop:
            return max(new_start + 1, min(new_start + line - start, new_stop))
    return line
