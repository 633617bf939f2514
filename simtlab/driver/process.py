"""A host process's OpenCL objects and handles, and the call that is being served."""

from __future__ import annotations

import copy
import struct
import threading
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar
from weakref import WeakValueDictionary

from simtlab.driver.builds import Builder
from simtlab.driver.channel import WORD_SIZE, Channel, HostGoneError
from simtlab.driver.errors import ClError, Code
from simtlab.simulator.machine import Machine

if TYPE_CHECKING:
    from simtlab.driver.api.event import Event
    from simtlab.driver.journal import Journal

_HANDLES_PER_BLOCK = 4096
_POLL_SECONDS = 0.1


class Unchanging:
    """A forked process needs no copy of this."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class ClObject:
    """What a handle stands for. It lives while the host retains it or another object needs it."""

    type_name: ClassVar[str]
    invalid: ClassVar[Code]  # The error for a handle that is not one of these

    def __init__(self) -> None:
        self.references = 0  # Only the host's
        self.handle = caller().process.register(self)


class Platform(ClObject, Unchanging):
    type_name, invalid = "cl_platform_id", Code.INVALID_PLATFORM


class Device(ClObject, Unchanging):
    type_name, invalid = "cl_device_id", Code.INVALID_DEVICE


Object = TypeVar("Object", bound=ClObject)


class Process:
    platform: Platform
    device: Device

    def __init__(self) -> None:
        self.connections = 0
        self.clock = 1  # Modelled nanoseconds
        self.waiting: list[Event] = []  # Commands that cannot run yet, oldest first
        # Calls into the host. They are made outside the lock, as they may call OpenCL in turn.
        self.callbacks: deque[Callable[[Channel], object]] = deque()
        self._objects: WeakValueDictionary[int, ClObject] = WeakValueDictionary()
        self._retained: dict[int, ClObject] = {}
        self._blocks: list[range] = []
        self._unused_handles = range(0)

    def register(self, new: ClObject) -> int:
        """A handle is the host's address of a pointer to the dispatch table.

        None is used twice, so a stale one is always recognised.
        """
        if not self._unused_handles:
            host = caller().host
            block = struct.pack("Q", host.greeting.dispatch_table) * _HANDLES_PER_BLOCK
            start = host.allocate(len(block))
            host.write(start, block)
            self._unused_handles = range(start, start + len(block), WORD_SIZE)
            self._blocks.append(self._unused_handles)
        handle, self._unused_handles = self._unused_handles[0], self._unused_handles[1:]
        self._objects[handle] = new
        return handle

    def find(self, handle: int, kind: type[Object], name: str, code: Code | None = None) -> Object:
        """`name` says where the host put the handle."""
        found = self._objects.get(handle)
        if isinstance(found, kind):
            return found
        if found:
            fault = f"is a {found.type_name}, not a {kind.type_name}"
        elif any(handle in block for block in self._blocks):
            fault = "has been released"
        else:
            fault = f"is {hex(handle) if handle else 'NULL'}, not a {kind.type_name}"
        raise ClError(code or kind.invalid, f"{name} {fault}")

    def retain(self, target: ClObject) -> int:
        target.references += 1
        self._retained[target.handle] = target
        return target.handle

    def release(self, target: ClObject) -> None:
        if not target.references:
            raise ClError(target.invalid, f"this {target.type_name} has been released already")
        target.references -= 1
        if not target.references:
            del self._retained[target.handle]

    def call_later(self, function: int, *arguments: int) -> None:
        self.callbacks.append(lambda host: host.call(function, *arguments))

    def end(self) -> None:
        """Free its buffers now. They point back here, and so would wait for the collector."""
        self._retained.clear()
        self.waiting.clear()

    def fork(self) -> Process:
        """A copy for a child. Waiting commands and callbacks remain the parent's to finish."""
        child = Process()
        objects = copy.deepcopy(dict(self._objects), {id(self): child})
        child._objects.update(objects)
        child._retained = {handle: objects[handle] for handle in self._retained}
        child._blocks, child._unused_handles = [*self._blocks], self._unused_handles
        child.platform, child.device, child.clock = self.platform, self.device, self.clock
        return child


class Session:
    """What all the processes of one `simtlab exec` share."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.builder = Builder(journal.machine.target)
        self.turn = threading.Condition()  # Held while a call is served, so one runs at a time
        self.interrupts = 0  # How often the user has pressed Ctrl-C


class Caller:
    """The host thread whose calls this thread serves."""

    def __init__(self, session: Session, process: Process, host: Channel) -> None:
        self.session = session
        self.process = process
        self.host = host
        self.journal: Journal = session.journal
        self.machine: Machine = session.journal.machine
        self.interrupts_before_call = session.interrupts

    def stop_if_unwanted(self) -> None:
        """Long work calls this now and then."""
        if self.session.interrupts > self.interrupts_before_call or self.host.is_closed():
            raise KeyboardInterrupt

    def wait_until(self, is_over: Callable[[], bool]) -> None:
        """Let the host's other threads make their calls meanwhile."""
        while not is_over():
            if self.host.is_closed():
                raise HostGoneError
            self.stop_if_unwanted()
            self.session.turn.wait(_POLL_SECONDS)


current_caller: ContextVar[Caller] = ContextVar("current_caller")


def caller() -> Caller:
    return current_caller.get()


def host() -> Channel:
    return current_caller.get().host
