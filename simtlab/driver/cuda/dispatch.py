"""Serves a call. Importing the modules of entry points is what registers them."""

import traceback

from simtlab.base.errors import CompileError, Error
from simtlab.driver.channel import HostGoneError, HostMemoryError, host
from simtlab.driver.cuda import copies, device, kernels, memory, streams
from simtlab.driver.cuda.calls import (
    ENTRY_POINTS,
    FORWARDED,
    Code,
    CudaError,
    arguments_of,
    require,
)
from simtlab.driver.cuda.process import CudaProcess, calling_thread
from simtlab.driver.session import caller

__all__ = ["FORWARDED", "Runtime", "copies", "device", "kernels", "memory", "streams"]


class Runtime(CudaProcess):
    def __init__(self) -> None:
        super().__init__()
        self._names: dict[int, str] = {}

    def serve(self, slot: int, words: list[int]) -> int:
        """The slot is the address of the call's name, and the first word names the thread."""
        name = "a call"
        try:
            name = self._names[slot] = self._names.get(slot) or host().read_text(slot)
            require(name in ENTRY_POINTS, "this simtlab lacks it; build again", Code.NotSupported)
            function = ENTRY_POINTS[name]
            if self.has_failed_assertion and function is not memory.reset:
                return Code.Assert
            calling_thread.set(words[0])
            function(*arguments_of(function, words[1:]))
        except HostGoneError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            return _report(name, error)
        return 0


def _report(call: str, error: BaseException) -> Code:
    journal, words = caller().journal, str(error)
    if isinstance(error, CudaError):
        code = error.code
    elif isinstance(error, HostMemoryError):
        code = Code.InvalidValue
    elif isinstance(error, MemoryError):
        code, words = Code.MemoryAllocation, words or "simtlab has run out of memory"
    else:
        code = Code.InvalidDeviceFunction if isinstance(error, CompileError) else Code.LaunchFailure
        journal.is_incomplete = True
        if isinstance(error, KeyboardInterrupt):
            words = words or "interrupted"
        elif not isinstance(error, Error):
            words = f"this is a bug in simtlab\n{''.join(traceback.format_exception(error))}"
    journal.failed(call, f"cudaError{code.name}", words.rstrip())
    return code
