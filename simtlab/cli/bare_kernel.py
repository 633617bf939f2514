"""A launch of a kernel's own file, described by --kernel, its sizes and --arg."""

import argparse
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.ir import types
from simtlab.launches.arguments import NamedBuffer, read_arguments
from simtlab.launches.building import Overrides, build, macros_in
from simtlab.launches.document import Document, Node
from simtlab.launches.expectations import Expected
from simtlab.launches.file import LaunchPlan, Step
from simtlab.program import CompiledProgram, find_kernel, sizes_of_grid

_NEW_BUFFERS: dict[str, dict[str, Any]] = {
    "zeros": {},
    "iota": {"fill": "iota"},
    "random": {"fill": "random"},
    "uninitialized": {"uninitialized": True},
}

_NO_KERNEL = "has no kernel; if it has a template, name an instance, as in --kernel 'sum<float>'"


def launch_from_flags(path: Path, flags: argparse.Namespace, overrides: Overrides) -> LaunchPlan:
    program = build(path, "", None, overrides, Path())
    kernel = _choose_kernel(program, flags.kernel, path)
    is_grid = flags.grid is not None or flags.block is not None
    if is_grid and (getattr(flags, "global") or flags.local or not (flags.grid and flags.block)):
        raise LaunchError("give either --global and --local, or both --grid and --block")
    if getattr(flags, "global") is None and not is_grid:
        size = "--grid BLOCKS --block THREADS" if kernel.language == "cuda" else "--global SIZE"
        needs = "".join(f" --arg {each.name}={_form(each.ctype)}" for each in kernel.parameters)
        raise LaunchError(f"{path}: to launch kernel '{kernel.name}', add {size}{needs}")
    document = Document(str(path), Path())
    for name, value in macros_in(overrides.options).items():
        with suppress(LaunchError):  # Only a macro that is a number can be used in a size.
            document.parameters[name] = Node(value, document).number()
    for name, given in overrides.parameters.items():
        document.parameters[name] = Node(given, document, f"--param {name}").number()

    def sizes(flag: str, least: int = 1) -> list[int]:
        parts = (getattr(flags, flag) or "").strip("()[] ").split(",")
        return [Node(part, document, f"--{flag}").integer(least) for part in parts if part]

    ctypes = {parameter.name: parameter.ctype for parameter in kernel.parameters}
    listed = [
        {"name": name} | _entry(Node(text, document, f"--arg {name}"), ctypes.get(name))
        for name, text in flags.arg or ()
    ]
    buffers: dict[str, NamedBuffer] = {}
    args = read_arguments(Node(listed, document, "--arg"), kernel, buffers)
    whole, group = (
        sizes_of_grid(sizes("grid"), sizes("block"))
        if is_grid
        else (sizes("global"), sizes("local"))
    )
    shared_bytes = Node(flags.shared_bytes or 0, document, "--shared-bytes").integer()
    offset = sizes("offset", least=0) or None
    step = Step(
        str(path),
        program,
        kernel.name,
        whole,
        group or None,
        args,
        offset,
        shared_bytes=shared_bytes,
    )
    return LaunchPlan(str(path), [step], buffers, Expected(), files=document.files)


def _choose_kernel(program: CompiledProgram, name: str | None, path: Path) -> ir.Kernel:
    if name is None and len(program.kernels) != 1:
        choices = f"choose one with --kernel: {', '.join(program.kernels)}"
        cause = f"has several kernels; {choices}" if program.kernels else _NO_KERNEL
        raise LaunchError(f"{path} {cause}")
    return find_kernel(program, name or program.kernels[0])


def _form(ctype: types.CType) -> str:
    match ctype:
        case types.PointerType(space=types.AddressSpace.LOCAL):
            return "local:BYTES"
        case types.PointerType():
            return "zeros:COUNT"
        case types.OpaqueType(is_image=True):
            return "@PIXELS.npy"
        case types.OpaqueType():
            return "'{sampler={filter=\"linear\"}}'"
        case types.StructType():
            return "'{value={MEMBER=NUMBER}}'"
    return ",".join(["NUMBER"] * types.width_of(ctype))


def _entry(node: Node, ctype: types.CType | None) -> dict[str, Any]:
    """The argument as a launch file would give it."""
    text = node.text()
    if ctype is None:  # The reader refuses the name.
        return {}
    if text.startswith("{"):
        return _inline_table(node)
    if text.startswith("@"):
        return _file(text[1:], ctype)
    word, colon, rest = text.partition(":")
    match ctype:
        case types.PointerType(space=types.AddressSpace.LOCAL) if word == "local":
            return {"local_bytes": rest}
        case types.PointerType(space=types.AddressSpace.LOCAL):
            pass
        case types.PointerType() if text == "null":
            return {"null": True}
        case types.PointerType(pointee) if colon and word in _NEW_BUFFERS:
            dtype, per_element = _element(pointee)
            count = Node(rest, node.document, node.key).integer(least=1) * per_element
            return {"dtype": dtype, "count": count, **_NEW_BUFFERS[word]}
        case types.PointerType(pointee) if "," in text:
            return {"dtype": _element(pointee)[0], "data": _numbers(text)}
        case types.ScalarType() if "," not in text:
            return {"value": _numbers(text)[0]}
        case types.VectorType():
            return {"value": _numbers(text)}
    is_buffer = _form(ctype) == "zeros:COUNT"
    raise node.must_be(f"{'@FILE.npy or ' * is_buffer}{_form(ctype)} for a {ctype}")


def _numbers(text: str) -> list[str]:
    """Formulas, without the suffixes that C allows, as in 0.5f."""
    parts = (part.strip() for part in text.strip("[]").split(","))
    return [re.sub(r"^([-+]?[\d.]+(?:[eE][-+]?\d+)?)[fFuUlL]+$", r"\1", p) for p in parts if p]


def _element(pointee: types.CType) -> tuple[str, int]:
    """The dtype of a buffer of `pointee`, and how many of that make one."""
    inner = pointee
    while isinstance(inner, types.ArrayType):
        inner = inner.element
    scalar = types.element_of(inner) or types.UCHAR
    return scalar.dtype, pointee.size // scalar.size


def _file(name: str, ctype: types.CType) -> dict[str, Any]:
    path = Path(name).expanduser()  # A shell leaves a ~ alone after the @.
    entry = {"file": str(path).replace("${", "$${")}
    if isinstance(ctype, types.PointerType) and path.suffix.lower() not in (".npy", ".npz"):
        entry["dtype"] = _element(ctype.pointee)[0]
    return entry


def _inline_table(node: Node) -> dict[str, Any]:
    import tomllib

    try:
        return dict(tomllib.loads(f"entry = {node.text()}")["entry"])
    except (ValueError, RecursionError):
        raise node.must_be("a TOML table, as in '{value={x=1, y=2}}'") from None
