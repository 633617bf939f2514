"""A host process, whatever its API, and the call that is being served."""

import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from simtlab.driver.allocations import Allocations
from simtlab.driver.channel import Channel, HostGoneError, host
from simtlab.driver.hazards import History
from simtlab.driver.in_flight import InFlight
from simtlab.driver.journal import Journal
from simtlab.driver.order import Command, Schedule
from simtlab.simulator.run import Outcome

_POLL_SECONDS = 0.1

Callback = Callable[[Channel], object]


class Process:
    """Each API has a subclass. A forked child gets a deep copy."""

    default_machine = "vortex"
    queue_word = "queue"

    def __init__(self) -> None:
        self.connections = 0
        self.schedule = Schedule()
        self.in_flight = InFlight()
        self.allocations = Allocations()
        self.host_history = History()  # Of transfers' use of the host's own memory
        # Calls into the host. They are made outside the lock, as they may call the API in turn.
        self.callbacks: list[Callback] = []

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "connections": 0, "callbacks": []}

    @classmethod
    def environment(cls, scratch: Path) -> dict[str, str | None]:
        """The variables to set or, with None, unset. `scratch` lasts as long as the host."""
        return {}

    def begin(self) -> None:
        """Called once the host can be reached."""

    def serve(self, slot: int, words: list[int]) -> int:
        """Run a call, and give the word that it returns. Only HostGoneError may come out."""
        raise NotImplementedError

    def print(self, content: bytes) -> None:
        """A kernel's `printf`."""
        host().print(content)

    def launched(self, outcome: Outcome) -> None:
        """Called when a kernel has run."""

    def end(self) -> None:
        """Called when the host has gone."""

    def call_later(self, function: int, *arguments: int) -> None:
        self.callbacks.append(lambda host: host.call(function, *arguments))


class Session:
    """What all the processes of one `simtlab exec` share."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.turn = threading.Condition()  # Held while a call is served, so one runs at a time
        self.interrupts = 0  # How often the user has pressed Ctrl-C
        self.is_over = False


class Caller:
    """The host thread whose calls this thread serves."""

    def __init__(self, session: Session, process: Process, host: Channel) -> None:
        self.session = session
        self.process = process
        self.host = host
        self.journal = session.journal
        self.machine = session.journal.machine
        self.interrupts_before_call = session.interrupts
        self.callbacks: list[Callback] = []  # Those that its present call has made due

    def claim_callbacks(self) -> None:
        """Before another thread has its turn."""
        while self.process.callbacks:
            self.callbacks.append(self.process.callbacks.pop(0))

    def stop_if_unwanted(self) -> None:
        """Long work calls this now and then."""
        is_interrupted = self.session.interrupts > self.interrupts_before_call
        if is_interrupted or self.session.is_over or self.host.is_closed():
            raise KeyboardInterrupt

    def wait_for(self, commands: Sequence[Command]) -> None:
        """The host synchronises with these. Its other threads make their calls meanwhile."""
        waiting = list(commands)
        while waiting := [command for command in waiting if not command.is_over]:
            self.claim_callbacks()
            if self.host.is_closed():
                raise HostGoneError
            self.stop_if_unwanted()
            self.session.turn.wait(_POLL_SECONDS)
        for command in commands:
            command.synchronise()
        self.process.in_flight.finish_synchronised(self.journal)


current_caller: ContextVar[Caller] = ContextVar("current_caller")


def caller() -> Caller:
    return current_caller.get()
