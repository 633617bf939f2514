"""Contexts (section 4.4)."""

from typing import Self

from simtlab.driver.opencl.calls import (
    Devices,
    Notify,
    Query,
    as_handle,
    as_properties,
    as_uint,
    entry,
    read_properties,
    reference_counted,
)
from simtlab.driver.opencl.device import check_device_type
from simtlab.driver.opencl.errors import Code, require
from simtlab.driver.opencl.handles import ClObject, Platform, handles

_PLATFORM, _INTEROP_USER_SYNC = 0x1084, 0x1085


class Announced(ClObject):
    """An object of whose deletion the host may ask to be told."""

    destructors: tuple[Notify, ...] = ()  # In the order of their calls

    def __init__(self) -> None:
        self.process = handles()
        super().__init__()

    def __del__(self) -> None:
        for notify in self.destructors:
            self.process.call_later(notify.function, self.handle, notify.user_data)

    def add_destructor(self, notify: Notify) -> None:
        require(notify.function, Code.INVALID_VALUE, "the function is NULL")
        self.destructors = notify, *self.destructors


class Context(Announced):
    type_name, invalid = "cl_context", Code.INVALID_CONTEXT

    def __init__(self, properties_address: int, notify: Notify) -> None:
        self.properties = as_properties(_checked_properties(properties_address), properties_address)
        super().__init__()
        self._notify = notify

    @property
    def context(self) -> Self:
        return self

    def tell(self, words: str) -> None:
        """Pass the words for an error to the host's callback."""
        function, user_data = self._notify.function, self._notify.user_data
        if function:
            text = words.encode(errors="replace")
            handles().callbacks.append(
                lambda host: host.call_with_text(function, text, 0, 0, user_data)
            )


class InContext(ClObject):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context

    def require_same_context(self, *others: "InContext") -> None:
        for other in others:
            require(
                other.context is self.context,
                Code.INVALID_CONTEXT,
                f"the {self.type_name} and the {other.type_name} belong to different contexts",
            )


def _checked_properties(address: int) -> list[tuple[int, int]]:
    properties = read_properties(address)
    require(len(dict(properties)) == len(properties), Code.INVALID_PROPERTY, "a property repeats")
    for name, value in properties:
        require(
            name in (_PLATFORM, _INTEROP_USER_SYNC),
            Code.INVALID_PROPERTY,
            f"{name:#x} is not a property of a context here",
        )
        if name == _PLATFORM:
            handles().find(value, Platform, "CL_CONTEXT_PLATFORM")
    return properties


reference_counted(Context, "Context")


@entry("clCreateContext")
def create_context(properties: int, devices: Devices, notify: Notify) -> Context:
    require(devices.count, Code.INVALID_VALUE, "the list of devices is empty")
    return Context(properties, notify)


@entry("clCreateContextFromType")
def create_context_from_type(properties: int, device_type: int, notify: Notify) -> Context:
    check_device_type(device_type)
    return Context(properties, notify)


@entry("clSetContextDestructorCallback")
def set_destructor_callback(context: Context, notify: Notify) -> None:
    context.add_destructor(notify)


@entry("clGetContextInfo")
def get_context_info(context: Context, query: Query) -> None:
    query.answer(
        {
            "CL_CONTEXT_REFERENCE_COUNT": as_uint(context.references),
            "CL_CONTEXT_NUM_DEVICES": as_uint(1),
            "CL_CONTEXT_DEVICES": as_handle(handles().device),
            "CL_CONTEXT_PROPERTIES": context.properties,
        }
    )
