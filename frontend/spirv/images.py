"""Reads the instructions on images, as calls of OpenCL C's functions."""

from collections.abc import Sequence

from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import Value
from simtlab.frontend.spirv.binary import Instruction
from simtlab.frontend.spirv.context import Context, Handler, element, unsigned
from simtlab.ir import Op, types
from simtlab.ir.types import CType

_SIGN_EXTEND = 0x1000  # A bit of the image operand
# SPIR-V counts channel types and orders from 0, and OpenCL from these.
_FORMAT_QUERIES = {
    "ImageQueryFormat": ("get_image_channel_data_type", 0x10D0),
    "ImageQueryOrder": ("get_image_channel_order", 0x10B0),
}


def _texel(type: CType, image_operands: Sequence[int]) -> tuple[str, CType]:
    """The suffix of the function that moves such a texel, and the type that it has there."""
    scalar = element(type)
    if scalar.is_float:
        return "h" if scalar == types.HALF else "f", type
    is_signed = image_operands and image_operands[0] & _SIGN_EXTEND
    return ("i", type) if is_signed else ("ui", unsigned(type))


def _read(context: Context, instruction: Instruction) -> Value:
    source, coordinates = context.all_values(instruction.operands[:2])
    arguments = [source]
    if isinstance(source.type, types.StructType):  # An image with its sampler
        parts = enumerate(source.type.members or ())
        arguments = [context.make(form.Extract, each.type, source, (at,)) for at, each in parts]
    type = context.type(instruction)
    suffix, _ = _texel(type, instruction.operands[2:])
    return context.call(f"read_image{suffix}", type, *arguments, coordinates)


def _write(context: Context, instruction: Instruction) -> None:
    image, coordinates, texel = context.all_values(instruction.operands[:3])
    suffix, type = _texel(texel.type, instruction.operands[3:])
    given = [image.type, coordinates.type, type]
    context.call(f"write_image{suffix}", types.VOID, image, coordinates, texel, given=given)


def _size(context: Context, instruction: Instruction) -> Value:
    type, image = context.type(instruction), context.value(instruction.operands[0])
    quantities = ["width", "height", "depth"][: types.width_of(type)]
    if "array" in str(image.type):
        quantities[-1] = "array_size"
    sizes = [context.call(f"get_image_{each}", element(type), image) for each in quantities]
    return context.join(type, sizes)


def _format(context: Context, instruction: Instruction) -> Value:
    function, first = _FORMAT_QUERIES[instruction.name]
    type = context.type(instruction)
    code = context.call(function, type, context.value(instruction.operands[0]))
    return context.compute(Op.SUB, code, form.Number(type, first))


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_FORMAT_QUERIES, _format),
    "ImageRead": _read,
    "ImageSampleExplicitLod": _read,
    "ImageWrite": _write,
    "ImageQuerySize": _size,
    "ImageQuerySizeLod": _size,
}
