"""Keeps the editor's breakpoints in the debugger's table. The editor sends each whole list anew."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from simtlab.base.errors import LaunchError
from simtlab.dap.arguments import Wanted
from simtlab.dap.wire import Body
from simtlab.debugger.lvalues import Lvalue
from simtlab.debugger.points import Breakpoint, Point, Points, Watchpoint
from simtlab.debugger.session import Session
from simtlab.debugger.values import Formatter
from simtlab.debugger.view import Focus, View

# The lists that are not a source file's
FUNCTIONS = "<functions>"
DATA = "<data>"
_MOST_LINES_MOVED = 4
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


@dataclass
class _Entry:
    id: int
    file: str
    wanted: Wanted
    point: Point | None = None
    is_verified: bool = False
    message: str = "No launch has reached this code yet."


class Breakpoints:
    def __init__(self, points: Points) -> None:
        self.first_line = 1  # As the editor counts
        self._points = points
        self._lists: dict[str, list[_Entry]] = {}
        self._ids = count(1)
        self._data: dict[str, Lvalue] = {}

    def name_data(self, lvalue: Lvalue) -> str:
        """An id by which the editor can ask for a data breakpoint."""
        self._data[key := f"{len(self._data)}:{lvalue.name}"] = lvalue
        return key

    def replace(self, file: str, wanted: Sequence[Wanted], session: Session | None) -> list[Body]:
        """One that is wanted again keeps its id and its count of hits."""
        old = self._lists.get(file, [])
        self._lists[file] = entries = []
        for each in wanted:
            if entry := next((entry for entry in old if entry.wanted == each), None):
                old.remove(entry)
            else:
                self._bind(entry := _Entry(next(self._ids), file, each), session)
            entries.append(entry)
        for entry in old:
            self._unbind(entry)
        return list(map(self._describe, entries))

    def bind_waiting(self, session: Session, *, is_restart: bool = False) -> Iterator[Body]:
        """Try the unverified ones in a new session, and give those that have changed."""
        for entry in (entry for entries in self._lists.values() for entry in entries):
            # The editor has moved its breakpoints with the text, so its lines are the right ones.
            if not entry.is_verified or (is_restart and entry.file != DATA):
                before = self._describe(entry)
                self._bind(entry, session)
                if (after := self._describe(entry)) != before:
                    yield after

    def ids_of(self, point: Point | None) -> list[int]:
        return [
            each.id
            for entries in self._lists.values()
            for each in entries
            if point and each.point is point
        ]

    def _bind(self, entry: _Entry, session: Session | None) -> None:
        self._unbind(entry)
        try:
            if session:
                entry.point = self._add(entry, session)
                entry.is_verified = True
                return
        except LaunchError as error:
            entry.message = str(error)
        if entry.file != DATA:  # It brings a host's launch of that code into the debugger.
            line = self._line(entry)
            entry.point = self._points.add(
                Breakpoint(entry.file, line, entry.wanted.name, is_pending=True)
            )

    def _unbind(self, entry: _Entry) -> None:
        if entry.point:
            self._points.remove(entry.point)
        entry.point, entry.is_verified = None, False

    def _line(self, entry: _Entry) -> int:
        return (entry.wanted.line or 0) + 1 - self.first_line

    def _add(self, entry: _Entry, session: Session) -> Point:
        wanted, places = entry.wanted, session.places
        condition, skipped = (
            (wanted.condition or "").strip() or None,
            _hits_to_skip(wanted.hit_condition),
        )
        if entry.file == DATA:
            if wanted.data_id not in self._data:
                raise LaunchError("this data breakpoint belongs to an earlier session")
            access = wanted.access_type != "read", wanted.access_type != "write"
            watchpoint = Watchpoint(
                self._data[wanted.data_id], *access, condition=condition, ignore_count=skipped
            )
            return session.add_watchpoint(watchpoint)
        if entry.file == FUNCTIONS:
            file, line = places.start_of(wanted.name or "")
        else:
            file, line = places.file_named(entry.file), self._line(entry)
            # A CUDA file holds host code too, where a breakpoint must not move into a kernel.
            if places.first_with_code(file, line) > line + _MOST_LINES_MOVED:
                raise LaunchError("no kernel has code on this line")
        point = Breakpoint(file, line, wanted.name, condition=condition, ignore_count=skipped)
        if template := wanted.log_message:
            point.message = lambda view, focus: _fill(template, view, focus)
        return session.add_breakpoint(point, _PLACEHOLDER.findall(template or ""))

    def _describe(self, entry: _Entry) -> Body:
        body: Body = {"id": entry.id, "verified": entry.is_verified}
        if not entry.is_verified:
            body["message"] = entry.message
        elif isinstance(entry.point, Breakpoint):
            body["line"] = entry.point.line - 1 + self.first_line
        return body


def _hits_to_skip(hit_condition: str | None) -> int:
    match = re.fullmatch(r"\s*(?:(>=?)?\s*([0-9]{1,18})\s*)?", hit_condition or "")
    if not match:
        raise LaunchError("a hit count is N or >= N, to stop from the Nth hit on; or > N")
    return max(0, int(match[2] or 0) - (match[1] != ">"))


def _fill(template: str, view: View, focus: Focus) -> str:
    return (
        _PLACEHOLDER.sub(
            lambda match: Formatter(view).format(view.evaluate(match[1], focus)), template
        )
        + "\n"
    )
