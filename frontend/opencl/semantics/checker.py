"""Checks a translation unit: its functions and their statements."""

from collections.abc import Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.opencl.features import features_of
from simtlab.frontend.opencl.names import predefined_constants, predefined_types
from simtlab.frontend.opencl.options import Options
from simtlab.frontend.opencl.parser import parse_unit, syntax
from simtlab.frontend.opencl.semantics import attributes, typed
from simtlab.frontend.opencl.semantics.constants import integer_value, literal
from simtlab.frontend.opencl.semantics.context import Context, QualifiedType, did_you_mean
from simtlab.frontend.opencl.semantics.conversions import assignable, condition, promote
from simtlab.frontend.opencl.semantics.declarations import (
    check_assertion,
    check_declaration,
    declare_function,
)
from simtlab.frontend.opencl.semantics.declarators import resolve_specifiers
from simtlab.frontend.opencl.semantics.expressions import check_expression
from simtlab.frontend.opencl.semantics.places import value_of
from simtlab.frontend.opencl.semantics.typed import Label, Statement, Value
from simtlab.frontend.opencl.tokens import Token
from simtlab.frontend.sources import Sources
from simtlab.ir import types
from simtlab.ir.spans import Span
from simtlab.ir.target import Target


def check_unit(
    tokens: Sequence[Token], target: Target, options: Options, sources: Sources
) -> typed.Unit:
    checker = Checker(target, options, sources)
    checker.read_unit(tokens)
    return checker.unit


class _Cases(NamedTuple):
    """The labels of the switch being checked. None is the key of `default`."""

    type: types.CType
    labels: dict[ir.Constant | None, Label]
    exit: Label


class _Surroundings(NamedTuple):
    """What the statements around this one offer it."""

    break_to: Label | None = None
    continue_to: Label | None = None
    cases: _Cases | None = None
    # The statement expressions around it, which a `goto` may leave but not enter
    enclosures: tuple[object, ...] = ()


class Checker(Context):
    def __init__(self, target: Target, options: Options, sources: Sources) -> None:
        super().__init__(target, options, sources)
        self._around = _Surroundings()
        self._labels: dict[str, Label] = {}
        self._defined_labels: dict[str, _Surroundings] = {}
        self._gotos: list[tuple[syntax.Goto, _Surroundings]] = []

    def read_unit(self, tokens: Sequence[Token]) -> None:
        features = self.features = features_of(self.options.version, tokens)
        type_names, predefined = (
            predefined_types(self.target.address_bits, features),
            self.scopes[0],
        )
        predefined.names.update((name, QualifiedType(type)) for name, type in type_names.items())
        for name, number in predefined_constants(features).items():
            predefined.names[name] = literal(types.UINT, number, Span("<predefined>", 1, 1))
        for node in parse_unit(tokens, self.sources, type_names, features):
            if isinstance(node, syntax.Function):
                self.define_function(node)
            else:
                self.statement(node)

    def expression(self, node: syntax.Expression) -> typed.Place | Value:
        return check_expression(self, node)

    def value(self, node: syntax.Expression) -> Value:
        return value_of(self, check_expression(self, node))

    def define_function(self, node: syntax.Function) -> None:
        specifiers = resolve_specifiers(self, node.specifiers)
        if "typedef" in specifiers.storage:
            raise self.error(node.span, "a typedef cannot have a body")
        function, parameters = declare_function(self, specifiers, node.declarator)
        assert node.declarator.name
        span = node.declarator.name.span
        if function.body is not None:
            raise self.error(span, f"redefinition of '{function.name}'")
        if function.result != types.VOID and not types.is_complete(function.result):
            raise self.error(span, f"the result has the incomplete type '{function.result}'")
        function.parameters, function.span, function.end = parameters, span, node.body.end
        self.function, self.locals = function, []
        self.open_scope()
        for parameter in parameters:
            if not types.is_complete(parameter.type):
                raise self.error(parameter.span, f"a parameter cannot be '{parameter.type}'")
            if parameter.name:
                self.declare(parameter.name, parameter, parameter.span)
        function.body = self._statements(node.body.items)
        self.close_scope(node.body.end)
        function.may_alias = self.may_alias
        if self._gotos:
            function.has_gotos = True
            function.maybe_undefined += self.locals
        self._check_gotos()
        self.function = None

    def _check_gotos(self) -> None:
        for (name, span), around in self._gotos:
            if name not in self._defined_labels:
                hint = did_you_mean(name, self._defined_labels)
                raise self.error(span, f"use of undeclared label '{name}'{hint}")
            enclosures = self._defined_labels[name].enclosures
            if around.enclosures[: len(enclosures)] != enclosures:
                raise self.error(span, "cannot jump into a statement expression")
        self._labels, self._defined_labels, self._gotos = {}, {}, []

    def statement_expression(self, node: syntax.StatementExpression) -> Value:
        if self.function is None:
            raise self.error(node.span, "a statement expression must be inside a function")
        items, _, end = node.body
        last = items[-1] if items and isinstance(items[-1], syntax.Expression) else None
        outside = self._around
        self._around = outside._replace(cases=None, enclosures=(*outside.enclosures, object()))
        self.open_scope()
        statements = self._statements(items[:-1] if last else items)
        result = self.value(last) if last else None
        self.close_scope(end)
        self._around = outside
        return typed.Sequence(result.type if result else types.VOID, node.span, statements, result)

    def _statements(self, nodes: Sequence[syntax.Statement]) -> list[Statement]:
        return [statement for node in nodes for statement in self.statement(node)]

    def statement(self, node: syntax.Statement) -> Sequence[Statement]:
        self.descend(node.span)
        result: Sequence[Statement] = ()
        match node:
            case syntax.Assignment():  # The commonest by far
                result = [self.value(node)]
            case syntax.Declaration():
                result = check_declaration(self, node)
            case syntax.Assertion():
                check_assertion(self, node)
            case syntax.Compound():
                self.open_scope()
                result = self._statements(node.items)
                self.close_scope(node.end)
            case syntax.If():
                result = [self._if(node)]
            case syntax.Loop():
                result = self._loop(node)
            case syntax.Switch():
                result = self._switch(node)
            case syntax.Case():
                result = [self._case(node)]
            case syntax.Label():
                result = [self._define_label(node)]
            case syntax.Goto():
                self._gotos.append((node, self._around))
                result = [typed.Goto(self._label(node.label, node.span), node.span)]
            case syntax.Leave():
                result = [self._leave(node)]
            case syntax.Return():
                result = self._return(node)
            case _:
                result = [self.value(node)]
        self.ascend()
        return result

    def _body(self, node: syntax.Statement, around: _Surroundings) -> list[Statement]:
        outside, self._around = self._around, around
        body = list(self.statement(node))
        self._around = outside
        return body

    def _condition(self, node: syntax.Expression) -> Value:
        return condition(self, self.value(node))

    def _if(self, node: syntax.If) -> typed.If:
        arms = []
        rest: syntax.Statement | None = node
        while isinstance(rest, syntax.If):
            test = self._condition(rest.condition)
            arms.append(typed.Arm(test, list(self.statement(rest.then))))
            rest = rest.otherwise
        return typed.If(arms, list(self.statement(rest)) if rest else [])

    def _loop(self, node: syntax.Loop) -> list[Statement]:
        self.open_scope()
        start = self.statement(node.start) if node.start else []
        test = self._condition(node.condition) if node.condition else None
        step = [self.value(node.step)] if node.step else []
        exit, latch = Label(node.span), Label(node.span)
        body = self._body(node.body, self._around._replace(break_to=exit, continue_to=latch))
        self.close_scope(node.end)
        unroll = self._unroll_count(node)
        loop = typed.Loop(test, [*body, latch, *step], node.tests_first, unroll, exit, node.span)
        return [*start, loop]

    def _unroll_count(self, node: syntax.Loop) -> int | None:
        hints = [hint for group in node.hints if isinstance(group, list) for hint in group]
        attributes.check_known(self, hints)
        hint = attributes.find(hints, "opencl_unroll_hint")
        if hint is None or not hint.arguments:
            return ir.UNROLL_FULLY if hint else None
        [count] = attributes.integer_arguments(self, hint, 1)
        return max(count, 1)

    def _switch(self, node: syntax.Switch) -> list[Statement]:
        value = promote(self.value(node.value))
        if not types.is_integer(value.type):
            raise self.error(value.span, f"a switch needs an integer, not '{value.type}'")
        exit, earlier_locals = Label(node.span), len(self.locals)
        cases = _Cases(value.type, {}, exit)
        body = self._body(node.body, self._around._replace(break_to=exit, cases=cases))
        assert self.function
        self.function.maybe_undefined += self.locals[earlier_locals:]
        default = cases.labels.get(None, exit)
        by_value = {constant: label for constant, label in cases.labels.items() if constant}
        return [typed.Switch(value, by_value, default, body, node.span), exit]

    def _case(self, node: syntax.Case) -> Label:
        cases = self._around.cases
        if cases is None:
            word = "case" if node.value else "default"
            raise self.error(node.span, f"'{word}' is not inside a switch")
        if self.function and self._around.break_to is not cases.exit:
            self.function.has_gotos = True  # The switch jumps into a loop.
        key, spelling = None, "default"
        if node.value:
            number = attributes.integer_constant(self, node.value, "a case's value")
            known = literal(cases.type, number, node.span)
            key, spelling = known.constant, f"case {integer_value(known)}"
        if key in cases.labels:
            raise self.error(node.span, f"duplicate '{spelling}'")
        cases.labels[key] = Label(node.span)
        return cases.labels[key]

    def _label(self, name: str, span: Span) -> Label:
        return self._labels.setdefault(name, Label(span))

    def _define_label(self, node: syntax.Label) -> Label:
        if node.name in self._defined_labels:
            raise self.error(node.span, f"redefinition of label '{node.name}'")
        self._defined_labels[node.name] = self._around
        return self._label(node.name, node.span)

    def _leave(self, node: syntax.Leave) -> typed.Goto:
        is_break = node.keyword == "break"
        label = self._around.break_to if is_break else self._around.continue_to
        if label is None:
            where = "a loop or switch" if is_break else "a loop"
            raise self.error(node.span, f"'{node.keyword}' is not inside {where}")
        return typed.Goto(label, node.span)

    def _return(self, node: syntax.Return) -> list[Statement]:
        assert self.function
        name, result = self.function.name, self.function.result
        value = self.value(node.value) if node.value else None
        if result != types.VOID:
            if value is None:
                raise self.error(node.span, f"'{name}' must return a value of '{result}'")
            value = assignable(self, value, result, "in a return", value.span)
            return [typed.Return(value, node.span)]
        if value and value.type != types.VOID:
            raise self.error(node.span, f"'{name}' is void, so it cannot return a value")
        return [*([value] if value else []), typed.Return(None, node.span)]
