"""Lowers functions: their statements, and their calls of each other and of built-ins."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from simtlab import ir
from simtlab.frontend.opencl.builtins import Overload, describe_call
from simtlab.frontend.opencl.lowering import memory
from simtlab.frontend.opencl.lowering.expressions import ExpressionLowering, Result
from simtlab.frontend.opencl.lowering.memory import Memory
from simtlab.frontend.opencl.lowering.storage import Storage, lives_in_register
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.library import check_library_function
from simtlab.frontend.opencl.semantics.linking import Program
from simtlab.frontend.opencl.semantics.typed import Function, Symbol
from simtlab.ir import types
from simtlab.ir.inlining import inline_calls
from simtlab.ir.target import Target
from simtlab.ir.types import AddressSpace


def lower_function(
    function: Function, storage: Storage, target: Target, *, is_library: bool = False
) -> ir.Function:
    """The caller copies a struct argument into its parameter, and points to a struct result."""
    frame = ir.Frame(function.name)
    builder = ir.Builder(target, ir.Location(function.span, frame))
    arguments = [
        None if types.is_aggregate(each.type) else ir.Register(ir.type_of(each.type))
        for each in function.parameters
    ]
    parameters = [each for each in arguments if each]
    type, name = function.result, f"{function.name}()"
    result: ir.Register | Memory | None = None
    if types.is_aggregate(type):
        parameters.append(ir.Register(ir.PTR))
        result = Memory(parameters[-1], 0, AddressSpace.PRIVATE, type.alignment, name, function.end)
    elif type != types.VOID:
        result = ir.Register(ir.type_of(type))
    lowering = FunctionLowering(builder, storage, function, result)
    lowering.lower(arguments, in_place=is_library)
    variables = lowering.variables
    if result:  # For the debugger's `finish`
        held = result if isinstance(result, ir.Register) else parameters[-1]
        variables.append(ir.Variable("return", type, held, frame, function.end, function.end))
    returned = (result,) if isinstance(result, ir.Register) else ()
    builder.end(ir.Return(None, returned, builder.location, ()))
    if is_library:
        return ir.Function(
            frame, tuple(parameters), _unchecked(builder.finish()), storage.finish(), (), True
        )
    own = tuple(lowering.private_allocations())
    return ir.Function(frame, tuple(parameters), builder.finish(), own, tuple(variables))


def _unchecked(blocks: Sequence[ir.Block]) -> tuple[ir.Block, ...]:
    """What a built-in does within itself is no cause for a warning to its caller."""

    def unchecked(instruction: ir.Instruction) -> ir.Instruction:
        if isinstance(instruction, ir.Compute) and instruction.domain:
            return replace(instruction, domain=None)
        if isinstance(instruction, ir.Access):
            return replace(instruction, is_typed=False)
        return instruction

    return tuple(
        each._replace(instructions=tuple(map(unchecked, each.instructions))) for each in blocks
    )


def emit_builtin(
    builder: ir.Builder, overload: Overload, arguments: Sequence[ir.Operand], call: ir.BuiltinCall
) -> ir.Operand | None:
    outside = builder.location
    builder.location = ir.Location(outside.span, outside.frame, outside.call or call)
    if isinstance(overload.body, str):
        result_types = [] if overload.result == types.VOID else [ir.type_of(overload.result)]
        function = _library_function(overload.body, builder.target)
        results = builder.call(function, *arguments, result_types=result_types)
        result: ir.Operand | None = results[0] if results else None
    else:
        result = overload.body(builder, arguments)
    builder.location = outside
    return result


@cache
def _library_function(text: str, target: Target) -> ir.Function:
    function = check_library_function(text, target)
    return lower_function(function, Storage(Program({}, {}, {})), target, is_library=True)


class FunctionLowering(ExpressionLowering):
    """`result` receives what it returns."""

    def __init__(
        self,
        builder: ir.Builder,
        storage: Storage,
        function: Function,
        result: ir.Register | Memory | None = None,
    ) -> None:
        super().__init__(builder, storage)
        self.function = function
        self.result = result
        self.may_alias = function.may_alias
        self.variables: list[ir.Variable] = []
        self._exit = builder.new_label()
        self._labels: dict[typed.Label, int] = defaultdict(builder.new_label)

    def lower(self, arguments: Sequence[Result], *, in_place: bool) -> None:
        """With `in_place`, a parameter that never changes is its argument rather than a copy."""
        builder, function = self.builder, self.function
        self.storage.has_gotos |= function.has_gotos
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            builder.at(parameter.span)
            if argument and in_place and not parameter.is_written:
                self.bindings[parameter] = argument
            else:
                self.put(self.variable(parameter), argument, parameter.type)
            self._show_to_debugger(parameter)
        for symbol in dict.fromkeys(function.maybe_undefined):
            builder.at(symbol.span)
            self._undefine(self.variable(symbol), symbol.name)
        assert function.body is not None
        self.statements(function.body)
        builder.at(function.end)
        if self.result:
            self._undefine(self.result, f"{function.name}()")
        builder.start(self._exit)

    def as_kernel(self) -> ir.Kernel:
        """End the code so far, and inline its calls."""
        builder, function = self.builder, self.function
        builder.end(ir.Return(None, (), builder.location, ()))
        variables = tuple(self.variables)
        return inline_calls(
            ir.Kernel(function.name, function.span, (), builder.finish(), (), variables)
        )

    def private_allocations(self) -> list[ir.Allocation]:
        """Those that live only while it runs. A struct parameter is written before that."""
        return [
            self.storage.allocation(symbol)
            for symbol, binding in self.bindings.items()
            if isinstance(binding, Memory)
            and symbol.space is AddressSpace.PRIVATE
            and not (types.is_aggregate(symbol.type) and symbol in self.function.parameters)
        ]

    def _undefine(self, storage: ir.Register | Memory, name: str) -> None:
        location = self.builder.location
        if isinstance(storage, ir.Register):
            self.builder.emit(ir.Undefine(storage, (), location, name))
        else:
            self.builder.emit(ir.Undefine(None, (storage.pointer,), location, name))

    def _show_to_debugger(self, symbol: Symbol) -> None:
        if not symbol.name.isidentifier():
            return
        storage = self.variable(symbol)
        holder = storage.pointer if isinstance(storage, Memory) else storage
        assert not isinstance(holder, ir.Constant)
        self.variables.append(
            ir.Variable(
                symbol.name,
                symbol.type,
                holder.allocation if isinstance(holder, ir.Address) else holder,
                self.builder.location.frame,
                symbol.span,
                symbol.scope_end,
                is_parameter=symbol in self.function.parameters,
            )
        )

    def call(self, node: typed.Call) -> Result:
        builder, storage = self.builder, self.storage
        arguments = [self._argument(node, argument) for argument in node.arguments]
        operands = [each for each in arguments if isinstance(each, ir.Operand)]
        callee = node.callee
        if isinstance(callee, Function):
            callee = storage.program.functions.get(callee, callee)
        builder.at(node.span)
        if isinstance(callee, Overload):
            return emit_builtin(builder, callee, operands, describe_call(callee.name, node.text))

        result = self.new_result(node, f"{callee.name}()")
        for parameter, argument in zip(callee.parameters, arguments, strict=True):
            if isinstance(argument, Memory):
                copy = storage.memory(parameter)._replace(span=node.span)
                self.put(copy, argument, parameter.type)
        if isinstance(result, Memory):
            operands.append(result.pointer)
        if callee not in storage.functions:
            storage.functions[callee] = lower_function(callee, storage, builder.target)
        builder.at(node.span)
        results = (result,) if isinstance(result, ir.Register) else ()
        builder.emit(
            ir.Call(None, tuple(operands), builder.location, storage.functions[callee], results)
        )
        return result

    def _argument(self, call: typed.Call, node: typed.Value) -> Result:
        is_atomic = isinstance(call.callee, Overload) and call.callee.name.startswith("atom")
        if (
            is_atomic
            and isinstance(node, typed.AddressOf)
            and not types.is_aggregate(node.place.type)
        ):
            return self.address(node.place, is_accessed=True)
        return self.evaluate(node)

    def statements(self, nodes: Sequence[typed.Statement]) -> None:
        builder = self.builder
        for node in nodes:
            match node:
                case typed.Update():
                    self.evaluate(
                        node._replace(yields_previous=False) if node.yields_previous else node
                    )
                case typed.Declare():
                    self._declare(node)
                case typed.If():
                    self._if(node)
                case typed.Loop():
                    self._loop(node)
                case typed.Switch():
                    self._switch(node)
                case typed.Label():
                    builder.start(self._labels[node])
                case typed.Goto():
                    builder.at(node.span)
                    builder.jump(self._labels[node.label])
                case typed.Return():
                    self._return(node)
                case _:
                    self.evaluate(node)

    def _declare(self, node: typed.Declare) -> None:
        symbol, items = node
        is_private = symbol.space is AddressSpace.PRIVATE
        if not (symbol.is_used or lives_in_register(symbol) or (is_private and items is not None)):
            return  # As with any compiler, memory that is never mentioned takes no room.
        self._show_to_debugger(symbol)
        if not is_private:
            return
        storage = self.variable(symbol)
        self.builder.at(symbol.span)
        if items is None:
            self._undefine(storage, symbol.name)
        elif isinstance(storage, Memory):
            is_typed = isinstance(symbol.type, types.ScalarType)
            self._initialise(storage._replace(is_typed=is_typed), symbol.type.size, items)
        else:
            [(_, _, value)] = items
            assert value
            operand = self.value(value)
            self.builder.at(symbol.span)
            self.builder.move(storage, operand)

    def _initialise(self, whole: Memory, size: int, items: list[typed.Item]) -> None:
        filled = 0
        for start, length in [*sorted((item.offset, item.size) for item in items), (size, 0)]:
            if start > filled:
                memory.fill_with_zeros(self.builder, whole.past(filled, 0), start - filled)
            filled = max(filled, start + length)
        for offset, length, value in items:
            if value:
                target = whole.past(offset, value.type.alignment)
                self.put(target, self.evaluate(value), value.type)
            else:
                memory.fill_with_zeros(self.builder, whole.past(offset, 0), length)

    def _if(self, node: typed.If) -> None:
        builder = self.builder
        join = builder.new_label()
        for arm in node.arms:
            is_last = arm is node.arms[-1] and not node.otherwise
            then, otherwise = builder.new_label(), join if is_last else builder.new_label()
            self.branch_on(arm.condition, then, otherwise)
            builder.start(then)
            self.statements(arm.body)
            builder.jump(join)
            builder.start(otherwise)
        if node.otherwise:
            self.statements(node.otherwise)
            builder.start(join)

    def _loop(self, node: typed.Loop) -> None:
        builder = self.builder
        header, exit = builder.new_label(), self._labels[node.exit]
        if node.unroll is not None:
            builder.unroll_counts[header] = node.unroll
        builder.at(node.span)
        builder.start(header)
        if node.condition and node.tests_first:
            body = builder.new_label()
            self.branch_on(node.condition, body, exit)
            builder.start(body)
        self.statements(node.body)
        if node.condition and not node.tests_first:
            self.branch_on(node.condition, header, exit)
        else:
            builder.at(node.span)
            builder.jump(header)
        builder.start(exit)

    def _switch(self, node: typed.Switch) -> None:
        builder = self.builder
        value = self.value(node.value)
        builder.at(node.span)
        for constant, label in node.cases.items():
            onward = builder.new_label()
            matches = builder.compute(ir.Op.EQ, value, constant, type=ir.I32)
            builder.branch(matches, self._labels[label], onward)
            builder.start(onward)
        builder.jump(self._labels[node.default])
        self.statements(node.body)

    def _return(self, node: typed.Return) -> None:
        value = self.evaluate(node.value) if node.value else None
        self.builder.at(node.span)
        if isinstance(self.result, Memory):
            self.put(self.result._replace(span=node.span), value, self.function.result)
        elif self.result:
            self.put(self.result, value, self.function.result)
        self.builder.jump(self._exit)
