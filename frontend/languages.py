"""The one place that chooses a front end. Each is imported only when it is used."""

from abc import ABC, abstractmethod
from pathlib import Path, PurePath
from typing import Any, Generic, TypeVar

from simtlab import ir
from simtlab.base.text import read_text
from simtlab.ir.target import Target

Source = TypeVar("Source", str, bytes)


class Language(ABC, Generic[Source]):
    name: str  # As `compile(language=...)` takes it
    suffixes: tuple[str, ...]

    @abstractmethod
    def read(self, file: str) -> Source:
        """Raises OSError, also for a file that is too large."""

    @abstractmethod
    def default_machine(self, source: Source, file: str, options: str) -> str: ...

    @abstractmethod
    def compile(self, source: Source, file: str, options: str, target: Target) -> ir.Module: ...


class OpenCL(Language[str]):
    name = "opencl"
    suffixes = (".cl",)

    def read(self, file: str) -> str:
        from simtlab.frontend.opencl.preprocessor.limits import MAX_FILE_SIZE

        return read_text(file, MAX_FILE_SIZE)

    def default_machine(self, source: str, file: str, options: str) -> str:
        from simtlab.frontend.opencl.dialects import uses_vpu_intrinsics

        return "myriad" if uses_vpu_intrinsics(source, file, options) else "vortex"

    def compile(self, source: str, file: str, options: str, target: Target) -> ir.Module:
        from simtlab.frontend.cache import compile_cached

        return compile_cached(source, file, options, target)


class SpirV(Language[bytes]):
    name = "spirv"
    suffixes = (".spv",)

    def read(self, file: str) -> bytes:
        from simtlab.frontend.spirv.binary import MAX_MODULE_BYTES

        with Path(file).open("rb") as stream:
            return stream.read(MAX_MODULE_BYTES + 1)  # Compiling says if that is too much.

    def default_machine(self, source: bytes, file: str, options: str) -> str:
        return "vortex"

    def compile(self, source: bytes, file: str, options: str, target: Target) -> ir.Module:
        from simtlab.frontend.spirv import compile_module

        return compile_module(source, file, options, target)


class Cuda(Language[str]):
    name = "cuda"
    suffixes = (".cu", ".cuh")

    def read(self, file: str) -> str:
        from simtlab.frontend.cuda.units import MAX_SOURCE_BYTES

        return read_text(file, MAX_SOURCE_BYTES)

    def default_machine(self, source: str, file: str, options: str) -> str:
        return "hopper"

    def compile(self, source: str, file: str, options: str, target: Target) -> ir.Module:
        from simtlab.frontend.cuda.pipeline import compile_source

        return compile_source(source, file, options, target)


LANGUAGES: dict[str, Language[Any]] = {each.name: each for each in (OpenCL(), Cuda(), SpirV())}


def language_by_suffix(file: str | PurePath) -> Language[Any] | None:
    suffix = PurePath(file).suffix.lower()
    return next((each for each in LANGUAGES.values() if suffix in each.suffixes), None)


def language_of(file: str | PurePath) -> Language[Any]:
    """OpenCL C is kept in files of any name."""
    return language_by_suffix(file) or LANGUAGES["opencl"]
