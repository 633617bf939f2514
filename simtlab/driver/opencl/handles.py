"""The OpenCL objects of a host process, and the handles that stand for them."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar
from weakref import WeakValueDictionary

from simtlab.driver.channel import WORD_SIZE, host
from simtlab.driver.opencl.errors import ClError, Code
from simtlab.driver.session import Process, caller

_HANDLES_PER_BLOCK = 4096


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
        self.is_borrowed = False  # The host has had its handle from a query or a callback.
        self.handle = handles().register(self)


class Platform(ClObject, Unchanging):
    type_name, invalid = "cl_platform_id", Code.INVALID_PLATFORM


class Device(ClObject, Unchanging):
    type_name, invalid = "cl_device_id", Code.INVALID_DEVICE


Object = TypeVar("Object", bound=ClObject)


class Handles(Process):
    platform: Platform
    device: Device

    def __init__(self) -> None:
        super().__init__()
        self.device_bytes = 0  # In buffers and images
        self.call = ""  # The name of the one that is being served
        self.chores: list[Callable[[], None]] = []  # Left by deleted objects, for this call's end
        self._objects: WeakValueDictionary[int, ClObject] = WeakValueDictionary()
        self._retained: dict[int, ClObject] = {}
        self._blocks: list[range] = []
        self._unused_handles = range(0)

    def register(self, new: ClObject) -> int:
        """A handle is the host's address of a pointer to the dispatch table.

        None is used twice, so a stale one is always recognised.
        """
        if not self._unused_handles:
            block = struct.pack("Q", host().greeting.api_table) * _HANDLES_PER_BLOCK
            start = host().allocate(len(block))
            host().write(start, block)
            self._unused_handles = range(start, start + len(block), WORD_SIZE)
            self._blocks.append(self._unused_handles)
        handle, self._unused_handles = self._unused_handles[0], self._unused_handles[1:]
        self._objects[handle] = new
        return handle

    def find(self, handle: int, kind: type[Object], name: str, code: Code | None = None) -> Object:
        """`name` says where the host put the handle."""
        found = self._objects.get(handle)
        if isinstance(found, kind):
            if not (found.references or found.is_borrowed):  # Devices allow this too.
                caller().journal.warn(
                    f"the host uses a {found.type_name} that it has released, as {name}; that "
                    "works only while another object or a command still needs it"
                )
            return found
        if found:
            fault = f"is a {found.type_name}, not a {kind.type_name}"
        elif any(handle in block for block in self._blocks):
            fault = "has been released"
        else:
            fault = f"is {hex(handle) if handle else 'NULL'}, not a {kind.type_name}"
        raise ClError(code or kind.invalid, f"{name} {fault}")

    def lend(self, handle: int) -> None:
        """The host may use this handle, if it is one, without holding a reference."""
        if found := self._objects.get(handle):
            found.is_borrowed = True

    def retain(self, target: ClObject) -> int:
        target.references += 1
        self._retained[target.handle] = target
        return target.handle

    def release(self, handle: int, kind: type[ClObject]) -> None:
        target = self.find(handle, kind, "the object")
        if not target.references:
            raise ClError(target.invalid, f"this {target.type_name} has been released already")
        target.references -= 1
        if not target.references:
            del self._retained[target.handle]

    def begin(self) -> None:
        self.platform, self.device = Platform(), Device()
        self.platform.is_borrowed = self.device.is_borrowed = True

    def end(self) -> None:
        """Free its buffers now. They point back here, and so would wait for the collector."""
        super().end()
        self._retained.clear()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_objects": dict(self._objects)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _objects=WeakValueDictionary(state["_objects"]))


def handles() -> Handles:
    process = caller().process
    assert isinstance(process, Handles)
    return process
