"""Clang's errors as CompileErrors, and the parts of CUDA that are refused by name."""

import re

from simtlab.base.errors import CompileError
from simtlab.base.pasted import LINE_NUMBERS_CAUSE, has_line_numbers
from simtlab.base.text import printable
from simtlab.frontend.cuda.toolchain import HEADERS

_ERROR = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?error: (.*)\n", re.MULTILINE)
_NOISE = re.compile(
    r"^(\d+ (error|warning)s? .*generated.*|fatal error: too many.*)\n", re.MULTILINE
)
_MISSING = re.compile(
    r"'(.+)' file not found"
    r"|(?:undeclared identifier|unknown type name|no (?:template|member|type) named) '(\w+)'"
)
_DYNAMIC_LAUNCH = re.compile(r"kernel launch from __device__|__global__ function .* in __(glo|dev)")

# By the name of a header, a library, a type or a function
_REFUSED = {
    r"mma\.h|nvcuda|wmma": "the tensor cores' API, wmma,",
    r"(texture|surface)_\w+\.h|cuda_(texture|surface)_types\.h|texture|surface|(tex|surf)[123]D\w*"
    r"|cuda\w*(Texture|Surface|Array|ChannelDesc|ChannelFormat|ResourceDesc)\w*": "texture memory",
    r"cublas[\w.]*": "the library cuBLAS",
    r"cufft[\w.]*": "the library cuFFT",
    r"curand[\w.]*": "the library cuRAND",
    r"cusparse[\w.]*": "the library cuSPARSE",
    r"cusolver[\w.]*": "the library cuSOLVER",
    r"cudnn[\w.]*": "the library cuDNN",
    r"nccl[\w.]*": "the library NCCL",
    r"nvrtc[\w.]*": "the library NVRTC",
    r"nvtx.*|nvToolsExt.*": "the library NVTX",
    r"thrust(/.*)?": "the library Thrust",
    r"cub(/.*)?": "the library CUB",
    r"cut(lass|e)/.*": "the library CUTLASS",
    r"cuda/.*": "the library libcu++",
    r"cuda_fp[468]\.h": "a float type of 8 bits or fewer",
    r"cuda_gl_interop\.h|cudaGraphics\w+": "sharing with graphics",
    r"cuda_pipeline\w*\.h|cooperative_groups/memcpy_async\.h|memcpy_async": "memcpy_async",
    r"cudaGraph\w*|cudaStream(Begin|End)Capture": "the API of CUDA graphs",
    r"cudaLaunchCooperativeKernel": "a cooperative launch",
    r"this_cluster|__cluster_dims__": "a cluster of blocks",
    r"cu[A-Z]\w+|CU(device|context|module|function|result)\w*": "CUDA's driver API",
    r"__f(add|sub|mul|div|maf?|rcp|sqrt)_r[zud]|__d(add|sub|mul|div|rcp|sqrt)_r[zud]": (
        "arithmetic with directed rounding"
    ),
}


def refusal(name: str) -> str | None:
    """Why a header, library or identifier is missing, if it is a known part of CUDA."""
    if re.fullmatch(r"__(shfl(_up|_down|_xor)?|ballot|any|all)", name):
        return f"{name}() is gone from today's GPUs; use {name}_sync(), with a mask of lanes"
    what = next((words for names, words in _REFUSED.items() if re.fullmatch(names, name)), None)
    return what and f"{what} is not supported ('{name}')"


def tidy(report: str) -> str:
    """Clang's report, safe to print, without its count of errors or the path to our headers."""
    report = _NOISE.sub("", report).replace(f"{HEADERS}{HEADERS.anchor[-1]}", "")
    report = re.sub(r"^In file included from (<built-in>|cuda_runtime).*\n", "", report, flags=re.M)
    return "\n".join(map(printable, report.rstrip().expandtabs().splitlines()))


def compile_error(report: str, file: str, text: str) -> CompileError:
    """The first error, with all that follows it as the excerpt."""
    first = _ERROR.search(report)
    if not first:
        return CompileError(f"clang failed: {tidy(report[-2000:])}", file, 1, 1)
    place, message, rest = (first[1], int(first[2]), int(first[3])), first[4], report[first.end() :]
    cause = None
    if place[0] == file and has_line_numbers(text.split("\n"), place[1]):
        cause = LINE_NUMBERS_CAUSE
    elif missing := _MISSING.search(message):
        cause = refusal(missing[1] or missing[2])
    elif _DYNAMIC_LAUNCH.search(message):
        cause = "dynamic parallelism, a launch from device code, is not supported"
    if cause:
        return CompileError(cause, *place, tidy("\n".join(rest.split("\n")[:2])))
    if place[0].startswith(str(HEADERS)):  # In a template, whose use is the user's line
        uses = re.findall(r"^(.+?):(\d+):(\d+): note: in instantiation", rest, re.MULTILINE)
        theirs = [
            (name, int(a), int(b)) for name, a, b in uses if not name.startswith(str(HEADERS))
        ]
        place = theirs[0] if theirs else place
    return CompileError(printable(message), *place, tidy(rest))
