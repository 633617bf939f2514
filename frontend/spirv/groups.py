"""Reads the operations of work-groups and sub-groups, as calls of OpenCL C's functions."""

from collections.abc import Sequence

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError, Value
from simtlab.frontend.opencl.library import call_builtin
from simtlab.frontend.spirv.binary import Instruction, UnsupportedError
from simtlab.frontend.spirv.context import Context, Handler, element, unsigned
from simtlab.frontend.spirv.synchronisation import execution_scope
from simtlab.ir import Op, Scope, types
from simtlab.ir.types import INT, UINT, AddressSpace, CType

_BALLOT = types.VectorType(UINT, 4)
_SCANS = ("reduce", "scan_inclusive", "scan_exclusive")  # By GroupOperation
_CLUSTERED = 3
_COMBINATIONS = {
    f"{kind}{name}": name.lower()
    for name, kinds in (("Add", "IF"), ("Mul", "IF"), ("Min", "SUF"), ("Max", "SUF"))
    for kind in kinds
} | {
    f"{kind}{name}": prefix + name.lower()
    for kind, prefix in (("Bitwise", ""), ("Logical", "logical_"))
    for name in ("And", "Or", "Xor")
}
# Each takes a value, and perhaps the number of a lane.
_EXCHANGES = {
    "GroupNonUniformBroadcast": "sub_group_non_uniform_broadcast",
    "GroupNonUniformBroadcastFirst": "sub_group_broadcast_first",
    "GroupNonUniformShuffle": "sub_group_shuffle",
    "GroupNonUniformShuffleXor": "sub_group_shuffle_xor",
    "GroupNonUniformShuffleUp": "sub_group_shuffle_up",
    "GroupNonUniformShuffleDown": "sub_group_shuffle_down",
    "SubgroupShuffleINTEL": "sub_group_shuffle",
    "SubgroupShuffleXorINTEL": "sub_group_shuffle_xor",
    "SubgroupShuffleUpINTEL": "intel_sub_group_shuffle_up",
    "SubgroupShuffleDownINTEL": "intel_sub_group_shuffle_down",
}
_VOTES: dict[str, tuple[str, list[CType]]] = {
    "GroupNonUniformElect": ("sub_group_elect", []),
    "GroupNonUniformAll": ("sub_group_non_uniform_all", [INT]),
    "GroupNonUniformAny": ("sub_group_non_uniform_any", [INT]),
    "GroupNonUniformBallot": ("sub_group_ballot", [INT]),
    "GroupNonUniformInverseBallot": ("sub_group_inverse_ballot", [_BALLOT]),
    "GroupNonUniformBallotBitExtract": ("sub_group_ballot_bit_extract", [_BALLOT, UINT]),
    "GroupNonUniformBallotFindLSB": ("sub_group_ballot_find_lsb", [_BALLOT]),
    "GroupNonUniformBallotFindMSB": ("sub_group_ballot_find_msb", [_BALLOT]),
}
_BALLOT_COUNTS = ("bit_count", "inclusive_scan", "exclusive_scan")  # By GroupOperation


def _group(context: Context, instruction: Instruction) -> Scope:
    scope = execution_scope(context, instruction.operands[0])
    if "NonUniform" in instruction.name and scope is not Scope.SUB_GROUP:
        raise UnsupportedError(f"Op{instruction.name} for a whole work-group")
    return scope


def _as_number(value: Value) -> CType:
    return INT if value.type == types.BOOL else value.type


def _combine(context: Context, instruction: Instruction) -> Value:
    """A reduction or a scan."""
    group, name = _group(context, instruction), instruction.name
    _, operation, *ids = instruction.operands
    value, *cluster_size = context.all_values(ids)
    combination = name.removeprefix("Group").removeprefix("NonUniform").removesuffix("KHR")
    # OpenCL C has only sums, minima and maxima for a whole sub-group.
    is_partial = "NonUniform" in name or (name.endswith("KHR") and group is Scope.SUB_GROUP)
    if operation == _CLUSTERED:
        stem = "sub_group_clustered_reduce"
    else:
        stem = f"{group}{'_non_uniform' * is_partial}_{_SCANS[operation]}"
    function = f"{stem}_{_COMBINATIONS[combination]}"
    results = []
    for part in context.components(value):
        type = unsigned(part.type) if combination[0] == "U" else _as_number(part)
        given = [type, *[UINT] * len(cluster_size)]
        results.append(context.call(function, part.type, part, *cluster_size, given=given))
    return context.join(value.type, results)


def _all_or_any(context: Context, instruction: Instruction) -> Value:
    function = f"{_group(context, instruction)}_{instruction.name.removeprefix('Group').lower()}"
    return context.call(function, types.BOOL, context.value(instruction.operands[1]), given=[INT])


def _broadcast(context: Context, instruction: Instruction) -> Value:
    group = _group(context, instruction)
    value, source = context.all_values(instruction.operands[1:])
    ids = context.components(source)
    id_types = [context.size_type if group is Scope.WORK_GROUP else UINT] * len(ids)
    results = []
    for part in context.components(value):
        scalar = element(part.type)
        wide = INT if scalar.bits < INT.bits and not scalar.is_float else scalar
        results.append(
            context.call(f"{group}_broadcast", scalar, part, *ids, given=[wide, *id_types])
        )
    return context.join(value.type, results)


def _exchange(context: Context, instruction: Instruction) -> Value:
    name, ids = instruction.name, instruction.operands
    if not name.endswith("INTEL"):
        _group(context, instruction)
        ids = ids[1:]
    count = 2 if _EXCHANGES[name].startswith("intel") else 1  # These take the next values too.
    values, lane = context.all_values(ids[:count]), context.all_values(ids[count:])
    results = []
    for parts in zip(*map(context.components, values), strict=True):
        given = [*map(_as_number, parts), *[UINT] * len(lane)]
        results.append(context.call(_EXCHANGES[name], parts[0].type, *parts, *lane, given=given))
    return context.join(values[0].type, results)


def _vote(context: Context, instruction: Instruction) -> Value:
    _group(context, instruction)
    function, given = _VOTES[instruction.name]
    arguments = context.all_values(instruction.operands[1:])
    return context.call(function, context.type(instruction), *arguments, given=given)


def _all_equal(context: Context, instruction: Instruction) -> Value:
    _group(context, instruction)
    result: Value = form.Number(types.BOOL, 1)
    for part in context.components(context.value(instruction.operands[1])):
        function, given = "sub_group_non_uniform_all_equal", [_as_number(part)]
        result = context.compute(
            Op.AND, result, context.call(function, types.BOOL, part, given=given)
        )
    return result


def _count_ballot(context: Context, instruction: Instruction) -> Value:
    _group(context, instruction)
    _, operation, ballot = instruction.operands
    function, type = f"sub_group_ballot_{_BALLOT_COUNTS[operation]}", context.type(instruction)
    return context.call(function, type, context.value(ballot), given=[_BALLOT])


def _block_access(context: Context, instruction: Instruction) -> Value:
    pointer, *data = context.all_values(instruction.operands)
    type = unsigned(data[0].type if data else context.type(instruction))
    scalar, width = element(type), types.width_of(type)
    suffix = {8: "_uc", 16: "_us", 32: "", 64: "_ul"}[scalar.bits] + (str(width) * (width > 1))
    function = f"intel_sub_group_block_{'write' if data else 'read'}{suffix}"
    given = [_pointer_to(scalar, pointer), *[type] * len(data)]
    return context.call(function, context.type(instruction), pointer, *data, given=given)


def _pointer_to(pointee: CType, like: Value, space: AddressSpace | None = None) -> CType:
    if not isinstance(like.type, types.PointerType):
        raise MalformedError(f"'{like.type}' is not a pointer")
    return types.PointerType(pointee, like.type.space if space is None else space, like.type.bits)


def _by_whole_group(context: Context, instruction: Instruction) -> tuple[Value, ...]:
    if _group(context, instruction) is not Scope.WORK_GROUP:
        raise UnsupportedError(f"Op{instruction.name} for a sub-group")
    return context.all_values(instruction.operands[1:])


def _async_copy(context: Context, instruction: Instruction) -> Value:
    target, source, count, stride, event = _by_whole_group(context, instruction)
    is_dense = isinstance(stride, form.Number) and stride.bits == 1
    sizes = [count] if is_dense else [count, stride]
    pointers = [_pointer_to(context.pointee(target), each) for each in (target, source)]
    given = [*pointers, *[context.size_type] * len(sizes), types.EVENT]
    function = "async_work_group_copy" if is_dense else "async_work_group_strided_copy"
    return context.call(
        function, context.type(instruction), target, source, *sizes, event, given=given
    )


def _wait(context: Context, instruction: Instruction) -> None:
    """Here events lie as far apart as pointers do, so the library waits for one at a time."""
    count, events = _by_whole_group(context, instruction)
    given = [INT, _pointer_to(types.EVENT, events, AddressSpace.PRIVATE)]
    if count.type != INT:
        raise MalformedError("the number of events is not a 32-bit integer")

    def emit(builder: ir.Builder, operands: Sequence[ir.Operand]) -> None:
        left, event, one = ir.Register(ir.I32), ir.Register(ir.PTR), ir.Constant.of(ir.I32, 1)
        header, body, exit = builder.new_label(), builder.new_label(), builder.new_label()
        builder.move(left, operands[0])
        builder.move(event, operands[1])
        builder.start(header)
        builder.branch(builder.compute(Op.SLE, one, left), body, exit)
        builder.start(body)
        call_builtin(builder, "wait_group_events", [one, event], given)
        step = ir.Constant.of(builder.address_type, builder.address_type.size)
        builder.move(event, builder.compute(Op.POINTER_ADD, event, step, type=ir.PTR))
        builder.move(left, builder.compute(Op.SUB, left, one))
        builder.jump(header)
        builder.start(exit)

    context.make(form.Direct, types.VOID, emit, (count, events))


def _ordering_memory(handler: Handler) -> Handler:
    """SYCL's group functions, unlike OpenCL C's, are synchronisation points, which order memory."""

    def read(context: Context, instruction: Instruction) -> Value | None:
        is_warp = (
            instruction.name.endswith("INTEL") or _group(context, instruction) is Scope.SUB_GROUP
        )

        def emit(builder: ir.Builder, _: Sequence[ir.Operand]) -> None:
            flags = ir.Constant.of(ir.I32, ir.FenceFlag.LOCAL | ir.FenceFlag.GLOBAL)
            everyone, at = ir.Constant.of(ir.I64, -1), builder.location
            if is_warp:
                builder.emit(ir.WarpBarrier(None, (flags, everyone), at, ir.Attendance.ANY))
            else:
                builder.emit(ir.Barrier(None, (flags,), at, is_implicit=True))

        if context.module.is_cpp:
            context.make(form.Direct, types.VOID, emit)
        return handler(context, instruction)

    return read


_COLLECTIVES: dict[str, Handler] = {
    **{
        spelling.format(each): _combine
        for each in _COMBINATIONS
        for spelling in ("Group{}", "Group{}KHR", "GroupNonUniform{}")
    },
    **dict.fromkeys(_EXCHANGES, _exchange),
    "GroupAll": _all_or_any,
    "GroupAny": _all_or_any,
    "GroupBroadcast": _broadcast,
}
HANDLERS: dict[str, Handler] = {
    **{name: _ordering_memory(handler) for name, handler in _COLLECTIVES.items()},
    **dict.fromkeys(_VOTES, _vote),
    "GroupNonUniformAllEqual": _all_equal,
    "GroupNonUniformBallotBitCount": _count_ballot,
    "SubgroupBlockReadINTEL": _block_access,
    "SubgroupBlockWriteINTEL": _block_access,
    "GroupAsyncCopy": _async_copy,
    "GroupWaitEvents": _wait,
}
