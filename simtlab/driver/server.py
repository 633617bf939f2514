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

from simtlab.driver.channel import Channel, HostGoneError, current_host
from simtlab.driver.session import Caller, Process, Session, current_caller
from simtlab.simulator import progress

_STACK_BYTES = 64 << 20  # The compiler recurses as deeply as the source nests.


class Server:
    def __init__(
        self, session: Session, listener: socket.socket, apis: Mapping[int, type[Process]]
    ) -> None:
        self._apis = apis
        self._session = session
        self._listener = listener
        self._display = progress.listener.get()
        self._processes: dict[int, Process] = {}
        self._names = itertools.count(1)

    def start(self) -> None:
        threading.stack_size(_STACK_BYTES)
        threading.Thread(target=self._accept, daemon=True).start()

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
        known = self._processes.get(name)
        process = known or self._apis[host.greeting.api]()
        if known and host.greeting.is_for_child:
            process = copy.deepcopy(known)
        caller = Caller(self._session, process, host)
        current_caller.set(caller)
        current_host.set(host)
        self._session.journal.has_had_calls = True
        if not known:
            process.begin()
        if process is not known:
            name = next(self._names)
            self._processes[name] = process
        process.connections += 1
        return name, caller

    def _part(self, name: int) -> None:
        with self._session.turn:
            self._processes[name].connections -= 1
            if not self._processes[name].connections:
                self._processes.pop(name).end()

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

    def running(self, kernel: str, groups_done: int, groups: int, warp_instructions: int) -> None:
        self._caller.stop_if_unwanted()


def _is_same_user(connection: socket.socket) -> bool:
    """Anyone can connect to an abstract socket, and a build reads files with our rights."""
    layout = struct.Struct("iII")
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, layout.size)
    _, uid, _ = layout.unpack(credentials)
    return bool(uid == os.geteuid())
