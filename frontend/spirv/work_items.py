"""Built-in variables, which SPIR-V has in place of OpenCL C's work-item functions."""

from collections.abc import Sequence

from simtlab.frontend.importer import form
from simtlab.frontend.spirv.binary import UnsupportedError
from simtlab.frontend.spirv.context import BuiltinPointer, Context, element
from simtlab.ir import types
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
_FIRST = form.Number(types.INT, 0)


def pointer_at(context: Context, id: int) -> BuiltinPointer | None:
    module = context.module
    if id not in module.builtins:
        return context.builtin_pointers.get(id)
    type = context.pointee(form.Local(module.type(module.definitions[id].type)))
    return BuiltinPointer(module.builtins[id], type, _FIRST)


def moved(
    pointer: BuiltinPointer, instruction: str, indices: Sequence[form.Value]
) -> BuiltinPointer:
    """After a cast, or an access chain that picks a component."""
    steps = [each for each in indices if not (isinstance(each, form.Number) and each.bits == 0)]
    if not steps:
        return pointer
    if len(steps) > 1 or pointer.component != _FIRST:
        raise UnsupportedError(f"this Op{instruction} into a built-in variable")
    return pointer._replace(component=steps[0])


def load(context: Context, pointer: BuiltinPointer, type: CType) -> form.Value:
    name, whole_type, component = pointer
    scalar = element(whole_type)
    is_whole = type == whole_type and component == _FIRST
    is_leading = element(type) == scalar and component == _FIRST
    if name in _FOR_EACH_DIMENSION and (is_leading or type == scalar):
        numbers = [form.Number(types.INT, each) for each in range(types.width_of(type))]
        function, given = _FOR_EACH_DIMENSION[name], [types.UINT]
        dimensions: Sequence[form.Value] = numbers if is_leading else [component]
        parts = [context.call(function, scalar, each, given=given) for each in dimensions]
        return context.join(type, parts)
    if name in _WHOLE and (is_whole or type == scalar):
        whole = context.call(_WHOLE[name], whole_type)
        return whole if is_whole else context.make(form.Extract, type, whole, (component,))
    raise UnsupportedError(f"reading the built-in variable {name} as '{type}'")
