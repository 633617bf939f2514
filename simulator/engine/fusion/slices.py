"""What fused code needs to work on a *slice*: the few lanes that go through a run together.

A value is a list of vectors: one for each component, across the slice's lanes. On a machine with
one lane, it is a single vector of all the components.
"""

from typing import Any

from llvmlite import ir as llvm

from simtlab import ir
from simtlab.simulator.engine.fusion.runs import Run, lanes_at_once
from simtlab.simulator.engine.state import Event, Warp
from simtlab.simulator.engine.vectors import I32, I64, Value, VectorBuilder, stored_type
from simtlab.simulator.native import field_offset

Parts = list[Value]


class Slice:
    def __init__(self, run: Run, function: Any) -> None:
        self.run, self.count = run, lanes_at_once(run.lanes)
        self.b = VectorBuilder(function.append_basic_block())
        self.context, self.warp, self.number, self.pc, self.events, self.payload = function.args
        self.mask = self.field(self.warp, Warp.active)
        self.first: Value = I64(0)  # Its first lane
        self.position = 0  # Of the instruction being built, within the run

    def field(self, row: Value, field: int) -> Value:
        return self.b.read(self.past(row, field_offset(field)), I64)

    def past(self, start: Value, distance: int) -> Value:
        return self.b.add(start, I64(distance)) if distance else start

    def event_field(self, field: int) -> Value:
        """Its address, in the present instruction's event."""
        return self.past(self.events, self.position * Event.DTYPE.itemsize + field_offset(field))

    def own_words(self, start: Value) -> Value:
        """The slice's part of an array of 64-bit words by lane."""
        return self.b.add(start, self.b.mul(self.first, I64(8)))

    def spread(self, scalar: Value) -> Value:
        return self.b.pick(self.b.vector([scalar]), [0] * self.count)

    def active_lanes(self) -> Value:
        """As bits of the warp's mask."""
        own = self.b.shl(I64((1 << self.count) - 1), self.first)
        return own if self.run.is_whole else self.b.and_(own, self.mask)

    def lanes_where(self, is_true: Value) -> Value:
        """Likewise."""
        b = self.b
        lanes = b.shl(b.zext(b.bitcast(is_true, llvm.IntType(self.count)), I64), self.first)
        return lanes if self.run.is_whole else b.and_(lanes, self.mask)

    def if_active(self, value: Value, otherwise: Value) -> Value:
        return self.b.blend(self.b.lshr(self.mask, self.first), self.count, value, otherwise)

    def read(self, start: Value, type: ir.Type, *, to_blend: bool = False) -> Parts:
        """Its lanes of a value that is laid out [component][lane]."""
        length = self.count if self.run.lanes > 1 else type.width
        vector_type = llvm.VectorType(stored_type(type.scalar), length)
        read = self.b.read_to_blend if to_blend else self.b.read
        return [read(address, vector_type) for address in self._part_addresses(start, type)]

    def write(self, start: Value, type: ir.Type, value: Parts) -> None:
        for address, part in zip(self._part_addresses(start, type), value, strict=True):
            self.b.write(address, part)

    def _part_addresses(self, start: Value, type: ir.Type) -> list[Value]:
        size, lanes = type.scalar.bits // 8, self.run.lanes
        start = self.b.add(start, self.b.mul(self.first, I64(size)))
        return [self.past(start, n * lanes * size) for n in range(type.width if lanes > 1 else 1)]

    def lane(self, value: Parts, lane: int) -> Value:
        """All components of one lane, as one vector."""
        if self.run.lanes == 1:
            return value[0]
        return self.b.vector([self.b.extract_element(part, I32(lane)) for part in value])

    def from_lanes(self, lanes: list[Value]) -> Parts:
        if self.run.lanes == 1:
            return lanes
        return [self.b.vector(each) for each in zip(*map(self.b.scalars, lanes), strict=True)]
