"""A native function bound to its state, callable from Python and from other native code."""

import ctypes
import functools
import os
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simtlab.simulator import progress
from simtlab.simulator.native import loader
from simtlab.simulator.native.marks import fingerprint, native
from simtlab.simulator.native.primitives import call_address

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 4)
_addresses: dict[tuple[Callable[..., int], object], int] = {}


class Hook(NamedTuple):
    """How native code reaches another Entry, which must be kept alive meanwhile."""

    code: int
    state: int


@native
def call_hook(hook: Hook, a: int, b: int, c: int) -> int:
    return call_address(hook.code, hook.state, a, b, c)


class Entry:
    """`function(state, a, b, c) -> int`, where a, b and c are integers.

    `title` names it to the user while it is compiled. The state's arrays may change their contents,
    but to replace or resize one takes a new Entry.
    """

    def __init__(self, function: Callable[..., int], state: tuple[Any, ...], title: str) -> None:
        self.state = state
        self._packed = np.array(list(_words(state)), dtype=np.int64)
        self._uncompiled: Callable[..., int] | None = None
        if os.environ.get("SIMTLAB_UNCOMPILED") == "1":
            self._uncompiled = uncompiled = np.errstate(over="ignore")(function)
            self._call = _SIGNATURE(lambda _, *abc: int(uncompiled(state, *abc)))
        else:
            self._call = _SIGNATURE(_compiled_address(function, state, title))
        code = ctypes.cast(self._call, ctypes.c_void_p).value
        assert code is not None
        self.hook = Hook(code, self._packed.ctypes.data)

    def __call__(self, a: int = 0, b: int = 0, c: int = 0) -> int:
        if self._uncompiled:
            return int(self._uncompiled(self.state, a, b, c))
        return int(self._call(self.hook.state, a, b, c))


def _compiled_address(function: Callable[..., int], state: tuple[Any, ...], title: str) -> int:
    def build(symbol: str) -> Any:
        with progress.listener.get().building(title):
            from simtlab.simulator.native.compiler import compile_entry

            module = compile_entry(function, state, symbol)
            loader.optimise(module)
            return module

    layout = _layout(state)
    if (function, layout) not in _addresses:
        description = f"{fingerprint(function)} {layout} {_toolchain()}"
        _addresses[function, layout] = loader.load_function(function.__name__, description, build)
    return _addresses[function, layout]


@functools.cache
def _toolchain() -> str:
    # numba's version is left out: finding it is slow, and code that it once built stays right.
    names = ("compiler.py", "entry.py", "references.py", "translation.py")
    sources = [Path(__file__).with_name(name).read_text() for name in names]
    return f"{sys.version_info[:2]} {sources}"


def _layout(value: Any) -> object:
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), *map(_layout, value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim
    return type(value).__name__


def _words(value: Any) -> Iterator[int]:
    """A state as numba lays it out in memory."""
    if isinstance(value, tuple):
        for field in value:
            yield from _words(field)
    elif isinstance(value, np.ndarray) and value.flags.c_contiguous and value.flags.writeable:
        no_owners = (0, 0)
        yield from (*no_owners, value.size, value.itemsize, value.ctypes.data)
        yield from (*value.shape, *value.strides)
    elif type(value) in (int, np.int64):
        yield int(value)
    elif type(value) is float:
        yield from struct.unpack("q", struct.pack("d", value))
    else:
        raise TypeError(f"a native state cannot hold {value!r}")
