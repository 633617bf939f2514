"""Compiled programs, kept on disk from one run to the next.

The source is always preprocessed, so that includes are found and read afresh. What comes out, with
the options, the target and the compiler itself, names a program's files: one that lists its kernels
and warnings, and one for each kernel that has been used.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from simtlab import ir
from simtlab.base.cache import cache_directory
from simtlab.base.files import write_atomically
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.opencl.units import NO_HEADERS, PreprocessedUnit, preprocess_unit
from simtlab.ir.plain import from_plain, to_plain
from simtlab.ir.target import Target

MOST_FILES = 1000
MOST_CONSTANT_BYTES = 1 << 20  # In a kernel that is kept


def compile_cached(
    text: str, file: str, options: str, target: Target, *, headers: Mapping[str, str] = NO_HEADERS
) -> ir.Module:
    """What `pipeline.compile_source` gives."""
    unit = preprocess_unit(text, file, options, target, headers)

    @cache
    def compiled() -> ir.Module:
        from simtlab.frontend.opencl.pipeline import check_preprocessed, link_units

        return link_units([check_preprocessed(unit, target)], target)

    folder = _folder()
    if folder is None:
        return compiled()
    path = folder / _key(unit, target)
    if (contents := _read(path)) is None:
        module = compiled()
        contents = list(module.kernels), module.warnings, dict(module.sources)
        _write(path, contents)
    names, warnings, sources = contents
    kernels = _Kernels(names, path, compiled)
    return ir.Module(kernels, target, sources, tuple(warnings), (unit.recipe,))


def with_cached_kernels(module: ir.Module, digest: str) -> ir.Module:
    """For a module that lowers its kernels on demand. `digest` stands for the code that it read."""
    folder = _folder()
    if folder is None:
        return module
    identity = [_compiler_version(), module.target, module.recipes, module.sources, digest]
    path = folder / hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    return replace(module, kernels=_Kernels(list(module.kernels), path, lambda: module))


class _Kernels(Mapping[str, ir.Kernel]):
    def __init__(self, names: Sequence[str], path: Path, compiled: Callable[[], ir.Module]) -> None:
        self._paths = {name: path.with_suffix(f".{number}") for number, name in enumerate(names)}
        self._compiled = compiled
        self._loaded: dict[str, ir.Kernel] = {}

    def __getitem__(self, name: str) -> ir.Kernel:
        if name not in self._loaded:
            with room_to_compile():
                self._loaded[name] = self._load(name)
        return self._loaded[name]

    def _load(self, name: str) -> ir.Kernel:
        if nodes := _read(self._paths[name]):
            return from_plain(nodes)
        kernel = self._compiled().kernels[name]
        if sum(len(each.initial or b"") for each in kernel.allocations) > MOST_CONSTANT_BYTES:
            return kernel
        _write(self._paths[name], nodes := to_plain(kernel))
        return from_plain(nodes)  # So the first run cannot differ from later ones.

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def _key(unit: PreprocessedUnit, target: Target) -> str:
    # The texts fix every span. The tokens also show which of several files an include chose.
    spellings = [token.text for token in unit.tokens]
    identity = [_compiler_version(), target, unit.recipe, unit.sources.texts, spellings]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]


@cache
def _compiler_version() -> str:
    """Changes with any file of the front ends or the IR."""
    folders = (Path(__file__).parent, Path(ir.__file__).parent)
    files = sorted(path for folder in folders for path in folder.rglob("*.*"))
    return str([zlib.crc32(path.read_bytes()) for path in files if path.suffix != ".pyc"])


def _folder() -> Path | None:
    if root := cache_directory():
        with suppress(OSError):
            (root / "programs").mkdir(exist_ok=True)
            return root / "programs"
    return None


def _read(path: Path) -> Any:
    """None if the file is missing, or damaged, which zlib's checksum shows."""
    with suppress(OSError, zlib.error, ValueError):
        name, contents = json.loads(zlib.decompress(path.read_bytes()))
        with suppress(OSError):
            os.utime(path)  # For _prune
        return contents if name == path.name else None
    return None


def _write(path: Path, contents: object) -> None:
    with suppress(OSError):  # A full disk only makes the next start slow.
        write_atomically(path, zlib.compress(json.dumps([path.name, contents]).encode(), level=1))
        _prune(path.parent)


def _prune(folder: Path) -> None:
    """When there are too many files, remove the half that has gone unused the longest."""
    with os.scandir(folder) as listing:
        files = list(listing)
    if len(files) > MOST_FILES:
        files.sort(key=lambda file: file.stat().st_mtime_ns)
        for file in files[: len(files) // 2]:
            Path(file).unlink(missing_ok=True)
