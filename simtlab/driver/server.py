"""Accepts the host's connections, and serves each in a thread of its own."""

import contextlib
import copy
import itertools
import os
import socket
import struct
import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from simtlab.driver.allocations import Placement
from simtlab.driver.channel import Channel, HostGoneError, current_host
from simtlab.driver.session import Caller, Process, Session, current_caller
from simtlab.simulator import progress

_WIND_DOWN_SECONDS = 2
_STACK_BYTES = 64 << 20  # The compiler recurses as deeply as the source nests.


class Server:
    def __init__(
        self, session: Session, listener: socket.socket, apis: Mapping[int, type[Process]]
    ) -> None:
        self._apis = apis
        self._session = session
        self._listener = listener
        self._display = progress.listener.get()
        self._processes: dict[int, Caller] = {}  # Each with its first thread
        self._names = itertools.count(1)

    def start(self) -> None:
        threading.stack_size(_STACK_BYTES)
        threading.Thread(target=self._accept, daemon=True).start()

    def stop(self) -> None:
        """The host has ended. Stop any launch that is still running, and serve nothing more."""
        self._session.is_over = True
        if self._session.turn.acquire(timeout=_WIND_DOWN_SECONDS):
            while self._processes:
                self._end(self._processes.popitem()[1])

    def _accept(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(HostGoneError):
            if not _is_same_user(connection):
                return
            with contextlib.closing(Channel(connection)) as host:
                with self._session.turn:
                    name, caller = self._greet(host)
                try:
                    host.finish_call(name)
                    self._answer_calls(caller)
                finally:
                    self._part(name)

    def _greet(self, host: Channel) -> tuple[int, Caller]:
        name = host.greeting.process
        known = self._processes[name].process if name in self._processes else None
        process = known or self._apis[host.greeting.api]()
        if known and host.greeting.is_for_child:
            process = copy.deepcopy(known)
        self._session.journal.meet(process.default_machine)
        caller = Caller(self._session, process, host)
        current_caller.set(caller)
        current_host.set(host)
        if not known:
            process.begin()
            self._session.journal.files.hints |= dict.fromkeys(_places_of(host.process_folder()))
        if process is not known:
            name = next(self._names)
            self._processes[name] = caller
        process.connections += 1
        return name, caller

    def _part(self, name: int) -> None:
        with self._session.turn:
            process = self._processes[name].process
            process.connections -= 1
            if not process.connections:
                self._end(self._processes.pop(name))

    def _end(self, caller: Caller) -> None:
        current_caller.set(caller)
        process = caller.process
        if not self._session.interrupts:
            process.in_flight.abandon(self._session.journal)
        if any(each.placement is Placement.DEVICE for each in process.allocations.live()):
            self._session.journal.left_device_pointers = True
        process.end()

    def _answer_calls(self, caller: Caller) -> None:
        progress.listener.set(_Watchdog(caller, self._display))
        host = caller.host
        while True:
            slot, words = host.next_call()
            caller.interrupts_before_call = self._session.interrupts
            with self._session.turn:
                result = caller.process.serve(slot, words)
                caller.claim_callbacks()
                self._session.turn.notify_all()
            while caller.callbacks:
                caller.callbacks.pop(0)(host)
            host.finish_call(result)


class _Watchdog(progress.Listener):
    """Stops a launch after Ctrl-C, or when its host has gone."""

    def __init__(self, caller: Caller, display: progress.Listener) -> None:
        self._caller = caller
        self._display = display

    def building(self, title: str) -> AbstractContextManager[None]:  # type: ignore[override]
        return self._display.building(title)

    def running(self, status: progress.Status) -> None:
        self._caller.stop_if_unwanted()


def _places_of(process: Path) -> list[Path]:
    """Where its kernels' files may be: those that it was told of, and its own and its folders."""
    try:
        folder = (process / "cwd").readlink()
        words = (process / "cmdline").read_bytes().split(b"\0")
    except OSError:
        return []
    paths = (Path(os.path.normpath(folder / os.fsdecode(word))) for word in words)
    named = filter(os.path.isfile, paths)
    own = [path for path in named if not path.name.startswith("python")]
    return [*own, folder, *(path.parent for path in own)]


def _is_same_user(connection: socket.socket) -> bool:
    """Anyone can connect to an abstract socket, and a build reads files with our rights."""
    layout = struct.Struct("iII")
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, layout.size)
    _, uid, _ = layout.unpack(credentials)
    return bool(uid == os.geteuid())
