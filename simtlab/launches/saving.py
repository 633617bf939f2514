"""Writes a launch as a launch file, with its sources and data, to be run elsewhere."""

import hashlib
import itertools
import json
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.base.files import write_atomically
from simtlab.frontend.opencl.options import parse_options
from simtlab.ir import types
from simtlab.launches.building import quote
from simtlab.launches.data_files import npy_bytes
from simtlab.launches.numbers import Array
from simtlab.launches.reader import FORMAT
from simtlab.simulator.images import Image, Sampler
from simtlab.simulator.launch import Argument, Buffer, Launch, LocalBuffer
from simtlab.simulator.machine import Machine, load_machine, machine_names

_DIGESTS = ".sha256"  # What was saved in a folder, as `sha256sum` lists it
_OVERLAP_NOTE = "Some of its buffers overlapped in the host program; here they are apart."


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


def capture(launch: Launch, images: Mapping[str, Image] | None = None, about: str = "") -> Capture:
    """Of a launch that has not yet run. `images` are by parameter name."""
    kernel, ndrange = launch.kernel, launch.ndrange
    writer = _Writer()
    source, options = writer.add_sources(launch)
    args = [
        {"name": parameter.name} | writer.argument(parameter, argument, images or {})
        for parameter, argument in zip(kernel.parameters, launch.arguments, strict=True)
    ]
    data = {
        "format": FORMAT,
        "about": f"{about} {_OVERLAP_NOTE * writer.has_overlaps()}".strip(),
        "source": _literal(source),
        "options": _literal(options),
        "machine": _machine(launch.machine),
        "kernel": kernel.name,
        "global": ndrange.global_size[: ndrange.dimensions],
        "local": ndrange.local_size[: ndrange.dimensions],
        "offset": ndrange.offset[: ndrange.dimensions],
        "max_steps": launch.max_steps,
    }
    head = "".join(f" {json.dumps(key)}: {json.dumps(value)},\n" for key, value in data.items())
    rows = ",\n".join(f"  {json.dumps(each)}" for each in args)
    name = f"{safe_name(kernel.name)}.json"
    writer.files[name] = f'{{\n{head} "args": [\n{rows}\n ]\n}}\n'.encode()
    return Capture(name, writer.files)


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
        self._buffers: dict[tuple[int, int], str] = {}  # Names, by address and size

    def add_sources(self, launch: Launch) -> tuple[str, str]:
        """Keep the files' places relative to each other, so that each #include finds its file.

        Returns the source to compile and the options, whose -I paths now lead to the copies.
        """
        units = [recipe.file for recipe in launch.recipes]
        options = " ".join(dict.fromkeys(recipe.options for recipe in launch.recipes))
        places = {
            name: Path(os.path.abspath(_file_name(name)))  # noqa: PTH100
            for name in launch.sources
            if name in units or not name.startswith("<")
        }
        folders = [Path(os.path.abspath(p)) for p in parse_options(options).include_paths]  # noqa: PTH100
        used = [f for f in folders if any(path.is_relative_to(f) for path in places.values())]
        root = os.path.commonpath([*used, *(path.parent for path in places.values())])
        for name, path in places.items():
            self.files[str(path.relative_to(root))] = launch.sources[name].encode(errors="replace")
        includes = [quote(f"-I{folder.relative_to(root)}") for folder in used]
        mains = [str(places[unit].relative_to(root)) for unit in units]
        if len(mains) > 1:
            self.files["linked.cl"] = "".join(f'#include "{main}"\n' for main in mains).encode()
        return "linked.cl" if len(mains) > 1 else mains[0], " ".join([*includes, options]).strip()

    def argument(
        self, parameter: ir.Parameter, argument: Argument, images: Mapping[str, Image]
    ) -> dict[str, Any]:
        name, ctype = parameter.name, parameter.ctype
        if name in images:
            image = images[name]
            layout = {"order": image.order, "channel_type": image.channel_type}
            return {"file": self._add_array(name, image.pixels), "image": layout}
        if isinstance(argument, LocalBuffer):
            return {"local_bytes": argument.size}
        if isinstance(argument, ir.Constant):
            return _constant(argument, ctype)
        if isinstance(ctype, types.PointerType):
            return self._buffer(name, argument, ctype.pointee)
        return {"bytes": argument.data.tobytes().hex()}

    def _buffer(self, name: str, buffer: Buffer, pointee: types.CType) -> dict[str, Any]:
        entry: dict[str, Any] = {"readonly": True} if buffer.is_readonly else {}
        first_name = self._buffers.setdefault((buffer.data.ctypes.data, buffer.data.size), name)
        if first_name != name:
            return {"buffer": first_name} | entry
        element = types.element_of(pointee)
        is_typed = element and buffer.data.size % element.size == 0
        array = buffer.data.view(element.dtype) if element and is_typed else buffer.data
        entry["file"] = self._add_array(name, array)
        if buffer.written is not None and not buffer.written.any():
            entry["uninitialized"] = True
        elif buffer.written is not None and not buffer.written.all():
            mask = self._add_array(f"{name}.uninitialized", buffer.written == 0)
            entry["uninitialized"] = {"file": mask}
        return entry

    def _add_array(self, name: str, array: Array) -> str:
        self.files[f"{name}.npy"] = npy_bytes(array)
        return f"{name}.npy"

    def has_overlaps(self) -> bool:
        pairs = itertools.pairwise(sorted(self._buffers))
        return any(start + size > next_start for (start, size), (next_start, _) in pairs)


def _file_name(source_name: str) -> str:
    """Text that came from no file has a name such as `<program 3>`."""
    if not source_name.startswith("<"):
        return source_name
    return re.sub(r"\W+", "_", source_name).strip("_") + ".cl"


def _constant(constant: ir.Constant, ctype: types.CType) -> dict[str, Any]:
    if isinstance(ctype, types.PointerType):
        return {"null": True}
    element = types.element_of(ctype)
    if element is None:
        return {"sampler": vars(Sampler.from_bits(constant.bits[0]))}
    values = np.array(constant.bits, f"<u{element.size}").view(element.dtype)
    if not np.isfinite(values).all():  # JSON has no such numbers, and a NaN has a payload.
        return {"bytes": values.tobytes().ljust(ctype.size, b"\0").hex()}
    listed = values.tolist()
    return {"dtype": element.dtype, "value": listed if len(listed) > 1 else listed[0]}
