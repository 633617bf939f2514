"""The commands that show the source and the state of the launch."""

import re
from collections.abc import Callable

from simtlab.base.errors import LaunchError
from simtlab.base.spelling import split_list
from simtlab.debugger.values import STYLES
from simtlab.ir import types
from simtlab.terminal.debugger.display import Display
from simtlab.terminal.debugger.tables import show_memory, show_type
from simtlab.terminal.debugger.words import choose, integer, source_place, take_flag

LISTED_LINES = 10
MOST_EXAMINED = 4096
_UNIT_BITS = {"b": 8, "h": 16, "w": 32, "g": 64}


class Looking:
    def __init__(self, display: Display) -> None:
        self.session, self.screen, self.display = display.session, display.screen, display
        self.expressions = display.expressions
        self._listed: tuple[object, str, int] | None = None  # When, and where a bare `list` goes on
        self.topics: dict[str, Callable[[], None]] = {
            "locals": lambda: display.variables(parameters=False),
            "args": lambda: display.variables(parameters=True),
            "breakpoints": display.points,
            "watchpoints": display.points,
            "display": display.watched_expressions,
            "findings": display.findings,
            "lanes": lambda: self.do_lanes(""),
            "threads": display.warps,
            "warps": display.warps,
        }

    def do_print(self, argument: str) -> None:
        """print[/F] EXPR[@N]: a C expression, or N elements from it on; F is x d u o t c or f"""
        style, text = take_flag(argument, STYLES)
        value = self.expressions.evaluate(text)
        self.display.printed(self.expressions.remember(value), text, value, style)

    def do_display(self, argument: str) -> None:
        """display[/F] [EXPR]: print it at every stop"""
        style, text = take_flag(argument, STYLES)
        if text:
            self.expressions.type_of(text.partition("@")[0])  # So that a mistake is refused now
            self.display.watched[next(self.display.watch_numbers)] = text, style
        self.display.watched_expressions()

    def do_undisplay(self, argument: str) -> None:
        """undisplay [N...]: no longer print those, or any"""
        numbers = set(map(integer, argument.split())) or set(self.display.watched)
        if unknown := numbers - set(self.display.watched):
            raise LaunchError(f"there is no display {min(unknown)}")
        for number in numbers:
            del self.display.watched[number]

    def do_x(self, argument: str) -> None:
        """x[/NFU] ADDRESS: N units of memory in format F; U is b, h, w or g, for 1 to 8 bytes"""
        flags = re.match(r"(?:/([0-9]*)([a-z]*))?\s*", argument)
        assert flags
        count, letters = integer(flags[1] or "1"), flags[2] or ""
        if count > MOST_EXAMINED or set(letters) - {*STYLES, *_UNIT_BITS}:
            raise LaunchError(
                f"expected up to {MOST_EXAMINED:,} units, a format ({' '.join(STYLES)}) and a "
                "size (b h w g), as in x/8xw"
            )
        style = next((letter for letter in letters if letter in STYLES), "")
        pointer, pointee = self.expressions.pointer(argument[flags.end() :])
        view, units = self.session.view, types.ArrayType(_unit(letters, style, pointee), count)
        show_memory(
            self.screen,
            view,
            pointer,
            view.read_memory(pointer, units, self.session.focus.item),
            style,
        )

    def do_ptype(self, argument: str) -> None:
        """ptype EXPR: its type, or that of a type's name, with a struct's members"""
        show_type(self.screen, self.expressions.type_of(argument))

    def do_lanes(self, argument: str) -> None:
        """lanes[/g] [EXPR; ...]: expressions in every lane of this warp, or of the group"""
        flag, text = take_flag(self.expressions.expand(argument), "g")
        # A comma separates too: as C's operator, it would show only the last value.
        self.display.lanes(split_list(text.replace(";", ",")), whole_group=bool(flag))

    def do_warps(self, argument: str) -> None:
        """warps: where each warp is, who waits at a barrier, and the transfers in flight"""
        self.display.warps()

    def do_backtrace(self, argument: str) -> None:
        """backtrace: the calls that led here"""
        self.display.backtrace()

    def do_list(self, argument: str) -> None:
        """list [PLACE[,LAST]]: the source around here or there, or up to a line; again for more"""
        spot, comma, last = argument.partition(",")
        now = self.session.view, self.session.moment, self.session.focus
        if argument or not self._listed or self._listed[0] != now:
            file, line, _ = source_place(self.session, spot.strip())
            self._listed = now, file, line if comma else max(1, line - LISTED_LINES // 2)
        _, file, first = self._listed
        stop = integer(last, least=first) + 1 if last else first + LISTED_LINES
        self.display.listing(file, first, stop)
        self._listed = now, file, stop

    def do_info(self, argument: str) -> None:
        """info TOPIC: locals, args, breakpoints, display, findings, lanes, threads or warps"""
        word, _, rest = argument.partition(" ")
        if (topic := choose(word, self.topics, "topic")) == "lanes":
            self.do_lanes(rest)
        else:
            self.topics[topic]()


def _unit(letters: str, style: str, pointee: types.CType) -> types.ScalarType:
    """What the letters leave open is taken from the pointer's own type."""
    while isinstance(pointee, types.ArrayType):
        pointee = pointee.element
    own = types.element_of(pointee) or types.UINT
    sizes = [_UNIT_BITS[letter] for letter in letters if letter in _UNIT_BITS]
    bits = sizes[0] if sizes else 8 if style == "c" else own.bits
    if style == "f" and bits > 8:
        return next(each for each in types.FLOATS if each.bits == bits)
    return (
        own
        if not style and bits == own.bits
        else types.integer_type(bits, signed=style in ("d", "c"))
    )
