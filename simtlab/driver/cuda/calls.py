"""From machine words to typed arguments, and from exceptions to error codes.

An entry point is a plain function, whose annotations say how to take its C arguments: `int` is a
pointer or size_t, `Int` and `UInt` have 32 bits, and a class with `find` is a handle. It returns
nothing, and raises CudaError to fail.
"""

import struct
import typing
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Annotated, TypeVar

from simtlab.driver.channel import host

Int = Annotated[int, "int"]
UInt = Annotated[int, "unsigned"]
Function = TypeVar("Function", bound=Callable[..., None])

ENTRY_POINTS: dict[str, Callable[..., None]] = {}
FORWARDED: list[str] = []  # Those for which runtime.c needs no code of its own


class Code(IntEnum):
    """As in the headers' errors.h."""

    InvalidValue = 1
    MemoryAllocation = 2
    InvalidPitchValue = 12
    InvalidSymbol = 13
    InvalidMemcpyDirection = 21
    InvalidDeviceFunction = 98
    InvalidDevice = 101
    InvalidResourceHandle = 400
    LaunchOutOfResources = 701
    Assert = 710
    HostMemoryAlreadyRegistered = 712
    HostMemoryNotRegistered = 713
    LaunchFailure = 719
    NotSupported = 801


class CudaError(Exception):
    def __init__(self, code: Code, words: str) -> None:
        super().__init__(words)
        self.code = code


def require(condition: object, words: str, code: Code = Code.InvalidValue) -> None:
    if not condition:
        raise CudaError(code, words)


def entry(*names: str, is_forwarded: bool = True) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        ENTRY_POINTS.update(dict.fromkeys(names, function))
        FORWARDED.extend(names if is_forwarded else ())
        return function

    return register


def arguments_of(function: Callable[..., None], words: Sequence[int]) -> list[object]:
    kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
    return [_convert(kind, word) for kind, word in zip(kinds, words, strict=False)]


def _convert(kind: typing.Any, word: int) -> object:
    low = word & 0xFFFFFFFF
    if kind == Int:
        return low - (low >> 31 << 32)
    return word if kind is int else low if kind == UInt else kind.find(word)


def give(address: int, format: str, *values: float | bytes) -> None:
    """Write a result where the host asked for it."""
    require(address, "the pointer for its result is NULL")
    host().write(address, content := struct.pack(format, *values))
    host().confirm_writes(address, len(content))
