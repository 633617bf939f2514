"""The arguments of a launch file, and the named buffers that they share."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.ir import types
from simtlab.launches import contents
from simtlab.launches.contents import Contents, read_contents
from simtlab.launches.data_files import is_raw, read_data_file
from simtlab.launches.document import Node
from simtlab.launches.numbers import Array, read_array, read_dtype, read_number
from simtlab.simulator.arguments import Bytes, Local, needed_dtype
from simtlab.simulator.machine.kinds import did_you_mean
from simtlab.simulator.symbols import program_variables
from simtlab.simulator.variables import assign, find_variable

_ACCESS_KEYS = ("readonly", "writeonly")
_PLACE_KEYS = ("within", "offset", "strides", "address", "symbol", "freed")
BUFFER_KEYS = (*contents.KEYS, "uninitialized", "bytes", "image", *_ACCESS_KEYS, *_PLACE_KEYS)
# Each form of argument that is not a new buffer, with the other keys that it may have
_FORMS = {
    "value": ("dtype",),
    "local_bytes": (),
    "buffer": (*_ACCESS_KEYS, "bytes"),
    "pointer": (),
    "null": (),
    "bytes": (),
    "sampler": (),
}
_ADDRESS_LIMIT = 1 << 47
_ARGUMENT_KEYS = ("name", *_FORMS, *BUFFER_KEYS)


class Within(NamedTuple):
    """Where a buffer lies in another, whose bytes it shares."""

    whole: str
    offset: int
    strides: tuple[int, ...] | None


class Placement(NamedTuple):
    """How pointers that are plain numbers reach a buffer."""

    address: int
    symbol: str  # Of the program-scope variable that it is, if any
    is_freed: bool


class NamedBuffer(NamedTuple):
    contents: Contents
    is_readonly: bool = False
    written: Array | bool = True  # For all bytes, or for each
    image: tuple[str | None, str | None] | None = None  # Its channel order and type
    is_writeonly: bool = False
    within: Within | None = None
    placement: Placement | None = None
    is_bytes: bool = False  # It may go to a pointer of any type.


class BufferUse(NamedTuple):
    """An argument that is one of the file's buffers."""

    name: str
    is_readonly: bool = False
    is_writeonly: bool = False


def read_buffer(node: Node, name: str, earlier: Mapping[str, NamedBuffer]) -> NamedBuffer:
    content = read_contents(node, name)
    image = None
    if "image" in node:
        node["image"].allow(["order", "channel_type"], "an image")
        order, channel_type = (node["image"].optional(key) for key in ("order", "channel_type"))
        image = order.text() if order else None, channel_type.text() if channel_type else None
    is_readonly, is_writeonly = (node.get(key, False).flag() for key in _ACCESS_KEYS)
    places = _within(node, content, earlier), _placement(node, content, earlier)
    is_bytes = node.get("bytes", False).flag() or ("file" in node and is_raw(node["file"].path()))
    written = _written(node, content)
    return NamedBuffer(content, is_readonly, written, image, is_writeonly, *places, is_bytes)


def read_symbols(listed: Node, module: ir.Module, buffers: dict[str, NamedBuffer]) -> None:
    """Each of these variables of the program becomes a buffer of its name."""
    for name in listed.table():
        node = listed[name]
        node.allow((*contents.KEYS, "bytes"), "a symbol")
        if name in buffers:
            raise node.error(f"there is already a buffer '{name}'")
        given = read_buffer(node, name, buffers)
        symbol, variable = node.attempt(partial(find_variable, program_variables(module), name))
        array = given.contents.make()
        node.attempt(partial(assign, variable, Bytes(array) if given.is_bytes else array))
        whole = variable.buffer.data
        if whole.size != array.nbytes:
            array = whole if whole.size % array.itemsize else whole.view(array.dtype)
        placement = Placement(variable.address, symbol, False)
        buffers[name] = given._replace(contents=contents.contents_of(array), placement=placement)


def _within(node: Node, content: Contents, earlier: Mapping[str, NamedBuffer]) -> Within | None:
    if "within" not in node:
        _refuse(node, ("offset", "strides"), "goes only with 'within'")
        return None
    _refuse(node, ("file", "data", "fill", "uninitialized", "address"), "does not go with 'within'")
    whole, offset = node["within"].text(), node.get("offset", 0).integer(least=0)
    if whole not in earlier or earlier[whole].within:
        raise node["within"].must_be("an earlier buffer that has bytes of its own")
    strides, span = None, content.nbytes
    if "strides" in node:
        strides = tuple(each.integer(least=1) for each in node["strides"].items())
        if len(strides) != len(content.shape) or "image" not in node:
            raise node["strides"].error("is for an image, and has one number for each of its sizes")
        steps = zip(content.shape, strides, strict=True)
        span = content.dtype.itemsize + sum((size - 1) * stride for size, stride in steps)
    if offset + span > (room := earlier[whole].contents.nbytes):
        raise node.error(f"ends at byte {offset + span:,} of '{whole}', which has {room:,}")
    return Within(whole, offset, strides)


def _placement(
    node: Node, content: Contents, earlier: Mapping[str, NamedBuffer]
) -> Placement | None:
    if "address" not in node:
        _refuse(node, ("symbol", "freed"), "goes only with 'address'")
        return None
    address = node["address"].integer(least=1)
    if address + content.nbytes >= _ADDRESS_LIMIT:
        raise node["address"].must_be(f"below {_ADDRESS_LIMIT:#x}")
    for name, other in earlier.items():
        start = other.placement and other.placement.address
        if start and start - content.nbytes <= address <= start + other.contents.nbytes:
            raise node["address"].error(f"leaves no gap between this buffer and '{name}'")
    return Placement(address, node.get("symbol", "").text(), node.get("freed", False).flag())


def _refuse(node: Node, keys: Iterable[str], cause: str) -> None:
    for key in keys:
        if key in node:
            raise node[key].error(cause)


def _written(node: Node, content: Contents) -> Array | bool:
    marks = node.get("uninitialized", False)
    if not isinstance(marks.value, Mapping):
        return not marks.flag()
    marks.allow(["file", "key"], "a mask")
    unwritten = read_data_file(marks, None, None).reshape(-1)
    if unwritten.nbytes != content.nbytes or unwritten.itemsize != 1:
        raise marks.error(f"must have one byte for each of the buffer's {content.nbytes:,}")
    return np.asarray(unwritten.view(np.uint8) == 0)


def read_arguments(
    listed: Node, kernel: ir.Kernel, buffers: dict[str, NamedBuffer]
) -> dict[str, object]:
    """For each parameter, what Program.run takes or a BufferUse. New buffers join `buffers`."""
    ctypes = {parameter.name: parameter.ctype for parameter in kernel.parameters}
    takes = f"kernel '{kernel.name}' takes ({', '.join(ctypes)})"
    args: dict[str, object] = {}
    for node in listed.items():
        node.allow(_ARGUMENT_KEYS, "an argument")
        name = node["name"].text()
        if name not in ctypes:
            raise node.error(f"{takes}, and has no '{name}'{did_you_mean(name, ctypes)}")
        if name in args:
            raise node.error(f"argument '{name}' is given twice")
        named = Node(node.value, node.document, f"{listed.key}[{name}]")
        args[name] = argument = _read_argument(named, ctypes[name], buffers)
        if isinstance(argument, BufferUse):
            _check_element_type(named, ctypes[name], buffers[argument.name])
    if missing := [name for name in ctypes if name not in args]:
        raise listed.error(f"{takes}, but got no argument for {', '.join(missing)}")
    return args


def _read_argument(node: Node, ctype: types.CType, buffers: dict[str, NamedBuffer]) -> object:
    name = node["name"].text()
    # `bytes` is a buffer's flag, or else the text of a value.
    keys = set(node.table()) - (
        {"bytes"} if isinstance(node.get("bytes", "").value, bool) else set()
    )
    form = next((key for key in _FORMS if key in keys), None)
    if form is None and keys - {"name", *_ACCESS_KEYS}:
        return _new_buffer(node, name, ctype, buffers)
    for key in node.table():
        if form and key not in ("name", form, *_FORMS[form]):
            raise node.error(f"'{key}' does not go with '{form}'; keep one")
    _check_form(node, form or "buffer", ctype)
    match form:
        case "value":
            return _value(node, ctype)
        case "local_bytes":
            return Local(node[form].integer(least=1))
        case "null":
            if not node[form].flag():
                raise node[form].must_be("true")
            return None
        case "pointer":
            return ir.Constant.of(ir.PTR, node[form].integer(least=0) % (1 << 64))
        case "bytes":
            return _bytes(node[form])
        case "sampler":
            return _sampler(node[form])
    return _use(node, name, buffers)


def _check_form(node: Node, form: str, ctype: types.CType) -> None:
    """Say in the file's own terms what the parameter takes."""
    match ctype:
        case types.PointerType(space=types.AddressSpace.LOCAL):
            forms, needs = ["local_bytes"], "'local_bytes'"
        case types.PointerType():
            forms = ["buffer", "null", "pointer"]
            needs = "a buffer: 'file', or 'dtype' and 'count' or 'data'"
            if "value" in node and node["value"].value is None:
                return
        case types.OpaqueType(is_image=True):
            forms, needs = ["buffer"], "a buffer of pixels"
        case types.OpaqueType():
            forms, needs = ["sampler"], "a 'sampler'"
        case _:
            forms, needs = ["value", "bytes"], "a 'value'"
    if form not in forms:
        raise node.error(f"parameter '{node['name'].value}' is a {ctype}, so it needs {needs}")


def _check_element_type(node: Node, ctype: types.CType, buffer: NamedBuffer) -> None:
    """Numbers of another type would be garbage to the kernel, and no check could tell."""
    is_bytes = buffer.is_bytes or node.get("bytes", False).flag() or node.document.is_capture
    if is_bytes or not isinstance(ctype, types.PointerType):
        return
    dtype = buffer.contents.dtype
    if needed := needed_dtype(dtype, ctype.pointee):
        convert = (
            f"save the array with .astype(np.{needed})"
            if "file" in node
            else f"make its dtype {needed}"
        )
        as_bytes = "add bytes = true"
        if node.key.startswith("--arg") and "file" in node:
            as_bytes = (
                f"""write '{node["name"].value}={{file="{node["file"].value}", bytes=true}}'"""
            )
        raise node.error(
            f"the buffer holds {dtype.name}, but a {ctype} needs {needed}; "
            f"{convert}, or {as_bytes} if you mean its bytes"
        )


def _new_buffer(
    node: Node, name: str, ctype: types.CType, buffers: dict[str, NamedBuffer]
) -> BufferUse:
    _check_form(node, "buffer", ctype)
    if name in buffers:
        raise node.error(
            f"there is already a buffer '{name}'. To pass it again, give only the name; "
            "for a second one, define it in 'buffers' under another name"
        )
    buffers[name] = read_buffer(node, name, buffers)
    return BufferUse(name)


def _use(node: Node, name: str, buffers: Mapping[str, NamedBuffer]) -> BufferUse:
    used = node.get("buffer", name).text()
    if used not in buffers:
        hint = did_you_mean(used, buffers) or "; give it a 'file', or a 'dtype' and a 'count'"
        raise node.error(f"there is no buffer '{used}'{hint}")
    return BufferUse(used, *(node.get(key, False).flag() for key in _ACCESS_KEYS))


def _value(node: Node, ctype: types.CType) -> object:
    value = node["value"]
    if isinstance(ctype, types.PointerType):
        return None
    if "dtype" in node and not isinstance(ctype, types.StructType):
        # The number is rounded to its stated type first, as a host program's variable would be.
        dtype = read_dtype(node["dtype"])
        is_list = isinstance(value.value, list | tuple)
        typed = read_array(value, dtype) if is_list else dtype.type(read_number(value, dtype))
        value = Node(typed.tolist(), value.document, value.key)
    return _pack(value, ctype)


def _pack(node: Node, ctype: types.CType) -> bytes:
    """A number, vector, array or struct, laid out as the kernel has it."""
    match ctype:
        case types.ScalarType():
            dtype = np.dtype(ctype.dtype)
            return np.array(read_number(node, dtype), dtype).tobytes()
        case types.VectorType(element, length) | types.ArrayType(element, length):
            if not isinstance(node.value, list | tuple) or len(node.value) != length:
                raise node.error(f"must be a list of {length} values, for a {ctype}")
            return b"".join(_pack(each, element) for each in node.items()).ljust(ctype.size, b"\0")
        case types.StructType():
            return _pack_struct(node, ctype)
    raise node.error(f"a {ctype} cannot be given a value; give the whole argument as 'bytes'")


def _pack_struct(node: Node, struct: types.StructType) -> bytes:
    members = {member.name: member for member in struct.members or ()}
    node.allow(members, str(struct))
    if struct.is_union and len(node.table()) != 1:
        raise node.error(f"must give one member of {struct}: {', '.join(members)}")
    data = bytearray(struct.size)
    for name in node.table() if struct.is_union else members:
        member = members[name]
        data[member.offset : member.offset + member.type.size] = _pack(node[name], member.type)
    return bytes(data)


def _bytes(node: Node) -> bytes:
    try:
        return bytes.fromhex(node.text())
    except ValueError:
        raise node.must_be('pairs of hexadecimal digits, as in "00 00 80 3f"') from None


def _sampler(node: Node) -> object:
    from simtlab.simulator.images import Sampler

    node.allow(["normalized", "addressing", "filter"], "a sampler")
    node.get("normalized", False).flag()
    return node.attempt(lambda: Sampler(**node.table()))
