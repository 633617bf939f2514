"""Builds the LLVM function for one run: a loop that takes each slice of the lanes through it."""

from collections.abc import Sequence
from typing import Any

from llvmlite import binding
from llvmlite import ir as llvm

from simtlab.simulator.engine.fusion.accesses import FusedAccess
from simtlab.simulator.engine.fusion.runs import Access, Place, Query, Run, Shuffle, Step
from simtlab.simulator.engine.fusion.slices import Parts, Slice
from simtlab.simulator.engine.handlers import generate as handlers
from simtlab.simulator.engine.handlers.jobs import Handler, Job, RangeCheck
from simtlab.simulator.engine.state import Event, RunContext, Warp
from simtlab.simulator.engine.vectors import I32, I64, Value, like, stored_type


def generate(run: Run, symbol: str) -> Any:
    module = llvm.Module()
    function = llvm.Function(module, llvm.FunctionType(I64, [I64] * 6), symbol)
    function.attributes.add("nounwind")
    _Generator(Slice(run, function)).generate()
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    return parsed


class _Generator:
    def __init__(self, s: Slice) -> None:
        self.s, self.b, self.run = s, s.b, s.run
        self.registers = s.field(s.warp, Warp.registers)
        self.constants_end = s.field(s.context, RunContext.constants_end)
        self.taken = s.b.alloca(I64)  # The lanes that take the branch
        self.values: dict[int, Parts] = {}  # By the offset of their places
        self.raw: dict[int, Value] = {}  # By the id of a vector: itself with the CPU's own NaNs

    def generate(self) -> None:
        s, b = self.s, self.b
        b.store(I64(0), self.taken)
        if self.run.logs:
            self._start_events()
        if s.count == self.run.lanes:
            self._slice()
        else:
            entry, head, end = b.block, b.append_basic_block(), b.append_basic_block()
            b.branch(head)
            b.position_at_end(head)
            s.first = b.phi(I64)
            if self.run.is_whole:
                self._slice()
            else:
                with b.if_then(b.icmp_unsigned("!=", s.active_lanes(), I64(0))):
                    self._slice()
            following = b.add(s.first, I64(s.count))
            s.first.add_incoming(I64(0), entry)
            s.first.add_incoming(following, b.block)
            b.cbranch(b.icmp_unsigned("<", following, I64(self.run.lanes)), head, end)
            b.position_at_end(end)
        b.ret(b.load(self.taken))

    def _slice(self) -> None:
        s, b = self.s, self.b
        last_writes: dict[Place, Step] = {}
        for s.position, step in enumerate(self.run.steps):
            for offset, operand in step.logged:
                s.write(
                    s.past(s.payload, step.payload + offset), operand.type, self._value(operand)
                )
            value = self._execute(step, step.handler) if step.handler else []
            if step.result:
                element = stored_type(step.result.type.scalar)  # A bitcast is only a move.
                self.values[step.result.offset] = [b.bitcast(x, like(x, element)) for x in value]
                last_writes[step.result] = step
        for place, step in last_writes.items():
            if step.is_needed_later:
                start, value = s.past(self.registers, place.offset), self.values[place.offset]
                if not (step.is_temporary or self.run.is_whole):
                    value = list(map(s.if_active, value, s.read(start, place.type, to_blend=True)))
                s.write(start, place.type, value)

    def _execute(self, step: Step, handler: Handler) -> Parts:
        s, b, inputs = self.s, self.b, [self._value(each) for each in step.inputs]
        match handler.job, step.detail:
            case Job.COMPUTE, _:
                return self._compute(handler, inputs)
            case Job.LOAD, Access(pointer, space) if step.result:
                return FusedAccess(s, self._value(pointer)[0], space, step.result.type).load()
            case Job.STORE, Access(pointer, space):
                FusedAccess(s, self._value(pointer)[0], space, step.inputs[0].type).store(*inputs)
            case Job.DELIVER, Query() as query if step.result:
                return [b.resize(self._answer(query), stored_type(step.result.type.scalar))]
            case Job.TEST, _:
                ((condition,),) = inputs
                lanes = s.lanes_where(b.icmp_unsigned("!=", condition, condition.type(None)))
                b.store(b.or_(b.load(self.taken), lanes), self.taken)
            case Job.SHUFFLE, Shuffle(picks):
                components = [part for value in inputs for part in value]
                if self.run.lanes > 1:
                    return [components[pick] for pick in picks]
                scalars = [scalar for part in components for scalar in b.scalars(part)]
                return [b.vector([scalars[pick] for pick in picks])]
            case _:
                lanes = ([s.lane(value, n) for value in inputs] for n in range(s.count))
                return s.from_lanes([handlers.apply_to_lane(b, handler, each) for each in lanes])
        return []

    def _compute(self, handler: Handler, inputs: list[Parts]) -> Parts:
        b, value = self.b, []
        for parts in zip(*inputs, strict=True):
            if handlers.makes_canonical_nans(handler):  # So its operands' need not be.
                raw = handlers.apply_with_any_nans(
                    b, handler, [self.raw.get(id(p), p) for p in parts]
                )
                value.append(b.with_canonical_nans(raw))
                self.raw[id(value[-1])] = raw
            else:
                value.append(handlers.apply(b, handler, parts))
        if handler.check:
            self._check_range(handler, inputs, value)
        return value

    def _answer(self, query: Query) -> Value:
        s, b = self.s, self.b
        index = 3 * query.quantity + query.dimension
        of_group = b.read(s.past(s.field(s.warp, Warp.quantities), 8 * index), I64)
        row = b.mul(s.field(s.context, RunContext.item_values_stride), I64(query.item_value))
        own = s.own_words(b.add(s.field(s.warp, Warp.item_values), row))
        return b.add(s.spread(of_group), b.read(own, llvm.VectorType(I64, s.count)))

    def _start_events(self) -> None:
        s, b = self.s, self.b
        for s.position, step in enumerate(self.run.steps):
            b.write(s.event_field(Event.pc), b.trunc(s.past(s.pc, s.position), I32))
            b.write(s.event_field(Event.mask), s.mask)
            b.write(s.event_field(Event.effective), s.mask)
            b.write(s.event_field(Event.out_of_range), I64(0))
            b.write(s.event_field(Event.payload), s.past(s.payload, step.payload))

    def _check_range(self, handler: Handler, inputs: Sequence[Parts], result: Parts) -> None:
        b, field = self.b, self.s.event_field(Event.out_of_range)
        judged = [result] if handler.check is RangeCheck.FINITE_RESULT else inputs
        for parts in zip(*judged, strict=True):
            fails = handlers.fails_check(b, handler, parts)
            if self.run.lanes == 1:
                bits = b.bitcast(fails, llvm.IntType(fails.type.count))
                fails = b.vector([b.icmp_unsigned("!=", bits, bits.type(0))])
            b.write(field, b.or_(b.read(field, I64), self.s.lanes_where(fails)))

    def _value(self, place: Place) -> Parts:
        if place.bits is not None:
            rows = [[bits] * self.s.count for bits in place.bits]
            rows = rows if self.run.lanes > 1 else [list(place.bits)]
            integer, element = llvm.IntType(place.type.scalar.bits), stored_type(place.type.scalar)
            vectors = [llvm.VectorType(integer, len(row))(list(map(integer, row))) for row in rows]
            return [self.b.bitcast(vector, like(vector, element)) for vector in vectors]
        if place.offset not in self.values:
            block = self.constants_end if place.offset < 0 else self.registers
            self.values[place.offset] = self.s.read(self.s.past(block, place.offset), place.type)
        return self.values[place.offset]
