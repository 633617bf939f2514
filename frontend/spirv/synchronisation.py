"""Reads barriers, fences and atomics.

The IR has scope and order as fields, but unoptimised SYCL computes them at run time. Such an
instruction becomes a choice among all of its forms, of which the passes leave one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError, Value
from simtlab.frontend.spirv.binary import Instruction, UnsupportedError
from simtlab.frontend.spirv.context import Context, Handler, element
from simtlab.frontend.spirv.operations import ATOMICS
from simtlab.ir import AtomicOp, MemoryOrder, Op, Operand, Scope, types

Meaning = TypeVar("Meaning")

# In each table, the last entry also stands for any number that is not listed.
SCOPES = {4: Scope.WORK_ITEM, 3: Scope.SUB_GROUP, 2: Scope.WORK_GROUP, 1: Scope.DEVICE}
_ORDERS = {
    0x0: MemoryOrder.RELAXED,
    0x2: MemoryOrder.ACQUIRE,
    0x4: MemoryOrder.RELEASE,
    0x8: MemoryOrder.ACQUIRE_RELEASE,
    0x10: MemoryOrder.SEQUENTIAL,
}
_ORDER_BITS = 0x1E
_FENCED_MEMORY = {0x100: ir.FenceFlag.LOCAL, 0x200 | 0x800: ir.FenceFlag.GLOBAL}  # With images
_LEGACY_SETTINGS = (form.Number(types.INT, 2), form.Number(types.INT, 0))  # Work-group, relaxed
_COUNTS = {"AtomicIIncrement": AtomicOp.ADD, "AtomicIDecrement": AtomicOp.SUB}


def _cases(
    builder: ir.Builder, value: Operand, meanings: Mapping[int, Meaning]
) -> Iterator[Meaning]:
    return (meanings[number] for number in builder.cases(value, list(meanings)))


def _masked(builder: ir.Builder, semantics: Operand, mask: int) -> Operand:
    if isinstance(semantics, ir.Constant):
        return ir.Constant.of(ir.I32, semantics.bits[0] & mask)
    return builder.compute(Op.AND, semantics, ir.Constant.of(ir.I32, mask))


def _flags(builder: ir.Builder, semantics: Operand) -> Operand:
    if isinstance(semantics, ir.Constant):
        flags = (flag for mask, flag in _FENCED_MEMORY.items() if semantics.bits[0] & mask)
        return ir.Constant.of(ir.I32, sum(flags))
    zero = ir.Constant.of(ir.I32, 0)
    parts = [
        builder.compute(
            Op.SELECT, _masked(builder, semantics, mask), ir.Constant.of(ir.I32, f), zero
        )
        for mask, f in _FENCED_MEMORY.items()
    ]
    return builder.compute(Op.OR, *parts)


def execution_scope(context: Context, id: int) -> Scope:
    value = context.value(id)
    scope = SCOPES.get(value.bits) if isinstance(value, form.Number) else None
    if scope not in (Scope.SUB_GROUP, Scope.WORK_GROUP):
        raise UnsupportedError("an execution scope that is not a constant work-group or sub-group")
    return scope


def _barrier(context: Context, instruction: Instruction) -> None:
    who = execution_scope(context, instruction.operands[0])

    def emit(builder: ir.Builder, operands: Sequence[Operand]) -> None:
        scopes, semantics = operands
        flags, everyone = _flags(builder, semantics), ir.Constant.of(ir.I64, -1)
        at = builder.location
        for scope in _cases(builder, scopes, SCOPES):
            if who is Scope.WORK_GROUP:
                builder.emit(ir.Barrier(None, (flags,), at, scope=scope))
            else:
                builder.emit(ir.WarpBarrier(None, (flags, everyone), at, ir.Attendance.ALL, scope))

    context.make(form.Direct, types.VOID, emit, _settings(context, instruction.operands[1:], 2))


def _manners(
    builder: ir.Builder, scopes: Operand, semantics: Operand, legacy: MemoryOrder | None
) -> Iterator[tuple[Scope, MemoryOrder]]:
    """OpenCL C 1.x names neither, so a `legacy` order overrides what a translator has made up."""
    if legacy:
        yield Scope.DEVICE, legacy
        return
    orders = _masked(builder, semantics, _ORDER_BITS)
    for scope in _cases(builder, scopes, SCOPES):
        yield from ((scope, order) for order in _cases(builder, orders, _ORDERS))


def _fence(context: Context, instruction: Instruction) -> None:
    def emit(builder: ir.Builder, operands: Sequence[Operand]) -> None:
        scopes, semantics = operands
        flags = _flags(builder, semantics)
        legacy = MemoryOrder.ACQUIRE_RELEASE if context.module.is_opencl_1 else None
        for scope, order in _manners(builder, scopes, semantics, legacy):
            if order is not MemoryOrder.RELAXED:
                builder.emit(ir.Fence(None, (flags,), builder.location, order, scope))

    context.make(form.Direct, types.VOID, emit, _settings(context, instruction.operands, 2))


def _settings(context: Context, ids: Sequence[int], count: int) -> tuple[Value, ...]:
    """Scopes and semantics"""
    values = context.all_values(ids)
    if [each.type for each in values] != [types.INT] * count:
        raise MalformedError("a scope or a memory semantics is not a 32-bit integer")
    return values


def _atomic(context: Context, instruction: Instruction) -> Value:
    name, type = instruction.name, context.type(instruction)
    count = 3 if "Compare" in name else 2  # The third setting is the order on failure.
    pointer, *values = context.all_values(
        instruction.operands[:1] + instruction.operands[1 + count :]
    )
    settings = (
        *_settings(context, instruction.operands[1 : 1 + count], count),
        form.Data(types.INT),
    )
    if name in ATOMICS:
        op = ATOMICS[name]
    elif name in _COUNTS:
        op, values = _COUNTS[name], [form.Number(type, 1)]
    elif "Flag" in name:
        op = AtomicOp.STORE if name.endswith("Clear") else AtomicOp.EXCHANGE
        values = [form.Number(types.INT, op is AtomicOp.EXCHANGE)]
    else:
        op = AtomicOp.COMPARE_EXCHANGE if "Compare" in name else AtomicOp[name[6:].upper()]
    if not isinstance(pointer.type, types.PointerType):
        raise MalformedError(f"'{pointer.type}' is not a pointer")
    space, stored = pointer.type.space, element(values[0].type if values else type)
    # In later versions the old functions show by their pointer, as the new take a generic one.
    looks_old = settings[:2] == _LEGACY_SETTINGS and space is not types.AddressSpace.GENERIC
    is_legacy = context.module.is_opencl_1 or (context.module.is_opencl and looks_old)
    if not op.is_float:
        stored = types.integer_type(stored.bits, signed=True)
        values = [context.make(form.Cast, stored, each) for each in values]

    def emit(builder: ir.Builder, operands: Sequence[Operand]) -> Operand | None:
        address, scopes, orders, failures, *arguments = operands
        old = None if op is AtomicOp.STORE else ir.Register(ir.type_of(stored))
        failures = _masked(builder, failures, _ORDER_BITS)
        fields = (old, (address, *arguments), builder.location, space, stored.size, "")
        legacy = MemoryOrder.RELAXED if is_legacy else None
        for scope, order in _manners(builder, scopes, orders, legacy):
            for failure in _cases(builder, failures, _ORDERS):
                atomic = ir.Atomic(*fields, op=op, order=order, scope=scope, failure_order=failure)
                builder.emit(replace(atomic, is_legacy=is_legacy))
        return old

    result_type = types.VOID if op is AtomicOp.STORE else stored
    old = context.make(form.Direct, result_type, emit, (pointer, *settings[:3], *values))
    if type == types.BOOL:
        return context.compare(form.Relation.NE, old, form.Number(stored, 0))
    return old if type == result_type else context.make(form.Cast, type, old)


_OTHER_ATOMICS = (
    "AtomicLoad", "AtomicStore", "AtomicCompareExchange", "AtomicCompareExchangeWeak",
    "AtomicFlagTestAndSet", "AtomicFlagClear",
)  # fmt: skip

HANDLERS: dict[str, Handler] = {
    **dict.fromkeys([*ATOMICS, *_COUNTS, *_OTHER_ATOMICS], _atomic),
    "ControlBarrier": _barrier,
    "MemoryBarrier": _fence,
}
