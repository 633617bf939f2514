"""`simtlab debug`: commands from a terminal, with line editing, or from a script."""

import argparse
import contextlib
import signal
import sys
from collections.abc import Iterator
from itertools import chain

from simtlab import cli
from simtlab.base.errors import Error
from simtlab.base.text import decode_text
from simtlab.cli.targets import add_check_arguments, add_target_arguments, checks_of, load_target
from simtlab.debugger.api import file_session
from simtlab.debugger.commands import Commands
from simtlab.debugger.session import Session
from simtlab.program import make_switches
from simtlab.terminal.progress import showing_progress
from simtlab.terminal.screen import Screen

PROMPT = "(simtlab) "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target_arguments(parser)
    add_check_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="follow the schedule of `run --seed`")


def execute(arguments: argparse.Namespace) -> int:
    with showing_progress():
        switches = make_switches(checks_of(arguments), timing=False, seed=arguments.seed)
        session = file_session(load_target(arguments), switches, arguments.max_steps)
    screen = Screen()
    commands = Commands(session, screen)
    commands.display.where("Ready to start: ")
    is_interactive = sys.stdin.isatty()
    for line in _typed_lines(screen) if is_interactive else _script_lines(screen):
        try:
            with _stopping_at_ctrl_c(session) if is_interactive else contextlib.nullcontext():
                commands.execute(line)
        except Error as error:
            screen.paragraph(("error: ", "bold red"), str(error))
        if commands.has_quit:
            break
    return cli.FAILED if commands.has_shown_finding else cli.CLEAN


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
