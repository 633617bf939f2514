"""Commands and their events (sections 5.9 to 5.13)."""

from collections.abc import Sequence
from enum import IntEnum

from simtlab.driver import order
from simtlab.driver.channel import host
from simtlab.driver.opencl.calls import (
    Group,
    Int,
    Notify,
    Query,
    UInt,
    Words,
    as_handle,
    as_size,
    as_uint,
    entry,
    read_objects,
    reference_counted,
    report,
    uint32,
)
from simtlab.driver.opencl.context import Context, InContext
from simtlab.driver.opencl.errors import ClError, Code, require
from simtlab.driver.opencl.handles import handles
from simtlab.driver.opencl.queue import Queue
from simtlab.driver.session import caller

COMPLETE, RUNNING, SUBMITTED, QUEUED = range(4)  # A negative status is an error code.


class Command(IntEnum):
    NDRANGE_KERNEL = 0x11F0
    TASK = 0x11F1
    READ_BUFFER = 0x11F3
    WRITE_BUFFER = 0x11F4
    COPY_BUFFER = 0x11F5
    READ_IMAGE = 0x11F6
    WRITE_IMAGE = 0x11F7
    COPY_IMAGE = 0x11F8
    COPY_IMAGE_TO_BUFFER = 0x11F9
    COPY_BUFFER_TO_IMAGE = 0x11FA
    MAP_BUFFER = 0x11FB
    MAP_IMAGE = 0x11FC
    UNMAP_MEM_OBJECT = 0x11FD
    MARKER = 0x11FE
    READ_BUFFER_RECT = 0x1201
    WRITE_BUFFER_RECT = 0x1202
    COPY_BUFFER_RECT = 0x1203
    USER = 0x1204
    BARRIER = 0x1205
    MIGRATE_MEM_OBJECTS = 0x1206
    FILL_BUFFER = 0x1207
    FILL_IMAGE = 0x1208
    SVM_FREE = 0x1209
    SVM_MEMCPY = 0x120A
    SVM_MEMFILL = 0x120B
    SVM_MAP = 0x120C
    SVM_UNMAP = 0x120D
    SVM_MIGRATE_MEM = 0x120E
    MEMFILL_INTEL = 0x4204
    MEMCPY_INTEL = 0x4205
    MIGRATEMEM_INTEL = 0x4206
    MEMADVISE_INTEL = 0x4207


class Event(InContext):
    type_name, invalid = "cl_event", Code.INVALID_EVENT

    def __init__(
        self,
        context: Context,
        command: Command,
        queue: Queue | None = None,
        action: order.Action | None = None,
    ) -> None:
        super().__init__(context)
        self.command = command
        self.queue = queue
        self.status: int = QUEUED if queue else SUBMITTED
        self.callbacks: list[tuple[int, Notify]] = []  # Each with the status that it waits for
        commands = queue.commands if queue else None
        self.work = order.Command(handles().call, commands, action)
        if queue:
            self.work.observers.append(self._end)

    def __getstate__(self) -> dict[str, object]:
        """A forked child does not take over its parent's callbacks."""
        return {**vars(self), "callbacks": []}

    def synchronise(self) -> None:
        """The host is about to learn this event's status."""
        if self.work.is_over:
            caller().wait_for([self.work])

    def _end(self, error: order.Failure | None) -> None:
        if error:
            self.set_status(report(self.work.name, error, self))
        elif self.work.has_failed:
            self.set_status(Code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        else:
            self.set_status(COMPLETE)

    def set_status(self, status: int) -> None:
        self.status = status
        if status <= COMPLETE and any(awaited == COMPLETE for awaited, _ in self.callbacks):
            handles().chores.append(self.synchronise)
        for awaited, notify in sorted(self.callbacks, key=lambda callback: -callback[0]):
            if status <= awaited:
                notify.schedule(self, status if status < COMPLETE else awaited)
        self.callbacks = [callback for callback in self.callbacks if status > callback[0]]


class Ordering(Group):
    """The end of every clEnqueue...: num_events_in_wait_list, event_wait_list and event."""

    width = 3

    def __init__(self, words: Words) -> None:
        count, address, self.event_address = uint32(next(words)), next(words), next(words)
        code = Code.INVALID_EVENT_WAIT_LIST
        self.events = read_objects(count, address, Event, "event_wait_list", code)


def enqueue(
    queue: Queue,
    command: Command,
    ordering: Ordering,
    action: order.Action | None = None,
    is_blocking: int = False,
) -> None:
    queue.require_same_context(*ordering.events)
    event = Event(queue.context, command, queue, action)
    event.work.is_blocking = bool(is_blocking)
    after = [earlier.work for earlier in ordering.events]
    if command in (Command.MARKER, Command.BARRIER) and not after:
        after = [each for each in queue.commands.frontier() if not each.has_failed]
    try:
        handles().schedule.enqueue(event.work, after, is_barrier=command is Command.BARRIER)
    except BaseException:
        event.work.observers.clear()  # The event, and what it holds, can now be freed.
        raise
    if is_blocking:
        _wait_for([event])
    if ordering.event_address:
        host().write(ordering.event_address, as_size(handles().retain(event)))


def _wait_for(events: Sequence[Event]) -> None:
    caller().wait_for([event.work for event in events])
    for event in events:
        require(
            event.status == COMPLETE,
            Code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            f"an event that the host waits for has ended with the status {event.status:d}",
        )


def _read_events(count: int, address: int) -> list[Event]:
    events = read_objects(count, address, Event, "event_list")
    require(events, Code.INVALID_VALUE, "the list of events is empty")
    events[0].require_same_context(*events)
    return events


reference_counted(Event, "Event")


@entry("clCreateUserEvent")
def create_user_event(context: Context) -> Event:
    return Event(context, Command.USER)


@entry("clSetUserEventStatus")
def set_user_event_status(event: Event, execution_status: Int) -> None:
    require(event.command is Command.USER, Code.INVALID_EVENT, "this is not a user event")
    require(
        execution_status <= COMPLETE,
        Code.INVALID_VALUE,
        f"the status must be CL_COMPLETE or negative, not {execution_status}",
    )
    require(
        not event.work.is_over, Code.INVALID_OPERATION, "this event's status has been set already"
    )
    event.set_status(execution_status)
    handles().schedule.open_gate(event.work, has_failed=execution_status < COMPLETE)


@entry("clSetEventCallback")
def set_event_callback(event: Event, awaited: Int, notify: Notify) -> None:
    require(notify.function, Code.INVALID_VALUE, "the function is NULL")
    require(
        awaited in (COMPLETE, RUNNING, SUBMITTED),
        Code.INVALID_VALUE,
        f"a callback waits for CL_SUBMITTED, CL_RUNNING or CL_COMPLETE, not {awaited}",
    )
    event.callbacks.append((awaited, notify))
    event.set_status(event.status)


@entry("clWaitForEvents")
def wait_for_events(num_events: UInt, event_list: int) -> None:
    _wait_for(_read_events(num_events, event_list))


@entry("clGetEventInfo")
def get_event_info(event: Event, query: Query) -> None:
    if query.name == "CL_EVENT_COMMAND_EXECUTION_STATUS":
        event.synchronise()
    query.answer(
        {
            "CL_EVENT_COMMAND_QUEUE": as_handle(event.queue),
            "CL_EVENT_CONTEXT": as_handle(event.context),
            "CL_EVENT_COMMAND_TYPE": as_uint(event.command),
            "CL_EVENT_COMMAND_EXECUTION_STATUS": as_uint(event.status),
            "CL_EVENT_REFERENCE_COUNT": as_uint(event.references),
        }
    )


@entry("clGetEventProfilingInfo")
def get_event_profiling_info(event: Event, query: Query) -> None:
    if not event.queue or not event.queue.is_profiled:
        cause = "the event is not from a queue that was made with CL_QUEUE_PROFILING_ENABLE"
        raise ClError(Code.PROFILING_INFO_NOT_AVAILABLE, cause)
    require(
        event.status == COMPLETE, Code.PROFILING_INFO_NOT_AVAILABLE, "the event is not complete"
    )
    event.synchronise()
    caller().journal.explain_times()
    query.answer(
        {
            "CL_PROFILING_COMMAND_QUEUED": as_size(event.work.queued_at),
            "CL_PROFILING_COMMAND_SUBMIT": as_size(event.work.started_at),
            "CL_PROFILING_COMMAND_START": as_size(event.work.started_at),
            "CL_PROFILING_COMMAND_COMPLETE": as_size(event.work.ended_at),
            "CL_PROFILING_COMMAND_END": as_size(event.work.ended_at),
        }
    )


@entry("clFlush")
def flush(command_queue: Queue) -> None:
    """No command waits to be issued."""


@entry("clFinish")
def finish(command_queue: Queue) -> None:
    caller().wait_for(command_queue.commands.frontier())


@entry("clEnqueueMarkerWithWaitList")
def enqueue_marker_with_wait_list(command_queue: Queue, ordering: Ordering) -> None:
    enqueue(command_queue, Command.MARKER, ordering)


@entry("clEnqueueBarrierWithWaitList")
def enqueue_barrier_with_wait_list(command_queue: Queue, ordering: Ordering) -> None:
    enqueue(command_queue, Command.BARRIER, ordering)


@entry("clEnqueueMarker")
def enqueue_marker(command_queue: Queue, event: int) -> None:
    require(event, Code.INVALID_VALUE, "event is NULL")
    enqueue(command_queue, Command.MARKER, Ordering(iter([0, 0, event])))


@entry("clEnqueueBarrier")
def enqueue_barrier(command_queue: Queue) -> None:
    enqueue(command_queue, Command.BARRIER, Ordering(iter([0, 0, 0])))


@entry("clEnqueueWaitForEvents")
def enqueue_wait_for_events(command_queue: Queue, num_events: UInt, event_list: int) -> None:
    _read_events(num_events, event_list)
    enqueue(command_queue, Command.BARRIER, Ordering(iter([num_events, event_list, 0])))
