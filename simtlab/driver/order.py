"""Queues, and when their commands run.

A command runs as soon as it may: within the call that enqueues it, unless a gate that only the
host can open holds it back, and then within the call that opens the gate.
"""

import heapq
from collections.abc import Callable, Iterable

from simtlab.driver.channel import HostGoneError

Action = Callable[[], int | None]  # It may give the modelled nanoseconds that it took.
Failure = Exception | KeyboardInterrupt


class Queue:
    def __init__(self, is_in_order: bool = True) -> None:
        self.is_in_order = is_in_order
        self.last: Command | None = None  # What every later command must follow
        self.since_last: list[Command] = []  # Out of order, the commands after that one

    def __deepcopy__(self, memo: object) -> "Queue":
        """A forked child does not take over its parent's commands."""
        return Queue(self.is_in_order)

    def frontier(self) -> list["Command"]:
        """Once these are over, so is everything that has been enqueued."""
        return [self.last, *self.since_last] if self.last else [*self.since_last]


class Command:
    """One without a queue is a gate."""

    def __init__(self, name: str, queue: Queue | None, action: Action | None = None) -> None:
        self.name = name
        self.queue = queue
        self.action = action
        self.number = 0  # In the order of enqueueing
        self.after: list[Command] = []
        self.dependents: list[Command] = []
        self.awaited = 0  # How many of `after` are not over
        self.is_over = self.has_failed = False
        self.queued_at = self.started_at = self.ended_at = 0
        # Called when it is over, with what its action raised, if that is why
        self.observers: list[Callable[[Failure | None], object]] = []

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "action": None, "after": [], "dependents": [], "observers": []}


class Schedule:
    """The commands of one process."""

    def __init__(self) -> None:
        self.clock = 1  # Modelled nanoseconds
        self._count = 0

    def enqueue(
        self, command: Command, after: Iterable[Command] = (), is_barrier: bool = False
    ) -> Command:
        """Every later command of the queue follows a barrier. Raises what the action does."""
        queue = command.queue
        assert queue
        self._count += 1
        command.number, command.queued_at = self._count, self.clock
        named = [*after]
        command.after = [*named]
        if queue.last and not queue.last.has_failed:  # A failure does not close the queue.
            command.after.append(queue.last)
        for earlier in command.after:
            if not earlier.is_over:
                earlier.dependents.append(command)
                command.awaited += 1
        if not command.awaited:
            self._run(command)
        if queue.is_in_order or (is_barrier and set(queue.since_last) <= set(named)):
            queue.last, queue.since_last = command, []
        elif is_barrier:
            queue.last = command
        elif not command.is_over:
            queue.since_last.append(command)
        return command

    def open_gate(self, gate: Command, has_failed: bool) -> None:
        """Run all that it held back, oldest first."""
        gate.has_failed = has_failed
        self._end(gate)
        ready = [(gate.number, gate)]
        while ready:
            _, command = heapq.heappop(ready)
            if not command.is_over:
                self._run_held(command)
            for later in command.dependents:
                later.awaited -= 1
                if not later.awaited:
                    heapq.heappush(ready, (later.number, later))
            command.dependents = []

    def _run_held(self, command: Command) -> None:
        try:
            self._run(command)
        except HostGoneError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            command.has_failed = True
            self._end(command, error)

    def _run(self, command: Command) -> None:
        action, command.action = command.action, None  # So that what it holds can be freed
        command.has_failed = any(earlier.has_failed for earlier in command.after)
        command.after = []
        if not command.has_failed:
            command.started_at = self.clock
            # Never no time, because hosts divide by it.
            self.clock += (action() if action else None) or 1
            command.ended_at = self.clock
        self._end(command)

    def _end(self, command: Command, error: Failure | None = None) -> None:
        command.is_over = True
        observers, command.observers = command.observers, []
        for observer in observers:
            observer(error)
