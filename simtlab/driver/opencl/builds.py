"""Compiling for a host: units of source, the binaries that hold them, and a cache of builds."""

import base64
import contextlib
import json
import os
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple, TypeVar

from simtlab import ir
from simtlab.driver.session import Session
from simtlab.frontend.cache import compile_cached
from simtlab.frontend.opencl.pipeline import compile_unit, link_units
from simtlab.ir.target import Target
from simtlab.simulator.findings.comments import count_comments

_MAGIC = b"simtlab program 1\n"
_MOST_CACHED = 128

Compiled = TypeVar("Compiled")


class Unit(NamedTuple):
    """All that goes into one translation unit."""

    source: str
    options: str
    headers: tuple[tuple[str, str], ...] = ()  # Names and texts
    il: bytes = b""  # A SPIR-V module, in place of the source


class BinaryType(IntEnum):
    NONE = 0
    COMPILED_OBJECT = 1
    LIBRARY = 2
    EXECUTABLE = 4


class Binary(NamedTuple):
    """Source with every header, so that findings can quote it and any machine can run it."""

    type: BinaryType
    units: tuple[Unit, ...]

    def encode(self) -> bytes:
        units = [
            {"source": unit.source, "options": unit.options, "headers": dict(unit.headers)}
            | ({"il": base64.b64encode(unit.il).decode()} if unit.il else {})
            for unit in self.units
        ]
        return _MAGIC + json.dumps({"type": self.type.name, "units": units}).encode()


def decode_binary(content: bytes) -> Binary | None:
    """None if it is not one of ours, or is damaged."""
    if not content.startswith(_MAGIC):
        return None
    try:
        data = json.loads(content.removeprefix(_MAGIC).rstrip(b"\0"))
        units = [
            Unit(
                u["source"],
                u["options"],
                tuple(u["headers"].items()),
                base64.b64decode(u.get("il", "")),
            )
            for u in data["units"]
        ]
        binary = Binary(BinaryType[data["type"]], tuple(units))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    texts = [text for u in units for text in (u.source, u.options, *dict(u.headers).values())]
    is_sound = binary.type and units and all(isinstance(text, str) for text in texts)
    return binary if is_sound else None


class Build(NamedTuple):
    units: tuple[Unit, ...]  # Their headers now include those that were read from files.
    names: tuple[str, ...]  # What messages call each unit
    warnings: tuple[str, ...]
    module: ir.Module | None  # Once linked

    def __deepcopy__(self, memo: object) -> "Build":
        return self


class Builder:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._numbers: dict[str | bytes, int] = {}  # Of each source that has been seen
        self._cache: OrderedDict[tuple[Unit, ...], Build] = OrderedDict()

    def build(self, units: Sequence[Unit], folder: str, *, link: bool) -> Build:
        """Relative paths start from `folder`. Raises CompileError."""
        key = tuple(units)
        if link and key in self._cache:
            self._cache.move_to_end(key)
            return self._cache[key]
        names = self.names(units)
        with _working_in(folder):
            build = self._build_afresh(units, names, link)
        if build.module:
            count_comments(build.module.sources)  # It refuses one that names an unknown kind.
        if not link:
            return build
        # Under this key, a source that includes files is read again, as they may have changed.
        self._cache[build.units] = build
        if len(self._cache) > _MOST_CACHED:
            self._cache.popitem(last=False)
        return build

    def names(self, units: Sequence[Unit]) -> tuple[str, ...]:
        names: list[str] = []
        for unit in units:
            number = self._numbers.setdefault(unit.il or unit.source, len(self._numbers) + 1)
            is_repeat = f"<program {number}>" in names
            names.append(f"<program {number}{f'.{len(names)}' * is_repeat}>")
        return tuple(names)

    def _build_afresh(self, units: Sequence[Unit], names: tuple[str, ...], link: bool) -> Build:
        if units[0].il:
            return self._import(tuple(units), names, link)
        if link and len(units) == 1:  # As clBuildProgram does, so an earlier run may have kept it
            module = self._compile(compile_cached, units[0], names[0])
            whole = _with_every_header(units[0], module.sources)
            return Build((whole,), names, module.warnings, module)
        compiled = [self._compile(compile_unit, *each) for each in zip(units, names, strict=True)]
        complete = tuple(map(_with_every_header, units, (each.sources.texts for each in compiled)))
        if link:
            module = link_units(compiled, self._target)
            return Build(complete, names, module.warnings, module)
        warnings = tuple(warning for each in compiled for warning in each.sources.warnings)
        return Build(complete, names, warnings, None)

    def _import(self, units: tuple[Unit, ...], names: tuple[str, ...], link: bool) -> Build:
        from simtlab.frontend.spirv import compile_module

        if not link:
            return Build(units, names, (), None)
        # SYCL's runtime adds -cl-opt-disable to a -O0 build, which needs the passes most.
        words = dict.fromkeys(word for unit in units for word in unit.options.split())
        options = " ".join(word for word in words if word != "-cl-opt-disable")
        module = compile_module(
            b"".join(unit.il for unit in units), names[0], options, self._target
        )
        return Build(units, names, module.warnings, module)

    def _compile(self, compiler: Callable[..., Compiled], unit: Unit, name: str) -> Compiled:
        return compiler(unit.source, name, unit.options, self._target, headers=dict(unit.headers))


@cache
def builder_of(session: Session) -> Builder:
    return Builder(session.journal.machine.target)


def _with_every_header(unit: Unit, texts: Mapping[str, str]) -> Unit:
    files = {file: text for file, text in texts.items() if file[:1] != "<"}
    return unit._replace(headers=tuple((files | dict(unit.headers)).items()))


@contextlib.contextmanager
def _working_in(folder: str) -> Iterator[None]:
    """A host may have hidden its folder from us; it is then taken to be ours."""
    with contextlib.chdir(folder) if os.access(folder, os.X_OK) else contextlib.nullcontext():
        yield
