"""Command queues (section 5.1). Their commands are in event.py."""

from simtlab.driver.opencl.calls import (
    Query,
    as_handle,
    as_properties,
    as_size,
    as_uint,
    entry,
    read_properties,
    reference_counted,
)
from simtlab.driver.opencl.context import Context, InContext
from simtlab.driver.opencl.errors import AbsentError, Code, require
from simtlab.driver.opencl.handles import Device, handles

_OUT_OF_ORDER, _PROFILING, _ON_DEVICE = 1, 2, 4
_PROPERTIES = 0x1093


class Queue(InContext):
    type_name, invalid = "cl_command_queue", Code.INVALID_COMMAND_QUEUE

    def __init__(self, context: Context, properties: int) -> None:
        super().__init__(context)
        self.properties = properties
        self.listed_properties = b""
        self.commands = handles().schedule.new_queue(is_in_order=not properties & _OUT_OF_ORDER)
        self.is_profiled = bool(properties & _PROFILING)


reference_counted(Queue, "CommandQueue")


@entry("clCreateCommandQueue")
def create_queue(context: Context, device: Device, properties: int) -> Queue:
    require(
        not properties & ~(_OUT_OF_ORDER | _PROFILING),
        Code.INVALID_VALUE,
        f"{properties:#x} is not a set of queue properties",
    )
    return Queue(context, properties)


@entry("clCreateCommandQueueWithProperties")
def create_queue_with_properties(context: Context, device: Device, properties: int) -> Queue:
    listed = read_properties(properties)
    given = dict(listed)
    bits = given.pop(_PROPERTIES, 0)
    require(not bits & _ON_DEVICE, Code.INVALID_QUEUE_PROPERTIES, "kernels cannot enqueue here")
    require(not given, Code.INVALID_VALUE, "a queue's only property is CL_QUEUE_PROPERTIES")
    queue = create_queue(context, device, bits)
    queue.listed_properties = as_properties(listed, properties)
    return queue


@entry("clGetCommandQueueInfo")
def get_queue_info(command_queue: Queue, query: Query) -> None:
    if query.name == "CL_QUEUE_SIZE":
        raise AbsentError(Code.INVALID_COMMAND_QUEUE, "only a queue on the device has a size")
    query.answer(
        {
            "CL_QUEUE_PROPERTIES_ARRAY": command_queue.listed_properties,
            "CL_QUEUE_DEVICE_DEFAULT": as_handle(None),
            "CL_QUEUE_CONTEXT": as_handle(command_queue.context),
            "CL_QUEUE_DEVICE": as_handle(handles().device),
            "CL_QUEUE_REFERENCE_COUNT": as_uint(command_queue.references),
            "CL_QUEUE_PROPERTIES": as_size(command_queue.properties),
        }
    )
