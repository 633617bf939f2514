"""The syntax tree: the source's shape, with no name or type resolved.

An expression's `span` is where a message about it should point, such as its operator. Those that
may touch memory also have an `extent`, from which findings quote them.
"""

from __future__ import annotations

from typing import NamedTuple

from simtlab.frontend.opencl.tokens import Token
from simtlab.ir.spans import Span

Extent = tuple[Token, Token]  # First and last


class Name(NamedTuple):
    text: str
    span: Span


class Literal(NamedTuple):
    """A number, a character, `true` or `false`."""

    text: str
    span: Span


class String(NamedTuple):
    pieces: list[Token]
    span: Span


class Parenthesised(NamedTuple):
    """Kept, because `(float2)(a, b)` has two components and `(float2)((a, b))` has one."""

    inner: Expression
    span: Span


class Unary(NamedTuple):
    operator: str
    operand: Expression
    span: Span
    extent: Extent
    is_postfix: bool = False


class Binary(NamedTuple):
    operator: str
    left: Expression
    right: Expression
    span: Span


class Assignment(NamedTuple):
    operator: str
    target: Expression
    value: Expression
    span: Span


class Conditional(NamedTuple):
    condition: Expression
    if_true: Expression
    if_false: Expression
    span: Span


class Comma(NamedTuple):
    operands: list[Expression]
    span: Span


class Cast(NamedTuple):
    type_name: TypeName
    operand: Expression
    span: Span


class SizeQuery(NamedTuple):
    """`sizeof`, `_Alignof` or `vec_step`."""

    keyword: str
    operand: Expression | TypeName
    span: Span


class OffsetOf(NamedTuple):
    type_name: TypeName
    path: list[Designator]
    span: Span


class Index(NamedTuple):
    base: Expression
    subscript: Expression
    span: Span
    extent: Extent


class Member(NamedTuple):
    """A member of a struct, or components of a vector."""

    base: Expression
    through_pointer: bool
    name: Token
    span: Span
    extent: Extent


class Call(NamedTuple):
    callee: Expression
    arguments: list[Expression]
    span: Span
    extent: Extent


class CompoundLiteral(NamedTuple):
    type_name: TypeName
    braces: Braces
    span: Span


class StatementExpression(NamedTuple):
    body: Compound
    span: Span


class Braces(NamedTuple):
    items: list[Initialiser | Designated]
    span: Span


class Designated(NamedTuple):
    path: list[Designator]
    value: Initialiser


class Attribute(NamedTuple):
    name: str  # Without surrounding underscores
    arguments: list[Expression | TypeName]
    span: Span


class Record(NamedTuple):
    is_union: bool
    tag: Token | None
    members: list[Declaration] | None
    attributes: list[Attribute]
    span: Span


class Enumeration(NamedTuple):
    tag: Token | None
    enumerators: list[tuple[Token, Expression | None]] | None
    attributes: list[Attribute]
    span: Span


class Typeof(NamedTuple):
    operand: Expression | TypeName
    span: Span


class PointerTo(NamedTuple):
    modifiers: list[Token]
    span: Span


class ArrayOf(NamedTuple):
    length: Expression | None
    span: Span


class FunctionOf(NamedTuple):
    parameters: list[TypeName]
    span: Span


class Declarator(NamedTuple):
    name: Token | None
    # In reading order: `*x[4]` is an array of pointers.
    derivations: list[PointerTo | ArrayOf | FunctionOf]
    attributes: list[Attribute]


class TypeName(NamedTuple):
    """Also a parameter, whose declarator may have a name."""

    specifiers: list[Specifier]
    declarator: Declarator
    span: Span


class Declaration(NamedTuple):
    specifiers: list[Specifier]
    declarators: list[tuple[Declarator, Initialiser | None]]
    span: Span


class Assertion(NamedTuple):
    condition: Expression
    message: list[Token]
    span: Span


class Function(NamedTuple):
    specifiers: list[Specifier]
    declarator: Declarator
    body: Compound
    span: Span


class Compound(NamedTuple):
    """Labels are items of their own, so a long run of cases does not nest."""

    items: list[Statement]
    span: Span
    end: Span


class Label(NamedTuple):
    name: str
    span: Span


class Case(NamedTuple):
    value: Expression | None  # None for `default`
    span: Span


class If(NamedTuple):
    condition: Expression
    then: Statement
    otherwise: Statement | None
    span: Span


class Switch(NamedTuple):
    value: Expression
    body: Statement
    span: Span


class Loop(NamedTuple):
    start: Statement | None
    condition: Expression | None
    step: Expression | None
    body: Statement
    span: Span
    end: Span
    tests_first: bool = True
    hints: tuple[Specifier, ...] = ()


class Goto(NamedTuple):
    label: str
    span: Span


class Leave(NamedTuple):
    """`break` or `continue`."""

    keyword: str
    span: Span


class Return(NamedTuple):
    value: Expression | None
    span: Span


Expression = (
    Name
    | Literal
    | String
    | Parenthesised
    | Unary
    | Binary
    | Assignment
    | Conditional
    | Comma
    | Cast
    | SizeQuery
    | OffsetOf
    | Index
    | Member
    | Call
    | CompoundLiteral
    | StatementExpression
)
Initialiser = Expression | Braces
Designator = Token | Expression  # `.name` or `[index]`
# A token is a keyword or a typedef's name, and a list is one `__attribute__((...))`.
Specifier = Token | list[Attribute] | Record | Enumeration | Typeof
Statement = (
    Expression
    | Declaration
    | Assertion
    | Compound
    | Label
    | Case
    | If
    | Switch
    | Loop
    | Goto
    | Leave
    | Return
)
