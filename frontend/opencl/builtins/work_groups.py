"""Work-group collectives, and the other small additions of OpenCL C 2.0.

As in a device's library, each warp combines its own values, and the warps' results meet in local
memory. The specification does not make a collective a fence, so its barriers order nothing, and
its own memory is used atomically.
"""

from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.frontend.opencl.builtins.sub_groups import COMBINED_SCALARS, combination
from simtlab.frontend.opencl.builtins.work_items import query_dimension
from simtlab.frontend.opencl.features import Feature
from simtlab.frontend.opencl.names import ATOMIC_SCALARS
from simtlab.ir import Op, Operand, Quantity
from simtlab.ir.types import INTEGERS, AddressSpace

FAMILY = Family(Feature.VERSION_2)

FAMILY.add("gentype ctz(gentype)", Call.trailing_zeros, INTEGERS)
FAMILY.add(
    "size_t get_enqueued_local_size(uint)", partial(query_dimension, Quantity.ENQUEUED_LOCAL_SIZE)
)


def _linear_id(id: Quantity, size: Quantity, call: Call) -> Operand:
    def query(quantity: Quantity, dimension: int) -> Operand:
        return call.builder.query(quantity, dimension, call.result_type)

    def position(dimension: int) -> Operand:
        if id is Quantity.LOCAL_ID:
            return query(id, dimension)
        return call.op(Op.SUB, query(id, dimension), query(Quantity.GLOBAL_OFFSET, dimension))

    linear = position(2)
    for dimension in (1, 0):
        linear = call.op(
            Op.ADD, call.op(Op.MUL, linear, query(size, dimension)), position(dimension)
        )
    return linear


FAMILY.add(
    "size_t get_local_linear_id()", partial(_linear_id, Quantity.LOCAL_ID, Quantity.LOCAL_SIZE)
)
FAMILY.add(
    "size_t get_global_linear_id()", partial(_linear_id, Quantity.GLOBAL_ID, Quantity.GLOBAL_SIZE)
)


# The generic address space


def _is_in(call: Call, pointer: Operand, space: AddressSpace) -> Operand:
    found = ir.Register(ir.I32)
    call.builder.emit(ir.SpaceOf(found, (pointer,), call.location))
    return call.compare(Op.EQ, found, space)


def _pointer_within(space: AddressSpace, call: Call, pointer: Operand) -> Operand:
    return call.select(_is_in(call, pointer, space), pointer, ir.Constant.of(ir.PTR, 0))


for _space in (AddressSpace.GLOBAL, AddressSpace.LOCAL, AddressSpace.PRIVATE):
    _signature = f"{_space} void * to_{_space}(const volatile generic void *)"
    FAMILY.add(_signature, partial(_pointer_within, _space))


@FAMILY.define("uint get_fence(const volatile generic void *)")
def _get_fence(call: Call, pointer: Operand) -> Operand:
    is_local = _is_in(call, pointer, AddressSpace.LOCAL)
    return call.select(is_local, ir.FenceFlag.LOCAL, ir.Constant.of(ir.I32, ir.FenceFlag.GLOBAL))


# Collectives


@FAMILY.define("void __simtlab_gather()")
def _gather(call: Call) -> None:
    call.builder.emit(
        ir.Barrier(None, (ir.Constant.of(ir.I32, 0),), call.location, is_implicit=True)
    )


def _combine(name: str, call: Call, *values: Operand) -> Operand:
    """Two values combined or, of one, the identity of its type."""
    op, identity = combination(name, call.scalar)
    return call.op(op, *values) if len(values) == 2 else identity


_SHARED = """
#define RELAXED memory_order_relaxed, memory_scope_work_group
#define PUT(place, value) atomic_store_explicit(&place, value, RELAXED)
#define GET(place) atomic_load_explicit(&place, RELAXED)
"""
# Every work-item combines the warps' totals in the same order, so that floats agree.
_COLLECTIVE = """
#define SLOTS 32u
gentype collective(gentype x) {{
    local atomic_gentype warp_totals[SLOTS];
    uint warps = get_num_sub_groups(), own = get_sub_group_id(), counted = {counted};
    gentype total = sub_group_non_uniform_reduce_{name}(x), result = __simtlab_combine_{name}(x);
    for (uint first = 0; first < warps; first += SLOTS) {{
        if (get_sub_group_local_id() == 0 && own - first < SLOTS)
            PUT(warp_totals[own - first], total);
        __simtlab_gather();
        for (uint warp = first; warp < min(counted, first + SLOTS); warp++)
            result = __simtlab_combine_{name}(result, GET(warp_totals[warp - first]));
        __simtlab_gather();
    }}
    return {result};
}}"""
_BROADCAST = """
gentype broadcast(gentype x, {parameters}) {{
    local atomic_gentype broadcast_value;
    if ({is_chosen})
        PUT(broadcast_value, x);
    __simtlab_gather();
    gentype result = GET(broadcast_value);
    __simtlab_gather();
    return result;
}}"""

for _name, _all_scalars in COMBINED_SCALARS.items():
    _scalars = [each for each in _all_scalars if each in ATOMIC_SCALARS]
    for _parameters in ("gentype", "gentype, gentype"):
        _signature = f"gentype __simtlab_combine_{_name}({_parameters})"
        FAMILY.add(_signature, partial(_combine, _name), _scalars, (1,))
    _bodies = {"reduce": _COLLECTIVE.format(name=_name, counted="warps", result="result")}
    for _form in ("scan_inclusive", "scan_exclusive"):
        _result = f"__simtlab_combine_{_name}(result, sub_group_non_uniform_{_form}_{_name}(x))"
        _bodies[_form] = _COLLECTIVE.format(name=_name, counted="own", result=_result)
    for _form, _body in _bodies.items():
        FAMILY.add(f"gentype work_group_{_form}_{_name}(gentype)", _SHARED + _body, _scalars, (1,))
for _vote, _name in (("all", "and"), ("any", "or")):
    _body = f"int vote(int x) {{ return work_group_reduce_logical_{_name}(x); }}"
    FAMILY.add(f"int work_group_{_vote}(int)", _body)
for _axes in (range(1), range(2), range(3)):
    _body = _BROADCAST.format(
        parameters=", ".join(f"size_t id{axis}" for axis in _axes),
        is_chosen=" & ".join(
            f"(get_local_id({axis}) == {f'id{axis}' if axis in _axes else 0})" for axis in range(3)
        ),
    )
    _signature = f"gentype work_group_broadcast(gentype{', size_t' * len(_axes)})"
    FAMILY.add(_signature, _SHARED + _body, ATOMIC_SCALARS, (1,))
