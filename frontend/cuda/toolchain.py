"""Clang, from the `ziglang` package, and the C++ library that programs are compiled against.

That library is the system's if it has g++, so that objects from both compilers link together.
Otherwise it is the package's own libc++, which is built when it is first linked.
"""

import importlib.util
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from simtlab.base.cache import cache_directory
from simtlab.base.errors import Error
from simtlab.frontend.cuda.options import Options

HEADERS = Path(__file__).with_name("include")
MAX_SECONDS = 600  # For one run of a compiler

_CUDA_FLAGS = (
    *("-x", "cuda", "-nocudainc", "-nocudalib", f"--cuda-path={HEADERS}"),
    *("--cuda-gpu-arch=sm_90", "--cuda-feature=+ptx80", "-Xclang", "-target-sdk-version=12.0"),
    *("-D__CUDACC__", "-D__NVCC__", "-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0"),
    *("-include", "cuda_runtime.h"),
)
# What nvcc lets pass
_LENIENCE = (
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-vla-cxx-extension", "-Wno-writable-strings"),
    *("-Wno-reserved-user-defined-literal", "-Wno-unused-result", "-fno-strict-return"),
    *(
        "-Wno-unknown-warning-option",
        "-Wno-unused-command-line-argument",
        "-Wno-dynamic-exception-spec",
    ),
    *("-Wno-invalid-utf8", "-Wno-invalid-source-encoding", "-Wno-duplicate-decl-specifier"),
)


class Toolchain(NamedTuple):
    zig: str
    linker: tuple[str, ...]  # A C++ compiler's command
    library_flags: tuple[str, ...]  # With which clang finds that compiler's headers

    @property
    def is_self_contained(self) -> bool:
        return self.linker[0] == self.zig

    def clang(self, language: str, options: Options) -> list[str]:
        """The start of a command that compiles `cu`, `c++` or `c`."""
        command = [self.zig, "clang", "-target", _target(), "-nostdinc", *_LENIENCE]
        command += [
            *options.preprocessor_flags(),
            f"-isystem{HEADERS}",
            *["-w"] * (not options.warns),
        ]
        if language == "c":
            flags = [flag for flag in self.library_flags if not re.search(r"/(c\+\+|libcxx)", flag)]
            return [*command, *flags, "-x", "c"]
        # The headers need C++17, which also takes what was written for earlier standards.
        is_early = re.search(r"\+\+(98|03|0x|11|14)$", options.standard)
        standard = Options.standard if is_early else options.standard
        command += [*self.library_flags, f"-std={standard.replace('c++', 'gnu++')}"]
        return [*command, *(_CUDA_FLAGS if language == "cu" else ("-x", "c++"))]


def find_toolchain() -> Toolchain:
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise Error("CUDA needs a compiler; install it with: pip install 'simtlab[cuda]'")
    zig = str(Path(package.origin).with_name("zig"))
    system = shutil.which("g++") if sys.platform == "linux" else None
    return _probe(zig, (system,) if system else (zig, "c++", "-target", _target()))


def _target() -> str:
    return f"{'aarch64' if platform.machine() in ('aarch64', 'arm64') else 'x86_64'}-linux-gnu"


@cache
def _probe(zig: str, linker: tuple[str, ...]) -> Toolchain:
    """Asks the C++ compiler where its headers are, and which macros configure them."""
    report = run([*linker, "-E", "-v", "-x", "c++", "-"]).stderr
    listing = re.search(r"<\.\.\.> search starts here:\n(.*?)\nEnd of", report, re.DOTALL)
    if not listing:
        raise Error(f"`{shlex.join(linker)}` does not work:\n{report[-2000:]}".rstrip())
    flags = [f"-D{macro}" for macro in re.findall(r" -D (_+G?LIBC\S+)", report)]
    for folder in map(str.strip, listing[1].splitlines()):
        if Path(folder, "stdnoreturn.h").exists():  # The compiler's own headers
            flags += [f"-isystem{Path(zig).with_name('lib') / 'include'}", f"-idirafter{folder}"]
        else:
            flags.append(f"-isystem{folder}")
    return Toolchain(zig, linker, tuple(flags))


def run(
    command: Sequence[str], seconds: int | None = MAX_SECONDS
) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LC_ALL": "C"}
    if folder := cache_directory():
        environment |= dict.fromkeys(
            ["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], f"{folder}/zig"
        )
    try:
        return subprocess.run(
            command,
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise Error(f"the compiler did not finish within {seconds} seconds") from None
    except (OSError, ValueError) as error:
        raise Error(f"cannot run {command[0]}: {error}") from None
