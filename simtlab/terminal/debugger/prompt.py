"""Takes the debugger's commands from a terminal, with line editing, or from a script."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from itertools import chain

from simtlab.base.errors import Error
from simtlab.base.text import decode_text
from simtlab.debugger.session import Session
from simtlab.terminal.debugger.commands import Commands
from simtlab.terminal.screen import Screen

PROMPT = "(simtlab) "


def take_commands(commands: Commands) -> None:
    """Until `quit`, or the end of the input."""
    screen, session = commands.screen, commands.session
    is_interactive = sys.stdin.isatty()
    for line in _typed_lines(screen) if is_interactive else _script_lines(screen):
        try:
            with _stopping_at_ctrl_c(session) if is_interactive else contextlib.nullcontext():
                commands.execute(line)
        except Error as error:
            screen.paragraph(("error: ", "bold red"), str(error))
        if commands.has_quit:
            break


def _script_lines(screen: Screen) -> Iterator[str]:
    """Each is echoed, so that the output reads as a session would."""
    first = sys.stdin.buffer.readline()
    # Lines are taken as they come, for a program at the other end, unless that would split UTF-16.
    chunks = (
        [first + sys.stdin.buffer.read()] if b"\0" in first else chain([first], sys.stdin.buffer)
    )
    for chunk in chunks:
        for line in filter(str.strip, decode_text(chunk).split("\n")):
            screen.line((PROMPT, "dim"), line)
            yield line
            sys.stdout.flush()


def _typed_lines(screen: Screen) -> Iterator[str]:
    """As in gdb, an empty line repeats the last command."""
    with contextlib.suppress(ImportError):
        import readline

        readline.set_completer_delims(" ")
        readline.set_completer(
            lambda start, n: [*(c for c in Commands.names() if c.startswith(start)), None][n]
        )
        readline.parse_and_bind("tab: complete")
    screen.line(("`run` starts the launch, and `help` lists the commands.", "dim"))
    last = ""
    while True:
        try:
            last = input(PROMPT).strip() or last
        except KeyboardInterrupt:
            screen.line()
            continue
        except EOFError:
            screen.line()
            return
        yield last


@contextlib.contextmanager
def _stopping_at_ctrl_c(session: Session) -> Iterator[None]:
    """A flag rather than an exception, which could strike while a snapshot is half restored."""
    previous = signal.signal(signal.SIGINT, lambda *_: setattr(session, "is_cancelled", True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
