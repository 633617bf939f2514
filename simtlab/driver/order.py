"""Queues, and when their commands run.

A command runs as soon as it may: within the call that enqueues it, unless a gate that only the
host can open holds it back, and then within the call that opens the gate.

A device has more freedom, so vector clocks record which commands happen before which. Their
components are chains: runs of one queue's commands, of which each follows the last.
"""

import heapq
from collections.abc import Callable, Iterable

from simtlab.driver.call_sites import CallStack, MemoryMap
from simtlab.driver.channel import HostGoneError

Action = Callable[[], int | None]  # It may give the modelled nanoseconds that it took.
Failure = Exception | KeyboardInterrupt


class Chain:
    def __init__(self, queue: "Queue | None") -> None:
        self.queue = queue
        self.length = 0
        self.synchronised = 0  # How many of its commands the host knows to be complete


class Queue:
    def __init__(self, is_in_order: bool = True) -> None:
        self.is_in_order = is_in_order
        self.last: Command | None = None  # What every later command must follow
        self.loose: dict[Command, None] = {}  # Out of order: those that no other follows
        self._most_loose = 16

    def __deepcopy__(self, memo: object) -> "Queue":
        """A forked child does not take over its parent's commands."""
        return Queue(self.is_in_order)

    def frontier(self) -> list["Command"]:
        """Once these are over, so is everything that has been enqueued."""
        return [self.last, *self.loose] if self.last else [*self.loose]

    def add(self, command: "Command", after: list["Command"], is_barrier: bool) -> None:
        for earlier in after:
            self.loose.pop(earlier, None)
        if self.is_in_order or is_barrier:
            self.last = command
        else:
            self.loose[command] = None
        if len(self.loose) > self._most_loose:
            self.loose = {each: None for each in self.loose if not each.is_synchronised}
            self._most_loose = 2 * len(self.loose) + 16


class Command:
    """One without a queue is a gate. A blocking one uses the host's memory at once."""

    def __init__(
        self,
        name: str,
        queue: Queue | None,
        action: Action | None = None,
        is_blocking: bool = False,
    ) -> None:
        self.name = name
        self.queue = queue
        self.action = action
        self.is_blocking = is_blocking
        self.call_stack: CallStack = ()
        self.chain = Chain(queue)
        self.position = 1  # In its chain
        self.clock: dict[Chain, int] = {}  # How many commands of each chain it is or follows
        self.has_raced = False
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

    @property
    def is_synchronised(self) -> bool:
        return self.chain.synchronised >= self.position

    def precedes(self, later: "Command") -> bool:
        return self.is_synchronised or later.clock.get(self.chain, 0) >= self.position

    def synchronise(self) -> None:
        """The host has learnt that this is over, and so is all that it follows."""
        for chain, count in self.clock.items():
            chain.synchronised = max(chain.synchronised, count)
        self.clock = {}

    def join_chain(self) -> None:
        clock = self.clock
        for earlier in self.after:
            for chain, count in earlier.clock.items():
                if count > max(chain.synchronised, clock.get(chain, 0)):
                    clock[chain] = count
        ends = (chain for chain, count in clock.items() if count == chain.length)
        self.chain = next((chain for chain in ends if chain.queue is self.queue), self.chain)
        self.chain.length += 1
        self.position = clock[self.chain] = self.chain.length


class Schedule:
    """The commands of one process."""

    def __init__(self) -> None:
        self.clock = 1  # Modelled nanoseconds
        self.running: Command | None = None
        self.may_overlap = False  # Whether two commands could be unordered
        self._count = 0
        self._has_queue = False
        self._memory_map = MemoryMap()

    def new_queue(self, is_in_order: bool = True) -> Queue:
        self.may_overlap |= self._has_queue or not is_in_order
        self._has_queue = True
        return Queue(is_in_order)

    def enqueue(
        self, command: Command, after: Iterable[Command] = (), is_barrier: bool = False
    ) -> Command:
        """Every later command of the queue follows a barrier. Raises what the action does."""
        queue = command.queue
        assert queue
        self._count += 1
        command.number, command.queued_at = self._count, self.clock
        if command.action:
            command.call_stack = self._memory_map.call_stack()
        named = [*after]
        command.after = [*named]
        command.has_failed = any(earlier.has_failed for earlier in named)
        if queue.last:
            command.after.append(queue.last)
        for earlier in command.after:
            if not earlier.is_over:
                earlier.dependents.append(command)
                command.awaited += 1
        queue.add(command, named, is_barrier)
        if not command.awaited:
            self._run(command)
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
                later.has_failed |= command.has_failed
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
        command.join_chain()
        command.after = []
        if not command.has_failed:
            command.started_at = self.clock
            self.running = command
            try:
                # Never no time, because hosts divide by it.
                self.clock += (action() if action else None) or 1
            finally:
                self.running, command.is_over = None, True
            command.ended_at = self.clock
        self._end(command)

    def _end(self, command: Command, error: Failure | None = None) -> None:
        command.is_over = True
        observers, command.observers = command.observers, []
        for observer in observers:
            observer(error)
