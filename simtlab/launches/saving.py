"""Writes a launch as a launch file, with its sources and data, to be run elsewhere."""

import hashlib
import itertools
import json
import os
import re
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.base.files import write_atomically
from simtlab.frontend.cuda import options as nvcc_options
from simtlab.frontend.opencl.options import parse_options
from simtlab.ir import types
from simtlab.launches.building import quote
from simtlab.launches.data_files import npy_bytes
from simtlab.launches.numbers import Array
from simtlab.launches.reader import FORMAT
from simtlab.simulator.images import CHANNEL_TYPES, KINDS, Sampler
from simtlab.simulator.launch import Argument, Buffer, HostAllocation, Launch, LocalBuffer
from simtlab.simulator.machine import Machine, load_machine, machine_names

_DIGESTS = ".sha256"  # What was saved in a folder, as `sha256sum` lists it


class Capture(NamedTuple):
    """A launch file and all that it names, by relative path."""

    name: str
    files: dict[str, bytes]

    def save(self, folder: Path) -> Path:
        """Gives the launch file's path. It goes beside `folder` if saving there would lose work."""
        spares = (folder.with_name(f"{folder.name}.{count}") for count in itertools.count(2))
        chosen = next(filter(self._may_go_in, itertools.chain([folder], spares)))
        digests = "".join(f"{_digest(data)}  {name}\n" for name, data in self.files.items())
        try:
            # The launch file is written last, so that it is never there without what it needs.
            for name, content in {_DIGESTS: digests.encode(), **self.files}.items():
                (chosen / name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(chosen / name, content)
        except OSError as error:
            raise LaunchError(f"{error.filename}: cannot write: {error.strerror}") from None
        return chosen / self.name

    def _may_go_in(self, folder: Path) -> bool:
        """Whether each file that is in the way is writable, and as a capture would leave it."""
        try:
            listing = folder / _DIGESTS
            saved = set(listing.read_text().splitlines()) if listing.exists() else set()
            for name, content in self.files.items():
                if (path := folder / name).exists():
                    held = path.read_bytes()
                    is_unedited = held == content or f"{_digest(held)}  {name}" in saved
                    if not (is_unedited and path.stat().st_mode & stat.S_IWUSR):
                        return False
        except (OSError, UnicodeError):
            return not os.path.lexists(folder)  # Then saving names the fault.
        return True


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def capture(
    launch: Launch, about: str = "", binaries: Mapping[str, bytes] | None = None, name: str = ""
) -> Capture:
    """Of a launch that has not yet run. `binaries` has the SPIR-V of any unit, by its name.

    The launch file is called `name`, or else after the kernel.
    """
    kernel = launch.kernel
    writer = _Writer()
    if binary := (binaries or {}).get(launch.recipes[0].file):
        units = [("program.spv", launch.recipes[0].options)]
        writer.files["program.spv"] = binary
    else:
        units = writer.add_sources(launch)
    first, *others = ({"source": _literal(file), "options": _literal(text)} for file, text in units)
    args = writer.add_memory(launch)
    data: dict[str, Any] = {
        "format": FORMAT,
        "about": about,
        **first,
        **({"link": others} if others else {}),
        "machine": _machine(launch.machine),
        "kernel": kernel.name,
        **{key: sizes[: launch.ndrange.dimensions] for key, sizes in _sizes(launch).items()},
        "max_steps": launch.max_steps,
    }
    if launch.dynamic_local_bytes:
        data["shared_bytes"] = launch.dynamic_local_bytes
    head = "".join(f" {json.dumps(key)}: {json.dumps(value)},\n" for key, value in data.items())
    if writer.buffers:
        rows = ",\n".join(f'  "{key}": {json.dumps(each)}' for key, each in writer.buffers.items())
        head += f' "buffers": {{\n{rows}\n }},\n'
    rows = ",\n".join(f"  {json.dumps(each)}" for each in args)
    name = f"{safe_name(name or kernel.name)}.json"
    writer.files[name] = f'{{\n{head} "args": [\n{rows}\n ]\n}}\n'.encode()
    return Capture(name, writer.files)


def _sizes(launch: Launch) -> dict[str, Sequence[int]]:
    whole, group = launch.ndrange.global_size, launch.ndrange.local_size
    if launch.kernel.language == "cuda":
        return {"grid": [a // b for a, b in zip(whole, group, strict=True)], "block": group}
    return {"global": whole, "local": group, "offset": launch.ndrange.offset}


def safe_name(kernel: str) -> str:
    """For a file. C++ gives kernels long names, with all kinds of signs in them."""
    return re.sub(r"[^\w$]+", "_", kernel, flags=re.ASCII)[:200]


def _literal(text: str) -> str:
    return text.replace("${", "$${")


def _machine(machine: Machine) -> str | dict[str, Any]:
    is_bundled = machine.name in machine_names() and load_machine(machine.name) == machine
    return machine.name if is_bundled else machine.to_data()


class _Writer:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.buffers: dict[str, dict[str, Any]] = {}  # Those that no argument makes
        self._names: set[str] = set()  # Of all the buffers

    def add_sources(self, launch: Launch) -> list[tuple[str, str]]:
        """Keep the files' places relative to each other, so that each #include finds its file.

        Returns each source to compile and its options, whose -I paths now lead to the copies.
        """
        units = [recipe.file for recipe in launch.recipes]
        options = " ".join(dict.fromkeys(recipe.options for recipe in launch.recipes))
        places = {
            name: Path(os.path.abspath(_file_name(name)))  # noqa: PTH100
            for name in launch.sources
            if name in units or not name.startswith("<")
        }
        if launch.kernel.language == "cuda":
            named: Sequence[str] = nvcc_options.parse_options(options).include_folders
            for unit in units:  # Only its suffix tells a launch file's reader the language.
                places[unit] = places[unit].with_suffix(".cu")
        else:
            named = parse_options(options).include_paths
        folders = [Path(os.path.abspath(each)) for each in named]  # noqa: PTH100
        used = [f for f in folders if any(path.is_relative_to(f) for path in places.values())]
        root = os.path.commonpath([*used, *(path.parent for path in places.values())])
        for name, path in places.items():
            self.files[str(path.relative_to(root))] = launch.sources[name].encode(errors="replace")
        includes = [quote(f"-I{folder.relative_to(root)}") for folder in used]
        mains = [str(places[unit].relative_to(root)) for unit in units]
        return [
            (main, " ".join([*includes, recipe.options]).strip())
            for main, recipe in zip(mains, launch.recipes, strict=True)
        ]

    def add_memory(self, launch: Launch) -> list[dict[str, Any]]:
        """Gives the arguments. Buffers that share bytes in the launch do so in the file."""
        pairs = list(zip(launch.kernel.parameters, launch.arguments, strict=True))
        uses = [
            _Use(parameter.name, argument, parameter.ctype)
            for parameter, argument in pairs
            if isinstance(argument, Buffer) and not isinstance(parameter.ctype, types.StructType)
        ]
        self._names.update(use.name for use in uses)
        pointers = {parameter.name: parameter.ctype for parameter, _ in pairs}
        uses += [
            _Use(self._new_name(each.name), each.buffer, pointers.get(each.name), each)
            for each in launch.heap
        ]
        entries: dict[str, dict[str, Any]] = {}
        for group in _sharing_bytes(uses):
            entries |= self._add_group(group)
        return [
            {"name": parameter.name}
            | (entries.get(parameter.name) or _plain(argument, parameter.ctype))
            for parameter, argument in pairs
        ]

    def _add_group(self, group: list["_Use"]) -> dict[str, dict[str, Any]]:
        first = next((use for use in group if use.placed), group[0])
        arguments = [use for use in group if not use.placed]
        if first.placed:
            whole, start = first.name, first.start
            self.buffers[whole] = self._contents(first) | _placement(first.placed) | first.access
        elif all(use.is_like(first) for use in group) and first.array.flags.c_contiguous:
            others = {use.name: {"buffer": first.name} | use.access for use in group[1:]}
            if all(use.access == first.access for use in group):
                return {first.name: self._contents(first) | first.image | first.access} | others
            whole, start = self._add_union(group)
        else:
            whole, start = self._add_union(group)
        return {use.name: use.within(whole, start) for use in arguments}

    def _add_union(self, group: list["_Use"]) -> tuple[str, int]:
        start = min(use.start for use in group)
        data = np.zeros(max(use.end for use in group) - start, np.uint8)
        written = np.ones_like(data)
        for use in group:
            data[use.start - start : use.end - start] = use.buffer.data
            if use.buffer.written is not None:
                written[use.start - start : use.end - start] = use.buffer.written
        name = self._new_name(f"{group[0].name}_memory")
        self.buffers[name] = self._contents(_Use(name, Buffer(data, written=written), None))
        return name, start

    def _contents(self, use: "_Use") -> dict[str, Any]:
        if use.placed and use.placed.is_freed:
            return {"dtype": "uint8", "count": use.buffer.data.size}
        entry: dict[str, Any] = {"file": self._add_array(use.name, use.array)}
        undefined = np.zeros(0, bool) if use.buffer.written is None else use.buffer.written != 1
        if undefined.any() and undefined.all():
            entry["uninitialized"] = True
        elif undefined.any():
            mask = self._add_array(f"{use.name}.uninitialized", undefined)
            entry["uninitialized"] = {"file": mask}
        return entry

    def _add_array(self, name: str, array: Array) -> str:
        self.files[f"{name}.npy"] = npy_bytes(array)
        return f"{name}.npy"

    def _new_name(self, wish: str) -> str:
        stem = re.sub(r"\W+|^(?=\d)", "_", wish, flags=re.ASCII)[:200]
        names = itertools.chain([stem], (f"{stem}_{count}" for count in itertools.count(2)))
        self._names.add(name := next(each for each in names if each not in self._names))
        return name


class _Use(NamedTuple):
    """A buffer as one argument, or one allocation of the heap, has it."""

    name: str
    buffer: Buffer
    ctype: types.CType | None
    placed: HostAllocation | None = None

    @property
    def start(self) -> int:
        return self.buffer.data.ctypes.data

    @property
    def end(self) -> int:
        return self.start + self.buffer.data.size

    @property
    def array(self) -> Array:
        """As the kernel sees it."""
        data = self.buffer.data
        if layout := self.buffer.image:
            dtype = np.dtype(CHANNEL_TYPES[layout.channel_type].dtype)
            row = layout.pixels_per_row * layout.pixel_bytes
            shape = *layout.size[::-1], layout.pixel_bytes // dtype.itemsize
            strides = layout.rows_per_slice * row, row, layout.pixel_bytes, dtype.itemsize
            unused = 3 - len(KINDS[str(self.ctype)])
            return np.ndarray(shape[unused:], dtype, data.data, 0, strides[unused:])
        ctype = self.ctype
        element = types.element_of(ctype.pointee) if isinstance(ctype, types.PointerType) else None
        return data.view(element.dtype) if element and data.size % element.size == 0 else data

    @property
    def image(self) -> dict[str, Any]:
        layout = self.buffer.image
        return (
            {"image": {"order": layout.order, "channel_type": layout.channel_type}}
            if layout
            else {}
        )

    @property
    def access(self) -> dict[str, Any]:
        flags = {"readonly": self.buffer.is_readonly, "writeonly": self.buffer.is_writeonly}
        return {key: True for key, is_set in flags.items() if is_set}

    def is_like(self, other: "_Use") -> bool:
        mine, theirs = ((use.start, use.end, use.buffer.image) for use in (self, other))
        return mine == theirs and self.array.dtype == other.array.dtype

    def within(self, whole: str, start: int) -> dict[str, Any]:
        array = self.array
        place = {"within": whole, "offset": self.start - start}
        gaps = {} if array.flags.c_contiguous else {"strides": array.strides}
        form = {"dtype": array.dtype.name, "shape": array.shape}
        return place | form | gaps | self.image | self.access


def _sharing_bytes(uses: list[_Use]) -> list[list[_Use]]:
    """Groups that overlap among themselves, each in the order of `uses`."""
    groups: list[list[_Use]] = [[use] for use in uses if use.placed and use.placed.is_freed]
    end = 0
    for use in sorted(uses, key=lambda use: use.start):
        if not (use.placed and use.placed.is_freed):
            if use.start >= end:
                groups.append([])
            groups[-1].append(use)
            end = max(end, use.end)
    rank = {use.name: index for index, use in enumerate(uses)}
    ordered = [sorted(group, key=lambda use: rank[use.name]) for group in groups]
    return sorted(ordered, key=lambda group: rank[group[0].name])


def _placement(placed: HostAllocation) -> dict[str, Any]:
    symbol = placed.variable.symbol if placed.variable else None
    details = {"address": placed.address, "symbol": symbol, "freed": placed.is_freed}
    return {key: value for key, value in details.items() if value}


def _plain(argument: Argument, ctype: types.CType) -> dict[str, Any]:
    if isinstance(argument, LocalBuffer):
        return {"local_bytes": argument.size}
    if isinstance(argument, ir.Constant):
        return _constant(argument, ctype)
    return {"bytes": argument.data.tobytes().hex()}


def _file_name(source_name: str) -> str:
    """Text that came from no file has a name such as `<program 3>`."""
    if not source_name.startswith("<"):
        return source_name
    return re.sub(r"\W+", "_", source_name).strip("_") + ".cl"


def _constant(constant: ir.Constant, ctype: types.CType) -> dict[str, Any]:
    if isinstance(ctype, types.PointerType):
        return {"pointer": constant.bits[0]} if constant.bits[0] else {"null": True}
    element = types.element_of(ctype)
    if element is None:
        return {"sampler": vars(Sampler.from_bits(constant.bits[0]))}
    values = np.array(constant.bits, f"<u{element.size}").view(element.dtype)
    if not np.isfinite(values).all():  # JSON has no such numbers, and a NaN has a payload.
        return {"bytes": values.tobytes().ljust(ctype.size, b"\0").hex()}
    listed = values.tolist()
    return {"dtype": element.dtype, "value": listed if len(listed) > 1 else listed[0]}
