"""A CUDA program's streams and events, and what it has been told."""

from __future__ import annotations

import itertools
from contextvars import ContextVar
from typing import cast

from simtlab.driver.cuda.calls import Code, CudaError, require
from simtlab.driver.cuda.code import DeviceCode
from simtlab.driver.order import Action, Command
from simtlab.driver.session import Process, caller
from simtlab.simulator.run import Outcome

_LEGACY_STREAM, _THREADS_STREAM = 1, 2
_FIRST_HANDLE = 0x100

calling_thread: ContextVar[int] = ContextVar("calling_thread")


class Stream:
    """One that is `blocking` takes turns with the default stream."""

    def __init__(self, owner: CudaProcess, is_blocking: bool = True) -> None:
        self.queue = owner.schedule.new_queue()
        self.is_blocking = is_blocking
        owner.live_streams.append(self)

    @staticmethod
    def find(handle: int) -> Stream:
        owner = process()
        if handle == _THREADS_STREAM or (handle == 0 and owner.code.has_stream_per_thread):
            if calling_thread.get() not in owner.thread_streams:
                owner.thread_streams[calling_thread.get()] = Stream(owner)
            return owner.thread_streams[calling_thread.get()]
        if handle in (0, _LEGACY_STREAM):
            return owner.default_stream
        return cast(Stream, owner.find(handle, Stream))

    def enqueue(
        self,
        name: str,
        action: Action | None = None,
        *,
        after: Command | None = None,
        uses_host_at_once: bool = False,
    ) -> Command:
        owner = process()
        if self is owner.default_stream:
            others = [each for each in owner.live_streams if each.is_blocking and each is not self]
        else:
            others = [owner.default_stream] * self.is_blocking
        earlier = [each for each in (after, *(other.queue.last for other in others)) if each]
        return owner.schedule.enqueue(Command(name, self.queue, action, uses_host_at_once), earlier)


class Event:
    def __init__(self, is_timed: bool) -> None:
        self.is_timed = is_timed
        self.recorded: Command | None = None

    @staticmethod
    def find(handle: int) -> Event:
        return cast(Event, process().find(handle, Event))


class CudaProcess(Process):
    default_machine = "hopper"
    queue_word = "stream"

    def __init__(self) -> None:
        super().__init__()
        self.code = DeviceCode()
        self.handles: dict[int, Stream | Event] = {}
        self.live_streams: list[Stream] = []  # With destroyed ones, until their work is waited for
        self.thread_streams: dict[int, Stream] = {}
        self.default_stream = Stream(self)
        self.limits = {0: 1 << 10, 1: 1 << 20, 2: 8 << 20}  # By cudaLimit. They bound nothing.
        self.has_failed_assertion = False  # As far as the host knows
        self._next_handle = _FIRST_HANDLE
        self._asserting: Command | None = None
        self._printed: list[tuple[Command | None, bytes]] = []

    def add(self, new: Stream | Event) -> int:
        self._next_handle += 8
        self.handles[self._next_handle] = new
        return self._next_handle

    def find(self, handle: int, kind: type) -> object:
        if not isinstance(self.handles.get(handle), kind):
            is_gone = handle not in self.handles and _FIRST_HANDLE < handle <= self._next_handle
            fault = "has been destroyed" if is_gone else f"{handle:#x} was never created"
            raise CudaError(Code.InvalidResourceHandle, f"the {kind.__name__.lower()} {fault}")
        return self.handles[handle]

    def print(self, content: bytes) -> None:
        """A device's output reaches the host only when it synchronises."""
        self._printed.append((self.schedule.running, content))

    def launched(self, outcome: Outcome) -> None:
        if not self._asserting and any(each.kind == "assertion" for each in outcome.findings):
            self._asserting = self.schedule.running

    def wait_for(self, *commands: Command | None) -> None:
        caller().wait_for([each for each in commands if each])
        printed, self._printed = self._printed, []
        for command, content in printed:
            if command and not command.is_synchronised:
                self._printed.append((command, content))
            else:
                caller().host.print(content)
        self.has_failed_assertion = bool(self._asserting and self._asserting.is_synchronised)
        self.check_status()

    def wait_for_device(self) -> None:
        streams, kept = self.live_streams, {*self.handles.values(), *self.thread_streams.values()}
        self.live_streams = [
            each for each in streams if each in kept or each is self.default_stream
        ]
        self.wait_for(*(each.queue.last for each in streams))

    def check_status(self) -> None:
        words = "an assertion has failed in a kernel, so every call fails until cudaDeviceReset"
        require(not self.has_failed_assertion, words, Code.Assert)

    def forget_assertion(self) -> None:
        self._asserting, self.has_failed_assertion = None, False

    def end(self) -> None:
        if lost := b"".join(content for _, content in self._printed):
            start = itertools.islice(lost.decode(errors="replace").splitlines(), 5)
            words = (
                "the program ended without waiting for a kernel that printed, so a device would "
                "lose that output; call cudaDeviceSynchronize() after the launch. It began:"
            )
            caller().journal.warn("\n".join([words, *start]))


def process() -> CudaProcess:
    return cast(CudaProcess, caller().process)
