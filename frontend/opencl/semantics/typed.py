"""The typed tree. Every conversion is a node, and operators are already the IR's operations.

Constants are folded as the tree is built, so a constant expression is simply a Literal.
"""

from __future__ import annotations

from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.opencl.builtins.overload import Overload
from simtlab.frontend.opencl.options import Options
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, CType


class Qualifiers(NamedTuple):
    space: AddressSpace | None = None
    is_const: bool = False
    is_volatile: bool = False
    is_restrict: bool = False
    alignment: int | None = None  # Where it is not the type's own
    image_access: str | None = None


class Symbol:
    """A variable, a parameter, or an object without a name, such as a string."""

    def __init__(self, name: str, type: CType, qualifiers: Qualifiers, span: Span) -> None:
        self.name = name
        self.type = type
        self.qualifiers = qualifiers
        self.span = self.scope_end = span
        self.type_name = ""  # A parameter's type as written
        self.constant: Literal | None = None  # The value of a constant scalar or vector
        self.contents: list[Item] | None = None  # The initialiser of constant or global memory
        self.is_tentative = False  # Its contents are zeros, unless a later declaration gives some.
        self.host_name: str | None = None  # As ir.Allocation.symbol
        self.is_static = False
        self.is_used = False
        self.is_written = False
        self.is_addressed = False

    @property
    def space(self) -> AddressSpace:
        return self.qualifiers.space or AddressSpace.PRIVATE

    @property
    def is_lasting(self) -> bool:
        """Whether the whole program shares it, from launch to launch."""
        return self.space in (AddressSpace.CONSTANT, AddressSpace.GLOBAL)

    @property
    def is_fixed(self) -> bool:
        return self.qualifiers.is_const or self.space is AddressSpace.CONSTANT

    @property
    def alignment(self) -> int:
        return self.qualifiers.alignment or self.type.alignment


class Function:
    def __init__(self, name: str, result: CType, parameters: list[Symbol], span: Span) -> None:
        self.name = name
        self.result = result
        self.parameters = parameters
        self.span = self.end = span
        self.body: list[Statement] | None = None
        self.is_kernel = False
        self.is_private = False  # To its translation unit
        self.is_overloadable = False
        self.has_gotos = False
        self.may_alias = False  # Its unit has used that attribute.
        self.required_group_size: tuple[int, int, int] | None = None
        self.required_warp_width: int | None = None
        self.attributes: dict[str, str] = {}  # Of a kernel, those that a host can ask for
        self.calls: list[Call] = []
        self.size = 0  # Syntax nodes, as a measure of its code
        self.depth = 0  # Its deepest nesting
        # Variables that can be reached without passing their initialisation, as by `goto`
        self.maybe_undefined: list[Symbol] = []

    @property
    def parameter_types(self) -> tuple[CType, ...]:
        return tuple(parameter.type for parameter in self.parameters)


class Unit(NamedTuple):
    """A checked translation unit."""

    functions: list[Function]
    variables: list[Symbol]
    options: Options


# Places, which C calls lvalues


class Place(NamedTuple):
    type: CType
    span: Span
    source: Symbol | Pointee | Part | Components | Subscript | Temporary | Declare
    qualifiers: Qualifiers
    text: str

    @property
    def space(self) -> AddressSpace:
        return self.qualifiers.space or AddressSpace.PRIVATE

    @property
    def alignment(self) -> int:
        """What an access may count on. An array's `aligned` says nothing of `*(array + 1)`."""
        natural = self.type.alignment
        return min(self.qualifiers.alignment or natural, natural)


class Pointee(NamedTuple):
    pointer: Value


class Part(NamedTuple):
    """A member or an array's element, `offset` bytes into the whole."""

    whole: Place
    offset: Value
    bound: Bound | None = None
    is_last: bool = False  # Among its struct's members


class Bound(NamedTuple):
    """The subscript of a row or a member array, from which a Part's offset is computed."""

    subscript: Value
    length: int
    dimension: int  # As in ir.CheckIndex


class Components(NamedTuple):
    """A swizzle. The `.hi` and `.odd` of three components pick a fourth, which is undefined."""

    whole: Place
    picks: tuple[int, ...]


class Subscript(NamedTuple):
    """A vector's component, chosen at run time."""

    whole: Place
    choice: Value


class Temporary(NamedTuple):
    """A struct that is not an lvalue, such as a call's result, whose member is wanted."""

    value: Value


# Values


class Literal(NamedTuple):
    type: CType
    span: Span
    constant: ir.Constant
    # A conversion that is out of range is also run, so that the checker can warn of it.
    conversion: Operation | None = None


class Read(NamedTuple):
    type: CType
    span: Span
    place: Place


class AddressOf(NamedTuple):
    type: CType
    span: Span
    place: Place


class Operation(NamedTuple):
    type: CType
    span: Span
    op: ir.Op
    operands: tuple[Value, ...]  # In the source's order
    is_swapped: bool = False  # `op` takes them the other way round.
    no_signed_wrap: bool = False  # As in ir.Compute


class Shuffle(NamedTuple):
    type: CType
    span: Span
    picks: tuple[int, ...]
    operands: tuple[Value, ...]


class Extract(NamedTuple):
    type: CType
    span: Span
    operands: tuple[Value, Value]  # Vector and index


class Assign(NamedTuple):
    type: CType
    span: Span
    place: Place
    value: Value


class Update(NamedTuple):
    """`+=`, `++` and the like, which find their place only once."""

    type: CType
    span: Span
    place: Place
    operand: Value
    result: Value  # In terms of Inputs
    yields_previous: bool


class Input(NamedTuple):
    """Within an Update's result: what the place held, or else the operand."""

    type: CType
    span: Span
    is_previous: bool


class Logical(NamedTuple):
    """A chain of scalar `&&` or of `||`. The operands are integers."""

    type: CType
    span: Span
    is_and: bool
    operands: list[Value]


class Conditional(NamedTuple):
    type: CType
    span: Span
    operands: tuple[Value, Value, Value]  # A scalar integer, then the values if true and false


class Sequence(NamedTuple):
    """A comma expression, a statement expression or a cast to void."""

    type: CType
    span: Span
    statements: list[Statement]
    result: Value | None


class Call(NamedTuple):
    type: CType
    span: Span
    callee: Function | Overload
    arguments: list[Value]
    text: str


class Print(NamedTuple):
    type: CType
    span: Span
    format: str | None  # None if the first argument points to it
    arguments: list[Value]


# Statements


class Item(NamedTuple):
    """A piece of an initialiser. Later ones override earlier ones, and the gaps are zero."""

    offset: int
    size: int
    value: Value | None  # None for zeros


class Declare(NamedTuple):
    symbol: Symbol
    items: list[Item] | None


class Label:
    """Also each `case`, and the places that `break` and `continue` lead to."""

    def __init__(self, span: Span) -> None:
        self.span = span


class Goto(NamedTuple):
    label: Label
    span: Span


class Arm(NamedTuple):
    condition: Value
    body: list[Statement]


class If(NamedTuple):
    arms: list[Arm]  # One more for each `else if`
    otherwise: list[Statement]


class Switch(NamedTuple):
    value: Value
    cases: dict[ir.Constant, Label]
    default: Label
    body: list[Statement]
    span: Span


class Loop(NamedTuple):
    condition: Value | None
    body: list[Statement]  # Ends with the label for `continue`, then any step.
    tests_first: bool
    unroll: int | None
    exit: Label
    span: Span


class Return(NamedTuple):
    value: Value | None
    span: Span


Value = (
    Literal
    | Read
    | AddressOf
    | Operation
    | Shuffle
    | Extract
    | Assign
    | Update
    | Input
    | Logical
    | Conditional
    | Sequence
    | Call
    | Print
)
Statement = Value | Declare | Label | Goto | If | Switch | Loop | Return
