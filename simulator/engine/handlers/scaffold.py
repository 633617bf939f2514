"""The parts that every handler has: finding its registers, loops over lanes and masked writes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from llvmlite import ir as llvm

from simtlab import ir
from simtlab.simulator.engine.handlers.jobs import Handler
from simtlab.simulator.engine.vectors import I1, I64, Value, VectorBuilder, stored_type

# Vectors and straight-line code are kept to about this many elements, as LLVM is slow beyond it.
LONGEST_RUN = 64


class Register(NamedTuple):
    """A result or operand while the handler runs."""

    address: Value
    type: ir.Type


class Scaffold:
    def __init__(self, handler: Handler, symbol: str) -> None:
        self.module = llvm.Module()
        self.lanes = handler.lanes
        function = llvm.Function(self.module, llvm.FunctionType(I64, [I64] * 5), symbol)
        function.attributes.add("nounwind")
        self.b = b = VectorBuilder(function.append_basic_block())
        registers, constants_end, arguments, mask, lane_words = function.args
        self.mask = b.trunc(mask, llvm.IntType(self.lanes))
        self.lane_words = Register(lane_words, ir.I64)

        def register(position: int, type: ir.Type) -> Register:
            place = self.b.read(b.add(arguments, I64(8 * position)), I64)
            base = b.select(b.icmp_signed("<", place, I64(0)), constants_end, registers)
            return Register(b.add(base, place), type)

        types = [handler.result, *handler.operands] if handler.result else handler.operands
        self.operands = [register(position, type) for position, type in enumerate(types)]
        if handler.result:
            self.result = self.operands.pop(0)

    def _element_address(self, register: Register, component: int, lane: Value) -> Value:
        index = self.b.add(lane, I64(component * self.lanes))
        return self.b.add(register.address, self.b.mul(index, I64(register.type.scalar.bits // 8)))

    def read_components(self, register: Register, first: int = 0, count: int = 1) -> Value:
        """Some components of all lanes, as one vector."""
        vector_type = llvm.VectorType(stored_type(register.type.scalar), count * self.lanes)
        return self.b.read(self._element_address(register, first, I64(0)), vector_type)

    def write_components(self, values: Sequence[Value]) -> None:
        """Fill the result with vectors of whole components, in the lanes of the mask."""
        b = self.b

        def write_all(blend: Callable[[Value, Value], Value]) -> None:
            first = 0
            for value in values:
                address = self._element_address(self.result, first, I64(0))
                self.b.write(address, blend(address, value))
                first += value.type.count // self.lanes

        def keep_inactive(address: Value, value: Value) -> Value:
            old = b.read_to_blend(address, value.type)
            return b.blend(b.zext(self.mask, I64), self.lanes, value, old)

        self._by_mask(lambda: write_all(lambda _, value: value), lambda: write_all(keep_inactive))

    def read_lane(self, register: Register, lane: Value) -> Value:
        """All components of one lane, as one vector."""
        if self.lanes == 1:
            return self.read_components(register, 0, register.type.width)
        element = stored_type(register.type.scalar)
        components = range(register.type.width)
        return self.b.vector(
            [self.b.read(self._element_address(register, c, lane), element) for c in components]
        )

    def write_lane(self, lane: Value, value: Value) -> None:
        if self.lanes == 1:
            self.b.write(self.result.address, value)
            return
        for component, scalar in enumerate(self.b.scalars(value)):
            self.b.write(self._element_address(self.result, component, lane), scalar)

    def for_active_lanes(self, body: Callable[[Value], None], *, unroll: bool) -> None:
        def every_lane() -> None:
            for lane in range(self.lanes):
                body(I64(lane))

        if unroll or self.lanes == 1:
            self._by_mask(every_lane, lambda: self._loop_over_mask(body))
        else:
            self._loop_over_mask(body)

    def _loop_over_mask(self, body: Callable[[Value], None]) -> None:
        b = self.b
        mask = b.zext(self.mask, I64)  # Never empty
        before, loop, after = b.block, b.append_basic_block(), b.append_basic_block()
        b.branch(loop)
        b.position_at_end(loop)
        remaining = b.phi(I64)
        body(b.cttz(remaining, I1(True)))
        rest = b.and_(remaining, b.sub(remaining, I64(1)))
        remaining.add_incoming(mask, before)
        remaining.add_incoming(rest, b.block)
        b.cbranch(b.icmp_unsigned("!=", rest, I64(0)), loop, after)
        b.position_at_end(after)

    def _by_mask(self, if_full: Callable[[], None], otherwise: Callable[[], None]) -> None:
        if self.lanes == 1:
            if_full()
            return
        is_full = self.b.icmp_unsigned("==", self.mask, self.mask.type(-1))
        with self.b.if_else(is_full, likely=True) as (full, partial):
            with full:
                if_full()
            with partial:
                otherwise()
