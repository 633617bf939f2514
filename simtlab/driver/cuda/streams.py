"""Streams and events.

A command has run by the time that its call returns, so a query always finds it done. The host then
knows that, just as after a wait.
"""

from simtlab.driver.channel import host
from simtlab.driver.cuda.calls import Code, CudaError, UInt, entry, give, require
from simtlab.driver.cuda.process import Event, Stream, process
from simtlab.driver.session import caller

_NON_BLOCKING = 1
_DISABLE_TIMING = 2


@entry("cudaStreamCreate")
def create_stream(handle: int) -> None:
    create_stream_with_flags(handle, 0)


@entry("cudaStreamCreateWithFlags", "cudaStreamCreateWithPriority")
def create_stream_with_flags(handle: int, flags: UInt) -> None:
    require(flags in (0, _NON_BLOCKING), f"the flags {flags:#x} are not a stream's")
    give(handle, "Q", process().add(Stream(process(), is_blocking=flags != _NON_BLOCKING)))


@entry("cudaDeviceGetStreamPriorityRange")
def get_priority_range(least: int, greatest: int) -> None:
    for address in (least, greatest):
        host().write_if_asked(address, bytes(4))


@entry("cudaStreamDestroy")
def destroy_stream(handle: int) -> None:
    process().find(handle, Stream)
    del process().handles[handle]


@entry("cudaStreamSynchronize", "cudaStreamQuery")
def synchronise_stream(stream: Stream) -> None:
    process().wait_for(stream.enqueue("cudaStreamSynchronize"))


@entry("cudaStreamWaitEvent")
def wait_for_event(stream: Stream, event: Event) -> None:
    stream.enqueue("cudaStreamWaitEvent", after=event.recorded)


@entry("cudaLaunchHostFunc")
def launch_host_function(stream: Stream, function: int, data: int) -> None:
    require(function, "the function is NULL")
    synchronise_stream(stream)
    process().call_later(function, data)


@entry("cudaStreamAddCallback")
def add_callback(handle: int, function: int, data: int) -> None:
    require(function, "the callback is NULL")
    synchronise_stream(Stream.find(handle))
    process().call_later(function, handle, 0, data)


@entry("cudaEventCreate")
def create_event(handle: int) -> None:
    create_event_with_flags(handle, 0)


@entry("cudaEventCreateWithFlags")
def create_event_with_flags(handle: int, flags: UInt) -> None:
    give(handle, "Q", process().add(Event(is_timed=not flags & _DISABLE_TIMING)))


@entry("cudaEventDestroy")
def destroy_event(handle: int) -> None:
    Event.find(handle)
    del process().handles[handle]


@entry("cudaEventRecord")
def record_event(event: Event, stream: Stream) -> None:
    event.recorded = stream.enqueue("cudaEventRecord")


@entry("cudaEventSynchronize", "cudaEventQuery")
def synchronise_event(event: Event) -> None:
    process().wait_for(event.recorded)


@entry("cudaEventElapsedTime")
def get_elapsed_time(milliseconds: int, start: Event, end: Event) -> None:
    if not (start.recorded and end.recorded):
        raise CudaError(Code.InvalidResourceHandle, "an event has not been recorded")
    words = "an event was created with cudaEventDisableTiming"
    require(start.is_timed and end.is_timed, words, Code.InvalidResourceHandle)
    process().wait_for(start.recorded, end.recorded)
    journal, machine = caller().journal, caller().machine
    journal.remarks["event times"] = (
        f"Event times are modelled, not measured: a kernel takes its cycles at "
        f"{machine.clock_mhz:,g} MHz, and a copy no time."
        if journal.switches.timing
        else "Event times mean nothing here; use `simtlab exec --timing` for modelled ones."
    )
    give(milliseconds, "f", (end.recorded.ended_at - start.recorded.ended_at) / 1e6)
