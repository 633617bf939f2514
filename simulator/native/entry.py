"""Native functions bound to their state, callable from Python and from other native code."""

import array
import contextlib
import ctypes
import functools
import os
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import numpy as np

from simtlab.simulator import progress
from simtlab.simulator.native import loader
from simtlab.simulator.native.marks import fingerprint
from simtlab.simulator.native.primitives import Hook

P = ParamSpec("P")
State = TypeVar("State", bound=tuple[Any, ...])
Functions = tuple[Callable[..., int | None], ...]

_addresses: dict[tuple[Functions, object], list[int]] = {}


class Module(Generic[State]):
    """Functions that are compiled together. Each takes the state and then integers.

    `title` names them to the user meanwhile. The state's arrays may change their contents, but to
    replace or resize one takes a new Module.
    """

    def __init__(self, title: str, state: State, *functions: Callable[..., int | None]) -> None:
        self.state = state
        words: list[int] = []
        layout = _pack(state, words)
        self.packed_state = array.array("q", words)
        self.addresses: dict[object, int] = {}  # Stays empty in an uncompiled run.
        if os.environ.get("SIMTLAB_UNCOMPILED") != "1":
            self.addresses.update(
                zip(functions, _compile(title, state, layout, functions), strict=True)
            )

    def entry(self, function: Callable[Concatenate[State, P], int | None]) -> "Entry[P]":
        return Entry(function, self)


class Entry(Generic[P]):
    """One function of a Module, less its first parameter. Native code calls it by its `hook`."""

    def __init__(self, function: Callable[..., int | None], module: Module[Any]) -> None:
        self._module = module  # It owns the state.
        signature = ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + function.__code__.co_argcount))
        state, state_address = module.state, module.packed_state.buffer_info()[0]
        if module.addresses:
            self._code = signature(module.addresses[function])
            self._call: Callable[..., int | None] = functools.partial(self._code, state_address)
        else:
            self._call = call = functools.partial(np.errstate(over="ignore")(function), state)
            self._code = signature(lambda _, *arguments: int(call(*arguments) or 0))
        code_address = ctypes.c_int64.from_buffer(self._code).value
        self._hook_words = (ctypes.c_int64 * 2)(code_address, state_address)
        self.hook: Hook[P] = Hook(ctypes.addressof(self._hook_words))

    def __call__(self, *arguments: P.args, **_: P.kwargs) -> int:
        return int(self._call(*arguments) or 0)


def _compile(title: str, state: tuple[Any, ...], layout: object, functions: Functions) -> list[int]:
    def symbols(prefix: str) -> dict[str, Callable[..., int | None]]:
        return {f"{prefix}_{number}": function for number, function in enumerate(functions)}

    def build(prefix: str) -> Any:
        with progress.listener.get().building(title), _numba_with_its_defaults():
            from simtlab.simulator.native.compiler import compile_entries

            module = compile_entries(symbols(prefix), state)
            loader.optimise(module)
            return module

    addresses = _addresses.setdefault((functions, layout), [])
    if not addresses:
        description = f"{fingerprint(*functions)} {layout} {_toolchain()}"
        prefix = loader.load(functions[0].__name__, description, build)
        addresses[:] = map(loader.function_address, symbols(prefix))
    return addresses


@contextlib.contextmanager
def _numba_with_its_defaults() -> Iterator[None]:
    """The user's settings, such as NUMBA_DISABLE_JIT, are meant for their own code."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("NUMBA_")}
    try:
        from numba.core import config

        config.reload_config()
        chosen = config.DISABLE_JIT, config.BOUNDSCHECK  # A program or a file may set these too.
        config.DISABLE_JIT, config.BOUNDSCHECK = 0, None
        try:
            yield
        finally:
            config.DISABLE_JIT, config.BOUNDSCHECK = chosen
    finally:
        os.environ.update(hidden)
    config.reload_config()


@functools.cache
def _toolchain() -> str:
    # numba's version is left out: finding it is slow, and code that it once built stays right.
    names = ("compiler.py", "entry.py", "references.py", "translation.py")
    sources = [Path(__file__).with_name(name).read_text() for name in names]
    return f"{sys.version_info[:2]} {sources}"


def _pack(state: tuple[Any, ...], words: list[int]) -> object:
    """Add the state to `words`, as numba lays it out in memory. Gives what its type depends on."""
    layout: list[object] = [getattr(state, "_fields", ())]
    for value in state:
        if isinstance(value, np.ndarray) and value.flags.carray:
            no_owners = 0, 0
            words += (*no_owners, value.size, value.itemsize, value.ctypes.data)
            words += value.shape + value.strides
            layout += value.dtype, value.ndim
        elif isinstance(value, tuple):
            layout.append(_pack(value, words))
        elif type(value) in (int, np.int64, Hook):
            words.append(value)
            layout.append(int)
        elif type(value) is float:
            words += struct.unpack("q", struct.pack("d", value))
            layout.append(float)
        else:
            raise TypeError(f"a native state cannot hold {value!r}")
    return tuple(layout)
