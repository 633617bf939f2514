"""Breakpoints and watchpoints."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, TypeVar

from simtlab.base.errors import LaunchError
from simtlab.debugger.lvalues import Lvalue
from simtlab.debugger.view import Focus, View
from simtlab.ir import types
from simtlab.simulator.stepping.probe import Probe
from simtlab.simulator.stepping.replay import MOST_WATCHES


@dataclass(eq=False, kw_only=True)
class Point:
    """One hit is one warp's, however many of its lanes take part."""

    number: int = 0
    condition: str | None = None
    is_enabled: bool = True
    is_temporary: bool = False
    ignore_count: int = 0  # The hits still to be passed over
    hits: int = 0

    def probe(self, view: View, pc: int, depth: int) -> Probe | None:
        """Its condition, compiled in the scope of one frame of an instruction."""
        return None if self.condition is None else _compile(self.condition, view, pc, depth)

    def set_condition(self, condition: str | None, view: View) -> None:
        """A mistake in it is refused now, and changes nothing."""
        for scope in self._scopes(view) if condition is not None else ():
            _compile(condition or "", *scope)
        self.condition = condition

    def _scopes(self, view: View) -> list[tuple[View, int, int]]:
        """Each launch, pc and depth in which its condition is to make sense."""
        raise NotImplementedError


def _compile(condition: str, view: View, pc: int, depth: int) -> Probe:
    probe = view.probe(condition, pc, depth, as_value=True)
    ctype = probe.expression.ctype
    if not isinstance(ctype, types.ScalarType | types.PointerType):
        raise LaunchError(f"a condition must be a scalar, not '{ctype}'; try any() or all()")
    return probe


@dataclass(eq=False)
class Breakpoint(Point):
    file: str
    line: int
    function: str | None = None  # If that is what the user named
    # With this, it prints a message for each work-item, and does not stop.
    message: Callable[[View, Focus], str] | None = None
    is_pending: bool = False  # No program so far has had its place.

    def pcs(self, view: View) -> dict[int, int]:
        """Where it lies in a launch, and the depth of the frame there."""
        if self.is_pending:
            return {}
        return view.lines.first_pcs(view.own_name(self.file), self.line)

    def _scopes(self, view: View) -> list[tuple[View, int, int]]:
        return [(view, pc, depth) for pc, depth in self.pcs(view).items()]


class Scope(NamedTuple):
    launch: int  # Its index in the session
    file: str
    line: int


@dataclass(eq=False)
class Watchpoint(Point):
    lvalue: Lvalue
    on_write: bool = True
    on_read: bool = False
    # After a rebuild: where to look its name up again, once that launch is reached
    awaited: Scope | None = None

    @property
    def kind(self) -> str:
        """As gdb's commands spell it."""
        return "watch" if not self.on_read else "awatch" if self.on_write else "rwatch"

    def _scopes(self, view: View) -> list[tuple[View, int, int]]:
        return [(self.lvalue.view, self.lvalue.pc, self.lvalue.focus.depth)]


Kind = TypeVar("Kind", bound=Point)


class Points:
    """The table of them. It outlasts a rebuild, and a host's launch."""

    def __init__(self) -> None:
        self._points: dict[int, Point] = {}
        self._numbers = count(1)

    def __iter__(self) -> Iterator[Point]:
        return iter(list(self._points.values()))

    def __getitem__(self, number: int) -> Point:
        if number not in self._points:
            raise LaunchError(f"there is no breakpoint or watchpoint {number}")
        return self._points[number]

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [point for point in self if isinstance(point, kind)]

    def enabled(self, kind: type[Kind]) -> list[Kind]:
        return [point for point in self.of(kind) if point.is_enabled]

    def add(self, point: Kind) -> Kind:
        if isinstance(point, Watchpoint) and len(self.of(Watchpoint)) == MOST_WATCHES:
            raise LaunchError(f"there can be at most {MOST_WATCHES} watchpoints")
        point.number = next(self._numbers)
        self._points[point.number] = point
        return point

    def remove(self, point: Point) -> None:
        self._points.pop(point.number, None)
