"""Builds the LLVM function for one handler, around the arithmetic of operations.py."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding
from llvmlite import ir as llvm

from simtlab import ir
from simtlab.simulator.engine import operations
from simtlab.simulator.engine.handlers.jobs import Handler, Job, RangeCheck
from simtlab.simulator.engine.handlers.scaffold import LONGEST_RUN, Scaffold
from simtlab.simulator.engine.vectors import (
    DOUBLE,
    FLOAT,
    I32,
    I64,
    Value,
    VectorBuilder,
    like,
    same,
    stored_type,
)


def generate(handler: Handler, symbol: str) -> Any:
    scaffold = Scaffold(handler, symbol)
    # The result may take the place of an operand, so these are judged first.
    checks_result = handler.check is RangeCheck.FINITE_RESULT
    returned = _out_of_range(scaffold, handler) if handler.check and not checks_result else None
    returned = _GENERATORS[handler.job](scaffold, handler) or returned
    if checks_result:
        returned = _out_of_range(scaffold, handler)
    scaffold.b.ret(I64(0) if returned is None else returned)
    module = binding.parse_assembly(str(scaffold.module))
    module.verify()
    return module


def _widened(b: VectorBuilder, stored: Value, type: ir.Type) -> Value:
    return b.half_to_float(stored) if type.scalar is ir.Scalar.F16 else stored


def makes_canonical_nans(handler: Handler) -> bool:
    is_float = handler.result is not None and handler.result.scalar.is_float
    return is_float and isinstance(handler.op, ir.Op) and handler.op not in operations.KEEPING_NANS


def apply(b: VectorBuilder, handler: Handler, operands: Sequence[Value]) -> Value:
    """The handler's operation, from stored operands to a stored result."""
    value = apply_with_any_nans(b, handler, operands)
    return b.with_canonical_nans(value) if makes_canonical_nans(handler) else value


def apply_with_any_nans(b: VectorBuilder, handler: Handler, operands: Sequence[Value]) -> Value:
    op, result = handler.op, handler.result
    assert isinstance(op, ir.Op) and result
    operation = operations.OPERATIONS[op]
    if op is ir.Op.SELECT:
        condition, *choices = operands
        is_true = b.icmp_signed("!=" if result.width == 1 else "<", condition, same(condition, 0))
        return operation(b, is_true, *choices)
    if op is ir.Op.MOVE:
        return operation(b, *operands)

    b.result_is_half = result.scalar is ir.Scalar.F16
    b.result_type = like(operands[0], FLOAT if b.result_is_half else stored_type(result.scalar))
    value = operation(b, *map(functools.partial(_widened, b), operands, handler.operands))
    if op.form in (ir.Form.COMPARE_INTEGER, ir.Form.COMPARE_FLOAT):
        return (b.zext if result.width == 1 else b.sext)(value, b.result_type)
    if b.result_is_half:
        return b.round_to_half(value)
    if result.scalar.is_float:
        return (b.fptrunc if value.type.element == DOUBLE else b.fpext)(value, b.result_type)
    return value


def _compute(s: Scaffold, handler: Handler) -> None:
    width = s.result.type.width
    at_once = max(1, LONGEST_RUN // 2 // s.lanes)
    values = []
    for first in range(0, width, at_once):
        count = min(at_once, width - first)
        operands = [s.read_components(operand, first, count) for operand in s.operands]
        values.append(apply(s.b, handler, operands))
    s.write_components(values)


def fails_check(b: VectorBuilder, handler: Handler, judged: Sequence[Value]) -> Value:
    """For each element of the stored operands or, if that is what the check judges, the result."""
    assert handler.check and handler.result
    types = [handler.result] if handler.check is RangeCheck.FINITE_RESULT else handler.operands
    values = list(map(functools.partial(_widened, b), judged, types))
    b.result_type = like(values[0], stored_type(handler.result.scalar))
    return operations.RANGE_CHECKS[handler.check](b, handler.op, *values)


def _out_of_range(s: Scaffold, handler: Handler) -> Value:
    """The mask of the lanes in which any component fails the handler's check."""
    judged = [s.result] if handler.check is RangeCheck.FINITE_RESULT else s.operands
    lanes = I64(0)
    for component in range(s.result.type.width):
        fails = fails_check(s.b, handler, [s.read_components(each, component) for each in judged])
        lanes = s.b.or_(lanes, s.b.zext(s.b.bitcast(fails, s.mask.type), I64))
    return lanes


def _shuffle(s: Scaffold, handler: Handler) -> None:
    # All are read before any is written, for `v = v.yx`.
    components = [s.read_components(operand) for operand in s.operands]
    if s.lanes == 1:
        components = [s.b.vector([s.b.extract_element(each, I32(0)) for each in components])]
    s.write_components(components)


def _deliver(s: Scaffold, handler: Handler) -> None:
    words = s.read_components(s.lane_words)
    s.write_components([s.b.resize(words, stored_type(s.result.type.scalar))])


def _test(s: Scaffold, handler: Handler) -> Value:
    condition = s.read_components(s.operands[0])
    is_true = s.b.icmp_unsigned("!=", condition, same(condition, 0))
    return s.b.zext(s.b.bitcast(is_true, s.mask.type), I64)


def _host_address(s: Scaffold, lane: Value) -> Value:
    return s.b.extract_element(s.read_lane(s.lane_words, lane), I32(0))


def lane_type(type: ir.Type) -> Any:
    return llvm.VectorType(stored_type(type.scalar), type.width)


def _load(s: Scaffold, handler: Handler) -> None:
    def load(lane: Value) -> None:
        s.write_lane(lane, s.b.read(_host_address(s, lane), lane_type(s.result.type)))

    s.for_active_lanes(load, unroll=s.lanes * s.result.type.width <= LONGEST_RUN)


def _store(s: Scaffold, handler: Handler) -> None:
    (value,) = s.operands

    def store(lane: Value) -> None:
        s.b.write(_host_address(s, lane), s.read_lane(value, lane))

    s.for_active_lanes(store, unroll=s.lanes * value.type.width <= LONGEST_RUN)


def _atomic(s: Scaffold, handler: Handler) -> None:
    assert isinstance(handler.op, ir.AtomicOp)
    operation, type = operations.ATOMIC_OPERATIONS[handler.op], s.result.type
    is_half_arithmetic = handler.op.is_float and type.scalar is ir.Scalar.F16

    def update(lane: Value) -> None:
        address = _host_address(s, lane)
        old = s.b.read(address, lane_type(s.result.type))
        values = [old, *(s.read_lane(each, lane) for each in s.operands)]
        if is_half_arithmetic:
            s.b.write(address, s.b.round_to_half(operation(s.b, *map(s.b.half_to_float, values))))
        else:
            s.b.write(address, operation(s.b, *values))
        s.write_lane(lane, old)

    s.for_active_lanes(update, unroll=False)


def apply_to_lane(b: VectorBuilder, handler: Handler, operands: Sequence[Value]) -> Value:
    """For the jobs that take one lane at a time. Each value is a vector of its components."""
    assert handler.result
    if handler.job is Job.LIBRARY:
        return apply(b, handler, operands)
    if handler.job is Job.BITCAST:
        return b.bitcast(*operands, lane_type(handler.result))
    value = _ACROSS_COMPONENTS[handler.job](b, *operands)
    return b.with_canonical_nans(value) if handler.job is Job.SUM else value


def _lane_by_lane(s: Scaffold, handler: Handler) -> None:
    def compute(lane: Value) -> None:
        operands = [s.read_lane(each, lane) for each in s.operands]
        s.write_lane(lane, apply_to_lane(s.b, handler, operands))

    s.for_active_lanes(compute, unroll=False)


_ACROSS_COMPONENTS: dict[Job, Callable[..., Value]] = {
    Job.EXTRACT: operations.extract_component,
    Job.INSERT: operations.insert_component,
    Job.SUM: operations.sum_components,
}
_GENERATORS: dict[Job, Callable[[Scaffold, Handler], Value]] = {
    Job.COMPUTE: _compute,
    Job.SHUFFLE: _shuffle,
    Job.DELIVER: _deliver,
    Job.TEST: _test,
    Job.LOAD: _load,
    Job.STORE: _store,
    Job.ATOMIC: _atomic,
    **dict.fromkeys([Job.LIBRARY, Job.BITCAST, *_ACROSS_COMPONENTS], _lane_by_lane),
}
