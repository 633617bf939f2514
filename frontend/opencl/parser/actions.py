"""Builds the syntax tree, one method for each `-> name` in the grammar."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.parser.syntax import (
    Declaration,
    Declarator,
    Expression,
    Specifier,
    Statement,
    TypeName,
)
from simtlab.frontend.opencl.parser.terminals import PRECEDENCE
from simtlab.frontend.opencl.tokens import Token
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span


class Actions:
    """Also tracks which names are types, since C cannot be parsed without knowing."""

    def __init__(
        self, tokens: Sequence[Token], sources: Sources, type_names: Iterable[str]
    ) -> None:
        self.tokens = tokens
        self.sources = sources
        self.start = self.stop = 0  # The tokens of the rule being reduced
        self.type_names = set(type_names)
        # For each open scope, the names whose kind it has changed
        self._flipped: list[set[str]] = [set()]

    @property
    def _first(self) -> Span:
        return self.tokens[self.start].span

    @property
    def _last(self) -> Span:
        return self.tokens[self.stop - 1].span

    @property
    def _extent(self) -> syntax.Extent:
        return self.tokens[self.start], self.tokens[self.stop - 1]

    def _declare(self, name: Token | None, *, is_type: bool) -> None:
        if name and (name.text in self.type_names) != is_type:
            self.type_names ^= {name.text}
            self._flipped[-1] ^= {name.text}

    def open_scope(self) -> None:
        self._flipped.append(set())

    def _close_scope(self) -> None:
        self.type_names ^= self._flipped.pop()

    # Lists

    def empty_list(self) -> list[Any]:
        return []

    def new_list(self, *items: Any) -> list[Any]:
        return list(items)

    def append(self, items: list[Any], *more: Any) -> list[Any]:
        items += more
        return items

    def extend(self, items: list[Any], more: list[Any]) -> list[Any]:
        return self.append(items, *more)

    # Declarations

    def bare_declaration(self, specifiers: list[Specifier]) -> Declaration:
        return Declaration(specifiers, [], self._first)

    def declare_first(self, specifiers: list[Specifier], declarator: Declarator) -> Declaration:
        return self.declare_next(self.bare_declaration(specifiers), declarator)

    def declare_next(self, declaration: Declaration, declarator: Declarator) -> Declaration:
        words = [each.text for each in declaration.specifiers if isinstance(each, Token)]
        self._declare(declarator.name, is_type="typedef" in words)
        declaration.declarators.append((declarator, None))
        return declaration

    def initialise_last(self, declaration: Declaration, value: syntax.Initialiser) -> Declaration:
        declarator, _ = declaration.declarators.pop()
        declaration.declarators.append((declarator, value))
        return declaration

    def assertion(self, condition: Expression, message: list[Token] | None) -> syntax.Assertion:
        return syntax.Assertion(condition, message or [], self._first)

    def function_head(self, head: Declaration) -> Declaration:
        match head.declarators:
            case [(Declarator(derivations=[syntax.FunctionOf(parameters), *_]), _)]:
                self.open_scope()
                for parameter in parameters:
                    self._declare(parameter.declarator.name, is_type=False)
                return head
        raise self.sources.error(self.tokens[self.stop].span, "expected ';' or '=' before '{'")

    def function(self, head: Declaration, body: syntax.Compound) -> syntax.Function:
        self._close_scope()
        [(declarator, _)] = head.declarators
        return syntax.Function(head.specifiers, declarator, body, head.span)

    def record(
        self,
        keyword: Token,
        attributes: list[syntax.Attribute],
        tag: Token | None,
        members: list[Declaration] | None = None,
    ) -> syntax.Record:
        return syntax.Record(keyword.text == "union", tag, members, attributes, keyword.span)

    def member_declaration(
        self, specifiers: list[Specifier], declarators: list[Declarator]
    ) -> Declaration:
        return Declaration(specifiers, [(each, None) for each in declarators], self._first)

    def bit_field(self, *_: object) -> NoReturn:
        raise self.sources.error(self._first, "bit-fields are not supported in OpenCL C")

    def enumeration(
        self,
        attributes: list[syntax.Attribute],
        tag: Token | None,
        enumerators: list[tuple[Token, Expression | None]] | None = None,
    ) -> syntax.Enumeration:
        return syntax.Enumeration(tag, enumerators, attributes, self._first)

    def enumerator(self, name: Token, value: Expression | None) -> tuple[Token, Expression | None]:
        self._declare(name, is_type=False)
        return name, value

    def typeof(self, operand: Expression | TypeName) -> syntax.Typeof:
        return syntax.Typeof(operand, self._first)

    def attribute(
        self, name: Token, arguments: list[Expression | TypeName] | None
    ) -> syntax.Attribute:
        return syntax.Attribute(name.text.strip("_"), arguments or [], name.span)

    def add_attributes(self, inner: Declarator, attributes: list[syntax.Attribute]) -> Declarator:
        inner.attributes.extend(attributes)
        return inner

    def named_declarator(self, name: Token | None) -> Declarator:
        return Declarator(name, [], [])

    def derive(
        self, inner: Declarator | None, step: syntax.PointerTo | syntax.ArrayOf | syntax.FunctionOf
    ) -> Declarator:
        declarator = inner or self.named_declarator(None)
        declarator.derivations.append(step)
        return declarator

    def pointer_to(self, modifiers: list[Specifier] | None, inner: Declarator | None) -> Declarator:
        words = [each for each in modifiers or () if isinstance(each, Token)]
        attributes = [
            each for group in modifiers or () if isinstance(group, list) for each in group
        ]
        return self.add_attributes(
            self.derive(inner, syntax.PointerTo(words, self._first)), attributes
        )

    def array_of(self, _modifiers: object, length: Expression | None) -> syntax.ArrayOf:
        return syntax.ArrayOf(length, self._first)

    def function_of(self, parameters: list[TypeName] | None) -> syntax.FunctionOf:
        return syntax.FunctionOf(parameters or [], self._first)

    def variadic(self, _parameters: object) -> NoReturn:
        raise self.sources.error(self._last, "variadic functions are not allowed in OpenCL C")

    def type_name(self, specifiers: list[Specifier], declarator: Declarator | None) -> TypeName:
        return TypeName(specifiers, declarator or self.named_declarator(None), self._first)

    def braces(self, items: list[syntax.Initialiser | syntax.Designated] | None) -> syntax.Braces:
        return syntax.Braces(items or [], self._first)

    def designated(
        self, path: list[syntax.Designator], value: syntax.Initialiser
    ) -> syntax.Designated:
        return syntax.Designated(path, value)

    # Statements

    def compound(self, _scope: None, items: list[Statement]) -> syntax.Compound:
        self._close_scope()
        return syntax.Compound(items, self._first, self._last)

    def empty_statement(self, modifiers: Sequence[Specifier] = ()) -> syntax.Compound:
        self._require_attributes(modifiers)
        return syntax.Compound([], self._first, self._last)

    def labelled(self, label: Statement, statement: Statement) -> syntax.Compound:
        return syntax.Compound([label, statement], self._first, self._last)

    def label(self, name: Token) -> syntax.Label:
        return syntax.Label(name.text, name.span)

    def case(self, value: Expression | None = None) -> syntax.Case:
        return syntax.Case(value, self._first)

    def if_statement(
        self, condition: Expression, then: Statement, otherwise: Statement | None
    ) -> syntax.If:
        return syntax.If(condition, then, otherwise, self._first)

    def switch(self, value: Expression, body: Statement) -> syntax.Switch:
        return syntax.Switch(value, body, self._first)

    def goto(self, label: Token) -> syntax.Goto:
        return syntax.Goto(label.text, label.span)

    def leave(self) -> syntax.Leave:
        return syntax.Leave(self.tokens[self.start].text, self._first)

    def return_statement(self, value: Expression | None) -> syntax.Return:
        return syntax.Return(value, self._first)

    def while_loop(self, condition: Expression, body: Statement) -> syntax.Loop:
        return syntax.Loop(None, condition, None, body, self._first, self._last)

    def do_loop(self, body: Statement, condition: Expression) -> syntax.Loop:
        return self.while_loop(condition, body)._replace(tests_first=False)

    def for_loop(
        self,
        _scope: None,
        start: Statement,
        condition: Expression | None,
        step: Expression | None,
        body: Statement,
    ) -> syntax.Loop:
        self._close_scope()
        return syntax.Loop(start, condition, step, body, self._first, self._last)

    def hinted_loop(self, modifiers: list[Specifier], loop: syntax.Loop) -> syntax.Loop:
        self._require_attributes(modifiers)
        return loop._replace(hints=tuple(modifiers))

    def _require_attributes(self, modifiers: Sequence[Specifier]) -> None:
        for word in modifiers:
            if isinstance(word, Token):
                raise self.sources.error(word.span, f"expected a type after '{word.text}'")

    # Expressions

    def comma(self, left: Expression, right: Expression) -> syntax.Comma:
        chain = left if isinstance(left, syntax.Comma) else syntax.Comma([left], left.span)
        chain.operands.append(right)
        return chain

    def assignment(self, target: Expression, operator: Token, value: Expression) -> Expression:
        return syntax.Assignment(operator.text, target, value, operator.span)

    def conditional(
        self, condition: Expression, question: Token, if_true: Expression, if_false: Expression
    ) -> Expression:
        return syntax.Conditional(condition, if_true, if_false, question.span)

    def apply_precedence(self, chain: list[Any]) -> Expression:
        """Dijkstra's shunting yard, on operands and operators in turn."""
        if len(chain) == 3:  # The commonest by far
            return syntax.Binary(chain[1].text, chain[0], chain[2], chain[1].span)
        operands: list[Expression] = [chain[0]]
        operators: list[Token] = []

        def reduce_down_to(level: int) -> None:
            while operators and PRECEDENCE[operators[-1].text] >= level:
                operator, right = operators.pop(), operands.pop()
                operands[-1] = syntax.Binary(operator.text, operands[-1], right, operator.span)

        for operator, operand in zip(chain[1::2], chain[2::2], strict=True):
            reduce_down_to(PRECEDENCE[operator.text])
            operators.append(operator)
            operands.append(operand)
        reduce_down_to(0)
        return operands[0]

    def cast(self, type_name: TypeName, operand: Expression) -> Expression:
        return syntax.Cast(type_name, operand, self._first)

    def unary(self, operator: Token, operand: Expression) -> Expression:
        return syntax.Unary(operator.text, operand, operator.span, self._extent)

    def postfix(self, operand: Expression, operator: Token) -> Expression:
        return syntax.Unary(operator.text, operand, operator.span, self._extent, is_postfix=True)

    def size_query(self, keyword: Token, operand: Expression | TypeName) -> Expression:
        return syntax.SizeQuery(keyword.text, operand, keyword.span)

    def offset_of(self, type_name: TypeName, path: list[syntax.Designator]) -> Expression:
        return syntax.OffsetOf(type_name, path, self._first)

    def index(self, base: Expression, subscript: Expression) -> Expression:
        return syntax.Index(base, subscript, self._whole(), self._extent)

    def member(self, base: Expression, operator: Token, name: Token) -> Expression:
        return syntax.Member(base, operator.text == "->", name, self._whole(), self._extent)

    def call(self, callee: Expression, arguments: list[Expression]) -> Expression:
        return syntax.Call(callee, arguments, self._first, self._extent)

    def _whole(self) -> Span:
        """All of the rule's text, if it is on one line."""
        first, last = self._first, self._last
        if first.line != last.line or first.file != last.file or last.column < first.column:
            return first
        return Span(first.file, first.line, first.column, last.column + last.length - first.column)

    def compound_literal(self, type_name: TypeName, braces: syntax.Braces) -> Expression:
        return syntax.CompoundLiteral(type_name, braces, self._first)

    def name(self, token: Token) -> Expression:
        return syntax.Name(token.text, token.span)

    def literal(self, token: Token) -> Expression:
        return syntax.Literal(token.text, token.span)

    def string(self, pieces: list[Token]) -> Expression:
        return syntax.String(pieces, self._first)

    def parenthesised(self, inner: Expression) -> Expression:
        return syntax.Parenthesised(inner, self._first)

    def statement_expression(self, body: syntax.Compound) -> Expression:
        return syntax.StatementExpression(body, self._first)
