"""Vector loads and stores, async copies and atomics (OpenCL 1.2, 6.12.7, 6.12.10, 6.12.11)."""

from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family, GenericEmitter
from simtlab.frontend.opencl.builtins.generics import (
    ALL_WIDTHS,
    NUMBERS,
    WRITABLE_SPACES,
    width_suffix,
)
from simtlab.frontend.opencl.builtins.rounding import Rounding, convert
from simtlab.frontend.opencl.builtins.transfers import Side, dense, in_bytes, transfer
from simtlab.ir import AtomicOp, Op, Operand
from simtlab.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    UINT,
    ULONG,
    VECTOR_WIDTHS,
    AddressSpace,
    ScalarType,
    vector_of,
)

FAMILY = Family()

_ALL_SPACES = (*WRITABLE_SPACES, AddressSpace.CONSTANT)


def _locate(
    call: Call, element: ScalarType, offset: Operand, base: Operand, is_aligned: bool
) -> tuple[Operand, int]:
    """The address of vector number `offset`, and the alignment that it must have."""
    stride = vector_of(element, call.width).size if is_aligned else element.size * call.width
    distance = call.op(Op.MUL, offset, stride)
    address = call.builder.compute(Op.POINTER_ADD, base, distance, type=ir.PTR)
    return address, stride if is_aligned else element.size


def _load(call: Call, offset: Operand, base: Operand, is_aligned: bool = False) -> Operand:
    address, alignment = _locate(call, call.scalar, offset, base, is_aligned)
    result = ir.Register(ir.type_of(call.gentype))
    call.builder.emit(ir.Load(result, (address,), call.location, call.space, alignment, call.text))
    return result


def _store(call: Call, value: Operand, offset: Operand, base: Operand) -> None:
    address, alignment = _locate(call, call.scalar, offset, base, is_aligned=False)
    call.builder.emit(
        ir.Store(None, (address, value), call.location, call.space, alignment, call.text)
    )


def _load_half(is_aligned: bool, call: Call, offset: Operand, base: Operand) -> Operand:
    return call.builder.convert(_load(call, offset, base, is_aligned), HALF, FLOAT)


def _store_half(
    is_aligned: bool, rounding: Rounding, call: Call, value: Operand, offset: Operand, base: Operand
) -> None:
    value = convert(call, value, HALF, rounding)
    address, alignment = _locate(call, HALF, offset, base, is_aligned)
    call.builder.emit(
        ir.Store(None, (address, value), call.location, call.space, alignment, call.text)
    )


def _add_half_forms(width: int, *, is_aligned: bool) -> None:
    stem = f"{'a' * is_aligned}_half{width_suffix(width)}"
    signature = f"floatn vload{stem}(size_t, const anyspace half *)"
    FAMILY.add(signature, partial(_load_half, is_aligned), (HALF,), (width,), _ALL_SPACES)
    for rounding in Rounding:
        signature = f"void vstore{stem}{rounding}(gentype, size_t, anyspace half *)"
        emitter = partial(_store_half, is_aligned, rounding)
        FAMILY.add(signature, emitter, (FLOAT, DOUBLE), (width,), WRITABLE_SPACES)


for _width in VECTOR_WIDTHS:
    _signature = f"gentype vload{_width}(size_t, const anyspace sgentype *)"
    FAMILY.add(_signature, _load, NUMBERS, (_width,), _ALL_SPACES)
    _signature = f"void vstore{_width}(gentype, size_t, anyspace sgentype *)"
    FAMILY.add(_signature, _store, NUMBERS, (_width,), WRITABLE_SPACES)
for _width in ALL_WIDTHS:
    _add_half_forms(_width, is_aligned=False)
    _add_half_forms(_width, is_aligned=True)


def _copy(call: Call, to: Operand, start: Operand, count: Operand, event: Operand) -> Operand:
    size = in_bytes(call, count)
    source, destination = dense(start, size), dense(to, size)
    return transfer(
        call, source=source, destination=destination, size=size, event=event, by_group=True
    )


def _strided_copy(
    call: Call, to: Operand, start: Operand, count: Operand, stride: Operand, event: Operand
) -> Operand:
    """The stride applies to the global side. The call's space is the destination's."""
    size, element = in_bytes(call, count), ir.Constant.of(count.type, call.gentype.size)
    if call.space is AddressSpace.GLOBAL:
        source, destination = dense(start, size), Side(to, element, in_bytes(call, stride))
    else:
        source, destination = Side(start, element, in_bytes(call, stride)), dense(to, size)
    return transfer(
        call, source=source, destination=destination, size=size, event=event, by_group=True
    )


for _space, _other in ((AddressSpace.LOCAL, "global"), (AddressSpace.GLOBAL, "local")):
    _pointers = f"anyspace gentype *, const {_other} gentype *"
    _signature = f"event_t async_work_group_copy({_pointers}, size_t, event_t)"
    FAMILY.add(_signature, _copy, NUMBERS, spaces=(_space,))
    _signature = f"event_t async_work_group_strided_copy({_pointers}, size_t, size_t, event_t)"
    FAMILY.add(_signature, _strided_copy, NUMBERS, spaces=(_space,))
FAMILY.add("void prefetch(const global gentype *, size_t)", lambda *_: None, NUMBERS)


def _atomic(op: AtomicOp, call: Call, pointer: Operand, *values: Operand) -> Operand:
    old = ir.Register(ir.integer(call.scalar.bits))
    operands = (pointer, *map(call.bits_of, values))
    call.builder.emit(
        ir.Atomic(
            old,
            operands,
            call.location,
            call.space,
            call.scalar.size,
            call.text,
            op=op,
            is_legacy=True,
        )
    )
    return call.bitcast(old, call.result_type)


def _atomic_by_sign(signed: AtomicOp, unsigned: AtomicOp) -> GenericEmitter:
    return lambda call, *rest: _atomic(signed if call.scalar.is_signed else unsigned, call, *rest)


def _atomic_count(op: AtomicOp, call: Call, pointer: Operand) -> Operand:
    return _atomic(op, call, pointer, ir.Constant.of(call.result_type, 1))


def _compare_exchange(call: Call, pointer: Operand, expected: Operand, value: Operand) -> Operand:
    return _atomic(AtomicOp.COMPARE_EXCHANGE, call, pointer, value, expected)


def _add_atomic(name: str, value_count: int, emitter: GenericEmitter) -> None:
    parameters = "volatile anyspace gentype *" + ", gentype" * value_count
    # The specification has 64-bit forms only for `atom_`, but devices take both spellings, and
    # C would otherwise pass a `long *` to the 32-bit form with just a warning.
    scalars = (INT, UINT, LONG, ULONG, *([FLOAT] if name == "xchg" else []))
    spaces = (AddressSpace.GLOBAL, AddressSpace.LOCAL, AddressSpace.GENERIC)
    for prefix in ("atomic", "atom"):
        FAMILY.add(f"gentype {prefix}_{name}({parameters})", emitter, scalars, (1,), spaces)


for _op in (AtomicOp.ADD, AtomicOp.SUB, AtomicOp.AND, AtomicOp.OR, AtomicOp.XOR):
    _add_atomic(_op, 1, partial(_atomic, _op))
_add_atomic("min", 1, _atomic_by_sign(AtomicOp.SMIN, AtomicOp.UMIN))
_add_atomic("max", 1, _atomic_by_sign(AtomicOp.SMAX, AtomicOp.UMAX))
_add_atomic("inc", 0, partial(_atomic_count, AtomicOp.ADD))
_add_atomic("dec", 0, partial(_atomic_count, AtomicOp.SUB))
_add_atomic("xchg", 1, partial(_atomic, AtomicOp.EXCHANGE))
_add_atomic("cmpxchg", 2, _compare_exchange)
