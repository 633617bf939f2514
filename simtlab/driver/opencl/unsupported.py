"""Extensions and optional features that simtlab lacks, whose calls fail cleanly."""

from collections.abc import Callable, Iterable
from typing import NoReturn

from simtlab.driver.channel import host
from simtlab.driver.opencl.calls import Group, Plain, Words, as_uint, entry
from simtlab.driver.opencl.errors import ClError, Code

LATER_CALL = "a call newer than OpenCL 3.0"

# Those that return a pointer, each with the position of its errcode_ret if it has one
MAKERS = {
    "clCreateFromGLBuffer": 3,
    "clCreateFromGLTexture": 5,
    "clCreateFromGLTexture2D": 5,
    "clCreateFromGLTexture3D": 5,
    "clCreateFromGLRenderbuffer": 3,
    "clCreateEventFromGLsyncKHR": 2,
    "clCreateFromEGLImageKHR": 5,
    "clCreateEventFromEGLSyncKHR": 3,
    "clCreateFromD3D10BufferKHR": 3,
    "clCreateFromD3D10Texture2DKHR": 4,
    "clCreateFromD3D10Texture3DKHR": 4,
    "clCreateFromD3D11BufferKHR": 3,
    "clCreateFromD3D11Texture2DKHR": 4,
    "clCreateFromD3D11Texture3DKHR": 4,
    "clCreateFromDX9MediaSurfaceKHR": 5,
    "clCreatePipe": 5,
}


class _AnyArguments(Group):
    width = 0

    def __init__(self, words: Words) -> None:
        self.words = list(words)


def refuse(names: Iterable[str]) -> None:
    entry(LATER_CALL, *names)(_refuse)
    for name, errcode_position in MAKERS.items():
        entry(name)(_refusal(errcode_position))


def _refuse() -> NoReturn:
    raise ClError(
        Code.INVALID_OPERATION, "simtlab's device lacks the feature that this call is for"
    )


def _refusal(errcode_position: int | None) -> Callable[[_AnyArguments], Plain]:
    def refuse_to_make(arguments: _AnyArguments) -> Plain:
        if errcode_position is not None:
            host().write_if_asked(
                arguments.words[errcode_position], as_uint(Code.INVALID_OPERATION)
            )
        _refuse()

    return refuse_to_make
