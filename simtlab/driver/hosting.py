"""Starting a host program, passing signals on to it, and waiting for its end."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from simtlab.base.errors import Error
from simtlab.driver.journal import Journal
from simtlab.driver.server import Server
from simtlab.driver.session import Process, Session

_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT")
_PASSED_ON = (*_FROM_THE_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


def run_host(command: Sequence[str], journal: Journal, apis: Mapping[int, type[Process]]) -> int:
    """The host's exit status, or minus the signal that killed it. `apis` are by their number."""
    if sys.platform != "linux":
        raise Error(
            "`simtlab exec` needs Linux; here, put the kernel in a launch file for `simtlab run`, "
            "or use the Python API"
        )
    session = Session(journal)
    name = f"simtlab-{os.urandom(12).hex()}"
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"\0{name}")  # An abstract address, which leaves no file behind
    listener.listen()
    server = Server(session, listener, apis)
    server.start()
    with tempfile.TemporaryDirectory(prefix="simtlab-") as scratch:
        variables: dict[str, str | None] = {**os.environ, "SIMTLAB_SOCKET": name}
        for api in apis.values():
            variables |= api.environment(Path(scratch))
        host = _start(command, {key: text for key, text in variables.items() if text is not None})
        with _passing_signals_to(host, session):
            status = host.wait()
    server.stop()
    return status


def _start(command: Sequence[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        is_here = isinstance(error, FileNotFoundError) and Path(command[0]).is_file()
        hint = f"; write ./{command[0]}" if is_here and os.sep not in command[0] else ""
        raise Error(f"cannot run '{command[0]}': {error.strerror}{hint}") from None


@contextlib.contextmanager
def _passing_signals_to(host: subprocess.Popen[bytes], session: Session) -> Iterator[None]:
    def pass_on(number: int, _: object) -> None:
        name = signal.Signals(number).name
        if not (name in _FROM_THE_KEYBOARD and _is_in_foreground()):  # Else it has had it too.
            host.send_signal(number)
        if name in ("SIGINT", "SIGTERM"):
            session.interrupts += 1

    with contextlib.ExitStack() as restore:
        for name in _PASSED_ON:
            number = signal.Signals[name]
            if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup
                restore.callback(signal.signal, number, signal.signal(number, pass_on))
        yield


def _is_in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
