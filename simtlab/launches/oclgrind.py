"""Reads the .sim files of Oclgrind's `oclgrind-kernel`, and prints dumps as it does.

A file names a source and a kernel, gives three global and three local sizes, and then has for each
argument a header of tags, such as `<size=64 float dump>`, followed by any values.
"""

import re
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simtlab import ir
from simtlab.base.documents import MAX_DOCUMENT_BYTES
from simtlab.base.errors import LaunchError
from simtlab.base.pasted import LINE_NUMBERS_CAUSE, UNICODE_SPACES, has_line_numbers
from simtlab.base.text import printable, read_text
from simtlab.ir import types
from simtlab.launches.arguments import BufferUse, NamedBuffer
from simtlab.launches.building import Overrides, build
from simtlab.launches.contents import Contents, contents_of
from simtlab.launches.data_files import fits_in_memory
from simtlab.launches.document import Document, Node
from simtlab.launches.expectations import Expected
from simtlab.launches.file import Dump, LaunchPlan, Step
from simtlab.launches.numbers import Array, read_number
from simtlab.program import find_kernel
from simtlab.simulator.arguments import Local
from simtlab.simulator.machine.kinds import did_you_mean

_TYPES = {each.name: np.dtype(each.dtype) for each in (*types.INTEGERS, *types.FLOATS)}
_VALUED_TAGS = {"size": "BYTES", "fill": "VALUE", "range": "START:STEP:END"}
_BUFFER_TAGS = ("dump", "noinit", "null", "ro", "wo")
_TAGS = (*_VALUED_TAGS, *_BUFFER_TAGS, "hex", *_TYPES)
_EXCLUSIVE_TAGS = (("ro", "wo"), ("fill", "range", "noinit"), tuple(_TYPES))
_WORD = re.compile(rf"<[^<>]*>?|[^\s<{UNICODE_SPACES}]+")


def read_sim(path: Path, overrides: Overrides) -> LaunchPlan:
    words = _Words(path)
    if overrides.parameters:
        raise LaunchError(f"{path}: a .sim file has no parameters to set")
    source = _find_source(words)
    program = build(source, "", None, overrides, path.parent)
    name = words.take("the kernel's name")
    kernel = name.attempt(lambda: find_kernel(program, name.value))
    sizes = [
        _whole_number(words.take(f"three {which} sizes"))
        for which in ("global", "local")
        for _ in "xyz"
    ]
    buffers: dict[str, NamedBuffer] = {}
    dumps: list[Dump] = []
    args = {each.name: _argument(words, each, buffers, dumps) for each in kernel.parameters}
    if words.rest:
        extra = words.take("")
        raise extra.error(f"'{extra.value:.40}' is left over after the kernel's last argument")
    step = Step(str(path), program, kernel.name, sizes[:3], sizes[3:], args)
    return LaunchPlan(str(path), [step], buffers, Expected(), files=[source], dumps=dumps)


class _Words:
    """The words and headers of a file, each as a Node that knows its line."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            text = read_text(path, MAX_DOCUMENT_BYTES)
        except OSError as error:
            raise LaunchError(printable(f"{path}: cannot read: {error.strerror}")) from None
        lines = text.split("\n")
        self.may_be_numbered = has_line_numbers(lines, 1)
        self.rest: deque[tuple[str, Document]] = deque()
        for number, line in enumerate(lines, 1):
            place = Document(f"{path}:{number}", path.parent)
            self.rest.extend((word, place) for word in _WORD.findall(line.partition("#")[0]))

    def take(self, what: str, key: str = "") -> Node:
        if not self.rest:
            raise LaunchError(printable(f"{self._path}: the file ends before {what}"))
        return Node(*self.rest.popleft(), key)

    def take_values(self, key: str) -> list[Node]:
        values = []
        while self.rest and not self.rest[0][0].startswith("<"):
            values.append(self.take("", key))
        return values


def _find_source(words: _Words) -> Path:
    """Oclgrind looks in the current folder only. Beside the file comes first here."""
    name = words.take("the kernel's file")
    try:
        return name.path()
    except LaunchError:
        if words.may_be_numbered and not Path(name.value).is_file():
            raise name.error(LINE_NUMBERS_CAUSE) from None
        return Node(name.value, Document(name.place, Path())).path()


def _with(node: Node, value: object) -> Node:
    return Node(value, node.document, node.key)


def _whole_number(node: Node, least: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", node.value):
        raise node.error(f"expected a size, which is a whole number, not '{node.value:.40}'")
    return _with(node, int(node.value)).integer(least)


def _read_tags(header: Node) -> dict[str, str]:
    if not (header.value.startswith("<") and header.value.endswith(">")):
        raise header.error(f"expected a header such as <size=4>, not '{header.value:.40}'")
    tags = {}
    for word in header.value[1:-1].split():
        tag, _, value = word.partition("=")
        if tag not in _TAGS:
            hint = did_you_mean(tag, _TAGS) or f"; the tags are {', '.join(_TAGS)}"
            raise header.error(f"there is no tag '{tag:.40}'{hint}")
        if bool(value) != (tag in _VALUED_TAGS):
            form = f"{tag}={_VALUED_TAGS[tag]}" if tag in _VALUED_TAGS else tag
            raise header.error(f"write '{word:.40}' as {form}")
        tags[tag] = value
    for exclusive in _EXCLUSIVE_TAGS:
        if len(given := [tag for tag in exclusive if tag in tags]) > 1:
            raise header.error(f"has both '{given[0]}' and '{given[1]}'; keep one")
    return tags


def _argument(
    words: _Words, parameter: ir.Parameter, buffers: dict[str, NamedBuffer], dumps: list[Dump]
) -> object:
    name, ctype = parameter.name, parameter.ctype
    key = f"argument '{name}'"
    header = words.take(key, key)
    tags, values = _read_tags(header), words.take_values(key)
    space = ctype.space if isinstance(ctype, types.PointerType) else None
    if isinstance(ctype, types.OpaqueType):
        raise header.error(f"a .sim file cannot give a {ctype}; use a .toml launch file")
    is_buffer = space not in (None, types.AddressSpace.LOCAL)
    for tag in _BUFFER_TAGS:
        if tag in tags and not is_buffer:
            raise header.error(f"'{tag}' is only for a global or constant buffer")
    if "null" in tags:
        if len(tags) > 1 or values:
            raise header.error("'null' goes with no other tag, and with no values")
        return None
    if "size" not in tags:
        raise header.error("needs size=BYTES")
    size = _whole_number(_with(header, tags["size"]), least=0 if is_buffer else 1)
    if space is types.AddressSpace.LOCAL:
        return Local(size)
    if not fits_in_memory(size + sum(each.contents.nbytes for each in buffers.values())):
        raise header.error(f"{size:,} bytes do not fit in this computer's memory")
    contents = _contents(header, tags, values, _dtype(header, tags, ctype), size)
    if space is None:
        if size != ctype.size:
            raise header.error(f"a {ctype} has {ctype.size} bytes, but size={size}")
        return contents.make().tobytes()
    buffers[name] = NamedBuffer(
        contents, "ro" in tags, "noinit" not in tags, is_writeonly="wo" in tags
    )
    if "dump" in tags:
        dumps.append(Dump(name, "hex" in tags))
    return BufferUse(name)


def _dtype(header: Node, tags: Mapping[str, str], ctype: types.CType) -> np.dtype[Any]:
    for tag in tags:
        if tag in _TYPES:
            return _TYPES[tag]
    held = ctype.pointee if isinstance(ctype, types.PointerType) else ctype
    element = types.UCHAR if held == types.VOID else types.element_of(held)
    if element is None:
        raise header.error(f"the values of a {held} need a type tag, such as int or uchar")
    return np.dtype(element.dtype)


def _contents(
    header: Node, tags: Mapping[str, str], values: list[Node], dtype: np.dtype[Any], size: int
) -> Contents:
    count, remainder = divmod(size, dtype.itemsize)
    if remainder:
        raise header.error(f"size={size} is not a whole number of {dtype} values")
    is_hex = "hex" in tags
    wanted = 0 if {"fill", "range", "noinit"} & set(tags) else count
    if len(values) != wanted:
        raise header.error(f"this header needs {wanted:,} values after it, not {len(values):,}")
    if values:
        return contents_of(np.array([_value(each, dtype, is_hex) for each in values], dtype))
    if "range" in tags and count:
        return contents_of(_range(_with(header, tags["range"]), dtype, count, is_hex))
    return Contents(dtype, (count,), _value(_with(header, tags.get("fill", "0")), dtype, is_hex))


def _parse(node: Node, dtype: np.dtype[Any], is_hex: bool) -> float:
    try:
        return float(node.value) if dtype.kind == "f" else int(node.value, 16 if is_hex else 10)
    except ValueError:
        raise node.error(f"'{node.value:.40}' is no value of type {dtype}") from None


def _value(node: Node, dtype: np.dtype[Any], is_hex: bool) -> float:
    number = _parse(node, dtype, is_hex)
    span = 1 << 8 * dtype.itemsize
    # As in C, -1 is all ones in an unsigned type, and so is ff in a signed char.
    if dtype.kind == "u" and -span // 2 <= number < 0:
        number += span
    elif dtype.kind == "i" and is_hex and span // 2 <= number < span:
        number -= span
    return read_number(_with(node, number), dtype)


def _range(node: Node, dtype: np.dtype[Any], count: int, is_hex: bool) -> Array:
    parts = [_with(node, part) for part in node.value.split(":")]
    if len(parts) != 3:
        raise node.error(f"write 'range={node.value:.40}' as range=START:STEP:END")
    start, step, end = (_parse(part, dtype, is_hex) for part in parts)
    for number in (start, end, abs(step)):
        read_number(_with(node, number), dtype)
    steps = (end - start) / step if step else -1
    if not abs(steps + 1 - count) < 0.001:
        raise node.error(f"range={node.value:.60} does not make the {count:,} values of its size")
    if dtype.kind == "f":
        # Oclgrind adds the step again and again, rounding each time.
        with np.errstate(over="ignore"):
            return np.cumsum(np.insert(np.full(count - 1, step, dtype), 0, start), dtype=dtype)
    offsets = np.arange(count, dtype=np.uint64) * np.uint64(step % 2**64)
    return (offsets + np.uint64(start % 2**64)).astype(dtype)


def format_dumps(file: LaunchPlan, arrays: Mapping[str, Array]) -> str:
    lines = []
    for name, is_hex in file.dumps:
        array = arrays[name]
        if array.dtype.kind == "f":
            texts = [f"{value:g}" for value in array.tolist()]
        elif is_hex:
            unsigned = array.view(f"u{array.itemsize}").tolist()
            texts = [f"0x{value:0{2 * array.itemsize}x}" for value in unsigned]
        else:
            texts = list(map(str, array.tolist()))
        lines += ["", f"Argument '{name}': {array.nbytes} bytes"]
        lines += [f"  {name}[{index}] = {text}" for index, text in enumerate(texts)]
    return "\n".join(lines) + "\n"
