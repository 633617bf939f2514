"""Finds and runs the command that a line names. Each is a `do_` method, with its help above it."""

import re
from collections.abc import Callable

from simtlab.base.errors import LaunchError
from simtlab.debugger.session import Session
from simtlab.terminal.debugger.display import Display
from simtlab.terminal.debugger.looking import Looking
from simtlab.terminal.debugger.moving import Moving
from simtlab.terminal.debugger.stopping import Stopping
from simtlab.terminal.debugger.words import choose
from simtlab.terminal.screen import Screen

ALIASES = {
    "b": "break",
    "bt": "backtrace",
    "c": "continue",
    "co": "continue",
    "con": "continue",
    "d": "delete",
    "detach": "quit",
    "dis": "disable",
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
    "t": "thread",
    "u": "until",
    "whatis": "ptype",
    "where": "backtrace",
    "workitem": "focus",
}
_PREFIX = "do_"
_TAKE_PLACES = ("break", "tbreak", "dprintf", "clear", "until", "advance", "list")


class Commands:
    def __init__(self, session: Session, screen: Screen) -> None:
        self.session = session
        self.screen = screen
        self.display = Display(session, screen)
        self.has_quit = False
        self._looking = Looking(self.display)
        groups = Moving(self.display), Stopping(self.display), self._looking, self
        self.methods: dict[str, Callable[[str], None]] = {
            name.removeprefix(_PREFIX).replace("_", "-"): getattr(group, name)
            for group in groups
            for name in vars(type(group))
            if name.startswith(_PREFIX)
        }

    def execute(self, line: str) -> None:
        """Raises LaunchError for a command that cannot be carried out."""
        line = line.strip()
        if line and not line.startswith("#"):
            word = first_word(line)
            self.session.is_cancelled = False
            self.methods[self._name_of(word)](line.removeprefix(word).strip())

    def completions(self, line: str) -> list[str]:
        """The words that could finish the last one of `line`."""
        word = first_word(line := line.lstrip())
        if word == line:
            return [name for name in self.methods if name.startswith(word)]
        try:
            name, argument = self._name_of(word), line.removeprefix(word).lstrip()
        except LaunchError:
            return []
        if name in ("help", "info"):
            words = list(self.methods if name == "help" else self._looking.topics)
        elif name in _TAKE_PLACES and re.fullmatch(r"\w*", argument):
            words = list(self.session.places.functions)
        else:
            return self.display.expressions.completions(argument)
        return [each for each in words if each.startswith(argument)]

    def _name_of(self, word: str) -> str:
        return choose(ALIASES.get(word, word), self.methods, "command")

    def do_help(self, argument: str) -> None:
        """help [COMMAND]"""
        names = [self._name_of(argument)] if argument else self.methods
        entries = [(self.methods[name].__doc__ or "").partition(": ") for name in names]
        self.screen.table([[(usage, "bold"), text] for usage, _, text in entries], "<<", wrap=True)

    def do_quit(self, argument: str) -> None:
        """quit"""
        self.has_quit = True


def first_word(line: str) -> str:
    return re.split(r"(?<=.)[^\w-]", line, maxsplit=1)[0]
