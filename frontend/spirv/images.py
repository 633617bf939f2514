"""Reads the instructions on images, as calls of OpenCL C's functions."""

from collections.abc import Sequence

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import Value
from simtlab.frontend.opencl.library import call_builtin
from simtlab.frontend.spirv.binary import Instruction
from simtlab.frontend.spirv.context import Context, Handler, element, unsigned
from simtlab.ir import Op, types
from simtlab.ir.types import CType

_SIGN_EXTEND, _ZERO_EXTEND = 0x1000, 0x2000  # Bits of the image operand
_FIRST_UNSIGNED_TYPE = form.Number(types.INT, 0x10DA)  # CLK_UNSIGNED_INT8, after the signed ones
# SPIR-V counts channel types and orders from 0, and OpenCL from these.
_FORMAT_QUERIES = {
    "ImageQueryFormat": ("get_image_channel_data_type", 0x10D0),
    "ImageQueryOrder": ("get_image_channel_order", 0x10B0),
}


def _access(
    context: Context, verb: str, arguments: Sequence[Value], texel: CType, operands: Sequence[int]
) -> Value:
    """Call `read_image` or `write_image`, with the suffix for the texel's type."""
    scalar, result = element(texel), texel if verb == "read" else types.VOID
    extension = operands[0] & (_SIGN_EXTEND | _ZERO_EXTEND) if operands else 0
    given = [each.type for each in arguments]
    given_unsigned = given if verb == "read" else [*given[:-1], unsigned(texel)]
    if scalar.is_float:
        return context.call(f"{verb}_image{'h' if scalar.bits == 16 else 'f'}", result, *arguments)
    if extension:
        suffix, given = ("i", given) if extension == _SIGN_EXTEND else ("ui", given_unsigned)
        return context.call(f"{verb}_image{suffix}", result, *arguments, given=given)

    # Before SPIR-V 1.4 nothing says whether an integer is signed, but the image's format does.
    forms = [(f"{verb}_imagei", given), (f"{verb}_imageui", given_unsigned)]
    channel_type = context.call("get_image_channel_data_type", types.INT, arguments[0])
    is_unsigned = context.compare(form.Relation.UGE, channel_type, _FIRST_UNSIGNED_TYPE)

    def emit(builder: ir.Builder, operands: Sequence[ir.Operand]) -> ir.Operand | None:
        loaded = ir.Register(ir.type_of(texel)) if verb == "read" else None
        for choice in builder.cases(operands[0], [0, 1]):
            name, parameters = forms[choice]
            value = call_builtin(builder, name, operands[1:], parameters)
            if loaded and value:
                builder.move(loaded, value)
        return loaded

    return context.make(form.Direct, result, emit, (is_unsigned, *arguments))


def _read(context: Context, instruction: Instruction) -> Value:
    source, coordinates = context.all_values(instruction.operands[:2])
    arguments = [source]
    if isinstance(source.type, types.StructType):  # An image with its sampler
        parts = enumerate(source.type.members or ())
        arguments = [context.make(form.Extract, each.type, source, (at,)) for at, each in parts]
    type, operands = context.type(instruction), instruction.operands[2:]
    return _access(context, "read", [*arguments, coordinates], type, operands)


def _write(context: Context, instruction: Instruction) -> None:
    image, coordinates, texel = context.all_values(instruction.operands[:3])
    _access(context, "write", [image, coordinates, texel], texel.type, instruction.operands[3:])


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
