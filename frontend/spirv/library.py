"""Reads the `OpenCL.std` instructions, as calls of OpenCL C's functions."""

from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import Value
from simtlab.frontend.spirv.arithmetic import ROUNDINGS
from simtlab.frontend.spirv.binary import Instruction, name_of
from simtlab.frontend.spirv.context import Context, element, unsigned
from simtlab.ir import types

_RENAMED = {"fclamp": "clamp", "fmax_common": "max", "fmin_common": "min"}
# The arguments that are unsigned even in a function's signed form
_UNSIGNED_ARGUMENTS = {"upsample": 1, "nan": 0, "shuffle": 1, "shuffle2": 2, "prefetch": 1}


def read_call(context: Context, instruction: Instruction) -> Value:
    type, (_, number, *operands) = context.type(instruction), instruction.operands
    name = name_of("OpenCL", number)
    if name.startswith(("vload", "vstore")):
        return _vector_access(context, name, type, operands)
    arguments = context.all_values(operands)
    if name == "printf":
        context.add(form.Print(None, context.place, arguments[0], arguments[1:]))
        return form.Number(type, 0)
    given = [unsigned(each.type) if name.startswith("u_") else each.type for each in arguments]
    name = _RENAMED.get(name, name.removeprefix("s_").removeprefix("u_"))
    if (position := _UNSIGNED_ARGUMENTS.get(name)) is not None:
        given[position] = unsigned(given[position])
    return context.call(name, type, *arguments, given=given)


def _vector_access(context: Context, name: str, type: types.CType, operands: list[int]) -> Value:
    """Its name ends in `n` for the width, and then in `_r` for a rounding mode."""
    is_store = name.startswith("vstore")
    arguments = context.all_values(operands[: 2 + is_store])
    moved = arguments[0].type if is_store else type
    *data, _, pointer = arguments
    function, width = name.removesuffix("_r"), types.width_of(moved)
    function = function.removesuffix("n") + str(width) * (width > 1)
    if name.endswith("_r"):
        function += ROUNDINGS[operands[-1]]
    context.pointee(pointer)
    assert isinstance(pointer.type, types.PointerType)
    stored = types.HALF if "half" in name else element(moved)
    pointer_type = types.PointerType(stored, pointer.type.space, pointer.type.bits)
    given = [*(each.type for each in data), context.size_type, pointer_type]
    return context.call(function, type, *arguments, given=given)
