"""Takes the debugger's commands from a terminal, with line editing, or from a script."""

import contextlib
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from simtlab.base.errors import Error
from simtlab.base.text import decode_text
from simtlab.debugger.session import Session
from simtlab.terminal.debugger.commands import Commands
from simtlab.terminal.screen import Screen

PROMPT = "(simtlab) "


class Prompt:
    def __init__(self, screen: Screen, *, prefers_terminal: bool = False) -> None:
        """With `prefers_terminal`, standard input is read only if the process has no terminal."""
        self.screen = screen
        self._commands: Commands | None = None
        self._is_typed = sys.stdin.isatty() or (prefers_terminal and _has_terminal())
        self._lines = self._typed_lines() if self._is_typed else self._script_lines()

    def take_commands(self, commands: Commands, is_done: Callable[[], bool] = bool) -> bool:
        """Until `is_done()`, giving True; or until `quit` or the end of the input."""
        self._commands = commands
        while not is_done():
            if (line := next(self._lines, None)) is None:
                return False
            try:
                with self._stopping_at_ctrl_c(commands.session):
                    commands.execute(line)
            except Error as error:
                self.screen.paragraph(("error: ", "bold red"), str(error))
            if commands.has_quit:
                return False
        return True

    def decline(self, message: str) -> None:
        self.screen.paragraph(f"simtlab: {message}")

    def debug_launch(self, session: Session, title: str, *, waits_at_start: bool) -> bool:
        """Debug one launch of a host program, which goes on when the launch has ended."""
        commands = Commands(session, self.screen)
        if self._commands:
            commands.display.take_over(self._commands.display)
        self.screen.paragraph(f"simtlab: debugging {title}")
        if waits_at_start:
            commands.display.where("Ready to start: ")
        else:
            commands.execute("continue")
        return self.take_commands(commands, lambda: session.has_ended)

    def _script_lines(self) -> Iterator[str]:
        """Each is echoed, so that the output reads as a session would."""
        stream = sys.stdin.buffer
        first = stream.readline()
        # Lines are taken as they come, for a program at the other end, unless that splits UTF-16.
        for chunk in [first + stream.read()] if b"\0" in first else chain([first], stream):
            for line in filter(str.strip, decode_text(chunk).split("\n")):
                self.screen.line((PROMPT, "dim"), line)
                yield line
                sys.stdout.flush()

    def _typed_lines(self) -> Iterator[str]:
        """As in gdb, an empty line repeats the last command."""
        self._set_up_completion()
        self.screen.line(("`help` lists the commands, and Tab completes names.", "dim"))
        last = ""
        while True:
            try:
                last = _read_line().strip() or last
            except KeyboardInterrupt:
                self.screen.line()
                continue
            except EOFError:
                self.screen.line()
                return
            yield last

    def _set_up_completion(self) -> None:
        if sys.platform == "win32":  # Its console edits lines itself, and has no readline.
            return
        try:
            import readline
        except ImportError:
            return

        def complete(word: str, index: int) -> str | None:
            assert self._commands
            line = readline.get_line_buffer()[: readline.get_endidx()]
            matches = self._commands.completions(line)
            # `-` may be part of a command's name, so readline's word can hold more, as in `a-b`.
            lead = (
                "" if all(each.startswith(word) for each in matches) else re.sub(r"\w*$", "", word)
            )
            return lead + matches[index] if index < len(matches) else None

        readline.set_completer_delims(" \t.,;:()[]{}+*/%&|^!~<>=?@")
        readline.set_completer(complete)
        is_libedit = "libedit" in (readline.__doc__ or "")  # As on macOS
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")

    @contextlib.contextmanager
    def _stopping_at_ctrl_c(self, session: Session) -> Iterator[None]:
        """A flag rather than an exception, which could strike while a snapshot is half restored."""
        with contextlib.ExitStack() as stack:
            if self._is_typed and threading.current_thread() is threading.main_thread():
                previous = signal.signal(signal.SIGINT, lambda *_: session.cancel())
                stack.callback(signal.signal, signal.SIGINT, previous)
            yield


def _has_terminal() -> bool:
    try:
        Path("/dev/tty").open("rb").close()
    except OSError:
        return False
    return True


def _read_line() -> str:
    if sys.stdin.isatty() and sys.stdout.isatty():
        return input(PROMPT)
    # Standard output is redirected, and is no place for the prompt.
    print(PROMPT, end="", file=sys.stderr, flush=True)
    with contextlib.ExitStack() as stack:
        terminal = sys.stdin if sys.stdin.isatty() else stack.enter_context(Path("/dev/tty").open())
        if line := terminal.readline():
            return line
    raise EOFError
