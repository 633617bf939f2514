"""Image functions (OpenCL 1.2, 6.12.14).

Each widens its coordinates to three and hands over to prelude/images.cl, which serves every kind
of image. A layer of an array is the coordinate after the last axis.
"""

import itertools
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.ir.types import FLOAT, HALF, INT, UINT, ScalarType

FAMILY = Family()


class _Kind(NamedTuple):
    name: str
    axes: int
    is_array: bool = False
    takes_sampler: bool = True

    @property
    def coordinates(self) -> int:
        return self.axes + self.is_array


_KINDS = (
    _Kind("image1d_t", 1),
    _Kind("image1d_buffer_t", 1, takes_sampler=False),
    _Kind("image1d_array_t", 1, is_array=True),
    _Kind("image2d_t", 2),
    _Kind("image2d_array_t", 2, is_array=True),
    _Kind("image3d_t", 3),
)
_SUFFIXES = {FLOAT: "f", HALF: "h", INT: "i", UINT: "ui"}
# By the number of coordinates: how a kernel gives them, and the same as three components
_POSITIONS = {1: ("{0}", "({0}3)(at, 0, 0)"), 2: ("{0}2", "({0}3)(at, 0)"), 3: ("{0}4", "at.xyz")}
_BYTES = "__simtlab_bytes(image)"


def _add(result: str, name: str, parameters: dict[str, str], expression: str) -> None:
    declarations = ", ".join(f"{ctype} {parameter}" for parameter, ctype in parameters.items())
    statement = expression if result == "void" else f"return {expression}"
    body = f"{result} __simtlab_body({declarations}) {{ {statement}; }}"
    FAMILY.add(f"{result} {name}({', '.join(parameters.values())})", body)


def _position(kind: _Kind, scalar: ScalarType) -> tuple[str, str]:
    given, widened = _POSITIONS[kind.coordinates]
    return given.format(scalar), widened.format(scalar)


def _add_reads(kind: _Kind, channel: ScalarType) -> None:
    def add(sampler: dict[str, str], coordinate: ScalarType, axes: int, settings: str) -> None:
        given, at = _position(kind, coordinate)
        reader = f"__simtlab_read_{FLOAT if channel is HALF else channel}"
        _add(
            f"{channel}4",
            f"read_image{_SUFFIXES[channel]}",
            {"image": kind.name, **sampler, "at": given},
            f"convert_{channel}4({reader}({_BYTES}, {axes}, {settings}, {at}))",
        )

    # Without a sampler nothing is clamped, so a layer is checked like any other axis.
    add({}, INT, kind.coordinates, "CLK_ADDRESS_NONE")
    if kind.takes_sampler:
        for coordinate in (INT, FLOAT):
            bits = f"__simtlab_bits_{coordinate is INT:d}{not channel.is_float:d}(sampler)"
            add({"sampler": "sampler_t"}, coordinate, kind.axes, bits)


def _add_write(kind: _Kind, channel: ScalarType) -> None:
    given, at = _position(kind, INT)
    color = "convert_float4(color)" if channel is HALF else "color"
    _add(
        "void",
        f"write_image{_SUFFIXES[channel]}",
        {"image": kind.name, "at": given, "color": f"{channel}4"},
        f"__simtlab_write({_BYTES}, {at}, {color})",
    )


def _add_queries(kind: _Kind) -> None:
    def add(result: str, quantity: str, expression: str) -> None:
        _add(result, f"get_image_{quantity}", {"image": kind.name}, expression)

    size = f"__simtlab_image_size({_BYTES})"
    add("int", "channel_order", f"__simtlab_channel_order({_BYTES})")
    add("int", "channel_data_type", f"__simtlab_channel_type({_BYTES})")
    for axis, quantity in enumerate(("width", "height", "depth")[: kind.axes]):
        add("int", quantity, f"{size}.s{axis}")
    if kind.is_array:
        add("size_t", "array_size", f"{size}.s{kind.axes}")
    if kind.axes == 2:
        add("int2", "dim", f"{size}.xy")
    if kind.axes == 3:
        add("int4", "dim", f"(int4)({size}, 0)")


def _add_sampler_bits(has_integer_position: bool, has_integer_result: bool) -> None:
    def bits(call: Call, sampler: ir.Operand) -> ir.Operand:
        use = has_integer_position, has_integer_result
        call.builder.emit(ir.CheckSampler(None, (sampler,), call.location, *use))
        return sampler

    FAMILY.add(
        f"int __simtlab_bits_{has_integer_position:d}{has_integer_result:d}(sampler_t)", bits
    )


for _use in itertools.product((False, True), repeat=2):
    _add_sampler_bits(*_use)
for _kind in _KINDS:
    FAMILY.add(f"global uchar * __simtlab_bytes({_kind.name})", lambda _, image: image)
    _add_queries(_kind)
    for _channel in _SUFFIXES:
        _add_reads(_kind, _channel)
        _add_write(_kind, _channel)
