"""Makes SPIR-V modules with Debian's clang, `llvm-spirv` and `spirv-as`."""

import functools
import shlex
import subprocess
import tempfile
from pathlib import Path

from simtlab.frontend import spirv
from tests.support.outside import program_path

TRANSLATOR = "llvm-spirv-14"


class NotTranslatedError(Exception):
    """Clang or the translator refuses the source."""


def _pipe(command, data):
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode:
        raise NotTranslatedError(done.stderr.decode(errors="replace")[:2000])
    return done.stdout


@functools.cache
def translate(path, flags="-O0 -g", address_bits=64):
    """The module for a file of OpenCL C."""
    target = "spir64" if address_bits == 64 else "spir"
    clang = [program_path("clang-14"), "-x", "cl", "-target", target, "-cl-std=CL1.2", "-w"]
    clang += ["-ffp-contract=off", "-emit-llvm", "-c", *shlex.split(flags), str(path), "-o", "-"]
    extensions = "--spirv-ext=+SPV_INTEL_subgroups,+SPV_KHR_no_integer_wrap_decoration"
    return _pipe([program_path(TRANSLATOR), extensions, "-o", "-"], _pipe(clang, b""))


def write_module(folder, source, flags="-O0 -g", name="kernel"):
    """Save OpenCL C as `kernel.cl`, and give the path of its module."""
    (folder / f"{name}.cl").write_text(source)
    path = folder / f"{name}.spv"
    path.write_bytes(translate.__wrapped__(folder / f"{name}.cl", flags))
    return path


def assemble(text):
    command = [program_path("spirv-as"), "--target-env", "spv1.4", "-", "-o", "-"]
    return _pipe(command, text.encode())


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory()


def compile_by_way_of_spirv(flags, source, file, options, target):
    """Stands in for the OpenCL C front end."""
    path = Path(file)
    if not path.is_file():
        path = Path(tempfile.mkdtemp(dir=_scratch().name)) / "kernel.cl"
        path.write_text(source)
    for_clang = options.replace("-cl-opt-disable", "")
    data = translate(path.resolve(), f"{flags} {for_clang}", target.address_bits)
    return spirv.compile_module(data, file, options, target)
