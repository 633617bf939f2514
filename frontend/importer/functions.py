"""Lowers one function. Its calls stay calls, for the IR's inliner."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.base.text import printable
from simtlab.frontend.importer import form, markers
from simtlab.frontend.importer.arithmetic import Arithmetic
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.importer.layout import is_truth, leaves, register_type
from simtlab.frontend.importer.memory import Memory
from simtlab.frontend.importer.places import Locations, Texts
from simtlab.frontend.importer.storage import Storage
from simtlab.frontend.importer.values import Values, is_nonzero, resize
from simtlab.frontend.opencl.library import NoSuchBuiltinError, call_builtin
from simtlab.ir import Op, Operand, types
from simtlab.ir.flow import FlowGraph
from simtlab.ir.spans import Span
from simtlab.ir.target import Target
from simtlab.ir.types import AddressSpace
from simtlab.ir.verifier import type_fault

_TERMINATORS = (form.Switch, form.Return, form.Unreachable)
_EXPRESSIONS = (form.Load, form.Store, form.Copy, form.Fill, form.Call, form.Builtin, form.Direct)


class Surroundings(NamedTuple):
    """What the functions of a module share."""

    module: form.Module
    target: Target
    texts: Texts
    storage: Storage
    shows_variables: bool
    callee: Callable[[form.Function], ir.Function]  # With its parameters, but perhaps no blocks yet


def error_at(span: Span, message: str) -> CompileError:
    return CompileError(printable(message), span.file, span.line, span.column)


def start_of(function: form.Function, around: Surroundings) -> Span:
    return around.texts.span(function.place or form.Place(around.module.file, 1, 1))


def parameter_variables(body: form.Body) -> dict[form.Value, form.SourceVariable]:
    """Unoptimised code stores each parameter in a variable, and names only that."""
    code = body.blocks[0].instructions if body.blocks else []
    origins: dict[form.Value, form.Value] = {}
    for each in code:
        if isinstance(each, form.Cast | form.Compute) and each.result:
            source = each.value if isinstance(each, form.Cast) else each.operands[0]
            if isinstance(source, form.Local):
                origins[each.result] = origins.get(source, source)
    declared = {
        origins.get(each.pointer, each.pointer): each.variable
        for each in code
        if isinstance(each, form.Declare) and isinstance(each.pointer, form.Local)
    }
    found = {value: variable for value, variable in declared.items() if variable.is_parameter}
    for each in code:
        if isinstance(each, form.Store) and isinstance(each.value, form.Local):
            variable = found.get(origins.get(each.pointer, each.pointer))
            if variable:
                found.setdefault(origins.get(each.value, each.value), variable)
    return found


class FunctionLowering:
    def __init__(
        self, function: form.Function, body: form.Body, shell: ir.Function, around: Surroundings
    ) -> None:
        self._function = function
        self._body = body
        self._shell = shell
        self._around = around
        self._start = ir.Location(start_of(function, around), shell.frame)
        self._builder = ir.Builder(around.target, self._start)
        self._locations = Locations(around.texts, shell.frame)
        self._values = values = Values(self._builder, around.storage)
        is_optimised, clamps_shifts = function.is_optimised, around.module.clamps_shifts
        self._arithmetic = Arithmetic(
            values, clamps_shifts=clamps_shifts, is_optimised=is_optimised
        )
        self._memory = Memory(values, around.texts, is_optimised=is_optimised)
        self._labels = {block: self._builder.new_label() for block in body.blocks}
        self._incoming: dict[form.Phi, tuple[ir.Register, ...]] = {}
        self._phis = {
            block: [(x, dict(x.inputs)) for x in block.instructions if isinstance(x, form.Phi)]
            for block in body.blocks
        }
        self._result: ir.Register | None = None
        self._moved = {each.result for each in self._instructions() if _only_moves(each)}
        self._declared = dict(self._declarations())
        self._scope_ends = self._find_scope_ends() if around.shows_variables else {}

    def lower(self) -> None:
        """Give the shell its blocks and allocations."""
        builder = self._builder
        try:
            order = self._flow_order()
            self._bind_parameters()
            for block in order:
                self._lower_block(block)
        except MalformedError as cause:
            raise error_at(builder.location.span, f"invalid code: {cause}") from None
        self._shell.blocks = _in_order_of(list(self._labels.values()), builder.finish())
        self._shell.allocations = tuple(self._memory.allocations)
        for lowered in self._shell.blocks:
            for instruction in lowered.instructions:
                _require_well_typed(instruction)

    def _instructions(self) -> Iterator[form.Instruction]:
        return (each for block in self._body.blocks for each in block.instructions)

    def _declarations(self) -> Iterator[tuple[form.Value, form.SourceVariable]]:
        origins: dict[form.Value, form.Value] = {}
        for each in self._instructions():
            if isinstance(each, form.Cast) and each.result and isinstance(each.value, form.Local):
                origins[each.result] = origins.get(each.value, each.value)
            elif isinstance(each, form.Declare) and isinstance(each.pointer, form.Local):
                yield origins.get(each.pointer, each.pointer), each.variable

    def _find_scope_ends(self) -> dict[form.Scope, form.Place]:
        """The last place that has code, in each scope or those within it."""
        ends: dict[form.Scope, form.Place] = {}
        for place in {each.place for each in self._instructions()}:
            scope = place.scope if place else None
            while place and scope:
                known = ends.setdefault(scope, place)
                if (place.line, place.column) > (known.line, known.column):
                    ends[scope] = place
                scope = scope.parent
        return ends

    def _flow_order(self) -> list[form.Block]:
        """The blocks that can be reached, each after those that compute its operands."""
        successors = {}
        for block, label in self._labels.items():
            ends = [each for each in block.instructions if isinstance(each, _TERMINATORS)]
            if not ends or ends != block.instructions[-1:]:
                raise MalformedError("a block does not end with its one branch or return")
            successors[label] = [self._labels[target] for target in _targets(ends[0])]
        if not successors:
            raise MalformedError(f"'{self._function.name}' has no blocks")
        blocks = {label: block for block, label in self._labels.items()}
        graph = FlowGraph.from_edges(next(iter(blocks)), successors)
        return [blocks[label] for label in graph.reverse_postorder]

    def _bind_parameters(self) -> None:
        builder, registers = self._builder, iter(self._shell.parameters)
        for parameter in self._body.parameters:
            value, type = parameter.value, parameter.by_value
            operands: list[Operand] = [next(registers) for _ in leaves(value.type)]
            if type is not None:
                if [each.type for each in operands] != [ir.PTR]:
                    raise MalformedError("a parameter that is passed by value is not a pointer")
                source, alignment = (
                    self._declared.get(value),
                    max(type.alignment, parameter.alignment),
                )
                own = self._memory.allocate(
                    type, alignment, parameter.name, source, self._start.span
                )
                to = markers.Side(AddressSpace.PRIVATE, alignment)
                origin, name = to._replace(space=AddressSpace.GENERIC), own.allocation.name
                builder.emit(
                    markers.Copy(None, (own, *operands), self._start, type.size, to, origin, name)
                )
                operands = [own]
            self._values.define(value, *operands)

    def _lower_block(self, block: form.Block) -> None:
        builder, code = self._builder, block.instructions
        builder.start(self._labels[block])
        if block.unroll is not None:
            builder.unroll_counts[self._labels[block]] = block.unroll
        prologue = _prologue_length(code) if block is self._body.blocks[0] else 0
        place = next((each.place for each in code[prologue:] if each.place), None)
        for position, instruction in enumerate(code):
            place = instruction.place or place
            if place and position >= prologue:
                is_expression = isinstance(instruction, _EXPRESSIONS)
                builder.location = self._locations.of(place, is_expression=is_expression)
            if isinstance(instruction, _TERMINATORS):
                self._end(block, instruction)
            elif instruction.result:
                self._values.define(
                    instruction.result, *self._produce(instruction, instruction.result)
                )
            else:
                self._act(instruction)

    def _produce(self, instruction: form.Instruction, result: form.Local) -> tuple[Operand, ...]:
        arithmetic, memory, type = self._arithmetic, self._memory, result.type
        match instruction:
            case form.Cast():
                memory.alias(result, instruction.value)
                return arithmetic.cast(instruction, type)
            case form.Load():
                return memory.load(instruction, type)
            case form.Allocate():
                return (self._allocate(instruction, result),)
            case form.Element():
                return (memory.element(instruction, result),)
            case form.Compute():
                return arithmetic.compute(instruction, type)
            case form.Compare():
                return (arithmetic.compare(instruction),)
            case form.Phi():
                return tuple(self._builder.compute(Op.MOVE, r) for r in self._inputs(instruction))
            case form.Extract():
                return arithmetic.extract(instruction)
            case form.Insert():
                return arithmetic.insert(instruction)
            case form.Construct():
                return arithmetic.construct(instruction, type)
            case form.Shuffle():
                return (arithmetic.shuffle(instruction),)
        return self._call(instruction, type)

    def _act(self, instruction: form.Instruction) -> None:
        match instruction:
            case form.Store():
                value = instruction.value
                is_moved = isinstance(value, form.Local) and value in self._moved
                self._memory.store(instruction, is_computed=not is_moved)
            case form.Copy():
                self._memory.copy(instruction)
            case form.Fill():
                self._memory.fill(instruction)
            case form.Forget():
                self._memory.forget(self._values.operand(instruction.pointer))
            case form.Declare():
                self._declare(instruction)
            case _:
                self._call(instruction, types.VOID)

    def _allocate(self, instruction: form.Allocate, result: form.Local) -> Operand:
        builder, source = self._builder, self._declared.get(result)
        here = builder.location
        span = self._around.texts.span(source.place) if source else here.span
        pointer = self._memory.allocate(
            instruction.type, instruction.alignment, instruction.name, source, span
        )
        self._memory.forget(pointer)
        return pointer

    def _declare(self, instruction: form.Declare) -> None:
        builder, source = self._builder, instruction.variable
        pointer, texts = self._values.operand(instruction.pointer), self._around.texts
        if not source.is_parameter and not self._function.is_optimised:
            self._memory.forget(pointer)  # In a loop, each trip has a new variable.
        if not self._around.shows_variables or source.place.file.is_library:
            return
        is_own_parameter = source.is_parameter and builder.location.frame is self._shell.frame
        span = self._start.span if is_own_parameter else texts.span(source.place)
        last = self._scope_ends.get(source.place.scope) if source.place.scope else None
        end = texts.span(last) if last else span._replace(file="")
        end = end._replace(column=end.column + end.length)
        stand_in = ir.Register(ir.PTR)
        variable = ir.Variable(
            source.name, source.source_type, stand_in, None, span, end, source.is_parameter
        )
        builder.emit(markers.Show(None, (pointer,), builder.location, variable))

    def _call(self, instruction: form.Instruction, type: types.CType) -> tuple[Operand, ...]:
        builder, values = self._builder, self._values
        match instruction:
            case form.Call():
                return self._call_function(instruction, type)
            case form.Builtin():
                return self._call_builtin(instruction, type)
            case form.Direct():
                return self._emit_directly(instruction)
            case form.Print():
                arguments = (instruction.format, *instruction.arguments)
                operands = tuple(map(values.operand, arguments))
                given = tuple(each.type for each in arguments)
                builder.emit(markers.Print(None, operands, builder.location, given))
                return ()
            case form.Unsupported():
                return self._refuse(f"{instruction.what} is not supported", type)
        raise MalformedError("an instruction's result is missing, or should not be there")

    def _refuse(self, message: str, type: types.CType) -> tuple[Operand, ...]:
        self._builder.emit(markers.Unsupported(None, (), self._builder.location, message))
        return self._values.parts(form.Data(type))

    def _call_function(self, call: form.Call, type: types.CType) -> tuple[Operand, ...]:
        name = call.callee.name
        if call.callee.read is None:
            return self._refuse(f"'{name}' is called, but not defined", type)
        callee = self._around.callee(call.callee)
        arguments = [leaf for each in call.arguments for leaf in self._values.parts(each)]
        results = [register_type(leaf) for _, leaf in leaves(call.callee.result)]
        if [each.type for each in arguments] != [each.type for each in callee.parameters]:
            raise MalformedError(f"the arguments do not fit the parameters of '{name}'")
        return self._builder.call(callee, *arguments, result_types=results)

    def _call_builtin(self, call: form.Builtin, result: types.CType) -> tuple[Operand, ...]:
        builder, operands = self._builder, []
        for argument, type in zip(call.arguments, call.types, strict=True):
            operand, wanted = self._values.operand(argument), register_type(type)
            if wanted.scalar.is_integer:
                operand = resize(builder, operand, wanted.scalar.bits, is_signed=False)
            if operand.type != wanted:
                raise MalformedError(f"an argument of {call.name} is not a '{type}'")
            operands.append(operand)
        try:
            value = call_builtin(builder, call.name, operands, call.types)
        except NoSuchBuiltinError as missing:
            return self._refuse(f"the built-in {missing} is not supported", result)
        return () if value is None else (self._as_result(value, result),)

    def _as_result(self, value: Operand, type: types.CType) -> Operand:
        """The library has C's integers where the form has truth values, or other sizes."""
        if is_truth(type):
            return is_nonzero(self._builder, value)
        if (element := types.element_of(type)) and not element.is_float:
            return resize(self._builder, value, element.bits, is_signed=False)
        return value

    def _emit_directly(self, instruction: form.Direct) -> tuple[Operand, ...]:
        builder = self._builder
        operands = [self._values.operand(each) for each in instruction.arguments]
        for pointer in instruction.arguments[:1]:
            self._memory.check_subscripts(pointer)
        try:
            result = instruction.emit(builder, operands)
        except NoSuchBuiltinError as missing:
            type = instruction.result.type if instruction.result else types.VOID
            return self._refuse(f"the built-in {missing} is not supported", type)
        return () if result is None else (result,)

    def _inputs(self, phi: form.Phi) -> tuple[ir.Register, ...]:
        """Each block that leads to the Phi leaves its value in these."""
        if phi not in self._incoming:
            self._incoming[phi] = self._values.new_registers(
                phi.result.type if phi.result else types.VOID
            )
        return self._incoming[phi]

    def _end(self, block: form.Block, end: form.Switch | form.Return | form.Unreachable) -> None:
        builder = self._builder
        if isinstance(end, form.Unreachable):  # As at the end of a function that lacks its `return`
            never = ir.Constant.of(ir.I32, 0)
            builder.emit(
                ir.Assert(None, (never,), builder.location, "it reached what should be unreachable")
            )
        if not isinstance(end, form.Switch):
            value = end.value if isinstance(end, form.Return) else form.Data(self._function.result)
            results = self._values.parts(value) if value else ()
            if [each.type for each in results] != [
                register_type(t) for _, t in leaves(self._function.result)
            ]:
                raise MalformedError(f"'{self._function.name}' returns a value of another type")
            self._show_result(results)
            builder.end(ir.Return(None, results, builder.location, ()))
            return
        for target in dict.fromkeys(_targets(end)):
            for phi, inputs in self._phis[target]:
                if block not in inputs:
                    raise MalformedError("a phi lacks a value for a block that leads to it")
                parts = self._values.parts(inputs[block])
                for register, part in zip(self._inputs(phi), parts, strict=False):
                    builder.move(register, part)
        self._switch(end)

    def _show_result(self, results: tuple[Operand, ...]) -> None:
        """The debugger's `finish` looks for a variable called `return`."""
        builder, ctype = self._builder, self._function.source_result
        if not self._around.shows_variables or not ctype or len(results) != 1:
            return
        if (
            types.is_aggregate(ctype)
            or ctype == types.VOID
            or register_type(ctype) != results[0].type
        ):
            return
        if self._result is None:
            self._result, span = ir.Register(ir.type_of(ctype)), self._start.span
            variable = ir.Variable("return", ctype, self._result, None, span, span)
            builder.emit(
                markers.Show(None, (self._result,), self._start, variable, is_promoted=True)
            )
        value = resize(builder, results[0], 8, is_signed=False) if is_truth(ctype) else results[0]
        builder.move(self._result, value)

    def _switch(self, switch: form.Switch) -> None:
        builder, default = self._builder, self._labels[switch.default]
        if switch.value is None or not switch.cases:
            builder.jump(default)
            return
        value = self._values.operand(switch.value)
        if is_truth(switch.value.type) and [number for number, _ in switch.cases] == [0]:
            builder.branch(value, default, self._labels[switch.cases[0][1]])
            return
        for number, block in switch.cases:
            onward = builder.new_label()
            matches = builder.compute(Op.EQ, value, ir.Constant.of(value.type, number), type=ir.I32)
            builder.branch(matches, self._labels[block], onward)
            builder.start(onward)
        builder.jump(default)


def _in_order_of(labels: list[int], blocks: Sequence[ir.Block]) -> tuple[ir.Block, ...]:
    """The source's order, which decides where the flow does not. Added blocks follow their own."""
    ranks = {label: rank for rank, label in enumerate(labels)}
    rank = -1
    for block in blocks:
        rank = ranks.setdefault(block.label, rank)
    return tuple(sorted(blocks, key=lambda block: ranks[block.label]))


def _only_moves(instruction: form.Instruction) -> bool:
    is_choice = isinstance(instruction, form.Compute) and instruction.op is Op.SELECT
    return is_choice or isinstance(instruction, form.Load | form.Phi)


def _targets(end: form.Instruction) -> list[form.Block]:
    return [end.default, *(block for _, block in end.cases)] if isinstance(end, form.Switch) else []


def _prologue_length(code: list[form.Instruction]) -> int:
    """How many instructions only set up variables and parameters, and so belong to no line."""
    length = 0
    for position, each in enumerate(code):
        if isinstance(each, form.Declare):
            if not each.variable.is_parameter or (each.place and each.place.inlined_at):
                break
            length = position + 1
        elif isinstance(each, form.Allocate):
            length = position + 1
    return length


def _require_well_typed(instruction: ir.Instruction) -> None:
    """A damaged file must not get as far as the passes, which trust their input."""
    is_own = isinstance(instruction, (*markers.MARKERS, ir.Call, ir.Return))
    moves_pointer = isinstance(instruction, ir.Load | ir.Store) and instruction.type == ir.PTR
    if not is_own and not moves_pointer and (fault := type_fault(instruction)):
        raise error_at(instruction.location.span, f"invalid code: an instruction {fault}")
