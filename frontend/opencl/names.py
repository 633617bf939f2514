"""The types and constants that OpenCL C declares before a program starts, which may hide them."""

from functools import cache

from simtlab.frontend.opencl.features import Feature, needs
from simtlab.ir import MemoryOrder, Scope, types
from simtlab.ir.types import CType, ScalarType

COMPANION_PREFIXES = ("__dma_preload_", "__dma_postwrite_")
ITEM_DMA_EVENT = types.OpaqueType("item_dma_event_t")
ORDERS = {
    "memory_order_relaxed": (0, MemoryOrder.RELAXED),
    "memory_order_acquire": (2, MemoryOrder.ACQUIRE),
    "memory_order_release": (3, MemoryOrder.RELEASE),
    "memory_order_acq_rel": (4, MemoryOrder.ACQUIRE_RELEASE),
    "memory_order_seq_cst": (5, MemoryOrder.SEQUENTIAL),
}
SCOPES = {
    "memory_scope_work_item": (0, Scope.WORK_ITEM),
    "memory_scope_work_group": (1, Scope.WORK_GROUP),
    "memory_scope_device": (2, Scope.DEVICE),
    "memory_scope_all_svm_devices": (3, Scope.DEVICE),
    "memory_scope_all_devices": (3, Scope.DEVICE),
    "memory_scope_sub_group": (4, Scope.SUB_GROUP),
}
ATOMIC_SCALARS = (types.INT, types.UINT, types.LONG, types.ULONG, *types.FLOATS)

_REFUSED = {
    **dict.fromkeys(("pipe", "reserve_id_t"), "pipes"),
    **dict.fromkeys(("queue_t", "clk_event_t", "ndrange_t"), "device-side enqueue"),
    **dict.fromkeys(("image2d_depth_t", "image2d_array_depth_t"), "depth images"),
}


@cache
def predefined_types(address_bits: int, features: Feature) -> dict[str, CType]:
    named: list[CType] = [*types.INTEGERS[1::2], *types.IMAGES]
    named += [types.EVENT, ITEM_DMA_EVENT, types.SAMPLER]
    named += [
        types.VectorType(element, width)
        for element in types.INTEGERS + types.FLOATS
        for width in types.VECTOR_WIDTHS
    ]
    signed, unsigned = (types.integer_type(address_bits, signed=s) for s in (True, False))
    sizes = {"size_t": unsigned, "uintptr_t": unsigned, "ptrdiff_t": signed, "intptr_t": signed}
    found = {str(type): type for type in named} | sizes | {"cl_mem_fence_flags": types.UINT}
    if Feature.SUB_GROUPS in features:
        found["memory_scope"] = types.UINT
    if Feature.VERSION_2 in features:
        found["memory_order"] = types.UINT
        plain = {each.name: each for each in ATOMIC_SCALARS} | sizes | {"flag": types.INT}
        for name, type in plain.items():
            found[f"atomic_{name}"] = ScalarType(f"atomic_{name}", type.kind, type.bits, True)
    return found


def predefined_constants(features: Feature) -> dict[str, int]:
    names = [*SCOPES.items()] if Feature.SUB_GROUPS in features else []
    found = {name: number for name, (number, _) in names}
    if Feature.VERSION_2 in features:
        found |= {name: number for name, (number, _) in ORDERS.items()}
    return found


def unavailable_name(name: str) -> str | None:
    """A whole diagnostic, if an undeclared name would be a type or keyword in OpenCL C 2.0."""
    if name in _REFUSED:
        return f"'{name}' is for {_REFUSED[name]}, which simtlab does not support"
    later = predefined_types(64, Feature.ALL).keys() - predefined_types(64, Feature.NONE)
    others = ("generic", "ATOMIC_VAR_INIT", "ATOMIC_FLAG_INIT", "CLK_IMAGE_MEM_FENCE")
    return needs(f"'{name}'") if name in (*later, *ORDERS, *SCOPES, *others) else None
