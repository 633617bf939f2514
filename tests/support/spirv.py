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
        raise NotTranslatedError(done.stderr.decode(errors="replace")[:300])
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


def kernel_text(code, decorations="", declarations="", capabilities=""):
    """A kernel `k` on three arrays of ints, whose `code` makes `%result` from `%x` and `%y`."""
    return f"""OpCapability Addresses
        OpCapability Kernel
        {capabilities}
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k" %ids
        OpDecorate %ids BuiltIn GlobalInvocationId
        {decorations}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 0
        %long = OpTypeInt 64 0
        %float = OpTypeFloat 32
        %long3 = OpTypeVector %long 3
        %pair = OpTypeStruct %int %int
        %input = OpTypePointer Input %long3
        %ints = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %ints %ints %ints
        %zero = OpConstant %int 0
        %one = OpConstant %int 1
        %ids = OpVariable %input Input
        {declarations}
        %k = OpFunction %void None %signature
        %xs = OpFunctionParameter %ints
        %ys = OpFunctionParameter %ints
        %outs = OpFunctionParameter %ints
        %entry = OpLabel
        %all = OpLoad %long3 %ids
        %i = OpCompositeExtract %long %all 0
        %at_x = OpPtrAccessChain %ints %xs %i
        %at_y = OpPtrAccessChain %ints %ys %i
        %out = OpPtrAccessChain %ints %outs %i
        %x = OpLoad %int %at_x
        %y = OpLoad %int %at_y
        {code}
        OpStore %out %result
        OpReturn
        OpFunctionEnd"""
