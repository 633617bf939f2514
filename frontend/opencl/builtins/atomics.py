"""The atomics, fences and barriers that have an order or a scope (OpenCL C 3.0, 6.15.8, 6.15.12).

The IR has order and scope as fields. One that is known only at run time becomes a choice among
instructions, which the passes remove if inlining makes it a constant.
"""

from collections.abc import Iterator
from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family, GenericEmitter
from simtlab.frontend.opencl.features import Feature
from simtlab.frontend.opencl.names import ATOMIC_SCALARS, ORDERS, SCOPES
from simtlab.ir import AtomicOp, MemoryOrder, Op, Operand, Scope
from simtlab.ir.types import INT, LONG, UINT, ULONG, AddressSpace, ScalarType

FAMILY = Family(Feature.VERSION_2)

_SPACES = (AddressSpace.GLOBAL, AddressSpace.LOCAL, AddressSpace.GENERIC)
_INTEGERS = (INT, UINT, LONG, ULONG)
# The last of each also stands for the values that are not listed, so it is the strongest.
_ORDERS = dict(ORDERS.values())
_SCOPES = dict(sorted(SCOPES.values(), key=lambda pair: pair[1])[: len(Scope)])


def _orders(call: Call, given: Operand | None) -> Iterator[MemoryOrder]:
    if given is None:
        return iter([MemoryOrder.SEQUENTIAL])
    return (_ORDERS[number] for number in call.builder.cases(given, list(_ORDERS)))


def scopes(call: Call, given: Operand | None, default: Scope) -> Iterator[Scope]:
    if given is None:
        return iter([default])
    return (_SCOPES[number] for number in call.builder.cases(given, list(_SCOPES)))


@FAMILY.define("void work_group_barrier(uint)")
@FAMILY.define("void work_group_barrier(uint, memory_scope)")
def _barrier(call: Call, flags: Operand, given: Operand | None = None) -> None:
    for scope in scopes(call, given, Scope.WORK_GROUP):
        call.builder.emit(ir.Barrier(None, (call.fence_flags(flags),), call.location, scope=scope))


@FAMILY.define("void atomic_work_item_fence(uint, memory_order, memory_scope)")
def _fence(call: Call, flags: Operand, given_order: Operand, given_scope: Operand) -> None:
    for order in _orders(call, given_order):
        for scope in scopes(call, given_scope, Scope.DEVICE):
            call.builder.emit(
                ir.Fence(None, (call.fence_flags(flags),), call.location, order, scope)
            )


def _atomic(
    call: Call,
    op: AtomicOp,
    pointer: Operand,
    values: tuple[Operand, ...],
    given_order: Operand | None = None,
    given_scope: Operand | None = None,
    given_failure: Operand | None = None,
) -> Operand | None:
    """What memory held, in the call's type."""
    type = ir.type_of(call.scalar)
    old = ir.Register(type if op.is_float else ir.integer(call.scalar.bits))
    operands = (pointer, *(call.bitcast(value, old.type) for value in values))
    result = None if op is AtomicOp.STORE else old
    access = (result, operands, call.location, call.space, call.scalar.size, call.text)
    may_fail = op is AtomicOp.COMPARE_EXCHANGE
    for order in _orders(call, given_order):
        for failure in _orders(call, given_failure) if may_fail else [MemoryOrder.RELAXED]:
            for scope in scopes(call, given_scope, Scope.DEVICE):
                atomic = ir.Atomic(*access, op=op, order=order, scope=scope, failure_order=failure)
                call.builder.emit(atomic)
    return result and call.bitcast(result, type)


def _load(call: Call, pointer: Operand, *ordering: Operand) -> Operand | None:
    return _atomic(call, AtomicOp.LOAD, pointer, (), *ordering)


def _update(
    op: AtomicOp, call: Call, pointer: Operand, value: Operand, *ordering: Operand
) -> Operand | None:
    return _atomic(call, op, pointer, (value,), *ordering)


def _by_type(signed: AtomicOp, unsigned: AtomicOp, floating: AtomicOp) -> GenericEmitter:
    def emit(call: Call, *operands: Operand) -> Operand | None:
        op = floating if call.scalar.is_float else signed if call.scalar.is_signed else unsigned
        return _update(op, call, *operands)

    return emit


def _subtract(call: Call, pointer: Operand, value: Operand, *ordering: Operand) -> Operand | None:
    if call.scalar.is_float:
        return _update(AtomicOp.FADD, call, pointer, call.op(Op.FNEG, value), *ordering)
    return _update(AtomicOp.SUB, call, pointer, value, *ordering)


def _compare_exchange(
    call: Call,
    pointer: Operand,
    expectation: Operand,
    desired: Operand,
    success: Operand | None = None,
    failure: Operand | None = None,
    scope: Operand | None = None,
) -> Operand:
    """The weak form never fails without cause here."""
    expected = ir.Register(desired.type)
    plain = (call.location, AddressSpace.GENERIC, call.scalar.size, call.text)
    call.builder.emit(ir.Load(expected, (expectation,), *plain))
    old = _atomic(
        call, AtomicOp.COMPARE_EXCHANGE, pointer, (desired, expected), success, scope, failure
    )
    assert old
    is_equal = call.builder.compute(Op.EQ, call.bits_of(old), call.bits_of(expected), type=ir.I8)
    for has_succeeded in call.builder.cases(is_equal, (False, True)):
        if not has_succeeded:
            call.builder.emit(ir.Store(None, (expectation, old), *plain))
    return is_equal


def _test_and_set(call: Call, flag: Operand, *ordering: Operand) -> Operand:
    old = _update(AtomicOp.EXCHANGE, call, flag, ir.Constant.of(ir.I32, 1), *ordering)
    assert old
    return call.builder.compute(Op.NE, old, ir.Constant.of(ir.I32, 0), type=ir.I8)


def _clear(call: Call, flag: Operand, *ordering: Operand) -> None:
    _update(AtomicOp.STORE, call, flag, ir.Constant.of(ir.I32, 0), *ordering)


def _initialise(call: Call, pointer: Operand, value: Operand) -> None:
    """It is not atomic."""
    store = ir.Store(None, (pointer, value), call.location, call.space, call.scalar.size, call.text)
    call.builder.emit(store)


def _add(
    head: str,
    parameters: str,
    emitter: GenericEmitter,
    scalars: tuple[ScalarType, ...] = ATOMIC_SCALARS,
    orders: str = ", memory_order",
) -> None:
    parameters = f"volatile anyspace atomic_gentype *{parameters}"
    for suffix, ordering in (
        ("", ""),
        ("_explicit", orders),
        ("_explicit", f"{orders}, memory_scope"),
    ):
        FAMILY.add(f"{head}{suffix}({parameters}{ordering})", emitter, scalars, (1,), _SPACES)


FAMILY.add(
    "void atomic_init(volatile anyspace atomic_gentype *, gentype)",
    _initialise,
    ATOMIC_SCALARS,
    (1,),
    _SPACES,
)
_add("gentype atomic_load", "", _load)
_add("void atomic_store", ", gentype", partial(_update, AtomicOp.STORE))
_add("gentype atomic_exchange", ", gentype", partial(_update, AtomicOp.EXCHANGE))
_add("gentype atomic_fetch_add", ", gentype", _by_type(AtomicOp.ADD, AtomicOp.ADD, AtomicOp.FADD))
_add("gentype atomic_fetch_sub", ", gentype", _subtract)
_add("gentype atomic_fetch_min", ", gentype", _by_type(AtomicOp.SMIN, AtomicOp.UMIN, AtomicOp.FMIN))
_add("gentype atomic_fetch_max", ", gentype", _by_type(AtomicOp.SMAX, AtomicOp.UMAX, AtomicOp.FMAX))
for _op in (AtomicOp.AND, AtomicOp.OR, AtomicOp.XOR):
    _add(f"gentype atomic_fetch_{_op}", ", gentype", partial(_update, _op), _INTEGERS)
for _strength in ("strong", "weak"):
    _head = f"bool atomic_compare_exchange_{_strength}"
    _add(_head, ", generic gentype *, gentype", _compare_exchange, orders=", memory_order" * 2)
_add("bool atomic_flag_test_and_set", "", _test_and_set, (INT,))
_add("void atomic_flag_clear", "", _clear, (INT,))
