"""A load or store in fused code.

It checks its pointers against its Window, and asks the engine about any that lie outside. Lanes
that are all active and use one address, or consecutive ones, have quicker ways.
"""

from collections.abc import Callable

from llvmlite import ir as llvm

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.fusion.slices import Parts, Slice
from simtlab.simulator.engine.handlers.generate import lane_type
from simtlab.simulator.engine.handlers.scaffold import LONGEST_RUN
from simtlab.simulator.engine.state import Event, RunContext, Warp, Window
from simtlab.simulator.engine.vectors import I32, I64, Value


class FusedAccess:
    def __init__(self, s: Slice, pointers: Value, space: AddressSpace, type: ir.Type) -> None:
        self.s, self.b, self.pointers, self.type = s, s.b, pointers, type
        b, windows = s.b, s.field(s.context, RunContext.windows)
        window = b.add(windows, b.mul(s.past(s.pc, s.position), I64(Window.DTYPE.itemsize)))
        self.origin, self.limit = s.field(window, Window.origin), s.field(window, Window.limit)
        self.start, self.item_stride = s.field(window, Window.host), None
        if space in (AddressSpace.LOCAL, AddressSpace.PRIVATE):
            slot = s.field(s.warp, Warp.slot)
            self.start = b.add(self.start, b.mul(slot, s.field(window, Window.slot_stride)))
        if space is AddressSpace.PRIVATE:
            self.item_stride = s.field(window, Window.item_stride)
            item = b.add(s.field(s.warp, Warp.first_item), s.first)
            self.start = b.add(self.start, b.mul(item, self.item_stride))
        self.has_patterns = s.run.is_whole and 1 < s.count <= LONGEST_RUN // type.width
        self._ways: list[tuple[llvm.Block, Parts]] = []
        self._end = b.append_basic_block()

    def load(self) -> Parts:
        s, b, one = self.s, self.b, lane_type(self.type)

        def consecutive(address: Value) -> Parts:
            whole = b.read(address, llvm.VectorType(one.element, one.count * s.count))
            return [b.pick(whole, range(n, whole.type.count, one.count)) for n in range(one.count)]

        def same(address: Value) -> Parts:
            if self.item_stride is None:
                return list(map(s.spread, b.scalars(b.read(address, one))))
            return s.from_lanes([b.read(each, one) for each in self._of_each_item(address)])

        if self.has_patterns and self.item_stride is None:
            self._if_spaced(self.type.size, consecutive)
        if self.has_patterns:
            self._if_spaced(0, same)
        return self._finish(s.from_lanes([b.read(each, one) for each in self._resolve()[0]]))

    def store(self, value: Parts) -> None:
        s, b = self.s, self.b
        lanes = [s.lane(value, lane) for lane in range(s.count)]

        def scatter(addresses: list[Value]) -> Parts:
            for address, lane in zip(addresses, lanes, strict=True):
                b.write(address, lane)
            return []

        def consecutive(address: Value) -> Parts:
            elements = [b.extract_element(part, I32(n)) for n in range(s.count) for part in value]
            b.write(address, b.vector(elements))
            return []

        if self.has_patterns and self.item_stride is None:
            self._if_spaced(self.type.size, consecutive)
        elif self.has_patterns:
            self._if_spaced(0, lambda address: scatter(self._of_each_item(address)))
        addresses, faulty = self._resolve()
        scatter(addresses)
        if self.type.width > 1:
            with b.if_then(b.icmp_unsigned("!=", faulty, I64(0)), likely=False):
                self._call(RunContext.finish_store, faulty)
        self._finish([])

    def _of_each_item(self, first: Value) -> list[Value]:
        """The same place in the private memory of each lane."""
        addresses = [first]
        while len(addresses) < self.s.count:
            addresses.append(self.b.add(addresses[-1], self.item_stride))
        return addresses

    def _if_spaced(self, spacing: int, access: Callable[[Value], Parts]) -> None:
        """Do `access` from the first lane's address, if the lanes lie so and are all in bounds."""
        s, b = self.s, self.b
        first = b.extract_element(self.pointers, I32(0))
        steps = self.pointers.type([I64(spacing * lane) for lane in range(s.count)])
        differences = b.xor(b.sub(self.pointers, steps), s.spread(first))
        strays = b.declared(f"llvm.vector.reduce.or.v{s.count}i64", I64, [differences])
        offset = b.sub(first, self.origin)
        last = s.past(offset, spacing * (s.count - 1))
        fits = b.and_(*(b.icmp_unsigned("<", each, self.limit) for each in (offset, last)))
        quick, otherwise = b.append_basic_block(), b.append_basic_block()
        b.cbranch(b.and_(fits, b.icmp_unsigned("==", strays, I64(0))), quick, otherwise)
        b.position_at_end(quick)
        self._leave(access(b.add(self.start, offset)))
        b.position_at_end(otherwise)

    def _leave(self, value: Parts) -> None:
        self._ways.append((self.b.block, value))
        self.b.branch(self._end)

    def _finish(self, value: Parts) -> Parts:
        self._leave(value)
        self.b.position_at_end(self._end)
        joined = [self.b.phi(part.type) for part in value]
        for block, parts in self._ways:
            for phi, part in zip(joined, parts, strict=True):
                phi.add_incoming(part, block)
        return joined

    def _resolve(self) -> tuple[list[Value], Value]:
        """Each lane's host address, and the mask of those at fault."""
        s, b = self.s, self.b
        offsets = b.sub(self.pointers, s.spread(self.origin))
        outside = s.lanes_where(b.icmp_unsigned(">=", offsets, s.spread(self.limit)))
        starts = (
            b.vector(self._of_each_item(self.start)) if self.item_stride else s.spread(self.start)
        )
        inside, before = b.add(offsets, starts), b.block
        with b.if_then(b.icmp_unsigned("!=", outside, I64(0)), likely=False):
            b.write(s.own_words(s.field(s.context, RunContext.scratch_words)), self.pointers)
            faulty = self._call(RunContext.resolve, s.active_lanes())
            if s.run.logs:
                effective = s.event_field(Event.effective)
                b.write(effective, b.and_(b.read(effective, I64), b.not_(faulty)))
            resolved = b.read(s.own_words(s.field(s.context, RunContext.lane_words)), inside.type)
            after = b.block
        addresses, at_fault = b.phi(inside.type), b.phi(I64)
        for phi, usual, rare in ((addresses, inside, resolved), (at_fault, I64(0), faulty)):
            phi.add_incoming(usual, before)
            phi.add_incoming(rare, after)
        if not s.run.is_whole:
            addresses = s.if_active(addresses, s.spread(s.field(s.context, RunContext.idle_bytes)))
        return b.scalars(addresses), at_fault

    def _call(self, hook_field: int, lanes: Value) -> Value:
        s, b = self.s, self.b
        hook = s.field(s.context, hook_field)
        code = b.inttoptr(b.read(hook, I64), llvm.FunctionType(I64, [I64] * 4).as_pointer())
        state = b.read(s.past(hook, 8), I64)
        return b.call(code, [state, s.number, s.past(s.pc, s.position), lanes])
