"""LLVM's instruction builder, with shorthands for vectors and for half precision."""

import math
import platform
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir as llvm

from simtlab import ir
from simtlab.simulator.native.loader import host_cpu

Value = Any  # llvmlite has no type annotations.

I1, I8, I16, I32, I64 = (llvm.IntType(bits) for bits in (1, 8, 16, 32, 64))
FLOAT, DOUBLE = llvm.FloatType(), llvm.DoubleType()


def stored_type(scalar: ir.Scalar) -> Any:
    """Halves are kept as 16-bit integers, and pointers as 64-bit ones."""
    return {ir.Scalar.F32: FLOAT, ir.Scalar.F64: DOUBLE}.get(scalar) or llvm.IntType(scalar.bits)


def like(value: Value, element: Any) -> Any:
    """A vector type as long as `value`."""
    return llvm.VectorType(element, value.type.count)


def splat(vector_type: Any, number: float) -> Value:
    return vector_type([vector_type.element(number)] * vector_type.count)


def same(value: Value, number: float) -> Value:
    """`number`, with the type of `value`."""
    return splat(value.type, number)


class VectorBuilder(llvm.IRBuilder):  # type: ignore[misc]
    # Of the operation being built. For a half result, the type is float.
    result_type: Any
    result_is_half: bool

    def declared(self, name: str, result: Any, arguments: Sequence[Value]) -> Value:
        signature = llvm.FunctionType(result, [argument.type for argument in arguments])
        function = self.module.globals.get(name) or llvm.Function(self.module, signature, name)
        return self.call(function, arguments)

    def read(self, address: Value, type: Any) -> Value:
        return self.load(self.inttoptr(address, type.as_pointer()), align=1)

    def read_to_blend(self, address: Value, type: Any) -> Value:
        """LLVM would make a masked store of a plain read, blend and write, which is slow on AMD."""
        value = self.read(address, type)
        constraint = llvm.FunctionType(llvm.VoidType(), [])
        self.asm(constraint, "", "~{memory}", [], side_effect=True)
        return value

    def blend(self, mask: Value, lanes: int, value: Value, otherwise: Value) -> Value:
        """`value` in the lanes whose bits an i64 has. Both are laid out [component][lane]."""
        element = value.type.element
        size = 32 if element == FLOAT else 64 if element == DOUBLE else element.width
        wide = llvm.IntType(max(size, 32 if lanes <= 32 else 64))
        bits = like(value, wide)([wide(1 << n % lanes) for n in range(value.type.count)])
        spread = self.pick(self.vector([self.trunc(mask, wide)]), [0] * value.type.count)
        return self.select(
            self.icmp_unsigned("==", self.and_(spread, bits), bits), value, otherwise
        )

    def write(self, address: Value, value: Value) -> None:
        self.store(value, self.inttoptr(address, value.type.as_pointer()), align=1)

    def intrinsic(self, name: str, first: Value, *rest: Value) -> Value:
        suffix = f"v{first.type.count}{first.type.element.intrinsic_name}"
        return self.declared(f"llvm.{name}.{suffix}", first.type, [first, *rest])

    def pick(self, vector: Value, indices: Sequence[int]) -> Value:
        selection = llvm.VectorType(I32, len(indices))([I32(index) for index in indices])
        return self.shuffle_vector(vector, vector.type(llvm.Undefined), selection)

    def vector(self, scalars: Sequence[Value]) -> Value:
        vector = llvm.VectorType(scalars[0].type, len(scalars))(llvm.Undefined)
        for index, scalar in enumerate(scalars):
            vector = self.insert_element(vector, scalar, I32(index))
        return vector

    def scalars(self, vector: Value) -> list[Value]:
        return [self.extract_element(vector, I32(index)) for index in range(vector.type.count)]

    def replace_elements(
        self, vector: Value, wanted: Value, element: Callable[[Value], Value]
    ) -> Value:
        """With `element(index)` wherever `wanted` is true, which should be rare."""
        bits = self.bitcast(wanted, llvm.IntType(vector.type.count))
        before, loop, after = self.block, self.append_basic_block(), self.append_basic_block()
        self.cbranch(self.icmp_unsigned("!=", bits, bits.type(0)), loop, after).set_weights([1, 99])
        self.position_at_end(loop)
        remaining, current = self.phi(bits.type), self.phi(vector.type)
        index = self.cttz(remaining, I1(True))
        changed = self.insert_element(current, element(index), index)
        rest = self.and_(remaining, self.sub(remaining, bits.type(1)))
        self.cbranch(self.icmp_unsigned("!=", rest, bits.type(0)), loop, after)
        self.position_at_end(after)
        result = self.phi(vector.type)
        for phi, first, later in (
            (remaining, bits, rest),
            (current, vector, changed),
            (result, vector, changed),
        ):
            phi.add_incoming(first, before)
            phi.add_incoming(later, loop)
        return result

    def resize(self, value: Value, element: Any) -> Value:
        """Sign-extend or truncate integers."""
        change = self.sext if element.width > value.type.element.width else self.trunc
        return change(value, like(value, element))

    def to_double(self, value: Value) -> Value:
        return self.fpext(value, like(value, DOUBLE))

    def is_nan(self, value: Value) -> Value:
        return self.fcmp_unordered("uno", value, value)

    def with_canonical_nans(self, stored: Value) -> Value:
        if stored.type.element != I16:
            return self.select(self.is_nan(stored), same(stored, math.nan), stored)
        magnitude = self.and_(stored, same(stored, 0x7FFF))
        is_nan = self.icmp_signed(">", magnitude, same(stored, 0x7C00))
        return self.select(is_nan, same(stored, 0x7E00), stored)

    def half_to_float(self, bits: Value) -> Value:
        if _converts_halves():
            return self.fpext(self.bitcast(bits, like(bits, llvm.HalfType())), like(bits, FLOAT))
        wide = self.zext(bits, like(bits, I32))
        sign = self.shl(self.and_(wide, same(wide, 0x8000)), same(wide, 16))
        magnitude = self.shl(self.and_(wide, same(wide, 0x7FFF)), same(wide, 13))
        # Scaling moves the exponent from half's bias to float's, and is right for subnormals too.
        unscaled = self.bitcast(magnitude, like(bits, FLOAT))
        finite = self.bitcast(self.fmul(unscaled, same(unscaled, 2.0**112)), wide.type)
        is_finite = self.icmp_unsigned("<", magnitude, same(wide, 0x7C00 << 13))
        result = self.select(is_finite, finite, self.or_(magnitude, same(wide, 0x7F800000)))
        return self.bitcast(self.or_(result, sign), unscaled.type)

    def round_to_half(self, value: Value) -> Value:
        """From float or double, to nearest even."""
        if value.type.element == DOUBLE:
            value = self._round_to_odd_float(value)
        if _converts_halves():
            return self.bitcast(self.fptrunc(value, like(value, llvm.HalfType())), like(value, I16))
        magnitude = self.intrinsic("fabs", value)
        bits = self.bitcast(magnitude, like(value, I32))
        # Beside 0.5, a float's last place is a subnormal half's, so the addition does the rounding.
        aligned = self.bitcast(self.fadd(magnitude, same(value, 0.5)), bits.type)
        subnormal = self.sub(aligned, same(bits, 0x3F000000))
        is_odd = self.and_(self.lshr(bits, same(bits, 13)), same(bits, 1))
        rounded = self.add(self.add(bits, same(bits, 0xFFF - (112 << 23))), is_odd)
        result = self.lshr(rounded, same(bits, 13))
        for condition, replacement in (
            (self.fcmp_ordered("<", magnitude, same(value, 2.0**-14)), subnormal),
            (self.fcmp_ordered(">=", magnitude, same(value, 2.0**16)), same(bits, 0x7C00)),
            (self.is_nan(value), same(bits, 0x7E00)),
        ):
            result = self.select(condition, replacement, result)
        sign = self.lshr(self.xor(self.bitcast(value, bits.type), bits), same(bits, 16))
        return self.trunc(self.or_(result, sign), like(value, I16))

    def _round_to_odd_float(self, value: Value) -> Value:
        """An odd last bit stands for "inexact", so that rounding again cannot meet a false tie."""
        nearest = self.fptrunc(value, like(value, FLOAT))
        bits = self.bitcast(nearest, like(value, I32))
        exact, rounded = (self.intrinsic("fabs", v) for v in (value, self.to_double(nearest)))
        toward_zero = self.sub(bits, self.zext(self.fcmp_ordered(">", rounded, exact), bits.type))
        is_inexact = self.zext(self.fcmp_ordered("!=", rounded, exact), bits.type)
        return self.bitcast(self.or_(toward_zero, is_inexact), nearest.type)


def _converts_halves() -> bool:
    """Otherwise LLVM would call helper functions that this process does not have."""
    return platform.machine() in ("arm64", "aarch64") or "+f16c" in host_cpu()[1]
