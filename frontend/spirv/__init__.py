"""SPIR-V kernel modules, as SYCL compilers and `llvm-spirv` make them."""

import hashlib
import re

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.frontend.cache import with_cached_kernels
from simtlab.frontend.importer.pipeline import import_module
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.spirv.modules import read_modules, specialisation_sizes
from simtlab.ir.target import Target

__all__ = ["compile_module", "specialisation_sizes"]

_SPECIALISATION = re.compile(r"-spec-constant=([0-9]{1,10}):((?:[0-9a-fA-F]{2})+)")


def compile_module(data: bytes, file: str, options: str, target: Target) -> ir.Module:
    """`data` may be several modules, one after the other, which are linked.

    The options that count are `-cl-opt-disable` and `-spec-constant=ID:BYTES`. Any others were
    meant for the compiler that made the module.
    """
    words = options.split()
    with room_to_compile():
        read = read_modules(data, file, _specialisations(words, file))
    optimise, recipe = "-cl-opt-disable" not in words, ir.Recipe(file, options)
    module = import_module(read, target, optimise=optimise, recipe=recipe)
    return with_cached_kernels(module, hashlib.sha256(data).hexdigest())


def _specialisations(options: list[str], file: str) -> dict[int, bytes]:
    values = {}
    for option in options:
        if match := _SPECIALISATION.fullmatch(option):
            values[int(match[1])] = bytes.fromhex(match[2])
        elif option.startswith("-spec-constant"):
            example = "-spec-constant=0:2a000000 for the int 42"
            raise CompileError(
                f"{option!r} needs an id and bytes in hex, as in {example}", file, 1, 1
            )
    return values
