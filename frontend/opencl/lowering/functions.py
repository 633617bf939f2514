"""Lowers the statements of a function, and inlines its calls."""

from collections import defaultdict
from collections.abc import Sequence

from simtlab import ir
from simtlab.frontend.opencl.builtins import Overload, describe_call
from simtlab.frontend.opencl.lowering import memory
from simtlab.frontend.opencl.lowering.blocks import BlockBuilder
from simtlab.frontend.opencl.lowering.expressions import ExpressionLowering, Result
from simtlab.frontend.opencl.lowering.memory import Memory
from simtlab.frontend.opencl.lowering.storage import Storage, lives_in_register
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.library import library_function
from simtlab.frontend.opencl.semantics.typed import Function, Symbol
from simtlab.ir.types import AddressSpace


class FunctionLowering(ExpressionLowering):
    """One inlined copy. `result` receives what it returns."""

    def __init__(
        self,
        builder: BlockBuilder,
        storage: Storage,
        function: Function,
        result: ir.Register | Memory | None = None,
    ) -> None:
        super().__init__(builder, storage)
        self.function = function
        self.result = result
        self._exit = builder.new_label()
        self._labels: dict[typed.Label, int] = defaultdict(builder.new_label)

    def lower(self, arguments: Sequence[Result], *, may_alias: bool) -> None:
        """With `may_alias`, a parameter that never changes is its argument rather than a copy."""
        builder, function = self.builder, self.function
        self.storage.functions.add(function)
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            assert argument
            builder.at(parameter.span)
            # Naming a component takes a register to find it in.
            is_literal_vector = isinstance(argument, ir.Constant) and argument.type.width > 1
            if may_alias and not parameter.is_written and not is_literal_vector:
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

    def _undefine(self, storage: ir.Register | Memory, name: str) -> None:
        location = self.builder.location
        if isinstance(storage, ir.Register):
            self.builder.emit(ir.Undefine(storage, (), location, name))
        else:
            self.builder.emit(ir.Undefine(None, (storage.pointer,), location, name))

    def _show_to_debugger(self, symbol: Symbol) -> None:
        location = self.builder.location
        if location.builtin or not symbol.name.isidentifier():
            return
        storage = self.variable(symbol)
        holder = storage.pointer if isinstance(storage, Memory) else storage
        assert not isinstance(holder, ir.Constant)
        self.storage.variables.append(
            ir.Variable(
                symbol.name,
                symbol.type,
                holder.allocation if isinstance(holder, ir.Address) else holder,
                location.frame,
                symbol.span,
                symbol.scope_end,
                is_parameter=symbol in self.function.parameters,
            )
        )

    def call(self, node: typed.Call) -> Result:
        builder = self.builder
        arguments = [self.evaluate(argument) for argument in node.arguments]
        callee = node.callee
        if isinstance(callee, Function):
            callee = self.storage.program.functions.get(callee, callee)
        builder.at(node.span)
        site, text = builder.location, builder.call_text
        if site.builtin is None and isinstance(callee, Overload):
            builder.location, builder.call_text = (
                site._replace(call=describe_call(callee.name, node.text)),
                node.text,
            )
        elif site.builtin is None:
            builder.location = ir.Location(site.span, ir.Frame(callee.name, site))
        body = callee.body if isinstance(callee, Overload) else callee
        result: Result
        if callable(body):
            result = body(builder, [each for each in arguments if isinstance(each, ir.Operand)])
        else:
            function = library_function(body, builder.target) if isinstance(body, str) else body
            result = self.new_result(node, f"{callee.name}()")
            inlined = FunctionLowering(builder, self.storage, function, result)
            inlined.lower(arguments, may_alias=isinstance(callee, Overload))
        builder.location, builder.call_text = site, text
        return result

    def statements(self, nodes: Sequence[typed.Statement]) -> None:
        builder = self.builder
        for node in nodes:
            match node:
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
                case typed.Update():
                    self.evaluate(node._replace(yields_previous=False))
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
            self._initialise(storage, symbol.type.size, items)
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
        if self.result:
            self.put(self.result, value, self.function.result)
        self.builder.jump(self._exit)
