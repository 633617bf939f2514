"""Built-in variables, which SPIR-V has in place of OpenCL C's work-item functions."""

from collections.abc import Sequence

from simtlab.frontend.importer import form
from simtlab.frontend.importer.layout import constant_offset
from simtlab.frontend.spirv.binary import UnsupportedError
from simtlab.frontend.spirv.context import BuiltinPointer, Context, element
from simtlab.ir import Op, types
from simtlab.ir.types import CType

_FOR_EACH_DIMENSION = {
    "GlobalInvocationId": "get_global_id",
    "LocalInvocationId": "get_local_id",
    "WorkgroupId": "get_group_id",
    "GlobalSize": "get_global_size",
    "WorkgroupSize": "get_local_size",
    "EnqueuedWorkgroupSize": "get_enqueued_local_size",
    "NumWorkgroups": "get_num_groups",
    "GlobalOffset": "get_global_offset",
}
_WHOLE = {
    "WorkDim": "get_work_dim",
    "GlobalLinearId": "get_global_linear_id",
    "LocalInvocationIndex": "get_local_linear_id",
    "SubgroupSize": "get_sub_group_size",
    "SubgroupMaxSize": "get_max_sub_group_size",
    "NumSubgroups": "get_num_sub_groups",
    "NumEnqueuedSubgroups": "get_enqueued_num_sub_groups",
    "SubgroupId": "get_sub_group_id",
    "SubgroupLocalInvocationId": "get_sub_group_local_id",
    **{
        f"Subgroup{relation}Mask": f"get_sub_group_{relation.lower()}_mask"
        for relation in ("Eq", "Ge", "Gt", "Le", "Lt")
    },
}


def pointer_at(context: Context, id: int) -> BuiltinPointer | None:
    module = context.module
    if id not in module.builtins:
        return context.builtin_pointers.get(id)
    type = context.pointee(form.Local(module.type(module.definitions[id].type)))
    return BuiltinPointer(module.builtins[id], type, type)


def moved(pointer: BuiltinPointer, pointee: CType, indices: Sequence[form.Value]) -> BuiltinPointer:
    """After an access chain to a `pointee`, or a cast, which has no indices."""
    distance = constant_offset(pointer.pointee, indices)
    if distance == 0 or (distance is not None and pointer.chosen is None):
        return pointer._replace(pointee=pointee, offset=pointer.offset + distance)
    is_at_start = not pointer.offset and pointer.chosen is None
    if is_at_start and constant_offset(pointer.pointee, indices[:-1]) == 0:
        step = constant_offset(pointer.pointee, [*indices[:-1], form.Number(types.INT, 1)])
        if step == element(pointer.type).size:
            return pointer._replace(pointee=pointee, chosen=indices[-1])
    raise UnsupportedError(f"this address within the built-in variable {pointer.name}")


def load(context: Context, pointer: BuiltinPointer, type: CType) -> form.Value:
    """An optimiser may load fewer components than there are, or the low bytes of one."""
    scalar, wanted, count = element(pointer.type), element(type), types.width_of(type)
    first, stray_bytes = divmod(pointer.offset, scalar.size)
    is_low_part = count == 1 and not wanted.is_float and wanted.size < scalar.size
    is_within = 0 <= first <= types.width_of(pointer.type) - count and not stray_bytes
    if not (is_within and (wanted == scalar or is_low_part)) or (pointer.chosen and count > 1):
        raise UnsupportedError(f"reading the built-in variable {pointer.name} as '{type}'")
    indices = [pointer.chosen or form.Number(types.INT, first + each) for each in range(count)]
    parts = [component(context, pointer, each) for each in indices]
    if is_low_part:
        return context.compute(Op.TRUNCATE, parts[0], type=type)
    return context.join(type, parts)


def component(context: Context, variable: BuiltinPointer, index: form.Value) -> form.Value:
    name, scalar = variable.name, element(variable.type)
    if name in _FOR_EACH_DIMENSION:
        return context.call(_FOR_EACH_DIMENSION[name], scalar, index, given=[types.UINT])
    if name not in _WHOLE:
        raise UnsupportedError(f"the built-in variable {name}")
    whole = context.call(_WHOLE[name], variable.type)
    return whole if variable.type == scalar else context.make(form.Extract, scalar, whole, (index,))
