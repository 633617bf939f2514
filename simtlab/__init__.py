"""An instruction-level SIMT simulator for OpenCL C, CUDA and SYCL: results, bugs and cycles.

Only the names in `__all__` are public. Each is imported when first used, so that the command line
and the front end do not pay for the rest.
"""

import importlib
from typing import TYPE_CHECKING

from simtlab.base.errors import CompileError, Error, LaunchError, TraceError
from simtlab.base.version import VERSION

if TYPE_CHECKING:
    from simtlab.api import Debugger, LaunchFile, Program, compile, compile_file, load_launch
    from simtlab.result import Result
    from simtlab.simulator.arguments import Bytes, Local, Uninitialized
    from simtlab.simulator.checks.options import CheckOptions
    from simtlab.simulator.images import Image, Sampler
    from simtlab.simulator.machine import Machine, load_machine
    from simtlab.simulator.results import Finding
    from simtlab.simulator.timing.records import Window
    from simtlab.sweeps.exports import Sweep
    from simtlab.sweeps.runner import sweep
    from simtlab.traces.trace import Trace, load_trace

__version__ = VERSION

__all__ = [
    "Bytes",
    "CheckOptions",
    "CompileError",
    "Debugger",
    "Error",
    "Finding",
    "Image",
    "LaunchError",
    "LaunchFile",
    "Local",
    "Machine",
    "Program",
    "Result",
    "Sampler",
    "Sweep",
    "Trace",
    "TraceError",
    "Uninitialized",
    "Window",
    "compile",
    "compile_file",
    "load_launch",
    "load_machine",
    "load_trace",
    "sweep",
]

_HOMES = {
    "Bytes": "simtlab.simulator.arguments",
    "CheckOptions": "simtlab.simulator.checks.options",
    "Debugger": "simtlab.api",
    "Finding": "simtlab.simulator.results",
    "Image": "simtlab.simulator.images",
    "LaunchFile": "simtlab.api",
    "Local": "simtlab.simulator.arguments",
    "Machine": "simtlab.simulator.machine",
    "Program": "simtlab.api",
    "Result": "simtlab.result",
    "Sampler": "simtlab.simulator.images",
    "Sweep": "simtlab.sweeps.exports",
    "Trace": "simtlab.traces.trace",
    "Uninitialized": "simtlab.simulator.arguments",
    "Window": "simtlab.simulator.timing.records",
    "compile": "simtlab.api",
    "compile_file": "simtlab.api",
    "load_launch": "simtlab.api",
    "load_machine": "simtlab.simulator.machine",
    "load_trace": "simtlab.traces.trace",
    "sweep": "simtlab.sweeps.runner",
}


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext simtlab` calls."""
    importlib.import_module("simtlab.notebook").add_magic(shell)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'simtlab' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
