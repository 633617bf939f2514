"""Compiles a native function with numba. Only a run that finds nothing cached imports this."""

from collections.abc import Callable, Mapping
from typing import Any

import numba
from llvmlite import ir as llvm
from numba import extending, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing import templates

from simtlab.simulator.native import primitives
from simtlab.simulator.native.references import Reference
from simtlab.simulator.native.translation import CONTEXT, Translation

I8, I16, I32, I64 = (llvm.IntType(bits) for bits in (8, 16, 32, 64))
FALSE, TRUE = llvm.IntType(1)(0), llvm.IntType(1)(1)


def compile_entries(functions: Mapping[str, Callable[..., Any]], state: tuple[Any, ...]) -> Any:
    """An LLVM module that exports each function under its symbol, and nothing else."""
    state_type = Reference(numba.typeof(state))
    with global_compiler_lock:
        translation = Translation()
        for symbol, function in functions.items():
            integers = [types.int64] * (function.__code__.co_argcount - 1)
            callee = translation.translate(function, (state_type, *integers))
            translation.add_ir_module(_c_wrapper(callee, symbol))
        module = translation.finish()
    for definition in (*module.functions, *module.global_variables):
        if definition.name not in functions and not definition.is_declaration:
            # This lets LLVM drop the arguments, and the error paths, that nothing uses.
            definition.linkage = "internal"
    return module


def _c_wrapper(callee: Any, symbol: str) -> Any:
    """A module in which `symbol` takes integers, as C would pass them, and calls `callee`."""
    module, signature = CONTEXT.create_module(symbol), callee.signature
    wrapper = llvm.Function(module, llvm.FunctionType(I64, [I64] * len(signature.args)), symbol)
    builder = llvm.IRBuilder(wrapper.append_basic_block())
    address, *integers = wrapper.args
    state = builder.inttoptr(address, CONTEXT.get_value_type(signature.args[0]))
    status, result = CONTEXT.call_internal_no_propagate(
        builder, callee.fndesc, signature, [state, *integers]
    )
    with builder.if_then(status.is_error):
        # No such function exists, so the loader refuses the code unless LLVM finds this path dead.
        builder.call(llvm.Function(module, llvm.FunctionType(I64, []), "numba_raise"), [])
    if signature.return_type == types.none:
        builder.ret(I64(0))
    else:
        builder.ret(CONTEXT.cast(builder, result, signature.return_type, types.int64))
    return module


@extending.typeof_impl.register(primitives.Hook)  # type: ignore[untyped-decorator]
def _type_of_hook(hook: int, context: Any) -> Any:
    return types.int64


def _define(primitive: Callable[..., Any], result: Any, emit: Callable[..., Any]) -> None:
    """Tell numba that `primitive`, on integers, is the instructions that `emit` builds."""

    @templates.infer_global(primitive)
    class AnyIntegers(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, argument_types: Any, keywords: Any) -> Any:
            return result(*argument_types)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = [
            _as_integer(context, builder, argument, argument_type)
            for argument, argument_type in zip(arguments, signature.args, strict=True)
        ]
        value = emit(builder, *integers)
        return context.get_dummy_value() if result is types.void else value

    extending.lower_builtin(primitive, types.VarArg(types.Any))(lower)


def _as_integer(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    """An array stands for the address of its data."""
    if isinstance(value_type, types.Array):
        return builder.ptrtoint(context.make_array(value_type)(context, builder, value).data, I64)
    return context.cast(builder, value, value_type, types.int64)


def _element(builder: Any, address: Any, index: Any, element_type: Any) -> Any:
    return builder.gep(builder.inttoptr(address, element_type.as_pointer()), [index])


def _reader(element_type: Any) -> Callable[..., Any]:
    def emit(builder: Any, address: Any, index: Any) -> Any:
        value = builder.load(_element(builder, address, index, element_type), align=1)
        return builder.sext(value, I64)

    return emit


def _writer(element_type: Any) -> Callable[..., Any]:
    def emit(builder: Any, address: Any, index: Any, value: Any) -> None:
        target = _element(builder, address, index, element_type)
        builder.store(builder.trunc(value, element_type), target, align=1)

    return emit


def _copy_bytes(builder: Any, destination: Any, source: Any, count: Any) -> None:
    pointer = I8.as_pointer()
    memmove = builder.module.declare_intrinsic("llvm.memmove", [pointer, pointer, I64])
    ends = [builder.inttoptr(address, pointer) for address in (destination, source)]
    builder.call(memmove, [*ends, count, FALSE])


def _fill_bytes(builder: Any, destination: Any, byte: Any, count: Any) -> None:
    pointer = I8.as_pointer()
    memset = builder.module.declare_intrinsic("llvm.memset", [pointer, I64])
    start = builder.inttoptr(destination, pointer)
    builder.call(memset, [start, builder.trunc(byte, I8), count, FALSE])


def _call_address(builder: Any, address: Any, *arguments: Any) -> Any:
    signature = llvm.FunctionType(I64, [I64] * len(arguments))
    return builder.call(builder.inttoptr(address, signature.as_pointer()), arguments)


def _call_hook(builder: Any, hook: Any, *arguments: Any) -> Any:
    code, state = (_reader(I64)(builder, hook, I64(index)) for index in (0, 1))
    return _call_address(builder, code, state, *arguments)


def _rotate_right(builder: Any, mask: Any, count: Any) -> Any:
    shift = builder.module.declare_intrinsic("llvm.fshr", [I64], llvm.FunctionType(I64, [I64] * 3))
    return builder.call(shift, [mask, mask, count])


def _either(builder: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    choice = builder.select(builder.icmp_unsigned("!=", condition, I64(0)), if_true, if_false)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


def _prefetcher(is_write: bool) -> Callable[..., Any]:
    def emit(builder: Any, address: Any) -> None:
        pointer = I8.as_pointer()
        signature = llvm.FunctionType(llvm.VoidType(), [pointer, I32, I32, I32])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
        nearest_cache, of_data = I32(3), I32(1)
        target = builder.inttoptr(address, pointer)
        builder.call(prefetch, [target, I32(int(is_write)), nearest_cache, of_data])

    return emit


def _publish(builder: Any, address: Any, value: Any) -> None:
    builder.store_atomic(value, builder.inttoptr(address, I64.as_pointer()), "release", 8)


def _acquire(builder: Any, address: Any) -> Any:
    return builder.load_atomic(builder.inttoptr(address, I64.as_pointer()), "acquire", 8)


def _without_lowest_lane(builder: Any, mask: Any) -> Any:
    return builder.and_(mask, builder.sub(mask, I64(1)))


_define(primitives.call_hook, types.int64, _call_hook)
_define(primitives.without_lowest_lane, types.int64, _without_lowest_lane)
_define(primitives.rotate_right, types.int64, _rotate_right)
_define(primitives.either, types.int64, _either)
_define(primitives.prefetch, types.void, _prefetcher(is_write=False))
_define(primitives.prefetch_to_write, types.void, _prefetcher(is_write=True))
_define(primitives.publish_i64, types.void, _publish)
_define(primitives.acquire_i64, types.int64, _acquire)
_define(primitives.expect_below, types.void, lambda builder, value, limit: None)
_define(primitives.lane_bit, types.int64, lambda builder, lane: builder.shl(I64(1), lane))
_define(primitives.lowest_lane, types.int64, lambda builder, mask: builder.cttz(mask, TRUE))
_define(primitives.count_lanes, types.int64, lambda builder, mask: builder.ctpop(mask))
_define(primitives.is_below, types.boolean, lambda builder, *ab: builder.icmp_unsigned("<", *ab))
_define(primitives.read_i8, types.int64, _reader(I8))
_define(primitives.read_i16, types.int64, _reader(I16))
_define(primitives.read_i32, types.int64, _reader(I32))
_define(primitives.read_i64, types.int64, _reader(I64))
_define(primitives.write_i8, types.void, _writer(I8))
_define(primitives.write_i16, types.void, _writer(I16))
_define(primitives.write_i32, types.void, _writer(I32))
_define(primitives.write_i64, types.void, _writer(I64))
_define(primitives.copy_bytes, types.void, _copy_bytes)
_define(primitives.fill_bytes, types.void, _fill_bytes)
_define(primitives.call_address, types.int64, _call_address)
_define(primitives.address_of, types.int64, lambda builder, address: address)
