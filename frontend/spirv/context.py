"""What the readers of a function's instructions share: its values, and the block being filled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.spirv.binary import Instruction, UnsupportedError
from simtlab.frontend.spirv.declarations import Declarations
from simtlab.ir import types
from simtlab.ir.types import CType


class BuiltinPointer(NamedTuple):
    """Points into a built-in variable, which is no memory: loading it asks a question."""

    name: str
    type: CType  # Of the variable
    pointee: CType  # As casts have left it
    offset: int = 0  # In bytes
    chosen: form.Value | None = None  # The number of a component, in place of the offset


class Context:
    def __init__(self, module: Declarations) -> None:
        self.module = module
        self.values: dict[int, form.Value] = {}
        self.builtin_pointers: dict[int, BuiltinPointer] = {}
        self.builtin_vectors: dict[int, BuiltinPointer] = {}  # Those loaded whole
        self.block = form.Block()
        self.place: form.Place | None = None

    def value(self, id: int) -> form.Value:
        value = self.values.get(id) or self.module.constants.get(id)
        if value is not None:
            return value
        if id in self.builtin_pointers or id in self.module.builtins:
            raise UnsupportedError("keeping the address of a built-in variable")
        definition = self.module.definitions.get(id)
        if definition is None or not definition.type or id in self.module.bodies:
            raise MalformedError(f"%{id} is not a value")
        # A translator may put a block before the one that computes its operands.
        self.values[id] = form.Local(self.module.type(definition.type))
        return self.values[id]

    def define(self, id: int, value: form.Value) -> None:
        if (
            isinstance(awaited := self.values.setdefault(id, value), form.Local)
            and awaited is not value
        ):
            self.add(form.Cast(awaited, self.place, value))

    def all_values(self, ids: Sequence[int]) -> tuple[form.Value, ...]:
        return tuple(map(self.value, ids))

    def pointee(self, pointer: form.Value) -> CType:
        if not isinstance(pointer.type, types.PointerType):
            raise MalformedError(f"'{pointer.type}' is not a pointer")
        return pointer.type.pointee

    def type(self, instruction: Instruction) -> CType:
        return self.module.type(instruction.type) if instruction.type else types.VOID

    def add(self, instruction: form.Instruction) -> None:
        self.block.instructions.append(instruction)

    def make(
        self, kind: Callable[..., form.Instruction], type: CType, *fields: object
    ) -> form.Local:
        """Add an instruction of that kind, and give its result."""
        result = form.Local(type)
        self.add(kind(None if type == types.VOID else result, self.place, *fields))
        return result

    def compute(self, op: ir.Op, *operands: form.Value, type: CType | None = None) -> form.Local:
        return self.make(form.Compute, type or operands[-1].type, op, operands)

    def compare(self, relation: form.Relation, left: form.Value, right: form.Value) -> form.Local:
        return self.make(form.Compare, with_element(left.type, types.BOOL), relation, left, right)

    def call(
        self, name: str, type: CType, *arguments: form.Value, given: Sequence[CType] | None = None
    ) -> form.Local:
        """Call OpenCL C's built-in. The arguments count as of the `given` types, or their own."""
        given = [each.type for each in arguments] if given is None else given
        if len(given) != len(arguments):
            raise MalformedError(f"{name} takes {len(given)} arguments")
        return self.make(form.Builtin, type, name, arguments, tuple(given))

    def components(self, value: form.Value) -> list[form.Value]:
        if not isinstance(value.type, types.VectorType):
            return [value]
        element, width = value.type.element, value.type.width
        return [self.make(form.Extract, element, value, (index,)) for index in range(width)]

    def join(self, type: CType, parts: Sequence[form.Value]) -> form.Value:
        """The reverse of `components`."""
        return self.make(form.Construct, type, tuple(parts)) if len(parts) > 1 else parts[0]

    @property
    def size_type(self) -> CType:
        return types.integer_type(self.module.address_bits, signed=False)


# Reads one instruction, and gives the value of its result.
Handler = Callable[[Context, Instruction], form.Value | None]


def element(type: CType) -> types.ScalarType:
    scalar = types.element_of(type)
    if scalar is None:
        raise MalformedError(f"'{type}' is not a number or a vector")
    return scalar


def with_element(type: CType, scalar: types.ScalarType) -> CType:
    return types.vector_of(scalar, types.width_of(type))


def unsigned(type: CType) -> CType:
    scalar = types.element_of(type)
    if scalar is None or scalar.is_float:
        return type
    return with_element(type, types.integer_type(scalar.bits, signed=False))


def splat(type: CType, number: int) -> form.Value:
    """An integer in every component."""
    scalar = element(type)
    part = form.Number(scalar, number % (2 if scalar == types.BOOL else 1 << scalar.bits))
    return part if type == scalar else form.Composite(type, (part,) * types.width_of(type))
