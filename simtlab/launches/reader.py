"""Reads a launch file, in TOML or JSON."""

import graphlib
import numbers
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from simtlab.base.documents import read_json, read_toml
from simtlab.base.errors import LaunchError
from simtlab.base.files import FilePath
from simtlab.base.text import printable
from simtlab.examples import find_example
from simtlab.launches.arguments import (
    BUFFER_KEYS,
    NamedBuffer,
    read_arguments,
    read_buffer,
    read_symbols,
)
from simtlab.launches.building import NO_OVERRIDES, Overrides, build, link, macros_in
from simtlab.launches.data_files import fits_in_memory
from simtlab.launches.document import Document, Node
from simtlab.launches.expectations import read_expected
from simtlab.launches.file import LaunchPlan, Step
from simtlab.program import DEFAULT_MAX_STEPS, CompiledProgram, find_kernel, sizes_of_grid
from simtlab.simulator.machine import Machine, configure_machine, load_machine, machine_names
from simtlab.simulator.machine.kinds import did_you_mean

FORMAT = 1

# In a file of several launches, these may stand at the top as defaults.
_SHARED_KEYS = (
    "source",
    "link",
    "options",
    "kernel",
    "global",
    "local",
    "offset",
    "grid",
    "block",
    "shared_bytes",
    "max_steps",
)
_LAUNCH_KEYS = (*_SHARED_KEYS, "about", "args")
KEYS = (
    *_LAUNCH_KEYS,
    "format",
    "machine",
    "parameters",
    "buffers",
    "symbols",
    "launches",
    "expect",
)
# How `simtlab exec --capture` has always begun its `about`
_CAPTURE = re.compile(r"Launch [0-9]+ of a host program\.")


def find_launch(target: FilePath) -> Path:
    """The path itself, or for a bare name that of the bundled example."""
    if not isinstance(target, str | os.PathLike):
        raise LaunchError(f"a launch file is given by its path, not as {type(target).__name__}")
    name = os.fspath(target)
    # Not by what exists: a folder has an example's name after `examples --copy NAME NAME`.
    if "." not in name and os.sep not in name:
        return find_example(name, "launch file or example")
    if os.path.isdir(name):  # noqa: PTH112 (Path's method raises for a name that is too long)
        raise LaunchError(f"{name} is a folder; name a launch file in it")
    return Path(name)


def read_launch(path: Path, overrides: Overrides = NO_OVERRIDES) -> LaunchPlan:
    match path.suffix.lower():
        case ".toml":
            data = read_toml(path)
        case ".json":
            data = read_json(path)
        case ".sim":
            from simtlab.launches.oclgrind import read_sim

            return read_sim(path, overrides)
        case _:
            raise LaunchError(printable(f"{path}: a launch file ends in .toml, .json or .sim"))
    return launch_from_data(data, path.parent, overrides, str(path))


def launch_from_data(
    data: Mapping[str, Any],
    folder: Path,
    overrides: Overrides = NO_OVERRIDES,
    name: str = "launch",
) -> LaunchPlan:
    """A launch file from what it would hold. The files that it names are in `folder`."""
    document = Document(name, folder)
    root = Node(data, document)
    if not root.table():
        raise root.error("the file is empty; `simtlab examples --copy` gives one to start from")
    _check_format(root)
    root.allow(KEYS, "a launch file")
    document.is_capture = bool(_CAPTURE.match(root.get("about", "").text()))
    _read_parameters(root.get("parameters", {}), overrides)
    buffers: dict[str, NamedBuffer] = {}
    for key in root.get("buffers", {}).table():
        _check_name(root["buffers"], key)
        root["buffers"][key].allow(BUFFER_KEYS, "a buffer")
        buffers[key] = read_buffer(root["buffers"][key], key, buffers)
    reader = _StepReader(root, overrides, buffers)
    steps = [reader.read(node) for node in _launch_nodes(root)]
    if "symbols" in root:
        if len({step.program for step in steps}) > 1:
            raise root["symbols"].error(
                "needs all launches to have one source and one set of options"
            )
        read_symbols(root["symbols"], steps[0].program.module, buffers)
    if not fits_in_memory(sum(buffer.contents.nbytes for buffer in buffers.values())):
        raise root.error("the buffers together do not fit in this computer's memory")
    expected = read_expected(root.get("expect", {}), buffers)
    return LaunchPlan(
        name,
        steps,
        buffers,
        expected if overrides.text is None else expected.on_any_lines(),
        about=root.get("about", "").text(),
        parameters=document.parameters,
        files=document.files,
    )


def _check_format(root: Node) -> None:
    version = root.get("format", FORMAT)
    if version.integer(least=1) != FORMAT:
        raise version.error(f"this simtlab reads format {FORMAT}, not {version.value}; upgrade it")


def _check_name(table: Node, name: str) -> None:
    if not name.isidentifier():
        raise table.error(f"a name has only letters, digits and _, unlike '{name}'")


def _read_parameters(node: Node, overrides: Overrides) -> None:
    declared, document = node.table(), node.document
    for name in overrides.parameters:
        if name not in declared:
            known = f"; it has {', '.join(declared)}" if declared else "; it has none"
            hint = did_you_mean(str(name), declared) or known
            raise Node(None, document).error(f"there is no parameter '{name}' to set{hint}")
    # A macro and a parameter of one name are one knob, or -D TILE=8 would leave the sizes behind.
    changed = {**macros_in(overrides.options), **overrides.parameters}
    values = {name: changed.get(name, value) for name, value in declared.items()}
    for name in _in_order_of_need(node, values):
        _check_name(node, name)
        value = values[name]
        if isinstance(value, numbers.Real) and not isinstance(value, bool):  # numpy's numbers too
            value = int(value) if isinstance(value, numbers.Integral) else float(value)
        document.parameters[name] = Node(value, document, node[name].key).number()


def _in_order_of_need(node: Node, values: Mapping[str, object]) -> list[str]:
    """Each parameter after those that it uses, since tools reorder the keys of a table."""
    uses = {
        name: [word for word in re.findall(r"\w+", value) if word in values]
        if isinstance(value, str)
        else []
        for name, value in values.items()
    }
    try:
        return list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        raise node.error(f"these depend on each other: {', '.join(error.args[1][1:])}") from None


def _launch_nodes(root: Node) -> list[Node]:
    if "launches" not in root:
        return [root]
    if "args" in root:
        raise root["args"].error("with 'launches', each launch has its own")
    nodes = root["launches"].items()
    if not nodes:
        raise root["launches"].error("needs at least one launch")
    for node in nodes:
        node.allow(_LAUNCH_KEYS, "a launch")
    return nodes


def _read_machine(node: Node) -> Machine:
    if not isinstance(node.value, Mapping):
        is_bundled = "." not in node.text() and "/" not in node.text()
        return (
            node.attempt(lambda: load_machine(node.value))
            if is_bundled
            else load_machine(node.path())
        )
    if "format" in node:  # A whole profile
        return node.attempt(lambda: load_machine(node.value))
    if "base" not in node:
        raise node.error(f"needs a 'base' to change: a file, or {', '.join(machine_names())}")
    base = _read_machine(node["base"])
    changes = {
        key: node[key].template() if isinstance(value, str) else value
        for key, value in node.table().items()
        if key != "base"
    }
    return node.attempt(lambda: configure_machine(base, changes))


def _sizes(node: Node, least: int = 1) -> list[int]:
    return [each.integer(least) for each in node.one_or_more()]


def _read_sizes(
    launch: Node, owner: Callable[[str], Node]
) -> tuple[Sequence[int], Sequence[int] | None]:
    """The global and local sizes, which may be given in CUDA's terms."""
    given = {key for key in ("global", "local", "grid", "block") if owner(key).optional(key)}
    if given & {"grid", "block"} and given & {"global", "local"}:
        raise launch.error("give either 'global' and 'local', or 'grid' and 'block'")
    if given & {"grid", "block"}:
        grid, block = (_sizes(owner(key)[key]) for key in ("grid", "block"))
        return launch.attempt(lambda: sizes_of_grid(grid, block))
    local_size = _sizes(owner("local")["local"]) if "local" in given else None
    return _sizes(owner("global")["global"]), local_size


class _StepReader:
    def __init__(self, root: Node, overrides: Overrides, buffers: dict[str, NamedBuffer]) -> None:
        self._root = root
        self._overrides = overrides
        self._buffers = buffers
        self._programs: dict[tuple[tuple[Path, str], ...], CompiledProgram] = {}
        named = root.optional("machine")
        self._machine = _read_machine(named) if named else None

    def read(self, launch: Node) -> Step:
        def owner(key: str) -> Node:
            return self._root if key in self._root and key not in launch else launch

        options = owner("options").get("options", "").template()
        units = [(owner("source")["source"].path(), options)]
        for node in owner("link").get("link", []).items():
            node.allow(("source", "options"), "a source to link")
            units.append((node["source"].path(), node.get("options", "").template()))
        program = self._program(tuple(units))
        name = owner("kernel")["kernel"]
        kernel = name.attempt(lambda: find_kernel(program, name.value))
        global_size, local_size = _read_sizes(launch, owner)
        offset = owner("offset").optional("offset")
        limit = owner("max_steps").get("max_steps", DEFAULT_MAX_STEPS)
        return Step(
            launch.place,
            program,
            kernel.name,
            global_size,
            local_size,
            read_arguments(launch.get("args", []), kernel, self._buffers),
            _sizes(offset, least=0) if offset else None,
            None if limit.value in (None, "none") else limit.integer(least=1),
            options,
            owner("shared_bytes").get("shared_bytes", 0).integer(),
        )

    def _program(self, units: tuple[tuple[Path, str], ...]) -> CompiledProgram:
        if units not in self._programs:
            setting = self._machine, self._overrides, self._root.document.folder
            (source, options), *others = units
            program = link(units, *setting) if others else build(source, options, *setting)
            self._programs[units] = program
            self._machine = self._machine or program.machine  # All launches share one.
        return self._programs[units]
