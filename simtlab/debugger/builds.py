"""A program compiled again without the passes, so that its variables keep their registers."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.frontend.languages import LANGUAGES
from simtlab.frontend.opencl.inspection import DebugBuild
from simtlab.ir.expression import Expression


class Inspector(Protocol):
    def compile(
        self, text: str, variables: Sequence[ir.Variable], *, as_value: bool
    ) -> Expression: ...


class Build(Protocol):
    module: ir.Module

    def inspector(self, file: str) -> Inspector:
        """What compiles expressions as if they stood in that source file."""


class _ImportedBuild:
    def __init__(self, module: ir.Module, language: str) -> None:
        from simtlab.debugger.cplusplus import CppInspector

        self.module = module
        self._inspector = CppInspector(module, is_cuda=language == "cuda")

    def inspector(self, file: str) -> Inspector:
        return self._inspector


def debug_build(module: ir.Module, language: str, binaries: Mapping[str, bytes]) -> Build:
    """Of `module`, only the sources and recipes count. `binaries` has SPIR-V that is in no file."""
    if language == "opencl":
        return DebugBuild(module)
    file, options = module.recipes[0].file, module.recipes[0].options
    front_end = LANGUAGES[language]
    try:
        source = (
            binaries.get(file)
            or (module.sources.get(file) if language == "cuda" else None)
            or front_end.read(file)
        )
    except OSError as error:
        raise LaunchError(f"{file}: cannot read it again, to debug it: {error.strerror}") from None
    unoptimised = front_end.compile(source, file, f"{options} -cl-opt-disable", module.target)
    return _ImportedBuild(unoptimised, language)
