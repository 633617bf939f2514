"""Compiled programs, kept on disk from one run to the next.

The source is always preprocessed, so that includes are found and read afresh. What comes out, with
the options, the target and the compiler itself, names a program's entries: one that lists its
kernels and warnings, and one for each kernel that has been used.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from simtlab import ir
from simtlab.base import cache as disk
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.opencl.units import NO_HEADERS, preprocess_unit
from simtlab.ir.plain import from_plain, to_plain
from simtlab.ir.target import Target

MOST_CONSTANT_BYTES = 1 << 20  # In a kernel that is kept


def compile_cached(
    text: str, file: str, options: str, target: Target, *, headers: Mapping[str, str] = NO_HEADERS
) -> ir.Module:
    """What `pipeline.compile_source` gives."""
    unit = preprocess_unit(text, file, options, target, headers)

    @cache
    def compiled() -> ir.Module:
        from simtlab.frontend.opencl.pipeline import check_preprocessed, link_units

        nonlocal unit
        module = link_units([check_preprocessed(unit, target)], target)
        unit = unit._replace(tokens=())  # They are large, and this runs only once.
        return module

    # The texts fix every span. The tokens also show which of several files an include chose.
    key = _key(target, unit.recipe, unit.sources.texts, [token.text for token in unit.tokens])
    if (contents := _load(key)) is None:
        module = compiled()
        _store(key, contents := [list(module.kernels), module.warnings, dict(module.sources)])
    names, warnings, sources = contents
    return ir.Module(
        _Kernels(names, key, compiled), target, sources, tuple(warnings), (unit.recipe,)
    )


def with_cached_kernels(module: ir.Module, digest: str) -> ir.Module:
    """For a module that lowers its kernels on demand. `digest` stands for the code that it read."""
    key = _key(module.target, module.recipes, module.sources, digest)
    return replace(module, kernels=_Kernels(list(module.kernels), key, lambda: module))


class _Kernels(Mapping[str, ir.Kernel]):
    def __init__(self, names: Sequence[str], key: str, compiled: Callable[[], ir.Module]) -> None:
        self._keys = {name: f"{key}.{number}" for number, name in enumerate(names)}
        self._compiled = compiled
        self._loaded: dict[str, ir.Kernel] = {}

    def __getitem__(self, name: str) -> ir.Kernel:
        if name not in self._loaded:
            with room_to_compile():
                self._loaded[name] = self._load(name)
        return self._loaded[name]

    def _load(self, name: str) -> ir.Kernel:
        if tables := _load(self._keys[name]):
            return from_plain(tables)
        kernel = self._compiled().kernels[name]
        if sum(len(each.initial or b"") for each in kernel.allocations) <= MOST_CONSTANT_BYTES:
            _store(self._keys[name], to_plain(kernel))
        return kernel

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _key(*identity: object) -> str:
    digest = hashlib.sha256(json.dumps([_compiler_version(), *identity]).encode())
    return f"program-{digest.hexdigest()[:32]}"


@cache
def _compiler_version() -> str:
    """Changes with any file of the front ends or the IR."""
    folders = (Path(__file__).parent, Path(ir.__file__).parent)
    files = sorted(path for folder in folders for path in folder.rglob("*.*"))
    return str([zlib.crc32(path.read_bytes()) for path in files if path.suffix != ".pyc"])


def _load(key: str) -> list[Any] | None:
    if (data := disk.load(key)) is None:
        return None
    return [json.loads(line) for line in zlib.decompress(data).splitlines()]


def _store(key: str, items: Iterable[object]) -> None:
    """One at a time, since a long kernel's items together would take much memory."""
    compressor = zlib.compressobj(level=1)
    lines = (json.dumps(item, check_circular=False, separators=(",", ":")) for item in items)
    pieces = [compressor.compress(f"{line}\n".encode()) for line in lines]
    disk.store(key, b"".join(pieces) + compressor.flush())
