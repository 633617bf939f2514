"""Lowers the expressions of a function."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

from simtlab import ir
from simtlab.frontend.opencl.lowering import memory
from simtlab.frontend.opencl.lowering.memory import Memory, Reference
from simtlab.frontend.opencl.lowering.storage import Storage, lives_in_register
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.constants import register_type
from simtlab.frontend.opencl.semantics.typed import Place, Symbol, Value
from simtlab.ir import Op, types

# A struct's value is the memory that holds it, and void has none.
Result = ir.Operand | Memory | None

_ZERO, _ONE = ir.Constant.of(ir.I32, 0), ir.Constant.of(ir.I32, 1)
_MOST_SPECULATED_NODES = 64
_DIVISIONS = ir.INTEGER_DIVISIONS | {Op.FDIV}
_COMPARISONS = (ir.Form.COMPARE_INTEGER, ir.Form.COMPARE_FLOAT)
_TO_INTEGER = (Op.FLOAT_TO_SIGNED, Op.FLOAT_TO_UNSIGNED)


class _IndexCheck(NamedTuple):
    value: ir.Operand
    array: str
    bound: typed.Bound


def _is_typed(place: Place) -> bool:
    """Whether it is a scalar that no union lets the source read as another type."""
    source = place.source
    while isinstance(source, typed.Part):
        if isinstance(source.whole.type, types.StructType) and source.whole.type.is_union:
            return False
        source = source.whole.source
    is_component = isinstance(source, (typed.Components, typed.Subscript))
    return isinstance(place.type, types.ScalarType) and not is_component


def can_speculate(*nodes: Value) -> bool:
    """Whether evaluating these needlessly is cheap, and can neither fault nor be noticed."""
    pending: list[Value | Place] = list(nodes)
    for _ in range(_MOST_SPECULATED_NODES):
        if not pending:
            return True
        match node := pending.pop():
            case typed.Literal() | typed.AddressOf(place=Place(source=Symbol())):
                pass
            case Place(source=Symbol() as symbol) if lives_in_register(symbol):
                pass
            case typed.Read(place=place) | Place(source=typed.Components(place)):
                pending.append(place)
            case typed.Operation(op=op) if op in _DIVISIONS:
                return False
            case typed.Operation() | typed.Shuffle() | typed.Logical() | typed.Conditional():
                pending += node.operands
            case _:
                return False
    return False


class ExpressionLowering(ABC):
    def __init__(self, builder: ir.Builder, storage: Storage) -> None:
        self.builder = builder
        self.storage = storage
        # Registers by variable, and parameters that are simply their argument
        self.bindings: dict[Symbol, ir.Operand | Memory] = {}
        self._inputs: dict[bool, ir.Operand] = {}
        self._is_speculating = False
        self.may_alias = True

    @abstractmethod
    def statements(self, nodes: Sequence[typed.Statement]) -> None: ...

    @abstractmethod
    def call(self, node: typed.Call) -> Result: ...

    def value(self, node: Value) -> ir.Operand:
        result = self.evaluate(node)
        assert isinstance(result, ir.Operand)
        return result

    def evaluate(self, node: Value) -> Result:
        return self._RULES[type(node)](self, node)

    def _literal(self, node: typed.Literal) -> ir.Operand:
        return self._compute(node.conversion) if node.conversion else node.constant

    def _sequence(self, node: typed.Sequence) -> Result:
        self.statements(node.statements)
        return self.evaluate(node.result) if node.result else None

    # Places

    def variable(self, symbol: Symbol) -> ir.Register | Memory:
        if symbol not in self.bindings:
            self.bindings[symbol] = self._new_storage(symbol)
        storage = self.bindings[symbol]
        assert isinstance(storage, ir.Register | Memory)
        return storage

    def _new_storage(self, symbol: Symbol) -> ir.Register | Memory:
        if lives_in_register(symbol):
            return ir.Register(register_type(symbol.type), symbol.name)
        return self.storage.memory(symbol)

    def accessed(self, place: Place) -> Reference:
        """Find a place that is about to be read or written, and check its subscripts."""
        checks: list[_IndexCheck] = []
        reference = self._reference(place, checks)
        self.builder.at(place.span)
        for index, array, (subscript, length, dimension) in checks:
            is_signed = isinstance(subscript.type, types.ScalarType) and subscript.type.is_signed
            location = self.builder.location
            self.builder.emit(
                ir.CheckIndex(None, (index,), location, length, array, dimension, is_signed)
            )
        if isinstance(reference, Memory) and not self.may_alias and _is_typed(place):
            return reference._replace(is_typed=True)
        return reference

    def _reference(self, place: Place, checks: list[_IndexCheck]) -> Reference:
        source = place.source
        found: Reference | Result
        match source:
            case Symbol():
                found = self.variable(source)
            case typed.Declare():
                self.statements([source])
                found = self.variable(source.symbol)
            case typed.Temporary():
                found = self.evaluate(source.value)
            case typed.Pointee():
                found = Memory(self.value(source.pointer), 0, place.space, 1, "", place.span)
            case typed.Part():
                found = self._part(place, source, checks)
            case typed.Components() | typed.Subscript():
                return self._within_vector(place, source, checks)
        if isinstance(found, ir.Register):
            return found
        assert isinstance(found, Memory)
        pointer, distance, space, *_ = found
        is_volatile = place.qualifiers.is_volatile
        return Memory(
            pointer, distance, space, place.alignment, place.text, place.span, is_volatile
        )

    def _part(self, place: Place, part: typed.Part, checks: list[_IndexCheck]) -> Memory:
        builder, whole = self.builder, self._reference(part.whole, checks)
        assert isinstance(whole, Memory)
        if part.bound:
            index = self.value(part.bound.subscript)
            checks.append(_IndexCheck(index, part.whole.text, part.bound))
        if not part.bound or isinstance(part.offset, typed.Literal):
            offset = self.value(part.offset)
        else:
            given, wanted = part.bound.subscript.type, part.offset.type
            assert isinstance(given, types.ScalarType) and isinstance(wanted, types.ScalarType)
            builder.at(part.bound.subscript.span)
            offset = builder.convert(index, given, wanted)
            if place.type.size != 1:
                builder.at(place.span)
                offset = builder.compute(
                    Op.MUL, offset, ir.Constant.of(offset.type, place.type.size)
                )
        builder.at(place.span)
        return memory.displaced(builder, whole, offset)

    def _within_vector(
        self, place: Place, source: typed.Components | typed.Subscript, checks: list[_IndexCheck]
    ) -> Reference:
        whole, whole_type = self._reference(source.whole, checks), register_type(source.whole.type)
        if isinstance(whole, Memory):
            whole = whole._replace(text=place.text, span=place.span)
        if isinstance(source, typed.Components):
            return memory.Components(whole, whole_type, source.picks)
        choice = self.value(source.choice)
        if not isinstance(whole, Memory):
            return memory.Subscript(whole, whole_type, choice)
        self.builder.at(place.span)
        offset = self.builder.compute(Op.MUL, choice, ir.Constant.of(choice.type, place.type.size))
        return memory.displaced(self.builder, whole.past(0, place.type.size), offset)

    def address(self, place: Place, *, is_accessed: bool = False) -> ir.Operand:
        """A pointer may be used to walk the whole array, so taking one checks no subscript."""
        reference = self.accessed(place) if is_accessed else self._reference(place, [])
        assert isinstance(reference, Memory)
        return memory.address(self.builder, reference)

    def _read(self, node: typed.Read) -> Result:
        place = node.place
        if isinstance(place.source, Symbol):
            bound = self.bindings.get(place.source)
            if isinstance(bound, ir.Operand):
                return bound
        reference = self.accessed(place)
        if isinstance(reference, Memory) and types.is_aggregate(place.type):
            return reference
        return memory.load(self.builder, reference, register_type(place.type))

    def put(self, target: Reference, value: Result, type: types.CType) -> None:
        if isinstance(value, Memory):
            assert isinstance(target, Memory)
            memory.copy(self.builder, target, value, type.size)
        elif value:
            memory.store(self.builder, target, value)

    def _assign(self, node: typed.Assign) -> Result:
        value = self.evaluate(node.value)
        target = self.accessed(node.place)
        self.builder.at(node.span)
        self.put(target, value, node.place.type)
        return target if isinstance(target, Memory) and isinstance(value, Memory) else value

    def _update(self, node: typed.Update) -> ir.Operand:
        """As in clang, the right side comes first, so that `x += f(&x)` sees what `f` stored."""
        builder = self.builder
        operand = self.value(node.operand)
        target = self.accessed(node.place)
        builder.at(node.span)
        previous = memory.load(builder, target, register_type(node.place.type))
        if node.yields_previous and previous is target:
            previous = builder.compute(Op.MOVE, previous)
        self._inputs = {True: previous, False: operand}
        result = self.value(node.result)
        memory.store(builder, target, result)
        return previous if node.yields_previous else result

    # Operators

    def _compute(self, node: typed.Operation | typed.Shuffle | typed.Extract) -> ir.Operand:
        """A long chain leans to the left, so that side is walked by a loop."""
        builder, chain = self.builder, [node]
        while isinstance(first := chain[-1].operands[0], (typed.Operation, typed.Shuffle)):
            chain.append(first)
        value = self.value(first)
        for link in reversed(chain):
            operands: tuple[ir.Operand, ...] = (value,)
            for operand in link.operands[1:]:
                operands += (self.value(operand),)
            builder.at(link.span)
            value, location = ir.Register(register_type(link.type)), builder.location
            if isinstance(link, typed.Operation):
                operands = operands[::-1] if link.is_swapped else operands
                domain = ir.Domain.FITS_RESULT if link.op in _TO_INTEGER else None
                is_exact, is_early = link.no_signed_wrap, self._is_speculating
                builder.emit(
                    ir.Compute(value, operands, location, link.op, is_exact, domain, is_early)
                )
            elif isinstance(link, typed.Shuffle):
                builder.emit(ir.Shuffle(value, operands, location, link.picks))
            else:
                builder.emit(ir.Extract(value, operands, location))
        return value

    def _truth(self, node: Value) -> ir.Operand:
        """An integer as an int that is 0 or 1."""
        value = self.value(node)
        is_comparison = isinstance(node, typed.Operation) and node.op.form in _COMPARISONS
        if value.type == ir.I32 and (is_comparison or isinstance(node, typed.Logical)):
            return value
        return self.builder.compute(Op.NE, value, ir.Constant.of(value.type, 0), type=ir.I32)

    def _stages(self, node: typed.Logical) -> list[list[Value]]:
        """The operands, parted before each one that has to be skipped by a branch."""
        stages = [[node.operands[0]]]
        for operand in node.operands[1:]:
            if can_speculate(operand):
                stages[-1].append(operand)
            else:
                stages.append([operand])
        return stages

    def _stage_value(self, node: typed.Logical, stage: list[Value]) -> ir.Operand:
        """SELECT, unlike AND or OR, tells the checker that the side not chosen does not matter."""
        value = self.value(stage[0])
        for operand in stage[1:]:
            with self._speculation():
                truth = self._truth(operand)
            self.builder.at(node.span)
            choices = (truth, _ZERO) if node.is_and else (_ONE, truth)
            value = self.builder.compute(Op.SELECT, value, *choices)
        return value

    def _pass_stage(self, node: typed.Logical, stage: list[Value], decided: int) -> None:
        """Go to `decided` if this stage settles the whole, and else carry on."""
        onward = self.builder.new_label()
        self._branch_on_stage(
            node, stage, *((onward, decided) if node.is_and else (decided, onward))
        )
        self.builder.start(onward)

    def _branch_on_stage(
        self, node: typed.Logical, stage: list[Value], if_true: int, if_false: int
    ) -> None:
        if len(stage) == 1:
            self.branch_on(stage[0], if_true, if_false)
        else:
            self.builder.branch(self._stage_value(node, stage), if_true, if_false)

    def branch_on(self, node: Value, if_true: int, if_false: int) -> None:
        if not isinstance(node, typed.Logical):
            condition = self.value(node)
            self.builder.at(node.span)
            self.builder.branch(condition, if_true, if_false)
            return
        *earlier, last = self._stages(node)
        for stage in earlier:
            self._pass_stage(node, stage, if_false if node.is_and else if_true)
        self._branch_on_stage(node, last, if_true, if_false)

    def _logical(self, node: typed.Logical) -> ir.Operand:
        builder = self.builder
        *earlier, last = self._stages(node)
        if not earlier:
            return self._stage_value(node, last)
        result, join = ir.Register(ir.I32), builder.new_label()
        builder.at(node.span)
        builder.move(result, _ZERO if node.is_and else _ONE)
        for stage in earlier:
            self._pass_stage(node, stage, join)
        builder.move(result, self._stage_value(node, last) if last[1:] else self._truth(last[0]))
        builder.start(join)
        return result

    def _conditional(self, node: typed.Conditional) -> Result:
        builder, (test, *arms) = self.builder, node.operands
        if node.type != types.VOID and types.width_of(node.type) == 1 and can_speculate(*arms):
            operands = self._test_and_arms(node)
            builder.at(node.span)
            return builder.compute(Op.SELECT, *operands)
        if types.width_of(node.type) > 1 and can_speculate(*arms):
            return self._select_vector(node)
        result = self.new_result(node, "?:")
        labels, join = (builder.new_label(), builder.new_label()), builder.new_label()
        self.branch_on(test, *labels)
        for label, arm in zip(labels, arms, strict=True):
            builder.start(label)
            value = self.evaluate(arm)
            builder.at(arm.span)
            if result:
                self.put(result, value, node.type)
            builder.jump(join)
        builder.start(join)
        return result

    @contextmanager
    def _speculation(self) -> Iterator[None]:
        outside, self._is_speculating = self._is_speculating, True
        yield
        self._is_speculating = outside

    def _test_and_arms(self, node: typed.Conditional) -> list[ir.Operand]:
        test, *arms = node.operands
        condition = self.value(test)
        with self._speculation():
            return [condition, *map(self.value, arms)]

    def _select_vector(self, node: typed.Conditional) -> ir.Operand:
        builder = self.builder
        test, *choices = self._test_and_arms(node)
        builder.at(node.span)
        mask_type = ir.integer(choices[0].type.scalar.bits)
        mask = builder.compute(Op.SELECT, test, *(ir.Constant.of(mask_type, n) for n in (-1, 0)))
        return builder.compute(Op.SELECT, builder.splat(mask, choices[0].type.width), *choices)

    def new_result(self, node: Value, name: str) -> ir.Register | Memory | None:
        """Somewhere for several paths to leave the value of `node`."""
        if node.type == types.VOID:
            return None
        if types.is_aggregate(node.type):
            return self.storage.temporary(node, name, node.type, node.span)
        return ir.Register(register_type(node.type))

    def _print(self, node: typed.Print) -> ir.Operand:
        operands = tuple([self.value(argument) for argument in node.arguments])
        self.builder.at(node.span)
        argument_types = tuple(argument.type for argument in node.arguments)
        format, is_indirect = node.format or "", node.format is None
        self.builder.emit(
            ir.Print(None, operands, self.builder.location, format, argument_types, is_indirect)
        )
        return _ZERO

    _RULES: ClassVar[dict[type, Callable[[Any, Any], Result]]] = {
        typed.Literal: _literal,
        typed.Read: _read,
        typed.Operation: _compute,
        typed.Shuffle: _compute,
        typed.Extract: _compute,
        typed.AddressOf: lambda self, node: self.address(node.place),
        typed.Assign: _assign,
        typed.Update: _update,
        typed.Input: lambda self, node: self._inputs[node.is_previous],
        typed.Logical: _logical,
        typed.Conditional: _conditional,
        typed.Sequence: _sequence,
        typed.Call: lambda self, node: self.call(node),
        typed.Print: _print,
    }
